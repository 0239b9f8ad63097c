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
	Shards       int
	Hits         hits.Page
	Aggregations aggs.Results
	Suggest      suggest.Result
}

// MarshalJSON returns the response as the server writes it.
func (r *Response) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }

// AppendJSON appends the response as the server writes it.
func (r *Response) AppendJSON(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, `{"took":`...), r.Took.Milliseconds(), 10)
	dst = strconv.AppendBool(append(dst, `,"timed_out":`...), r.TimedOut)
	if r.TerminatedEarly != nil {
		dst = strconv.AppendBool(append(dst, `,"terminated_early":`...), *r.TerminatedEarly)
	}
	dst = strconv.AppendInt(append(dst, `,"_shards":{"total":`...), int64(r.Shards), 10)
	dst = strconv.AppendInt(append(dst, `,"successful":`...), int64(r.Shards), 10)
	dst = r.Hits.AppendJSON(append(dst, `,"skipped":0,"failed":0},"hits":`...))
	if len(r.Aggregations) > 0 {
		dst = r.Aggregations.AppendJSON(append(dst, `,"aggregations":`...))
	}
	if len(r.Suggest) > 0 {
		suggestions, _ := json.Marshal(r.Suggest) // which holds only strings and finite numbers
		dst = append(append(dst, `,"suggest":`...), suggestions...)
	}
	return append(dst, '}')
}
