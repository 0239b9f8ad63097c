// Package frozen holds stored data of each format version, which every later release must open whole.
//
// An archive in testdata never changes. It has:
//
//	input/NAME.json, input/NAME.ndjson   the config and the documents of each index
//	index/NAME                           a library's index, as a crash leaves it
//	repo/TARGET                          a repository for each target, and one with the library's snapshots
//	node                                 a node's data folder, as a crash leaves it
//	cluster                              that of a cluster's only node, with its etcd, once it has stopped
package frozen

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

func TestEveryFormatOpensWhole(t *testing.T) {
	for _, path := range glob(t, "testdata/*.zip") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			expect.Success(t, err)
			defer func() { expect.Success(t, archive.Close()) }()
			dir := t.TempDir()
			expect.Success(t, os.CopyFS(dir, archive))
			t.Chdir(dir)

			wanted := map[string]answers{}
			for _, config := range glob(t, "input/*.json") {
				in := readInput(t, strings.TrimSuffix(filepath.Base(config), ".json"))
				wanted[in.name] = in.freshAnswers(t)
			}
			t.Run("index", func(t *testing.T) { checkIndices(t, wanted) })
			t.Run("repo", func(t *testing.T) { checkRepositories(t, wanted) })
			t.Run("node", func(t *testing.T) { checkNode(t, servertest.Start(t, server.Options{Data: "node"}), wanted) })
			t.Run("cluster", func(t *testing.T) { checkNode(t, startCluster(t), wanted) })
		})
	}
}

func checkIndices(t *testing.T, wanted map[string]answers) {
	for name, want := range wanted {
		ix, err := shardsmith.Open(filepath.Join("index", name), nil)
		expect.Success(t, err)
		want.check(t, name, searchOf(t, ix))
		expect.Success(t, ix.ForceMerge(t.Context(), 1))
		expect.Success(t, ix.Refresh(t.Context()))
		want.check(t, name+", merged", searchOf(t, ix))
		expect.Success(t, ix.Close())
	}
}

func checkRepositories(t *testing.T, wanted map[string]answers) {
	for _, path := range glob(t, "repo/*") {
		repo := shardsmith.Folder(path)
		snapshots, err := shardsmith.Snapshots(t.Context(), repo)
		if err != nil || len(snapshots) == 0 {
			t.Fatalf("%s has %d snapshots: %v", path, len(snapshots), err)
		}
		for _, m := range snapshots {
			_, err := repository.Verify(t.Context(), repo, m.Snapshot, nil)
			expect.Success(t, err)
			ix, err := shardsmith.Restore(t.Context(), repo, t.TempDir(), &shardsmith.RestoreOptions{Snapshot: m.Snapshot, Index: m.Indices[0].Name})
			expect.Success(t, err)
			wanted[m.Indices[0].Name].check(t, path+" "+m.Snapshot, searchOf(t, ix))
			expect.Success(t, ix.Close())
		}
	}
}

// nodeState is what a node stores besides documents: a request that makes it, and a value that its GET shows.
var nodeState = []struct{ path, body, key, value string }{
	{"/_cluster/settings", `{"persistent":{"search.max_buckets":9999}}`, "persistent.search.max_buckets", "9999"},
	{"/_scripts/twice", `{"script":{"lang":"painless","source":"2 * params.n"}}`, "script.source", "2 * params.n"},
	{"/_ilm/policy/aging", `{"policy":{"phases":{"delete":{"min_age":"99999d","actions":{"delete":{}}}}}}`, "aging.policy.phases.delete.min_age", "99999d"},
	{"/_component_template/part", `{"template":{"settings":{"index.lifecycle.name":"aging"}}}`, "component_templates.0.name", "part"},
	{"/_index_template/events", `{"index_patterns":["events"],"data_stream":{},"composed_of":["part"]}`, "index_templates.0.index_template.composed_of.0", "part"},
	{"/_data_stream/events", "", "data_streams.0.ilm_policy", "aging"},
	{"/plain/_alias/red", `{"filter":{"term":{"color":"red"}}}`, "plain.aliases.red.filter.term.color", "red"},
}

// startCluster starts one of a single node, which has other ports each time.
func startCluster(t *testing.T) *servertest.Node {
	c := clustertest.New(t, server.Options{}, "frozen")
	c.Options["frozen"].Data = "cluster"
	node := c.Start("frozen")
	c.Await("frozen", "1", "yellow")
	return node
}

