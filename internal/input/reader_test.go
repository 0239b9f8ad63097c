package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/shardsmith/shardsmith/snapshot"
)

// writeFiles makes a new working directory of names and contents.
func writeFiles(t testing.TB, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for pair := range slices.Chunk(files, 2) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(pair[0]), 0o777), os.WriteFile(pair[0], []byte(pair[1]), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func show(rec snapshot.Record) string {
	s := fmt.Sprintf("%d %s", rec.Place.Line, rec.Source)
	for _, meta := range [][2]string{{"id", rec.ID}, {"index", rec.Index}, {"routing", rec.Routing}, {"type", rec.Type}} {
		if meta[1] != "" {
			s += " " + meta[0] + "=" + meta[1]
		}
	}
	if rec.Version != nil {
		s += fmt.Sprint(" version=", *rec.Version)
	}
	if rec.Err != nil {
		s += " bad: " + rec.Err.Error()
	}
	return s
}

// transcript returns the notes, records and fatal error of a reading, in order.
func transcript(opts Options, paths ...string) (lines []string) {
	opts.Note = func(note string) { lines = append(lines, "note: "+note) }
	r, err := Open(context.Background(), paths, opts)
	if err != nil {
		return []string{"fatal: " + err.Error()}
	}
	defer r.release()
	r.maxRecord = 1 << 20
	for rec, err := range r.Records(context.Background()) {
		if err != nil {
			return append(lines, "fatal: "+err.Error())
		}
		lines = append(lines, show(rec))
	}
	return lines
}

// expect compares a transcript with lines in which "…" stands for any text.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		parts := strings.Split(want, "…")
		rest, ok := strings.CutPrefix(got, parts[0])
		for _, part := range parts[1:] {
			if ok {
				_, rest, ok = strings.Cut(rest, part)
			}
		}
		return ok && (rest == "" || strings.HasSuffix(want, "…"))
	}) {
		t.Errorf("got:\n%.2000s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// textCase is one input, read as a file or, without a name, from standard input.
type textCase struct {
	name, file, text string
	opts             Options
	want             []string
}

func runCases(t *testing.T, cases []textCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if c.file == "" {
				c.file, c.opts.Stdin = "-", strings.NewReader(c.text)
			} else {
				writeFiles(t, c.file, c.text)
			}
			expect(t, transcript(c.opts, c.file), c.want...)
		})
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	return string(w.EncodeAll([]byte(text), nil))
}

