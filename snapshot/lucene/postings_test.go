package lucene

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// postingsSink keeps files by extension, or if it is nil discards them. A nil entry fails to write.
type postingsSink map[string]*bytes.Buffer

var errSinkFull = errors.New("no room")

type postingsSinkFile struct{ io.Writer }

func (postingsSinkFile) Close() error { return nil }

func (f postingsSinkFile) Write(p []byte) (int, error) {
	if f.Writer == nil {
		return 0, errSinkFull
	}
	return f.Writer.Write(p)
}

func (s postingsSink) Create(name string) (io.WriteCloser, error) {
	if s == nil {
		return postingsSinkFile{io.Discard}, nil
	}
	_, extension, _ := strings.Cut(name, ".")
	if _, failing := s[extension]; failing {
		return postingsSinkFile{}, nil
	}
	s[extension] = new(bytes.Buffer)
	return postingsSinkFile{s[extension]}, nil
}

func (s postingsSink) write(ctx context.Context, src segment.Source, opts Options) (map[int]bool, error) {
	w := &writer{Options: opts, dir: s, src: src, files: map[string]*output{}}
	return w.writePostings(ctx)
}

func TestPostingsDoNotDependOnWorkersOrMemory(t *testing.T) {
	src := variedPostings(1, 50_000)
	want := map[int]bool{}
	for id, terms := range src.terms {
		for _, term := range terms {
			if len(term.Docs) > 0 {
				want[id] = true
			}
		}
	}
	pool, err := scratch.NewPool(0, t.TempDir(), func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	one, many := postingsSink{}, postingsSink{}
	for opts, sink := range map[*Options]postingsSink{{Workers: 1}: one, {Workers: 5, Scratch: pool}: many} {
		if got, err := sink.write(t.Context(), src, *opts); err != nil || !maps.Equal(got, want) {
			t.Fatalf("%d workers: fields with terms are %v, want %v; error %v", opts.Workers, got, want, err)
		}
	}
	for _, extension := range []string{"doc", "pos", "psm", "tim", "tip", "tmd"} {
		if !bytes.Equal(one[extension].Bytes(), many[extension].Bytes()) {
			t.Errorf("the .%s files differ", extension)
		}
	}
}

func TestNoTermsMakeNoPostingsFiles(t *testing.T) {
	src, sink := &invertedSource{docs: 3}, postingsSink{}
	src.addField(nil, "text", segment.Positions, false, []invertedTerm{{text: []byte("dropped")}})
	if withTerms, err := sink.write(t.Context(), src, Options{Workers: 2}); err != nil || len(withTerms) > 0 || len(sink) > 0 {
		t.Errorf("got fields %v, %d files and error %v", withTerms, len(sink), err)
	}
}

func TestPostingsReportErrors(t *testing.T) {
	src := variedPostings(2, 1000)
	for _, extension := range []string{"doc", "pos", "psm", "tim", "tip", "tmd"} {
		if _, err := (postingsSink{extension: nil}).write(t.Context(), src, Options{Workers: 2}); !errors.Is(err, errSinkFull) {
			t.Errorf("with a failing .%s file: got %v", extension, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := postingsSink(nil).write(ctx, src, Options{Workers: 2}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: got %v", err)
	}
	src.err = io.ErrUnexpectedEOF
	if _, err := postingsSink(nil).write(t.Context(), src, Options{Workers: 1}); !errors.Is(err, src.err) || !strings.Contains(err.Error(), src.fields[0].Name) {
		t.Errorf("with a failing source: got %v", err)
	}
}

func TestPostingsPiecesAreBounded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	src := &invertedSource{docs: 400_000}
	term := src.makeTerm("the", segment.Positions, src.docs, drawAlways(1), drawUpTo(r, 4), drawUpTo(r, 1<<20))
	src.addField(r, "text", segment.Positions, false, []invertedTerm{term})
	whole := (&writer{src: src}).postingsRanges()[0]
	whole.to = nil
	if err := whole.field.load(); err != nil {
		t.Fatal(err)
	}
	pieces := 0
	encoder := postingsEncoder{packer: newPostingsPacker(Lucene103)}
	err := encoder.encode(whole, src.Terms(src.fields[0], nil, nil), func(p *postingsPiece) error {
		if pieces++; p.size() > 2*postingsPieceBytes {
			t.Errorf("a piece has %d bytes", p.size())
		}
		return nil
	})
	if err != nil || pieces < 5 || whole.field.docCount() != src.docs {
		t.Errorf("got %d pieces, %d documents and error %v", pieces, whole.field.docCount(), err)
	}
}

func BenchmarkPostings(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	run := func(name, unit string, src *invertedSource, units int) {
		for _, format := range []Format{Lucene912, Lucene103} {
			b.Run(name+"/"+format.String(), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if _, err := postingsSink(nil).write(b.Context(), src, Options{Format: format}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*units), "ns/"+unit)
			})
		}
	}

	text, tokens := &invertedSource{docs: 200_000}, 0
	var terms []invertedTerm
	for rank := 1; rank <= 100_000; rank++ { // Zipf's law
		count := max(1, min(text.docs, 400_000/rank/(1+rank/10_000)))
		freq := drawMostly(r, 3, drawAlways(1), drawUpTo(r, 3+100/rank))
		gap, position := drawUpTo(r, 2*text.docs/count-1), drawMostly(r, 20, drawUpTo(r, 100), drawUpTo(r, 1000))
		terms = append(terms, text.makeTerm(fmt.Sprintf("%x", r.Uint32()), segment.Positions, count, gap, freq, position))
		tokens += len(terms[rank-1].Positions)
	}
	text.addField(r, "text", segment.Positions, true, terms)
	run("text", "token", text, tokens)

	for name, id := range map[string]func(doc int) []byte{
		"random-ids": func(int) []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, 8), r.Uint64()) },
		"urls":       func(doc int) []byte { return fmt.Appendf(nil, "/images/%d/%d/thumbnail.jpg", doc%97, r.Uint32()) },
	} {
		ids := &invertedSource{docs: 200_000}
		terms = make([]invertedTerm, ids.docs)
		for doc := range terms {
			terms[doc] = invertedTerm{id(doc), segment.Postings{Docs: []uint32{uint32(doc)}}}
		}
		ids.addField(r, name, segment.Docs, false, terms)
		run(name, "term", ids, ids.docs)
	}

	tiny := &invertedSource{docs: 10}
	for i := range 100 {
		one := drawAlways(1)
		tiny.addField(r, fmt.Sprintf("%02d", i), segment.Positions, true, []invertedTerm{tiny.makeTerm("a", segment.Positions, 5, one, one, one)})
	}
	run("tiny-fields", "field", tiny, len(tiny.fields))
}
