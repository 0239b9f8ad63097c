package input

import (
	"slices"
	"strings"
	"testing"
)

func withoutNotes(lines []string) []string {
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "note: ") })
}

func TestPartitionFolders(t *testing.T) {
	writeFiles(t,
		"t/n=1/zip=00123/at=2024-01-31 09%3A05%3A00/a.csv", "x\n1\n",
		"t/n=2/zip=12345/_k%3D=a%2Fb+c%/b.json", "{ }\n{\"n\":7,\"o\":{\"zip\":1}}\n{\"_id\":\"1\",",
		"t/n=3/zip=__HIVE_DEFAULT_PARTITION__/c.parquet", fixture(t, "codec-zstd.parquet"), "t/n=3_$folder$", "x",
		"twice/n=1/n=2/a", "{}")
	got := transcript(Options{}, "t")
	expect(t, got[:1], `note: …the folder n=1 and its like give the field "n"`)
	expect(t, withoutNotes(got),
		`2 {"x":1,"n":1,"zip":"00123","at":"2024-01-31T09:05:00"}`,
		`1 {"n":2,"zip":"12345","_k=":"a/b+c%"}`, `2 {"n":7,"o":{"zip":1},"zip":"12345","_k=":"a/b+c%"}`, `3 {"_id":"1", bad: …`,
		`1 {"s":"…","n":3}`)
	expect(t, withoutNotes(transcript(Options{TextColumns: []string{"n"}}, "t/n=3")), `1 {"s":"…","n":"3"}`)
	expect(t, withoutNotes(transcript(Options{}, "twice")), `fatal: …two folders give different values to "n"`)
	if n := checkSplits(t, Options{}, 1<<20, "t"); n != 3 {
		t.Errorf("%d splits", n)
	}
	const name = "n=3/zip=__HIVE_DEFAULT_PARTITION__/c.parquet"
	for _, path := range []string{"t", "t/n=3/", "t/" + name} {
		if r, err := Open(t.Context(), []string{path}, Options{}); err != nil || r.sources[len(r.sources)-1].name != name {
			t.Errorf("%s gives another name, or %v", path, err)
		}
	}
}

func TestLakeTablesAreRefused(t *testing.T) {
	writeFiles(t, "lake/d/_delta_log/0.json", "{}", "lake/d/k=1/a.parquet", "", "h/.hoodie/hoodie.properties", "", "h/a.parquet", "",
		"i/metadata/v1.metadata.json", "{}", "i/data/k=1/a.parquet", "", "plain/metadata/a.json", "{}", "plain/_temporary/0", "")
	for path, want := range map[string]string{
		"lake": "a Delta", "lake/d/k=1": "a Delta", "lake/d/k=1/a.parquet": "a Delta", "h": "a Hudi", "i": "an Iceberg", "i/data/k=1": "an Iceberg",
	} {
		expect(t, transcript(Options{}, path), "fatal: …"+want+" table (…) is not supported…")
	}
	expect(t, transcript(Options{}, "plain"), "note: plain: has _temporary but no _SUCCESS…", "1 {}")
}
