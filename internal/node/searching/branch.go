package searching

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// ErrandPath is where a cluster takes the steps of searches that others lead.
const ErrandPath = "/_remote/_search_step"

// Envelope is the body of a request to [ErrandPath], and of its answer.
type Envelope struct {
	Message []byte `json:"message"`
}

// branch is the [search.Worker] for one cluster of a [federation], which may be this one.
type branch struct {
	mission
	service    *Service
	caller     node.Caller
	optional   bool
	maxBuckets int

	begun    bool
	stay     string
	shards   []placedShard
	skipped  int
	took     time.Duration
	timedOut bool
	// wanting counts the latest answers that have asked for statistics.
	wanting int
	// lost says why the search has gone on without the cluster.
	lost error
}

func (b *branch) Do(ctx context.Context, step *search.Step) (*search.Outcome, error) {
	e, start := errand{Stay: b.stay, Step: *step}, time.Now()
	if e.Step.Hits = nil; !b.begun {
		b.begun, e.Mission, e.Step.Origins = true, &b.mission, nil
	}
	for _, hit := range step.Hits {
		e.Step.Hits = append(e.Step.Hits, hits.Hit{Origin: hit.Origin, Doc: hit.Doc})
	}
	t, err := b.send(ctx, &e)
	if b.took += time.Since(start); err == nil {
		err = b.accept(&e, t)
	}
	switch {
	case err == nil:
		return &search.Outcome{Findings: t.Report.Findings, Failures: t.Report.failures()}, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !b.optional:
		return nil, err
	case e.Mission != nil:
		b.lost, b.shards, b.skipped = err, nil, 0
		return new(search.Outcome), nil
	}
	out := &search.Outcome{Findings: search.Findings{Hits: step.Hits}} // as its matches have been counted already
	for _, origin := range step.Shards() {
		out.Failures = append(out.Failures, search.Failure{Origin: origin, Err: err})
	}
	return out, nil
}

func (b *branch) send(ctx context.Context, e *errand) (*tidings, error) {
	t := new(tidings)
	if b.Cluster == "" {
		return t, b.service.runHere(ctx, b.caller, e, t)
	}
	request, answer := remotes.Request{Method: http.MethodPost, Path: ErrandPath}, new(Envelope)
	if timeout := b.Request.Timeout; timeout > 0 {
		request.Timeout = min(timeout, time.Hour)*2 + remotes.ConnectTimeout
	}
	if err := b.service.remotes.Call(ctx, b.Cluster, request, Envelope{wire.AppendPlain(nil, e)}, answer); err != nil {
		return nil, asError(failure.Of(err))
	}
	if limit := b.service.node.Limits.RequestBytes; int64(len(answer.Message)) > limit {
		return nil, b.unsound("it is longer than the limit of one request")
	} else if err := wire.ReadPlain(answer.Message, t); err != nil {
		return nil, b.unsound(err.Error())
	}
	return t, nil
}

// asError gives the status of an error to what a remote has sent as one.
func asError(e *failure.Error) *failure.Error {
	if e.Status < http.StatusBadRequest || e.Status == http.StatusUnauthorized || e.Status > 599 {
		e.Status = http.StatusBadGateway
	}
	return e
}

func (b *branch) unsound(why string) error {
	return failure.New(http.StatusBadGateway, "illegal_state_exception", "the answer of the remote cluster [%s] cannot be used: %s", b.Cluster, why)
}

// dismiss has the cluster release its views, in the background. Those of one that does not hear this expire.
func (b *branch) dismiss(ctx context.Context) {
	if b.stay == "" {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_, _ = b.send(ctx, &errand{Stay: b.stay})
	}()
}

// shard returns nil for one that the cluster has not named.
func (b *branch) shard(origin hits.Origin) *placedShard {
	if at, found := slices.BinarySearchFunc(b.shards, origin, func(s placedShard, o hits.Origin) int { return s.Compare(o) }); found {
		return &b.shards[at]
	}
	return nil
}

// mostWanting is far above how often a sound cluster has one step repeated.
const mostWanting = 32

// accept takes an answer that speaks only of the cluster's own shards, and whose JSON cannot reach beyond its place.
// What else is wrong with it shows when it is joined with the others.
func (b *branch) accept(e *errand, t *tidings) error {
	if e.Step.Action != search.Counting {
		if b.wanting++; len(t.Report.Statistics) == 0 {
			b.wanting = 0
		}
	}
	sound := b.wanting <= mostWanting && t.Skipped >= 0 && len(t.Report.Hits) == len(e.Step.Hits)
	if b.stay = t.Stay; e.Mission != nil {
		b.shards, b.skipped = t.Shards, t.Skipped
		for i, s := range b.shards {
			sound = sound && int(s.IndexRank) >= b.FirstRank && int(s.IndexRank) < b.FirstRank+b.Ranks &&
				strings.HasPrefix(s.Index, b.prefix()) && (i == 0 || b.shards[i-1].Compare(s.Origin) < 0)
		}
	}
	for i, f := range t.Report.Failures {
		if sound = sound && b.shard(f.Origin) != nil && f.Error != nil; sound && f.Error.Refusal == nil {
			t.Report.Failures[i].Error = flatten(asError(failure.Of(f.Error.restore())))
		}
	}
	for _, p := range t.Report.Partials {
		if sound = sound && p != nil && b.shard(p.Origin) != nil && b.areSound(p.Hits.Hits); !sound {
			break
		}
		if b.timedOut = b.timedOut || p.TimedOut; p.Aggs != nil {
			p.Aggs.MaxBuckets, sound = min(p.Aggs.MaxBuckets, b.maxBuckets), b.haveSoundHits(p.Aggs.Parts)
		}
	}
	if !sound || !b.areSound(t.Report.Hits) {
		return b.unsound("it does not fit the request")
	}
	return nil
}

func (b *branch) areSound(page []hits.Hit) bool {
	return !slices.ContainsFunc(page, func(hit hits.Hit) bool {
		shard := b.shard(hit.Origin)
		return shard == nil || hit.Content != nil && (hit.Index != "" && hit.Index != shard.Index ||
			len(hit.Source) > 0 && !json.Valid(hit.Source) ||
			slices.ContainsFunc(hit.Fields, func(f hits.FieldValues) bool { return !json.Valid(f.Values) }) ||
			slices.ContainsFunc(hit.InnerHits, func(inner hits.InnerPage) bool { return !b.areSound(inner.Page.Hits) }))
	})
}

func (b *branch) haveSoundHits(parts []aggs.Part) bool {
	return !slices.ContainsFunc(parts, func(p aggs.Part) bool {
		return !b.haveSoundHits(p.Children) || slices.ContainsFunc(p.Pages, func(page hits.Page) bool { return !b.areSound(page.Hits) })
	})
}
