package searching

import (
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/query"
)

// maxScriptID is the most bytes of a stored script's id.
const maxScriptID = 512

// scriptContexts has what a stored script may be compiled for, by the server's names.
var scriptContexts = map[string]script.Context{
	"score": script.Score, "filter": script.Filter, "number_sort": script.NumberSort, "string_sort": script.StringSort,
	"field": script.Field, "aggs": script.Aggregation, "update": script.Update,
}

// ResolveScript gives a script that names a stored one that one's source. Any other, and nil, stays as it is.
func ResolveScript(state *meta.State, s *query.Script) error {
	if s == nil || s.ID == "" {
		return nil
	}
	source, err := storedSource(state, s.ID)
	if err == nil {
		s.Source, s.ID = source, ""
	}
	return err
}

func storedSource(state *meta.State, id string) (string, error) {
	stored, found := state.Scripts[id]
	if !found {
		return "", failure.New(http.StatusNotFound, "resource_not_found_exception", "unable to find script [%s] in cluster state", id)
	}
	return stored.Source, nil
}

// PutScript returns the change that stores the script of a body. It compiles that only if there is a context.
func PutScript(id, context string, body []byte) (_ func(*meta.State) error, err error) {
	defer fault.Catch(&err)
	if id == "" || len(id) > maxScriptID || strings.Contains(id, "#") {
		return nil, failure.Validation("the id of a script has 1 to 512 bytes, and cannot contain '#'")
	}
	key, member := dsl.Root(body).Only()
	if key != "script" {
		member.Unknown()
	}
	s := query.ReadScript(member)
	switch _, hasLang := member.Member("lang"); {
	case !hasLang:
		return nil, failure.Invalid("must specify lang for stored script")
	case s.Source == "" || s.Params != nil:
		return nil, failure.Invalid("a stored script has a [source], and no [id] or [params]")
	case len(s.Source) > script.MaxSourceBytes:
		return nil, failure.Invalid("the script has %d bytes, and the limit is %d", len(s.Source), script.MaxSourceBytes)
	}
	if purpose, known := scriptContexts[context]; known {
		fault.Check(failure.OfScript("compile error", fault.Try(func() { script.Compile(s.Source, purpose) })))
	} else if context != "" {
		return nil, failure.Invalid("the script context [%s] is unknown or not supported", context)
	}
	return func(state *meta.State) error { //nolint:unparam // the form of a change
		if state.Scripts == nil {
			state.Scripts = map[string]meta.Script{}
		}
		state.Scripts[id] = meta.Script{Lang: "painless", Source: s.Source}
		return nil
	}, nil
}

// DeleteScript returns the change that removes a stored script.
func DeleteScript(id string) func(*meta.State) error {
	return func(state *meta.State) error {
		if _, found := state.Scripts[id]; !found {
			return failure.New(http.StatusNotFound, "resource_not_found_exception", "stored script [%s] does not exist and cannot be deleted", id)
		}
		delete(state.Scripts, id)
		return nil
	}
}
