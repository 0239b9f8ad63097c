package cluster

import (
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/machine"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

func (a *api) clusterStats(r *rest.Request) (any, error) {
	state := a.Meta.State()
	indices := a.everything(r, state)
	nodes, counts := answered(a.ask(r, status.Select(a.Node, state, r.List("node_id")), indices...))
	response := object{
		"_nodes": counts, "cluster_name": a.Info.Cluster, "cluster_uuid": state.ClusterUUID, "timestamp": time.Now().UnixMilli(),
		"nodes": object{"count": object{"total": 0}},
	}
	if status.CheckQuorum(a.Node) == nil {
		response["status"] = status.HealthOf(status.ShardsOf(indices...)...).Color.String()
	}
	if len(nodes) > 0 {
		response["nodes"] = a.sumOfNodes(nodes)
	} else {
		indices = nil
	}
	active := slices.DeleteFunc(status.CopiesOf(indices...), func(c *shardCopy) bool {
		return !c.Active() || !slices.ContainsFunc(nodes, func(n *status.Report) bool { return n.ID == c.Node.ID })
	})
	leading, replication := primaries(active), 0.0
	if len(leading) > 0 {
		replication = float64(len(active)-len(leading)) / float64(len(leading))
	}
	sums := statistics(active, func(metric string) bool { return metric == "store" || metric == "segments" })
	sums["docs"] = statistics(leading, func(metric string) bool { return metric == "docs" })["docs"]
	sums["count"], sums["shards"] = len(indices), object{"total": len(active), "primaries": len(leading), "replication": replication}
	response["indices"] = sums
	return readable(r, response), nil
}

// sumOfNodes counts the memory and the disk of a host once.
func (a *api) sumOfNodes(nodes []*status.Report) object {
	var (
		versions           []string
		processors, usable int
		uptime             time.Duration
		heap               machine.Runtime
		memory             *machine.Memory
		disk               *shards.Space
	)
	seen := map[string]bool{}
	for _, n := range nodes {
		own := n.Usage.Runtime
		versions, processors, usable, uptime = append(versions, n.Info.Version), processors+n.Processors, usable+n.UsableProcessors, max(uptime, n.Uptime)
		heap = machine.Runtime{
			HeapUsed: heap.HeapUsed + own.HeapUsed, HeapLimit: heap.HeapLimit + own.HeapLimit, Mapped: heap.Mapped + own.Mapped,
			Goroutines: heap.Goroutines + own.Goroutines, Collections: heap.Collections + own.Collections,
		}
		if seen[status.Host(n.Member)] {
			continue
		}
		if seen[status.Host(n.Member)] = true; n.Disk != nil {
			sum := dsl.Or(disk, shards.Space{})
			disk = &shards.Space{Total: sum.Total + n.Disk.Total, Free: sum.Free + n.Disk.Free}
		}
		if m := n.Usage.Memory; m != nil {
			sum := dsl.Or(memory, machine.Memory{})
			memory = &machine.Memory{Total: sum.Total + m.Total, Available: sum.Available + m.Available}
		}
	}
	count := object{"total": len(nodes)}
	for _, role := range a.roles() {
		count[role] = len(nodes)
	}
	slices.Sort(versions)
	return object{
		"count": count, "versions": slices.Compact(versions), "plugins": []any{}, "fs": diskStats(disk), "runtime": runtimeStats(heap, uptime),
		"os": object{"available_processors": processors, "allocated_processors": usable, "mem": memoryStats(memory)},
	}
}
