package search

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Request is a search. Its zero value asks for the first ten documents.
type Request struct {
	// Query is nil for all documents.
	Query query.Query
	hits.Options
	// TrackTotalHits is the number of matches up to which the total is exact: 10,000 if it is nil,
	// [TrackAll] or [TrackNone].
	TrackTotalHits *int
	// Routing, unless empty, limits the search to the shards that hold documents with these routing values.
	Routing []string
	// Now is the instant that date math starts from, if not the present.
	Now time.Time
}

// Values of [Request.TrackTotalHits].
const (
	TrackAll  = 1<<31 - 1
	TrackNone = -1
)

// Parse reads the body of a search request, which may be empty. The error is an [*Error].
func Parse(body []byte) (*Request, error) { panic("unwritten") }

// Response is the answer to a [Request].
type Response struct {
	Took     time.Duration
	TimedOut bool
	// Shards is the number of shards that were searched.
	Shards int
	Hits   hits.Page
}

// AppendJSON appends the response as the server writes it.
func (r *Response) AppendJSON(dst []byte) []byte { panic("unwritten") }

// MarshalJSON returns the response as the server writes it.
func (r *Response) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }

// Search searches the index.
func (ix *Index) Search(ctx context.Context, r *Request) (*Response, error) { return Search(ctx, r, ix) }

// Search searches several indices as one.
func Search(ctx context.Context, r *Request, indices ...*Index) (*Response, error) { panic("unwritten") }
