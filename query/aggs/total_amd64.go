//go:build !purego

package aggs

import "golang.org/x/sys/cpu"

func (l *lanes) add(numbers []float64) {
	if cpu.X86.HasAVX {
		addLanesAVX(l, numbers)
	} else {
		l.addPortable(numbers)
	}
}

//go:noescape
func addLanesAVX(l *lanes, numbers []float64)
