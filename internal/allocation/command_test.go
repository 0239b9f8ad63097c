package allocation

import (
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
)

// order gives a command such as "move a b" for the shard of x, and checks a part of its refusal, or with "" that there is none.
func (w *world) order(command, want string) {
	w.Helper()
	words := strings.Fields(command)
	c := Command{Kind: words[0], Index: w.Indices["x"], Node: w.Members[words[1]], To: w.Members[words[len(words)-1]]}
	if refusal := c.Apply(w.State, w.now); (refusal == nil) != (want == "") || refusal != nil && !strings.Contains(refusal.Reason, want) {
		w.Fatalf("%s: got %+v, want %q", command, refusal, want)
	}
}

func TestCommandsKeepTheLastCopy(t *testing.T) {
	w := newWorld(t, "a", "b", "c")
	w.put("x", `"number_of_replicas":1`)
	w.want("a:1 b:1")
	w.Transient[EnableSetting] = "none"
	w.order("move a b", "has a copy of the shard already")
	w.order("move c a", "no active copy")
	w.order("allocate_replica c", "assigned already")
	w.order("allocate_empty_primary c", "assigned already")
	w.order("cancel a", "allow_primary")
	w.order("move b c", "")
	w.order("move a c", "moving already")
	w.order("cancel c", "")
	w.want("a:1 b:1")
	w.Members["b"].Left = w.now
	w.order("allocate_replica c", "")
	w.want("a:1 c:1")
	w.Members["c"].Left = w.now
	w.want("a:1")
	w.Members["a"].Left, w.Members["c"].Left = w.now, time.Time{}
	w.order("cancel c", "may be needed")
	w.order("allocate_replica c", "not active")
}

func TestANewHistoryHasANewCopyAndALaterTerm(t *testing.T) {
	w := newWorld(t, "a", "b", "c")
	w.put("x", `"number_of_replicas":0`)
	w.want("a:1")
	w.Members["a"].Left = w.now
	was := *w.Placement("x", 0)
	w.order("allocate_empty_primary b", "")
	w.Members["b"].Left = w.now // before it has made the copy
	Step(w.State, w.now)
	if p := w.Placement("x", 0); p.History == "" || p.Term <= was.Term || p.Version <= was.Version || len(p.Copies) != 1 || p.On("c") != p.Primary {
		t.Errorf("%+v has followed %+v", p, was)
	}
}

func TestARetryEndsThePauseAfterAFailure(t *testing.T) {
	w := newWorld(t, "a", "b")
	x := w.put("x", `"number_of_replicas":1`)
	w.want("a:1 b:1")
	p := *w.Placement("x", 0)
	p.Failures = map[string]meta.Failure{"b": {Copy: p.On("b"), At: w.now, Count: 5}}
	w.Place("x", 0, p)
	w.want("a:1")
	if refusal := Explain(w.State, x, 0, w.now)["b"]; refusal.Decider != "max_retry" {
		t.Errorf("got %+v", refusal)
	}
	RetryFailed(w.State)
	w.want("a:1 b:1")
}

func TestRebalancingWaitsForWhatItIsTold(t *testing.T) {
	w := newWorld(t, "a")
	w.put("y", `"number_of_replicas":0,"number_of_shards":4`)
	w.want("a:4")
	w.join("b")
	x := w.put("x", `"number_of_replicas":0,"routing.allocation.require.zone":"b"`)
	w.Transient[RebalanceSetting] = "none"
	w.want("a:4 b:1")
	if refusal, better := ExplainBalance(w.State, w.Indices["y"], 0, w.Placement("y", 0).Primary, w.now); refusal.Decider != "enable" || !better["b"] {
		t.Errorf("got %+v and %v", refusal, better)
	}
	clear(w.Transient)
	w.Members["b"].Left = w.now
	w.join("c")
	w.want("a:4")
	x.Closed = true // which would never recover
	w.want("a:2 c:2")
	x.Closed, w.Transient[SettledSetting] = false, "always"
	w.join("d")
	if counts := w.settle(); counts["d"] != 1 {
		t.Errorf("got %v", counts)
	}
}
