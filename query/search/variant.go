package search

import (
	"slices"

	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Variant names a search that follows from a request. Its zero value is the request itself.
type Variant struct {
	// Summary counts and aggregates the matches of a scan, and Scan ranks and fetches them.
	Summary, Scan bool
	// Inner, unless it is 0, counts from 1 among the inner hits of a [Collapse], which are those of Group.
	Inner int
	Group hits.Value
}

func (r *Request) as(v Variant) *Request {
	switch {
	case v.Inner > 0:
		return r.Collapse.requestFor(r, &r.Collapse.InnerHits[v.Inner-1], v.Group)
	case v.Summary:
		summary := *r
		summary.Size, summary.TrackTotalHits = new(0), new(TrackAll)
		if r.Suggest != nil && r.Query == nil {
			summary.Query = query.MatchAll{} // or it would only suggest
		}
		return &summary
	case v.Scan:
		scan := *r
		if scan.ByScore() {
			scan.Sort = []hits.Sort{{Field: hits.ByScore}}
		}
		if scan.Sort[len(scan.Sort)-1].Field != hits.ByDoc {
			scan.Sort = append(slices.Clip(scan.Sort), hits.Sort{Field: hits.ByDoc})
		}
		scan.TrackTotalHits, scan.AnyWindow, scan.Size = new(TrackNone), true, nil
		scan.Aggs, scan.Suggest, scan.Timeout = nil, nil, 0
		return &scan
	}
	return r
}
