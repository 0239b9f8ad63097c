package query

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/names"
)

// boostedField is one of the fields that a query searches.
type boostedField struct {
	*mapping.Field
	boost float32
}

// fieldsOrDefault returns a query's list of fields, or else the index's.
func (e *Env) fieldsOrDefault(list []string) []string {
	if len(list) == 0 {
		return e.Config.Mapping.SearchSettings().DefaultFields
	}
	return list
}

// namesAllFields reports whether a list has the pattern *, which makes a query lenient by default.
func namesAllFields(list []string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return patternOf(item) == "*" })
}

func patternOf(item string) string {
	pattern, _, _ := strings.Cut(item, "^")
	return pattern
}

// resolveFields returns the fields of a list such as ["title^2", "*_name"]. The boosts of patterns that
// overlap multiply, and of those that are the same only the last counts.
func (e *Env) resolveFields(list []string) []boostedField {
	fields := fieldSet{list: make([]boostedField, 0, len(list))}
	if len(list) > MaxClauses {
		refuseFields(len(list))
	}
	for i, item := range list {
		pattern, boost, valid := cutBoost(item)
		if !valid {
			fault.Refuse(fault.IllegalArgument, "the boost of the field [%s] must be a number that is not negative", item)
		}
		if slices.ContainsFunc(list[i+1:], func(later string) bool { return patternOf(later) == pattern }) {
			continue
		}
		if !strings.Contains(pattern, "*") {
			fields.add(e.textField(pattern), boost)
			continue
		}
		e.CheckContext()
		for _, f := range e.Config.Mapping.Fields(pattern) {
			if takesText(f) && (pattern != "*" || !isHidden(f)) {
				fields.add(e.unaliased(f, pattern), boost)
			}
		}
	}
	return fields.list
}

// keepingBoosts drops the plain repeats of boosted fields, which in a query string do not reset the boost.
func keepingBoosts(list []string) []string {
	isRepeat := func(item string) bool {
		return slices.ContainsFunc(list, func(other string) bool { return other != item && patternOf(other) == item })
	}
	if len(list) > MaxClauses || !slices.ContainsFunc(list, isRepeat) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), isRepeat)
}

func cutBoost(item string) (pattern string, boost float32, valid bool) {
	pattern, factor, boosted := strings.Cut(item, "^")
	if !boosted {
		return pattern, 1, true
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(factor), 32)
	return pattern, float32(f), err == nil && f >= 0 && !math.IsInf(f, 0)
}

// takesText reports whether a field can be searched for a value that is written as text.
func takesText(f *mapping.Field) bool {
	return (f.Kind != mapping.Other || f.Ends != nil) && f.Type != "binary" && f.Type != "_source" && f.Type != "_version"
}

func isHidden(f *mapping.Field) bool { return strings.HasPrefix(f.Name, "_") }

// unaliased returns an alias's target in its place if a pattern finds both, so that the field is searched once.
func (e *Env) unaliased(f *mapping.Field, pattern string) *mapping.Field {
	if f.IsAlias() && names.Fits(pattern, f.Path) {
		return e.Config.Mapping.Field(f.Path)
	}
	return f
}

// withSuffix replaces each field by the one whose name has a suffix more, where that exists.
func (e *Env) withSuffix(fields []boostedField, suffix string) []boostedField {
	if suffix == "" {
		return fields
	}
	var replaced fieldSet
	for _, f := range fields {
		if other := e.Config.Mapping.Field(f.Name + suffix); other != nil && !other.IsObject() {
			f.Field = e.textField(other.Name)
		}
		replaced.add(f.Field, f.boost)
	}
	return replaced.list
}

// fieldSet collects distinct fields.
type fieldSet struct{ list []boostedField }

// add adds a field unless it is nil, or multiplies its boost if it is there.
func (s *fieldSet) add(f *mapping.Field, boost float32) {
	if f == nil {
		return
	}
	if i := slices.IndexFunc(s.list, func(b boostedField) bool { return b.Name == f.Name }); i >= 0 {
		s.list[i].boost *= boost
	} else if s.list = append(s.list, boostedField{f, boost}); len(s.list) > MaxClauses {
		refuseFields(len(s.list))
	}
}

func refuseFields(n int) {
	fault.Refuse(fault.TooManyClauses, "the query searches %d fields or more: the limit is %d", n, MaxClauses)
}

func readFields(v dsl.Value) []string {
	return dsl.List(v, func(item dsl.Value) string {
		text := item.Text()
		if _, _, valid := cutBoost(text); !valid {
			item.Fail("must have a number that is not negative after the ^, and is %q", text)
		}
		return text
	})
}
