package backup

import (
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// clusterWith returns the service of the node a, and a state that has the nodes a and b, and a job.
func clusterWith(j *meta.Job) (*Service, *meta.State) {
	state := new(meta.State).Clone()
	state.Members["a"], state.Members["b"] = &meta.Member{ID: "a", Name: "a"}, &meta.Member{ID: "b", Name: "b"}
	j.ID, j.Repository, j.Manifest = "job", "r", &repository.Manifest{Snapshot: "s"}
	state.Jobs[j.ID] = j
	return New(&node.Node{Info: node.Info{ID: "a"}}), state
}

func TestASnapshotFailsWithItsNode(t *testing.T) {
	s, state := clusterWith(&meta.Job{Kind: meta.Taking, Node: "b"})
	if ended := s.settle(state); len(ended) > 0 {
		t.Fatalf("got %v", ended)
	}
	state.Members["b"].Left = time.Now()
	s.settle(state)
	expect.Error(t, errorOf(state.Jobs["job"]), "[r:s] the node [b]")

	s, state = clusterWith(&meta.Job{Kind: meta.Taking, Node: "a"}) // from before a restart
	s.settle(state)
	expect.Error(t, errorOf(state.Jobs["job"]), "[r:s] the node [a]")
}

func TestARestoredShardThatGoesWithItsNodeIsRestoredAgain(t *testing.T) {
	config, err := meta.ParseConfig([]byte(`{"settings":{"number_of_shards":2}}`), mapping.Options{})
	expect.Success(t, err)
	s, state := clusterWith(&meta.Job{Kind: meta.Restoring, Indices: []*meta.Index{{Name: "x", UUID: "u", Closed: true, Config: config}}})
	finish := func(node string) {
		allocation.Step(state, time.Now())
		for i := range state.Placements["u"] {
			if p := &state.Placements["u"][i]; p.On(node) != "" {
				p.Origin = nil
			}
		}
	}
	finish("b")
	state.Members["b"].Left = time.Now()
	if s.settle(state); state.Indices["x"] != nil {
		t.Fatal("half an index has been added")
	}
	finish("a")
	if s.settle(state); state.Indices["x"] == nil || state.Indices["x"].Closed || len(state.Jobs) > 0 {
		t.Errorf("the indices are %v, and the jobs %v", state.Indices, state.Jobs)
	}
}

func TestARestoreIsTriedAsOftenAsItsIndexSays(t *testing.T) {
	for settings, most := range map[string]int{``: MaxAttempts, `"allocation.max_retries":0`: 1, `"allocation.max_retries":9`: 9} {
		config, err := meta.ParseConfig([]byte(`{"settings":{`+settings+`}}`), mapping.Options{})
		expect.Success(t, err)
		s, state := clusterWith(&meta.Job{Kind: meta.Restoring, Indices: []*meta.Index{{Name: "x", UUID: "u", Closed: true, Config: config}}})
		allocation.Step(state, time.Now())
		for failures := most - 1; failures <= most; failures++ {
			state.Placements["u"][0].Failures = map[string]meta.Failure{"b": {At: time.Now(), Count: failures}}
			if ended := s.settle(state); (len(ended) > 0) != (failures == most) {
				t.Errorf("%s: %d failures give %v", settings, failures, ended)
			}
		}
	}
}
