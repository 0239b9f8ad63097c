package scoring

import (
	"fmt"
	"math"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Mode is how numbers are joined.
type Mode uint8

// The modes.
const (
	Multiply Mode = iota
	Sum
	Avg
	Min
	Max
	First   // only for functions
	Replace // only for the query's score
	Median  // only for a document's distances
)

// ModeNames has the names that requests give to the modes.
var ModeNames = []string{"multiply", "sum", "avg", "min", "max", "first", "replace", "median"}

func (m Mode) String() string { return ModeNames[m] }

// FunctionScore matches what Query does, and changes its scores by functions.
type FunctionScore struct {
	Query     plan.Node
	QueryName string
	Clauses   []Clause
	// ScoreMode joins the functions' values, and BoostMode joins that, up to MaxBoost, with the query's score.
	ScoreMode, BoostMode Mode
	MaxBoost             float32
	MinScore             *float32
}

// Clause is a function for the documents that a filter matches. Any of its parts may be nil.
type Clause struct {
	Filter   plan.Node
	Function Function
	Weight   *float32
	// These appear in explanations.
	Name, FilterName string
}

// Function gives each document a number that is not negative.
type Function interface {
	open(seg *plan.Segment) evaluator
	explain(explained) *plan.Explanation
}

type evaluator struct {
	// values returns a number for each document of a set, in the scratch.
	values func(in window.Set, scores []float32) []float64
	// most bounds those numbers. It is infinite if values may raise an error.
	most float64
	// reaching, unless nil, returns some of a set's documents, among which are all whose number reaches least.
	reaching func(in window.Set, least float64) window.Set
}

var infinity = math.Inf(1)

func (n *FunctionScore) String() string {
	return fmt.Sprintf("function score (%v, functions: %d)", n.Query, len(n.Clauses))
}

// Children implements [plan.Parent].
func (n *FunctionScore) Children() []plan.Node { return []plan.Node{n.Query} }

// Weigh implements [plan.Node].
func (n *FunctionScore) Weigh(shard *plan.Shard, boost float32, scored bool) plan.Weight {
	if !scored && n.MinScore == nil {
		return n.Query.Weigh(shard, boost, false)
	}
	w := &functionWeight{FunctionScore: n, filters: make([]plan.Weight, len(n.Clauses)), usesScore: n.BoostMode != Replace}
	for i, c := range n.Clauses {
		if f, isScript := c.Function.(ScriptFunction); isScript && f.UsesScore() {
			w.usesScore = true
		}
		if c.Filter != nil {
			w.filters[i] = c.Filter.Weigh(shard, 1, false)
		}
	}
	w.query = n.Query.Weigh(shard, boost, w.usesScore)
	return w
}

type functionWeight struct {
	*FunctionScore
	query     plan.Weight
	filters   []plan.Weight
	usesScore bool
}

// openClause is a clause in one segment.
type openClause struct {
	evaluator              // whose values are nil if they are all 1
	filter    plan.Matcher // or nil
	weight    float64
	index     int
}

func (w *functionWeight) openClauses(seg *plan.Segment) (clauses []openClause) {
	for i, c := range w.Clauses {
		open := openClause{evaluator: evaluator{most: 1}, weight: 1, index: i}
		if c.Filter != nil {
			filter := w.filters[i].Open(seg)
			if filter == nil {
				continue
			}
			open.filter = filter
		}
		if c.Function != nil {
			open.evaluator = c.Function.open(seg)
		}
		if c.Weight != nil {
			open.weight = float64(*c.Weight)
		}
		clauses = append(clauses, open)
	}
	return clauses
}

func (w *functionWeight) Open(seg *plan.Segment) plan.Scorer {
	query := w.query.Open(seg)
	if query == nil {
		return nil
	}
	clauses, mem := w.openClauses(seg), seg.Scratch()
	r := &rescorer{Scorer: query, mem: mem, usesScore: w.usesScore, most: unbounded, minScore: w.MinScore}
	r.rewrite = func(in window.Set, scores []float32) { w.combine(scores, w.factors(clauses, in, scores, mem)) }
	if most := w.mostFactor(clauses); most < infinity && w.MaxBoost >= 0 {
		r.most = func(score float32) float32 { return w.mostScore(score, most) }
		r.promising = func(in window.Set, score, floor float32) window.Set { return w.promising(clauses, in, score, floor) }
	}
	return r
}

func filled(mem *window.Scratch, n int, value float64) []float64 {
	numbers := window.Make[float64](mem, n)
	for i := range numbers {
		numbers[i] = value
	}
	return numbers
}

// weighted returns the clause's values for a set of documents.
func (c *openClause) weighted(in window.Set, scores []float32, mem *window.Scratch) []float64 {
	if c.values == nil {
		return filled(mem, in.N, c.weight)
	}
	values := c.values(in, scores)
	if c.weight != 1 {
		for i := range values {
			values[i] *= c.weight
		}
	}
	return values
}

// factors joins the values of the clauses, for each document of a set. It is 1 where none applies.
func (w *functionWeight) factors(clauses []openClause, in window.Set, scores []float32, mem *window.Scratch) []float64 {
	mode := w.ScoreMode
	if len(clauses) == 1 && clauses[0].filter == nil && (mode == First || mode == Multiply) {
		return clauses[0].weighted(in, scores, mem)
	}
	neutral := [...]float64{Multiply: 1, First: 1, Min: infinity, Max: -infinity}[mode]
	factors, docs, open := filled(mem, in.N, neutral), mem.List(in), in
	var weights []float64
	if mode == Sum || mode == Avg {
		weights = window.Zeroes[float64](mem, in.N)
	}
	for i := 0; i < len(clauses) && open.N > 0; i++ {
		c, set := &clauses[i], open
		if c.filter != nil {
			set = c.filter.Match(open)
		}
		if mode == First {
			open = mem.AndNot(open, set)
		}
		if mark := mem.Mark(); set.N > 0 {
			rows, own := window.Offsets(0, in.N), scores
			if set.N < in.N {
				_, rows = mem.Locate(mem.List(set), docs)
				own = window.Make[float32](mem, set.N)
				for j, row := range rows {
					own[j] = scores[row]
				}
			}
			join(mode, factors, weights, rows, c.weighted(set, own, mem), c.weight)
			mem.Release(mark)
		}
	}
	for i, factor := range factors {
		switch {
		case weights == nil && factor == neutral, weights != nil && weights[i] == 0:
			factors[i] = 1
		case weights != nil && w.ScoreMode == Avg:
			factors[i] /= weights[i]
		}
	}
	return factors
}

func join(mode Mode, factors, weights []float64, rows []uint16, values []float64, weight float64) {
	switch values = values[:len(rows)]; mode {
	case Multiply, First:
		for i, row := range rows {
			factors[row] *= values[i]
		}
	case Min:
		for i, row := range rows {
			factors[row] = min(factors[row], values[i])
		}
	case Max:
		for i, row := range rows {
			factors[row] = max(factors[row], values[i])
		}
	default:
		for i, row := range rows {
			factors[row] += values[i]
			weights[row] += weight
		}
	}
}

// combine replaces the query's scores by the final ones.
func (n *FunctionScore) combine(scores []float32, factors []float64) {
	if len(n.Clauses) == 0 {
		return
	}
	mode, limit := n.BoostMode, float64(n.MaxBoost)
	for i, factor := range factors[:len(scores)] {
		if factor > limit {
			factor = limit
		}
		switch score := float64(scores[i]); mode {
		case Multiply:
			factor *= score
		case Sum:
			factor += score
		case Avg:
			factor = (factor + score) / 2
		case Min:
			factor = min(factor, score)
		case Max:
			factor = max(factor, score)
		}
		if scores[i] = float32(factor); !(scores[i] >= 0) {
			fault.Refuse(fault.IllegalArgument, "[function_score] gives the score %s, and scores must not be negative or NaN", java.Float(scores[i]))
		}
	}
}
