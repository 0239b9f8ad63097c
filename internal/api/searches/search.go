package searches

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/query/search"
)

func (a api) search(r *rest.Request) (any, error) {
	s := &searching.Request{Caller: r.Caller, Where: params.Where(r)}
	s.ReadBody(r.Body)
	readSearchParams(r, &s.Portable)
	setStyle(s, readStyle(r))
	readTuning(r, s)
	if s.SharedStatistics = params.SharesStatistics(r.Text("search_type")); r.Has("scroll") {
		s.Scroll = new(r.Duration("scroll", 0))
	}
	if s.Cache = optional(r, "request_cache"); s.Summarises() {
		s.Spelling = spell(r)
	}
	return a.run(r, s)
}

// run gives up the request's turn before it waits for other clusters, whose searches may be waiting for this one.
func (a api) run(r *rest.Request, s *searching.Request) (*searching.Result, error) {
	if searching.SpansClusters(s.Where.Indices) {
		r.Yield()
	}
	return a.searches.Search(r.Context, s)
}

// errand does a step of a search that another cluster leads.
func (a api) errand(r *rest.Request) (any, error) {
	var e searching.Envelope
	err := json.Unmarshal(r.Body, &e)
	if err != nil {
		refuse("the body is not a step of a cross-cluster search: %v", err)
	}
	e.Message, err = a.searches.RunErrand(r.Context, r.Caller, e.Message)
	return e, err
}

// readLoneQuery returns a search for the query of the parameter q, or of a body that may have nothing else. That may be nil.
func readLoneQuery(r *rest.Request) (s searching.Portable) {
	if len(r.Body) > 0 {
		for key, v := range dsl.Root(r.Body).Members() {
			if key != "query" {
				fault.Refuse(fault.Parsing, "request does not support [%s]: it takes only a [query]", key)
			}
			s.ReadMember(key, v)
		}
	}
	if s.Query != nil && r.Has("q") {
		refuse("the request has a query both in its body and in the parameter [q]")
	}
	s.Query = params.Query(r, s.Query)
	return s
}

func (a api) count(r *rest.Request) (any, error) {
	s := &searching.Request{Caller: r.Caller, Where: params.Where(r)}
	s.Portable = readLoneQuery(r)
	s.Size, s.TrackTotalHits = new(0), new(search.TrackAll)
	if s.TerminateAfter = params.AtLeast(r, "terminate_after", 0, 0); r.Has("min_score") {
		least, err := strconv.ParseFloat(r.Text("min_score"), 32)
		if err != nil || math.IsNaN(least) {
			refuse("[min_score] must be a number, and is [%s]", r.Text("min_score"))
		}
		s.MinScore = float32(least)
	}
	result, err := a.run(r, s)
	if err != nil {
		return nil, err
	}
	return counted{result}, nil
}

// counted is the response of a count.
type counted struct{ *searching.Result }

func (c counted) AppendJSON(dst []byte) []byte {
	if dst = strconv.AppendInt(append(dst, `{"count":`...), int64(c.Hits.Total.Value), 10); c.TerminatedEarly != nil {
		dst = strconv.AppendBool(append(dst, `,"terminated_early":`...), *c.TerminatedEarly)
	}
	if dst = c.AppendShards(dst); c.Clusters != nil {
		dst = append(append(dst, `,"_clusters":`...), c.Clusters...)
	}
	return append(dst, '}')
}
