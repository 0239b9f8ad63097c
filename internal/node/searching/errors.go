package searching

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// shardFailure is a member of "failures" or "failed_shards".
type shardFailure struct {
	Shard  int            `json:"shard"`
	Index  *string        `json:"index"`
	Node   string         `json:"node,omitempty"`
	Reason *failure.Error `json:"reason"`
}

// failed gives an error of the shards the shape in which the server reports it. Any other, and nil, stays.
func (v *Views) failed(err error) error {
	if e, isShards := errors.AsType[*search.ShardsError](err); isShards {
		return shardsFailed(e, v.describe(e.Failures))
	}
	if _, isRequests := errors.AsType[*search.Error](err); !isRequests {
		return err
	}
	shard := shardFailure{Shard: -1, Node: v.node.Info.ID, Reason: failure.Of(err)}
	if len(v.parts) == 1 {
		if shard.Index = &v.parts[0].Name; len(v.origins) == 1 {
			shard.Shard, shard.Node = int(v.origins[0].Shard), v.NodeOf(v.origins[0])
		}
	}
	return phaseFailure("query", allFailed, shard)
}

func shardsFailed(e *search.ShardsError, list []shardFailure) error {
	phase, reason := "query", "Partial shards failure"
	if e.Action == search.Fetching {
		phase = "fetch"
	}
	if e.All {
		reason = allFailed
	}
	return phaseFailure(phase, reason, list...)
}

// checkMissing returns an error if shards are missing, unless that is allowed and some are not.
func (v *Views) checkMissing(allowed bool) error {
	if v.missing == nil || allowed && len(v.origins) > 0 {
		return nil
	}
	return v.failed(&search.ShardsError{Failures: v.missing, All: len(v.origins) == 0})
}

func (v *Views) describe(failures []search.Failure) []shardFailure {
	return describe(failures, func(origin hits.Origin) (index *string, node string) {
		if !search.IsAmong(origin, v.missing) {
			node = v.NodeOf(origin)
		}
		return &v.partOf(origin).Name, node
	})
}

// describe lists the first of the shards of an index that fail alike.
func describe(failures []search.Failure, locate func(hits.Origin) (index *string, node string)) (list []shardFailure) {
	type group struct {
		rank         uint16
		kind, reason string
	}
	seen := map[group]bool{}
	for _, f := range failures {
		one := shardFailure{Shard: int(f.Shard), Reason: failure.Of(f.Err)}
		one.Index, one.Node = locate(f.Origin)
		if g := (group{f.IndexRank, one.Reason.Type, f.Err.Error()}); !seen[g] {
			seen[g], list = true, append(list, one)
		}
	}
	return list
}

// report returns the "failures" of a response, or nil.
func (v *Views) report(failures []search.Failure) json.RawMessage {
	return writeFailures(v.describe(failures))
}

func writeFailures(list []shardFailure) json.RawMessage {
	if len(list) == 0 {
		return nil
	}
	text, _ := json.Marshal(list) // which holds only numbers, strings and errors
	return text
}

const allFailed = "all shards failed"

// phaseFailure has the highest status of some shards' failures.
func phaseFailure(phase, reason string, list ...shardFailure) error {
	cause := list[0].Reason
	for _, shard := range list {
		if shard.Reason.Status > cause.Status {
			cause = shard.Reason
		}
	}
	return &failure.Error{
		Status: cause.Status, Type: "search_phase_execution_exception", Reason: reason, Cause: cause, Root: cause,
		Details: map[string]any{"phase": phase, "grouped": true, "failed_shards": list},
	}
}

func missingContext(id string) *failure.Error {
	return failure.New(http.StatusNotFound, "search_context_missing_exception", "No search context found for id [%s]", id)
}

// contextMissing is the error for a scroll or a point in time that has ended.
func contextMissing(id string) error {
	return phaseFailure("query", allFailed, shardFailure{Shard: -1, Reason: missingContext(id)})
}

// noFailover ends the errors of a scroll or a point in time that has lost a node.
const noFailover = "A scroll or a point in time does not fail over: open a new one."

// lostWith is the error for a context whose node has left the cluster.
func lostWith(id string, home *meta.Member) error {
	cause := missingContext(id)
	cause.Reason += ": its node [" + home.Name + "] has left. " + noFailover
	return phaseFailure("query", allFailed, shardFailure{Shard: -1, Reason: cause})
}

// notConnected is the error for a node that has a context, or some of its views, and does not answer.
func notConnected(n *node.Node, id string, cause error) error {
	if m := n.Meta.State().Members[id]; m != nil {
		id = m.Name
	}
	return failure.New(http.StatusServiceUnavailable, "node_not_connected_exception", "the node [%s] does not answer: %v. %s", id, cause, noFailover)
}

// viewsGone is the error of a node that was to keep views for another.
func viewsGone(n *node.Node) error {
	return failure.New(http.StatusNotFound, "search_context_missing_exception",
		"the node [%s] no longer has its part of the search, as after a restart. %s", n.Info.Name, noFailover)
}