func TestDecoding(t *testing.T) {
	const a, b = "{\"a\":\"é\"}\n", "{\"b\":2}\n"
	both := []string{`1 {"a":"é"}`, `2 {"b":2}`}
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, bom).NewEncoder().String(a + b)
		return text
	}
	runCases(t, []textCase{
		{name: "empty"},
		{name: "gzip members", text: gzipped(a) + gzipped(b), want: both},
		{name: "zstd frames", file: "x.bin", text: zstded(a) + zstded(b), want: both},
		{name: "zstd skippable frame", text: "\x50\x2a\x4d\x18\x01\x00\x00\x00x" + zstded(a+b), want: both},
		{name: "zstd 128 MiB window", text: "\x28\xb5\x2f\xfd\x00\x88\x11\x00\x00{}", want: []string{"1 {}"}},
		{name: "zstd 256 MiB window", text: "\x28\xb5\x2f\xfd\x00\x90\x11\x00\x00{}", want: []string{"fatal: stdin: …more than 128 MiB…"}},
		{name: "UTF-16", text: gzipped(utf16(unicode.BigEndian, unicode.UseBOM)), want: both},
		{name: "UTF-16 unmarked", text: utf16(unicode.LittleEndian, unicode.IgnoreBOM), want: []string{"fatal: …--encoding utf-16le…"}},
		{name: "UTF-16 named", text: utf16(unicode.LittleEndian, unicode.IgnoreBOM), opts: Options{Encoding: "utf-16le"}, want: both},
		{name: "mark wins", text: byteOrderMark + a + b, opts: Options{Encoding: "latin1"}, want: both},
		{name: "windows-1252", text: "a\n\xe9\x80\n", opts: Options{Encoding: "windows-1252", Format: "csv"}, want: []string{`2 {"a":"é€"}`}},
		{name: "invalid UTF-8", text: "a\n\xe9\nx\n", opts: Options{Encoding: "UTF-8", Format: "csv"}, want: []string{"2 {\"a\":\"\xe9\"} bad: …--encoding…", `3 {"a":"x"}`}},
		{name: "xlsx", file: "x.csv", text: "PK\x03\x04\x14\x00\xff[Content_Types].xml", want: []string{"fatal: x.csv: an Excel (xlsx)…"}},
		{name: "zip", text: "PK\x03\x04\x14\x00a.csv", want: []string{"fatal: stdin: a zip archive is not supported…"}},
		{name: "bzip2", text: "BZh91AY&SY", want: []string{"fatal: stdin: bzip2…"}},
		{name: "xz", text: "\xfd7zXZ\x00", want: []string{"fatal: stdin: xz…"}},
		{name: "Parquet", text: "PAR1\x15\x04", want: []string{"fatal: stdin: a Parquet file is read only as a file…"}},
		{name: "tar.gz", text: gzipped(strings.Repeat("\x00", 257) + "ustar\x00"), want: []string{"fatal: stdin: a tar archive…"}},
		{name: "header like a magic number", text: "PAR1,PK\nx,y", want: []string{`2 {"PAR1":"x","PK":"y"}`}},
		{name: "bad format", opts: Options{Format: "xml"}, want: []string{`fatal: --format "xml"…`}},
		{name: "bad encoding", opts: Options{Encoding: "klingon"}, want: []string{`fatal: --encoding "klingon"…`}},
		{name: "bad delimiter", opts: Options{Delimiter: `"`}, want: []string{`fatal: --delimiter…`}},
	})
}

func TestTruncatedCompressionIsFatal(t *testing.T) {
	var text strings.Builder
	for i := range 30000 {
		fmt.Fprintf(&text, "{\"n\":%d}\n", i*i)
	}
	for _, whole := range []string{gzipped(text.String()), zstded(text.String())} {
		for _, size := range []int{4, 5, 9, 12, 600, len(whole) / 2, len(whole) - 8, len(whole) - 4, len(whole) - 1} {
			got := transcript(Options{Stdin: strings.NewReader(whole[:size])}, "-")
			expect(t, got[max(0, len(got)-1):], "fatal: stdin: the … data is truncated…")
			if slices.ContainsFunc(got, func(line string) bool { return strings.Contains(line, "bad:") }) {
				t.Errorf("cut at %d: half a line became a record", size)
			}
		}
	}
}

