package searches

import (
	"net/http"
	"slices"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/query/hits"
)

func (a api) scroll(r *rest.Request) (any, error) {
	id, keepAlive := r.Text("scroll_id"), r.Duration("scroll", 0)
	if len(r.Body) > 0 {
		for key, v := range dsl.Root(r.Body).Members() {
			switch key {
			case "scroll_id":
				id = v.Text()
			case "scroll":
				keepAlive = searching.ReadKeepAlive(v)
			default:
				v.Unknown()
			}
		}
	}
	if id == "" {
		return nil, failure.Validation("scrollId is missing")
	}
	return a.searches.Scroll(r.Context, r.Caller, id, keepAlive, hits.Style{PlainTotal: r.Bool("rest_total_hits_as_int", false)})
}

// readIDs returns the ids in the only member of the body, or else those of the parameter of that name.
func readIDs(r *rest.Request, name string) []string {
	ids := r.List(name)
	if len(r.Body) > 0 {
		for key, v := range dsl.Root(r.Body).Members() {
			if key != name {
				v.Unknown()
			}
			ids = dsl.List(v, dsl.Value.Text)
		}
	}
	if len(ids) == 0 {
		fault.Raise(failure.Validation("no [" + name + "] specified"))
	}
	return ids
}

// freed is the response to ending n contexts.
func freed(n int, all bool) any {
	body := object{"succeeded": true, "num_freed": n}
	if n == 0 && !all {
		return rest.Reply{Status: http.StatusNotFound, Body: body}
	}
	return body
}

func (a api) clearScroll(r *rest.Request) (any, error) {
	ids := readIDs(r, "scroll_id")
	return freed(a.searches.ClearScrolls(r.Context, r.Caller, ids), slices.Contains(ids, searching.All)), nil
}

func (a api) open(r *rest.Request, breaksTies bool, partial *bool) searching.Point {
	if !r.Has("keep_alive") {
		fault.Raise(failure.Validation("[keep_alive] is not specified"))
	}
	point, err := a.searches.OpenPoint(r.Context, r.Caller, params.Where(r), r.Duration("keep_alive", 0), breaksTies, partial)
	fault.Check(err)
	return point
}

// The handlers of points in time that follow are OpenSearch's.

func (a api) createPoint(r *rest.Request) (any, error) {
	point := a.open(r, false, optional(r, "allow_partial_pit_creation"))
	return object{"pit_id": point.ID, "_shards": shardCounts(point), "creation_time": point.Created.UnixMilli()}, nil
}

func (a api) listPoints(r *rest.Request) (any, error) {
	list := []object{}
	for _, point := range a.searches.Points(r.Context, r.Caller) {
		list = append(list, object{"pit_id": point.ID, "creation_time": point.Created.UnixMilli(), "keep_alive": point.KeepAlive.Milliseconds()})
	}
	return object{"pits": list}, nil
}

// deletePoints also succeeds for one that has ended already, as the server does.
func (a api) deletePoints(r *rest.Request) (any, error) {
	ids := readIDs(r, "pit_id")
	if closed := a.searches.ClosePoints(r.Context, r.Caller, ids); slices.Equal(ids, []string{searching.All}) {
		ids = closed
	}
	return deleted(ids), nil
}

func (a api) deleteAllPoints(r *rest.Request) (any, error) {
	return deleted(a.searches.ClosePoints(r.Context, r.Caller, []string{searching.All})), nil
}

func deleted(ids []string) object {
	list := []object{}
	for _, id := range ids {
		list = append(list, object{"successful": true, "pit_id": id})
	}
	return object{"pits": list}
}

// These two are Elasticsearch's.

func (a api) openPoint(r *rest.Request) (any, error) {
	if checkTuning(r); len(r.Body) > 0 {
		for _, v := range dsl.Root(r.Body).Members() {
			v.Unknown()
		}
	}
	point := a.open(r, true, optional(r, allowPartial))
	return object{"id": point.ID, "_shards": shardCounts(point)}, nil
}

func (a api) closePoint(r *rest.Request) (any, error) {
	return freed(len(a.searches.ClosePoints(r.Context, r.Caller, readIDs(r, "id"))), false), nil
}
