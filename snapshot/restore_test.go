package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// remote hides that a store is a folder.
type remote struct{ store.Store }

func buildInto(t *testing.T, opts Options, sources ...string) (*store.Folder, *Manifest) {
	t.Helper()
	st := store.NewFolder(t.TempDir())
	opts.Index = "x"
	m, err := Build(t.Context(), st, lines(sources...), opts)
	if err != nil {
		t.Fatal(err)
	}
	return st, m
}

// restoreShards restores the only index of a snapshot into memory, and opens it for writing.
func restoreShards(t testing.TB, st store.Store, m *Manifest, opts Resources) (*testIndex, error) {
	t.Helper()
	var dirs []engine.Dir
	for range m.Indices[0].Shards {
		dirs = append(dirs, vfs.Memory())
	}
	if err := Restore(t.Context(), st, m, "", dirs, opts); err != nil {
		return nil, err
	}
	return openIndex(t, optionsOf(&m.Indices[0]), dirs...), nil
}

// restored returns each shard's content as text, by name of field, since IDs follow the mapping's history.
func restored(t *testing.T, st store.Store, m *Manifest, opts Resources) (map[int]string, error) {
	t.Helper()
	x, err := restoreShards(t, st, m, opts)
	if err != nil {
		return nil, err
	}
	shards := map[int]string{}
	for i, shard := range x.Shards {
		reader, err := shard.Reader()
		expect.Success(t, err)
		src := reader.Source(x.Current().Schema(), nil)
		shards[i] = dump(t, src)
		reader.Close()
	}
	return shards, nil
}

func dump(t *testing.T, src segment.Source) string {
	var text strings.Builder
	for _, f := range src.Fields() {
		norms, _ := src.Norms(f, nil)
		column, _ := src.Column(f, nil)
		fmt.Fprintln(&text, f.Name, norms, column)
		for terms := src.Terms(f, nil, nil); terms.Next(); {
			var postings segment.Postings
			for more := true; more; {
				more = terms.Read(&postings)
			}
			fmt.Fprintln(&text, string(terms.Term()), postings)
		}
	}
	if err := src.Stored(0, src.Docs(), func(values []segment.StoredValue) error {
		for _, v := range values {
			fmt.Fprintf(&text, "%d %d %s;", v.Field, v.Bits, v.Bytes)
		}
		return text.WriteByte('\n')
	}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestAShardIsRestoredWithoutTheOthers(t *testing.T) {
	var sources []string
	for i := range 50 {
		sources = append(sources, fmt.Sprintf(`{"_id":"%d","n":%[1]d}`, i))
	}
	for _, target := range []repository.Target{repository.Native, repository.OpenSearch} {
		st, m := buildInto(t, Options{Shards: 3, Target: target}, sources...)
		want, err := restored(t, st, m, Resources{})
		expect.Success(t, err)
		others, _ := filepath.Glob(filepath.Join(st.String(), "indices", "*", "[02]"))
		for _, folder := range others {
			expect.Success(t, os.RemoveAll(folder))
		}
		dirs := []engine.Dir{nil, vfs.Memory(), nil}
		expect.Success(t, Restore(t.Context(), st, m, "", dirs, Resources{}))
		dirs[0], dirs[2] = vfs.Memory(), vfs.Memory()
		expect.Success(t, errors.Join(engine.Init(dirs[0]), engine.Init(dirs[2])))
		x := openIndex(t, optionsOf(&m.Indices[0]), dirs...)
		reader, err := x.Shards[1].Reader()
		expect.Success(t, err)
		if got := dump(t, reader.Source(x.Current().Schema(), nil)); got != want[1] || len(others) != 2 {
			t.Errorf("%s: got %s, want %s", target, got, want[1])
		}
		reader.Close()
	}
}

func TestARestoreEqualsANativeBuild(t *testing.T) {
	synthetic := searchtest.Synthetic{Seed: 1, Docs: 700, Nested: true}.Corpus()
	var everything, inferred []string
	for _, doc := range synthetic.Docs {
		everything = append(everything, string(doc))
	}
	for i := range 3000 {
		inferred = append(inferred, fmt.Sprintf(
			`{"_id":"%d","_routing":"k%d","_version":%d,"_type":"t","text":"word %d","n":%d,"none":null,"empty":[],"o":{"e":{}},"kids":[{"a":%[1]d},{"a":1}]}`,
			i%2500, i%2500%7, i*7919%1000, i%90, i))
	}
	const nested = `"mappings":{"properties":{"kids":{"type":"nested"},"n":{"type":"double","store":true}}}`
	for name, c := range map[string]struct {
		Options
		sources []string
	}{
		"every type":      {Options{Config: synthetic.Body, Shards: 2}, everything},
		"no documents":    {Options{Shards: 2}, nil},
		"templates":       {Options{Config: []byte(`{"mappings":{"dynamic_templates":[{"k":{"match":"t*","mapping":{"type":"keyword"}}}]}}`)}, inferred[:9]},
		"empty shards":    {Options{Shards: 5}, inferred[:1]},
		"spread":          {Options{Shards: 4, RoutingStrategy: "spread", ShardsPerKey: 2, Config: []byte(`{` + nested + `}`)}, inferred},
		"lucene 10":       {Options{Target: "opensearch-3.5", Config: []byte(`{"mappings":{"properties":{"n":{"type":"double","skip_list":true}}}}`)}, inferred},
		"elasticsearch 9": {Options{Target: "elasticsearch-9.1", Config: []byte(`{` + nested + `}`)}, inferred},
		"elasticsearch":   {Options{Target: repository.Elasticsearch, Config: []byte(`{"settings":{"codec":"best_compression"},` + nested + `}`)}, inferred},
	} {
		t.Run(name, func(t *testing.T) {
			st, m := buildInto(t, c.Options, c.sources...)
			c.Target = repository.Native
			nativeStore, nativeManifest := buildInto(t, c.Options, c.sources...)
			if report, err := repository.Verify(t.Context(), nativeStore, "", nil); err != nil || report.Documents != m.Indices[0].Documents {
				t.Fatalf("%+v, %v", report, err)
			}
			want, err := restored(t, nativeStore, nativeManifest, Resources{})
			if err != nil || len(want) != len(m.Indices[0].Shards) {
				t.Fatal(len(want), err)
			}
			temp := t.TempDir()
			for from, opts := range map[store.Store]Resources{st: {Workers: 3}, remote{st}: {Memory: MinMemory, TempDir: temp}} {
				if got, err := restored(t, from, m, opts); err != nil || !maps.Equal(got, want) {
					t.Errorf("with %+v, the segments differ: %v", opts, err)
				}
			}
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("%v is left behind", left)
			}
		})
	}
}

func TestARestoreNeedsTheSource(t *testing.T) {
	st, m := buildInto(t, Options{Config: []byte(`{"mappings":{"_source":{"enabled":false}}}`)}, `{"a":1}`)
	if _, err := restored(t, st, m, Resources{}); err == nil || !strings.Contains(err.Error(), "disables _source") {
		t.Errorf("got %v", err)
	}
}

// largestFile returns the largest file that fits a pattern.
func largestFile(t *testing.T, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing at %s", pattern)
	}
	return slices.MaxFunc(paths, func(a, b string) int {
		sizeOfA, _ := measure(a)
		sizeOfB, _ := measure(b)
		return int(sizeOfA - sizeOfB)
	})
}

