package searching

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/query/hits"
)

// spelling says whose API has opened a point in time.
type spelling struct {
	// breaksTies ends each sort with _shard_doc, as Elasticsearch does and OpenSearch does not.
	breaksTies bool
}

// Point describes a point in time.
type Point struct {
	ID        string
	Created   time.Time
	KeepAlive time.Duration
	Shards    int
}

func pointOf(h *held[spelling]) Point { return Point{h.id, h.created, h.keepAlive, h.views.Shards()} }

// OpenPoint keeps some indices as they are. With breaksTies, the sorts of its searches end with _shard_doc.
func (s *Service) OpenPoint(ctx context.Context, by node.Caller, where Where, keepAlive time.Duration, breaksTies bool) (Point, error) {
	views, err := Open(ctx, s.node, where)
	if err != nil {
		return Point{}, err
	}
	h, err := s.points.add(by, views, spelling{breaksTies}, keepAlive)
	if err != nil {
		return Point{}, err
	}
	defer s.points.leave(h)
	return Point{h.id, h.created, keepAlive, views.Shards()}, nil
}

// Points lists the points in time that a caller may close, the oldest first.
func (s *Service) Points(by node.Caller) (points []Point) {
	s.points.each(by, func(h *held[spelling]) { points = append(points, pointOf(h)) })
	slices.SortFunc(points, func(a, b Point) int { return a.Created.Compare(b.Created) })
	return points
}

// ClosePoints ends some points in time, or [All], and returns the ids of those that were open.
func (s *Service) ClosePoints(by node.Caller, ids []string) []string {
	return s.points.remove(by, ids...)
}

func (s *Service) searchPoint(ctx context.Context, r *Request) (*Result, error) {
	h, err := s.points.use(r.Caller, r.pointInTime, r.keepAlive)
	if err != nil {
		return nil, err
	}
	defer s.points.leave(h)
	if err := h.views.checkSlices(r.slice, "index.max_slices_per_pit"); err != nil {
		return nil, err
	}
	if r.slice != nil {
		r.slice.Field = cmp.Or(r.slice.Field, hits.ByDoc)
	}
	fits := len(r.SearchAfter) == 0 || len(r.SearchAfter) == len(r.Sort)+1
	if h.state.breaksTies && fits && len(r.Sort) > 0 && !r.sortsByShardDoc() && r.Collapse == nil && len(r.Rescore) == 0 {
		r.Sort = append(r.Sort, hits.Sort{Field: hits.ByShardDoc})
	}
	result, err := h.views.search(ctx, r, newHost(s.node, node.MeterOf(ctx)))
	if err == nil {
		result.pointInTime = h.id
	}
	return result, err
}
