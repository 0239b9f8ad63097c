package allocation

import (
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
)

func TestAHigherPriorityGetsItsReplicasFirst(t *testing.T) {
	w := newWorld(t, "a")
	w.put("x", `"number_of_replicas":1,"priority":0`)
	w.put("y", `"number_of_replicas":1`)
	w.put("z", `"number_of_replicas":1,"priority":2`)
	w.want("a:3")
	w.join("b")
	w.Transient[RecoveriesSetting] = "1"
	for i, name := range []string{"z", "y", "x"} {
		w.step()
		if copies := len(w.Placement("x", 0).Copies) + len(w.Placement("y", 0).Copies) + len(w.Placement("z", 0).Copies); copies != 4+i || w.Placement(name, 0).On("b") == "" {
			t.Fatalf("%s is not next: %+v", name, w.Placements)
		}
	}
}

func TestANodeIsTriedAsOftenAsTheIndexSays(t *testing.T) {
	w := newWorld(t, "a", "b")
	x := w.put("x", `"number_of_replicas":1,"allocation.max_retries":2`)
	w.want("a:1 b:1")
	for count, want := range []string{"a:1 b:1", "a:1"} {
		p := *w.Placement("x", 0)
		p.Failures = map[string]meta.Failure{"b": {Copy: p.On("b"), At: w.now, Count: count + 1}}
		w.Place("x", 0, p)
		w.now = w.now.Add(time.Hour)
		w.want(want)
	}
	if refusal := Explain(w.State, x, 0, w.now)["b"]; refusal.Decider != "max_retry" || refusal.Passing {
		t.Errorf("got %+v", refusal)
	}
	RetryFailed(w.State)
	w.want("a:1 b:1")
}

func TestALowerLimitMovesWhatIsAboveIt(t *testing.T) {
	w := newWorld(t, "a", "b")
	w.Transient[RebalanceSetting] = "none"
	w.put("x", `"number_of_shards":6,"number_of_replicas":1`)
	w.want("a:6 b:6")
	x := w.put("x", `"number_of_shards":6,"number_of_replicas":1,"routing.allocation.total_shards_per_node":5`)
	w.want("a:6 b:6") // with nowhere to go
	if refusal := ExplainLeaving(w.State, x, 0, "a", w.now); refusal == nil || refusal.Decider != "shards_limit" {
		t.Errorf("got %+v", refusal)
	}
	w.join("c")
	w.want("a:5 b:5 c:2")
	w.Transient["cluster.routing.allocation.total_shards_per_node"] = "4"
	w.want("a:4 b:4 c:4")
	if refusal := ExplainLeaving(w.State, x, 0, meta.NodeOf(w.Placement("x", 0).Primary), w.now); refusal != nil {
		t.Errorf("got %+v", refusal)
	}
}

func TestAClosedIndexKeepsTheCopyOfANodeThatIsAway(t *testing.T) {
	w := newWorld(t, "a", "b", "c")
	x := w.put("x", `"number_of_replicas":1`)
	w.want("a:1 b:1")
	x.Closed, w.Members["b"].Left, w.now = true, w.now, w.now.Add(time.Hour)
	Step(w.State, w.now)
	w.join("b")
	w.want("a:1 b:1")
}

func TestOldDataIsOfUseWhileAShardLacksACopy(t *testing.T) {
	w := newWorld(t, "a")
	x := w.put("x", `"number_of_replicas":1`)
	if w.want("a:1"); Complete(w.State, x, w.Placement("x", 0)) {
		t.Error("one of two copies is enough")
	}
	w.join("b")
	if w.want("a:1 b:1"); !Complete(w.State, x, w.Placement("x", 0)) {
		t.Error("two of two copies are not enough")
	}
}
