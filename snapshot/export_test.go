package snapshot

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

var products = []repository.Target{repository.OpenSearch, repository.Elasticsearch}

func TestAnExportKeepsEveryNumber(t *testing.T) {
	for _, target := range products {
		var contents []map[int]string
		for _, rules := range products {
			st, x := store.NewFolder(t.TempDir()), openIndex(t, Options{Shards: 3, Target: rules, Config: []byte(nestedBody)})
			for term := range int64(3) {
				x.churn(t, term+1)
			}
			for n := range testIDs {
				if id := fmt.Sprint(n); x.shardOf(id) == x.Shards[1] || n > 50 {
					x.write(t, engine.Action{ID: id, Verb: engine.Delete})
				}
			}
			m, err := Export(t.Context(), st, ExportOptions{Target: target, Resources: Resources{Memory: MinMemory}}, x.live(t, "x"))
			expect.Success(t, err)
			expectSameNumbers(t, x, expectContent(t, st, m, x.documents(t)))
			content, err := restored(t, st, m, Resources{})
			expect.Success(t, err)
			if contents = append(contents, content); strings.Contains(content[0], "_ignored") != (target == repository.Elasticsearch) {
				t.Errorf("an export for %s follows the other product's rules", target)
			}
		}
		if !maps.Equal(contents[0], contents[1]) {
			t.Errorf("the exports for %s differ", target)
		}
	}
}

func TestASnapshotKeepsTheRulesOfElasticsearch(t *testing.T) {
	built, m := buildInto(t, Options{Target: repository.Elasticsearch, Config: []byte(`{"settings":{"lifecycle.name":"logs"}}`)}, `{"_id":"1"}`)
	x, err := restoreShards(t, built, m, Resources{})
	expect.Success(t, err)
	x.churn(t, 2)
	st := store.NewFolder(t.TempDir())
	if y := expectContent(t, st, take(t, st, "", x), x.documents(t)); y.Current().Dialect() != x.Current().Dialect() {
		t.Errorf("the rules are those of %v", y.Current().Dialect())
	}
}

func TestAnExportRefusesBeforeItWrites(t *testing.T) {
	forElasticsearch := ExportOptions{Target: repository.Elasticsearch}
	for mention, c := range map[string]struct {
		config string
		opts   ExportOptions
	}{
		"index.replication.type": {`{"settings":{"replication.type":"SEGMENT"}}`, forElasticsearch},
		"disables _source":       {`{"mappings":{"_source":{"enabled":false}}}`, forElasticsearch},
		"take a snapshot":        {``, ExportOptions{Target: repository.Native}},
		"unknown target":         {``, ExportOptions{Target: "solr"}},
		"below the minimum":      {``, ExportOptions{Resources: Resources{Memory: 1}}},
		"Upper":                  {``, ExportOptions{Snapshot: "Upper"}},
	} {
		path := filepath.Join(t.TempDir(), "repo")
		_, err := Export(t.Context(), store.NewFolder(path), c.opts, openIndex(t, Options{Config: []byte(c.config)}).live(t, "x"))
		expect.Error(t, err, mention)
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s: the repository has been made", mention)
		}
	}
}

func TestAnExportLeavesOutTheSettingThatOnlyANodeKnows(t *testing.T) {
	live := openIndex(t, Options{}).live(t, "x")
	live.Config.Settings["index.replication.async"] = "true"
	m, err := Export(t.Context(), store.NewFolder(t.TempDir()), ExportOptions{}, live)
	expect.Success(t, err)
	if strings.Contains(string(m.Indices[0].Config), "async") {
		t.Errorf("got %s", m.Indices[0].Config)
	}
}
