//go:build servers

package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/snapshot"
)

// orderConfig returns a create-index body for [order] documents. Each argument is more members, or none.
func orderConfig(settings, mappings string) []byte {
	return fmt.Appendf(nil, `{"settings":{%s"number_of_replicas":0},"mappings":{%s"properties":{
		"tenant":{"type":"keyword"},"note":{"type":"text"},"revision":{"type":"long"},
		"lines":{"type":"nested","properties":{"item":{"type":"keyword"},"count":{"type":"integer"}}}}}}`, settings, mappings)
}

func tenant(n int) string {
	return []string{"acme", "café", "😀", "7", "a b", "x/y?z", "initech"}[n%7]
}

// order returns a document with nested lines and an unmapped field.
func order(r *rand.Rand, n, revision int) document {
	lines := repeat(r.IntN(4), func() string {
		return fmt.Sprintf(`{"item":"item-%d","count":%d}`, r.IntN(50), r.IntN(9))
	})
	return newDocument(someID(n), fmt.Sprintf(`{"tenant":%q,"revision":%d,"note":%q,"lines":[%s],"paid":%t}`,
		tenant(n), revision, prose(r, r.IntN(40)), strings.Join(lines, ","), r.IntN(2) == 0))
}

func orders(count int) (docs []document) {
	r := newRand(count)
	for n := range count {
		docs = append(docs, order(r, n, 1))
	}
	return docs
}

func TestEmptyShards(t *testing.T) {
	run(t, func(t trial) {
		p := t.check(orders(3), snapshot.Options{Config: orderConfig("", ""), Shards: 5})
		if len(p.built.Shards) != 5 {
			t.Errorf("%d shards, want 5", len(p.built.Shards))
		}
	})
}

func TestEmptyIndex(t *testing.T) {
	run(t, func(t trial) { t.check(nil, snapshot.Options{Config: orderConfig("", ""), Shards: 2}) })
}

func TestBestCompression(t *testing.T) {
	run(t, func(t trial) {
		docs := append(orders(5000), newDocument("long", fmt.Sprintf(`{"note":%q}`, prose(newRand(1), 250_000))))
		t.check(docs, snapshot.Options{Config: orderConfig(`"codec":"best_compression",`, "")})
	})
}

func TestCustomRouting(t *testing.T) {
	run(t, func(t trial) {
		docs := orders(600)
		for n := range docs {
			switch d := &docs[n]; n % 3 {
			case 0:
				d.routing, d.record.Routing = tenant(n), tenant(n)
			case 1:
				d.routing, d.record.Source = tenant(n), fmt.Appendf(nil, `{"_routing":%q,%s`, tenant(n), d.source[1:])
			}
		}
		t.check(docs, snapshot.Options{Config: orderConfig(`"number_of_routing_shards":30,`, ""), Shards: 3})
	})
}

// shardsOf returns how many shards of the restored index hold documents of a tenant.
func (p *pair) shardsOf(tenant string) int {
	var reply struct {
		Hits struct {
			Hits []struct {
				Shard string `json:"_shard"`
			}
		}
	}
	p.do("POST", "/"+p.ours+"/_search?filter_path=hits.hits._shard",
		object{"query": object{"term": object{"tenant": tenant}}, "explain": true, "size": 200}, &reply)
	shards := map[string]bool{}
	for _, hit := range reply.Hits.Hits {
		shards[hit.Shard] = true
	}
	return len(shards)
}

func TestRoutingPartitions(t *testing.T) {
	run(t, func(t trial) {
		docs := orders(600)
		for n := range docs {
			docs[n].routing = tenant(n)
		}
		config := orderConfig(`"number_of_shards":4,"routing_partition_size":3,`, `"_routing":{"required":true},`)
		p := t.check(docs, snapshot.Options{Config: config, RoutingField: "tenant"})
		if got := p.shardsOf("acme"); got != 3 {
			t.Errorf("a tenant is on %d shards, want 3", got)
		}
	})
}

