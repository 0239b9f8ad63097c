//go:build !purego

package stored

// decodeBMI2 is [decode] for a multiple of perWord, from 1 up. It loads no word that starts after last.
//
//go:noescape
func decodeBMI2(at *[lanes]lane, src *byte, last, n int)

// copyAVX2 is [expander.copy] for a count from 1 up.
//
//go:noescape
func copyAVX2(e *expander, count int, lows, dict []byte) (size, read int)
