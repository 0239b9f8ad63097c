package native

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/segment"
)

var keywordField = &segment.Field{Name: "k", Postings: segment.Docs, Column: segment.TermsColumn, DocValues: true}

// build returns a run whose documents get their values from fill.
func build(t testing.TB, schema segment.Schema, docs int, fill func(doc int, v *segment.Values)) segment.Source {
	var d segment.Document
	var batch segment.Batch
	for doc := range docs {
		d.Reset(nil)
		fill(doc, d.Root())
		batch = batch.Append(&d, nil)
	}
	var b segment.Builder
	b.Reset(schema)
	if refused := b.Add(batch, nil); refused != nil {
		t.Fatal(refused[0].Err)
	}
	return b.Seal(nil)
}

// termMaker returns a maker of terms that often tie in their first bytes.
func termMaker(rng *rand.Rand) func() string {
	prefix := pick(rng, "", "", "http://", strings.Repeat("p", 300))
	return func() string {
		term := prefix
		for range rng.IntN(7) {
			term += pick(rng, "a", "b", "\x00", "\x00\x00\x00\x00\x00\x00\x00\x00", "\xff", "longer than fifteen bytes", "cd")
		}
		return term
	}
}

func TestTermsAreFoundAndWalked(t *testing.T) {
	unindexed := &segment.Field{Name: "k", Column: segment.TermsColumn, DocValues: true}
	for seed := range uint64(42) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 3))
			field, newTerm, docs := pick(rng, keywordField, keywordField, unindexed), termMaker(rng), map[string][]uint32{}
			var terms []string
			f := reopen(t, build(t, segment.Schema{{Field: field}}, []int{1, 2, 16, 17, 40, 700, 9000}[seed%7], func(doc int, v *segment.Values) {
				term := newTerm()
				if v.Term(field, []byte(term)); field == keywordField {
					docs[term] = append(docs[term], uint32(doc))
				}
				terms = append(terms, term)
			})).Field("k")
			if shares := f.Terms() == f.Values().Terms(); shares != (field == keywordField) || shares && f.Stats != (Stats{len(terms), int64(len(terms)), int64(len(terms))}) {
				t.Fatalf("the column shares its terms: %t; %+v", shares, f.Stats)
			}
			slices.Sort(terms)
			checkTerms(t, rng, f.Values().Terms(), slices.Compact(terms), docs, newTerm)
		})
	}
}

func checkTerms(t *testing.T, rng *rand.Rand, got *Terms, terms []string, docs map[string][]uint32, newTerm func() string) {
	c, at := got.Cursor(), -1
	for range 3000 {
		var ok bool
		switch move := rng.IntN(6); move {
		case 0, 1:
			if ok, at = c.Next(), min(at+1, len(terms)); ok && at > 0 {
				if want := sharedLength([]byte(terms[at-1]), []byte(terms[at])); c.Shared() != want {
					t.Fatalf("%q shares %d bytes, want %d", terms[at], c.Shared(), want)
				}
			}
		case 2:
			at = pick(rng, rng.IntN(len(terms)+1), min(max(at, 0)+rng.IntN(5), len(terms)))
			ok = c.SeekOrdinal(at)
		default:
			target := pick(rng, newTerm(), terms[min(max(at, 0)+rng.IntN(20), len(terms)-1)])
			target = pick(rng, target, target, target+"\x00", target[:rng.IntN(len(target)+1)], "z"+target)
			list := got.Find([]byte(target))
			if list.Docs != len(docs[target]) || list.Docs > 0 && !slices.Equal(list.AppendDocs(nil), docs[target]) {
				t.Fatalf("%q has %d documents, want %d", target, list.Docs, len(docs[target]))
			}
			at, _ = slices.BinarySearch(terms, target)
			ok = c.Seek([]byte(target))
		}
		if ok != (at < len(terms)) || c.Ordinal() != at || ok && string(c.Term()) != terms[at] {
			t.Fatalf("the cursor is at %d, %q, want %d of %d", c.Ordinal(), c.Term(), at, len(terms))
		}
		if ok && (c.Docs() != len(docs[terms[at]]) || !bytes.Equal(c.Postings().Data, got.Find(c.Term()).Data)) {
			t.Fatalf("the postings of %q differ", c.Term())
		}
	}
	if last := []byte(terms[len(terms)-1]); testing.AllocsPerRun(5, func() { got.Find(last) }) > 0 {
		t.Error("Find allocates")
	}
}
