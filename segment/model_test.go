package segment

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/analysis"
)

// The tests describe a segment as lines of text, once from plain documents and once from a Source.

func testSchema(t testing.TB) Schema {
	registry, err := analysis.NewRegistry(nil)
	if err != nil {
		t.Fatal(err)
	}
	english, err := registry.Analyzer("english")
	if err != nil {
		t.Fatal(err)
	}
	schema := Schema{
		{Field: &Field{Name: "text", Postings: Positions, Norms: true}, Analyzer: analysis.Standard(), PositionGap: 100},
		{Field: &Field{Name: "english", Postings: Positions, Norms: true}, Analyzer: english, PositionGap: 1 << 28},
		{Field: &Field{Name: "freqs", Postings: Freqs}, Analyzer: analysis.Standard()},
		{Field: &Field{Name: "docs", Postings: Docs, Norms: true}, Analyzer: analysis.Standard()},
		{Field: &Field{Name: "keyword", Postings: Docs, Column: TermsColumn, DocValues: true}},
		{Field: &Field{Name: "unindexed", Column: TermsColumn, DocValues: true}},
		{Field: &Field{Name: "numbers", Column: IntsColumn, Points: Int64Points}},
		{Field: &Field{Name: "always", Column: IntColumn, DocValues: true}},
	}
	for i := range schema {
		schema[i].ID = i
	}
	return schema
}

// plainDoc holds each field's values.
type plainDoc struct {
	strings map[int][]string
	ints    map[int][]int64
	stored  []StoredValue
	nested  bool
}

func randomDocs(rng *rand.Rand, schema Schema, n int) []plainDoc {
	word := func() string {
		stems := []string{"the", "a", "running", "é", "w", "elevenbytes", "averylongcommonprefixthatgoeson"}
		return stems[rng.IntN(len(stems))] + strings.Repeat(fmt.Sprint(rng.IntN(1<<rng.IntN(12))), rng.IntN(2))
	}
	docs := make([]plainDoc, n)
	for i := range docs {
		doc := plainDoc{strings: map[int][]string{}, ints: map[int][]int64{7: {int64(i)}}, nested: i < n-1 && rng.IntN(5) == 0}
		for _, f := range schema[:7] {
			for range rng.IntN(4) {
				switch {
				case f.Analyzer != nil:
					var text string
					for range rng.IntN(1 << rng.IntN(7)) {
						text += word() + " "
					}
					doc.strings[f.ID] = append(doc.strings[f.ID], text)
				case f.Column == TermsColumn:
					term := word() + []string{"", "\x00", "\xff\xff"}[rng.IntN(3)]
					doc.strings[f.ID] = append(doc.strings[f.ID], term[:len(term)*min(rng.IntN(20), 1)])
				default:
					doc.ints[f.ID] = append(doc.ints[f.ID], int64(rng.Uint64())>>rng.IntN(64))
				}
			}
		}
		for range rng.IntN(3) {
			v := StoredValue{Field: 7, Kind: StoredKind(rng.IntN(6))}
			if v.Kind <= StoredString {
				v.Bytes = []byte(word())
			} else {
				v.Bits = int64(rng.Uint64())
			}
			doc.stored = append(doc.stored, v)
		}
		docs[i] = doc
	}
	return docs
}

// build returns docs as sealed runs of random sizes.
func build(t testing.TB, rng *rand.Rand, schema Schema, docs []plainDoc, mem *Arena) (runs []Source) {
	var (
		b     Builder
		batch Batch
		d     Document
	)
	b.Reset(schema)
	source := []byte("some words of the source")
	d.Reset(source)
	runSize := 1 + rng.IntN(len(docs)+1)
	for i, doc := range docs {
		v := d.Root()
		if doc.nested {
			v = d.StartNested()
			d.EndNested(v)
		}
		for id, values := range doc.strings {
			for _, s := range values {
				value := []byte(s)
				if at := bytes.Index(source, value); at >= 0 {
					value = source[at : at+len(s)]
				}
				if schema[id].Analyzer != nil {
					v.Text(schema[id].Field, value)
				} else {
					v.Term(schema[id].Field, value)
				}
			}
		}
		for id, values := range doc.ints {
			for _, n := range values {
				v.Int(schema[id].Field, n)
			}
		}
		for _, s := range doc.stored {
			if s.Kind <= StoredString {
				v.StoreBytes(schema[s.Field].Field, s.Kind, s.Bytes)
			} else {
				v.StoreNumber(schema[s.Field].Field, s.Kind, s.Bits)
			}
		}
		if doc.nested {
			continue
		}
		batch = batch.Append(&d, []byte("note"))
		d.Reset(source)
		seal := i == len(docs)-1 || rng.IntN(runSize) == 0
		if seal || rng.IntN(10) == 0 {
			if refused := b.Add(batch, nil); refused != nil {
				t.Fatal(refused[0].Err)
			}
			batch = nil
		}
		if seal {
			runs = append(runs, b.Seal(mem))
		}
	}
	return runs
}

