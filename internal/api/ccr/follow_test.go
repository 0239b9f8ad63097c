package ccr_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
)

func TestAFollowerStartsFromACopyTailsAndBecomesANormalIndex(t *testing.T) {
	t.Parallel()
	far, near, _ := pair(t)
	random := rand.New(rand.NewPCG(1, 1))
	far.Must("PUT", "/a", `{"settings":{"number_of_shards":3,"refresh_interval":"7s","routing.allocation.exclude._name":"x",
		"analysis.analyzer.default":{"tokenizer":"whitespace"}},"aliases":{"all":{"is_write_index":true}}}`)
	far.Must("POST", "/a/_bulk", writes(random, 300))
	far.Must("POST", "/a/_flush", "")
	startFollowing(t, near, `,"settings":{"index.number_of_replicas":0},"max_read_request_operation_count":7,"max_read_request_size":"1kb"`)
	awaitSame(t, far, near)
	want(t, near.Do("GET", "/b", ""), 200, "b.settings.index.refresh_interval", "7s", "b.settings.index.number_of_replicas", "0",
		"b.settings.index.routing", "", "b.settings.index.analysis.analyzer.default.tokenizer", "whitespace", "b.aliases.all.is_write_index", "false")

	far.Must("POST", "/a/_bulk", writes(random, 300))
	far.Must("PUT", "/a/_mapping", `{"properties":{"later":{"type":"ip"}}}`)
	far.Must("PUT", "/a/_doc/big", `{"later":"10.0.0.1","text":"`+strings.Repeat("word ", 1000)+`"}`)
	far.Must("POST", "/_aliases", `{"actions":[{"remove":{"index":"a","alias":"all"}},{"add":{"index":"a","alias":"some"}}]}`)
	awaitSame(t, far, near)
	awaitValue(t, near, "/b/_alias", "b.aliases", `{"some":{"is_write_index":false}}`)
	want(t, near.Do("GET", "/some/_count?q=later:10.0.0.1", ""), 200, "count", "1")
	near.Must("PUT", "/b/_alias/own", `{"filter":{"match_none":{}}}`)
	near.Must("DELETE", "/b/_alias/some", "")
	far.Must("POST", "/_aliases", `{"actions":[{"add":{"index":"a","aliases":["own","later"]}}]}`)
	awaitValue(t, near, "/b/_alias", "b.aliases", `{"later":{"is_write_index":false},"own":{"filter":{"match_none":{}}}}`)
	awaitValue(t, near, "/b/_ccr/stats", "indices.0.total_global_checkpoint_lag", "0")
	want(t, near.Do("GET", "/_ccr/stats", ""), 200, "follow_stats.indices.0.shards.2.leader_index", "a", "follow_stats."+firstShard+"file_copies", "1")
	want(t, near.Do("GET", "/_all/_ccr/info", ""), 200, "follower_indices.0.status", "active", "follower_indices.0.parameters.max_read_request_size", "1kb")

	want(t, near.Do("PUT", "/b/_doc/1", `{}`), 403, "error.reason", "~follows [far:a]")
	want(t, near.Do("POST", "/b/_bulk", "{\"delete\":{\"_id\":\"1\"}}\n"), 200, "items.0.delete.status", "403")
	want(t, near.Do("PUT", "/b/_mapping", `{"properties":{"own":{"type":"long"}}}`), 403)
	want(t, near.Do("PUT", "/b/_settings", `{"index.mapping.total_fields.limit":500}`), 403)
	want(t, near.Do("PUT", "/b/_settings", `{"index.refresh_interval":"3s"}`), 200)
	want(t, near.Do("POST", "/b/_ccr/unfollow", ""), 400, "error.reason", "~has not been paused")
	want(t, near.Do("POST", "/b/_ccr/resume_follow", ""), 400, "error.reason", "~is not paused")

	near.Must("POST", "/b/_ccr/pause_follow", "")
	paused, _ := contents(near, "b")
	far.Must("POST", "/a/_bulk", writes(random, 100))
	far.Must("POST", "/a/_flush", "")
	want(t, near.Do("GET", "/b/_ccr/info", ""), 200, "follower_indices.0.status", "paused")
	want(t, near.Do("GET", "/b/_ccr/stats", ""), 200, "indices", "[]")
	if now, _ := contents(near, "b"); !maps.Equal(now, paused) {
		t.Fatal("a paused follower has changed")
	}
	near.Must("POST", "/b/_ccr/resume_follow", "")
	awaitSame(t, far, near)
	want(t, near.Do("GET", "/b/_ccr/stats", ""), 200, firstShard+"file_copies", "0") // the lease has kept the operations
	want(t, near.Do("GET", "/b/_settings", ""), 200, "b.settings.index.refresh_interval", "3s")

	near.Must("POST", "/b/_close", "")
	far.Must("POST", "/a/_bulk", writes(random, 50))
	near.Must("POST", "/b/_open", "")
	awaitSame(t, far, near)

	near.Must("POST", "/b/_ccr/pause_follow", "")
	near.Must("POST", "/b/_ccr/unfollow", "")
	want(t, near.Do("PUT", "/b/_doc/big", `{"own":1}`), 200, "_version", "2")
	want(t, near.Do("GET", "/b/_ccr/info", ""), 200, "follower_indices", "[]")
	want(t, near.Do("POST", "/b/_ccr/pause_follow", ""), 400, "error.reason", "~not a follower")
}

