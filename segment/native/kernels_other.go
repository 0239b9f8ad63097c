//go:build !amd64 || purego

package native

func (f *frame) unpack(dst []int64, from uint) { f.unpackPortable(dst, from) }

func (f *frame) gather(dst []int64, indexes []uint16, shift int) int {
	return f.gatherPortable(dst, indexes, shift)
}

func (f *frame) matchUnits(words []uint64, low, spread uint64) {
	f.matchPortable(words, low, spread)
}

func deposit(dst, masks, from []uint64, offset uint) { depositPortable(dst, masks, from, offset) }

func extract(dst, masks, from []uint64) { extractPortable(dst, masks, from) }

func squeeze(numbers []int64, words []uint64) int { return squeezePortable(numbers, words) }
