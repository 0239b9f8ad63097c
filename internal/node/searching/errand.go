package searching

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/settings"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// This file does a cluster's part of a search that spans several. Anyone who may search can send an errand, so none is believed.

// errand is a step of such a search. It is plain data.
type errand struct {
	// The first has a Mission. The others name the Stay that has come of it, and end that if they have no step.
	Mission *mission
	Stay    string
	Step    search.Step
}

// mission is what a cluster is to search.
type mission struct {
	// Cluster is what the leader calls it, and is empty for the leader's own.
	Cluster          string
	Indices, Routing []string
	Selection        meta.Selection
	Preference       string
	// Its indices have ranks from FirstRank on, and may have so many.
	FirstRank, Ranks int

	Request      wording
	Found        found
	AllowPartial bool
	SkipAbove    int
}

func (m *mission) prefix() string {
	if m.Cluster == "" {
		return ""
	}
	return m.Cluster + ":"
}

// tidings is the answer to an [errand].
type tidings struct {
	Report report
	// Stay is empty once no step can follow.
	Stay string
	// The answer to a mission lists its shards in order, the missing ones too, but not the skipped ones.
	Shards  []placedShard
	Skipped int
}

type placedShard struct {
	hits.Origin
	Index, Node string
}

// stay is a mission between its steps, whose views are kept as a context.
type stay struct {
	mu      sync.Mutex
	views   *Views
	request *Request
	host    *host
	worker  search.Worker
	// offered has the hits of the latest finding. No other document is fetched.
	offered map[docID]hits.Hit
}

type docID struct {
	hits.Origin
	doc int32
}

// relaying takes an errand to the node that has its stay.
var relaying member.Call[wire.Plain[relayed], wire.Plain[tidings]] = "search/relay"

type relayed struct {
	Caller node.Caller
	Errand errand
}

func (s *Service) serveRelays() {
	relaying.Serve(s.node.Cluster, func(ctx context.Context, r *wire.Plain[relayed], answer *wire.Plain[tidings]) error {
		return s.runHere(ctx, r.Value.Caller, &r.Value.Errand, &answer.Value)
	})
}

// RunErrand answers the message of another cluster that leads a search.
func (s *Service) RunErrand(ctx context.Context, by node.Caller, message []byte) ([]byte, error) {
	var e errand
	if err := wire.ReadPlain(message, &e); err != nil {
		return nil, failure.Invalid("a step of a cross-cluster search cannot be read: %v", err)
	}
	var answer wire.Plain[tidings]
	var err error
	if e.Mission == nil && s.isElsewhere(e.Stay) {
		err = relaying.On(ctx, s.node.Cluster, homeOf(e.Stay), &wire.Plain[relayed]{Value: relayed{by, e}}, &answer)
	} else {
		err = s.runHere(ctx, by, &e, &answer.Value)
	}
	if err != nil {
		return nil, err
	}
	return answer.AppendBinary(nil)
}

func (s *Service) runHere(ctx context.Context, by node.Caller, e *errand, t *tidings) (err error) {
	defer fault.Catch(&err)
	if e.Mission != nil {
		return s.begin(ctx, by, e.Mission, &e.Step, t)
	}
	h, err := s.stays.use(by, e.Stay, 0)
	if err != nil {
		return err
	}
	defer s.stays.leave(h)
	if e.Step.Action != 0 {
		err = h.state.do(ctx, &e.Step, t)
	}
	if e.Step.Action == 0 || e.Step.Last {
		s.stays.remove(by, h.id)
	} else {
		t.Stay = h.id
	}
	return err
}

// begin does the first step on all shards of a mission, and keeps their views if another may follow.
func (s *Service) begin(ctx context.Context, by node.Caller, m *mission, step *search.Step, t *tidings) error {
	r, st := m.request(), new(stay)
	r.Where.skipping = s.calendar.skipping(r)
	views, err := withViews(ctx, s.node, r.Where, func(v *Views) error {
		*t, st = tidings{Skipped: v.skipped}, &stay{views: v, request: r, host: newHost(s.node, node.Unmetered{})}
		st.host.found = maps.Clone(m.Found)
		boosts, err := r.resolveBoosts(st.host.state)
		if err = cmp.Or(err, v.checkMissing(m.AllowPartial)); err != nil {
			return err
		}
		spread, err := v.spread(ctx, &r.Portable, narrowing{Boosts: boosts, Prefix: m.prefix(), Abroad: true}, st.host)
		if err != nil {
			return err
		}
		st.worker, t.Shards, step.Origins = spread.Worker, v.placed(m.prefix()), nil
		for _, shard := range t.Shards {
			step.Origins = append(step.Origins, shard.Origin)
		}
		return st.do(ctx, step, t)
	})
	if err != nil {
		return err
	}
	views.pinned = true
	if ctx.Err() != nil || step.Last && !st.offersUnfetched() {
		views.Close()
		return context.Cause(ctx)
	}
	keepAlive, _ := settings.KeepAlives(s.node.Meta.State())
	h, err := s.stays.add(by, views, st, keepAlive)
	if err == nil {
		t.Stay = h.id
		s.stays.leave(h)
	}
	return err
}

