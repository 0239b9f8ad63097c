package documents

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/rewriting"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/node/tasks"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

type taskInfo struct {
	Node        string          `json:"node"`
	ID          int64           `json:"id"`
	Type        string          `json:"type"`
	Action      string          `json:"action"`
	Status      json.RawMessage `json:"status,omitempty"`
	Description string          `json:"description,omitempty"`
	StartMillis int64           `json:"start_time_in_millis"`
	Nanos       int64           `json:"running_time_in_nanos"`
	Cancellable bool            `json:"cancellable"`
	Cancelled   bool            `json:"cancelled"`
	Headers     struct{}        `json:"headers"`
}

func describeTask(node string, t *tasks.Report, detailed bool) taskInfo {
	info := taskInfo{
		Node: node, ID: t.ID, Type: "transport", Action: t.Action,
		StartMillis: t.Started.UnixMilli(), Nanos: t.Took.Nanoseconds(), Cancellable: true, Cancelled: t.Cancelled,
	}
	if detailed {
		info.Status, info.Description = t.Status, t.Description
	}
	return info
}

// nodeTasks is what one node has answered to an order.
type nodeTasks struct {
	*meta.Member
	reports []tasks.Report
	lost    error // if it has gone meanwhile
}

// command sends an order to the node of the task that the path names, or else to the nodes that the parameters choose.
func (h *handlers) command(r *rest.Request, order tasks.Order) []nodeTasks {
	state := h.node.Meta.State()
	if order.One = r.Has("task_id"); order.One {
		node, digits, _ := strings.Cut(r.Text("task_id"), ":")
		id, err := strconv.ParseInt(digits, 10, 64)
		if order.Node, order.ID = node, id; err != nil {
			refuse("malformed task id %s", r.Text("task_id"))
		}
		if !slices.ContainsFunc(h.node.Members(state), func(m *meta.Member) bool { return m.ID == node }) {
			fault.Raise(nodeGone(&order))
		}
	}
	var all []nodeTasks
	for _, m := range status.Select(h.node, state, r.List("nodes")) {
		if (!order.One || m.ID == order.Node) && r.Text("parent_task_id") == "" { // no task has a parent
			all = append(all, nodeTasks{Member: m})
		}
	}
	if order.Actions, order.Wait = r.List("actions"), r.Bool("wait_for_completion", false); order.Wait {
		order.Timeout = r.Duration("timeout", 30*time.Second)
		r.Yield()
	}
	fault.Check(parallel.SideBySide(len(all), func(i int) error {
		own := order
		own.Node = all[i].ID
		err := member.Repeatable(r.Context, h.order(r.Context, own.Node, &own, &all[i].reports))
		switch {
		case !shards.IsElsewhere(err):
			return err
		case order.One:
			return failure.New(http.StatusServiceUnavailable, "node_not_connected_exception",
				"task [%s] belongs to the node [%s], which does not answer: %v", tasks.Name(order.Node, order.ID), all[i].Name, err)
		}
		all[i].lost = err
		return nil
	}))
	return all
}

func nodeGone(o *tasks.Order) error {
	return tasks.NotFound(o.Node, o.ID, "belongs to the node ["+o.Node+"] which isn't part of the cluster and there is no record of the task")
}

func (h *handlers) getTask(r *rest.Request) (any, error) {
	found := h.command(r, tasks.Order{Ended: true})[0]
	t := &found.reports[0]
	return struct {
		Completed bool            `json:"completed"`
		Task      taskInfo        `json:"task"`
		Response  json.RawMessage `json:"response,omitempty"`
		Error     *failure.Error  `json:"error,omitempty"`
	}{t.Completed, describeTask(found.ID, t, true), t.Response, t.Err}, nil
}

func (h *handlers) listTasks(r *rest.Request) (any, error) {
	return listing(r, h.command(r, tasks.Order{}), r.Bool("detailed", false)), nil
}

func (h *handlers) cancelTasks(r *rest.Request) (any, error) {
	return listing(r, h.command(r, tasks.Order{Cancel: true}), false), nil
}

var _ tasks.Throttled = (*rewriting.Job)(nil)

func (h *handlers) rethrottle(r *rest.Request) (any, error) {
	if !r.Has("requests_per_second") {
		refuse("requests_per_second is a required parameter")
	}
	return listing(r, h.command(r, tasks.Order{Rethrottle: true, Rate: readRate(r)}), true), nil
}

func listing(r *rest.Request, all []nodeTasks, detailed bool) map[string]any {
	list, byID, nodes, failures := []taskInfo{}, map[string]taskInfo{}, map[string]any{}, []*failure.Error{}
	for _, n := range all {
		own := map[string]taskInfo{}
		for i := range n.reports {
			info := describeTask(n.ID, &n.reports[i], detailed)
			list, own[tasks.Name(n.ID, info.ID)] = append(list, info), info
		}
		if maps.Copy(byID, own); len(own) > 0 {
			nodes[n.ID] = map[string]any{"name": n.Name, "transport_address": n.Address, "tasks": own}
		}
		if n.lost != nil {
			failures = append(failures, failure.New(http.StatusInternalServerError, "failed_node_exception", "Failed node [%s]: %v", n.ID, n.lost).With("node_id", n.ID))
		}
	}
	response := map[string]any{}
	switch r.OneOf("group_by", "nodes", "parents", "none") {
	case "parents":
		response["tasks"] = byID
	case "none":
		response["tasks"] = list
	default:
		response["nodes"] = nodes
	}
	if len(failures) > 0 {
		response["node_failures"] = failures
	}
	return response
}
