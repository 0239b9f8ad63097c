package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a *api) catRoutes() []rest.Route {
	tables := []rest.Route{
		a.catAliases(), a.catAllocation(), a.catManager(), a.catCount(), a.catHealth(), a.catIndices(), a.catAttributes(),
		a.catNodes(), catPendingTasks(), catPlugins(), a.catSegments(), a.catShards(), a.catTemplates(),
	}
	paths := []string{"/_cat/recovery", "/_cat/recovery/{index}", "/_cat/repositories", "/_cat/snapshots/{repository}"} // of package snapshots
	for _, table := range tables {
		for _, path := range table.Paths {
			paths = append(paths, strings.TrimPrefix(path, "GET "))
		}
	}
	slices.Sort(paths)
	return append(tables, get("cat.help", "help", always(rest.Text("=^.^=\n"+strings.Join(paths, "\n")+"\n")), "/_cat"))
}

// same returns the value of a column that is the same in all rows.
func same[T any](value any) func(T) any { return func(T) any { return value } }

// noRows is for a table that is always empty.
func noRows(*rest.Request) ([]struct{}, error) { return nil, nil }

// isListed reports whether some patterns pick a name, as no patterns do.
func isListed(patterns []string, name string) bool {
	return len(patterns) == 0 || names.Picks(patterns, name)
}

// timed is a row with the time at which it was made.
type timed[T any] struct {
	at    time.Time
	value T
}

func clockColumns[T any]() []cat.Column[timed[T]] {
	return []cat.Column[timed[T]]{
		cat.Col("epoch", "time", "seconds since 1970", cat.Clock, func(row timed[T]) any { return row.at.Unix() }),
		cat.Col("timestamp", "ts,hms,hhmmss", "time of day in UTC", cat.Clock, func(row timed[T]) any { return row.at.UTC().Format(time.TimeOnly) }),
	}
}

func (a *api) catHealth() rest.Route {
	type row = timed[status.Checkup]
	columns := append(clockColumns[status.Checkup](),
		cat.Col("cluster", "cl", "name of the cluster", 0, same[row](a.Info.Cluster)),
		cat.Col("status", "st", "health", 0, func(h row) any { return h.value.Color.String() }),
		cat.Col("node.total", "nt,nodeTotal", "nodes", cat.Right, func(h row) any { return h.value.Nodes }),
		cat.Col("node.data", "nd,nodeData", "nodes that hold shards", cat.Right, func(h row) any { return h.value.Nodes }),
		cat.Col("discovered_cluster_manager", "dcm,dm,discovered_master", "whether the cluster has a manager", cat.Right, func(row) any { return status.CheckQuorum(a.Node) == nil }),
		cat.Col("shards", "t,sh,shards.total,shardsTotal", "active copies of shards", cat.Right, func(h row) any { return h.value.Active }),
		cat.Col("pri", "p,shards.primary,shardsPrimary", "active primaries", cat.Right, func(h row) any { return h.value.ActivePrimaries }),
		cat.Col("relo", "r,shards.relocating,shardsRelocating", "copies that move", cat.Right, func(h row) any { return h.value.Relocating }),
		cat.Col("init", "i,shards.initializing,shardsInitializing", "copies that recover", cat.Right, func(h row) any { return h.value.Initializing }),
		cat.Col("unassign", "u,shards.unassigned,shardsUnassigned", "copies without a node", cat.Right, func(h row) any { return h.value.Unassigned }),
		cat.Col("pending_tasks", "pt,pendingTasks", "changes that wait", cat.Right, same[row](0)),
		cat.Col("max_task_wait_time", "mtwt,maxTaskWaitTime", "longest wait of a change", cat.Right, same[row]("-")),
		cat.Col("active_shards_percent", "asp,activeShardsPercent", "share of copies that are active", cat.Right, func(h row) any { return cat.Percent(h.value.ActivePercent()) }),
	)
	return cat.Route("cat.health", "/_cat/health", "ts", columns, func(r *rest.Request) ([]row, error) {
		state := a.current(r)
		health := status.HealthOf(status.ShardsOf(a.everything(r, state)...)...)
		return []row{{time.Now(), status.Checkup{Health: health, Nodes: len(a.Members(state))}}}, nil
	})
}

