//go:build servers

package lucene

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/segment"
)

func TestLuceneReadsPostings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	one := drawAlways(1)
	sources := []*invertedSource{variedPostings(1, 300_000), {docs: 1}, {docs: 1}, {docs: 1}}
	sources[1].addField(r, "no-terms", segment.Positions, true, nil)
	for _, s := range sources[2:] {
		s.addField(r, "keyword", segment.Docs, false, []invertedTerm{s.makeTerm("a", segment.Docs, 1, one, one, one)})
	}
	sources[3].addField(r, "no-terms", segment.Positions, false, nil)
	for seed := uint64(2); oracle.Full() && seed < 8; seed++ {
		sources = append(sources, variedPostings(seed, 1<<(3*seed)))
	}
	oracle.Each(t, func(t *testing.T, server oracle.Server) {
		formats := formatsOf(t, server)
		for i, s := range sources {
			want := s.dumpTerms()
			for _, format := range formats {
				dir := t.TempDir()
				if err := Write(t.Context(), postingsFolder(dir), s, Options{Format: format, Workers: 3, MaxSeqNo: int64(s.docs - 1)}); err != nil {
					t.Fatal(err)
				}
				oracle.CheckIndex(t, server, dir)
				if diff := oracle.Diff(oracle.Dump(t, server, dir, "term"), want); diff != "" {
					t.Errorf("segment %d in %v: %s", i, format, diff)
				}
			}
		}
	})
}

// formatsOf returns the newest format that a server reads, or in a full run all of them.
func formatsOf(t *testing.T, server oracle.Server) []Format {
	var major, minor byte
	jars, _ := filepath.Glob(filepath.Join(server.Home, "lib", "lucene-core-*.jar"))
	if _, err := fmt.Sscanf(filepath.Base(strings.Join(jars, "")), "lucene-core-%d.%d", &major, &minor); err != nil {
		t.Fatalf("the version of Lucene in %s: %v", server.Home, err)
	}
	read := slices.DeleteFunc(slices.Clone(allFormats), func(f Format) bool { return slices.Compare(f.names().release[:2], []byte{major, minor}) > 0 })
	if oracle.Full() {
		return read
	}
	return read[len(read)-1:]
}

type postingsFolder string

func (d postingsFolder) Create(name string) (io.WriteCloser, error) {
	return os.Create(filepath.Join(string(d), name))
}

// dumpTerms returns the lines that [oracle.Dump] should have for terms.
func (s *invertedSource) dumpTerms() (lines []string) {
	for _, f := range s.fields {
		for _, t := range s.terms[f.ID] {
			line := fmt.Appendf(nil, "term %s %s", oracle.Quote(f.Name), oracle.Quote(t.text))
			for i, doc := range t.Docs {
				line = fmt.Appendf(line, " %d", doc)
				if f.Postings >= segment.Freqs {
					line = fmt.Appendf(line, ":%d", t.Freqs[i])
				}
				if f.Postings == segment.Positions {
					separator, position := ':', uint32(0)
					for _, step := range t.Positions[:t.Freqs[i]] {
						position += step
						line, separator = fmt.Appendf(line, "%c%d", separator, position), ','
					}
					t.Positions = t.Positions[t.Freqs[i]:]
				}
			}
			if len(t.Docs) > 0 {
				lines = append(lines, string(line))
			}
		}
	}
	return lines
}