func TestWhatCannotBeFollowedIsRefused(t *testing.T) {
	t.Parallel()
	far, near, _ := pair(t)
	far.Must("PUT", "/a", `{"aliases":{"alias":{}}}`)
	far.Must("PUT", "/shut", "")
	far.Must("POST", "/shut/_close", "")
	near.Must("PUT", "/taken", "")
	const leader = `"remote_cluster":"far","leader_index":"a"`
	for body, reason := range map[string]string{
		`"leader_index":"a"`:                                "400 remote_cluster is missing",
		`"remote_cluster":"none","leader_index":"a"`:        "404 no such remote cluster",
		`"remote_cluster":"far","leader_index":"none"`:      "404 no such index",
		`"remote_cluster":"far","leader_index":"alias"`:     "400 is an alias",
		`"remote_cluster":"far","leader_index":"shut"`:      "400 closed",
		leader + `,"settings":{"index.number_of_shards":2}`: "400 could override leader settings",
		leader + `,"settings":{"index.nonsense":2}`:         "400 index.nonsense",
		leader + `,"max_outstanding_read_requests":2`:       "400 max_outstanding_read_requests",
		leader + `,"max_read_request_size":"1gb"`:           "400 64mb",
		leader + `,"read_poll_timeout":"soon"`:              "400 must be a time",
		leader + `,"max_read_request_operation_count":0`:    "400 must be from 1",
		leader + `,"data_stream_name":"logs"`:               "400 backs no data stream",
	} {
		r := near.Do("PUT", "/b/_ccr/follow", "{"+body+"}")
		if fmt.Sprint(r.Status) != reason[:3] || !strings.Contains(r.Get("error.reason"), reason[4:]) {
			t.Errorf("%s: got %s, want %s", body, r.Body, reason)
		}
	}
	want(t, near.Do("PUT", "/taken/_ccr/follow", "{"+leader+"}"), 400, "error.type", "resource_already_exists_exception")
	want(t, near.Do("GET", "/b", ""), 404)
	want(t, far.Do("POST", "/_ccr/_leader/feed", `{"Index":"a","From":-5}`), 400)
}

func TestAFollowerKeepsItsDataUntilANewCopyIsWhole(t *testing.T) {
	t.Parallel()
	farOptions, nearOptions := server.Options{Data: t.TempDir()}, server.Options{Data: t.TempDir()}
	far, near := start(t, farOptions), start(t, nearOptions)
	line, random := newCable(t, far), rand.New(rand.NewPCG(2, 2))
	connect(near, line)
	far.Must("POST", "/a/_bulk", writes(random, 200))
	startFollowing(t, near, "")
	awaitSame(t, far, near)

	// Both ends restart, and the lease outlasts that.
	expect.Success(t, near.Close())
	far.Must("POST", "/a/_bulk", writes(random, 200))
	line.plug(nil)
	expect.Success(t, far.Close())
	far, near = start(t, farOptions), start(t, nearOptions)
	line.plug(far)
	awaitSame(t, far, near)
	want(t, near.Do("GET", "/b/_ccr/stats", ""), 200, firstShard+"file_copies", "0")

	line.setCut(true)
	awaitValue(t, near, "/b/_ccr/stats", firstShard+"read_exceptions.0.exception.type", "connect_transport_exception")
	had, _ := contents(near, "b")
	for range 5 {
		far.Must("POST", "/a/_bulk?refresh", writes(random, 200))
	}
	loseHistory(far, near)
	size := 0
	_, err := fmt.Sscan(far.Must("GET", "/a/_stats", "").Get("_all.primaries.store.size_in_bytes"), &size)
	expect.Success(t, err)
	line.cutAfter(size * 9 / 10)
	await(t, func() string {
		if left, _ := filepath.Glob(nearOptions.Data + "/indices/*/0.incoming/*"); len(left) == 0 || !line.isCut() {
			return "no copy has been cut short"
		}
		return ""
	})
	for range 2 {
		if has, _ := contents(near, "b"); !maps.Equal(has, had) {
			t.Fatal("the follower has changed, though its new copy is not whole")
		}
		expect.Success(t, near.Close())
		near = start(t, nearOptions)
	}
	line.setCut(false)
	awaitSame(t, far, near)
	far.Must("POST", "/a/_bulk", writes(random, 50))
	awaitSame(t, far, near)
	want(t, near.Do("GET", "/b/_ccr/stats", ""), 200, firstShard+"file_copies", "1", firstShard+"read_exceptions", "[]")
}

