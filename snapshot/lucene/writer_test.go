package lucene

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

var errInjected = errors.New("injected failure")

// memoryDir is a Directory in which one call, counting from 1, can be made to fail.
type memoryDir struct {
	failAt      int64
	calls, open atomic.Int64
	mu          sync.Mutex
	files       map[string]*memoryFile
}

type memoryFile struct {
	bytes.Buffer
	dir *memoryDir
}

func (d *memoryDir) call() error {
	if d.calls.Add(1) == d.failAt {
		return errInjected
	}
	return nil
}

func (d *memoryDir) Create(name string) (io.WriteCloser, error) {
	if err := d.call(); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files == nil {
		d.files = map[string]*memoryFile{}
	}
	d.open.Add(1)
	d.files[name] = &memoryFile{dir: d}
	return d.files[name], nil
}

func (f *memoryFile) Write(p []byte) (int, error) {
	if err := f.dir.call(); err != nil {
		return 0, err
	}
	return f.Buffer.Write(p)
}

func (f *memoryFile) Close() error {
	f.dir.open.Add(-1)
	return f.dir.call()
}

func writeInMemory(t testing.TB, src segment.Source, opts Options) map[string]*memoryFile {
	t.Helper()
	var dir memoryDir
	if err := Write(t.Context(), &dir, src, opts); err != nil {
		t.Fatal(err)
	}
	return dir.files
}

func newScratch(t testing.TB, budget int) *scratch.Pool {
	pool, err := scratch.NewPool(budget, t.TempDir(), func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}

func mixedSource(docs int) *plainSource {
	return newPlainSource(1, docs).addValueShapes().addStored(func(doc int) int { return doc % 3000 })
}

func TestEveryFileEndsWithItsChecksum(t *testing.T) {
	for name, file := range writeInMemory(t, mixedSource(2000), Options{}) {
		b := file.Bytes()
		if body := b[:len(b)-8]; binary.BigEndian.Uint64(b[len(body):]) != uint64(crc32.ChecksumIEEE(body)) {
			t.Errorf("%s has a wrong checksum", name)
		}
	}
}

func TestEmptyShardIsOnlyACommit(t *testing.T) {
	files := writeInMemory(t, newPlainSource(1, 0), Options{MaxSeqNo: -1})
	if names := slices.Sorted(maps.Keys(files)); !slices.Equal(names, []string{"segments_1"}) {
		t.Fatalf("files: %v", names)
	}
	for _, entry := range []string{"\x0amax_seq_no\x02-1", "\x10local_checkpoint\x02-1", "\x13min_retained_seq_no\x010"} {
		if !strings.Contains(files["segments_1"].String(), entry) {
			t.Errorf("the commit lacks %q", entry)
		}
	}
}

func TestOutputDependsOnNeitherWorkersNorMemory(t *testing.T) {
	src := mixedSource(6000)
	body := func(f *memoryFile) []byte { // between the segment's random id and the checksum
		b := f.Bytes()
		return b[5+int(b[4])+4+16 : len(b)-8]
	}
	want, calls := writeInMemory(t, src, Options{}), 0
	got := writeInMemory(t, src, Options{Workers: 5, Scratch: newScratch(t, 0), BeforeStored: func() { calls++ }})
	if calls != 1 {
		t.Errorf("BeforeStored was called %d times", calls)
	}
	for _, name := range []string{"_0.fdt", "_0.fdx", "_0.fnm", "_0.si", "_0.nvd", "_0.kdd", "_0.kdi", "_0.kdm", "_0_Lucene90_0.dvd", "_0_Lucene90_0.dvm"} {
		if !bytes.Equal(body(got[name]), body(want[name])) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestFailureAtEachCallIsReportedAndClosesEveryFile(t *testing.T) {
	src := mixedSource(30)
	for failAt := int64(1); ; failAt++ {
		dir := memoryDir{failAt: failAt}
		err := Write(t.Context(), &dir, src, Options{Workers: 2})
		if n := dir.open.Load(); n != 0 {
			t.Fatalf("failure of call %d: %d more files created than closed", failAt, n)
		}
		if dir.calls.Load() < failAt && err == nil {
			return
		}
		if !errors.Is(err, errInjected) {
			t.Fatalf("failure of call %d: got %v", failAt, err)
		}
	}
}

// brokenSource fails to read one kind of structure.
type brokenSource struct {
	*plainSource
	kind string
}

func (s brokenSource) fail(kind string) error {
	if s.kind == kind {
		return errInjected
	}
	return nil
}

func (s brokenSource) Norms(f *segment.Field, _ *segment.Arena) (segment.Column, error) {
	return s.columns[f.ID], s.fail("norms")
}

func (s brokenSource) Column(f *segment.Field, _ *segment.Arena) (segment.Column, error) {
	return s.columns[f.ID], s.fail(f.Name)
}

func (s brokenSource) Stored(from, to int, visit func([]segment.StoredValue) error) error {
	if s.kind == "short" {
		to--
	}
	return errors.Join(s.plainSource.Stored(from, to, visit), s.fail("stored"))
}

func TestNoCommitAfterAnError(t *testing.T) {
	good := mixedSource(30)
	cancelled, cancel := context.WithCancelCause(t.Context())
	cancel(errInjected)
	column := func(f segment.Field, term func(int64) string) *plainSource {
		s := newPlainSource(1, 1)
		s.addColumn(f, everyDoc, func(int) int64 { return 1 << 15 }, term)
		return s
	}
	for _, c := range []struct {
		ctx  context.Context
		src  segment.Source
		want string
	}{
		{cancelled, good, "injected"},
		{cancelled, newPlainSource(1, 0), "injected"},
		{t.Context(), brokenSource{good, "stored"}, "injected"},
		{t.Context(), brokenSource{good, "short"}, "29 documents instead of 30"},
		{t.Context(), brokenSource{good, "norms"}, `norms": injected`},
		{t.Context(), brokenSource{good, "004-table"}, `"004-table": injected`},
		{t.Context(), newPlainSource(1, MaxDocs+1), "at most 2147483519"},
		{t.Context(), column(numbersField("n", segment.Int16Points), nil), `"000-n": a value does not fit 16 bits`},
		{t.Context(), column(termsField("ip", segment.Term16Points), func(int64) string { return "abc" }), "3 bytes instead of 16"},
	} {
		var dir memoryDir
		err := Write(c.ctx, &dir, c.src, Options{Workers: 3})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
		if dir.open.Load() != 0 || dir.files["segments_1"] != nil {
			t.Errorf("%s: a file is left open, or there is a commit", c.want)
		}
	}
}
