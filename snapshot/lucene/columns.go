package lucene

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// maxOpenColumns bounds how many fields' values are in memory at once. More would only wait for
// their turn to write.
const maxOpenColumns = 8

// writeColumns writes doc values and points. Fields are read and sorted in parallel, and take
// turns at each set of files.
func (w *writer) writeColumns(ctx context.Context) error {
	var (
		docValues *packer
		points    *pointsWriter
	)
	var docValuesQueue, pointsQueue queue
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(w.Workers, maxOpenColumns))
	for _, f := range w.fieldsWith(func(f *segment.Field) bool { return hasDocValues(f) || hasPoints(f) }) {
		if docValues == nil && hasDocValues(f) {
			docValues = w.createDocValues()
		}
		if points == nil && hasPoints(f) {
			points = w.createPoints()
		}
		task := columnTask{f, docValues, points, docValuesQueue.join(), pointsQueue.join()}
		group.Go(func() error { return task.run(groupCtx, w) })
	}
	err := group.Wait()
	if err == nil && docValues != nil {
		docValues.meta.putInt32(endOfFields)
		err = closeOutputs(docValues.data, docValues.meta)
	}
	if err == nil && points != nil {
		err = points.close()
	}
	return err
}

type columnTask struct {
	field                     *segment.Field
	docValues                 *packer
	points                    *pointsWriter
	docValuesTurn, pointsTurn turn
}

func (t columnTask) run(ctx context.Context, w *writer) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mem := w.Scratch.Arena()
	defer mem.Release()
	values, err := w.src.Column(t.field, mem)
	if err != nil {
		return fmt.Errorf("values of field %q: %w", t.field.Name, err)
	}
	c := newColumn(values, w.src.Docs(), mem)
	if t.field.Ranges != segment.NoRanges {
		if err = checkRanges(t.field, c); err != nil {
			return fmt.Errorf("values of field %q: %w", t.field.Name, err)
		}
	}
	var tree *pointTree
	if hasPoints(t.field) && len(c.Values) > 0 {
		if tree, err = newPointTree(ctx, t.field, c); err != nil {
			return fmt.Errorf("points of field %q: %w", t.field.Name, err)
		}
	}
	err = t.docValuesTurn.take(ctx, func() error {
		if !hasDocValues(t.field) {
			return nil
		}
		t.docValues.writeDocValues(t.field, c, w.hasSkipIndex(t.field))
		return t.docValues.err()
	})
	if err != nil {
		return err
	}
	return t.pointsTurn.take(ctx, func() error {
		if tree == nil {
			return nil
		}
		t.points.writeTree(t.field.ID, tree)
		return cmp.Or(t.points.data.err, t.points.index.err, t.points.meta.err)
	})
}

// column is a field's values, with what both doc values and points need to know about them.
type column struct {
	segment.Column
	docCount    int // how many documents have a value
	segmentDocs int
	mem         *scratch.Arena // released when the field has been written
}

func newColumn(values segment.Column, segmentDocs int, mem *scratch.Arena) column {
	docCount := len(values.Values)
	for i := 1; i < len(values.Docs); i++ {
		docCount -= oneIf(values.Docs[i] == values.Docs[i-1])
	}
	return column{values, docCount, segmentDocs, mem}
}

func (c column) multiValued() bool { return len(c.Values) > c.docCount }

// oneIf turns a condition into a number without a branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// queue lets goroutines act one at a time, in the order in which they joined.
type queue struct{ last chan struct{} }

type turn struct{ previous, done chan struct{} }

func (q *queue) join() turn {
	t := turn{q.last, make(chan struct{})}
	q.last = t.done
	return t
}

// take waits for the turn and acts. After a failure, those behind wait until ctx ends.
func (t turn) take(ctx context.Context, act func() error) (err error) {
	if t.previous != nil {
		if _, _, err = parallel.Receive(ctx, t.previous); err != nil {
			return err
		}
	}
	if err = act(); err == nil {
		close(t.done)
	}
	return err
}
