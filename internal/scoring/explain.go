package scoring

import (
	"fmt"

	"github.com/shardsmith/shardsmith/internal/plan"
)

// explained is a function's value for one document.
type explained struct {
	seg   *plan.Segment
	doc   int
	value float32
	query *plan.Explanation
	name  string
}

func inParentheses(name string) string {
	if name == "" {
		return ""
	}
	return "(_name: " + name + ")"
}

// named adds a query's name, if it has one, to its explanation.
func named(e *plan.Explanation, name string) *plan.Explanation {
	if e == nil || name == "" {
		return e
	}
	return plan.Explain(e.Value, e.Description+" "+inParentheses(name), e.Details...)
}

func (c explained) afterComma() string {
	if c.name == "" {
		return ""
	}
	return ", _name: " + c.name
}

func (w *functionWeight) Explain(seg *plan.Segment, doc int) *plan.Explanation {
	query := named(w.query.Explain(seg, doc), w.QueryName)
	if query == nil {
		return nil
	}
	if len(w.Clauses) == 0 {
		return atLeast(w.MinScore, w, seg, doc, query)
	}
	factor := w.explainFactor(seg, doc, query)
	e := plan.Explain(min(factor.Value, w.MaxBoost), "min of:", factor, plan.Explain(w.MaxBoost, "maxBoost"))
	switch a, b := query.Value, e.Value; w.BoostMode {
	case Multiply:
		e = plan.Explain(a*b, "function score, product of:", query, e)
	case Sum:
		e = plan.Explain(a+b, "sum of", query, e)
	case Avg:
		e = plan.Explain((a+b)/2, "avg of", query, e)
	case Min:
		e = plan.Explain(min(a, b), "min of", query, e)
	case Max:
		e = plan.Explain(max(a, b), "max of:", query, e)
	}
	return atLeast(w.MinScore, w, seg, doc, e)
}

func (w *functionWeight) explainFactor(seg *plan.Segment, doc int, query *plan.Explanation) *plan.Explanation {
	clauses, only, scores := w.openClauses(seg), seg.Only(doc), []float32{query.Value}
	var details []*plan.Explanation
	for _, open := range clauses {
		if open.filter != nil && open.filter.Match(only).N == 0 {
			continue
		}
		clause := w.Clauses[open.index]
		c := explained{seg, doc, 1, query, clause.Name}
		e := plan.Explain(1, "constant score 1.0"+inParentheses(c.name)+" - no function provided")
		if clause.Function != nil {
			c.value = float32(open.values(only, scores)[0])
			e = clause.Function.explain(c)
		}
		if clause.Weight != nil {
			e = plan.Explain(e.Value**clause.Weight, "product of:", e, plan.Explain(*clause.Weight, "weight"))
		}
		if clause.Filter != nil {
			filter := plan.Explain(1, fmt.Sprintf("match filter%s: %v", inParentheses(clause.FilterName), clause.Filter))
			e = plan.Explain(e.Value, "function score, product of:", filter, e)
		}
		details = append(details, e)
	}
	switch {
	case details == nil:
		return plan.Explain(1, "No function matched")
	case len(w.Clauses) == 1 && w.Clauses[0].Filter == nil:
		return details[0]
	}
	factor := w.factors(clauses, only, scores, seg.Scratch())[0]
	return plan.Explain(float32(factor), fmt.Sprintf("function score, score mode [%v]", w.ScoreMode), details...)
}
