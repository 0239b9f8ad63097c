package settings

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/meta"
)

func update(s *meta.State, body string) error {
	u, err := Parse([]byte(body))
	if err != nil {
		return err
	}
	return u.Apply(s)
}

func TestAWildcardResetsOnlyOlderValuesOfItsKind(t *testing.T) {
	s := &meta.State{}
	for _, body := range []string{
		`{"persistent": {"search": {"max_buckets": 5}}, "transient": {"search.max_buckets": 7, "search.max_keep_alive": "1h", "cluster.metadata.owner": "me"}}`,
		`{"transient": {"search.allow_expensive_queries": false, "search.*": null}}`,
	} {
		if err := update(s, body); err != nil {
			t.Fatal(err)
		}
	}
	want := []map[string]any{{"search.max_buckets": "5"}, {"search.allow_expensive_queries": "false", "cluster.metadata.owner": "me"}}
	if diff := cmp.Diff(want, []map[string]any{s.Persistent, s.Transient}); diff != "" {
		t.Error(diff)
	}
	if defaults := Defaults(s); defaults["search.max_buckets"] != nil || defaults[maxKeepAlive] != "24h" {
		t.Errorf("the defaults are %v", defaults)
	}
}

func TestBadUpdatesAreRefusedByName(t *testing.T) {
	for body, want := range map[string]string{
		`{}`:                "no settings to update",
		`{"permanent": {}}`: "[permanent] is unknown",
		`{"transient": {"search.nothing": null}}`:                                                           "transient setting [search.nothing]",
		`{"persistent": {"cluster.metadata.*": "a"}}`:                                                       "persistent setting [cluster.metadata.*]",
		`{"transient": {"search.max_buckets": -1}}`:                                                         "[search.max_buckets]: must be an integer >= 0",
		`{"transient": {"search.max_buckets": [1]}}`:                                                        "must be a string",
		`{"transient": {"search.max_buckets": 1, "search": {"max_buckets": 2}}}`:                            "twice",
		`{"transient": {"action.auto_create_index": "a*,-"}}`:                                               "list of index patterns",
		`{"transient": {"action.destructive_requires_name": "yes"}}`:                                        "[true] or [false]",
		`{"transient": {"cluster.routing.allocation.disk.watermark.flood_stage": 95}}`:                      "share in use",
		`{"transient": {"cluster.routing.allocation.awareness.attributes": "zone"}}`:                        "[cluster.routing.allocation.awareness.attributes], not",
		`{"transient": {"cluster.routing.allocation.exclude._rack": ["r1"]}}`:                               "start with _ are [_id,",
		`{"transient": {"cluster.routing.allocation.total_shards_per_node": -2}}`:                           ">= -1",
		`{"transient": {"search.max_keep_alive": "5"}}`:                                                     "units",
		`{"transient": {"search.max_keep_alive": "1m"}}`:                                                    "(5m > 1m)",
		`{"transient": {"search.max_keep_alive": "9d"}, "persistent": {"search.default_keep_alive": "2d"}}`: "(2d > 24h)",
	} {
		if err := update(&meta.State{}, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, not %q", body, err, want)
		}
	}
}

func TestEachDefaultPassesItsCheck(t *testing.T) {
	for _, s := range known {
		if err := s.check(s.fallback); err != nil {
			t.Errorf("%s: %v", s.key, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"persistent": {"search": {"max_buckets": 5, "*": null}}, "transient": {"cluster.metadata.a": true}}`)
	f.Fuzz(func(t *testing.T, body string) {
		s := &meta.State{}
		if update(s, body) != nil {
			return
		}
		for _, stored := range []map[string]any{s.Persistent, s.Transient} {
			for key, value := range stored {
				if s, found := lookUp(key); !found || s.check(value.(string)) != nil {
					t.Errorf("%s = %v was stored", key, value)
				}
			}
		}
	})
}

func TestATransientSecretCannotStandInForAPersistentOne(t *testing.T) {
	s := &meta.State{}
	for _, step := range []struct {
		body    string
		refused bool
	}{
		{`{"persistent": {"cluster.remote.a": {"seeds": "127.0.0.1:1", "credentials": "id:secret"}}}`, false},
		{`{"transient": {"cluster.remote.a": {"seeds": "127.0.0.1:2", "credentials": "id:other"}}}`, false},
		{`{"transient": {"cluster.remote.a.credentials": null}}`, true},
		{`{"transient": {"cluster.remote.a.*": null}}`, false},
	} {
		next := &meta.State{Persistent: s.Persistent, Transient: s.Transient}
		if err := update(next, step.body); (err != nil) != step.refused {
			t.Fatalf("%s: %v", step.body, err)
		} else if err == nil {
			s = next
		}
	}
}
