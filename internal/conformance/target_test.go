//go:build servers

package conformance

import (
	"fmt"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// target is the server's own version, which every other test builds for.
func (t trial) target() repository.Target {
	return repository.Target(t.server.Product).WithVersion(t.server.Version)
}

// TestOlderTargets restores what was built for an earlier version of the server.
func TestOlderTargets(t *testing.T) {
	run(t, func(t trial) {
		older := []repository.Target{t.target().Product()}
		if oracle.Full() {
			older = append(older, "opensearch-3.0", "opensearch-3.1", "opensearch-3.3", "elasticsearch-9.0")
		}
		for _, target := range older {
			if target.Product() == t.target().Product() && target.Layout().Format <= t.target().Layout().Format && target.Layout() != t.target().Layout() {
				t.check(corpus(t.T, "logs", 1500), snapshot.Options{Config: oracle.CorpusConfig(t, "logs"), Target: target})
			}
		}
	})
}

// TestSkipIndexes would fail at its writes if a field had a skip index where the server has none, or the reverse.
func TestSkipIndexes(t *testing.T) {
	run(t, func(t trial) {
		if !t.target().Layout().SkipIndexes {
			t.Skip("the server has no skip indexes")
		}
		fields := object{
			"@timestamp": object{"type": "date_nanos", "skip_list": false}, "plain": object{"type": "date"},
			"o":  object{"properties": object{"@timestamp": object{"type": "date"}}},
			"no": object{"type": "long", "skip_list": true, "doc_values": false}, "only": object{"type": "long", "skip_list": true, "index": false},
			"scaled_float": object{"type": "scaled_float", "scaling_factor": 10, "skip_list": true},
		}
		for _, kind := range []string{"date", "date_nanos", "byte", "short", "integer", "long", "unsigned_long", "half_float", "float", "double"} {
			fields[kind] = object{"type": kind, "skip_list": true}
		}
		var docs []document
		for i := range 20 {
			source := object{}
			for name := range fields {
				source[name] = []int{i, 100 - i}[:1+i%2]
			}
			source["o"] = object{"@timestamp": i}
			docs = append(docs, newDocument(fmt.Sprint(i), encode(source)))
		}
		t.check(docs, snapshot.Options{Config: []byte(encode(object{"mappings": object{"properties": fields}}))})
	})
}
