package lucene

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/segment"
)

func TestDivisorAgreesWithDivision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, n := rapid.Uint64Min(1).Draw(t, "value"), rapid.Uint64().Draw(t, "n")
		if d := newDivisor(value); d.divides(n) != (n%value == 0) || d.quotient(n-n%value) != n/value {
			t.Fatal("they differ")
		}
	})
}

func TestPackedValuesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := packedWidth(rapid.Uint64Min(1).Draw(t, "largest"))
		values := rapid.SliceOf(rapid.Uint64Max(1<<width-1)).Draw(t, "values")
		packed := appendPacked(nil, values, uint(width))
		if len(packed) != (len(values)*width+7)/8 {
			t.Fatalf("%d bytes", len(packed))
		}
		for bit := range len(values) * width {
			if uint64(packed[bit/8]>>(bit%8)&1) != values[bit/width]>>(bit%width)&1 {
				t.Fatalf("bit %d is wrong", bit)
			}
		}
	})
}

// drawPointTree returns a tree over one value in each document, and the values.
func drawPointTree(t *rapid.T, shape segment.PointShape) (*pointTree, []int64) {
	s := newPlainSource(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 5000).Draw(t, "docs"))
	mask, skew := s.r.Uint64()&s.r.Uint64()>>rapid.IntRange(0, 63).Draw(t, "narrowing"), rapid.IntRange(1, 64).Draw(t, "skew")
	values := make([]int64, s.docs)
	for i := range values {
		values[i] = int64(s.r.Uint64()&mask)>>s.r.IntN(skew) - 3
	}
	tree, err := newPointTree(t.Context(), &segment.Field{Points: shape}, newColumn(segment.Column{Values: values}, s.docs, nil))
	if err != nil {
		t.Fatal(err)
	}
	for i, doc := range slices.Sorted(slices.Values(tree.Docs)) {
		if int(doc) != i || int64(tree.Keys[i]^tree.signBits) != values[tree.Docs[i]] {
			t.Fatal("the points have changed")
		}
	}
	return tree, values
}

func TestPointsAreSortedByValueThenDocument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, values := drawPointTree(t, segment.Int64Points)
		if !slices.IsSortedFunc(tree.Docs, func(a, b uint32) int { return cmp.Or(cmp.Compare(values[a], values[b]), cmp.Compare(a, b)) }) {
			t.Fatal("they are not")
		}
	})
}

func TestEverySplitSeparatesItsSides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, _ := drawPointTree(t, segment.LatLonPoints)
		var check func(from, to int)
		check = func(from, to int) {
			if to-from == 1 {
				return
			}
			middle := from + leftLeaves(to-from)
			key, dim := tree.split(middle)
			value := uint32(key >> dimShift(dim))
			if boxOf(tree.leafRange(from, middle).Keys).high[dim] > value || boxOf(tree.leafRange(middle, to).Keys).low[dim] != value {
				t.Fatalf("the split before leaf %d does not", middle)
			}
			check(from, middle)
			check(middle, to)
		}
		check(0, tree.leaves())
	})
}

func BenchmarkColumn(b *testing.B) {
	const docs = 200_000
	r := newPlainSource(1, 0).r
	points := func(shape segment.PointShape) segment.Field {
		return segment.Field{Column: segment.IntsColumn, Points: shape}
	}
	numbers := numbersField("", segment.NoPoints)
	times := func(doc int) int64 { return 1e12 + 1000*(int64(doc)+r.Int64N(60)) }
	few := func(int) int64 { return 100 * r.Int64N(7) * r.Int64N(2) * 7 / 5 }
	random := func(int) int64 { return int64(r.Uint64()) }
	for _, c := range []struct {
		name  string
		field segment.Field
		value valueShape
		term  func(int64) string
	}{
		{"values/times", numbers, times, nil},
		{"values/few", numbers, few, nil},
		{"values/random", numbers, random, nil},
		{"values/keywords", termsField("", segment.NoPoints), random, func(v int64) string { return fmt.Sprint("/path/", v%10_000) }},
		{"values/unique-keywords", termsField("", segment.NoPoints), random, func(v int64) string { return fmt.Sprintf("%x", v) }},
		{"points/ordered", points(segment.Int64Points), func(doc int) int64 { return int64(doc) }, nil},
		{"points/times", points(segment.Int64Points), times, nil},
		{"points/few", points(segment.Int32Points), few, nil},
		{"points/random", points(segment.Int64Points), random, nil},
		{"points/places", points(segment.LatLonPoints), random, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			src := newPlainSource(1, docs)
			src.addColumn(c.field, everyDoc, c.value, c.term)
			b.ReportMetric(benchmarkFiles(b, (*writer).writeColumns, src, Options{}, docs, "value")/docs, "B/value")
		})
	}
}
