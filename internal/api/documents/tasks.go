package documents

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/rewriting"
	"github.com/shardsmith/shardsmith/internal/node/tasks"
	"github.com/shardsmith/shardsmith/internal/rest"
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

func (h *handlers) describe(t *tasks.Task, o tasks.Outcome, detailed bool) taskInfo {
	info := taskInfo{
		Node: h.node.Info.ID, ID: t.ID, Type: "transport", Action: t.Action,
		StartMillis: t.Started.UnixMilli(), Nanos: o.Took.Nanoseconds(), Cancellable: true, Cancelled: o.Cancelled,
	}
	if detailed {
		info.Status, info.Description = o.Status, t.Description
	}
	return info
}

func (h *handlers) taskID(t *tasks.Task) string {
	return h.node.Info.ID + ":" + strconv.FormatInt(t.ID, 10)
}

// findTask returns the task that the path names.
func (h *handlers) findTask(r *rest.Request) *tasks.Task {
	id := r.Text("task_id")
	node, digits, _ := strings.Cut(id, ":")
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		refuse("malformed task id %s", id)
	}
	t := h.tasks.Find(number)
	if t == nil || node != h.node.Info.ID {
		fault.Raise(notFound("task [%s] isn't running and hasn't stored its results", id))
	}
	return t
}

// await waits for tasks, if the request asks for that.
func (h *handlers) await(r *rest.Request, all ...*tasks.Task) {
	if !r.Bool("wait_for_completion", false) {
		return
	}
	var expired <-chan time.Time
	if timeout := r.Duration("timeout", 30*time.Second); timeout >= 0 {
		expired = time.After(timeout)
	}
	r.Yield()
	for _, t := range all {
		select {
		case <-t.Done():
		case <-r.Context.Done():
			fault.Raise(r.Context.Err())
		case <-expired:
			if t.Work() != nil {
				fault.Raise(failure.New(http.StatusRequestTimeout, "timeout_exception", "Timed out waiting for completion of [%s]", h.taskID(t)))
			}
			expired = time.After(0)
		}
	}
}

func (h *handlers) getTask(r *rest.Request) (any, error) {
	t := h.findTask(r)
	h.await(r, t)
	o := t.Outcome()
	response := struct {
		Completed bool            `json:"completed"`
		Task      taskInfo        `json:"task"`
		Response  json.RawMessage `json:"response,omitempty"`
		Error     *failure.Error  `json:"error,omitempty"`
	}{Completed: o.Completed, Task: h.describe(t, o, true), Response: o.Response}
	if o.Err != nil {
		response.Error = failure.Of(o.Err)
	}
	return response, nil
}

// chosenTasks returns the running tasks that a request is about. None has a parent.
func (h *handlers) chosenTasks(r *rest.Request) []*tasks.Task {
	all := h.tasks.Running()
	if r.Has("task_id") {
		if all = []*tasks.Task{h.findTask(r)}; all[0].Work() == nil {
			fault.Raise(notFound("task [%s] is not running", r.Text("task_id")))
		}
	}
	fits := func(parameter string, texts ...string) bool {
		patterns := r.List(parameter)
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return names.Fits(pattern, text) })
		})
	}
	if r.Text("parent_task_id") != "" || !fits("nodes", "_all", "_local", "_master", "_cluster_manager", h.node.Info.ID, h.node.Info.Name) {
		return nil
	}
	return slices.DeleteFunc(all, func(t *tasks.Task) bool { return !fits("actions", t.Action) })
}

func (h *handlers) listTasks(r *rest.Request) (any, error) {
	chosen := h.chosenTasks(r)
	h.await(r, chosen...)
	return h.listing(r, chosen, r.Bool("detailed", false)), nil
}

func (h *handlers) cancelTasks(r *rest.Request) (any, error) {
	chosen := h.chosenTasks(r)
	for _, t := range chosen {
		t.Cancel()
	}
	h.await(r, chosen...)
	return h.listing(r, chosen, false), nil
}

func (h *handlers) rethrottle(r *rest.Request) (any, error) {
	if !r.Has("requests_per_second") {
		refuse("requests_per_second is a required parameter")
	}
	rate, chosen := readRate(r), h.chosenTasks(r)
	for _, t := range chosen {
		if job, runs := t.Work().(*rewriting.Job); runs {
			job.Rethrottle(rate)
		}
	}
	return h.listing(r, chosen, true), nil
}

func (h *handlers) listing(r *rest.Request, all []*tasks.Task, detailed bool) map[string]any {
	list, byID := []taskInfo{}, map[string]taskInfo{}
	for _, t := range all {
		info := h.describe(t, t.Outcome(), detailed)
		list, byID[h.taskID(t)] = append(list, info), info
	}
	switch r.OneOf("group_by", "nodes", "parents", "none") {
	case "parents":
		return map[string]any{"tasks": byID}
	case "none":
		return map[string]any{"tasks": list}
	}
	nodes := map[string]any{}
	if info := &h.node.Info; len(all) > 0 {
		nodes[info.ID] = map[string]any{"name": info.Name, "transport_address": info.Address, "tasks": byID}
	}
	return map[string]any{"nodes": nodes}
}
