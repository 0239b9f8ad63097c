package promote

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
)

func (f *fixture) has(path string, parts ...string) {
	f.Helper()
	got := f.do("GET", path, "")
	for _, part := range parts {
		if !strings.Contains(got, part) {
			f.Errorf("no %s in %s", part, got)
		}
	}
}

func TestTheLiveReplicasAreKept(t *testing.T) {
	everywhere(t, func(f *fixture) {
		f.do("PUT", "/NAME-old", `{"settings":{"number_of_replicas":2},"aliases":{"NAME":{}}}`)
		f.next(Options{})
		f.has("/NAME/_settings", `"number_of_replicas":"2"`)
		f.next(Options{NoSwap: true})
		f.do("PUT", "/NAME/_settings", `{"auto_expand_replicas":"0-3"}`)
		f.promote(Options{})
		f.has("/NAME/_settings", `"auto_expand_replicas":"0-3"`)
	})
}

func TestAChangedTypeIsRefusedOnlyIfInferred(t *testing.T) {
	everywhere(t, func(f *fixture) {
		f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{}},"mappings":{"properties":{"n":{"type":"long"},"parts.size":{"type":"keyword"}}}}`)
		f.build(plain, 2)
		f.refuses(Options{}, `"parts.size" is keyword there, and long in the build`, "--allow-type-change")
		f.hasIndices(1)
		f.promote(Options{AllowTypeChange: true})
		f.build(`{"mappings":{"properties":{"n":{"type":"keyword"}}}}`, 3)
		f.promote(Options{})
		f.serves("NAME", 3)
	})
}

func TestRoomIsCheckedFirst(t *testing.T) {
	t.Parallel()
	runOn(t, append(realServers(t), startNode(t, t.TempDir())), func(f *fixture) {
		// The disk is real, and the watermark leaves no room on it.
		proxy := f.proxy(func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if r.URL.Path != "/_cluster/settings" {
				pass.ServeHTTP(w, r)
				return
			}
			_, _ = fmt.Fprintf(w, `{"transient":{"%[1]s.high":"1pb","%[1]s.flood_stage":"1pb"}}`, "cluster.routing.allocation.disk.watermark")
		})
		proxy.Start()
		f.build(plain, 2)
		f.refuses(Options{Cluster: cluster.Options{URL: proxy.URL}}, "the cluster has 0 B", "--skip-disk-check")
		f.hasIndices(0)
		f.promote(Options{Cluster: cluster.Options{URL: proxy.URL}, SkipDiskCheck: true})
		f.next(Options{})
	})
}

func TestWatermarks(t *testing.T) {
	for w, want := range map[watermark]int64{{}: 0, {"90%", "-1"}: 1 << 40, {"0.5", ""}: 5 << 40, {"90%", "150GB"}: 150 << 30, {"2mb", "1b"}: 2 << 20} {
		if got := w.reserve(10 << 40); got != want {
			t.Errorf("%v reserves %d, want %d", w, got, want)
		}
	}
}

func TestRegistrations(t *testing.T) {
	for location, want := range map[string]registration{
		"/mnt/x":                {"fs", map[string]any{"location": "/mnt/x"}},
		"s3://builds":           {"s3", map[string]any{"bucket": "builds"}},
		"s3a://builds/a/b/":     {"s3", map[string]any{"bucket": "builds", "base_path": "a/b"}},
		"hdfs://name:8020/a/b/": {"hdfs", map[string]any{"uri": "hdfs://name:8020/", "path": "/a/b"}},
	} {
		got, err := registrationOf(location, map[string]string{"client": "other"})
		expect.Success(t, err)
		want.Settings["readonly"], want.Settings["client"] = true, "other"
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	_, err := registrationOf("hdfs:///a", nil)
	expect.Error(t, err, "--location")
	if _, err = registrationOf("s3://key:hunter2@builds/a", nil); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	_, err = registrationOf("/a", map[string]string{"readonly": "false"})
	expect.Error(t, err, "read-only")
}

func TestAnExistingRegistrationAndFurtherSettings(t *testing.T) {
	onNode(t, func(f *fixture) {
		f.build(plain, 2)
		f.refuses(Options{RepoName: f.name}, "cannot see snapshot", "404")
		f.do("PUT", "/_snapshot/NAME", `{"type":"fs","settings":{"readonly":true,"location":"`+f.store.String()+`"}}`)
		if result := f.promote(Options{RepoName: f.name}); result.Repository != f.name || strings.Count(f.do("GET", "/_snapshot", ""), f.store.String()) != 1 {
			f.Errorf("the result is %+v", result)
		}
		result := f.next(Options{RepoSettings: map[string]string{"compress": "true"}})
		f.has("/_snapshot/"+result.Repository, `"compress":"true"`)
	})
}

func TestAForgottenConfigIsRefused(t *testing.T) {
	everywhere(t, func(f *fixture) {
		f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{}},"settings":{"analysis":{"analyzer":{"default":{"type":"english"}}}},
			"mappings":{"_source":{"excludes":["n"]},"properties":{"parts.size":{"type":"text","analyzer":"english"}}}}`)
		f.build(plain, 2)
		f.refuses(Options{}, "is text analysed by english there", "_source leaves fields out", "a default analyzer")
		f.build(`{"settings":{"analysis":{"analyzer":{"default":{"type":"simple"}}}},"mappings":{"_source":{"excludes":["n"]},"properties":{"parts.size":{"type":"text"}}}}`, 2)
		f.promote(Options{DryRun: true})
	})
}

func TestALostRoutingIsRefused(t *testing.T) {
	everywhere(t, func(f *fixture) {
		const shards = `{"settings":{"number_of_shards":2,"number_of_replicas":0}}`
		f.routingKey = "r"
		for range 2 {
			f.build(shards, 2)
			f.promote(Options{})
		}
		f.routingKey = ""
		f.build(shards, 3)
		f.refuses(Options{}, "--routing-field", "--allow-unrouted")
		f.serves("NAME", 2)
		f.promote(Options{AllowUnrouted: true})
		f.serves("NAME", 3)
	})
}

func TestARollbackKeepsWhatWasChangedByHand(t *testing.T) {
	everywhere(t, func(f *fixture) {
		upTo := func(n string) string { return `{"filter":{"range":{"n":{"lte":` + n + `}}}}` }
		f.build(`{"aliases":{"NAME-hand":{},"NAME-gone":{},"NAME-built":`+upTo("1")+`}}`, 5)
		f.promote(Options{})
		f.build(`{"aliases":{"NAME-built":`+upTo("2")+`}}`, 4)
		index := f.promote(Options{}).Indices[0].Name
		f.do("PUT", "/"+index+"/_alias/NAME-hand", upTo("0"))
		f.do("DELETE", "/"+index+"/_alias/NAME-gone", "")
		f.promote(Options{Rollback: true})
		f.serves("NAME", 5)
		f.serves("NAME-hand", 1)
		f.serves("NAME-built", 2)
		if aliases := f.do("GET", "/NAME/_alias", ""); strings.Contains(aliases, "-gone") {
			f.Errorf("the aliases are %s", aliases)
		}
	})
}
