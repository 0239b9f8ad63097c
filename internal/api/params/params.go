// Package params answers: what do the parameters mean that APIs of several areas take?
//
// Its functions raise a 400 for a wrong value.
package params

import (
	"math"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// The parameters that [Query] and [Source] read.
const (
	OfQuery  = " q df default_operator analyzer analyze_wildcard lenient "
	OfSource = " _source _source_includes _source_excludes "
)

// AtLeast returns a parameter that is an integer of 32 bits, or else fallback.
func AtLeast(r *rest.Request, name string, least, fallback int) int {
	if !r.Has(name) {
		return fallback
	}
	n := r.Int(name, 0)
	if n < int64(least) || n > math.MaxInt32 {
		fault.Refuse(fault.IllegalArgument, "[%s] parameter must be from %d to %d, and is %d", name, least, math.MaxInt32, n)
	}
	return int(n)
}

// Where returns the indices and shards that a request searches.
func Where(r *rest.Request) searching.Where {
	where := searching.Where{Indices: r.List("index"), Selection: r.Selection(searching.Defaults), Routing: r.List("routing"), Preference: r.Text("preference")}
	where.Selection.ForbidClosed = true
	return where
}

// SharesStatistics reads a search_type.
func SharesStatistics(searchType string) bool {
	if searchType != "" && searchType != "query_then_fetch" && searchType != "dfs_query_then_fetch" {
		fault.Refuse(fault.IllegalArgument, "No search type for [%s]", searchType)
	}
	return searchType == "dfs_query_then_fetch"
}

// Query returns the query of the parameter q, or else fallback.
func Query(r *rest.Request, fallback query.Query) query.Query {
	if !r.Has("q") {
		return fallback
	}
	q := query.QueryString{Text: r.Text("q"), DefaultField: r.Text("df"), Analyzer: r.Text("analyzer"), AnalyzeWildcard: r.Bool("analyze_wildcard", false)}
	switch operator := r.Text("default_operator"); strings.ToLower(operator) {
	case "and":
		q.DefaultOperator = query.And
	case "or", "":
	default:
		fault.Refuse(fault.IllegalArgument, "[default_operator] must be AND or OR, and is [%s]", operator)
	}
	if r.Has("lenient") {
		q.Lenient = new(r.Bool("lenient", false))
	}
	return q
}

// Source returns the filter of the parameters, or else fallback.
func Source(r *rest.Request, fallback *hits.SourceFilter) *hits.SourceFilter {
	if !r.Has("_source") && !r.Has("_source_includes") && !r.Has("_source_excludes") {
		return fallback
	}
	filter := &hits.SourceFilter{Includes: r.List("_source_includes"), Excludes: r.List("_source_excludes")}
	switch text := r.Text("_source"); {
	case text == "false":
		filter.Disabled = true
	case text != "true" && filter.Includes == nil:
		filter.Includes = r.List("_source")
	}
	return filter
}

// Sort reads FIELD, FIELD:asc or FIELD:desc.
func Sort(text string) hits.Sort {
	at := strings.LastIndexByte(text, ':')
	if at < 0 {
		return hits.Sort{Field: text}
	}
	order, known := map[string]hits.Order{"asc": hits.Ascending, "desc": hits.Descending}[strings.ToLower(text[at+1:])]
	if !known {
		fault.Refuse(fault.IllegalArgument, "[sort] has [%s], whose order must be asc or desc", text)
	}
	return hits.Sort{Field: text[:at], Order: order}
}
