package hits

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment/native"
)

// dictionary is terms in order: those of a segment's column, or else a list. A nil one is empty.
type dictionary struct {
	seg    *plan.Segment
	cursor *native.Cursor
	list   []string
}

func columnTerms(seg *plan.Segment, column *native.Column) *dictionary {
	return &dictionary{seg: seg, cursor: column.Terms().Cursor()}
}

// find returns the ordinal of the first term that is not below one.
func (d *dictionary) find(term string) (ordinal int, found bool) {
	switch {
	case d == nil:
	case d.cursor == nil:
		ordinal, found = slices.BinarySearch(d.list, term)
	default:
		d.seg.Guard(func() {
			found = d.cursor.Seek([]byte(term)) && string(d.cursor.Term()) == term
			ordinal = d.cursor.Ordinal()
		})
	}
	return ordinal, found
}

func (d *dictionary) term(ordinal int) (term string) {
	if d.cursor == nil {
		return d.list[ordinal]
	}
	d.seg.Guard(func() {
		d.cursor.SeekOrdinal(ordinal)
		term = string(d.cursor.Term())
	})
	return term
}