func checkNode(t *testing.T, node *servertest.Node, wanted map[string]answers) {
	for _, s := range nodeState {
		if got := node.Must("GET", s.path, ""); got.Get(s.key) != s.value {
			t.Errorf("%s gives %s", s.path, got.Body)
		}
	}
	for name, want := range wanted {
		want.check(t, name, func(request string) []byte { return []byte(node.Do("POST", "/"+name+"/_search", request).Body) })
		node.Must("PUT", "/"+name+"/_create/new", "{}")
	}
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	if err != nil || paths == nil {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

type input struct {
	name, config string
	ids, sources []string
}

func readInput(t *testing.T, name string) input {
	config, err := os.ReadFile("input/" + name + ".json")
	expect.Success(t, err)
	lines, err := os.ReadFile("input/" + name + ".ndjson")
	expect.Success(t, err)
	in := input{name: name, config: string(config)}
	for line := range strings.Lines(string(lines)) {
		id, rest, _ := strings.Cut(strings.TrimPrefix(line, `{"_id":"`), `",`)
		in.ids, in.sources = append(in.ids, id), append(in.sources, "{"+strings.TrimSpace(rest))
	}
	return in
}

// requests read the sources, and the terms, positions, lengths and column of each field.
func (in input) requests(t *testing.T) []string {
	values := map[string][]json.RawMessage{}
	for _, source := range in.sources {
		var doc map[string]json.RawMessage
		expect.Success(t, json.Unmarshal([]byte(source), &doc))
		for field, value := range doc {
			values[field] = append(values[field], value)
		}
	}
	requests := []string{`{"size":1000,"_source":true,"stored_fields":"*"}`}
	matches := func(query string) {
		requests = append(requests, `{"size":1000,"_source":false,"query":`+query+`}`)
	}
	matches(`{"nested":{"path":"comments","ignore_unmapped":true,"query":{"range":{"comments.stars":{"gt":2}}}}}`)
	for _, field := range slices.Sorted(maps.Keys(values)) {
		requests = append(requests, fmt.Sprintf(`{"size":0,"aggs":{"a":{"terms":{"field":%q,"size":1000}}}}`, field))
		matches(fmt.Sprintf(`{"exists":{"field":%q}}`, field))
		for _, value := range values[field][:min(3, len(values[field]))] {
			for _, kind := range []string{"match", "match_phrase", "range"} {
				matches(fmt.Sprintf(`{%q:{%q:%s}}`, kind, field, value))
			}
		}
	}
	return requests
}

// answer is empty for a request that does not suit its field.
type answer struct {
	Hits         struct{ Hits []map[string]any }
	Aggregations any
}

type answers map[string]answer

func parseAnswer(t *testing.T, response []byte) (a answer) {
	expect.Success(t, json.Unmarshal(response, &a))
	slices.SortFunc(a.Hits.Hits, func(x, y map[string]any) int { return cmp.Compare(x["_id"].(string), y["_id"].(string)) })
	return a
}

func searchOf(t *testing.T, ix *shardsmith.Index) func(string) []byte {
	return func(request string) []byte {
		response, err := ix.Search(t.Context(), shardsmith.JSON(request))
		if err != nil {
			return []byte("{}")
		}
		return response.AppendJSON(nil)
	}
}

// freshAnswers are those of an index that this version makes of the input.
func (in input) freshAnswers(t *testing.T) answers {
	ix, err := shardsmith.InMemory(&shardsmith.Options{Name: in.name, Config: in.config})
	expect.Success(t, err)
	defer func() { expect.Success(t, ix.Close()) }()
	for i, id := range in.ids {
		_, err := ix.Put(t.Context(), id, shardsmith.JSON(in.sources[i]))
		expect.Success(t, err)
	}
	expect.Success(t, ix.Refresh(t.Context()))
	all, found := answers{}, 0
	for _, request := range in.requests(t) {
		all[request] = parseAnswer(t, searchOf(t, ix)(request))
		found += min(len(all[request].Hits.Hits), 1)
	}
	if found < len(all)/4 {
		t.Fatalf("only %d of %d requests find anything in %s", found, len(all), in.name)
	}
	return all
}

func (want answers) check(t *testing.T, name string, search func(string) []byte) {
	t.Helper()
	for request, a := range want {
		if got := parseAnswer(t, search(request)); !reflect.DeepEqual(got, a) {
			t.Fatalf("%s answers %s with\n%.600s\nand not\n%.600s", name, request, fmt.Sprint(got), fmt.Sprint(a))
		}
	}
}
