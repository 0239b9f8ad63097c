//go:build unix

package snapshots_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// trio is the nodes a, b and c. The first root of each is its own, and the second they share.
type trio struct {
	*clustertest.Cluster
	t    *testing.T
	root string
}

func startTrio(t *testing.T) trio {
	t.Parallel()
	c := trio{clustertest.New(t, server.Options{}, "a", "b", "c"), t, t.TempDir()}
	for name, opts := range c.Options {
		opts.RepoRoots = []string{t.TempDir(), c.root}
		c.Start(name)
	}
	c.Await("a", "3", "")
	c.on("a").Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.routing.rebalance.enable":"none"}}`)
	return c
}

func (c trio) on(name string) fixture { return fixture{c.Nodes[name], c.t, c.root} }

// stall has the first reader of each blob wait, as on a slow disk. reached returns once all do, and release lets them go on.
func stall(t *testing.T, blobs ...string) (reached, release func()) {
	aside, pipes := t.TempDir(), make([]*os.File, len(blobs))
	for i, blob := range blobs {
		expect.Success(t, errors.Join(os.Rename(blob, filepath.Join(aside, fmt.Sprint(i))), syscall.Mkfifo(blob, 0o600)))
	}
	reached = func() {
		for i, blob := range blobs {
			eventually(t, "a reader of "+blob, func() bool {
				pipes[i], _ = os.OpenFile(blob, os.O_WRONLY|syscall.O_NONBLOCK, 0)
				return pipes[i] != nil
			})
			expect.Success(t, os.Rename(filepath.Join(aside, fmt.Sprint(i)), blob))
		}
	}
	release = sync.OnceFunc(func() {
		for i, pipe := range pipes {
			data, _ := os.ReadFile(blobs[i])
			_, _ = pipe.Write(data) // its reader may have been stopped
			_ = pipe.Close()
		}
	})
	t.Cleanup(func() {
		if !slices.Contains(pipes, nil) {
			release()
		}
	})
	return reached, release
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// firstOfEachShard returns, for each shard of a repository's only index, a blob whose name has a prefix.
func firstOfEachShard(t *testing.T, folder, prefix string) (blobs []string) {
	shards, _ := filepath.Glob(filepath.Join(folder, "indices", "*", "[0-9]"))
	for _, shard := range shards {
		found, _ := filepath.Glob(filepath.Join(shard, prefix+"*"))
		if len(found) == 0 {
			t.Fatalf("%s has no %s", shard, prefix)
		}
		blobs = append(blobs, found[len(found)-1])
	}
	return blobs
}

// stopAmid stops a node that may be waiting for a stalled blob, which is released once the node has begun to give up its work.
func (c trio) stopAmid(name string, release func()) {
	stopping := c.Nodes[name]
	go func() {
		<-stopping.Done()
		time.Sleep(300 * time.Millisecond)
		release()
	}()
	c.Stop(name)
}

func (f fixture) awaits(path, key, value string) {
	f.t.Helper()
	eventually(f.t, path+" to have "+key+"="+value, func() bool { return f.Do("GET", path, "").Get(key) == value })
}

func renamed(name, settings string) string {
	return fmt.Sprintf(`{"rename_pattern":".+","rename_replacement":%q,"index_settings":{%s}}`, name, settings)
}

// beginRestore asks for a restore, and leaves once that has reached a stalled blob.
func (f fixture) beginRestore(snapshot, index string, reached func()) {
	ctx, leave := context.WithCancel(f.t.Context())
	defer leave()
	request, err := http.NewRequestWithContext(ctx, "POST", f.URL()+"/_snapshot/r/"+snapshot+"/_restore", strings.NewReader(renamed(index, "")))
	expect.Success(f.t, err)
	request.Header.Set("Content-Type", "application/json")
	go http.DefaultClient.Do(request) //nolint:errcheck // the client leaves before the answer
	reached()
}

// folders counts those of indices on all nodes.
func (c trio) folders() (count int) {
	for _, opts := range c.Options {
		entries, _ := os.ReadDir(filepath.Join(opts.Data, "indices"))
		count += len(entries)
	}
	return count
}

func TestAClusterTakesAndRestoresSnapshots(t *testing.T) {
	c := startTrio(t)
	folder := filepath.Join(c.root, "r")
	repo := func(location string, readOnly bool) string {
		return fmt.Sprintf(`{"type":"fs","settings":{"location":%q,"readonly":%v}}`, location, readOnly)
	}
	write := func(from, to int) {
		for i := from; i < to; i++ {
			c.on("b").Must("PUT", fmt.Sprint("/x/_doc/", i), fmt.Sprintf(`{"n":%d,"f%d":"word"}`, i, i%4))
		}
	}
	c.on("a").Must("PUT", "/x", `{"settings":{"number_of_shards":3,"unassigned.node_left.delayed_timeout":"0s"}}`)
	c.Await("a", "3", "green")
	write(0, 30)

	c.on("a").Must("POST", "/x/_refresh", "")
	c.runTasks()

	t.Log("every node must reach the same place")
	own := filepath.Join(c.Options["a"].RepoRoots[0], "own")
	build(t, own, repository.Native, "books", 1)
	c.on("a").refuses("PUT", "/_snapshot/r?verify=false", repo(own, false), 500, "on the node [b]: [r] location")
	c.on("a").refuses("PUT", "/_snapshot/r", repo("own", false), 500, "same place")
	c.on("a").refuses("PUT", "/_snapshot/r", repo("own", true), 500, "see different snapshots")
	c.on("a").Must("PUT", "/_snapshot/r", repo(folder, false))
	if verified := c.on("b").Must("POST", "/_snapshot/r/_verify", "").Body; strings.Count(verified, `"name"`) != 3 {
		t.Errorf("got %s", verified)
	}

	t.Log("a round trip")
	c.on("a").want("PUT", "/_snapshot/r/first"+wait, "", "snapshot.shards.successful=3")
	c.on("c").want("POST", "/_snapshot/r/first/_restore"+wait, renamed("y", ""), "snapshot.shards.successful=3")
	c.on("b").want("GET", "/y/_count?q=f3:word", "", "count=7")
	c.on("b").want("PUT", "/y/_doc/1", `{"n":1}`, "_version=2")
	c.Await("a", "3", "green")
	recoveries := c.on("a").Must("GET", "/_cat/recovery/y?h=type,stage,snapshot&s=type", "").Body
	if got := strings.Join(strings.Fields(recoveries), " "); got+" " != strings.Repeat("peer done n/a ", 3)+strings.Repeat("snapshot done first ", 3) {
		t.Errorf("the recoveries are %s", got)
	}
	scroll := unpack(t, filepath.Join(c.root, "theirs"))
	c.on("a").Must("PUT", "/_snapshot/theirs", repo(filepath.Join(c.root, "theirs"), true))
	c.on("b").Must("POST", "/_snapshot/theirs/second/_restore"+wait, "")
	c.on("c").holds("tiny", scroll)
	c.on("c").Must("DELETE", "/tiny", "")

	t.Log("restores that fail change nothing")
	c.on("a").refuses("POST", "/_snapshot/r/first/_restore"+wait, renamed("z", `"routing.allocation.require._name":"d"`), 500, "cannot be allocated on any node")
	c.on("b").refuses("GET", "/z/_recovery", "", 500, "cannot be allocated on any node")
	c.on("a").Must("POST", "/y/_close", "")
	blob := firstOfEachShard(t, folder, "data-")[1]
	expect.Success(t, os.Rename(blob, blob+"-away"))
	c.on("a").refuses("POST", "/_snapshot/r/first/_restore"+wait, renamed("y", ""), 500, "shard [1] of index [y] has failed")
	expect.Success(t, os.Rename(blob+"-away", blob))
	c.on("b").Must("POST", "/y/_open", "")
	c.on("c").want("GET", "/y/_doc/1", "", "_version=2")
	c.on("a").Must("POST", "/y/_close", "")
	c.on("a").Must("POST", "/_snapshot/r/first/_restore"+wait, renamed("y", ""))
	c.on("c").want("GET", "/y/_doc/1", "", "_version=1")
	reached, release := stall(t, blob)
	c.on("a").beginRestore("first", "unwanted", reached)
	c.on("c").Must("DELETE", "/y,unwanted", "")
	release()
	c.on("b").refuses("GET", "/unwanted/_recovery", "", 404, "index_not_found_exception")
	eventually(t, "only the folders of x", func() bool {
		c.on("a").Must("PUT", "/_cluster/settings", fmt.Sprintf(`{"transient":{"cluster.metadata.now":"%v"}}`, time.Now())) // one that was in use goes with a later state
		return c.folders() == 3
	})

	t.Log("a snapshot under way is aborted through another node")
	write(30, 40)
	before := c.on("a").blobs("")
	reached, release = stall(t, firstOfEachShard(t, folder, "index-")[0])
	c.on("a").Must("PUT", "/_snapshot/r/aborted", "")
	reached()
	c.on("b").want("GET", "/_snapshot/_status", "", "snapshots.0.state=STARTED", "snapshots.0.shards_stats.total=3")
	c.on("c").refuses("PUT", "/_snapshot/r/aborted", "", 400, "in-progress")
	c.on("c").refuses("DELETE", "/_snapshot/r", "", 409, "currently used")
	time.AfterFunc(300*time.Millisecond, release)
	c.on("b").Must("DELETE", "/_snapshot/r/aborted", "")
	c.on("c").want("GET", "/_snapshot/r/_all", "", "total=1")
	release()
	eventually(t, "the aborted snapshot's blobs to go", func() bool {
		left, _ := filepath.Glob(filepath.Join(folder, "indices", "*", "*", "data-*"))
		return !slices.ContainsFunc(left, func(blob string) bool { return !slices.Contains(before, blob) })
	})

	t.Log("a snapshot goes on at the new primary")
	victim := c.on("a").Must("GET", "/_cat/shards/x?format=json&s=shard,prirep", "").Get("0.node")
	others := slices.DeleteFunc([]string{"a", "b", "c"}, func(name string) bool { return name == victim })
	reached, release = stall(t, firstOfEachShard(t, folder, "index-")[0])
	c.on(others[0]).Must("PUT", "/_snapshot/r/second", "")
	reached()
	c.stopAmid(victim, release)
	c.on(others[1]).awaits("/_snapshot/r/second", "snapshots.0.state", "SUCCESS")
	c.Start(victim)
	c.on(others[1]).Must("PUT", "/_snapshot/r/second/_clone/third", `{"indices":"x"}`)
	c.on(others[0]).Must("DELETE", "/_snapshot/r/first,second", "")
	if report, err := repository.Verify(t.Context(), store.NewFolder(folder), "", nil); err != nil || report.Documents != 40 {
		t.Errorf("got %+v, %v", report, err)
	}
	c.Await(victim, "3", "green")

	t.Log("a restore, and a task, whose node stops")
	task := c.on("a").Must("POST", "/x/_update_by_query?wait_for_completion=false&scroll_size=1&requests_per_second=0.001", "").Get("task")
	reached, release = stall(t, firstOfEachShard(t, folder, "data-")...)
	c.on("a").beginRestore("third", "w", reached)
	c.on("b").awaits("/w/_recovery", "w.shards.2.source.snapshot", "third") // as the restore is not yet acknowledged
	c.on("b").want("GET", "/w/_recovery", "", "w.shards.2.stage=INDEX")
	c.on("b").refuses("GET", "/w", "", 404, "index_not_found_exception")
	c.on("c").refuses("DELETE", "/_snapshot/r/third", "", 503, "being taken, restored or deleted")
	c.stopAmid("a", release)
	c.on("b").awaits("/w/_count", "count", "40")
	c.on("c").refuses("GET", "/_tasks/"+task, "", 404, "isn't part of the cluster")
}

// runTasks needs the index x, with 30 documents.
func (c trio) runTasks() {
	begin := func(node, dest string) string {
		id := c.on(node).Must("POST", "/_reindex?wait_for_completion=false&requests_per_second=0.001",
			`{"source":{"index":"x","size":5},"dest":{"index":"`+dest+`"}}`).Get("task")
		c.on("c").awaits("/_tasks/"+id, "task.status.batches", "1")
		return id
	}
	hurried, cancelled := begin("a", "copy-1"), begin("b", "copy-2")
	c.on("c").want("GET", "/_tasks?detailed&group_by=none", "", "tasks.0.status.created=5", "tasks.1.description=reindex from [x] to [copy-2]")
	c.on("c").want("GET", "/_tasks?nodes=_local", "", "nodes={}")
	c.on("c").refuses("GET", "/_tasks/"+hurried+wait+"&timeout=1ms", "", 408, "timeout_exception")
	c.on("b").Must("POST", "/_reindex/"+hurried+"/_rethrottle?requests_per_second=-1", "")
	c.on("c").want("GET", "/_tasks/"+hurried+wait, "", "completed=true", "response.created=30")
	c.on("a").Must("POST", "/_tasks/_cancel"+wait, "")
	c.on("c").want("GET", "/_tasks/"+cancelled, "", "response.created=5", "task.cancelled=true")
	c.on("c").Must("DELETE", "/copy-1,copy-2", "")
}
