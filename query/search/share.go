package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Share is the [Worker] for those shards of a search that lie in one process.
type Share struct {
	// Distant says that its outcomes cross a network, so that it sends only its best hits, and saves a step where it can.
	Distant bool

	request Request
	meter   meter
	indices []Ranked
	origins []hits.Origin
	shards  int
	// A strict share fails a step at any shard's error. The indices of an entered one are known to be open.
	strict, entered bool

	// The plans, by index, are for the variant of the latest step, whose request is current.
	variant Variant
	current *Request
	plans   []*indexPlan
	ctx     stepContext
	corpus  plan.Corpus
}

// Ranked is one of the indices of a search.
type Ranked struct {
	*Index
	// Rank counts those before it in order of name, and Place counts their shards.
	Rank, Place int
}

// stepContext lets a plan outlast the step that has made it: it is always that of the present one.
type stepContext struct{ context.Context }

// meter counts what a step has a host hold.
type meter struct {
	query.Host
	held atomic.Int64
}

func (m *meter) Hold(bytes int) error {
	m.held.Add(int64(bytes))
	return m.Host.Hold(bytes)
}

// release gives back what has been held since the meter showed mark, and returns how much that was.
func (m *meter) release(mark int64) int {
	bytes := int(m.held.Load() - mark)
	if bytes != 0 {
		_ = m.Hold(-bytes) // less cannot do harm
	}
	return bytes
}

// NewShare returns the share of some shards, among so many in the search. The indices are in order of rank.
func NewShare(r *Request, indices []Ranked, origins []hits.Origin, shards int) *Share {
	s := &Share{request: *r, indices: indices, origins: origins, shards: shards, plans: make([]*indexPlan, len(indices))}
	if s.current = &s.request; r.Host != nil {
		s.meter.Host, s.request.Host = r.Host, &s.meter
	}
	return s
}

// Do implements [Worker].
func (s *Share) Do(ctx context.Context, step *Step) (out *Outcome, err error) {
	defer fault.Catch(&err)
	for i := 0; i < len(s.indices) && !s.entered; i++ {
		s.indices[i].enter()
		defer s.indices[i].leave()
	}
	defer s.meter.release(0)
	s.begin(ctx, step)
	switch out = new(Outcome); step.Action {
	case Finding:
		s.find(ctx, step, out)
	case Fetching:
		out.Hits, out.Failures, out.Fetched = step.Hits, s.fetch(ctx, step.Hits), true
	case Counting:
		out.Statistics = step.Statistics.counted(ctx, s.segments(step.Origins))
		return out, nil
	case Explaining:
		s.explain(ctx, step, out)
	}
	if h, isHearsay := s.corpus.(*hearsay); isHearsay {
		out.Statistics = h.wanted
	}
	out.Held = s.meter.release(0) // it counts once the outcome is accepted
	return out, nil
}

func (s *Share) begin(ctx context.Context, step *Step) {
	if s.ctx.Context = ctx; step.Variant != s.variant {
		s.variant, s.current = step.Variant, s.request.as(step.Variant)
		clear(s.plans)
	}
	switch {
	case !s.request.SharedStatistics || s.shards == 1:
	case len(s.origins) < s.shards:
		s.corpus = &hearsay{known: step.Statistics}
	case s.corpus == nil:
		s.corpus = s.segments(s.origins)
	}
}

// indexOf returns the place of a shard's index among those of the share.
func (s *Share) indexOf(origin hits.Origin) int {
	at, found := slices.BinarySearchFunc(s.indices, int(origin.IndexRank), func(ix Ranked, rank int) int { return cmp.Compare(ix.Rank, rank) })
	if !found {
		fault.Refuse(fault.IllegalArgument, "the index of rank %d is not in this process", origin.IndexRank)
	}
	s.indices[at].checkShard(origin)
	return at
}

func (s *Share) segments(origins []hits.Origin) plan.Shards {
	shards := make(plan.Shards, len(origins))
	for i, origin := range origins {
		shards[i] = s.indices[s.indexOf(origin)].Shards[origin.Shard]
	}
	return shards
}

// lower returns a new plan for one of the indices, or nil if the request's time runs out.
func (s *Share) lower(at int, r *Request) *indexPlan {
	p := s.indices[at].plan(&s.ctx, r, r.Now, s.shards)
	if p != nil {
		p.corpus, p.firstPlace = s.corpus, s.indices[at].Place
	}
	return p
}

// task is one shard's part of a step.
type task struct {
	*indexPlan
	origin hits.Origin
	err    error
}

// tasks returns one for each shard, with the plan of its index.
func (s *Share) tasks(origins []hits.Origin) []task {
	tasks := make([]task, len(origins))
	var failed map[int]error
	for i, origin := range origins {
		at := s.indexOf(origin)
		err, tried := failed[at]
		if s.plans[at] == nil && !tried {
			if err = s.try(func() { s.plans[at] = s.lower(at, s.current) }); s.plans[at] == nil {
				if failed == nil {
					failed = map[int]error{}
				}
				failed[at] = err
			}
		}
		if tasks[i] = (task{s.plans[at], origin, err}); s.plans[at] != nil {
			s.plans[at].corpus = s.corpus
		}
	}
	return tasks
}

// try returns the error of some work if that is a shard's own, and raises any other.
func (s *Share) try(work func()) error {
	err := fault.Try(work)
	if err == nil {
		return nil
	}
	if _, isRequests := errors.AsType[*Error](err); s.strict || !isRequests && !errors.Is(err, native.ErrCorrupt) {
		fault.Raise(err)
	}
	return err
}

// run does the work of those tasks that have not failed yet, and returns the failures of all.
func (s *Share) run(ctx context.Context, tasks []task, long bool, work func(context.Context, int)) (failures []Failure) {
	sideBySide(ctx, len(tasks), long, func(ctx context.Context, i int) {
		if tasks[i].err == nil {
			tasks[i].err = s.try(func() { work(ctx, i) })
		}
	})
	for _, t := range tasks {
		if t.err != nil {
			failures = append(failures, Failure{t.origin, t.err})
		}
	}
	return failures
}
