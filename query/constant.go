package query

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// This file searches the fields in which all documents have one value: _index, and a constant_keyword.

func isConstant(f *mapping.Field) bool { return f.Segment == nil }

// constantFits reports whether such a field's value fits a pattern with *, as every term of a query is taken for.
func (e *Env) constantFits(f *mapping.Field, pattern string, fold bool) bool {
	value, isKeyword := f.Constant()
	if !isKeyword {
		return e.isIndex(pattern, fold)
	}
	e.CheckContext()
	return automaton.Wildcard(onlyStars.Replace(pattern), fold).Accepts([]byte(value))
}

func constantRange(value string, ends [2]rangeEnd) plan.Node {
	for _, end := range ends {
		if end.value == nil {
			continue
		}
		if order := java.CompareStrings(value, textOf(end.value)); order == 0 && !end.inclusive || order != 0 && order > 0 == end.upper {
			return plan.None{}
		}
	}
	return plan.All{}
}