func TestSpreadStrategy(t *testing.T) {
	run(t, func(t trial) {
		const shards, shardsPerKey = 5, 2
		table, err := routing.NewTable(shards, 0, 0)
		if err != nil {
			t.Fatal(err)
		}
		strategy, err := routing.NewStrategy("spread", table, shardsPerKey)
		if err != nil {
			t.Fatal(err)
		}
		docs := orders(700)
		for n := range docs {
			docs[n].routing = string(strategy.Routing([]byte(docs[n].id), []byte(tenant(n))))
		}
		p := t.pair(t.build(docs, snapshot.Options{Config: orderConfig("", ""), Shards: shards,
			RoutingField: "tenant", RoutingStrategy: "spread", ShardsPerKey: shardsPerKey}), 0, docs)
		for n := range 7 {
			var reply struct {
				Count  int
				Shards struct{ Total int } `json:"_shards"`
			}
			t.do("POST", "/"+p.ours+"/_count?routing="+strings.Join(strategy.SearchRouting(tenant(n)), ","),
				object{"query": object{"term": object{"tenant": tenant(n)}}}, &reply)
			if held := p.shardsOf(tenant(n)); reply.Count != 100 || reply.Shards.Total != shardsPerKey || held != shardsPerKey {
				t.Errorf("%s is on %d shards, and its routing finds %d documents on %d", tenant(n), held, reply.Count, reply.Shards.Total)
			}
		}
		p.compare()
	})
}

// Each index infers its own mapping.
func TestSeveralIndices(t *testing.T) {
	run(t, func(t trial) {
		var docs []document
		byIndex := map[string][]document{}
		for n := range 300 {
			index := []string{"built", "numbers", "words"}[n%3]
			d := newDocument(someID(n/3), fmt.Sprintf(`{"value":%s}`, []string{"true", fmt.Sprint(n), `"some words"`}[n%3]))
			if index != "built" {
				d.record.Source = fmt.Appendf(nil, `{"_index":%q,%s`, index, d.source[1:])
			}
			docs, byIndex[index] = append(docs, d), append(byIndex[index], d)
		}
		manifest := t.build(docs, snapshot.Options{})
		if len(manifest.Indices) != len(byIndex) {
			t.Fatalf("%d indices, want %d", len(manifest.Indices), len(byIndex))
		}
		for i, index := range manifest.Indices {
			t.pair(manifest, i, byIndex[index.Name]).compare()
		}
	})
}

func TestFurtherSnapshot(t *testing.T) {
	run(t, func(t trial) {
		older, newer := orders(100), orders(200)
		first := t.build(older, snapshot.Options{Config: orderConfig("", "")})
		second := t.build(newer, snapshot.Options{Shards: 2})
		t.pair(first, 0, older).compare()
		t.pair(second, 0, newer).compare()
	})
}

// revisions returns many revisions of some orders, shuffled, and the one of each that wins.
func revisions(count int, byVersion bool) (docs, winners []document) {
	r := newRand(count)
	best := map[string]document{}
	for range count {
		revision := 1 + r.IntN(5)
		d := order(r, r.IntN(count/2), revision)
		if byVersion {
			d.version = int64(revision)
		}
		if d.version >= best[d.id].version {
			best[d.id] = d
		}
		docs = append(docs, d)
	}
	// Something that only a superseded document has must leave no trace in the index.
	lost := newDocument(docs[0].id, `{"revision":1,"note":"superseded","lines":[{"item":"superseded"}]}`)
	for _, id := range sortedKeys(best) {
		winners = append(winners, best[id])
	}
	return slices.Insert(docs, 0, lost), winners
}

func TestDuplicates(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		count int
		opts  snapshot.Options
	}{
		"last wins":            {1000, snapshot.Options{Shards: 2}},
		"highest version wins": {1000, snapshot.Options{VersionField: "revision"}},
		"tiny memory budget":   {30_000, snapshot.Options{VersionField: "revision", Shards: 2, Memory: snapshot.MinMemory}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t trial) {
				docs, winners := revisions(c.count, c.opts.VersionField != "")
				c.opts.Config = orderConfig("", "")
				manifest := t.build(docs, c.opts)
				if int(manifest.Read) != len(docs) || int(manifest.Superseded) != len(docs)-len(winners) {
					t.Errorf("read %d and superseded %d, want %d and %d", manifest.Read, manifest.Superseded, len(docs), len(docs)-len(winners))
				}
				t.pair(manifest, 0, winners).compare()
			})
		})
	}
}
