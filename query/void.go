package query

import (
	"slices"
	"strings"
)

// isVoid reports whether a query plainly matches nothing. The server never resolves the other parts of a
// bool that needs such a query: it reports neither their names nor their inner hits, nor what is wrong with them.
func (e *Env) isVoid(query Query) bool {
	if e.glances++; e.glances > maxParts {
		return false
	}
	switch q := query.(type) {
	case MatchNone:
		return true
	case Boost:
		return e.isVoid(q.Query)
	case Named:
		return e.isVoid(q.Query)
	case ConstantScore:
		return e.isVoid(q.Filter)
	case FunctionScore:
		return e.isVoid(q.Query)
	case ScriptScore:
		return e.isVoid(q.Query)
	case Bool:
		return e.isVoidBool(&q)
	case IDs:
		return len(q.Values) == 0
	case Terms:
		return len(q.Values) == 0 || e.isUnmapped(q.Field)
	case Term:
		return e.isUnmapped(q.Field)
	case Range:
		return e.isUnmapped(q.Field)
	case Prefix:
		return e.isUnmapped(q.Field)
	case Wildcard:
		return e.isUnmapped(q.Field)
	case Fuzzy:
		return e.isUnmapped(q.Field)
	case Exists:
		return !strings.Contains(q.Field, "*") && e.isUnmapped(q.Field)
	}
	return false
}

func (e *Env) isVoidBool(q *Bool) bool {
	if len(q.Must)+len(q.Filter) > 0 {
		return slices.ContainsFunc(q.Must, e.isVoid) || slices.ContainsFunc(q.Filter, e.isVoid)
	}
	return len(q.Should) > 0 && !slices.ContainsFunc(q.Should, func(clause Query) bool { return !e.isVoid(clause) })
}

// isUnmapped is false where a missing field is an error.
func (e *Env) isUnmapped(field string) bool {
	m := e.Config.Mapping
	return m.Field(field) == nil && field != "" && m.SearchSettings().AllowUnmappedFields
}
