//go:build servers

package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// trial is one test's work on one server.
type trial struct {
	*testing.T
	server oracle.Server
	repo   string // the folder that snapshots are built in
}

// run runs test for each server, beside other tests.
func run(t *testing.T, test func(trial)) {
	t.Parallel()
	oracle.Each(t, func(t *testing.T, s oracle.Server) { test(trial{t, s, s.RepoDir(t)}) })
}

var names atomic.Int64

// newName returns a name that no index or repository of the server has.
func newName(kind string) string { return fmt.Sprintf("%s-%d-%d", kind, os.Getpid(), names.Add(1)) }

func (t trial) do(method, path string, body, out any) {
	t.Helper()
	t.server.Do(t, method, path, body, out)
}

func (t trial) deleteLater(path string) {
	t.Cleanup(func() { t.server.Try(t, "DELETE", path, nil) })
}

// hasModule reports whether the server's distribution includes a module.
func (t trial) hasModule(name string) bool {
	_, modules := t.server.Try(t, "GET", "/_nodes/plugins?filter_path=nodes.*.modules.name", nil)
	return strings.Contains(string(modules), `"`+name+`"`)
}

// check takes documents that are all valid and distinct through a build and every comparison.
func (t trial) check(docs []document, opts snapshot.Options) *pair {
	t.Helper()
	p := t.pair(t.build(docs, opts), 0, docs)
	p.compare()
	return p
}

// build adds a snapshot to the trial's repository.
func (t trial) build(docs []document, opts snapshot.Options) *snapshot.Manifest {
	t.Helper()
	manifest, err := t.tryBuild(docs, opts)
	if err != nil {
		t.Fatalf("build: %v\nconfig: %s", err, opts.Config)
	}
	return manifest
}

func (t trial) tryBuild(docs []document, opts snapshot.Options) (*snapshot.Manifest, error) {
	opts.Snapshot = newName("snapshot")
	if opts.Index == "" {
		opts.Index = "built"
	}
	if opts.Target == "" {
		opts.Target = t.target()
	}
	records := func(yield func(snapshot.Record, error) bool) {
		for i, d := range docs {
			d.record.Place = snapshot.Place{Input: "documents", Line: int64(i + 1), Offset: int64(i)}
			if !yield(d.record, nil) {
				return
			}
		}
	}
	return snapshot.Build(t.Context(), store.NewFolder(t.repo), records, opts)
}

// register makes a folder known to the server as a repository, and returns its URL path.
func (t trial) register(dir string, readonly bool) string {
	t.Helper()
	path := "/_snapshot/" + newName("repo")
	t.do("PUT", path+"?verify=false", object{"type": "fs", "settings": object{"location": dir, "readonly": readonly}}, nil)
	t.deleteLater(path)
	return path
}

// restore has the server restore an index under a new name, which it returns.
func (t trial) restore(snapshot, index string) string {
	t.Helper()
	name := newName("restored")
	t.deleteLater("/" + name)
	var reply struct {
		Snapshot struct {
			Shards struct{ Total, Successful int }
		}
	}
	t.do("POST", t.register(t.repo, true)+"/"+snapshot+"/_restore?wait_for_completion=true",
		object{"indices": index, "rename_pattern": ".+", "rename_replacement": name, "include_aliases": false}, &reply)
	if shards := reply.Snapshot.Shards; shards.Total == 0 || shards.Successful != shards.Total {
		_, why := t.server.Try(t, "GET", "/_cluster/allocation/explain", object{"index": name, "shard": 0, "primary": true})
		t.Fatalf("restored %d of %d shards: %s", shards.Successful, shards.Total, why)
	}
	return name
}

// create has the server make an empty index, and returns its name.
func (t trial) create(config []byte) string {
	t.Helper()
	name := newName("loaded")
	t.deleteLater("/" + name)
	if status, reply := t.server.Try(t, "PUT", "/"+name, config); status != 200 {
		t.Fatalf("the server refuses the config: %s\n%s", reply, config)
	}
	t.do("PUT", "/"+name+"/_settings", object{"refresh_interval": -1, "translog.durability": "async"}, nil)
	return name
}

// load has the server index documents. It returns why it refused each one, or "".
func (t trial) load(index string, docs []document) (refusals []string) {
	t.Helper()
	for batch := range slices.Chunk(docs, 2000) {
		var body strings.Builder
		for _, d := range batch {
			body.WriteString(d.action("index") + d.source + "\n")
		}
		refusals = append(refusals, t.bulk(index, body.String())...)
	}
	return refusals
}

// bulk returns the error of each action, or "" for one that succeeded.
func (t trial) bulk(index, body string) (failures []string) {
	t.Helper()
	var reply struct {
		Items []map[string]struct {
			Status int
			Error  any
		}
	}
	t.do("POST", "/"+index+"/_bulk?filter_path=items.*.status,items.*.error", body, &reply)
	for _, item := range reply.Items {
		for _, result := range item {
			failure := ""
			if result.Status >= 300 {
				failure = fmt.Sprintf("%d %.500s", result.Status, encode(result.Error))
			}
			failures = append(failures, failure)
		}
	}
	return failures
}

// merge leaves each shard of an index with at most one segment, which searches then see.
func (t trial) merge(index string) {
	t.Helper()
	for _, step := range []string{"_refresh", "_forcemerge?max_num_segments=1", "_refresh"} {
		var reply struct {
			Shards struct {
				Failed   int
				Failures any
			} `json:"_shards"`
		}
		t.do("POST", "/"+index+"/"+step, nil, &reply)
		if reply.Shards.Failed > 0 {
			t.Fatalf("%s of %s: %s", step, index, encode(reply.Shards.Failures))
		}
	}
}

func (t trial) count(path string) int {
	t.Helper()
	var reply struct{ Count int }
	t.do("GET", "/"+path, nil, &reply)
	return reply.Count
}

// mapping returns an index's mapping, with its numbers as float64 since a server respells them.
func (t trial) mapping(index string) object {
	t.Helper()
	var reply map[string]struct{ Mappings object }
	_, text := t.server.Try(t, "GET", "/"+index+"/_mapping", nil)
	if err := json.Unmarshal(text, &reply); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return reply[index].Mappings
}
