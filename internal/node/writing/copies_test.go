package writing

import (
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

func TestAReplicaThatDropsOutOfAWriteHasFailed(t *testing.T) {
	config, err := meta.ParseConfig([]byte(`{"settings":{"number_of_replicas":1}}`), mapping.Options{})
	expect.Success(t, err)
	s := &share{id: shards.ID{Index: "u"}, index: &meta.Index{Name: "x", UUID: "u", Config: config}}
	// A state's nodes are named by letters: those that have copies, those in sync, and those that are gone.
	stateOf := func(text string) *meta.State {
		state, p, lists := new(meta.State).Clone(), meta.Placement{}, strings.Split(text, "/")
		for _, node := range []string{"a", "b", "c"} {
			if state.Members[node] = (&meta.Member{ID: node, Name: node}); strings.Contains(lists[2], node) {
				state.Members[node].Left = time.Now()
			}
			for i, ids := range []*[]replication.ID{&p.Copies, &p.InSync} {
				if strings.Contains(lists[i], node) {
					*ids = append(*ids, replication.ID(node+"/1"))
				}
			}
		}
		state.Placements["u"] = []meta.Placement{p}
		return state
	}
	for _, c := range []struct {
		before, after, failed string
		successful            int16
	}{
		{"ab/ab/", "ab/ab/", "", 2},
		{"ab/ab/", "ab/a/", "b", 1},
		{"ab/ab/", "a/a/b", "b", 1},
		{"ab/ab/b", "ab/a/b", "", 1}, // as it was known to be away
		{"ab/a/", "ab/a/", "", 1},
		{"abc/ab/", "ac/ac/", "", 2}, // as it has moved
	} {
		got, failed := s.copiesAfter(stateOf(c.before), stateOf(c.after)), ""
		for i := 0; got.Failed != nil && i < len(*got.Failed); i++ {
			failed += (*got.Failed)[i].Node
		}
		if got.Total != 2 || got.Successful != c.successful || failed != c.failed {
			t.Errorf("%+v: got %+v, with %q failed", c, got, failed)
		}
	}
}
