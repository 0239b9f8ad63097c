package lucene

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/segment"
)

// addDocuments gives s its metadata fields, in which every fifth document is a nested one.
func (s *plainSource) addDocuments(version valueShape, size func(doc int) int) (want []Document) {
	named := func(name string) int {
		s.fields[len(s.fields)-1].Name = name
		return s.fields[len(s.fields)-1].ID
	}
	column := func(name string, value valueShape) []int64 {
		s.addColumn(segment.Field{Column: segment.IntColumn, DocValues: true}, everyDoc, value, nil)
		return s.columns[named(name)].Values
	}
	stored := func(name string) int {
		s.addField(segment.Field{})
		return named(name)
	}
	seqNos, versions := column("_seq_no", func(doc int) int64 { return int64(doc - doc/5) }), column("_version", version)
	term := func(doc int) int64 { return int64(1 + doc%11) }
	s.addColumn(segment.Field{Column: segment.IntColumn, DocValues: true}, func(doc int) int { return oneIf(doc%5 != 1) }, term, nil)
	named("_primary_term")
	id, routing, source := stored("_id"), stored("_routing"), stored("_source")
	for doc := range s.docs {
		if doc%5 == 1 {
			continue
		}
		d := Document{ID: fmt.Append(nil, doc), Source: append(s.text(size(doc)), '.'), Version: versions[doc], SeqNo: seqNos[doc], PrimaryTerm: term(doc)}
		s.stored[doc] = append(s.stored[doc], segment.StoredValue{Field: id, Bytes: d.ID}, segment.StoredValue{Field: source, Bytes: d.Source})
		if doc%3 == 0 {
			d.Routing = []byte("key")
			s.stored[doc] = append(s.stored[doc], segment.StoredValue{Field: routing, Kind: segment.StoredString, Bytes: d.Routing})
		}
		want = append(want, d)
	}
	return want
}

func shardBytes(t testing.TB, src segment.Source, opts Options) map[string][]byte {
	files := map[string][]byte{}
	for name, file := range writeInMemory(t, src, opts) {
		files[name] = file.Bytes()
	}
	return files
}