func describeDocs(schema Schema, docs []plainDoc) (lines []string) {
	for _, f := range schema {
		postings := map[string][]string{}
		var norms, column []string
		for n, doc := range docs {
			positions, length, start := map[string][]uint32{}, 0, uint32(0)
			for _, s := range doc.strings[f.ID] {
				if f.Analyzer == nil {
					positions[s] = nil
					continue
				}
				var tokens analysis.Tokens
				f.Analyzer.Analyze(&tokens, []byte(s))
				for i := range tokens.Terms {
					position := uint32(i)
					if len(tokens.Positions) > 0 {
						position = tokens.Positions[i]
					}
					positions[string(tokens.Term(i))] = append(positions[string(tokens.Term(i))], start+position)
				}
				length, start = length+len(tokens.Terms), start+tokens.End+uint32(f.PositionGap)
			}
			for term, at := range positions {
				if f.Postings != NoPostings {
					postings[term] = append(postings[term], posting(f.Field, uint32(n), len(at), at))
				}
			}
			if f.Postings == Docs {
				length = len(positions)
			}
			if f.Norms && doc.strings[f.ID] != nil {
				norms = append(norms, fmt.Sprintf("norm %s %d %d", f.Name, n, encodeLength(uint32(length))))
			}
			for _, s := range slices.Sorted(slices.Values(doc.strings[f.ID])) {
				if f.Column == TermsColumn {
					column = append(column, fmt.Sprintf("value %s %d %q", f.Name, n, s))
				}
			}
			for _, v := range slices.Sorted(slices.Values(doc.ints[f.ID])) {
				column = append(column, fmt.Sprintf("value %s %d %d", f.Name, n, v))
			}
		}
		for _, term := range slices.Sorted(maps.Keys(postings)) {
			lines = append(lines, fmt.Sprintf("term %s %q %v", f.Name, term, postings[term]))
		}
		lines = slices.Concat(lines, norms, column)
	}
	for _, doc := range docs {
		lines = append(lines, fmt.Sprint("stored ", doc.stored))
	}
	return lines
}

func posting(f *Field, doc uint32, freq int, positions []uint32) string {
	return fmt.Sprint([]any{doc, freq, positions}[:f.Postings]...)
}

// describe reads terms in ranges of rangeSize, and stored values in two parts.
func describe(schema Schema, src Source, rangeSize int, mem *Arena) (lines []string, err error) {
	for _, f := range schema {
		bounds := slices.Concat([][]byte{nil}, Split(src, f.Field, rangeSize), [][]byte{nil})
		for i := range bounds[1:] {
			terms := src.Terms(f.Field, bounds[i], bounds[i+1])
			for terms.Next() {
				if postings := readPostings(f.Field, terms); postings != nil {
					lines = append(lines, fmt.Sprintf("term %s %q %v", f.Name, terms.Term(), postings))
				}
			}
			if terms.Err() != nil {
				return nil, terms.Err()
			}
		}
		norms, err := src.Norms(f.Field, mem)
		if err != nil {
			return nil, err
		}
		for i, norm := range norms.Values {
			lines = append(lines, fmt.Sprintf("norm %s %d %d", f.Name, norms.Doc(i), norm))
		}
		column, err := src.Column(f.Field, mem)
		if err != nil {
			return nil, err
		}
		lines = append(lines, describeColumn(f.Field, &column, src.Docs())...)
	}
	for _, part := range [][2]int{{0, src.Docs() / 3}, {src.Docs() / 3, src.Docs()}} {
		if err := src.Stored(part[0], part[1], func(values []StoredValue) error {
			lines = append(lines, fmt.Sprint("stored ", values))
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func readPostings(f *Field, terms TermCursor) (postings []string) {
	var p Postings
	for terms.Read(&p) {
	}
	for i, doc := range p.Docs {
		freq, positions := 0, []uint32(nil)
		if len(p.Freqs) > 0 {
			freq = int(p.Freqs[i])
		}
		if len(p.Positions) > 0 {
			positions, p.Positions = p.Positions[:freq], p.Positions[freq:]
			for j := 1; j < freq; j++ {
				positions[j] += positions[j-1]
			}
		}
		postings = append(postings, posting(f, doc, freq, positions))
	}
	return postings
}

func describeColumn(f *Field, c *Column, docs int) (lines []string) {
	used := map[int64]bool{}
	for i, v := range c.Values {
		if c.Terms.Len() > 0 {
			used[v] = true
			lines = append(lines, fmt.Sprintf("value %s %d %q", f.Name, c.Doc(i), c.Terms.Term(int(v))))
		} else {
			lines = append(lines, fmt.Sprintf("value %s %d %d", f.Name, c.Doc(i), v))
		}
	}
	if len(used) != c.Terms.Len() {
		lines = append(lines, "unused terms")
	}
	for i := 1; i < c.Terms.Len(); i++ {
		if bytes.Compare(c.Terms.Term(i-1), c.Terms.Term(i)) >= 0 {
			lines = append(lines, "terms out of order")
		}
	}
	if c.Docs != nil && unlessDense(c.Docs, docs) == nil {
		lines = append(lines, "a dense column lists its documents")
	}
	return lines
}

func checkSource(t *testing.T, schema Schema, src Source, docs []plainDoc, rangeSize int, mem *Arena) {
	t.Helper()
	got, err := describe(schema, src, rangeSize, mem)
	if err != nil {
		t.Fatal(err)
	}
	want := describeDocs(schema, docs)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("got  %.300s\nwant %.300s", got[i], want[i])
		}
	}
	if len(got) != len(want) || src.Docs() != len(docs) {
		t.Fatalf("got %d lines of %d documents, want %d of %d", len(got), src.Docs(), len(want), len(docs))
	}
}
