package hits

import (
	"cmp"
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// Rescore changes the scores of each shard's best hits by those of a second query.
type Rescore struct {
	Query query.Query
	// Window is how many hits are rescored: 10 if it is nil.
	Window *int
	// QueryWeight multiplies the scores so far, and RescoreWeight those of Query. Each is 1 if it is nil.
	QueryWeight, RescoreWeight *float32
	// ScoreMode joins the two where Query matches: "total", which is the default, "multiply", "avg", "max" or "min".
	ScoreMode string
}

// MaxRescores is the most rescores that a search may have.
const MaxRescores = 64

// ReadRescore reads one of a request's rescores, for the engine's own packages.
func ReadRescore(v dsl.Value) (r Rescore) {
	for key, member := range v.Members() {
		switch key {
		case "window_size":
			r.Window = new(readCount(member))
		case "query":
			r.readQuery(member)
		default:
			member.Unknown()
		}
	}
	if r.Query == nil {
		v.Fail("needs a [query] with a [rescore_query]")
	}
	return r
}

func (r *Rescore) readQuery(v dsl.Value) {
	for key, member := range v.Members() {
		switch key {
		case "rescore_query":
			r.Query = query.Read(member)
		case "query_weight":
			r.QueryWeight = new(member.Float32())
		case "rescore_query_weight":
			r.RescoreWeight = new(member.Float32())
		case "score_mode":
			r.ScoreMode = member.OneOf("total", "multiply", "avg", "max", "min")
		default:
			member.Unknown()
		}
	}
}

type scoreMode struct {
	name string // in explanations
	join func(a, b float32) float32
}

var scoreModes = map[string]scoreMode{
	"total":    {"sum", func(a, b float32) float32 { return a + b }},
	"multiply": {"product", func(a, b float32) float32 { return a * b }},
	"avg":      {"avg", func(a, b float32) float32 { return (a + b) / 2 }},
	"max":      {"max", func(a, b float32) float32 { return max(a, b) }},
	"min":      {"min", func(a, b float32) float32 { return min(a, b) }},
}

// rescorePlan is a [Rescore] resolved against an index.
type rescorePlan struct {
	scoreMode
	node          plan.Node
	window        int
	first, second float32 // weights
}

func (r *Rescore) lower(env *query.Env) rescorePlan {
	p := rescorePlan{
		scoreModes[cmp.Or(r.ScoreMode, "total")], env.Lower(r.Query),
		dsl.Or(r.Window, DefaultSize), dsl.Or(r.QueryWeight, 1), dsl.Or(r.RescoreWeight, 1),
	}
	if p.join == nil {
		fault.Refuse(fault.IllegalArgument, "a rescore's [score_mode] cannot be %q", r.ScoreMode)
	}
	if limit := env.Config.Mapping.SearchSettings().MaxRescoreWindow; p.window < 0 || p.window > limit {
		fault.Refuse(fault.IllegalArgument, "a rescore's [window_size] is %d, and must be from 0 to %d (index.max_rescore_window)", p.window, limit)
	}
	return p
}

// depth returns how many hits must be found, so that there are enough to rescore.
func (p *Plan) depth() int {
	depth := p.window
	for i := 0; i < len(p.rescores) && depth > 0; i++ {
		depth = max(depth, p.rescores[i].window)
	}
	return depth
}

// rescorer applies a plan's rescores in one shard.
type rescorer struct {
	*Plan
	shard   *plan.Shard
	weights []plan.Weight
}

func (p *Plan) rescorer(shard *plan.Shard) *rescorer {
	if p.rescores == nil {
		return nil
	}
	r := &rescorer{Plan: p, shard: shard}
	for _, each := range p.rescores {
		r.weights = append(r.weights, each.node.Weigh(shard, 1, true))
	}
	return r
}

// apply rescores and reorders hits, and returns the first From+Size.
func (r *rescorer) apply(hits []Hit) []Hit {
	var applied map[int32]uint64 // for each document, a bit for each rescore that has matched it
	if r.options.Explain {
		applied = map[int32]uint64{}
	}
	for k, each := range r.rescores {
		for i := range hits {
			hits[i].Score *= each.first
		}
		eachScore(r.shard, r.weights[k], hits[:min(each.window, len(hits))], func(at int, score float32) {
			if hits[at].Score = each.join(hits[at].Score, float32(score*each.second)); applied != nil {
				applied[hits[at].Doc] |= 1 << k
			}
		})
		slices.SortFunc(hits, func(a, b Hit) int {
			// The server puts -0 after 0 only if some hit is beyond the window.
			if each.window < len(hits) && a.Score == b.Score {
				return cmp.Or(cmp.Compare(math.Float32bits(a.Score), math.Float32bits(b.Score)), cmp.Compare(a.Doc, b.Doc))
			}
			return r.options.Compare(&a, &b)
		})
	}
	if hits = hits[:min(r.window, len(hits))]; applied != nil {
		main := r.env.Explained(r.main).Weigh(r.shard, 1, true)
		for i, hit := range hits {
			seg := r.shard.Find(int(hit.Doc))
			seg.Guard(func() {
				hits[i].Content = &Content{Explanation: r.explain(main, seg, int(hit.Doc)-seg.Base, applied[hit.Doc])}
			})
		}
	}
	return hits
}

func (r *rescorer) explain(main plan.Weight, seg *plan.Segment, doc int, applied uint64) *Explanation {
	weigh := func(e *Explanation, weight float32, name string) *Explanation {
		return plan.Explain(e.Value*weight, "product of:", e, plan.Explain(weight, name))
	}
	e := explain(main, seg, doc)
	for k, each := range r.rescores {
		if e = weigh(e, each.first, "primaryWeight"); applied>>k&1 != 0 {
			second := weigh(explain(r.weights[k], seg, doc), each.second, "secondaryWeight")
			e = plan.Explain(each.join(e.Value, second.Value), each.name+" of:", e, second)
		}
	}
	return e
}

// explain explains a hit, which need not match if it is one of top_hits.
func explain(weight plan.Weight, seg *plan.Segment, doc int) *Explanation {
	if e := weight.Explain(seg, doc); e != nil {
		return e
	}
	return plan.Explain(0, "no match")
}
