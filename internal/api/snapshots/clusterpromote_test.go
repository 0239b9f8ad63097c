//go:build unix

package snapshots_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/promote"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// buildThree makes a repository with an index of three shards, and a position in a stream.
func (c trio) buildThree(target repository.Target, index string, documents, replicas int) string {
	records := func(yield func(snapshot.Record, error) bool) {
		for i := 0; i < documents && yield(snapshot.Record{ID: fmt.Sprint(i), Source: fmt.Appendf(nil, `{"n":%d}`, i)}, nil); i++ {
		}
	}
	folder := filepath.Join(c.root, fmt.Sprint(index, documents))
	_, err := snapshot.Build(c.t.Context(), store.NewFolder(folder), records, snapshot.Options{
		Index: index, Target: target, Shards: 3, Stream: &repository.StreamPosition{Offsets: map[int32]int64{0: 0}},
		Config: fmt.Appendf(nil, `{"settings":{"number_of_replicas":%d,"unassigned.node_left.delayed_timeout":"0s"}}`, replicas),
	})
	expect.Success(c.t, err)
	return folder
}

// promote goes through the node a. Just before the first request whose path has a part, it calls before, and then meanwhile.
func (c trio) promote(folder string, opts promote.Options, part string, before, meanwhile func()) (result *promote.Result, err error) {
	target, _ := url.Parse(c.Nodes["a"].URL())
	var once sync.Once
	arrived, proceed, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if before != nil && strings.Contains(r.URL.Path, part) {
			once.Do(func() { close(arrived); <-proceed })
		}
		proxytest.To(target).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	go func() {
		defer close(done)
		opts.Cluster.URL = proxy.URL
		result, err = promote.Run(c.t.Context(), store.NewFolder(folder), opts)
	}()
	select {
	case <-arrived:
		func() { defer close(proceed); before() }()
		meanwhile()
	case <-done:
	}
	<-done
	return result, err
}

// stream plays a stream's part in the state of an alias: it moves the cursors of all targets on, until it is stopped.
func (c trio) stream(alias string) (stop func()) {
	client, err := cluster.New(cluster.Options{URL: c.Nodes["a"].URL()})
	expect.Success(c.t, err)
	ctx, cancel := context.WithCancel(c.t.Context())
	feeds := feed.New(client)
	live, err := feeds.Resolve(ctx, alias)
	expect.Success(c.t, err)
	expect.Success(c.t, feeds.Update(ctx, alias, func(fed *feed.Feed) error {
		fed.Stream = &feed.Stream{Topic: "events", Partitions: 1, Versions: repository.OffsetVersions}
		fed.Targets = []feed.Target{{Index: live.Name, UUID: live.UUID, Track: feed.NewTrack()}}
		return nil
	}))
	var running sync.WaitGroup
	running.Go(func() {
		for offset := int64(1); parallel.Sleep(ctx, 50*time.Millisecond) == nil; offset++ {
			fed, err := feeds.Read(ctx, alias)
			for i := 0; err == nil && i < len(fed.Targets); i++ {
				if cursors, err := feeds.Cursors(ctx, fed.Targets[i].Track, []int32{0}); err == nil {
					cursors[0].Placed, cursors[0].Next, cursors[0].Reach = true, offset, offset
					_ = feeds.Save(ctx, &cursors[0]) // or the next time
				}
			}
		}
	})
	return func() { cancel(); running.Wait(); client.Close() }
}

// holder returns a node other than a that has, or is restoring, a primary of some indices.
func (c trio) holder(indices string) string {
	for name := range strings.FieldsSeq(c.on("a").Must("GET", "/_cat/recovery/"+indices+"?h=target_node", "").Body) {
		if name != "a" {
			return name
		}
	}
	c.t.Fatalf("only the node a has shards of %s", indices)
	return ""
}

func TestPromoteOnACluster(t *testing.T) {
	c := startTrio(t)
	first := c.buildThree(repository.OpenSearch, "books", 30, 1)
	const floodStage = `{"transient":{"cluster.routing.allocation.disk.watermark.flood_stage":%s}}`
	c.on("a").Must("PUT", "/_cluster/settings", fmt.Sprintf(floodStage, `"1000tb"`))
	_, err := c.promote(first, promote.Options{DryRun: true}, "", nil, nil)
	expect.Error(t, err, "with its replicas", "--skip-disk-check")
	c.on("a").Must("PUT", "/_cluster/settings", fmt.Sprintf(floodStage, "null"))
	eventually(t, "room on every node", func() bool { _, err = c.promote(first, promote.Options{}, "", nil, nil); return err == nil })
	c.on("b").want("GET", "/books/_count", "", "count=30")
	c.on("c").want("GET", "/_cluster/health/books", "", "status=green", "active_shards=6")

	defer c.stream("books")()
	c.Await("a", "3", "green") // also the index of the promotions' state, which has to outlast a node
	second, stopped := c.buildThree(repository.Native, "books", 40, 0), ""
	var reached, release func()
	result, err := c.promote(second, promote.Options{}, "_restore", func() { reached, release = stall(t, firstOfEachShard(t, second, "data-")...) }, func() {
		reached()
		c.on("b").want("GET", "/books/_count", "", "count=30")
		stopped = c.holder("books-*,-" + strings.Fields(c.on("a").Must("GET", "/_cat/aliases/books?h=index", "").Body)[0])
		c.stopAmid(stopped, release)
	})
	if expect.Success(t, err); result.Indices[0].Replicas != 3 || result.Indices[0].Topic != "events" {
		t.Errorf("got %+v", result)
	}
	c.on("a").want("GET", "/books/_count", "", "count=40")
	if !oracle.Full() {
		return
	}

	t.Log("a node goes with a shard that has been restored, and has no replica")
	c.Start(stopped)
	c.Await(stopped, "3", "green")
	third := c.buildThree(repository.Native, "films", 50, 0)
	result, err = c.promote(third, promote.Options{Timeout: 5 * time.Second}, "_stats", func() { c.Stop(c.holder("films-*")) }, func() {})
	if expect.Success(t, err); !strings.Contains(fmt.Sprint(result.Notes), "restored again") {
		t.Errorf("got %+v", result)
	}
	c.on("a").want("GET", "/films/_count", "", "count=50")
}
