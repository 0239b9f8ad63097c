package cluster

import (
	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/status"
)

// partner returns the other end of a move, or nil.
func partner(c *shardCopy) *shardCopy {
	if c.Target != nil {
		return c.Target
	}
	return c.Source
}

// whereabouts is what every description of a copy's place has.
func whereabouts(c *shardCopy) object {
	entry := object{"primary": c.Primary, "state": c.State, "node": nil, "relocating_node": nil}
	if c.Node != nil {
		entry["node"] = c.Node.ID
	}
	if other := partner(c); other != nil {
		entry["relocating_node"] = other.Node.ID
	}
	return entry
}

func routingEntry(c *shardCopy) object {
	entry := whereabouts(c)
	if entry["index"], entry["shard"] = c.Index.Name, c.Number; c.ID != "" {
		ids := object{"id": c.ID}
		if entry["allocation_id"] = ids; partner(c) != nil {
			ids["relocation_id"] = partner(c).ID
		}
	}
	if !c.Active() {
		if entry["recovery_source"] = (object{"type": c.RecoversFrom()}); c.Source == nil {
			entry["unassigned_info"] = whyUnassigned(c)
		}
	}
	return entry
}

func whyUnassigned(c *shardCopy) object {
	why := object{"reason": c.Loss.Reason, "delayed": c.Loss.Delayed, "allocation_status": "no_attempt"}
	switch {
	case !c.Primary || c.Node != nil:
	case c.IsNew():
		why["allocation_status"] = "deciders_no"
	default:
		why["allocation_status"] = "no_valid_shard_copy"
	}
	if !c.Loss.Since.IsZero() {
		why["at"] = cat.Date(c.Loss.Since)
	}
	if c.Loss.Details != "" {
		why["details"] = c.Loss.Details
	}
	if c.Loss.Failures > 0 {
		why["failed_attempts"] = c.Loss.Failures
	}
	return why
}

func routingTable(indices []status.Index) object {
	table := object{}
	for _, x := range indices {
		shards := map[int][]object{}
		for _, c := range status.CopiesOf(x) {
			shards[c.Number] = append(shards[c.Number], routingEntry(c))
		}
		table[x.Name] = object{"shards": shards}
	}
	return object{"indices": table}
}

func routingNodes(nodes []*meta.Member, indices []status.Index) object {
	assigned, unassigned := map[string][]object{}, []object{}
	for _, m := range nodes {
		assigned[m.ID] = []object{}
	}
	for _, c := range status.AssignedOf(indices...) {
		assigned[c.Node.ID] = append(assigned[c.Node.ID], routingEntry(c))
	}
	for _, c := range status.CopiesOf(indices...) {
		if c.Node == nil {
			unassigned = append(unassigned, routingEntry(c))
		}
	}
	return object{"unassigned": unassigned, "nodes": assigned}
}
