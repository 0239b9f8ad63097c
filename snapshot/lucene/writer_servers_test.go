//go:build servers

package lucene

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/segment"
)

func TestLuceneReadsValues(t *testing.T) {
	type shard struct {
		src  *plainSource
		opts Options
	}
	// Sizes that give chunks with each width of number, empty chunks, and sliced ones.
	storedSizes := func(doc int) int {
		switch {
		case doc < 1500:
			return doc % 40
		case doc < 10_000:
			return -1
		case doc == 10_200 || doc == 10_201:
			return 1 << 20
		case doc == 10_500:
			return 70_000
		}
		return doc * 7 % 600
	}
	small := func(doc int) int { return doc % 3 }
	shards := map[string]shard{
		"empty":           {newPlainSource(1, 0), Options{MaxSeqNo: -1}},
		"no fields":       {newPlainSource(1, 5), Options{}},
		"one document":    {newPlainSource(2, 1).addValueShapes().addStored(small), Options{}},
		"one deflated":    {newPlainSource(2, 1).addStored(small), Options{BestCompression: true}},
		"few documents":   {newPlainSource(3, 513).addValueShapes().addStored(small), Options{Nested: true}},
		"values":          {newPlainSource(4, 40_000).addValueShapes().addRuns(), Options{Workers: 3}},
		"documents":       {newPlainSource(5, 300_000).addDocShapes(), Options{Workers: 2}},
		"stored":          {newPlainSource(6, 15_000).addStored(storedSizes), Options{Workers: 2}},
		"stored deflated": {newPlainSource(7, 15_000).addStored(storedSizes), Options{Workers: 2, BestCompression: true}},
	}
	shards["over 21 bits of documents"] = shard{newPlainSource(9, 2_200_000).addScattered(), Options{}}
	if oracle.Full() {
		shards["four levels of skips"] = shard{newPlainSource(9, 2_200_000).addRuns(), Options{}}
		shards["over 24 bits of documents"] = shard{newPlainSource(8, 17_000_000).addDocShapes(), Options{}}
		for seed := range uint64(10) {
			shards[fmt.Sprint("seed ", seed)] = shard{newPlainSource(seed, 7<<seed+int(seed)).addValueShapes().addStored(small), Options{}}
		}
	}
	for name, shard := range shards {
		t.Run(name, func(t *testing.T) {
			want := shard.src.dump()
			for i, f := range shard.src.fields {
				if i%4 != 3 { // so that some have none
					shard.opts.SkipIndexes = append(shard.opts.SkipIndexes, f.Name)
				}
			}
			oracle.Each(t, func(t *testing.T, s oracle.Server) {
				for _, shard.opts.Format = range formatsOf(t, s) {
					dir := t.TempDir()
					if err := Write(t.Context(), postingsFolder(dir), shard.src, shard.opts); err != nil {
						t.Fatal(err)
					}
					oracle.CheckIndex(t, s, dir)
					if diff := oracle.Diff(oracle.Dump(t, s, dir, "docs", "field", "norm", "value", "point", "stored"), want); diff != "" {
						t.Errorf("in %v: %s", shard.opts.Format, diff)
					}
				}
			})
		})
	}
}

// dump returns what [oracle.Dump] should, apart from terms.
func (s *plainSource) dump() []string {
	lines := []string{fmt.Sprint("docs ", s.docs)}
	names := map[int]string{}
	for _, f := range s.fields {
		name, c := oracle.Quote(f.Name), s.columns[f.ID]
		names[f.ID] = name
		docValues := "none"
		if f.DocValues {
			docValues = []string{"", "numeric", "sorted_numeric", "sorted_set", "binary"}[f.Column]
		}
		lines = append(lines, fmt.Sprintf("field %s postings=%s norms=%t docvalues=%s points=%s", name,
			[]string{"none", "docs"}[f.Postings], f.Norms, docValues, []string{"0x0", "1x2", "1x4", "1x8", "1x16", "2x4", "1x16"}[f.Points]))
		section := func(kind string, show func(int64) string, arrange func([]string) []string) {
			eachDoc(c, func(doc uint32, values []int64) {
				var words []string
				for _, v := range values {
					words = append(words, show(v))
				}
				line := fmt.Sprint(kind, " ", name, " ", doc)
				for _, word := range arrange(words) {
					line += " " + word
				}
				lines = append(lines, line)
			})
		}
		number := func(v int64) string { return fmt.Sprint(v) }
		switch {
		case f.Norms:
			section("norm", number, slices.Clip)
		case f.DocValues && f.Column >= segment.TermsColumn:
			section("value", func(v int64) string { return oracle.Quote(c.Terms.Term(int(v))) }, slices.Compact)
		case f.DocValues:
			section("value", number, slices.Clip)
		}
		if f.Points != segment.NoPoints {
			section("point", func(v int64) string { return hexPoint(f.Points, c, v) }, func(words []string) []string { slices.Sort(words); return words })
		}
	}
	for _, doc := range slices.Sorted(maps.Keys(s.stored)) {
		for _, v := range s.stored[doc] {
			value := fmt.Sprint(v.Bits)
			if v.Kind <= segment.StoredString {
				value = oracle.Quote(v.Bytes)
			}
			kind := []string{"bytes", "string", "int32", "int64", "float32", "float64"}[v.Kind]
			lines = append(lines, fmt.Sprintf("stored %s %d %s %s", names[v.Field], doc, kind, value))
		}
	}
	return lines
}

func hexPoint(shape segment.PointShape, c segment.Column, v int64) string {
	switch shape {
	case segment.Int16Points:
		return fmt.Sprintf("%04x", uint16(v)^1<<15)
	case segment.Int32Points:
		return fmt.Sprintf("%08x", uint32(v)^1<<31)
	case segment.Int64Points:
		return fmt.Sprintf("%016x", uint64(v)^1<<63)
	case segment.LatLonPoints:
		return hexPoint(segment.Int32Points, c, v>>32) + hexPoint(segment.Int32Points, c, v)
	}
	return fmt.Sprintf("%x", c.Terms.Term(int(v)))
}