// request raises what is wrong with the mission.
func (m *mission) request() *Request {
	r := m.Request.request()
	fault.Check(r.check())
	if r.pointInTime != "" || min(r.From, r.TerminateAfter, r.SizeOr(0), m.FirstRank, m.Ranks-1) < 0 ||
		m.Ranks > search.MaxIndices-m.FirstRank || len(m.Indices) == 0 {
		fault.Raise(errWrongErrand)
	}
	r.SkipAbove = m.SkipAbove
	r.Where = Where{Indices: m.Indices, Selection: m.Selection, Routing: m.Routing, Preference: m.Preference, firstRank: m.FirstRank, ranks: m.Ranks}
	r.Where.Selection.ForbidClosed = true
	var own []boost
	for _, b := range r.boosts {
		if cluster, index, found := cutCluster(b.expression); found == (m.Cluster != "") && names.Fits(cluster, m.Cluster) {
			own = append(own, boost{index, b.by})
		}
	}
	r.boosts = own
	return r
}

var errWrongErrand = failure.Invalid("a step of a cross-cluster search does not fit the search")

// placed lists the shards, whose indices get a prefix.
func (v *Views) placed(prefix string) (all []placedShard) {
	for _, origin := range v.origins {
		all = append(all, placedShard{origin, prefix + v.partOf(origin).Name, v.NodeOf(origin)})
	}
	for _, f := range v.missing {
		all = append(all, placedShard{f.Origin, prefix + v.partOf(f.Origin).Name, ""})
	}
	slices.SortFunc(all, func(a, b placedShard) int { return a.Compare(b.Origin) })
	return all
}

func (st *stay) do(ctx context.Context, given *search.Step, t *tidings) (err error) {
	defer fault.Contain(&err, "the search")
	st.mu.Lock()
	defer st.mu.Unlock()
	step, missing := st.vet(given)
	st.host.meter = node.MeterOf(ctx)
	defer func() { st.host.meter = node.Unmetered{} }()
	out := new(search.Outcome)
	if len(step.Origins)+len(step.Hits) > 0 {
		if out, err = st.worker.Do(ctx, step); err != nil {
			return err
		}
	}
	t.Report.Findings = out.Findings
	if t.Report.fail(append(missing, out.Failures...)); step.Action == search.Finding {
		st.offered = map[docID]hits.Hit{}
		for _, partial := range out.Partials {
			for _, hit := range partial.Hits.Hits {
				st.offered[docID{hit.Origin, hit.Doc}] = cloneHit(hit)
			}
		}
	}
	return nil
}

func cloneHit(hit hits.Hit) hits.Hit {
	if hit.Content != nil {
		hit.Content = new(*hit.Content)
	}
	return hit
}

// vet returns a step with only what the mission allows, and the failures of its missing shards. It raises what is wrong.
func (st *stay) vet(given *search.Step) (step *search.Step, missing []search.Failure) {
	step = &search.Step{Action: given.Action, Variant: given.Variant, Statistics: given.Statistics, Last: given.Last}
	inners := 0
	if c := st.request.Collapse; c != nil {
		inners = len(c.InnerHits)
	}
	v := given.Variant
	fits := step.Action >= search.Finding && step.Action <= search.Counting && !v.Scan && !v.Summary && v.Inner >= 0 && v.Inner <= inners &&
		(step.Action == search.Fetching) == (len(given.Hits) > 0) && (len(given.Hits) == 0 || len(given.Origins) == 0) && len(given.Hits) <= len(st.offered)
	for i, origin := range given.Origins {
		at, isMissing := slices.BinarySearchFunc(st.views.missing, origin, func(f search.Failure, o hits.Origin) int { return f.Compare(o) })
		_, isViewed := slices.BinarySearchFunc(st.views.origins, origin, hits.Origin.Compare)
		if fits = fits && (isMissing || isViewed) && (i == 0 || given.Origins[i-1].Compare(origin) < 0); isMissing {
			missing = append(missing, st.views.missing[at])
		} else {
			step.Origins = append(step.Origins, origin)
		}
	}
	for _, wanted := range given.Hits {
		hit, isOffered := st.offered[docID{wanted.Origin, wanted.Doc}]
		step.Hits, fits = append(step.Hits, cloneHit(hit)), fits && isOffered
	}
	if !fits {
		fault.Raise(errWrongErrand)
	}
	return step, missing
}

func (st *stay) offersUnfetched() bool {
	for _, hit := range st.offered {
		if hit.Content == nil || hit.Index == "" {
			return true
		}
	}
	return false
}