func readDocuments(files map[string][]byte) (docs []Document, err error) {
	open := func(name string) (*io.SectionReader, error) {
		if files[name] == nil {
			return nil, fs.ErrNotExist
		}
		return io.NewSectionReader(bytes.NewReader(files[name]), 0, int64(len(files[name]))), nil
	}
	commit, err := ReadCommit(slices.Collect(maps.Keys(files)), open)
	if err != nil {
		return nil, err
	}
	var c Chunk
	for _, s := range commit.Segments {
		r, err := s.Open(open)
		for i := 0; err == nil && i < r.Chunks(); i++ {
			err = r.ReadChunk(i, &c)
			for _, d := range c.Documents {
				docs = append(docs, Document{bytes.Clone(d.ID), bytes.Clone(d.Routing), bytes.Clone(d.Source), d.Version, d.SeqNo, d.PrimaryTerm})
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return docs, nil
}

func TestDocumentsAreReadBack(t *testing.T) {
	small := func(doc int) int { return doc % 7 }
	for name, c := range map[string]struct {
		docs    int
		version valueShape
		size    func(int) int
	}{
		"empty":    {0, nil, nil},
		"lone":     {1, func(int) int64 { return 1 }, small},
		"table":    {3000, func(doc int) int64 { return 1 << (doc % 5 * 11) }, func(doc int) int { return doc % 700 }},
		"steps":    {1000, func(doc int) int64 { return 7 + 1000*int64(doc*doc) }, small},
		"blocks":   {67_000, func(doc int) int64 { return int64(doc>>numberBlockShift<<40 + doc%3*(doc>>numberBlockShift)*(doc%200)) }, small},
		"any bits": {300, func(doc int) int64 { return int64(doc) * 0x1e3779b97f4a7c15 }, func(doc int) int { return oneIf(doc == 200) << 20 }},
	} {
		s := newPlainSource(1, c.docs).addStored(small)
		if c.docs == 3000 {
			s.addValueShapes() // whose entries have to be skipped
		}
		want := s.addDocuments(c.version, c.size)
		newest := Options{BestCompression: true, Format: Lucene103}
		for _, f := range s.fields {
			newest.SkipIndexes = append(newest.SkipIndexes, f.Name)
		}
		for _, opts := range []Options{{}, newest} {
			got, err := readDocuments(shardBytes(t, s, opts))
			if err != nil || !slices.EqualFunc(got, want, func(a, b Document) bool {
				return a.Version == b.Version && a.SeqNo == b.SeqNo && a.PrimaryTerm == b.PrimaryTerm && slices.EqualFunc([][]byte{a.ID, a.Routing, a.Source}, [][]byte{b.ID, b.Routing, b.Source}, bytes.Equal)
			}) {
				t.Errorf("%s in %v: %v\n%.500s", name, opts.Format, err, cmp.Diff(want, got))
			}
		}
	}
}

func smallShard(t testing.TB, opts Options) map[string][]byte {
	s := newPlainSource(1, 150).addValueShapes().addStored(func(doc int) int { return doc % 7 })
	s.addDocuments(s.below(9), func(doc int) int { return doc })
	return shardBytes(t, s, opts)
}

func TestWhatCannotBeReadIsRefusedByName(t *testing.T) {
	shard := smallShard(t, Options{})
	never := strings.Repeat("\xff", 8)
	for _, c := range []struct{ file, old, new, mention string }{
		{"segments_1", never + "\x00\x00\x00\x00\x01", never + "\x00\x00\x00\x02\x01", "segment _0 is damaged"},
		{"segments_1", "Lucene912", "ZSTD912xx", `"ZSTD912xx"`},
		{"segments_1", "\x00\x00\x00\x01\x09\x0c", "\x00\x00\x00\x01\x08\x0a", "Lucene 8.10"},
		{"_0.si", "BEST_SPEED", "BEST_OTHER", "BEST_OTHER"},
		{"_0.fnm", "_primary_term", "_primary_terx", "no _primary_term"},
		{"_0.fdt", "FastData", "ZstdData", "ZstdData"},
		{"_0.fnm", "_source", "_sourcx", "no _source"},
		{"_0.fnm", "_version", "_versiox", "no _version"},
	} {
		files := maps.Clone(shard)
		files[c.file] = bytes.Replace(files[c.file], []byte(c.old), []byte(c.new), 1)
		if _, err := readDocuments(files); err == nil || !strings.Contains(err.Error(), c.mention) {
			t.Errorf("got %v, want a mention of %s", err, c.mention)
		}
	}
}

// FuzzReader changes bytes that no checksum protects here. It fails on a panic, or on more documents
// than there are.
func FuzzReader(f *testing.F) {
	shards := map[bool]map[string][]byte{false: smallShard(f, Options{}), true: smallShard(f, Options{BestCompression: true})}
	names := []string{"segments_1", "_0.si", "_0.fnm", "_0.fdm", "_0.fdx", "_0.fdt", "_0_Lucene90_0.dvm", "_0_Lucene90_0.dvd"}
	for i := range 160 {
		f.Add(i%3 == 0, uint8(i), uint16(45+i/8*(1+i%7)), []byte{byte(i*37) | 1})
	}
	f.Fuzz(func(t *testing.T, deflate bool, file uint8, at uint16, change []byte) {
		files, name := maps.Clone(shards[deflate]), names[int(file)%len(names)]
		files[name] = bytes.Clone(files[name])
		for i, b := range change {
			files[name][(int(at)+i)%len(files[name])] ^= b
		}
		if docs, err := readDocuments(files); err == nil && len(docs) > 150 {
			t.Errorf("got %d documents", len(docs))
		}
	})
}
