package search

import (
	"context"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// A search is a [Spread] that gives steps to a [Worker]. The types here are for the engine's own packages, which carry
// steps to shards in other processes. Each process reads the request from the same JSON, and gives it the same [Request.Now].

// Worker has shards do the steps of one request, one after another.
type Worker interface {
	// Do returns an error if the step has failed as a whole, and not just on some shards.
	Do(context.Context, *Step) (*Outcome, error)
}

// Step is work for some shards. It is plain data.
type Step struct {
	Action  Action
	Variant Variant
	// Origins are the shards, in order. A fetch has Hits instead.
	Origins []hits.Origin
	// Cursors, in a scan, has one for each origin.
	Cursors []Cursor
	Hits    []hits.Hit
	// ID is that of the document to explain.
	ID string
	// Statistics are those to count, or else those of all shards, as far as they are known.
	Statistics Statistics
	// Last says that nothing follows for a shard whose hits have been fetched.
	Last bool
}

// Action says what a [Step] does.
type Action uint8

// The actions.
const (
	// Finding gives a [Partial] for each shard.
	Finding Action = iota + 1
	// Fetching gives the step's hits with their content.
	Fetching
	// Counting gives the statistics of the shards.
	Counting
	// Explaining gives the hit of [Index.Explain], if there is one.
	Explaining
)

// Outcome is the result of a [Step].
type Outcome struct {
	Findings
	Failures []Failure
}

// Findings is what shards have made of a step. It is plain data.
type Findings struct {
	Partials []*Partial
	Hits     []hits.Hit
	// Statistics are those that have been counted. After any other action they are those that were wanted and not known,
	// and unless there are none, the rest means nothing.
	Statistics Statistics
	// Held is the memory of the hits that have been fetched for good.
	Held int
	// Fetched says that all hits which can win have their content, and Matches that the explained document matches.
	Fetched, Matches bool
}

// Partial is what one shard has found. A distant [Share] puts the hits of all its shards into the first.
type Partial struct {
	Origin                    hits.Origin
	Hits                      hits.Page
	Aggs                      *aggs.Partial
	Suggest                   suggest.Result
	TimedOut, TerminatedEarly bool
	// Exhausted says that a scan has had the shard's last hit.
	Exhausted bool
}

// Failure is the error of one shard.
type Failure struct {
	hits.Origin
	Err error
}

// Divide has each of some workers do its part of a step, side by side. of returns the index of a shard's worker.
func Divide(ctx context.Context, step *Step, workers []Worker, of func(hits.Origin) int) (*Outcome, error) {
	if len(workers) == 1 {
		return workers[0].Do(ctx, step)
	}
	parts, outcomes := step.split(len(workers), of), make([]*Outcome, len(workers))
	busy := make([]int, 0, len(workers))
	for i := range parts {
		if len(parts[i].Origins)+len(parts[i].Hits) > 0 {
			busy = append(busy, i)
		}
	}
	all := new(Outcome)
	if len(busy) == 0 {
		return all, nil
	}
	err := parallel.SideBySide(len(busy), func(i int) (err error) {
		outcomes[busy[i]], err = workers[busy[i]].Do(ctx, &parts[busy[i]])
		return err
	})
	if err != nil || len(busy) == 1 {
		return outcomes[busy[0]], err
	}
	for _, i := range busy {
		o := outcomes[i]
		all.Partials, all.Failures, all.Held = append(all.Partials, o.Partials...), append(all.Failures, o.Failures...), all.Held+o.Held
		all.Statistics.add(o.Statistics)
	}
	all.Hits = make([]hits.Hit, len(step.Hits))
	for i, hit := range step.Hits {
		if o := outcomes[of(hit.Origin)]; len(o.Hits) > 0 { // or else its shards have failed
			hit, o.Hits = o.Hits[0], o.Hits[1:]
		}
		all.Hits[i] = hit
	}
	return all, nil
}

func (s *Step) split(n int, of func(hits.Origin) int) []Step {
	parts := make([]Step, n)
	for i := range parts {
		parts[i] = *s
		parts[i].Origins, parts[i].Cursors, parts[i].Hits = nil, nil, nil
	}
	for i, origin := range s.Origins {
		part := &parts[of(origin)]
		if part.Origins = append(part.Origins, origin); s.Cursors != nil {
			part.Cursors = append(part.Cursors, s.Cursors[i])
		}
	}
	for _, hit := range s.Hits {
		part := &parts[of(hit.Origin)]
		part.Hits = append(part.Hits, hit)
	}
	return parts
}
