package cluster

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func copiesOf(indices []status.Index) (all []status.Copy) {
	for _, s := range status.ShardsOf(indices) {
		all = append(all, s.Copies()...)
	}
	return all
}

func (a *api) placement(c status.Copy) object {
	entry := object{"index": c.Index.Name, "shard": c.Number, "primary": c.Primary, "state": c.State(), "node": nil, "relocating_node": nil}
	if c.Assigned() {
		entry["node"] = a.Info.ID
	} else {
		entry["recovery_source"], entry["unassigned_info"] = object{"type": recoverySource(c)}, whyUnassigned(c)
	}
	return entry
}

func recoverySource(c status.Copy) string {
	if c.Primary {
		return "EXISTING_STORE"
	}
	return "PEER"
}

func whyUnassigned(c status.Copy) object {
	why := object{"reason": c.Reason(), "delayed": false, "allocation_status": "no_attempt"}
	if c.Primary {
		why["allocation_status"], why["failed_attempts"], why["details"] = "no_valid_shard_copy", 1, c.Failure
	}
	return why
}

func (a *api) routingTable(indices []status.Index) object {
	table := object{}
	for _, x := range indices {
		shards := map[int][]object{}
		for _, c := range copiesOf([]status.Index{x}) {
			shards[c.Number] = append(shards[c.Number], a.placement(c))
		}
		table[x.Name] = object{"shards": shards}
	}
	return object{"indices": table}
}

func (a *api) routingNodes(indices []status.Index) object {
	assigned, unassigned := []object{}, []object{}
	for _, c := range copiesOf(indices) {
		if c.Assigned() {
			assigned = append(assigned, a.placement(c))
		} else {
			unassigned = append(unassigned, a.placement(c))
		}
	}
	return object{"unassigned": unassigned, "nodes": object{a.Info.ID: assigned}}
}

func (a *api) explainAllocation(r *rest.Request) (any, error) {
	c := a.copyToExplain(r)
	response := object{"index": c.Index.Name, "shard": c.Number, "primary": c.Primary, "current_state": "unassigned"}
	if c.Assigned() {
		response["current_state"], response["current_node"] = "started", object{"id": a.Info.ID, "name": a.Info.Name}
		response["can_remain_on_current_node"], response["can_rebalance_to_other_node"] = "yes", "no"
		response["rebalance_explanation"] = "there is no other node"
		return response, nil
	}
	response["unassigned_info"] = whyUnassigned(c)
	if c.Primary {
		response["can_allocate"], response["allocate_explanation"] = "no_valid_shard_copy", "the only copy of the shard has failed: "+c.Failure
		return response, nil
	}
	decider := object{"decider": "same_shard", "decision": "NO", "explanation": "a copy of this shard is already allocated to this node"}
	if !c.Serves() {
		decider["decider"], decider["explanation"] = "replica_after_primary_active", "the primary of this shard is not active"
	}
	response["can_allocate"], response["allocate_explanation"] = "no", "no node may take this replica"
	response["node_allocation_decisions"] = []object{{"node_id": a.Info.ID, "node_name": a.Info.Name, "node_decision": "no", "deciders": []object{decider}}}
	return response, nil
}

// copyToExplain returns the copy that the body names, or else an unassigned one: a primary if there is such.
func (a *api) copyToExplain(r *rest.Request) status.Copy {
	var name *string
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
			default:
				value.Unknown()
			}
		}
	}
	if name == nil && shard == nil && primary == nil {
		return worstCopy(a.everything(r))
	}
	if name == nil || shard == nil || primary == nil {
		fault.Raise(failure.Validation("index, shard and primary must be specified together"))
	}
	indices, err := status.Survey(r.Context, a.Node, a.Meta.State(), []string{*name}, meta.Selection{IgnoreAliases: true})
	fault.Check(err)
	for _, c := range copiesOf(indices) {
		if c.Number == *shard && c.Primary == *primary {
			return c
		}
	}
	fault.Raise(failure.Invalid("unable to find any shards to explain: [%s] has no copy of shard [%d] with primary [%t]", *name, *shard, *primary))
	return status.Copy{}
}

func worstCopy(indices []status.Index) (worst status.Copy) {
	for _, c := range copiesOf(indices) {
		if !c.Assigned() && (worst.Shard == nil || c.Primary && !worst.Primary) {
			worst = c
		}
	}
	if worst.Shard == nil {
		fault.Raise(failure.Invalid("unable to find any unassigned shards to explain"))
	}
	return worst
}
