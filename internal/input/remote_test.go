//go:build pipeline

package input

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/storetest"
)

func TestS3(t *testing.T)   { testRemote(t, storetest.S3(t)) }
func TestHDFS(t *testing.T) { testRemote(t, storetest.HDFS(t)) }

func testRemote(t *testing.T, url string) {
	files := []string{
		"t/_SUCCESS", "", "t/k=1/a.ndjson", byteOrderMark + strings.Repeat("{\"a\":1}\n", 300), "t/k=1/empty", "",
		"t/k=a%2Fb/b c.csv", "x,y\n1,\"a\nb\"\n", "t/k=a%2Fb/c.gz", gzipped("{}"), "t/k=z/000000_0", fixture(t, "nested.parquet"),
		"t/pig/.pig_header", "p,q\n", "t/pig/part-0", "1,2\n", "t/pig/part-1", "3,4\n", "t/repo/index-0", "x",
		"delta/_delta_log/0.json", "{}", "delta/k=1/a.json", "{}", "ice/metadata/v1.metadata.json", "{}", "ice/data/a.json", "{}",
	}
	writeFiles(t, files...)
	st, err := location.Open(url)
	for pair := range slices.Chunk(files, 2) {
		if err == nil {
			err = st.Replace(t.Context(), pair[0], []byte(pair[1]))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	opts := Options{Exclude: []string{"t/repo", url + "/t/repo/"}}
	read := func(path string) []placed {
		r, err := Open(t.Context(), []string{path}, opts)
		if err != nil {
			t.Fatal(err)
		}
		records, err := collect(t.Context(), r)
		if err != nil || len(records) == 0 {
			t.Fatalf("%s has %d records: %v", path, len(records), err)
		}
		return records
	}
	for remote, local := range map[string]string{
		"t": "t", "t/k=1/": "t/k=1", "t/k=1/a.ndjson": "t/k=1/a.ndjson", "t/pig/part-": "t/pig", "t/p*/part-?": "t/pig",
	} {
		if diff := cmp.Diff(read(local), read(url+"/"+remote)); diff != "" {
			t.Errorf("%s differs from the local %s:\n%s", remote, local, diff)
		}
	}
	if n := checkSplits(t, opts, 500, url+"/t"); n < 11 {
		t.Errorf("%d splits", n)
	}
	for path, want := range map[string]string{"t/pi": "no such file or folder", "delta/k=1": "a Delta table", "ice": "an Iceberg table"} {
		expect(t, transcript(Options{}, url+"/"+path), "fatal: "+url+"/"+path+": "+want+"…")
	}
}
