package cluster

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
)

const healthPatience = 30 * time.Second

// healthWaits are the parameters that make a request wait, also for the node to be with the majority.
var healthWaits = strings.Fields("wait_for_status wait_for_active_shards wait_for_nodes wait_for_no_relocating_shards wait_for_no_initializing_shards")

func (a *api) health(r *rest.Request) (any, error) {
	level, local := r.OneOf("level", "cluster", "indices", "shards"), r.Bool("local", false)
	worst, hasActive, hasNodes := readColor(r, "wait_for_status", status.Red), readActiveShards(r), fitsNodeCount(r.Text("wait_for_nodes"))
	noMoves, noRecoveries := r.Bool("wait_for_no_relocating_shards", false), r.Bool("wait_for_no_initializing_shards", false)
	r.OneOf("wait_for_events", "immediate", "urgent", "high", "normal", "low", "languid") // no task is ever queued
	if !slices.ContainsFunc(healthWaits, r.Has) {
		a.current(r)
	}

	ctx, done := a.waiting(r)
	defer done()
	report, err := status.AwaitHealth(ctx, a.Node, r.List("index"), r.Selection(status.Everything), r.Duration("timeout", healthPatience), func(h *status.Checkup) bool {
		return (local || status.CheckQuorum(a.Node) == nil) && h.Color <= worst && hasActive(h.Health) && hasNodes(h.Nodes) &&
			(!noMoves || h.Relocating == 0) && (!noRecoveries || h.Initializing == 0)
	})
	minority := status.CheckQuorum(a.Node)
	if err != nil || minority != nil && !local {
		return nil, cmp.Or(err, minority)
	}
	body := clusterHealth{
		Cluster: a.Info.Cluster, TimedOut: report.TimedOut, Nodes: report.Nodes, DataNodes: report.Nodes, HasMaster: minority == nil, HasManager: minority == nil,
		copyCounts: countCopies(report.Health), Delayed: report.Delayed, ActivePercent: report.ActivePercent(),
	}
	if level != "cluster" {
		body.Indices = healthOfIndices(report.Indices, level == "shards")
	}
	if report.TimedOut {
		return rest.Reply{Status: http.StatusRequestTimeout, Body: body}, nil
	}
	return body, nil
}

func readColor(r *rest.Request, parameter string, fallback status.Color) status.Color {
	if !r.Has(parameter) {
		return fallback
	}
	for color, name := range status.Colors {
		if strings.EqualFold(name, r.Text(parameter)) {
			return status.Color(color)
		}
	}
	fault.Raise(failure.Invalid("unknown cluster health status [%s]", r.Text(parameter)))
	return fallback
}

func readActiveShards(r *rest.Request) func(status.Health) bool {
	const parameter = "wait_for_active_shards"
	if r.Text(parameter) == "all" {
		return func(h status.Health) bool { return h.Active == h.All() }
	}
	least := r.Int(parameter, 0)
	if least < 0 {
		fault.Raise(failure.Invalid("[%s] cannot be negative", parameter))
	}
	return func(h status.Health) bool { return int64(h.Active) >= least }
}

var nodeCondition = regexp.MustCompile(`^(?:([<>]=?)?(\d{1,9})|(ge|le|gt|lt)\((\d{1,9})\))$`)

// fitsNodeCount tests a condition such as "2", ">=2" or "ge(2)".
func fitsNodeCount(condition string) func(nodes int) bool {
	if condition == "" {
		return func(int) bool { return true }
	}
	parts := nodeCondition.FindStringSubmatch(condition)
	if parts == nil {
		fault.Raise(failure.Invalid("[wait_for_nodes] must be such as 2, >=2 or ge(2), not [%s]", condition))
	}
	n, _ := strconv.Atoi(parts[2] + parts[4])
	return func(nodeCount int) bool {
		switch parts[1] + parts[3] {
		case ">=", "ge":
			return nodeCount >= n
		case "<=", "le":
			return nodeCount <= n
		case ">", "gt":
			return nodeCount > n
		case "<", "lt":
			return nodeCount < n
		}
		return nodeCount == n
	}
}

type copyCounts struct {
	Status              string `json:"status"`
	ActivePrimaries     int    `json:"active_primary_shards"`
	Active              int    `json:"active_shards"`
	Relocating          int    `json:"relocating_shards"`
	Initializing        int    `json:"initializing_shards"`
	Unassigned          int    `json:"unassigned_shards"`
	UnassignedPrimaries int    `json:"unassigned_primary_shards"`
}

func countCopies(h status.Health) copyCounts {
	return copyCounts{h.Color.String(), h.ActivePrimaries, h.Active, h.Relocating, h.Initializing, h.Unassigned, h.UnassignedPrimaries}
}

type clusterHealth struct {
	Cluster    string `json:"cluster_name"`
	TimedOut   bool   `json:"timed_out"`
	Nodes      int    `json:"number_of_nodes"`
	DataNodes  int    `json:"number_of_data_nodes"`
	HasMaster  bool   `json:"discovered_master"`
	HasManager bool   `json:"discovered_cluster_manager"`
	copyCounts
	Delayed       int                    `json:"delayed_unassigned_shards"`
	PendingTasks  int                    `json:"number_of_pending_tasks"`
	Fetches       int                    `json:"number_of_in_flight_fetch"`
	LongestWait   int                    `json:"task_max_waiting_in_queue_millis"`
	ActivePercent float64                `json:"active_shards_percent_as_number"`
	Indices       map[string]indexHealth `json:"indices,omitzero"`
}

type indexHealth struct {
	copyCounts
	ShardCount int                 `json:"number_of_shards"`
	Replicas   int                 `json:"number_of_replicas"`
	Shards     map[int]shardHealth `json:"shards,omitempty"`
}

type shardHealth struct {
	copyCounts
	PrimaryActive bool `json:"primary_active"`
}

func healthOfIndices(indices []status.Index, withShards bool) map[string]indexHealth {
	all := map[string]indexHealth{}
	for _, x := range indices {
		h := indexHealth{countCopies(status.HealthOf(x.Shards...)), len(x.Shards), x.Replicas, map[int]shardHealth{}}
		if withShards {
			for _, s := range x.Shards {
				h.Shards[s.Number] = shardHealth{countCopies(status.HealthOf(s)), s.Serves()}
			}
		}
		all[x.Name] = h
	}
	return all
}
