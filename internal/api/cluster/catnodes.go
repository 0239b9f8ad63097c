package cluster

import (
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/machine"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// measured returns the value of a column that is empty where a part of the row could not be measured.
func measured[T, Part any](part func(T) *Part, value func(*Part) any) func(T) any {
	return func(row T) any {
		if p := part(row); p != nil {
			return value(p)
		}
		return nil
	}
}

func diskTotal(s *shards.Space) any { return cat.Bytes(s.Total) }
func diskUsed(s *shards.Space) any  { return cat.Bytes(s.Total - s.Free) }
func diskFree(s *shards.Space) any  { return cat.Bytes(s.Free) }

// shortID is as much of a node's id as tables show.
func shortID(id string) string { return id[:min(4, len(id))] }

// nodeRow is a node that has answered.
type nodeRow struct {
	*status.Report
	id      string
	manager bool
	copies  []*shardCopy
}

// nodeRows asks some nodes about themselves and their copies of some indices.
func (a *api) nodeRows(r *rest.Request, state *meta.State, indices []status.Index) (rows []nodeRow) {
	sound, _ := answered(a.ask(r, status.Select(a.Node, state, r.List("node_id")), indices...))
	for _, n := range sound {
		row := nodeRow{n, shortID(n.ID), n.ID == status.Manager(a.Node, state), append([]*shardCopy{}, copiesOn(n, indices...)...)}
		if r.Bool("full_id", false) {
			row.id = n.ID
		}
		rows = append(rows, row)
	}
	return rows
}

func (a *api) catNodes() rest.Route {
	type row = nodeRow
	const extra = cat.Hidden | cat.Right
	disk := func(n row) *shards.Space { return n.Disk }
	memory := func(n row) *machine.Memory { return n.Usage.Memory }
	process := func(n row) *machine.Process { return n.Usage.Process }
	load := func(i int) func(row) any {
		return measured(func(n row) *[3]float64 { return n.Usage.Load }, func(l *[3]float64) any { return cat.Decimal(l[i]) })
	}
	columns := append([]cat.Column[row]{
		cat.Col("id", "nodeId", "id of the node", cat.Hidden, func(n row) any { return n.id }),
		cat.Col("pid", "p", "id of its process", cat.Hidden, func(n row) any { return n.PID }),
		cat.Col("ip", "i", "its address", 0, func(n row) any { return status.Host(n.Member) }),
		cat.Col("http_address", "http", "where clients reach it", cat.Hidden, func(n row) any { return n.Address }),
		cat.Col("version", "v", "version that it claims", cat.Hidden, func(n row) any { return n.Info.Version }),
		cat.Col("build", "b", "revision of the program", cat.Hidden, func(n row) any { return n.Build.Hash }),
		cat.Col("disk.total", "dt,diskTotal", "size of the disk", extra, measured(disk, diskTotal)),
		cat.Col("disk.used", "du,diskUsed", "room that is taken", extra, measured(disk, diskUsed)),
		cat.Col("disk.avail", "d,da,disk,diskAvail", "room that is left", extra, measured(disk, diskFree)),
		cat.Col("disk.used_percent", "dup,diskUsedPercent", "share that is taken", extra,
			measured(disk, func(s *shards.Space) any {
				return cat.Decimal(100 * float64(s.Total-s.Free) / float64(max(s.Total, 1)))
			})),
		cat.Col("heap.current", "hc,heapCurrent", "heap in use", extra, func(n row) any { return cat.Bytes(n.Usage.Runtime.HeapUsed) }),
		cat.Col("heap.percent", "hp,heapPercent", "its share of the limit", cat.Right, func(n row) any { return machine.Percent(n.Usage.Runtime.HeapUsed, n.Usage.Runtime.HeapLimit) }),
		cat.Col("heap.max", "hm,heapMax", "the runtime's memory limit, or else the machine's memory", extra, func(n row) any { return cat.Bytes(n.Usage.Runtime.HeapLimit) }),
		cat.Col("ram.current", "rc,ramCurrent", "the machine's memory in use", extra, measured(memory, func(m *machine.Memory) any { return cat.Bytes(m.Total - m.Available) })),
		cat.Col("ram.percent", "rp,ramPercent", "its share", cat.Right, measured(memory, func(m *machine.Memory) any { return machine.Percent(m.Total-m.Available, m.Total) })),
		cat.Col("ram.max", "rm,ramMax", "the machine's memory", extra, measured(memory, func(m *machine.Memory) any { return cat.Bytes(m.Total) })),
		cat.Col("file_desc.current", "fdc,fileDescriptorCurrent", "open files", extra, measured(process, func(p *machine.Process) any { return p.OpenFiles })),
		cat.Col("file_desc.percent", "fdp,fileDescriptorPercent", "their share of the limit", extra,
			measured(process, func(p *machine.Process) any { return machine.Percent(p.OpenFiles, p.MaxFiles) })),
		cat.Col("file_desc.max", "fdm,fileDescriptorMax", "limit of open files", extra, measured(process, func(p *machine.Process) any { return p.MaxFiles })),
		cat.Col("cpu", "", "how busy the processors have lately been, in percent", cat.Right, func(n row) any { return valueOf(n.Usage.Busy) }),
		cat.Col("load_1m", "l", "load over a minute", cat.Right, load(0)),
		cat.Col("load_5m", "", "load over 5 minutes", cat.Right, load(1)),
		cat.Col("load_15m", "", "load over 15 minutes", cat.Right, load(2)),
		cat.Col("uptime", "u", "how long it has run", extra, func(n row) any { return n.Uptime }),
		cat.Col("node.role", "r,role,nodeRole", "d: holds data, m: manages the cluster", 0, same[row]("dm")),
		cat.Col("node.roles", "rs", "its roles", 0, same[row](strings.Join(a.roles(), ","))),
		cat.Col("cluster_manager", "cm,m,master", "* for the cluster's manager", 0, func(n row) any {
			if n.manager {
				return "*"
			}
			return "-"
		}),
		cat.Col("name", "n", "name of the node", 0, func(n row) any { return n.Name }),
	}, activityColumns(func(n row) []*shardCopy { return n.copies })...)
	return cat.Route("cat.nodes", "/_cat/nodes", "full_id", columns, func(r *rest.Request) ([]row, error) {
		state := a.current(r)
		return a.nodeRows(r, state, a.everything(r, state)), nil
	})
}

func (a *api) catAllocation() rest.Route {
	type row struct {
		node       string
		copies     int
		size, host any
		disk       *shards.Space
	}
	disk := func(n row) *shards.Space { return n.disk }
	columns := []cat.Column[row]{
		cat.Col("shards", "s", "copies of shards", cat.Right, func(n row) any { return n.copies }),
		cat.Col("disk.indices", "di,diskIndices", storeSize.help, cat.Right, func(n row) any { return n.size }),
		cat.Col("disk.used", "du,diskUsed", "room that is taken", cat.Right, measured(disk, diskUsed)),
		cat.Col("disk.avail", "da,diskAvail", "room that is left", cat.Right, measured(disk, diskFree)),
		cat.Col("disk.total", "dt,diskTotal", "size of the disk", cat.Right, measured(disk, diskTotal)),
		cat.Col("disk.percent", "dp,diskPercent", "share that is taken", cat.Right, measured(disk, func(s *shards.Space) any { return machine.Percent(s.Total-s.Free, s.Total) })),
		cat.Col("host", "h", "host of the node", 0, func(n row) any { return n.host }),
		cat.Col("ip", "", "its address", 0, func(n row) any { return n.host }),
		cat.Col("node", "n", "its name", 0, func(n row) any { return n.node }),
	}
	return cat.Route("cat.allocation", "/_cat/allocation /_cat/allocation/{node_id}", "", columns, func(r *rest.Request) (rows []row, _ error) {
		state := a.current(r)
		indices := a.everything(r, state)
		for _, n := range a.nodeRows(r, state, indices) {
			rows = append(rows, row{n.Name, len(n.copies), storeSize.cell(n.copies), status.Host(n.Member), n.Disk})
		}
		if health := status.HealthOf(status.ShardsOf(indices...)...); health.Unassigned > 0 {
			rows = append(rows, row{node: "UNASSIGNED", copies: health.Unassigned})
		}
		return rows, nil
	})
}

func (a *api) catManager() rest.Route {
	type row = *meta.Member
	return cat.Route("cat.cluster_manager", "/_cat/cluster_manager /_cat/master", "", []cat.Column[row]{
		cat.Col("id", "", "id of the node", 0, func(m row) any { return m.ID }),
		cat.Col("host", "h", "its host", 0, func(m row) any { return status.Host(m) }),
		cat.Col("ip", "", "its address", 0, func(m row) any { return status.Host(m) }),
		cat.Col("node", "n", "its name", 0, func(m row) any { return m.Name }),
	}, func(r *rest.Request) ([]row, error) {
		return status.Select(a.Node, a.current(r), []string{"_master"}), nil
	})
}

func (a *api) catAttributes() rest.Route {
	type row struct {
		nodeRow
		attribute string
	}
	return cat.Route("cat.nodeattrs", "/_cat/nodeattrs", "", []cat.Column[row]{
		cat.Col("node", "name", "name of the node", 0, func(n row) any { return n.Name }),
		cat.Col("id", "nodeId", "its id", cat.Hidden, func(n row) any { return n.id }),
		cat.Col("pid", "p", "id of its process", cat.Hidden, func(n row) any { return n.PID }),
		cat.Col("host", "h", "its host", 0, func(n row) any { return status.Host(n.Member) }),
		cat.Col("ip", "i", "its address", 0, func(n row) any { return status.Host(n.Member) }),
		cat.Col("attr", "attr.name", "name of the attribute", 0, func(n row) any { return n.attribute }),
		cat.Col("value", "attr.value", "its value", 0, func(n row) any { return n.Info.Attributes[n.attribute] }),
	}, func(r *rest.Request) (rows []row, _ error) {
		for _, n := range a.nodeRows(r, a.current(r), nil) {
			for _, name := range slices.Sorted(maps.Keys(n.Info.Attributes)) {
				rows = append(rows, row{n, name})
			}
		}
		return rows, nil
	})
}

func catPlugins() rest.Route {
	return cat.Route("cat.plugins", "/_cat/plugins", "", []cat.Column[struct{}]{
		{Name: "id", Help: "id of the node", Style: cat.Hidden},
		{Name: "name", Aliases: "n", Help: "its name"},
		{Name: "component", Aliases: "c", Help: "name of the plugin"},
		{Name: "version", Aliases: "v", Help: "its version"},
		{Name: "description", Aliases: "d", Help: "what it does", Style: cat.Hidden},
	}, noRows)
}
