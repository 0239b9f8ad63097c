package search

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// Response is the answer to a [Request]. It refers to no segment.
type Response struct {
	Took time.Duration
	// TimedOut says that a shard has passed [Request.Timeout], and so is missing.
	TimedOut bool
	// TerminatedEarly says whether a shard has stopped at [Request.TerminateAfter]. It is nil without that.
	TerminatedEarly *bool
	// Shards is the number of shards that were searched.
	Shards int
	// Only a server has Skipped shards, Failed ones, whose Failures it lists, or Merges before the last one.
	Skipped, Failed, Merges int
	Failures                json.RawMessage

	Hits         hits.Page
	Aggregations aggs.Results
	Suggest      suggest.Result
}

// MarshalJSON returns the response as the server writes it.
func (r *Response) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }

// AppendJSON appends the response as the server writes it.
func (r *Response) AppendJSON(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, `{"took":`...), r.Took.Milliseconds(), 10)
	return append(r.AppendFindings(dst, hits.Style{}, nil), '}')
}

// AppendFindings appends the members that follow "took", each after a comma. Typed keys need the request's aggregations.
func (r *Response) AppendFindings(dst []byte, style hits.Style, of aggs.Set) []byte {
	dst = strconv.AppendBool(append(dst, `,"timed_out":`...), r.TimedOut)
	if r.TerminatedEarly != nil {
		dst = strconv.AppendBool(append(dst, `,"terminated_early":`...), *r.TerminatedEarly)
	}
	if r.Merges > 0 {
		dst = strconv.AppendInt(append(dst, `,"num_reduce_phases":`...), int64(r.Merges+1), 10)
	}
	dst = r.Hits.AppendStyled(append(r.AppendShards(dst), `,"hits":`...), style)
	if len(r.Aggregations) > 0 {
		dst = r.Aggregations.AppendStyled(append(dst, `,"aggregations":`...), style, of)
	}
	if len(r.Suggest) > 0 {
		named := r.Suggest
		if style.TypedKeys {
			named = suggest.Result{}
			for name, entries := range r.Suggest {
				named["term#"+name] = entries
			}
		}
		suggestions, _ := json.Marshal(named) // which holds only strings and finite numbers
		dst = append(append(dst, `,"suggest":`...), suggestions...)
	}
	return dst
}

// AppendShards appends a comma and the member "_shards".
func (r *Response) AppendShards(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, `,"_shards":{"total":`...), int64(r.Shards), 10)
	dst = strconv.AppendInt(append(dst, `,"successful":`...), int64(r.Shards-r.Failed), 10)
	dst = strconv.AppendInt(append(dst, `,"skipped":`...), int64(r.Skipped), 10)
	if dst = strconv.AppendInt(append(dst, `,"failed":`...), int64(r.Failed), 10); r.Failures != nil {
		dst = append(append(dst, `,"failures":`...), r.Failures...)
	}
	return append(dst, '}')
}
