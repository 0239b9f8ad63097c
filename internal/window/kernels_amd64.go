//go:build !purego

package window

//go:noescape
func countAVX2(words *uint64, n int) int

//go:noescape
func andAVX2(dst, a, b *uint64, n int) int

//go:noescape
func andNotAVX2(dst, a, b *uint64, n int) int

//go:noescape
func orAVX2(dst, a, b *uint64, n int)

//go:noescape
func listSparseAVX2(dst *uint16, room int, words *uint64, n int, first uint16) int

//go:noescape
func listDenseAVX2(dst *uint16, room int, words *uint64, n int, first uint16) int

//go:noescape
func addListAVX2(b *Bits, docs *uint16, n int)

//go:noescape
func keepListAVX2(dst, dstTags, docs, tags *uint16, n int, b *Bits, unwanted uint64) int

//go:noescape
func seekAVX2(docs, indexes, short *uint16, nShort int, long *uint16, nLong int, ofShort bool) int

//go:noescape
func crossAVX2(indexes *uint16, room int, a *uint16, nA int, b *uint16, nB int) (n, doneA, doneB int)
