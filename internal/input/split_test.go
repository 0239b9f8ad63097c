package input

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/snapshot"
)

type placed struct {
	Place snapshot.Place
	Text  string
}

// collect returns all records. Of a fault it keeps only that there is one.
func collect(ctx context.Context, r *Reader) (all []placed, _ error) {
	for rec, err := range r.Records(ctx) {
		if err != nil {
			return all, err
		}
		place, bad := rec.Place, rec.Err != nil
		rec.Place, rec.Err = snapshot.Place{}, nil
		all = append(all, placed{place, fmt.Sprint(show(rec), bad)})
	}
	return all, nil
}

// checkSplits compares the records of splits that went through JSON with those of one reading, and
// returns the number of splits.
func checkSplits(t rapid.TB, opts Options, size int64, paths ...string) int {
	ctx := context.Background()
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	whole, err := Open(ctx, paths, opts)
	if err != nil {
		return 0
	}
	want, err := collect(ctx, whole)
	if err != nil {
		return 0
	}
	planner, err := Open(ctx, paths, opts)
	must(err)
	planner.blockBytes = 1
	splits, err := planner.Splits(ctx, size)
	must(err)
	var got []placed
	for _, split := range splits {
		text, err := json.Marshal(split)
		must(err)
		var received Split
		must(json.Unmarshal(text, &received))
		r, err := OpenSplits(ctx, []Split{received}, Options{Fields: opts.Fields})
		must(err)
		records, err := collect(ctx, r)
		must(err)
		for _, rec := range records {
			if split.Line == 0 && len(got) < len(want) {
				want[len(got)].Place.Line = 0
			}
			got = append(got, rec)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%d splits differ from one reading:\n%s", len(splits), diff)
	}
	return len(splits)
}

var (
	jsonLines = []string{
		`{"a":1}`, `{"a":1}`, `{"b":{"c":"}"}}`, `{}`, `{"_id":"7","_source":{"a":2}}`, `{"index":{"_id":"1"}}`, `{"index":{}}`,
		`{"delete":{"_id":"1"}}`, `{`, `}`, `{"a":[`, `{"a":1},`, `]}`, ` {"a":3}`, `{"a":"`, `{}{}`, ``, `x`, byteOrderMark + `{}`,
	}
	tableLines = []string{
		`1,x,2024-01-31`, `2.5,"y,z",31.01.2024`, `3,"two`, `lines",`, `4,"a ""b""",`, `n,word,day`, `5,w`, `6,v,,extra`, ``, `,,`, "7,\xff,", `total,3,`,
	}
)

func TestSplitsHoldTheRecordsOfOneReading(t *testing.T) {
	dir, cut := t.TempDir(), map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a.ndjson", "a.csv"}).Draw(t, "name")
		text, lines, opts := "", jsonLines, Options{}
		if name == "a.csv" {
			text, lines = rapid.SampledFrom([]string{"n,word,day\n", "sep=,\n# a title\n\nn,word,day,\n"}).Draw(t, "top"), tableLines
			opts.Quotes = rapid.SampledFrom([]string{"", "csv", "none"}).Draw(t, "quotes")
			opts.Columns = rapid.SampledFrom([]string{"", "", "n:int,word:text,day:date", "n,word,day"}).Draw(t, "columns")
		} else {
			opts.Format = rapid.SampledFrom([]string{"", "", "ndjson", "bulk"}).Draw(t, "format")
		}
		text += strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 10, 60).Draw(t, "lines"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		switch rapid.IntRange(0, 7).Draw(t, "storage") {
		case 5:
			text = byteOrderMark + text
		case 6:
			text = gzipped(text)
		case 7:
			opts.Encoding = "latin1"
		}
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		cut[name] = max(cut[name], checkSplits(t, opts, rapid.Int64Range(1, 60).Draw(t, "size"), path))
	})
	if cut["a.ndjson"] < 3 || cut["a.csv"] < 3 {
		t.Errorf("hardly anything was cut: %v", cut)
	}
}

func TestSplitsShareTypesAndNoticeChanges(t *testing.T) {
	writeFiles(t, "d/a.csv", "zip,n\n12345,1\n", "d/b.csv", "zip,n\n00123,2\n", "d/c.ndjson", strings.Repeat("{\"a\":1}\n", 1000))
	if n := checkSplits(t, Options{}, 2000, "d"); n != 6 {
		t.Errorf("%d splits", n)
	}
	r, _ := Open(t.Context(), []string{"d"}, Options{})
	splits, _ := r.Splits(t.Context(), 2000)
	if err := os.Truncate("d/c.ndjson", 8); err != nil {
		t.Fatal(err)
	}
	_, changed := OpenSplits(t.Context(), splits, Options{})
	r, _ = Open(t.Context(), []string{"-"}, Options{Stdin: os.Stdin})
	_, piped := r.Splits(t.Context(), 2000)
	expect(t, []string{fmt.Sprint(changed), fmt.Sprint(piped)}, "…c.ndjson: the file has changed…", "stdin: a pipe cannot…")
}

func TestNamesDoNotDependOnWhereFilesLie(t *testing.T) {
	writeFiles(t, "x/a/part", "{}", "x/a/sub/part", "{}", "x/b/part", "{}", "y/b/part", "{}")
	absolute, _ := filepath.Abs("x/a")
	for _, c := range []struct{ paths, want []string }{
		{[]string{"x/a"}, []string{"part", "sub/part"}},
		{[]string{absolute}, []string{"part", "sub/part"}},
		{[]string{"x/a/part", filepath.Join(absolute, "part")}, []string{"part", "part"}},
		{[]string{"x/a", "x/b", "y/b/part"}, []string{"a/part", "sub/part", "x/b/part", "y/b/part"}},
	} {
		r, err := Open(t.Context(), c.paths, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for rec := range r.Records(t.Context()) {
			got = append(got, rec.Place.Input)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q are named %q", c.paths, got)
		}
	}
}
