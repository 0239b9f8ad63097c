package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"
)

// The files in testdata come from pyarrow and Spark, by testdata/make.py.
func TestParquetOfOtherWriters(t *testing.T) {
	expect(t, transcript(Options{}, "testdata/types.parquet"),
		`note: types.parquet: column "bytes" is binary…`, `note: types.parquet: column "f64": NaN is read as null…`,
		`1 {"bool":true,"i8":-128,"i64":-9223372036854775808,"u32":4294967295,"u64":18446744073709551615,"f16":-1.5,"f32":0.1,"f64":1.0E300,`+
			`"d9":-0.0012,"d38":-123456789012345678901234567890123456.78,"text":"é\"\n","bytes":"YWJj","uuid":"00112233-4455-6677-8899-aabbccddeeff",`+
			`"json":{"a": [1]},"date":"0001-01-01","time":"09:05:00.00012","ms":"1969-12-31T23:59:59.999Z","us":"1969-12-31T23:59:59.999999",`+
			`"ns":"1970-01-01T00:00:00.000000001Z"}`,
		`2 {"bool":false,"i8":127,"i64":9007199254740993,"u32":0,"u64":0,"f16":5.9604645E-8,"f32":3.0,"f64":null,"d9":12345.6700,"d38":-0.01,`+
			`"text":"","bytes":"","json":2,"date":"2024-02-29","time":"00:00:00","ms":"2024-01-31T09:05:00Z","us":"9999-12-31T23:59:59.999999"}`,
		`3 {"f64":"Infinity"} bad: column "f64": the number is infinite…`)
	expect(t, transcript(Options{Binary: "text"}, "testdata/types.parquet")[1:2], `1 …"bytes":"abc"…`)
	expect(t, transcript(Options{}, "testdata/nested.parquet"),
		`1 {"lists":[[1,null],[],null,[2]],"points":[{"x":1,"tags":["a","b"]},null,{}],"map":{"1":{"x":2},"3":null}}`,
		`2 {"lists":[],"map":{}}`, `3 {"points":[{"tags":[]}]}`)
	expect(t, transcript(Options{}, "testdata/spark-legacy.parquet"),
		`1 {"two":[1,2],"three":["a",null],"structs":[{"x":1}],"lists":[[1],[2,3]],"map":{"k":1.5},"decimal":-12.30,`+
			`"int96":"1969-12-31T23:59:59.000001Z","day":"2024-01-31"}`, `2 … bad: column "day": …legacy calendar…`)
	for _, codec := range []string{"gzip", "brotli", "zstd", "lz4"} {
		expect(t, transcript(Options{}, "testdata/codec-"+codec+".parquet"), `1 {"s":"`+strings.Repeat("ab", 20)+`"}`)
	}
}

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestParquetIsKnownOrRefused(t *testing.T) {
	file := fixture(t, "codec-zstd.parquet")
	runCases(t, []textCase{
		{name: "by its content", file: "000000_0", text: file, want: []string{`1 {"s":…`}},
		{name: "an empty bucket", file: "000001_0", opts: Options{Format: "parquet"}},
		{name: "empty", file: "a.parquet", want: []string{"fatal: a.parquet: …truncated…"}},
		{name: "truncated", file: "a", text: file[:len(file)-1], want: []string{"fatal: a: …truncated…"}},
		{name: "encrypted", file: "a.parquet", text: file + "PARE", want: []string{"fatal: a.parquet: encrypted…"}},
		{name: "compressed", file: "a.gz", text: gzipped(file), want: []string{"fatal: a.gz: …not compressed again…"}},
		{name: "ORC", file: "a", text: "ORC\x11\x00\x00\x0a\x06", want: []string{"fatal: a: an ORC file…"}},
	})
}

