package policies

import (
	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/lifecycle"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a api) policies(r *rest.Request) (any, error) {
	state, described := a.Meta.State(), object{}
	found, err := named(r, lifecycle.Policies(state), lifecycle.Missing)
	for name, p := range found {
		described[name] = object{"version": p.Version, "modified_date": cat.Date(p.Modified), "policy": p.Definition, "in_use_by": lifecycle.UsersOf(state, name)}
	}
	return described, err
}

func (a api) stopPolicies(stopped bool) handler {
	return func(r *rest.Request) (any, error) {
		return a.update(r, func(s *meta.State) error { s.Lifecycle.PoliciesStopped = stopped; return nil })
	}
}

// policiesStatus is never STOPPING, as no step counts once the policies are stopped.
func (a api) policiesStatus(*rest.Request) (any, error) {
	return operationMode(a.Meta.State().Lifecycle.PoliciesStopped, false), nil
}

func selection(r *rest.Request) meta.Selection {
	return r.Selection(meta.Selection{Open: true, Closed: true, AllowNoIndices: true})
}

func (a api) changeIndices(r *rest.Request, change func(*meta.State, []*meta.Index) error) (any, error) {
	sel := selection(r)
	return a.update(r, func(s *meta.State) error {
		indices, err := s.Resolve(r.List("index"), sel)
		if err != nil {
			return err
		}
		return change(s, indices)
	})
}

func (a api) retry(r *rest.Request) (any, error) { return a.changeIndices(r, lifecycle.Retry) }

func (a api) remove(r *rest.Request) (any, error) {
	_, err := a.changeIndices(r, lifecycle.Remove)
	return object{"has_failures": false, "failed_indexes": []string{}}, err
}

func (a api) explain(r *rest.Request) (any, error) {
	state, described := a.Meta.State(), object{}
	onlyErrors, onlyManaged := r.Bool("only_errors", false), r.Bool("only_managed", false)
	indices, err := state.ResolveFor(meta.ReadMetadata, r.List("index"), selection(r))
	for i, e := range a.indices.Explain(state, indices) {
		switch x := indices[i]; {
		case e == nil && !onlyErrors && !onlyManaged:
			described[x.Name] = object{"index": x.Name, "managed": false}
		case e != nil && (!onlyErrors || e.Problem != nil || e.Failure != nil):
			described[x.Name] = a.describeProgress(r, x, e)
		}
	}
	return object{"indices": described}, err
}

func (a api) describeProgress(r *rest.Request, x *meta.Index, e *lifecycle.Explanation) object {
	now := a.Now()
	o := object{
		"index": x.Name, "managed": true, "policy": x.Policy(), "skip": e.Skipped, "phase": e.Phase, "action": e.Action, "step": e.Step,
		"time_since_index_creation": cat.Duration(max(now.Sub(x.Created), 0)), "age": cat.Duration(max(now.Sub(e.Origin), 0)),
	}
	stamp(r, o, "index_creation_date_millis", "index_creation_date", x.Created)
	stamp(r, o, "lifecycle_date_millis", "lifecycle_date", e.Origin)
	stamp(r, o, "phase_time_millis", "phase_time", e.PhaseTime)
	stamp(r, o, "action_time_millis", "action_time", e.ActionTime)
	stamp(r, o, "step_time_millis", "step_time", e.StepTime)
	if e.Definition != nil {
		execution := object{"policy": x.Policy(), "phase_definition": e.Definition, "version": e.Policy.Version}
		stamp(r, execution, "modified_date_in_millis", "modified_date", e.Policy.Modified)
		o["phase_execution"] = execution
	}
	switch {
	case e.Problem != nil:
		o["step_info"] = describeFailure(meta.FailureOf(e.Problem))
	case e.Failure != nil:
		o["step"], o["failed_step"], o["step_info"] = "ERROR", e.Step, describeFailure(e.Failure)
		o["is_auto_retryable_error"], o["failed_step_retry_count"] = true, e.Retries
	case e.Obstacle != "":
		o["step_info"] = object{"message": e.Obstacle}
	}
	return o
}
