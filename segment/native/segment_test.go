package native

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

var mixedSchema = segment.Schema{
	{Field: &segment.Field{ID: 0, Name: "id", Postings: segment.Docs}},
	{Field: &segment.Field{ID: 1, Name: "text", Postings: segment.Positions, Norms: true}, Analyzer: analysis.Standard()},
	{Field: &segment.Field{ID: 2, Name: "rare", Postings: segment.Freqs, Norms: true}, Analyzer: analysis.Standard()},
	{Field: &segment.Field{ID: 3, Name: "tags", Postings: segment.Docs, Column: segment.TermsColumn, DocValues: true}},
	{Field: &segment.Field{ID: 4, Name: "code", Column: segment.TermsColumn, DocValues: true}},
	{Field: &segment.Field{ID: 5, Name: "sizes", Column: segment.IntsColumn, Points: segment.Int64Points}},
	{Field: &segment.Field{ID: 6, Name: "count", Column: segment.IntColumn, Points: segment.Int32Points}},
}

func mixedSource(t testing.TB, docs int) segment.Source {
	rng := rand.New(rand.NewPCG(4, 4))
	word := func() []byte { return fmt.Appendf(nil, "w%d ", rng.IntN(1<<rng.IntN(16))) }
	return build(t, mixedSchema, docs, func(doc int, v *segment.Values) {
		id := fmt.Append(nil, doc)
		v.Term(mixedSchema[0].Field, id)
		v.StoreBytes(mixedSchema[0].Field, segment.StoredBytes, id)
		v.Text(mixedSchema[1].Field, bytes.Join([][]byte{word(), word(), word(), word()}, []byte("and ")))
		if doc%9 == 0 {
			v.Text(mixedSchema[2].Field, word())
		}
		for range rng.IntN(3) {
			v.Term(mixedSchema[3].Field, word())
			v.Int(mixedSchema[5].Field, rng.Int64()>>rng.IntN(64))
		}
		if doc%3 > 0 {
			v.Term(mixedSchema[4].Field, word())
		}
		v.Int(mixedSchema[6].Field, rng.Int64N(1000))
	})
}

// readAll reads a file in every way, and returns a digest of the answers.
func readAll(data []byte) (digest string, err error) {
	s, err := Open("test.seg", data)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	err = s.Try(func() {
		s.Stored(s.Docs()/2, new(StoredBuffer))
		for _, f := range s.Fields() {
			readField(&out, f, s.Docs())
		}
		src := s.Source(mixedSchema)
		for _, f := range src.Fields() {
			fmt.Fprint(&out, segment.Split(src, f, 1000))
			var p segment.Postings
			terms := src.Terms(f, nil, nil)
			for terms.Next() {
				for terms.Read(&p) {
				}
			}
			norms, normsErr := src.Norms(f, nil)
			column, columnErr := src.Column(f, nil)
			fault.Check(errors.Join(terms.Err(), normsErr, columnErr))
			for _, b := range [][]byte{cast[byte](p.Docs), cast[byte](p.Freqs), cast[byte](p.Positions), cast[byte](norms.Values), cast[byte](column.Values), column.Terms.Bytes} {
				out.Write(b)
			}
		}
		fault.Check(src.Stored(0, s.Docs(), func(values []segment.StoredValue) error {
			for _, v := range values {
				out.Write(v.Bytes)
			}
			return nil
		}))
	})
	return out.String(), err
}

func readField(out *bytes.Buffer, f *Field, docs int) {
	var mem window.Scratch
	c, span := f.Values(), window.SpanOf(0, docs)
	least, most := c.Zone(0)
	fmt.Fprint(out, f.Field, f.Stats, f.Terms().Find([]byte("w1")).Docs, c.Terms().Cursor().Seek([]byte("w3")), c.Append(nil, docs-1))
	for _, in := range []window.Set{span.All(), span.OfList([]uint16{0, 2})} {
		_, values := c.Read(in, &mem)
		out.Write(cast[byte](values))
		fmt.Fprint(out, f.Present(in, &mem).N, c.Between(least+1, most-1, in, &mem).N)
	}
	if o := c.Ordered(); o != nil {
		out.Write(cast[byte](o.AppendDocs(nil, 0, c.Len())))
		for rank := range c.Len() {
			out.WriteByte(byte(o.Value(rank)))
		}
	}
}

func isDamage(err error) bool {
	return errors.Is(err, ErrCorrupt) && strings.HasPrefix(err.Error(), "test.seg: ")
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	for docs, step := range map[int]int{20: 1, 6000: 2999} {
		whole := write(t, mixedSource(t, docs), Options{})
		if _, err := readAll(whole); err != nil {
			t.Fatal(err)
		}
		for i := len(whole) - 1; i >= 0; i -= step {
			flipped := bytes.Clone(whole)
			flipped[i] ^= 1 << (i % 8)
			for _, data := range [][]byte{flipped, whole[:i], append(whole[:i:i], whole[i+1:]...)} {
				if _, err := readAll(data); !isDamage(err) {
					t.Fatalf("damage at byte %d of %d: %v", i, len(whole), err)
				}
				if s, err := Open("test.seg", data); err == nil && !isDamage(s.Verify()) {
					t.Fatalf("Verify misses damage at byte %d", i)
				}
			}
		}
	}
}

