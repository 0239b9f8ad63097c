package query

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/internal/script"
)

// Script is a program in Painless. docs/scripts.md says which part of the language there is.
type Script struct {
	Source string
	// ID, in place of Source, names a stored script, which needs a [Host].
	ID string
	// Params holds nil, booleans, numbers, strings, and slices and maps of them.
	Params map[string]any
}

// ReadScript reads a script for the engine's own packages: its source, or an object with "source".
func ReadScript(v dsl.Value) (s Script) {
	if !v.IsObject() {
		return Script{Source: v.Text()}
	}
	found := false
	for key, member := range v.Members() {
		switch key {
		case "source", "inline":
			s.Source, found = member.Text(), true
		case "params":
			params, isMap := member.Any().(map[string]any)
			if !isMap {
				member.Fail("must be an object")
			}
			s.Params = params
		case "lang":
			if lang := member.Text(); lang != "painless" {
				member.Fail("names the language %q, and only painless is supported", lang)
			}
		case "id":
			if s.ID = member.Text(); s.ID == "" {
				member.Fail("must not be empty")
			}
		default:
			member.Unknown()
		}
	}
	if found == (s.ID != "") {
		v.Fail("needs a [source], or else the [id] of a stored script")
	}
	return s
}

// Script compiles a script against the index, for the engine's own packages.
func (e *Env) Script(s Script, context script.Context) *scoring.Script {
	e.CheckContext()
	return scoring.NewScript(e.source(s), s.Params, context, e.Config.Mapping)
}

func init() {
	readers["script"] = readScriptFilter
	readers["script_score"] = readScriptScore
}

// ScriptFilter matches the documents for which a script returns true, with the score 1.
// It is the "script" query.
type ScriptFilter struct{ Script Script }

func (q ScriptFilter) lower(e *Env) plan.Node {
	e.expensive("script")
	return &scoring.ScriptFilter{Script: e.Script(q.Script, script.Filter)}
}

func readScriptFilter(body dsl.Value) Query {
	return readLone(body, "script", func(v dsl.Value) Query { return ScriptFilter{ReadScript(v)} })
}

// ScriptScore matches what Query does, with the score that a script returns, which must not be negative.
type ScriptScore struct {
	// Query is nil for all documents.
	Query  Query
	Script Script
	// MinScore, unless nil, drops the documents that score less.
	MinScore *float32
}

func (q ScriptScore) lower(e *Env) plan.Node {
	if e.isVoid(q.Query) {
		return plan.None{}
	}
	e.expensive("script score")
	e.cuts = e.cuts || q.MinScore != nil
	return &scoring.ScriptScore{Query: e.Lower(q.Query), QueryName: nameOf(q.Query), Script: e.Script(q.Script, script.Score), MinScore: q.MinScore}
}

func readScriptScore(body dsl.Value) Query {
	var q ScriptScore
	var c common
	for key, v := range body.Members() {
		switch key {
		case "query":
			q.Query = Read(v)
		case "script":
			q.Script = ReadScript(v)
		case "min_score":
			q.MinScore = new(v.Float32())
		default:
			c.read(key, v)
		}
	}
	requireKeys(body, "query", "script")
	return c.wrap(q)
}
