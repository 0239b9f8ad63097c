//go:build !purego

package aggs

import "github.com/shardsmith/shardsmith/internal/simd"

func (l *lanes) add(numbers []float64) {
	if simd.Enabled {
		addLanesAVX(l, numbers)
	} else {
		l.addPortable(numbers)
	}
}

//go:noescape
func addLanesAVX(l *lanes, numbers []float64)
