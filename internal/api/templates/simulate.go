package templates

import (
	"cmp"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// unnamed is the name of a template that a simulation brings without one.
const unnamed = "simulated-template-of-the-request"

// trial returns the state with the request's template under a name, if it has one.
func (a api) trial(r *rest.Request, name string) (*meta.State, error) {
	s := a.Meta.State().Reading(a.ReadFile)
	if len(r.Body) == 0 {
		return s, nil
	}
	t, err := meta.ParseIndexTemplate(r.Body)
	if err != nil {
		return nil, err
	}
	return s.Trial(name, t, r.Bool("create", false))
}

func (a api) simulateIndex(r *rest.Request) (any, error) {
	return a.simulate(r, unnamed, r.Text("name"), (*meta.State).SimulateIndex)
}

func (a api) simulateTemplate(r *rest.Request) (any, error) {
	if !r.Has("name") && len(r.Body) == 0 {
		return nil, failure.Validation("either index name or index template body must be specified for simulation")
	}
	name := cmp.Or(r.Text("name"), unnamed)
	return a.simulate(r, name, name, (*meta.State).SimulateTemplate)
}

func (a api) simulate(r *rest.Request, template, subject string, run func(*meta.State, string) (*meta.Simulation, error)) (any, error) {
	s, err := a.trial(r, template)
	if err != nil {
		return nil, err
	}
	result, err := run(s, subject)
	if err != nil || result == nil {
		return struct{}{}, err
	}
	return map[string]any{"template": shown(r, result.Layer), "overlapping": result.Overlapping}, nil
}
