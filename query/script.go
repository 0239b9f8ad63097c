package query

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/internal/script"
)

// Script is a program in Painless. docs/scripts.md says which part of the language there is.
type Script struct {
	Source string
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
			member.Fail("names a stored script, which is not supported")
		default:
			member.Unknown()
		}
	}
	if !found {
		v.Fail("needs a [source]")
	}
	return s
}

// Script compiles a script against the index, for the engine's own packages.
func (e *Env) Script(s Script, context script.Context) *scoring.Script { panic("unwritten") }
