package writing

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// These stand in place of a number in [Options.ActiveCopies].
const (
	// AllCopies asks for the primary and every replica.
	AllCopies = -1
	// UsualCopies leaves the number to each index's setting.
	UsualCopies = -2
)

// CopiesOf returns how many copies of each of an index's shards a value of [Options.ActiveCopies] asks for.
func CopiesOf(state *meta.State, x *meta.Index, wanted int) int {
	text, _ := x.Config.Settings["index.write.wait_for_active_shards"].(string)
	switch {
	case wanted == AllCopies || wanted == UsualCopies && text == "all":
		return allocation.Wanted(state, x)
	case wanted == UsualCopies:
		wanted, _ = strconv.Atoi(cmp.Or(text, "1")) // it was checked when it was set
	}
	return wanted
}

// Copies says how many a shard should have, and how many of them have a write.
type Copies struct {
	Total, Successful int16
	// Failed, unless nil, lists the replicas that have left the set in sync instead of taking it.
	Failed *[]Failure
}

// Failure is a member of "failures" in a write's "_shards".
type Failure struct {
	Index   string         `json:"_index"`
	Shard   int            `json:"_shard"`
	Node    string         `json:"_node"`
	Reason  *failure.Error `json:"reason"`
	Status  string         `json:"status"`
	Primary bool           `json:"primary"`
}

// indexIn returns the share's index as a later state has it, if that does.
func (s *share) indexIn(state *meta.State) *meta.Index {
	if x := state.Indices[s.index.Name]; x != nil && x.UUID == s.index.UUID {
		return x
	}
	return s.index
}

// copiesAfter counts those of a write that has begun in one state, and has been acknowledged by another.
func (s *share) copiesAfter(before, state *meta.State) Copies {
	x := s.indexIn(state)
	copies := Copies{Total: int16(allocation.Wanted(state, x)), Successful: 1}
	was, p := before.Placement(s.id.Index, s.id.Shard), state.Placement(s.id.Index, s.id.Shard)
	if p == nil || x.Config.Settings[shards.AsyncSetting] == "true" {
		return copies
	}
	if copies.Successful = min(int16(len(p.InSync)), copies.Total); was == nil || was == p {
		return copies
	}
	var failed []Failure
	for _, id := range before.Serving(was) {
		moved := !slices.Contains(p.Copies, id) && state.Works(p, id)
		if p.IsInSync(id) || moved || int(copies.Successful)+len(failed) == int(copies.Total) {
			continue
		}
		node, why := meta.NodeOf(id), "it has not taken the write"
		if own := p.Failures[node]; own.Copy == id {
			why = own.Reason
		}
		reason := failure.New(http.StatusServiceUnavailable, "unavailable_shards_exception", "the copy on the node [%s] is no longer in sync: %s", before.Members[node].Name, why)
		failed = append(failed, Failure{Index: x.Name, Shard: s.id.Shard, Node: node, Reason: reason, Status: "SERVICE_UNAVAILABLE"})
	}
	if failed != nil {
		copies.Failed = new(failed)
	}
	return copies
}

// copiesBefore returns how many copies of a share's shard serve, and how many have to.
// If its index has been closed or deleted, none has to, so that the write fails with that.
func (w *writer) copiesBefore(state *meta.State, s *share) (have, needed int) {
	x := s.indexIn(state)
	needed = CopiesOf(state, x, w.opts.ActiveCopies)
	if w.node.Cluster == nil {
		return 1, needed
	}
	p := state.Placement(s.id.Index, s.id.Shard)
	if p == nil || x.Closed {
		return 1, 0
	}
	for _, id := range p.InSync {
		if state.Serves(p, id) {
			have++
		}
	}
	return min(have, allocation.Wanted(state, x)), needed
}

// mayWait reports whether a share lacks copies.
func (w *writer) mayWait() bool {
	state := w.node.Meta.State()
	for i := range w.shares {
		if have, needed := w.copiesBefore(state, &w.shares[i]); have < max(needed, 1) {
			return true
		}
	}
	return false
}

// awaitCopies waits for those that a share needs besides its primary. A lone node fails at once, as it will never have any.
func (w *writer) awaitCopies(s *share) error {
	have, needed := w.copiesBefore(w.node.Meta.State(), s)
	if needed > max(have, 1) && w.node.Cluster != nil {
		_, err := status.Poll(w.ctx, w.node, time.Until(w.deadline), func(state *meta.State) (bool, error) {
			have, needed = w.copiesBefore(state, s)
			return have >= needed, w.node.Cluster.Quorum()
		})
		if err != nil {
			return err
		}
	}
	if needed <= max(have, 1) {
		return nil
	}
	return failure.New(http.StatusServiceUnavailable, "unavailable_shards_exception",
		"[%s][%d] Not enough active copies to meet shard count of [%d] (have %d, needed %d)", s.index.Name, s.id.Shard, needed, have, needed)
}

// patient returns a context that waits for a primary for as long as the request has left.
func (w *writer) patient() context.Context {
	if w.node.Cluster == nil {
		return w.ctx
	}
	return member.WithPatience(w.ctx, max(time.Until(w.deadline), 0).Round(time.Millisecond))
}

// AwaitCopies waits until each shard of some indices has so many copies open, as [Options.ActiveCopies] counts them,
// and reports whether they have. It does not wait where no copy can come: on a lone node, or for a closed index.
func AwaitCopies(ctx context.Context, n *node.Node, indices []*meta.Index, wanted int, patience time.Duration) bool {
	if n.Cluster == nil {
		return !slices.ContainsFunc(indices, func(x *meta.Index) bool { return CopiesOf(n.Meta.State(), x, wanted) > 1 })
	}
	enough := false
	_, _ = status.Poll(ctx, n, patience, func(state *meta.State) (bool, error) { // an error leaves it at not enough
		current := make([]*meta.Index, len(indices))
		for i, x := range indices {
			if current[i] = state.Indices[x.Name]; current[i] == nil || current[i].UUID != x.UUID {
				return true, nil
			}
		}
		placed, err := status.Place(ctx, n, state, current...)
		if all := status.ShardsOf(placed...); haveCopies(state, all, wanted, (*status.Copy).Active) {
			status.Measure(ctx, n, placed...)
			enough = haveCopies(state, all, wanted, func(c *status.Copy) bool { return c.Active() && c.Err == nil })
		}
		return enough || slices.ContainsFunc(current, func(x *meta.Index) bool { return x.Closed }), cmp.Or(err, n.Cluster.Quorum())
	})
	return enough
}

func haveCopies(state *meta.State, all []*status.Shard, wanted int, counts func(*status.Copy) bool) bool {
	for _, s := range all {
		lacking := CopiesOf(state, s.Index, wanted)
		for _, c := range s.Copies {
			if counts(c) {
				lacking--
			}
		}
		if lacking > 0 {
			return false
		}
	}
	return true
}
