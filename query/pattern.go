package query

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/regular"
)

func init() {
	readers["prefix"] = readPrefix
	readers["wildcard"] = readWildcard
	readers["regexp"] = readRegexp
}

// Prefix matches the documents with a term that starts with Value.
type Prefix struct {
	Field, Value string
	// CaseInsensitive ignores the case of ASCII letters.
	CaseInsensitive bool
	Rewrite         Rewrite
}

func (q Prefix) lower(e *Env) plan.Node {
	f := e.valueField(q.Field)
	switch {
	case f == nil:
		return plan.None{}
	case isConstant(f):
		return allOrNone(e.constantFits(f, q.Value+"*", q.CaseInsensitive))
	case f.Prefixes != nil:
		if node := q.indexedPrefix(f); node != nil {
			return node
		}
	}
	needStrings(f, "prefix")
	e.expensive("prefix")
	return q.Rewrite.of(f, filter.Expansion{Automaton: automaton.Prefix(normalized(f.Normalizer, q.Value), q.CaseInsensitive)})
}

// Wildcard matches the documents with a term that fits Value, in which * stands for any characters,
// ? for one, and \ takes the next as it is.
type Wildcard struct {
	Field, Value string
	// CaseInsensitive ignores the case of ASCII letters.
	CaseInsensitive bool
	Rewrite         Rewrite
}

func (q Wildcard) lower(e *Env) plan.Node {
	f := e.valueField(q.Field)
	switch {
	case f == nil:
		return plan.None{}
	case isConstant(f):
		return allOrNone(e.constantFits(f, q.Value, q.CaseInsensitive))
	}
	needStrings(f, "wildcard")
	e.expensive("wildcard")
	e.countPattern()
	if f.Normalizer != nil {
		q.Value = editLiterals(q.Value, func(text string) string { return normalized(f.Normalizer, text) })
	}
	return q.Rewrite.of(f, filter.Expansion{Automaton: automaton.Wildcard(q.Value, q.CaseInsensitive)})
}

// countPattern limits the patterns of a query, which are slow to compile.
func (e *Env) countPattern() {
	if e.patterns++; e.patterns > MaxPatterns {
		fault.Refuse(fault.TooManyClauses, "the query has too many wildcards and regular expressions: the limit is %d", MaxPatterns)
	}
}

var wildcardPart = regexp.MustCompile(`\\.|[^?*\\]+`)

// editLiterals edits the stretches of a wildcard pattern that are between its operators and escapes.
func editLiterals(pattern string, edit func(string) string) string {
	return wildcardPart.ReplaceAllStringFunc(pattern, func(part string) string {
		if part[0] == '\\' {
			return part
		}
		return edit(part)
	})
}

// Regexp matches the documents with a term that fits a regular expression in Lucene's syntax.
type Regexp struct {
	Field, Value string
	// Flags lists the optional operators, such as "INTERVAL|ANYSTRING". The default is "ALL", which
	// leaves out "COMPLEMENT".
	Flags string
	// CaseInsensitive ignores the case of single characters, but not of ranges.
	CaseInsensitive bool
	// MaxDeterminizedStates limits the expression's complexity. The default is 10,000.
	MaxDeterminizedStates int
	Rewrite               Rewrite
}

func (q Regexp) lower(e *Env) plan.Node {
	if limit := e.Config.Mapping.SearchSettings().MaxRegexLength; java.LongerThan(q.Value, limit) {
		fault.Refuse(fault.IllegalArgument, "a regular expression is longer than the limit of %d characters (index.max_regex_length)", limit)
	}
	checkCount("max_determinized_states", q.MaxDeterminizedStates)
	f := e.valueField(q.Field)
	if f != nil && f.Type != "constant_keyword" {
		needStrings(f, "regexp")
		e.expensive("regexp")
		q.Value = normalized(f.Normalizer, q.Value)
	}
	e.countPattern()
	a := automaton.Regexp(q.Value, syntaxOf(q.Flags), q.CaseInsensitive, cmp.Or(q.MaxDeterminizedStates, regular.DefaultStates))
	if f == nil {
		return plan.None{}
	}
	if value, isKeyword := f.Constant(); isKeyword {
		return allOrNone(a.Accepts([]byte(value)))
	}
	return q.Rewrite.of(f, filter.Expansion{Automaton: a})
}

var regexpFlags = map[string]regular.Syntax{
	"INTERSECTION": regular.Intersection, "COMPLEMENT": regular.Complement, "EMPTY": regular.Empty,
	"ANYSTRING": regular.AnyString, "INTERVAL": regular.Interval, "NONE": 0,
}

func syntaxOf(flags string) (syntax regular.Syntax) {
	for name := range strings.SplitSeq(strings.ToUpper(cmp.Or(flags, "ALL")), "|") {
		if name == "ALL" {
			return regular.Intersection | regular.Empty | regular.AnyString | regular.Interval
		}
		flag, known := regexpFlags[name]
		if syntax |= flag; !known && name != "" {
			fault.Refuse(fault.IllegalArgument, "the regexp flag [%s] is unknown", name)
		}
	}
	return syntax
}

// patternOptions are what prefix, wildcard and regexp share.
type patternOptions struct {
	fold    bool
	rewrite Rewrite
}

func (o *patternOptions) read(key string, v dsl.Value) (taken bool) {
	switch {
	case key == "case_insensitive":
		o.fold = v.Bool()
	case key != "rewrite":
		return false
	case !v.IsNull():
		o.rewrite = Rewrite(v.Text())
	}
	return true
}

func readPrefix(body dsl.Value) Query {
	var o patternOptions
	field, value, c := readFieldValue(body, "value", o.read)
	return c.wrap(Prefix{field, value.Text(), o.fold, o.rewrite})
}

func readWildcard(body dsl.Value) Query {
	var o patternOptions
	field, value, c := readFieldValue(body, "wildcard", o.read)
	return c.wrap(Wildcard{field, value.Text(), o.fold, o.rewrite})
}

func readRegexp(body dsl.Value) Query {
	var o patternOptions
	var flags string
	var states int
	field, value, c := readFieldValue(body, "value", func(key string, v dsl.Value) bool {
		switch key {
		case "flags":
			if flags = ""; !v.IsNull() {
				flags = v.Text()
			}
		case "flags_value":
			flags = "NONE"
			for _, name := range slices.Sorted(maps.Keys(regexpFlags)) {
				if regular.Syntax(v.Int())&regexpFlags[name] != 0 {
					flags += "|" + name
				}
			}
		case "max_determinized_states":
			states = readAtLeast(v, 1)
		default:
			return o.read(key, v)
		}
		return true
	})
	return c.wrap(Regexp{field, value.Text(), flags, o.fold, states, o.rewrite})
}
