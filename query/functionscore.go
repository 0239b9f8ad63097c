package query

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/scoring"
)

func init() { readers["function_score"] = readFunctionScore }

// FunctionScore matches what Query does, and changes its scores by functions.
type FunctionScore struct {
	// Query is nil for all documents.
	Query     Query
	Functions []ScoreFunction
	// ScoreMode joins the values of the functions that apply: "multiply", "sum", "avg", "first", "max" or "min".
	ScoreMode string
	// MaxBoost, unless nil, caps the joined value.
	MaxBoost *float32
	// BoostMode joins that value with the query's score: "multiply", "replace", "sum", "avg", "max" or "min".
	BoostMode string
	// MinScore, unless nil, drops the documents that score less.
	MinScore *float32
}

// ScoreFunction is an entry of a [FunctionScore]. It needs a Function, a Weight or both.
type ScoreFunction struct {
	// Filter, unless nil, says to which documents it applies.
	Filter   Query
	Function Function
	// Weight, unless nil, multiplies the function's value.
	Weight *float32
	// Name appears in explanations.
	Name string
}

// Function is a [FieldValueFactor], a [Decay], a [RandomScore] or a [Script].
type Function interface{ function(*Env) scoring.Function }

var (
	scoreModes = []string{"multiply", "sum", "avg", "first", "max", "min"}
	boostModes = []string{"multiply", "replace", "sum", "avg", "max", "min"}
)

// modeOf returns the mode of a name among choices. The first is the default.
func modeOf(key, name string, choices []string) scoring.Mode {
	if name = cmp.Or(name, choices[0]); !slices.Contains(choices, name) {
		fault.Refuse(fault.IllegalArgument, "[%s] must be one of %s, not %q", key, strings.Join(choices, ", "), name)
	}
	return scoring.Mode(slices.Index(scoring.ModeNames, name))
}

func (q FunctionScore) lower(e *Env) plan.Node {
	if e.isVoid(q.Query) {
		return plan.None{}
	}
	e.cuts = e.cuts || q.MinScore != nil
	node := &scoring.FunctionScore{
		QueryName: nameOf(q.Query), MaxBoost: dsl.Or(q.MaxBoost, math.MaxFloat32), MinScore: q.MinScore,
		ScoreMode: modeOf("score_mode", q.ScoreMode, scoreModes), BoostMode: modeOf("boost_mode", q.BoostMode, boostModes),
	}
	if len(q.Functions) > MaxClauses {
		fault.Refuse(fault.TooManyClauses, "[function_score] has %d functions, and the limit is %d", len(q.Functions), MaxClauses)
	}
	for _, f := range q.Functions {
		node.Clauses = append(node.Clauses, f.lower(e))
	}
	node.Query = e.Lower(q.Query) // after the filters, which shows in the order of matched_queries
	switch {
	case len(node.Clauses) == 0:
		node.BoostMode = scoring.Multiply
	case len(node.Clauses) == 1 && node.Clauses[0].Filter == nil:
		node.ScoreMode = scoring.First // so that its weight counts, even for "avg"
	}
	return node
}

func (f ScoreFunction) lower(e *Env) scoring.Clause {
	e.spend(1)
	clause := scoring.Clause{Weight: f.Weight, Name: f.Name, FilterName: nameOf(f.Filter)}
	if f.Function == nil && f.Weight == nil {
		fault.Refuse(fault.IllegalArgument, "an entry of [functions] needs a function or a [weight]")
	}
	checkFactor("weight", dsl.Or(f.Weight, 1))
	if f.Function != nil {
		clause.Function = f.Function.function(e)
	}
	if !isMatchAll(f.Filter) {
		clause.Filter = e.Lower(f.Filter)
	}
	return clause
}

func nameOf(q Query) string {
	named, _ := q.(Named)
	return named.Name
}

// isMatchAll reports whether the server takes a query for no filter at all.
func isMatchAll(q Query) bool {
	switch q := q.(type) {
	case Boost:
		return isMatchAll(q.Query)
	case Named:
		return isMatchAll(q.Query)
	case Bool:
		return len(q.Must)+len(q.Filter)+len(q.Should)+len(q.MustNot) == 0
	case nil, MatchAll:
		return true
	}
	return false
}

func readFunctionScore(body dsl.Value) Query {
	var q FunctionScore
	var c common
	given := "" // the key that has brought the functions
	for key, v := range body.Members() {
		if key == "functions" || key == "weight" || functionReaders[key] != nil {
			if given != "" {
				v.Fail("cannot stand beside [%s]: list several functions in [functions]", given)
			}
			given = key
		}
		switch key {
		case "query":
			q.Query = Read(v)
		case "functions":
			q.Functions = dsl.List(v, readScoreFunction)
		case "score_mode":
			q.ScoreMode = v.OneOf(scoreModes...)
		case "boost_mode":
			q.BoostMode = v.OneOf(boostModes...)
		case "max_boost":
			q.MaxBoost = new(v.Float32())
		case "min_score":
			q.MinScore = new(v.Float32())
		case given:
			q.Functions = make([]ScoreFunction, 1)
			q.Functions[0].read(key, v)
		default:
			c.read(key, v)
		}
	}
	return c.wrap(q)
}

func readScoreFunction(body dsl.Value) (f ScoreFunction) {
	for key, v := range body.Members() {
		f.read(key, v)
	}
	if f.Function == nil && f.Weight == nil {
		body.Fail("needs a function or a [weight]")
	}
	return f
}

func (f *ScoreFunction) read(key string, v dsl.Value) {
	switch read := functionReaders[key]; {
	case key == "filter":
		f.Filter = Read(v)
	case key == "weight":
		f.Weight = new(v.Float32())
	case key == "_name":
		f.Name = v.Text()
	case read == nil:
		v.Unknown()
	case f.Function != nil:
		v.Fail("is a second function in one entry")
	default:
		f.Function = read(v, f)
	}
}
