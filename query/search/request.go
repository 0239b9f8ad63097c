package search

import (
	"bytes"
	"math"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// Request is a search. Its zero value asks for the first ten documents. It must not change while it is in use.
type Request struct {
	// Query is nil for all documents.
	Query query.Query
	hits.Options
	// TrackTotalHits is the number of matches up to which the total is exact: 10,000 if it is nil,
	// [TrackAll] or [TrackNone].
	TrackTotalHits *int
	// MinScore leaves out the matches that score less.
	MinScore float32
	// PostFilter narrows the hits, but not what is aggregated.
	PostFilter query.Query
	// SearchAfter has a value for each criterion of the sort. Only what comes after them is a hit.
	SearchAfter []any
	Rescore     []hits.Rescore
	Collapse    *Collapse
	Aggs        aggs.Set
	Suggest     suggest.Request

	// Timeout, if above 0, is how long the shards may take to compile the request and find their matches.
	// One that has not finished by then contributes nothing. Fetching may take as long again, or there are no hits.
	Timeout time.Duration
	// TerminateAfter, if above 0, has each shard stop after that many matches.
	TerminateAfter int
	// Routing, unless empty, limits the search to the shards that hold documents with these routing values.
	Routing []string
	// Now is the instant that date math starts from, if not the present.
	Now time.Time
	// SharedStatistics has all shards score by the statistics of them all. It is dfs_query_then_fetch.
	SharedStatistics bool
	// Host is nil but in a server.
	Host query.Host
}

// Values of [Request.TrackTotalHits].
const (
	TrackAll  = math.MaxInt32
	TrackNone = -1

	defaultTracked = 10_000
)

// Parse reads the body of a search request, which may be empty. The error is an [*Error].
func Parse(body []byte) (*Request, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return new(Request), nil
	}
	return dsl.Parse(body, func(v dsl.Value) *Request {
		r := new(Request)
		for key, member := range v.Members() {
			r.ReadMember(key, member)
		}
		return r
	})
}

// ReadMember takes a member of a request's JSON, for the engine's own packages.
func (r *Request) ReadMember(key string, v dsl.Value) {
	switch key {
	case "query":
		r.Query = query.Read(v)
	case "track_total_hits":
		r.TrackTotalHits = new(readTracking(v))
	case "min_score":
		r.MinScore = v.Float32()
	case "post_filter":
		r.PostFilter = query.Read(v)
	case "search_after":
		if r.SearchAfter = dsl.List(v, dsl.Value.Scalar); !v.IsArray() || len(r.SearchAfter) == 0 {
			v.Fail("must be an array of sort values")
		}
	case "rescore":
		r.Rescore = dsl.List(v.Few(), hits.ReadRescore)
	case "collapse":
		r.Collapse = readCollapse(v, true)
	case "aggs", "aggregations":
		if r.Aggs != nil {
			v.Fail("cannot be given both as [aggs] and as [aggregations]")
		}
		r.Aggs = aggs.Read(v)
	case "suggest":
		r.Suggest = suggest.Read(v)
	case "timeout":
		r.Timeout = readDuration(v)
	case "terminate_after":
		if r.TerminateAfter = v.Int(); r.TerminateAfter < 0 {
			v.Fail("must not be negative")
		}
	default:
		if r.Read(key, v) {
			return
		}
		if query.IsType(key) {
			v.Fail("is unknown here: a query goes inside [query]")
		}
		v.Unknown()
	}
}

func readTracking(v dsl.Value) int {
	switch v.Text() {
	case "true":
		return TrackAll
	case "false":
		return TrackNone
	}
	if v.Int() < TrackNone {
		v.Fail("must be true, false or a number of hits")
	}
	return v.Int()
}

func readDuration(v dsl.Value) time.Duration {
	if strings.TrimSpace(v.Text()) == "-1" {
		return 0
	}
	d, ok := datetime.ParseDuration(v.Text())
	if !ok || d.Count < -1 {
		v.Fail("must be a whole number and a unit of time, such as 500ms")
	}
	return time.Duration(d.In(time.Nanosecond))
}

func (r *Request) tracked() int {
	if r.TrackTotalHits == nil {
		return defaultTracked
	}
	return *r.TrackTotalHits
}

// countTo returns how far each shard must count.
func (r *Request) countTo() int {
	if tracked := r.tracked(); tracked >= 0 {
		return max(tracked, 1)
	}
	return 0
}

// onlySuggests reports whether no document is looked for.
func (r *Request) onlySuggests() bool { return r.Suggest != nil && r.Query == nil && r.Aggs == nil }

// onlyRanks reports whether the request wants no more than the best documents by score, and their number.
func (r *Request) onlyRanks() bool {
	return len(r.Sort)+len(r.SearchAfter)+len(r.Rescore)+len(r.Aggs)+len(r.Routing) == 0 && r.Suggest == nil &&
		r.PostFilter == nil && r.Collapse == nil && r.MinScore == 0 && r.Timeout <= 0 && r.TerminateAfter <= 0
}
