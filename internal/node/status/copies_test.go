package status

import (
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/replication"
)

func TestPlacementsShowAsTheServersCopies(t *testing.T) {
	config, err := meta.ParseConfig([]byte(`{"settings":{"routing.allocation.exclude._id":"drained"}}`), mapping.Options{})
	expect.Success(t, err)
	state := new(meta.State).Clone()
	for _, id := range strings.Fields("a b c drained away") {
		state.Members[id] = &meta.Member{ID: id, Name: id}
	}
	state.Members["away"].Left = time.Now()
	// A copy is its node's name. The first is the primary, and one with ? is not in sync.
	for _, c := range []struct {
		copies string
		rest   meta.Placement
		want   string
	}{
		{"a b", meta.Placement{}, "green STARTED STARTED"},
		{"a b?", meta.Placement{}, "yellow STARTED INITIALIZING"},
		{"a", meta.Placement{Origin: new(meta.Origin)}, "yellow INITIALIZING INDEX_CREATED"},
		{"", meta.Placement{Origin: new(meta.Origin)}, "red INDEX_CREATED INDEX_CREATED"},
		{"a away", meta.Placement{}, "yellow STARTED NODE_LEFT(delayed)"},
		{"away b?", meta.Placement{}, "red NODE_LEFT PRIMARY_FAILED"},
		{"a b?", meta.Placement{Failures: map[string]meta.Failure{"a": {Copy: "a"}}}, "red ALLOCATION_FAILED PRIMARY_FAILED"},
		{"a b c?", meta.Placement{Leaving: "b"}, "green STARTED RELOCATING>c"},
		{"drained b c", meta.Placement{}, "green RELOCATING>c STARTED"},
		{"drained b", meta.Placement{}, "green STARTED STARTED"},
		{"drained b away?", meta.Placement{}, "green STARTED STARTED"},
	} {
		p := c.rest
		for i, word := range strings.Fields(c.copies) {
			name, behind := strings.CutSuffix(word, "?")
			if p.Copies = append(p.Copies, replication.ID(name)); !behind {
				p.InSync = append(p.InSync, replication.ID(name))
			}
			if i == 0 {
				p.Primary = p.Copies[0]
			}
		}
		x := Index{Index: &meta.Index{UUID: "x", Config: config}, Replicas: 1}
		state.Placements["x"] = []meta.Placement{p}
		x.inCluster(state)
		got := HealthOf(x.Shards...).Color.String()
		for _, one := range CopiesOf(x) {
			switch {
			case one.Target != nil:
				got += " " + one.State + ">" + one.Target.Node.Name
			case one.Node != nil:
				got += " " + one.State
			case one.Loss.Delayed:
				got += " " + one.Loss.Reason + "(delayed)"
			default:
				got += " " + one.Loss.Reason
			}
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.copies, got, c.want)
		}
	}
}
