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
	// Shards counts the Missing ones too.
	Shards, Missing int
}

// OpenPoint keeps some indices as they are. With breaksTies, the sorts of its searches end with _shard_doc.
// partial is as [Request.AllowPartial].
func (s *Service) OpenPoint(ctx context.Context, by node.Caller, where Where, keepAlive time.Duration, breaksTies bool, partial *bool) (Point, error) {
	views, err := open(ctx, s.node, where, allowsPartial(partial, s.node.Meta.State()))
	if err != nil {
		return Point{}, err
	}
	h, err := s.points.add(by, views, spelling{breaksTies}, keepAlive)
	if err != nil {
		return Point{}, err
	}
	defer s.points.leave(h)
	return Point{h.id, h.created, keepAlive, views.Shards(), len(views.missing)}, nil
}

// Points lists the points in time that a caller may close, the oldest first.
func (s *Service) Points(ctx context.Context, by node.Caller) []Point {
	points := append(s.pointsHere(by), fromOthers(s.node, func(id string) (points []Point) {
		_ = listing.On(ctx, s.node.Cluster, id, &by, &points) // those that it does not reach cannot be used either
		return points
	})...)
	slices.SortFunc(points, func(a, b Point) int { return a.Created.Compare(b.Created) })
	return points
}

func (s *Service) pointsHere(by node.Caller) (points []Point) {
	s.points.each(by, func(h *held[spelling]) {
		points = append(points, Point{h.id, h.created, h.keepAlive, h.views.Shards(), len(h.views.missing)})
	})
	return points
}

// ClosePoints ends some points in time, or [All], and returns the ids of those that were open.
func (s *Service) ClosePoints(ctx context.Context, by node.Caller, ids []string) []string {
	return s.end(ctx, &ends{by, true, ids})
}

func (s *Service) searchPoint(ctx context.Context, r *Request) (*Result, error) {
	if !s.isElsewhere(r.pointInTime) {
		return s.searchPointHere(ctx, r)
	}
	r.Now = time.Now()
	findings, err := s.resume(ctx, r.pointInTime, resumption{
		Caller: r.Caller, PlainTotal: r.Style.PlainTotal, TypedKeys: r.Style.TypedKeys,
		Search: r.word(), Selection: r.Where.Selection, AllowPartial: r.AllowPartial, Held: r.Held, Batch: r.Batch,
	})
	return &Result{pointInTime: r.pointInTime, findings: findings}, err
}

func (s *Service) searchPointHere(ctx context.Context, r *Request) (*Result, error) {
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
