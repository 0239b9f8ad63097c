package hits

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/window"
)

// worthShortlisting is how many candidates for each place make it pay to look for a bar among them first.
const worthShortlisting = 4

// groupLeasts deals keys out to n groups in turn, and returns the least of each from floor on, or else
// the greatest integer. So n keys are at most the greatest result, and in any order of keys few more are.
func groupLeasts(keys []int64, floor int64, n int, mem *window.Scratch) []int64 {
	leasts := window.Make[uint64](mem, n) // as distances above floor, at which lower keys are the furthest
	for i := range leasts {
		leasts[i] = uint64(math.MaxInt64 - floor)
	}
	for round := range slices.Chunk(keys, n) {
		for i, key := range round {
			leasts[i] = min(leasts[i], uint64(key-floor))
		}
	}
	found := window.Make[int64](mem, n)
	for i, above := range leasts {
		found[i] = floor + int64(above)
	}
	return found
}
