// Package policies answers: what do the APIs of lifecycle policies and of scheduled snapshots take and answer?
package policies

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/node/lifecycle"
	"github.com/shardsmith/shardsmith/internal/node/schedule"
	"github.com/shardsmith/shardsmith/internal/rest"
)

type api struct {
	*node.Node
	indices   *lifecycle.Service
	snapshots *schedule.Service
}

// Routes returns the APIs, and what ends their background work. That is called before the backups stop.
func Routes(n *node.Node, backups *backup.Service) (routes []rest.Route, stop func()) {
	a := api{n, lifecycle.Start(n, backups), schedule.Start(n, backups)}
	const ilm, slm = " /_ilm/policy/{name}", " /_slm/policy/{name}"
	routes = []rest.Route{
		{Name: "ilm.put_lifecycle", Paths: []string{"PUT" + ilm}, Body: rest.RequiredBody, Changes: true, Handle: a.put(lifecycle.ParseDefinition, lifecycle.Put)},
		{Name: "ilm.get_lifecycle", Paths: []string{"GET /_ilm/policy", "GET" + ilm}, Handle: a.policies},
		{Name: "ilm.delete_lifecycle", Paths: []string{"DELETE" + ilm}, Changes: true, Handle: a.delete(lifecycle.Delete)},
		{Name: "ilm.start", Paths: []string{"POST /_ilm/start"}, Changes: true, Handle: a.stopPolicies(false)},
		{Name: "ilm.stop", Paths: []string{"POST /_ilm/stop"}, Changes: true, Handle: a.stopPolicies(true)},
		{Name: "ilm.get_status", Paths: []string{"GET /_ilm/status"}, Handle: a.policiesStatus},
		{Name: "ilm.explain_lifecycle", Paths: []string{"GET /{index}/_ilm/explain"}, Params: "only_errors only_managed" + rest.SelectionParams, Handle: a.explain},
		{Name: "ilm.retry", Paths: []string{"POST /{index}/_ilm/retry"}, Params: rest.SelectionParams, Changes: true, Handle: a.retry},
		{Name: "ilm.remove_policy", Paths: []string{"POST /{index}/_ilm/remove"}, Params: rest.SelectionParams, Changes: true, Handle: a.remove},

		{Name: "slm.put_lifecycle", Paths: []string{"PUT" + slm}, Body: rest.RequiredBody, Changes: true, Handle: a.put(schedule.ParseDefinition, schedule.Put)},
		{Name: "slm.get_lifecycle", Paths: []string{"GET /_slm/policy", "GET" + slm}, Handle: a.schedules},
		{Name: "slm.delete_lifecycle", Paths: []string{"DELETE" + slm}, Changes: true, Handle: a.delete(schedule.Delete)},
		{Name: "slm.execute_lifecycle", Paths: []string{"PUT,POST" + slm + "/_execute"}, Changes: true, Handle: a.execute},
		{Name: "slm.execute_retention", Paths: []string{"POST /_slm/_execute_retention"}, Changes: true, Handle: a.executeRetention},
		{Name: "slm.start", Paths: []string{"POST /_slm/start"}, Changes: true, Handle: a.stopSchedules(false)},
		{Name: "slm.stop", Paths: []string{"POST /_slm/stop"}, Changes: true, Handle: a.stopSchedules(true)},
		{Name: "slm.get_status", Paths: []string{"GET /_slm/status"}, Handle: a.schedulesStatus},
		{Name: "slm.get_stats", Paths: []string{"GET /_slm/stats"}, Handle: a.stats},
	}
	return routes, func() { a.indices.Stop(); a.snapshots.Stop() }
}

type (
	object  = map[string]any
	handler = func(*rest.Request) (any, error)
)

func (a api) update(r *rest.Request, change func(*meta.State) error) (any, error) {
	_, err := a.Meta.Update(r.Context, change)
	return rest.Acknowledged, err
}

func (a api) put(parse func([]byte) (json.RawMessage, error), put func(*meta.State, string, json.RawMessage, time.Time) error) handler {
	return func(r *rest.Request) (any, error) {
		definition, err := parse(r.Body)
		if err != nil {
			return nil, err
		}
		return a.update(r, func(s *meta.State) error { return put(s, r.Text("name"), definition, a.Now()) })
	}
}

func (a api) delete(remove func(*meta.State, string) error) handler {
	return func(r *rest.Request) (any, error) {
		return a.update(r, func(s *meta.State) error { return remove(s, r.Text("name")) })
	}
}

// named returns the policies that a request's names and wildcards stand for. None stands for all.
func named[P any](r *rest.Request, all map[string]*P, missing func(string) error) (map[string]*P, error) {
	patterns := r.List("name")
	if at := slices.IndexFunc(patterns, func(name string) bool { return all[name] == nil && name != "_all" && !strings.Contains(name, "*") }); at >= 0 {
		return nil, missing(patterns[at])
	}
	found := maps.Clone(all)
	maps.DeleteFunc(found, func(name string, _ *P) bool {
		return patterns != nil && !slices.Contains(patterns, name) && !names.Picks(patterns, name)
	})
	return found, nil
}

// stamp gives an object a time in milliseconds, and also as a date if the request is for a human.
func stamp(r *rest.Request, o object, millisKey, dateKey string, t time.Time) {
	if o[millisKey] = t.UnixMilli(); r.Bool("human", false) {
		o[dateKey] = cat.Date(t)
	}
}

func operationMode(stopped, busy bool) object {
	mode := "RUNNING"
	if stopped && busy {
		mode = "STOPPING"
	} else if stopped {
		mode = "STOPPED"
	}
	return object{"operation_mode": mode}
}

func describeFailure(f *meta.JobFailure) object { return object{"type": f.Type, "reason": f.Reason} }
