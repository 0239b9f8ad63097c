package searches

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// maxSearches is the most searches of one msearch.
const maxSearches = 10_000

// multiSearch runs its searches one after another, in the one turn that it has.
func (a api) multiSearch(r *rest.Request) (any, error) {
	start := time.Now()
	params.AtLeast(r, "max_concurrent_searches", 0, 0)
	var out []byte
	for i, s := range readSearches(r) {
		if i > 0 {
			out = append(out, ',')
		}
		s.Held = len(out)
		result, err := a.run(r, s)
		switch {
		case r.Context.Err() != nil:
			return nil, context.Cause(r.Context)
		case err != nil:
			out = failure.Of(err).AppendResponse(out)
		default:
			out = result.AppendJSON(out)
			out = append(out[:len(out)-1], `,"status":200}`...)
		}
	}
	return responses{time.Since(start), out}, nil
}

// responses is the response of an msearch.
type responses struct {
	took time.Duration
	list []byte
}

func (r responses) AppendJSON(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, `{"took":`...), r.took.Milliseconds(), 10)
	return append(append(append(dst, `,"responses":[`...), r.list...), "]}"...)
}

// readSearches reads pairs of lines: a header, which may be blank, and a body.
func readSearches(r *rest.Request) (searches []*searching.Request) {
	defaults := searching.Request{Caller: r.Caller, Where: params.Where(r)}
	readTuning(r, &defaults)
	defaults.SharedStatistics = params.SharesStatistics(r.Text("search_type"))
	style, namedScores := readStyle(r), r.Bool("include_named_queries_score", false)
	left := bytes.TrimPrefix(r.Body, []byte("\n"))
	for len(bytes.TrimSpace(left)) > 0 {
		var header, body []byte
		header, left, _ = bytes.Cut(left, []byte("\n"))
		body, left, _ = bytes.Cut(left, []byte("\n"))
		if len(searches) == maxSearches {
			refuse("an msearch may have at most %d searches", maxSearches)
		}
		if len(bytes.TrimSpace(body)) == 0 {
			refuse("search %d of the msearch has a header, but no body on the next line", len(searches)+1)
		}
		s := new(defaults)
		err := fault.Try(func() {
			readHeader(header, s)
			s.ReadBody(body)
			setStyle(s, style)
		})
		if err != nil {
			wrong := *failure.Of(err)
			wrong.Reason += " (in search " + strconv.Itoa(len(searches)+1) + " of the msearch)"
			fault.Raise(&wrong)
		}
		if namedScores {
			s.NamedScores, s.Spelling = true, []byte("include_named_queries_score")
		}
		searches = append(searches, s)
	}
	if searches == nil {
		fault.Raise(failure.Validation("no requests added"))
	}
	return searches
}

func readHeader(line []byte, s *searching.Request) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	for key, v := range dsl.Root(line).Members() {
		switch key {
		case "index", "indices":
			s.Where.Indices = readNames(v)
		case "routing":
			s.Where.Routing = readNames(v)
		case "preference":
			s.Where.Preference = v.Text()
		case "search_type", "searchType":
			s.SharedStatistics = params.SharesStatistics(v.Text())
		case "request_cache", "requestCache":
			s.Cache = new(v.Bool())
		case "expand_wildcards", "expandWildcards":
			expand(&s.Where.Selection, v)
		case "ignore_unavailable", "ignoreUnavailable":
			s.Where.Selection.IgnoreUnavailable = v.Bool()
		case "allow_no_indices", "allowNoIndices":
			s.Where.Selection.AllowNoIndices = v.Bool()
		case allowPartial:
			s.AllowPartial = new(v.Bool())
		case "ignore_throttled", "ccs_minimize_roundtrips":
			v.Bool()
		default:
			v.Unknown()
		}
	}
}

// readNames reads a string or an array of them, in which commas separate too.
func readNames(v dsl.Value) []string {
	return strings.FieldsFunc(strings.Join(dsl.List(v, dsl.Value.Text), ","), func(c rune) bool { return c == ',' })
}

func expand(sel *meta.Selection, v dsl.Value) {
	sel.Open, sel.Closed, sel.Hidden = false, false, false
	for _, state := range readNames(v) {
		if !slices.Contains([]string{"open", "closed", "hidden", "all", "none"}, state) {
			v.Fail("must be open, closed, hidden, all or none, and has %q", state)
		}
		all := state == "all"
		sel.Open, sel.Closed, sel.Hidden = sel.Open || all || state == "open", sel.Closed || all || state == "closed", sel.Hidden || all || state == "hidden"
	}
}
