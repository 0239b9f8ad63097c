package cluster

import (
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/machine"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// statsMetrics are those that the servers have. As with [infoMetrics], one that means nothing here is left out.
var statsMetrics = strings.Fields("indices os process runtime fs jvm thread_pool transport http breaker script script_cache discovery ingest adaptive_selection indexing_pressure")

func (a *api) nodesStats(r *rest.Request) (any, error) {
	wants, wantsOfIndices := readMetrics(r, "metric", statsMetrics), readMetrics(r, "index_metric", indexMetrics)
	level := r.OneOf("level", "node", "indices", "shards")
	described, usage := a.identity(), a.meter.Measure()
	described["timestamp"] = time.Now().UnixMilli()
	for metric, describe := range map[string]func() object{
		"indices": func() object { return a.statsOfIndices(a.everything(r), wantsOfIndices, level) },
		"os":      func() object { return systemStats(usage) },
		"process": func() object { return processStats(usage.Process) },
		"runtime": func() object { return a.runtimeStats(usage.Runtime) },
		"fs":      func() object { return object{"total": diskStats(a.disk())} },
	} {
		if wants(metric) {
			described[metric] = describe()
		}
	}
	return a.ofNodes(r, r.List("node_id"), described), nil
}

func (a *api) statsOfIndices(indices []status.Index, wants func(string) bool, level string) object {
	all, byName := statistics(openShards(indices...), wants), object{}
	for _, x := range indices {
		switch level {
		case "indices":
			byName[x.Name] = statistics(openShards(x), wants)
		case "shards":
			list := []object{}
			for _, s := range openShards(x) {
				list = append(list, object{strconv.Itoa(s.Number): a.shardStats(s, wants)})
			}
			byName[x.Name] = list
		}
	}
	if level != "node" {
		all[level] = byName
	}
	return all
}

func systemStats(u machine.Usage) object {
	cpu := object{}
	if u.Busy != nil {
		cpu["percent"] = *u.Busy
	}
	if u.Load != nil {
		cpu["load_average"] = object{"1m": u.Load[0], "5m": u.Load[1], "15m": u.Load[2]}
	}
	return object{"cpu": cpu, "mem": memoryStats(u.Memory)}
}

func memoryStats(m *machine.Memory) object {
	if m == nil {
		return object{}
	}
	free := machine.Percent(m.Available, m.Total)
	return object{"total_in_bytes": m.Total, "free_in_bytes": m.Available, "used_in_bytes": m.Total - m.Available, "free_percent": free, "used_percent": 100 - free}
}

func processStats(p *machine.Process) object {
	if p == nil {
		return object{}
	}
	return object{
		"open_file_descriptors": p.OpenFiles, "max_file_descriptors": p.MaxFiles, "cpu": object{"total_in_millis": p.CPU.Milliseconds()},
		"mem": object{"total_virtual_in_bytes": p.Virtual, "resident_in_bytes": p.Resident},
	}
}

func (a *api) runtimeStats(r machine.Runtime) object {
	return object{
		"uptime_in_millis": time.Since(a.Info.Started).Milliseconds(), "goroutines": r.Goroutines, "gc": object{"collection_count": r.Collections},
		"mem": object{
			"heap_used_in_bytes": r.HeapUsed, "heap_max_in_bytes": r.HeapLimit,
			"heap_used_percent": machine.Percent(r.HeapUsed, r.HeapLimit), "mapped_in_bytes": r.Mapped,
		},
	}
}

// disk returns nil for a node in memory, and where the system does not tell.
func (a *api) disk() *shards.Space {
	if a.Info.DataPath == "" {
		return nil
	}
	space, err := shards.SpaceOf(a.Info.DataPath)()
	if err != nil {
		return nil
	}
	return &space
}

func diskStats(s *shards.Space) object {
	if s == nil {
		return object{}
	}
	return object{"total_in_bytes": s.Total, "available_in_bytes": s.Free}
}

func (a *api) clusterStats(r *rest.Request) (any, error) {
	indices := a.everything(r)
	response := object{
		"_nodes": answered(0), "cluster_name": a.Info.Cluster, "cluster_uuid": a.Meta.State().ClusterUUID, "timestamp": time.Now().UnixMilli(),
		"status": status.HealthOf(status.ShardsOf(indices)...).Color.String(), "nodes": object{"count": object{"total": 0}},
	}
	if a.isChosen(r.List("node_id")) {
		response["_nodes"], response["nodes"] = answered(nodeCount), a.sumOfNodes()
	} else {
		indices = nil
	}
	sums := statistics(openShards(indices...), func(metric string) bool { return metric == "docs" || metric == "store" || metric == "segments" })
	active := status.HealthOf(status.ShardsOf(indices)...).Active
	sums["count"], sums["shards"] = len(indices), object{"total": active, "primaries": active, "replication": 0}
	response["indices"] = sums
	return readable(r, response), nil
}

func (a *api) sumOfNodes() object {
	usage, count := a.meter.Measure(), object{"total": nodeCount}
	for _, role := range a.roles() {
		count[role] = nodeCount
	}
	return object{
		"count": count, "versions": []string{a.Info.Version}, "plugins": []any{}, "fs": diskStats(a.disk()), "runtime": a.runtimeStats(usage.Runtime),
		"os": object{"available_processors": runtime.NumCPU(), "allocated_processors": runtime.GOMAXPROCS(0), "mem": memoryStats(usage.Memory)},
	}
}