func flipMiddleByte(t *testing.T, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		data[len(data)/2] ^= 1
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// bulky returns records whose stored source is most of their index.
func bulky(n int) (sources []string) {
	for i := range n {
		var noise strings.Builder
		for j := range 60 {
			fmt.Fprintf(&noise, "%x", uint64(i*60+j+1)*0x9e3779b97f4a7c15)
		}
		sources = append(sources, fmt.Sprintf(`{"_id":"%d","noise":%q}`, i, noise.String()))
	}
	return sources
}

var onlySource = []byte(`{"mappings":{"dynamic":false}}`)

func TestDamageIsNamed(t *testing.T) {
	for _, target := range []repository.Target{repository.OpenSearch, repository.Native} {
		st, m := buildInto(t, Options{Target: target, Config: onlySource}, bulky(200)...)
		blob := largestFile(t, st.String()+"/indices/*/0/*")
		flipMiddleByte(t, blob)
		_, restoreErr := restored(t, st, m, Resources{})
		_, verifyErr := repository.Verify(t.Context(), st, "", nil)
		for _, err := range []error{restoreErr, verifyErr} {
			if err == nil || !strings.Contains(err.Error(), filepath.Base(blob)) || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("%s: got %v", target, err)
			}
		}
	}
}

func TestARepositoryHasOneTarget(t *testing.T) {
	for first, second := range map[repository.Target]repository.Target{repository.Native: repository.OpenSearch, repository.OpenSearch: repository.Native} {
		st, _ := buildInto(t, Options{Target: first}, `{}`)
		if _, err := Build(t.Context(), st, lines(`{}`), Options{Index: "x", Target: first}); err != nil {
			t.Error(err)
		}
		if _, err := Build(t.Context(), st, lines(`{}`), Options{Index: "x", Target: second}); err == nil || !strings.Contains(err.Error(), "snapshots for "+string(first)) {
			t.Errorf("got %v", err)
		}
	}
}
