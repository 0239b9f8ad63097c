//go:build !purego

package stored

// decodeBMI2 is [expander.decode].
//
//go:noescape
func decodeBMI2(e *expander, t *tables, src []byte, share, count int)

// copyAVX2 is [expander.copy] for a count from 1 up.
//
//go:noescape
func copyAVX2(e *expander, count int, lows, dict []byte) (size, read int)
