package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// explanation is the answer about one copy, as it grows.
type explanation struct {
	*shardCopy
	state    *meta.State
	nodes    []*meta.Member
	response object
}

func (a *api) explainAllocation(r *rest.Request) (any, error) {
	state := a.current(r)
	c := a.copyToExplain(r, state)
	e := explanation{c, state, a.Members(state), object{"index": c.Index.Name, "shard": c.Number, "primary": c.Primary, "current_state": strings.ToLower(c.State)}}
	if c.Node != nil {
		e.response["current_node"] = object{"id": c.Node.ID, "name": c.Node.Name, "attributes": status.Attributes(c.Node)}
	}
	if !c.Active() {
		e.response["unassigned_info"] = whyUnassigned(c)
	}
	switch {
	case c.State == status.Initializing:
		e.response["explanation"] = fmt.Sprintf("the copy is being made on the node [%s]", c.Node.Name)
	case c.State == status.Relocating:
		e.response["explanation"] = fmt.Sprintf("the copy is moving from the node [%s] to the node [%s]", c.Node.Name, c.Target.Node.Name)
	case c.Active():
		e.staying()
	case c.Primary && !c.IsNew():
		e.lost(func(m *meta.Member) (bool, error) {
			return status.HasData(r.Context, a.Node, m, shards.ID{Index: c.Index.UUID, Shard: c.Number})
		})
	default:
		e.unassigned()
	}
	return e.response, nil
}

// refusals says why each node may not take a further copy.
func (e explanation) refusals() map[string]*allocation.Refusal {
	all := &allocation.Refusal{Decider: "same_shard", Reason: "a copy of this shard is already allocated to this node"}
	switch {
	case !e.Primary && !e.Serves():
		all.Decider, all.Reason = "replica_after_primary_active", "the primary of this shard is not active"
	case e.Placement == nil:
	case e.Index.Closed && !e.IsNew():
		all.Decider, all.Reason = "index_closed", "no copy is made while the index is closed"
	default:
		return allocation.Explain(e.state, e.Index, e.Number, time.Now())
	}
	refusals := map[string]*allocation.Refusal{}
	for _, m := range e.nodes {
		refusals[m.ID] = all
	}
	return refusals
}

// The decisions, from the best.
var decisions = []string{"yes", "throttled", "worse_balance", "no"}

// decide lists what each other node makes of the copy, and returns the best decision. Unless better is nil, a node must be in it.
func (e explanation) decide(better map[string]bool) (best string) {
	refusals, list, least := e.refusals(), []object{}, len(decisions)-1
	for _, m := range e.nodes {
		if e.Node != nil && e.Node.ID == m.ID {
			continue
		}
		entry, decision, refusal := nodeEntry(m), "yes", refusals[m.ID]
		switch {
		case refusal != nil && !refusal.Passing:
			decision = "no"
		case better != nil && !better[m.ID]:
			decision = "worse_balance"
		case refusal != nil:
			decision = "throttled"
		}
		if entry["node_decision"] = decision; refusal != nil {
			entry["deciders"] = deciders(refusal)
		}
		list, least = append(list, entry), min(least, slices.Index(decisions, decision))
	}
	e.response["node_allocation_decisions"] = list
	return strings.Replace(decisions[least], "worse_balance", "no", 1)
}

func nodeEntry(m *meta.Member) object {
	return object{"node_id": m.ID, "node_name": m.Name, "node_attributes": status.Attributes(m)}
}

func deciders(refusal *allocation.Refusal) []object {
	decision := "NO"
	if refusal.Passing {
		decision = "THROTTLE"
	}
	return []object{{"decider": refusal.Decider, "decision": decision, "explanation": refusal.Reason}}
}

func (e explanation) unassigned() {
	verdict := e.decide(nil)
	text := map[string]string{"yes": "the copy is about to be assigned", "throttled": "the copy waits for its turn", "no": "no node may take this copy"}[verdict]
	if e.Loss.Delayed && verdict != "no" {
		delay := allocation.Delay(e.state, e.Index)
		left := max(delay-time.Since(e.Loss.Since), 0)
		verdict, text = "allocation_delayed", "the copy is made again in "+cat.Duration(left)+", unless its node returns"
		e.response["configured_delay_in_millis"], e.response["remaining_delay_in_millis"] = delay.Milliseconds(), left.Milliseconds()
	}
	e.response["can_allocate"], e.response["allocate_explanation"] = verdict, text
}

