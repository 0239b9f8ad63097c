package plan

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/simd"
)

// Each kernel gives assembly as much as that takes, and finishes the rest itself.

// saturate turns impacts into scores.
func saturate(impacts []float32, weight float32) {
	done := simd.Whole(len(impacts))
	if done > 0 {
		saturateAVX2(&impacts[0], done, weight)
	}
	for i := done; i < len(impacts); i++ {
		impacts[i] = weight - weight/(1+impacts[i])
	}
}

// startSums makes a sum of each score. Adding 0 turns -0 into 0.
func startSums(sums []float64, scores []float32) {
	done := simd.Whole(len(sums))
	if scores = scores[:len(sums)]; done > 0 {
		widenAVX2(&sums[0], &scores[0], done)
	}
	for i := done; i < len(sums); i++ {
		sums[i] = float64(scores[i] + 0)
	}
}

// keepScores moves the scores that reach floor to the front, and their documents to dst.
func keepScores(dst, docs []uint16, scores []float32, floor float32) (n int) {
	done := simd.Whole(len(docs))
	if scores = scores[:len(docs)]; done > 0 {
		n = keepScoresAVX2(&dst[0], &docs[0], &scores[0], done, floor)
	}
	for i := done; i < len(docs); i++ {
		score := scores[i]
		dst[n], scores[n] = docs[i], score
		n += count(score >= floor)
	}
	return n
}

// keepSums moves the sums that reach least to the front, and their documents to dst.
// A sum of -0 counts as below 0.
func keepSums(dst, docs []uint16, sums []float64, least float64) (n int) {
	done := simd.Whole(len(docs))
	if sums = sums[:len(docs)]; done > 0 {
		n = keepSumsAVX2(&dst[0], &docs[0], &sums[0], done, least)
	}
	for i := done; i < len(docs); i++ {
		sum := sums[i]
		dst[n], sums[n] = docs[i], sum
		n += count(int64(math.Float64bits(sum)) >= int64(math.Float64bits(least)))
	}
	return n
}

// count compiles to no branch.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
