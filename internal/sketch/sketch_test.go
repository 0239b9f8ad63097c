package sketch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestDistinctIsExactAndThenClose(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{0, 1, 100, LeastThreshold, LeastThreshold + 1, 5000, 20_000, 50_000, 400_000} {
		var parts [3]Distinct
		for range n {
			hash := random.Uint64()
			parts[random.IntN(8)%3].Add(hash, LeastThreshold)
			parts[random.IntN(2)].Add(hash, LeastThreshold)
		}
		var all Distinct
		for i := range parts {
			all.Merge(&parts[2-i], LeastThreshold)
		}
		if got := int(all.Count()); n <= LeastThreshold && got != n || math.Abs(float64(got-n)) > 3*0.0082*float64(n) {
			t.Errorf("counts %d of %d", got, n)
		}
	}
}

func TestSortEqualsAComparisonSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		values, shift := make([]int64, random.IntN(3000)), random.IntN(64)
		for i := range values {
			values[i] = int64(random.Uint64()) >> shift >> (random.IntN(2) * 40)
		}
		want := slices.Sorted(slices.Values(values))
		if Sort(values, make([]int64, len(values))); !slices.Equal(values, want) {
			t.Fatal("not sorted")
		}
	})
}

func TestQuantilesStayNearTheirRanks(t *testing.T) {
	const resolution = Resolution(1000)
	shares := []float64{0, 0.0001, 0.01, 0.25, 0.5, 0.99, 0.9999, 1}
	for _, n := range []int{1, 7, 1999, 300_000} {
		var points []Point
		for chunk := range slices.Chunk(rand.New(rand.NewPCG(1, 1)).Perm(n), 64_000) {
			slices.Sort(chunk)
			points = resolution.Sample(points, len(chunk), func(rank int) int64 { return int64(chunk[rank]) })
		}
		for i, got := range Quantiles(resolution.Summarize(points), shares) {
			want := min(int(shares[i]*float64(n)), n-1)
			if allowed := 2 * (min(n, 8*want, 8*(n-1-want)) / int(resolution)); math.Abs(float64(int(got)-want)) > float64(allowed) || n < 2000 && int(got) != want {
				t.Errorf("%v of %d is at %d", shares[i], n, got)
			}
		}
	}
}
