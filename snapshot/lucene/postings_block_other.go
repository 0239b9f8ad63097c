//go:build !amd64 || purego

package lucene

func blockUnion(values *[postingsBlock]uint32) uint32 { return blockUnionGo(values) }

func blockSum(values *[postingsBlock]uint32) uint64 { return blockSumGo(values) }

func blockGaps(gaps, docs *[postingsBlock]uint32, prev uint32) { blockGapsGo(gaps, docs, prev) }

func blockAbove(values *[postingsBlock]uint32, limit uint32) (low, high uint64) {
	return blockAboveGo(values, limit)
}

func blockToLanes(words *[postingsBlock / 2]uint64, values *[postingsBlock]uint32, lane int, mask uint32) {
	blockToLanesGo(words, values, lane, mask)
}

func blockToNarrowLanes(words *[postingsBlock / 2]uint64, values *[postingsBlock]uint32, lane int, mask uint32) {
	blockToNarrowLanesGo(words, values, lane, mask)
}

func blockImpacts(out *[256]impact, norms *[postingsBlock]uint8, freqs *[postingsBlock]uint32) int {
	return blockImpactsGo(out, norms, freqs)
}
