//go:build servers

package lucene

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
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
	var dirs []string
	for _, s := range sources {
		dir := t.TempDir()
		if err := Write(t.Context(), postingsFolder(dir), s, Options{Workers: 3, MaxSeqNo: int64(s.docs - 1)}); err != nil {
			t.Fatal(err)
		}
		dirs = append(dirs, dir)
	}
	oracle.Each(t, func(t *testing.T, server oracle.Server) {
		oracle.CheckIndex(t, server, dirs...)
		for i, s := range sources {
			if diff := oracle.Diff(oracle.Dump(t, server, dirs[i], "term"), s.dumpTerms()); diff != "" {
				t.Errorf("segment %d: %s", i, diff)
			}
		}
	})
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