// lost explains a primary for which no copy will do, and says which nodes have data that an operator might settle for.
func (e explanation) lost(hasData func(*meta.Member) (bool, error)) {
	e.response["can_allocate"], e.response["allocate_explanation"] = "no_valid_shard_copy", "the only copy of the shard has failed: "+e.Loss.Details
	p := e.Placement
	if p == nil {
		return
	}
	var holders []string
	for _, id := range p.InSync {
		name := meta.NodeOf(id)
		if m := e.state.Members[name]; m != nil {
			name = m.Name
		}
		holders = append(holders, name)
	}
	e.response["allocate_explanation"] = fmt.Sprintf("every acknowledged write is only in the copies on [%s], which are away or have failed. "+
		"The shard waits for one, unless %s or %s gives those writes up", strings.Join(holders, ", "), allocation.AllocateStale, allocation.AllocateEmpty)
	list := make([]object, len(e.nodes))
	_ = parallel.SideBySide(len(list), func(i int) error { // each error is in its entry
		m := e.nodes[i]
		found, err := hasData(m)
		store := object{"found": found, "in_sync": p.IsInSync(p.On(m.ID))}
		if err != nil {
			store = object{"store_exception": failure.Of(err)}
		} else if failed := p.Failures[m.ID]; failed.Copy != "" {
			store["store_exception"] = object{"type": "exception", "reason": failed.Reason}
		}
		list[i] = nodeEntry(m)
		list[i]["node_decision"], list[i]["store"] = "no", store
		return nil
	})
	e.response["node_allocation_decisions"] = list
}

// staying explains why an active copy does not move.
func (e explanation) staying() {
	out := e.response
	if out["can_remain_on_current_node"] = "yes"; e.Placement == nil {
		out["can_rebalance_to_other_node"], out["rebalance_explanation"] = "no", "there is no other node"
		return
	}
	if refusal := allocation.ExplainLeaving(e.state, e.Index, e.Number, e.Node.ID, time.Now()); refusal != nil {
		verdict := e.decide(nil)
		out["can_remain_on_current_node"], out["can_remain_decisions"], out["can_move_to_other_node"] = "no", deciders(refusal), verdict
		if out["move_explanation"] = "the copy has to leave its node, and waits for its turn"; verdict == "no" {
			out["move_explanation"] = "the copy has to leave its node, but no other may take it"
		}
		return
	}
	refusal, better := allocation.ExplainBalance(e.state, e.Index, e.Number, e.ID, time.Now())
	verdict := e.decide(better)
	out["can_rebalance_cluster"], out["can_rebalance_to_other_node"] = "yes", verdict
	switch {
	case refusal != nil:
		if out["can_rebalance_cluster"] = "no"; refusal.Passing {
			out["can_rebalance_cluster"] = "throttled"
		}
		out["can_rebalance_cluster_decisions"], out["rebalance_explanation"] = deciders(refusal), "rebalancing is not allowed: "+refusal.Reason
	case verdict == "no":
		out["rebalance_explanation"] = "no node that may take the copy would make the cluster more even"
	default:
		out["rebalance_explanation"] = "the copy waits for its turn to move"
	}
}

// copyToExplain returns the copy that the body names, or else an unassigned one: a primary if there is such.
func (a *api) copyToExplain(r *rest.Request, state *meta.State) *shardCopy {
	var name, node *string
	var shard *int
	var primary *bool
	if len(r.Body) > 0 {
		for key, value := range dsl.Root(r.Body).Members() {
			switch key {
			case "index":
				name = new(value.Text())
			case "shard":
				shard = new(value.Int())
			case "primary":
				primary = new(value.Bool())
			case "current_node":
				node = new(value.Text())
			default:
				value.Unknown()
			}
		}
	}
	if name == nil && shard == nil && primary == nil && node == nil {
		if worst := worstCopy(status.CopiesOf(a.everything(r, state)...)); worst != nil && worst.Node == nil {
			return worst
		}
		fault.Raise(failure.Invalid("unable to find any unassigned shards to explain"))
	}
	if name == nil || shard == nil || primary == nil {
		fault.Raise(failure.Validation("index, shard and primary must be specified together"))
	}
	indices, err := status.Locate(r.Context, a.Node, state, []string{*name}, meta.Selection{IgnoreAliases: true})
	fault.Check(err)
	worst := worstCopy(slices.DeleteFunc(status.CopiesOf(indices...), func(c *shardCopy) bool {
		return c.Number != *shard || c.Primary != *primary || node != nil && (c.Node == nil || c.Node.ID != *node && c.Node.Name != *node)
	}))
	if worst == nil {
		fault.Raise(failure.Invalid("unable to find any shards to explain: [%s] has no copy of shard [%d] with primary [%t] on [%s]",
			*name, *shard, *primary, dsl.Or(node, "any node")))
	}
	return worst
}

// worstCopy prefers an unassigned primary, and then an unassigned replica. It returns nil of none.
func worstCopy(copies []*shardCopy) (worst *shardCopy) {
	for _, c := range copies {
		if worst == nil || c.Node == nil && (worst.Node != nil || c.Primary && !worst.Primary) {
			worst = c
		}
	}
	return worst
}