// reseal returns the file that has this body.
func reseal(body []byte) []byte {
	var file bytes.Buffer
	w := pageWriter{out: &file}
	_, _ = w.Write(body)
	_ = w.finish()
	return file.Bytes()
}

// FuzzBody overwrites bytes under correct checksums: reading may fail, but not crash or hang.
func FuzzBody(f *testing.F) {
	small, large := newFile("", write(f, mixedSource(f, 30), Options{})).body, newFile("", write(f, mixedSource(f, 1100), Options{})).body
	for i := range uint(300) {
		f.Add(i%10 == 0, i*i*7+i, []byte{byte(i * 37)})
	}
	f.Fuzz(func(t *testing.T, isLarge bool, fromEnd uint, patch []byte) {
		body := bytes.Clone(small)
		if isLarge {
			body = bytes.Clone(large)
		}
		copy(body[len(body)-1-int(fromEnd%uint(len(body))):], patch)
		if _, err := readAll(reseal(body)); err != nil && !strings.HasPrefix(err.Error(), "test.seg: ") {
			t.Fatal(err)
		}
	})
}

func TestAnotherVersionIsRefused(t *testing.T) {
	body := newFile("", write(t, mixedSource(t, 1), Options{})).body
	body[len(magic)]++
	if _, err := Open("test.seg", reseal(body)); err == nil || err.Error() != "test.seg: this release reads segment format 1, not 2" {
		t.Error(err)
	}
}

func TestOpenTouchesOnlyTheEnds(t *testing.T) {
	s, err := Open("test.seg", write(t, mixedSource(t, 20_000), Options{}))
	if err != nil {
		t.Fatal(err)
	}
	for page := 1; page < len(s.file.body)/pageSize-1; page++ {
		if s.file.verified[page/64].Load()>>(page%64)&1 != 0 {
			t.Errorf("Open has read page %d", page)
		}
	}
}

func TestTruncatingAMappedFileIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be truncated")
	}
	path := filepath.Join(t.TempDir(), "test.seg")
	if err := os.WriteFile(path, write(t, mixedSource(t, 5000), Options{}), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(s.Verify(), os.Truncate(path, 0)); err != nil {
		t.Fatal(err)
	}
	err = fault.Try(func() { s.Guard(func() { s.Field("id").Terms().Find([]byte("7")) }) })
	if !errors.Is(err, ErrCorrupt) || !strings.HasPrefix(err.Error(), path) {
		t.Error(err)
	}
	if _, err := OpenFile(path); !errors.Is(err, ErrCorrupt) || s.Close() != nil {
		t.Error(err)
	}
}

func TestWorkersAndRewritingKeepTheAnswers(t *testing.T) {
	src := mixedSource(t, 70_000)
	var answers []string
	for _, workers := range []int{1, 3} {
		data := write(t, src, Options{Workers: workers})
		answer, err := readAll(data)
		s, openErr := Open("test.seg", data)
		if err != nil || openErr != nil {
			t.Fatal(err, openErr)
		}
		src, answers = s.Source(mixedSchema), append(answers, answer)
	}
	if answers[0] != answers[1] {
		t.Error("the answers differ")
	}
}

func TestSourceTakesTheSchemasIDs(t *testing.T) {
	s := reopen(t, mixedSource(t, 3))
	var schema segment.Schema
	for _, f := range mixedSchema {
		moved := *f.Field
		moved.ID += 10
		schema = append(schema, segment.SchemaField{Field: &moved})
	}
	again := reopen(t, s.Source(schema))
	if v := again.Stored(2, new(StoredBuffer))[0]; v.Field != 10 || again.FieldByID(10).Name != "id" || string(v.Bytes) != "2" {
		t.Errorf("stored: %+v", v)
	}
	if err := Write(t.Context(), io.Discard, s.Source(schema[1:]), Options{}); err == nil || !strings.Contains(err.Error(), `the schema lacks the field "id"`) {
		t.Error(err)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteStops(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, docs := range []int{5, 10_000} {
		src := mixedSource(t, docs)
		for workers := range 3 {
			if err := Write(t.Context(), fullDisk{}, src, Options{Workers: workers}); !errors.Is(err, io.ErrShortWrite) {
				t.Errorf("on a full disk: %v", err)
			}
			if err := Write(cancelled, io.Discard, src, Options{Workers: workers}); !errors.Is(err, context.Canceled) {
				t.Errorf("when cancelled: %v", err)
			}
		}
	}
}
