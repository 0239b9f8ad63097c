package aggs_test

import (
	"bytes"
	"context"
	"encoding/gob"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/aggs"
)

// request is aggregations, and the documents that they start from.
type request struct {
	set aggs.Set
	// matches reports whether a document, by its index in the corpus, matches. nil matches all.
	matches func(doc int) bool
}

// run aggregates each shard, and carries the partials through gob.
func (r request) run(index *searchtest.Index) (results aggs.Results, err error) {
	defer fault.Catch(&err)
	p := r.set.Lower(&query.Env{Index: "test", Config: index.Config}, plan.All{}, len(index.Shards))
	partials := make([]*aggs.Partial, len(index.Shards))
	for number, views := range index.Shards {
		shard := plan.NewShard(context.Background(), views, nil)
		collector := p.Collector(shard, number)
		for _, m := range r.find(shard, index.Origins[number]) {
			collector.Collect(&shard.Segments[m.segment], m.Set, m.scores)
		}
		var wire bytes.Buffer
		fault.Check(gob.NewEncoder(&wire).Encode(collector.Finish()))
		shard.Close()
		fault.Check(gob.NewDecoder(&wire).Decode(&partials[number]))
	}
	return r.set.Reduce(partials), nil
}

type matched struct {
	window.Set
	segment int
	scores  []float32
}

func scoreOf(doc int) float32 { return float32(doc * 7919 % 1009) }

func (r request) find(shard *plan.Shard, origins []int) (all []matched) {
	shard.Each(func(seg *plan.Segment) {
		for w := range window.Count(seg.Docs()) {
			span := seg.Span(w)
			alive, m := seg.Alive(span), matched{segment: seg.Index}
			chosen := new(window.Bits)
			for offset := range span.Len() {
				if doc := origins[seg.Base+span.Base()+offset]; alive.Has(uint16(offset)) && (r.matches == nil || r.matches(doc)) {
					chosen.Add(uint16(offset))
					m.scores = append(m.scores, scoreOf(doc))
				}
			}
			m.Set = span.OfBits(chosen)
			all = append(all, m)
		}
	})
	return all
}

// answer returns the JSON of the results of aggregations over all of an index.
func answer(index *searchtest.Index, text string) (string, error) {
	set, err := aggs.Parse([]byte(text))
	if err != nil {
		return "", err
	}
	results, err := request{set: set}.run(index)
	return string(results.AppendJSON(nil)), err
}