func TestFoldersAndProgress(t *testing.T) {
	writeFiles(t, "d/b/1.json.zst", zstded("[{}]"), "d/a.gz", gzipped("{}"), "d/c.csv", "x\n1\n", "d/e.zst", zstded("{}"),
		"d/_SUCCESS", "x", "d/.crc", "x", "d/_tmp/a", "x", "none/_x", "")
	r, err := Open(t.Context(), []string{"d"}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for rec, err := range r.Records(t.Context()) {
		got = append(got, fmt.Sprint(filepath.ToSlash(rec.Place.String()), " ", rec.Place.Offset, " ", err))
	}
	expect(t, got, "a.gz:1 0 <nil>", "b/1.json.zst:1 1 <nil>", "c.csv:2 2 <nil>", "e.zst:1 0 <nil>")
	if done, total := r.Progress(); done != total || total != int64(len(zstded("[{}]")+gzipped("{}")+zstded("{}"))+2*4) {
		t.Errorf("progress is %d of %d", done, total)
	}
	expect(t, transcript(Options{Stdin: os.Stdin}, "d", "missing", "none", "ftp://user:secret@host", "-", "-"),
		"fatal: missing: …\nnone: the folder has no files…\n…ftp://…\n-: …only once")
}

func TestExclusionsAndCleanNames(t *testing.T) {
	writeFiles(t, "in.ndjson", "{}", "repo/index-0", "{}", "config.json", "{}", "in-1.rejects.ndjson", "{}")
	r, err := Open(t.Context(), []string{".", "./in.ndjson", "in-1.rejects.ndjson"}, Options{Exclude: []string{"./repo/", "config.json", "missing", ""}})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for rec, err := range r.Records(t.Context()) {
		got = append(got, fmt.Sprint(rec.Place.Input, " ", err))
	}
	expect(t, got, "in.ndjson <nil>", "in.ndjson <nil>", "in-1.rejects.ndjson <nil>")
}

func TestCheck(t *testing.T) {
	var got []string
	for _, opts := range []Options{{Quotes: "none", HeaderRow: 2}, {Quotes: "x"}, {HeaderRow: -1}} {
		got = append(got, fmt.Sprint(opts.Check()))
	}
	expect(t, got, "<nil>", `--quotes "x"…`, "--header-row -1…")
}

func TestPipedTableIsTypedWithFilesAndLeavesNothing(t *testing.T) {
	writeFiles(t, "a.csv", "zip,n\n12345,\n", "b.ndjson", "{}")
	tmp := t.TempDir()
	expect(t, transcript(Options{Stdin: strings.NewReader(gzipped("zip,n\n00123,\n")), TempDir: tmp}, "a.csv", "b.ndjson", "-"),
		`2 {"zip":"12345"}`, "1 {}", `2 {"zip":"00123"}`)
	expect(t, transcript(Options{Stdin: strings.NewReader("{}")}, "a.csv", "-"), `2 {"zip":12345}`, "1 {}")
	if left, _ := os.ReadDir(tmp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestCancelEndsABlockedRead(t *testing.T) {
	stdin, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	r, err := Open(t.Context(), []string{"-"}, Options{Stdin: stdin})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = writer.Write([]byte("{"))
		cancel()
	}()
	for _, err = range r.Records(ctx) {
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestRecordLimit(t *testing.T) {
	object := func(size int) string { return `{"a":"` + strings.Repeat("x", size-8) + `"}` }
	const tooLarge = "…larger than the limit of 1 MiB…"
	runCases(t, []textCase{
		{name: "lines", text: "{}\n" + object(1<<20) + "\r\n" + object(1<<20+1) + "\n" + object(3<<20) + "\n{}",
			want: []string{"1 {}", `2 {"a":"x…"}`, "3 {… bad: " + tooLarge, "4 {… bad: " + tooLarge, "5 {}"}},
		{name: "pretty", text: "{\n \"a\":\n " + object(2<<20) + "\n}", want: []string{"fatal: stdin:1: " + tooLarge}},
		{name: "array", text: "[{},\n" + object(2<<20) + "]", want: []string{"1 {}", "fatal: stdin:2: " + tooLarge}},
		{name: "row", file: "a.csv", text: "a\n" + strings.Repeat("x", 2<<20) + "\ny", want: []string{"2 x… bad: " + tooLarge, `3 {"a":"y"}`}},
		{name: "open quote", opts: Options{Format: "csv"}, text: "a\n\"" + strings.Repeat("x\n", 1<<20), want: []string{"fatal: stdin:2: " + tooLarge}},
	})
	text := newWindow(t.Context(), "endless", io.MultiReader(strings.NewReader(`{"a":"`), endless('x')), 1<<20)
	var rec snapshot.Record
	if err := (&objectSplitter{text: text}).next(&rec); err != nil || rec.Err == nil || len(text.buf) > 1<<20+8 {
		t.Errorf("an endless line gave %v, %v and a buffer of %d bytes", err, rec.Err, len(text.buf))
	}
}

func TestIndexName(t *testing.T) {
	writeFiles(t, "Logs.2024/a", "")
	for path, want := range map[string]string{
		"-": "", "dir/Places.NDJSON.gz": "places", "My Data (1).csv": "my-data-1", "_+a#b.tsv": "a-b", "Logs.2024/": "logs.2024",
		"logs-2024.01.json.zst": "logs-2024.01", "Städte.csv": "städte", "#.csv": "", "s3://b/Sales/dt=1/": "sales", "hdfs://h:1/out/part-*": "out", strings.Repeat("界", 80): strings.Repeat("界", 66),
	} {
		if got := IndexName([]string{path}); got != want {
			t.Errorf("IndexName(%q) = %q, want %q", path, got, want)
		}
	}
}
