//go:build servers

package oracle

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// load has the server index documents, each an id and a source, and returns the shard's folder.
func load(t *testing.T, s Server, name string, docs ...string) string {
	t.Helper()
	index := fmt.Sprintf("oracle-%d-%s", os.Getpid(), name)
	s.Do(t, "PUT", "/"+index, `{"settings":{"number_of_replicas":0},"mappings":{"properties":{
		"t":{"type":"text"},"k":{"type":"keyword"},"f":{"type":"float","store":true},"n":{"type":"nested"}}}}`, nil)
	t.Cleanup(func() { s.Do(t, "DELETE", "/"+index, nil, nil) })
	var bulk strings.Builder
	for pair := range slices.Chunk(docs, 2) {
		fmt.Fprintf(&bulk, "{\"index\":{\"_id\":%q}}\n%s\n", pair[0], pair[1])
	}
	s.Do(t, "POST", "/"+index+"/_bulk", bulk.String(), nil)
	return s.ShardDirs(t, index)[0]
}

func TestDump(t *testing.T) {
	Each(t, func(t *testing.T, s Server) {
		dir := load(t, s, "dump", "1", `{"t":"b a b","k":["é ",""]}`, "2", `{"t":"b","f":-1.5}`)
		got := slices.DeleteFunc(Dump(t, s, dir), func(line string) bool { return strings.Contains(line, ` "_`) })
		want := []string{
			`docs 2`,
			`field "f" postings=none norms=false docvalues=sorted_numeric points=1x4`,
			`value "f" 1 -1069547521`,
			`point "f" 1 403fffff`,
			`field "k" postings=docs norms=false docvalues=sorted_set points=0x0`,
			`terms "k" 2 1 2 2`,
			`term "k" "" 0`,
			`term "k" ` + Quote("é ") + ` 0`,
			`value "k" 0 "" "%C3%A9%20"`,
			`field "t" postings=positions norms=true docvalues=none points=0x0`,
			`terms "t" 2 2 3 4`,
			`term "t" "a" 0:1:1`,
			`term "t" "b" 0:2:0,2 1:1:0`,
			`norm "t" 0 3`,
			`norm "t" 1 1`,
			`stored "f" 1 float32 -1077936128`,
		}
		if diff := Diff(got, want); diff != "" {
			t.Error(diff)
		}
		if diff := Diff(Dump(t, s, dir, "docs", "norm"), []string{want[0], want[13], want[14]}); diff != "" {
			t.Error(diff)
		}
	})
}

func TestDiffShards(t *testing.T) {
	Each(t, func(t *testing.T, s Server) {
		first, second := `{"t":"a b","n":[{"x":1},{"x":2}]}`, `{"k":"c"}`
		want := load(t, s, "want", "1", first, "2", second)
		diff := DiffShards(t, s, load(t, s, "same", "2", `{"f":1}`, "2", second, "1", first), want)
		if diff != ` got value "_version" "%FE/" 2`+"\n"+`want value "_version" "%FE/" 1`+"\n" {
			t.Errorf("after another order and an overwrite, only one version should differ:\n%s", diff)
		}
		diff = DiffShards(t, s, load(t, s, "other", "1", `{"t":"b a","n":[{"x":2},{"x":1}]}`, "2", `{}`), want)
		for _, section := range []string{`term "t"`, `value "n.x"`, `point "n.x"`, `field "k"`, `stored "_source"`} {
			if !strings.Contains(diff, section) {
				t.Errorf("no difference in %s:\n%s", section, diff)
			}
		}
	})
}

// fatal turns a test's failure into a panic with its message.
type fatal struct{ testing.TB }

func (fatal) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func TestCheckIndex(t *testing.T) {
	Each(t, func(t *testing.T, s Server) {
		var docs []string
		for i := range 5000 {
			docs = append(docs, fmt.Sprint(i), fmt.Sprintf(`{"t":"%sb","k":"%d","f":%d}`, strings.Repeat("a ", i%9), i%700, i))
		}
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(load(t, s, "check", docs...))); err != nil {
			t.Fatal(err)
		}
		CheckIndex(t, s, dir)

		files, _ := filepath.Glob(dir + "/*.cfs")
		data, err := os.ReadFile(files[0])
		if err != nil {
			t.Fatal(err)
		}
		clear(data[len(data)/2:][:64])
		if err := os.WriteFile(files[0], data, 0o666); err != nil {
			t.Fatal(err)
		}
		defer func() {
			if message := fmt.Sprint(recover()); !strings.Contains(message, "checksum") {
				t.Errorf("damage gave: %s", message)
			}
		}()
		CheckIndex(fatal{t}, s, dir)
	})
}
