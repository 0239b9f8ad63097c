package plan

import "math"

// saturate turns impacts into scores.
func saturate(impacts []float32, weight float32) {
	for i, impact := range impacts {
		impacts[i] = weight - weight/(1+impact)
	}
}

// keepScores moves the scores that reach floor to the front, and their documents to dst.
func keepScores(dst, docs []uint16, scores []float32, floor float32) (n int) {
	for i, score := range scores {
		if dst[n], scores[n] = docs[i], score; score >= floor {
			n++
		}
	}
	return n
}

// keepSums moves the sums that reach least to the front, and their documents to dst.
// A sum of -0 counts as below 0.
func keepSums(dst, docs []uint16, sums []float64, least float64) (n int) {
	for i, sum := range sums {
		if dst[n], sums[n] = docs[i], sum; int64(math.Float64bits(sum)) >= int64(math.Float64bits(least)) {
			n++
		}
	}
	return n
}
