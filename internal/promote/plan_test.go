package promote

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// restoredNames lets the cases write A1 for the first restored copy of index a.
var restoredNames = strings.NewReplacer(
	"A1", "a-20270101t000000-111111", "A2", "a-20270102t000000-222222",
	"B1", "b-20270101t000000-111111", "B2", "b-20270102t000000-222222",
)

func table(t *testing.T, text string) (table aliasTable) {
	t.Helper()
	expect.Success(t, json.Unmarshal([]byte(restoredNames.Replace(text)), &table))
	return table
}

func TestPlan(t *testing.T) {
	for name, c := range map[string]struct {
		now, to         string // the alias that moves is x
		exact, consent  bool
		add, remove, no string
	}{
		"inherits": {
			now: `{"old":{"x":{"is_write_index":true},"y":{"filter":{"term":{"t":1}}},"all":{}},"other":{"all":{}}}`,
			to:  `{"A2":{"x":{},"y":{"index_routing":"1"}}}`,
			add: `{"A2":{"all":{},"x":{"is_write_index":true},"y":{"filter":{"term":{"t":1}},"index_routing":"1"}}}`, remove: "old",
		},
		"config aliases leave only earlier copies": {
			now: `{"A1":{"y":{}},"B1":{"y":{}},"a":{"y":{}}}`, to: `{"A2":{"x":{},"y":{}}}`,
			add: `{"A2":{"x":{},"y":{}}}`, remove: "A1",
		},
		"pairs several indices by source": {
			now: `{"A1":{"x":{"is_write_index":true},"y":{}},"B1":{"x":{},"z":{}}}`, to: `{"A2":{"x":{}},"B2":{"x":{}}}`,
			add: `{"A2":{"x":{"is_write_index":true},"y":{}},"B2":{"x":{},"z":{}}}`, remove: "A1 B1",
		},
		"two become one": {
			now: `{"p":{"x":{"is_write_index":true}},"q":{"x":{"is_write_index":false}}}`, to: `{"A2":{"x":{}}}`,
			add: `{"A2":{"x":{"is_write_index":true}}}`, remove: "p q",
		},
		"already done": {now: `{"A2":{"x":{"is_write_index":true}}}`, to: `{"A2":{"x":{}}}`, add: `{}`},
		"replaces an index": {
			now: `{"x":{"y":{}}}`, to: `{"A2":{"x":{}}}`, consent: true, add: `{"A2":{"x":{},"y":{}}}`,
		},
		"rolls back": {
			now: `{"A2":{"x":{"index_routing":"1"},"new":{}},"A1":{}}`, to: `{"A1":{"x":{}}}`, exact: true,
			add: `{"A1":{"new":{},"x":{}}}`, remove: "A2",
		},
		"needs consent":            {now: `{"x":{}}`, to: `{"A2":{"x":{}}}`, no: "consent"},
		"needs it for config too":  {now: `{"y":{}}`, to: `{"A2":{"x":{},"y":{}}}`, no: "consent"},
		"refuses to merge filters": {now: `{"p":{"x":{"filter":{"a":1}}},"q":{"x":{}}}`, to: `{"A2":{"x":{}}}`, no: "different filters"},
		"refuses two write indices": {
			now: `{"other":{"y":{"is_write_index":true}}}`, to: `{"A2":{"x":{},"y":{"is_write_index":true}}}`, no: "one write index",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := planMoves(table(t, c.now), []move{{alias: "x", to: table(t, c.to), exact: c.exact}}, c.consent)
			if c.no != "" {
				expect.Error(t, err, c.no)
				return
			}
			expect.Success(t, err)
			add, _ := json.Marshal(p.add)
			remove := strings.Join(keys(p.remove), " ")
			if string(add) != restoredNames.Replace(c.add) || remove != restoredNames.Replace(c.remove) || c.consent != (len(p.drop) > 0) {
				t.Errorf("adds %s, removes from %q and drops %q", add, remove, p.drop)
			}
		})
	}
}

func TestRestoredNames(t *testing.T) {
	m := &repository.Manifest{UUID: "u", Time: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)}
	name := restoredName(m, "logs-2", "logs")
	if sourceOf(name) != "logs-2" || sourceOf(name+"-3") != "logs-2" || name == restoredName(m, "logs-2", "staging") {
		t.Errorf("%s is of %s", name, sourceOf(name))
	}
	expect.Success(t, names.CheckIndex(restoredName(m, "x"+strings.Repeat("é", 127), "x")+"-100"))
}

func TestCheckServer(t *testing.T) {
	m := &repository.Manifest{Target: repository.OpenSearch}
	for _, version := range []string{"2.18.0", "2.19.1-SNAPSHOT", "3.0.0", ""} {
		expect.Success(t, checkServer(m, cluster.Info{Product: "opensearch", Version: version}))
	}
	expect.Error(t, checkServer(m, cluster.Info{Product: "opensearch", Version: "2.9.0"}), "needs opensearch 2.18")
	newer := &repository.Manifest{Target: "opensearch-3.4.0"}
	expect.Success(t, checkServer(newer, cluster.Info{Product: "opensearch", Version: "3.3.0"}))
	expect.Error(t, checkServer(m, cluster.Info{Product: "opensearch", Version: "3.3.0"}), "upgrade it to 3.3.1")
	expect.Error(t, checkServer(newer, cluster.Info{Product: "opensearch", Version: "3.2.0"}), "needs opensearch 3.3")
	expect.Error(t, checkServer(m, cluster.Info{Product: "elasticsearch", Version: "9.1.4"}), "--target elasticsearch")
}
