package search

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/hits"
)

func (s *Share) find(ctx context.Context, step *Step, out *Outcome) {
	ctx, cancel := s.current.withTimeout(ctx)
	defer cancel()
	s.ctx.Context = ctx
	var tasks []task
	if step.Variant.Scan {
		tasks = s.cursorTasks(step)
	} else {
		tasks = s.tasks(step.Origins)
	}
	partials := make([]*Partial, len(tasks))
	out.Failures = s.run(ctx, tasks, s.aggregatesMany(step.Origins), func(ctx context.Context, i int) {
		partial := tasks[i].query(ctx, tasks[i].origin)
		partial.Origin, partial.Exhausted = tasks[i].origin, step.Variant.Scan && len(partial.Hits.Hits) < *tasks[i].request.Size
		partials[i] = partial
	})
	out.Partials = slices.DeleteFunc(partials, func(p *Partial) bool { return p == nil })
	if s.Distant && !step.Variant.Scan && len(out.Partials) > 0 && !lacks(s.corpus) {
		out.Fetched = s.fetchAhead(ctx, s.current.condense(out.Partials), len(tasks) == s.shards)
	}
}

func (s *Share) aggregatesMany(origins []hits.Origin) bool {
	const manyDocs = 1 << 16
	docs := 0
	for i := 0; i < len(origins) && len(s.current.Aggs) > 0; i++ {
		for _, view := range s.indices[s.indexOf(origins[i])].Shards[origins[i].Shard] {
			docs += view.Docs()
		}
	}
	return docs > manyDocs
}

// cursorTasks returns the tasks that rank the next matches of a scan.
func (s *Share) cursorTasks(step *Step) []task {
	tasks := make([]task, len(step.Origins))
	for i, origin := range step.Origins {
		r, at := *s.current, s.indexOf(origin)
		r.Size = new(step.Cursors[i].Size)
		for _, value := range step.Cursors[i].After {
			r.SearchAfter = append(r.SearchAfter, value.Any())
		}
		tasks[i].origin = origin
		tasks[i].err = s.try(func() { tasks[i].indexPlan = s.lower(at, &r) })
	}
	return tasks
}

// condense leaves only the best hits of some partials, all in the first, and returns them.
func (r *Request) condense(partials []*Partial) []hits.Hit {
	page, _ := r.merge(partials, 0)
	for _, p := range partials {
		p.Hits = hits.Page{MaxScore: hits.NoScore}
	}
	partials[0].Hits = page
	return page.Hits
}

// fewHits are cheaper to fetch in vain than to ask for in another step.
const fewHits = 20

// fetchAhead fetches a share's best hits if they are the winners, or if that costs little. It reports whether it has.
// It leaves any error to the next step, since the hit at fault may lose.
func (s *Share) fetchAhead(ctx context.Context, best []hits.Hit, winners bool) bool {
	r := s.current
	if winners {
		best = best[min(r.From, len(best)):]
	} else if len(best) > fewHits || len(best) > 0 && (r.Highlight != nil || r.Explain) {
		return false
	}
	defer s.meter.release(s.meter.held.Load())
	var failures []Failure
	fetched := cloneHits(best)
	if fault.Try(func() { failures = s.fetch(ctx, fetched) }) != nil || failures != nil {
		return false
	}
	copy(best, fetched)
	return true
}

// cloneHits returns hits that can be fetched while the given ones stay as they are.
func cloneHits(page []hits.Hit) []hits.Hit {
	page = slices.Clone(page)
	for i := range page {
		if page[i].Content != nil {
			page[i].Content = new(*page[i].Content)
		}
	}
	return page
}

// fetch has each shard fill in its own hits.
func (s *Share) fetch(ctx context.Context, page []hits.Hit) []Failure {
	origins := originsOf(page)
	tasks := s.tasks(origins)
	if len(tasks) == 1 {
		return s.run(ctx, tasks, false, func(ctx context.Context, _ int) { tasks[0].fetch(ctx, page) })
	}
	byShard, owners := make([][]hits.Hit, len(tasks)), make([]int, len(page))
	for i, hit := range page {
		owners[i], _ = slices.BinarySearchFunc(origins, hit.Origin, hits.Origin.Compare)
		byShard[owners[i]] = append(byShard[owners[i]], hit)
	}
	const manyHits = 100
	failures := s.run(ctx, tasks, len(page) > manyHits, func(ctx context.Context, i int) { tasks[i].fetch(ctx, byShard[i]) })
	for i, owner := range owners {
		page[i], byShard[owner] = byShard[owner][0], byShard[owner][1:]
	}
	return failures
}

// Shards returns those that a step is for, in order.
func (s *Step) Shards() []hits.Origin {
	if s.Action == Fetching {
		return originsOf(s.Hits)
	}
	return s.Origins
}

func originsOf(page []hits.Hit) (origins []hits.Origin) {
	for _, hit := range page {
		if at, known := slices.BinarySearchFunc(origins, hit.Origin, hits.Origin.Compare); !known {
			origins = slices.Insert(origins, at, hit.Origin)
		}
	}
	return origins
}

func (s *Share) explain(ctx context.Context, step *Step, out *Outcome) {
	origin := step.Origins[0]
	hit, matches, err := s.indices[s.indexOf(origin)].Explain(ctx, s.current, int(origin.Shard), step.ID)
	if fault.Check(err); hit != nil {
		out.Hits = []hits.Hit{*hit}
	}
	out.Matches, out.Fetched = matches, true
}