func catPendingTasks() rest.Route {
	return cat.Route("cat.pending_tasks", "/_cat/pending_tasks", "", []cat.Column[struct{}]{
		{Name: "insertOrder", Aliases: "o", Help: "number of the change"},
		{Name: "timeInQueue", Aliases: "t", Help: "how long it has waited"},
		{Name: "priority", Aliases: "p", Help: "its priority"},
		{Name: "source", Aliases: "s", Help: "what has asked for it"},
	}, noRows)
}

func (a *api) catTemplates() rest.Route {
	type row struct {
		name, patterns, parts string
		order, version        any
	}
	list := func(texts []string) string { return "[" + strings.Join(texts, ", ") + "]" }
	columns := []cat.Column[row]{
		cat.Col("name", "n", "name of the template", 0, func(t row) any { return t.name }),
		cat.Col("index_patterns", "t", "indices that it applies to", 0, func(t row) any { return t.patterns }),
		cat.Col("order", "o,p", "its order or priority", 0, func(t row) any { return t.order }),
		cat.Col("version", "v", "its version", 0, func(t row) any { return t.version }),
		cat.Col("composed_of", "c", "its components", 0, func(t row) any { return t.parts }),
	}
	return cat.Route("cat.templates", "/_cat/templates /_cat/templates/{name}", "", columns, func(r *rest.Request) (rows []row, _ error) {
		state := a.Meta.State()
		for name, t := range state.Templates {
			rows = append(rows, row{name, list(t.Patterns), "", t.Order, valueOf(t.Version)})
		}
		for name, t := range state.IndexTemplates {
			rows = append(rows, row{name, list(t.Patterns), list(t.ComposedOf), valueOf(t.Priority), valueOf(t.Version)})
		}
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.name, b.name) })
		patterns := r.List("name")
		return slices.DeleteFunc(rows, func(t row) bool { return !isListed(patterns, t.name) }), nil
	})
}

// valueOf returns the cell of an optional value.
func valueOf[T any](optional *T) any {
	if optional == nil {
		return nil
	}
	return *optional
}

func (a *api) catAliases() rest.Route {
	type row struct {
		name, index string
		mapping.Alias
	}
	columns := []cat.Column[row]{
		cat.Col("alias", "a", "name of the alias", 0, func(x row) any { return x.name }),
		cat.Col("index", "i,idx", "index that it leads to", 0, func(x row) any { return x.index }),
		cat.Col("filter", "f,fi", "* if it has a filter", 0, func(x row) any {
			if x.Filter == nil {
				return "-"
			}
			return "*"
		}),
		cat.Col("routing.index", "ri,routingIndex", "routing of writes", 0, func(x row) any { return cmp.Or(x.IndexRouting, "-") }),
		cat.Col("routing.search", "rs,routingSearch", "routing of searches", 0, func(x row) any { return cmp.Or(x.SearchRouting, "-") }),
		cat.Col("is_write_index", "w,isWriteIndex", "whether writes go to this index", 0, func(x row) any { return cmp.Or(valueOf(x.IsWriteIndex), any("-")) }),
	}
	return cat.Route("cat.aliases", "/_cat/aliases /_cat/aliases/{name}", "expand_wildcards", columns, func(r *rest.Request) (rows []row, _ error) {
		state := a.Meta.State()
		indices, err := state.Resolve(nil, r.Selection(status.Everything))
		patterns := r.List("name")
		for _, x := range indices {
			for _, name := range slices.Sorted(maps.Keys(x.Config.Aliases)) {
				if owner := state.AliasOwner(x); owner != "" && isListed(patterns, name) {
					rows = append(rows, row{name, owner, x.Config.Aliases[name]})
				}
			}
		}
		return rows, err
	})
}
