package segment

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// Reopen writes a Source in the native format and reads it back. It is set from outside the package,
// as package native imports this one.
var Reopen func(*testing.T, Schema, Source) Source

// records yields each root document, after those nested in it.
func records(docs []plainDoc) iter.Seq[[]plainDoc] {
	return func(yield func([]plainDoc) bool) {
		start := 0
		for i, doc := range docs {
			if !doc.nested {
				if !yield(docs[start : i+1]) {
					return
				}
				start = i + 1
			}
		}
	}
}

func TestSourcesHoldTheirDocuments(t *testing.T) {
	schema := testSchema(t)
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 1))
			pool, err := scratch.NewPool(1<<rng.IntN(24), t.TempDir(), func(err error) { t.Error(err) })
			if err != nil {
				t.Fatal(err)
			}
			defer pool.Close()
			mem := pool.Arena()

			docs := randomDocs(rng, schema, []int{0, 1, 5, 60, 64, 100, 200, 1000}[seed%8])
			sources := build(t, rng, schema, docs, mem)
			if seed%8 == 5 { // a wide merge
				sources = nil
				for record := range records(docs) {
					sources = append(sources, build(t, rng, schema, record, mem)...)
				}
			}
			for i := range sources {
				if rng.IntN(3) == 0 {
					sources[i] = Reopen(t, schema, sources[i])
				}
			}
			dropped, share := NewDocSet(len(docs), mem), []float64{0, 0.01, 0.2, 0.9, 1}[seed%5]
			var kept []plainDoc
			for i, doc := range docs {
				if rng.Float64() < share {
					dropped.Add(i)
				} else {
					kept = append(kept, doc)
				}
			}
			merged := Merge(sources, dropped, mem)
			checkSource(t, schema, merged, kept, 50+rng.IntN(5000), mem)
			checkSource(t, schema, Reopen(t, schema, merged), kept, 50+rng.IntN(5000), mem)
		})
	}
}

func TestSplitIsEven(t *testing.T) {
	field := &Field{Name: "id", Postings: Docs}
	var b Builder
	var d Document
	var runs []Source
	b.Reset(Schema{{Field: field}})
	for run := range 40 {
		var batch Batch
		for i := range 2500 {
			d.Reset(nil)
			d.Root().Term(field, fmt.Appendf(nil, "%03d-%d", run, i))
			batch = batch.Append(&d, nil)
		}
		b.Add(batch, nil)
		runs = append(runs, b.Seal(nil))
	}
	merged := Merge(runs, nil, nil)
	bounds := slices.Concat([][]byte{nil}, Split(merged, field, 10_000*(TermWeight+1)), [][]byte{nil})
	for i := range bounds[1 : len(bounds)-1] {
		n := 0
		for terms := merged.Terms(field, bounds[i], bounds[i+1]); terms.Next(); {
			n++
		}
		if n < 7_000 || n > 13_000 {
			t.Errorf("range %d has %d terms, want about 10,000", i, n)
		}
	}
	if len(bounds) < 10 {
		t.Errorf("%d ranges, want about 10", len(bounds)-1)
	}
}

func TestBuilderRefusesWhatCannotBeIndexed(t *testing.T) {
	schema := testSchema(t)
	english, keyword := schema[1].Field, schema[4].Field
	var d Document
	var batch Batch
	add := func(note string, fill func(*Values)) {
		d.Reset(nil)
		fill(d.Root())
		batch = batch.Append(&d, []byte(note))
	}
	add("longest", func(v *Values) { v.Term(keyword, make([]byte, MaxTermBytes)) })
	add("too long", func(v *Values) {
		d.EndNested(d.StartNested())
		v.Term(keyword, make([]byte, MaxTermBytes+1))
	})
	add("too far", func(v *Values) {
		for range 9 {
			v.Text(english, []byte("word"))
		}
	})
	var b Builder
	b.Reset(schema)
	var got []string
	for _, r := range b.Add(batch, nil) {
		got = append(got, fmt.Sprintf("%s %d-%d %v", r.Entry.Note(), r.From, r.To, r.Err))
	}
	want := []string{
		`too long 1-3 field "keyword": a term is longer than 32766 bytes`,
		`too far 3-4 field "english": a token's position is above 2147483519`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEncodeLength(t *testing.T) {
	for length, want := range map[uint32]byte{0: 0, 23: 23, 39: 39, 40: 40, 41: 40, 1000: 87, 1<<31 - 1: 255} {
		if got := encodeLength(length); got != want {
			t.Errorf("encodeLength(%d) = %d, want %d", length, got, want)
		}
	}
}
