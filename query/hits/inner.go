package hits

import (
	"cmp"
	"slices"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// innerPlan is the inner hits of a nested query.
type innerPlan struct {
	*Plan
	name string
}

func (p *fetchPlan) lowerInner(env *query.Env, requests []query.InnerHits, otherNames []query.NamedNode) {
	for _, request := range requests {
		if request.Scope != env.Scope {
			continue
		}
		name, options := readInner(request)
		if slices.ContainsFunc(p.inner, func(other innerPlan) bool { return other.name == name }) {
			fault.Refuse(fault.IllegalArgument, "two [inner_hits] have the name [%s]", name)
		}
		scope := env.Scope
		env.Scope = request.Path
		inner := options.Lower(env, &Outer{Node: request.Node, ownNames: request.Names, otherNames: otherNames})
		inner.lowerInner(env, request.Inner, otherNames)
		env.Scope, p.inner = scope, append(p.inner, innerPlan{inner, name})
	}
}

func readInner(request query.InnerHits) (name string, options *Options) {
	options = new(Options)
	// With a key around it, errors name the place.
	_, body := dsl.Root(slices.Concat([]byte(`{"inner_hits":`), request.Request, []byte("}"))).Only()
	for key, member := range body.Members() {
		switch {
		case key == "name":
			name = member.Text()
		case key == "ignore_unmapped": // which the nested query has settled
			member.Bool()
		case !options.Read(key, member):
			member.Unknown()
		}
	}
	if options.SeqNoPrimaryTerm {
		body.Fail("cannot have [seq_no_primary_term], as nested documents have none")
	}
	return cmp.Or(name, request.Path), options
}

// innerFetcher finds and fetches the inner hits of one name.
type innerFetcher struct {
	*Fetcher
	weight    plan.Weight
	collector *Collector

	opened       *plan.Segment
	scorer       plan.Scorer
	outer, level *filter.Level
}

func (f *Fetcher) fetchInner(d *document, hit *Hit) {
	for _, inner := range f.inner[len(f.children):] {
		f.children = append(f.children, innerFetcher{
			Fetcher:   inner.Fetcher(f.shard),
			weight:    inner.main.Weigh(f.shard, 1, inner.NeedsScores()),
			collector: inner.Collector(f.shard, hit.Number()),
		})
	}
	for i := range f.children {
		f.shard.CheckContext()
		child := &f.children[i]
		page := child.find(d)
		page.Skip(child.options.From)
		child.record = f.record
		child.Fetch(page.Hits)
		hit.InnerHits = append(hit.InnerHits, InnerPage{f.inner[i].name, page})
	}
}

func (f *innerFetcher) find(d *document) Page {
	seg, mem := d.seg, d.seg.Scratch()
	if f.opened != seg {
		f.opened, f.scorer = seg, f.weight.Open(seg)
		f.outer, f.level = filter.LevelOf(seg, d.scope), filter.LevelOf(seg, f.env.Scope)
	}
	f.collector.buckets = f.collector.buckets[:0]
	if f.scorer != nil {
		for children := range f.outer.Children(seg.Only(d.doc), f.level, mem) {
			var matches plan.Hits
			if f.NeedsScores() {
				matches = f.scorer.Score(children, 0)
			} else {
				matches.Docs = mem.List(f.scorer.Match(children))
			}
			f.collector.Collect(seg, children.Span, matches.Docs, matches.Scores, nil)
		}
	}
	return f.collector.Page(0)
}