type parquetRow struct {
	ID    int64            `parquet:"id,delta" json:"id"`
	Flag  *bool            `parquet:"flag,optional" json:"flag,omitempty"`
	Word  *string          `parquet:"word,optional,dict" json:"word,omitempty"`
	Bare  []int32          `parquet:"bare" json:"bare"`
	Items []parquetItem    `parquet:"items,list" json:"items"`
	Map   map[string]int32 `parquet:"map" json:"map"`
}

type parquetItem struct {
	Tags  []string `parquet:"tags,list" json:"tags"`
	Inner *struct {
		N uint64 `parquet:"n" json:"n"`
	} `parquet:"inner,optional" json:"inner,omitempty"`
}

func writeParquet(t rapid.TB, path string, rows []parquetRow, options ...pq.WriterOption) {
	var file bytes.Buffer
	w := pq.NewGenericWriter[parquetRow](&file, options...)
	for i := range rows {
		if _, err := w.Write(rows[i : i+1]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, file.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestParquetRowsSurviveAnyPagesGroupsAndSplits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.parquet")
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.Make[parquetRow](), 0, 12).Draw(t, "rows")
		writeParquet(t, path, rows, pq.PageBufferSize(rapid.IntRange(1, 200).Draw(t, "page")),
			pq.MaxRowsPerRowGroup(rapid.Int64Range(1, 8).Draw(t, "group")), pq.DataPageVersion(rapid.IntRange(1, 2).Draw(t, "version")))
		got := transcript(Options{}, path)
		if len(got) != len(rows) {
			t.Fatalf("%d rows became %q", len(rows), got)
		}
		for i, line := range got {
			var row parquetRow
			if err := json.Unmarshal([]byte(strings.TrimPrefix(line, fmt.Sprint(i+1))), &row); err != nil || !reflect.DeepEqual(row, rows[i]) {
				t.Fatalf("%+v became %s (%v)", rows[i], line, err)
			}
		}
		checkSplits(t, Options{}, rapid.Int64Range(1, 2000).Draw(t, "size"), path)
	})
	writeParquet(t, path, make([]parquetRow, 6), pq.MaxRowsPerRowGroup(2))
	if splits := checkSplits(t, Options{}, 1, path); splits != 3 {
		t.Errorf("three row groups make %d splits", splits)
	}
}

// FuzzParquet checks that damage gives an error or well-formed records.
func FuzzParquet(f *testing.F) {
	for _, name := range []string{"types.parquet", "nested.parquet", "spark-legacy.parquet", "codec-zstd.parquet"} {
		f.Add([]byte(fixture(f, name)))
	}
	path := filepath.Join(f.TempDir(), "a.parquet")
	f.Fuzz(func(t *testing.T, file []byte) {
		if err := os.WriteFile(path, file, 0o666); err != nil {
			t.Fatal(err)
		}
		r, err := Open(t.Context(), []string{path}, Options{})
		if err != nil {
			return
		}
		for rec, err := range r.Records(t.Context()) {
			if err != nil || rec.Place.Line > 1000 {
				return
			}
			if !json.Valid(rec.Source) {
				t.Fatalf("%q", rec.Source)
			}
		}
	})
}

func TestARangeIndexOfPandasIsAColumn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.parquet")
	for index, want := range map[string]string{
		`{"kind":"range","name":"key","start":10,"stop":15,"step":2}`: `,"key":14}`,
		`{"kind":"range","name":"key","start":3,"stop":0,"step":-1}`:  `,"key":1}`,
		`{"kind":"range","name":"key","start":0,"stop":9,"step":1}`:   "",
		`{"kind":"range","name":null,"start":0,"stop":3,"step":1}`:    "",
		`"key"`: "",
	} {
		writeParquet(t, path, make([]parquetRow, 3), pq.MaxRowsPerRowGroup(2), pq.KeyValueMetadata("pandas", `{"index_columns":[`+index+`]}`))
		if got := transcript(Options{}, path); len(got) != 3 || !strings.HasSuffix(got[2], want) || strings.Contains(got[2], `"key"`) != (want != "") {
			t.Errorf("%s: got %q", index, got)
		}
	}
}
