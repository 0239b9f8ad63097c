//go:build !amd64 || purego

package aggs

func (l *lanes) add(numbers []float64) { l.addPortable(numbers) }
