package hits

import "cmp"

// Merge joins pages, keeps the From+Size best hits, and skips none. Its result can be merged again.
// defaultSize stands in for a missing size. Of the hits that have one [Content.Group], only the best stays.
func (o *Options) Merge(pages []Page, defaultSize int) Page {
	switch len(pages) {
	case 0:
		return Page{MaxScore: NoScore}
	case 1:
		return pages[0]
	}
	a, b := o.Merge(pages[:len(pages)/2], defaultSize), o.Merge(pages[len(pages)/2:], defaultSize)
	return Page{
		Total:    Total{a.Total.Value + b.Total.Value, max(a.Total.Relation, b.Total.Relation)},
		MaxScore: max(a.MaxScore, b.MaxScore),
		Hits:     o.mergeHits(a.Hits, b.Hits, o.From+o.SizeOr(defaultSize)),
	}
}

// mergeHits returns the first hits of two lists that are in order, and no longer than size.
func (o *Options) mergeHits(a, b []Hit, size int) []Hit {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	var groups map[Value]bool
	if a[0].Content != nil && a[0].Group.Kind != 0 {
		groups = map[Value]bool{}
	}
	merged := make([]Hit, 0, min(size, len(a)+len(b)))
	for len(merged) < size && len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && o.Compare(&b[0], &a[0]) < 0 {
			a, b = b, a
		}
		if groups == nil || !groups[a[0].Group] {
			merged = append(merged, a[0])
		}
		if groups != nil {
			groups[a[0].Group] = true
		}
		a = a[1:]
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