func TestAFollowerNoticesThatItsLeaderHasGone(t *testing.T) {
	t.Parallel()
	far, near, _ := pair(t)
	far.Must("PUT", "/a/_doc/old", `{"n":1}`)
	startFollowing(t, near, "")
	far.Must("DELETE", "/a", "")
	awaitValue(t, near, "/b/_ccr/stats", firstShard+"fatal_exception.reason", "~has been deleted")
	far.Must("PUT", "/a/_doc/new", `{"n":1}`)
	far.Must("PUT", "/a/_doc/newer", `{"n":1}`)
	awaitValue(t, near, "/b/_ccr/stats", firstShard+"fatal_exception.reason", "~has been replaced")
	near.Must("POST", "/b/_ccr/pause_follow", "")
	want(t, near.Do("POST", "/b/_ccr/resume_follow", ""), 400, "error.reason", "~has been replaced")
	near.Must("POST", "/b/_ccr/unfollow", "")
	if docs, _ := contents(near, "b"); len(docs) != 1 || docs["old"] == "" {
		t.Fatalf("got %v", docs)
	}
}

func TestAWriteThatTheLaterMappingRefusesComesInTheFiles(t *testing.T) {
	t.Parallel()
	far, near, line := pair(t)
	far.Must("PUT", "/a", `{"mappings":{"dynamic":false}}`)
	startFollowing(t, near, "")
	line.setCut(true) // unlike a pause, this ends the read that is under way at once
	far.Must("PUT", "/a/_doc/1", `{"n":1}`)
	far.Must("PUT", "/a/_doc/2", `{"n":"no number"}`)
	far.Must("PUT", "/a/_doc/3", `{"n":3}`)
	far.Must("PUT", "/a/_mapping", `{"properties":{"n":{"type":"long"}}}`)
	line.setCut(false)
	awaitSame(t, far, near)
	awaitValue(t, near, "/b/_ccr/stats", firstShard+"file_copies", "2")
}

func TestAFollowerCanBeFollowed(t *testing.T) {
	t.Parallel()
	far, middle, _ := pair(t)
	near, random := start(t, server.Options{}), rand.New(rand.NewPCG(3, 3))
	connect(near, newCable(t, middle))
	far.Must("POST", "/a/_bulk", writes(random, 50))
	middle.Must("PUT", "/a/_ccr/follow", `{"remote_cluster":"far","leader_index":"a"}`)
	startFollowing(t, near, "")
	far.Must("POST", "/a/_bulk", writes(random, 50))
	awaitSame(t, far, near)
}

func TestPatternsFollowNewIndicesAndDataStreams(t *testing.T) {
	t.Parallel()
	far, near, _ := pair(t)
	far.Must("PUT", "/app-old", "")
	far.Must("PUT", "/_index_template/events", `{"index_patterns":["app-events"],"data_stream":{}}`)
	near.Must("PUT", "/app-clash-copy", "")
	near.Must("PUT", "/_ccr/auto_follow/apps", `{"remote_cluster":"far","leader_index_patterns":["app-*"],"leader_index_exclusion_patterns":["*-tmp"],
		"follow_index_pattern":"{{leader_index}}-copy","settings":{"index.refresh_interval":"10ms"}}`)
	near.Must("POST", "/_ccr/auto_follow/apps/pause", "")
	want(t, near.Do("GET", "/_ccr/auto_follow", ""), 200, "patterns.0.name", "apps", "patterns.0.pattern.active", "false")
	for _, name := range []string{"app-events", "app-tmp", "app-clash", "other", "app-new"} {
		far.Must("POST", "/"+name+"/_doc", `{"@timestamp":"2026-01-01"}`)
	}
	far.Must("POST", "/app-events/_rollover", "")
	far.Must("POST", "/app-events/_doc", `{"@timestamp":"2026-01-02"}`)
	near.Must("POST", "/_ccr/auto_follow/apps/resume", "")
	awaitValue(t, near, "/app-events-copy/_count", "count", "2")
	awaitValue(t, near, "/app-new-copy/_count", "count", "1")
	awaitValue(t, near, "/_ccr/stats", "auto_follow_stats.recent_auto_follow_errors.0.leader_index", "apps:app-clash")
	want(t, near.Do("GET", "/_all/_ccr/info", ""), 200, "follower_indices.2.leader_index", "app-new", "follower_indices.3", "")
	want(t, near.Do("POST", "/app-events-copy/_doc", `{"@timestamp":"2026-01-03"}`), 403)

	// A follower that has been deleted is not made again, as the pass that finds the next index shows.
	near.Must("DELETE", "/app-new-copy", "")
	far.Must("POST", "/app-newer/_doc", `{}`)
	near.Must("POST", "/_ccr/auto_follow/apps/pause", "")
	near.Must("POST", "/_ccr/auto_follow/apps/resume", "")
	awaitValue(t, near, "/app-newer-copy/_count", "count", "1")
	want(t, near.Do("GET", "/app-new-copy", ""), 404)
	near.Must("DELETE", "/_ccr/auto_follow/apps", "")
	want(t, near.Do("GET", "/_ccr/auto_follow/apps", ""), 404, "error.type", "resource_not_found_exception")
}
