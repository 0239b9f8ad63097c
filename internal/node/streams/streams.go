// Package streams answers: how large, how recent and how healthy is a data stream?
package streams

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/node/status"
)

// Health returns GREEN, YELLOW or RED.
func Health(ctx context.Context, n *node.Node, state *meta.State, d *meta.DataStream) (string, error) {
	placed, err := status.Place(ctx, n, state, d.Indices...)
	return strings.ToUpper(status.HealthOf(status.ShardsOf(placed...)...).Color.String()), err
}

// Size is that of the copies of a stream's shards.
type Size struct {
	Indices int
	// Copies counts those of open indices that there should be, and Failed those that are there but have not answered.
	Copies, Measured, Failed int
	Bytes                    int64
}

// Add adds another stream's.
func (s *Size) Add(other Size) {
	*s = Size{s.Indices + other.Indices, s.Copies + other.Copies, s.Measured + other.Measured, s.Failed + other.Failed, s.Bytes + other.Bytes}
}

// Measure asks the nodes that hold a stream.
func Measure(ctx context.Context, n *node.Node, state *meta.State, d *meta.DataStream) (Size, error) {
	placed, err := status.Place(ctx, n, state, d.Indices...)
	status.Measure(ctx, n, placed...)
	size := Size{Indices: len(d.Indices)}
	for _, s := range status.ShardsOf(placed...) {
		for _, c := range s.Copies {
			switch {
			case s.Index.Closed:
			case c.Measured:
				size.Add(Size{Copies: 1, Measured: 1, Bytes: c.SegmentBytes})
			case c.Err != nil:
				size.Add(Size{Copies: 1, Failed: 1})
			default:
				size.Copies++
			}
		}
	}
	return size, err
}

// Latest returns the highest timestamp in a stream's open indices as of their last refresh, in milliseconds, or 0.
func Latest(ctx context.Context, n *node.Node, d *meta.DataStream) (millis int64, err error) {
	defer fault.Catch(&err)
	request := &searching.Request{Where: searching.Where{Indices: []string{d.Name}, Selection: searching.Defaults}}
	request.Where.Selection.IgnoreUnavailable = true
	request.ReadBody([]byte(`{"size":0,"track_total_hits":false,"aggs":{"latest":{"max":{"field":"@timestamp"}}}}`))
	result, err := searching.Once(ctx, n, request)
	fault.Check(err)
	var found struct{ Latest struct{ Value float64 } }
	err = json.Unmarshal(result.Aggregations.AppendJSON(nil), &found)
	return int64(found.Latest.Value), err
}
