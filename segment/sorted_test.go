package segment

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/scratch"
)

// compareBy is the order of two documents by one key.
func compareBy(key SortKey, a, b plainDoc) int {
	order := compareValues(key, a.strings[key.Field.ID], b.strings[key.Field.ID])
	if key.Type != SortTerms {
		order = compareValues(key, a.ints[key.Field.ID], b.ints[key.Field.ID])
	}
	if key.Descending {
		return -order
	}
	return order
}

func compareValues[T cmp.Ordered](key SortKey, a, b []T) int {
	switch {
	case min(len(a), len(b)) == 0 && key.MissingHigh:
		return cmp.Compare(len(b), len(a))
	case min(len(a), len(b)) == 0:
		return cmp.Compare(len(a), len(b))
	case key.Greatest:
		return cmp.Compare(slices.Max(a), slices.Max(b))
	}
	return cmp.Compare(slices.Min(a), slices.Min(b))
}

func TestSortMovesWholeRecords(t *testing.T) {
	rootMark := &Field{ID: 8, Name: "root", Column: IntColumn}
	schema := append(testSchema(t), SchemaField{Field: rootMark})
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 2))
		pool, err := scratch.NewPool(1<<rng.IntN(24), t.TempDir(), func(err error) { t.Error(err) })
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(pool.Close)
		docs, mem := randomDocs(rng, schema, []int{0, 1, 7, 70, 200}[seed%5]), pool.Arena()
		for i := range docs {
			if docs[i].nested = docs[i].nested && seed%2 == 0; !docs[i].nested {
				docs[i].ints[rootMark.ID] = []int64{1}
			}
		}
		order := Order{{Field: schema[4].Field}, {Field: schema[6].Field, Type: SortInt64}}
		for i := range order {
			order[i].Descending, order[i].Greatest, order[i].MissingHigh = rng.IntN(2) == 0, rng.IntN(2) == 0, rng.IntN(2) == 0
		}
		want := slices.SortedStableFunc(records(docs), func(a, b []plainDoc) int {
			return cmp.Or(compareBy(order[0], a[len(a)-1], b[len(b)-1]), compareBy(order[1], a[len(a)-1], b[len(b)-1]))
		})
		src, _, err := Sort(Reopen(t, schema, Merge(build(t, rng, schema, docs, mem), nil, mem)), order, rootMark, mem)
		if err != nil {
			t.Fatal(err)
		}
		checkSource(t, schema, src, slices.Concat(want...), 50+rng.IntN(5000), mem)
	}
}

var (
	offsetsField = &Field{Name: "text", Postings: Positions, Offsets: true}
	rankField    = &Field{ID: 1, Name: "rank", Column: IntColumn}
)

// reversed returns documents of some texts each, in reverse and without the second.
func reversed(t *testing.T, mem *Arena, docs ...[]string) Source {
	var b Builder
	var d Document
	var runs []Source
	b.Reset(Schema{{Field: offsetsField, Analyzer: analysis.Standard()}, {Field: rankField}})
	for i, texts := range docs {
		d.Reset(nil)
		d.Root().Int(rankField, int64(i))
		for _, text := range texts {
			d.Root().Text(offsetsField, []byte(text))
		}
		if b.Add(Batch(nil).Append(&d, nil), nil); i >= 2 {
			runs = append(runs, b.Seal(mem))
		}
	}
	dropped := NewDocSet(len(docs), mem)
	dropped.Add(1)
	src, _, err := Sort(Merge(runs, dropped, mem), Order{{Field: rankField, Type: SortInt64, Descending: true}}, rankField, mem)
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func TestOffsetsFollowTheirOccurrences(t *testing.T) {
	src := reversed(t, nil, []string{"a bb a"}, []string{"bb a"}, []string{"é 𝐀 a ", "", "a"}, []string{"  bb"})
	var got []string
	for terms := src.Terms(offsetsField, nil, []byte("c")); terms.Next(); {
		p := Postings{WantOffsets: true}
		for terms.Read(&p) {
		}
		got = append(got, fmt.Sprint(string(terms.Term()), p.Docs, p.Offsets))
	}
	if want := []string{"a[1 2] [[5 1] [4 1] [0 1] [5 1]]", "bb[0 2] [[2 2] [2 2]]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongListIsSortedOffTheHeap(t *testing.T) {
	pool, err := scratch.NewPool(0, t.TempDir(), func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	src := reversed(t, pool.Arena(), []string{strings.Repeat("a ", heapList) + "b"}, nil, []string{"b a"})
	var got []string
	for terms := src.Terms(offsetsField, nil, nil); terms.Next(); {
		var p Postings
		for terms.Read(&p) {
		}
		got = append(got, fmt.Sprint(p.Docs, p.Freqs, p.Positions[:2]))
	}
	if want := []string{"[0 1] [1 262144] [1 0]", "[0 1] [1 1] [0 262144]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
