package plan

import (
	"sync"

	"github.com/shardsmith/shardsmith/segment/native"
)

// DeadEnds remembers how many of the lowest and of the highest values of a segment's columns are those of deleted
// documents, so that a sort does not pass them again and again, as it would in a queue. It serves the views of
// one segment from which documents only ever go: of two views, that with more deletes has all those of the other.
type DeadEnds struct {
	mu    sync.Mutex
	known map[End]deadEnd
}

// End is one end of a column's order.
type End struct {
	Column *native.Column
	Top    bool
}

// deadEnd says that so many values were dead when the segment had so many deletes.
type deadEnd struct{ values, deleted int }

// DeadAt returns how many values at an end are dead. It has more count on from those that are known to be.
func (v *View) DeadAt(end End, more func(known int) int) int {
	d := v.DeadEnds
	d.mu.Lock()
	last := d.known[end]
	d.mu.Unlock()
	switch {
	case last.deleted == v.Deleted:
		return last.values
	case last.deleted > v.Deleted: // an earlier point in time
		return 0
	}
	values := more(last.values)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.known == nil {
		d.known = map[End]deadEnd{}
	}
	if d.known[end].deleted < v.Deleted {
		d.known[end] = deadEnd{values, v.Deleted}
	}
	return values
}
