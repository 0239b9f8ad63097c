package searches

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/query/suggest"
)

const (
	styleParams = " rest_total_hits_as_int typed_keys "
	// searchParams replace or extend parts of a search's body.
	searchParams = params.OfQuery + params.OfSource + " from size sort stored_fields docvalue_fields explain version seq_no_primary_term" +
		" track_scores track_total_hits include_named_queries_score timeout terminate_after suggest_field suggest_text suggest_size suggest_mode "
	// tuningParams say how a search is spread over shards.
	tuningParams = " batched_reduce_size max_concurrent_shard_requests pre_filter_shard_size ccs_minimize_roundtrips allow_partial_search_results "
)

func refuse(format string, args ...any) { fault.Raise(failure.Invalid(format, args...)) }

func readStyle(r *rest.Request) hits.Style {
	return hits.Style{PlainTotal: r.Bool("rest_total_hits_as_int", false), TypedKeys: r.Bool("typed_keys", false)}
}

func checkTuning(r *rest.Request) {
	if r.Int("batched_reduce_size", 2) < 2 {
		refuse("batchedReduceSize must be >= 2")
	}
	params.AtLeast(r, "max_concurrent_shard_requests", 1, 0)
	params.AtLeast(r, "pre_filter_shard_size", 1, 0)
	r.Bool("ccs_minimize_roundtrips", false)
}

const allowPartial = "allow_partial_search_results"

// readTuning takes those of [tuningParams] that have an effect, and checks the others.
func readTuning(r *rest.Request, s *searching.Request) {
	checkTuning(r)
	s.AllowPartial, s.Batch = optional(r, allowPartial), params.AtLeast(r, "batched_reduce_size", 2, 0)
	s.SkipAbove = params.AtLeast(r, "pre_filter_shard_size", 1, 0)
}

// optional returns a truth, or nil if it is not given.
func optional(r *rest.Request, name string) *bool {
	if !r.Has(name) {
		return nil
	}
	return new(r.Bool(name, false))
}

// readSearchParams lays the parameters over what the body has said.
func readSearchParams(r *rest.Request, s *searching.Portable) {
	s.Query, s.From = params.Query(r, s.Query), params.AtLeast(r, "from", 0, s.From)
	if r.Has("size") {
		s.Size = new(params.AtLeast(r, "size", 0, 0))
	}
	for _, criterion := range r.List("sort") {
		s.Sort = append(s.Sort, params.Sort(criterion))
	}
	s.TrackScores, s.Timeout = r.Bool("track_scores", s.TrackScores), r.Duration("timeout", s.Timeout)
	s.TerminateAfter = params.AtLeast(r, "terminate_after", 0, s.TerminateAfter)
	if r.Has("track_total_hits") {
		s.TrackTotalHits = new(readTracking(r))
	}
	if r.Has("suggest_field") {
		if s.Suggest == nil {
			s.Suggest = suggest.Request{}
		}
		field, text := r.Text("suggest_field"), cmp.Or(r.Text("suggest_text"), r.Text("q"))
		s.Suggest[field] = suggest.Term{Field: field, Text: text, Size: params.AtLeast(r, "suggest_size", 1, 0), SuggestMode: strings.ToLower(r.Text("suggest_mode"))}
	}
	readFetchParams(r, &s.Fetch)
}

func readFetchParams(r *rest.Request, f *hits.Fetch) {
	if f.Source = params.Source(r, f.Source); r.Has("stored_fields") {
		f.StoredFields = append([]string{}, r.List("stored_fields")...)
	}
	for _, pattern := range r.List("docvalue_fields") {
		f.DocValueFields = append(f.DocValueFields, hits.Field{Pattern: pattern})
	}
	f.Explain, f.Version = r.Bool("explain", f.Explain), r.Bool("version", f.Version)
	f.SeqNoPrimaryTerm, f.NamedScores = r.Bool("seq_no_primary_term", f.SeqNoPrimaryTerm), r.Bool("include_named_queries_score", f.NamedScores)
}

func readTracking(r *rest.Request) int {
	switch r.Text("track_total_hits") {
	case "true", "":
		return search.TrackAll
	case "false":
		return search.TrackNone
	}
	if n := r.Int("track_total_hits", 0); n < search.TrackNone {
		refuse("[track_total_hits] parameter must be positive or equals to -1, got %d", n)
	}
	return params.AtLeast(r, "track_total_hits", search.TrackNone, 0)
}

// setStyle gives a search its style, for whose plain total all hits are counted.
func setStyle(s *searching.Request, style hits.Style) {
	switch s.Style = style; {
	case !style.PlainTotal:
	case s.TrackTotalHits == nil:
		s.TrackTotalHits = new(search.TrackAll)
	case *s.TrackTotalHits != search.TrackAll && *s.TrackTotalHits != search.TrackNone:
		refuse("[rest_total_hits_as_int] cannot be used if the tracking of total hits is not accurate, got %d", *s.TrackTotalHits)
	}
}

// spell returns those of [searchParams] that a request has.
func spell(r *rest.Request) (spelling []byte) {
	for name := range strings.FieldsSeq(searchParams) {
		if r.Has(name) {
			spelling = strconv.AppendQuote(append(spelling, name...), r.Text(name))
		}
	}
	return spelling
}
