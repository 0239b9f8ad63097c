package cluster

import (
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
	state := a.Meta.State()
	var indices []status.Index
	if wants("indices") {
		indices = a.everything(r, state)
	}
	return a.ofNodes(r, a.ask(r, status.Select(a.Node, state, r.List("node_id")), indices...), func(n *status.Report, described object) {
		described["timestamp"] = time.Now().UnixMilli()
		for metric, describe := range map[string]func() object{
			"indices": func() object { return statsOfIndices(n, indices, wantsOfIndices, level) },
			"os":      func() object { return systemStats(n.Usage.Usage) },
			"process": func() object { return processStats(n.Usage.Process) },
			"runtime": func() object { return runtimeStats(n.Usage.Runtime, n.Uptime) },
			"fs":      func() object { return object{"total": diskStats(n.Disk)} },
		} {
			if wants(metric) {
				described[metric] = describe()
			}
		}
	}), nil
}

func statsOfIndices(n *status.Report, indices []status.Index, wants func(string) bool, level string) object {
	all, byName := statistics(copiesOn(n, indices...), wants), object{}
	for _, x := range indices {
		switch own := copiesOn(n, x); {
		case own == nil:
		case level == "indices":
			byName[x.Name] = statistics(own, wants)
		case level == "shards":
			list := []object{}
			for _, c := range own {
				if c.Measured {
					list = append(list, object{strconv.Itoa(c.Number): shardStats(c, wants)})
				}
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

func runtimeStats(r machine.Runtime, uptime time.Duration) object {
	return object{
		"uptime_in_millis": uptime.Milliseconds(), "goroutines": r.Goroutines, "gc": object{"collection_count": r.Collections},
		"mem": object{
			"heap_used_in_bytes": r.HeapUsed, "heap_max_in_bytes": r.HeapLimit,
			"heap_used_percent": machine.Percent(r.HeapUsed, r.HeapLimit), "mapped_in_bytes": r.Mapped,
		},
	}
}

func diskStats(s *shards.Space) object {
	if s == nil {
		return object{}
	}
	return object{"total_in_bytes": s.Total, "available_in_bytes": s.Free}
}
