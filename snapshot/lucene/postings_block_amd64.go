//go:build !purego

package lucene

import "github.com/shardsmith/shardsmith/internal/simd"

func blockUnion(values *[postingsBlock]uint32) uint32 {
	if simd.Enabled {
		return blockUnionAVX2(values)
	}
	return blockUnionGo(values)
}

func blockSum(values *[postingsBlock]uint32) uint64 {
	if simd.Enabled {
		return blockSumAVX2(values)
	}
	return blockSumGo(values)
}

func blockGaps(gaps, docs *[postingsBlock]uint32, prev uint32) {
	if simd.Enabled {
		blockGapsAVX2(gaps, docs, prev)
	} else {
		blockGapsGo(gaps, docs, prev)
	}
}

func blockAbove(values *[postingsBlock]uint32, limit uint32) (low, high uint64) {
	if simd.Enabled {
		return blockAboveAVX2(values, limit)
	}
	return blockAboveGo(values, limit)
}

func blockToLanes(words *[postingsBlock / 2]uint64, values *[postingsBlock]uint32, lane int, mask uint32) {
	if simd.Enabled {
		blockToLanesAVX2(words, values, lane, mask)
	} else {
		blockToLanesGo(words, values, lane, mask)
	}
}

func blockToNarrowLanes(words *[postingsBlock / 2]uint64, values *[postingsBlock]uint32, lane int, mask uint32) {
	if simd.Enabled {
		blockToNarrowLanesAVX2(words, values, lane, mask)
	} else {
		blockToNarrowLanesGo(words, values, lane, mask)
	}
}

func blockImpacts(out *[256]impact, norms *[postingsBlock]uint8, freqs *[postingsBlock]uint32) int {
	if simd.Enabled && blockUnionAVX2(freqs) < 256 {
		return blockImpactsAVX2(out, norms, freqs)
	}
	return blockImpactsGo(out, norms, freqs)
}

//go:noescape
func blockImpactsAVX2(out *[256]impact, norms *[postingsBlock]uint8, freqs *[postingsBlock]uint32) int

//go:noescape
func blockUnionAVX2(values *[postingsBlock]uint32) uint32

//go:noescape
func blockSumAVX2(values *[postingsBlock]uint32) uint64

//go:noescape
func blockGapsAVX2(gaps, docs *[postingsBlock]uint32, prev uint32)

//go:noescape
func blockAboveAVX2(values *[postingsBlock]uint32, limit uint32) (low, high uint64)

//go:noescape
func blockToLanesAVX2(words *[postingsBlock / 2]uint64, values *[postingsBlock]uint32, lane int, mask uint32)

//go:noescape
func blockToNarrowLanesAVX2(words *[postingsBlock / 2]uint64, values *[postingsBlock]uint32, lane int, mask uint32)
