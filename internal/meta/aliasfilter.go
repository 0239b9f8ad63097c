package meta

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query"
)

// checkFilter tries an alias's filter against the mapping.
func (s *State) checkFilter(x *Index, alias string, now time.Time) error {
	filter := x.Config.Aliases[alias].Filter
	if filter == nil {
		return nil
	}
	q, err := query.Parse(filter)
	if err == nil {
		env := query.Env{Context: context.Background(), Index: x.Name, Config: x.Config, Instant: now, Host: trialHost{s}}
		err = fault.Try(func() { env.Lower(q) })
	}
	if err == nil {
		return nil
	}
	e := failure.Invalid("failed to parse filter for alias [%s]: %v", alias, err)
	e.Cause = failure.Of(err)
	return e
}

// trialHost is the [query.Host] of a filter that is only checked. It has the stored scripts, and no documents.
type trialHost struct{ state *State }

func (h trialHost) Script(id string) (string, error) {
	script, found := h.state.Scripts[id]
	if !found {
		return "", failure.Invalid("there is no stored script [%s]", id)
	}
	return script.Source, nil
}

func (trialHost) Lookup(context.Context, *query.TermsLookup) ([]any, error) { return nil, nil }
func (trialHost) Hold(int) error                                            { return nil }
func (trialHost) MaxBuckets() int                                           { return 0 }
func (trialHost) AllowsExpensive() bool                                     { return true }
