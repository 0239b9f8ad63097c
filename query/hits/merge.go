package hits

import (
	"cmp"
	"slices"

	"github.com/shardsmith/shardsmith/query/internal/queue"
)

// Merge joins pages, keeps the From+Size best hits, and skips none. Its result can be merged again.
// defaultSize stands in for a missing size. Of the hits that have one [Content.Group], only the best stays.
func (o *Options) Merge(pages []Page, defaultSize int) Page {
	switch len(pages) {
	case 0:
		return Page{MaxScore: NoScore}
	case 1:
		return pages[0]
	}
	merged, lists := Page{MaxScore: NoScore}, make([][]Hit, len(pages))
	for i, page := range pages {
		merged.Total = Total{merged.Total.Value + page.Total.Value, max(merged.Total.Relation, page.Total.Relation)}
		merged.MaxScore, lists[i] = max(merged.MaxScore, page.MaxScore), page.Hits
	}
	merged.Hits = o.mergeHits(o.From+o.SizeOr(defaultSize), lists...)
	return merged
}

// mergeHits returns the first hits of lists that are in order, and no longer than size.
func (o *Options) mergeHits(size int, lists ...[]Hit) []Hit {
	switch lists = slices.DeleteFunc(lists, func(list []Hit) bool { return len(list) == 0 }); len(lists) {
	case 0:
		return nil
	case 1:
		return lists[0]
	}
	var groups map[Value]bool
	if first := lists[0][0]; first.Content != nil && first.Group.Kind != 0 {
		groups = map[Value]bool{}
	}
	total := 0
	for _, list := range lists {
		total += len(list)
	}
	merged := make([]Hit, 0, min(size, total))
	rest := queue.Heap[[]Hit]{Items: slices.Clone(lists), Less: func(a, b []Hit) bool { return o.Compare(&a[0], &b[0]) < 0 }}
	for rest.Arrange(); len(merged) < size && len(rest.Items) > 0; {
		best := rest.Items[0][0]
		if rest.Items[0] = rest.Items[0][1:]; len(rest.Items[0]) > 0 {
			rest.Sink()
		} else {
			rest.Drop()
		}
		if groups == nil || !groups[best.Group] {
			merged = append(merged, best)
		}
		if groups != nil {
			groups[best.Group] = true
		}
	}
	return merged
}

// Compare returns the order in which two hits come.
func (o *Options) Compare(a, b *Hit) int {
	if o.ByScore() {
		if order := cmp.Compare(b.Score, a.Score); order != 0 {
			return order
		}
	} else {
		for i := range o.Sort {
			if order := a.Sort[i].compare(b.Sort[i], &o.Sort[i]); order != 0 {
				return order
			}
		}
	}
	return cmp.Or(a.Compare(b.Origin), cmp.Compare(a.Doc, b.Doc))
}

// ByScore reports whether the hits are ranked by descending score alone, and so have no sort values.
func (o *Options) ByScore() bool {
	return len(o.Sort) == 0 || len(o.Sort) == 1 && o.Sort[0].Field == ByScore && o.Sort[0].descends()
}
