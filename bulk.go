package shardsmith

import (
	"context"
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// Batch collects writes for [Index.Bulk]. Its zero value is empty. It encodes or copies each document at once, and
// keeps what is wrong with one for its result. Its methods are those of [Index], without the options that refresh.
// It serves one goroutine, and must not be copied.
type Batch struct {
	encoder encoder
	items   []item
	bytes   int
}

type item struct {
	index.Action
	// hasKey says that the action's routing is a key.
	hasKey bool
	err    error
}

// Put adds an [Index.Put].
func (b *Batch) Put(id string, doc any, opts ...Option) { b.add(index.Put, id, doc, opts) }

// Create adds an [Index.Create].
func (b *Batch) Create(id string, doc any, opts ...Option) { b.add(index.Create, id, doc, opts) }

// Update adds an [Index.Update]. A script's parameters must not change until the batch is written.
func (b *Batch) Update(id string, change any, opts ...Option) { b.add(index.Update, id, change, opts) }

// Delete adds an [Index.Delete].
func (b *Batch) Delete(id string, opts ...Option) { b.add(index.Delete, id, nil, opts) }

// Len returns the number of writes.
func (b *Batch) Len() int {
	if b == nil {
		return 0
	}
	return len(b.items)
}

// Reset empties the batch, and keeps its memory.
func (b *Batch) Reset() {
	if b != nil {
		clear(b.items)
		b.items, b.bytes = b.items[:0], 0
		b.encoder.reset()
	}
}

func (b *Batch) add(verb index.Verb, id string, doc any, opts []Option) {
	if b == nil {
		return // and Bulk refuses it
	}
	it := item{Action: index.Action{Verb: verb, ID: id}}
	c, err := choose(verbs[verb].name, verbs[verb].options, opts)
	if it.err = err; err == nil {
		it.hasKey, it.err = c.has(routingKey), b.encoder.complete(&it.Action, doc, &c, true)
	}
	b.items, b.bytes = append(b.items, it), b.bytes+len(it.Source)
}

// BulkError says that some writes of a batch have failed. errors.Is and errors.As look at all of their errors.
type BulkError struct {
	// Failed has the results of those, in order.
	Failed []Result
	// Writes is the size of the batch, or of all that [Load] has tried.
	Writes int
}

func (e *BulkError) Error() string {
	if len(e.Failed) == 0 {
		return "no write has failed"
	}
	return fmt.Sprintf("%d of %d writes have failed, first that of [%s]: %v", len(e.Failed), e.Writes, e.Failed[0].ID, e.Failed[0].Err)
}

// Unwrap returns the errors of the writes.
func (e *BulkError) Unwrap() []error {
	errs := make([]error, len(e.Failed))
	for i, r := range e.Failed {
		errs[i] = r.Err
	}
	return errs
}

// Bulk carries out the writes of a batch, with one sync for each shard, and returns their results in order.
// Those of one document happen in order. It is no transaction: a write that fails does not hinder the others,
// and makes the error a [*BulkError]. The batch stays as it is. Bulk takes [Refresh] or [WaitForRefresh].
func (ix *Index) Bulk(ctx context.Context, b *Batch, opts ...Option) ([]Result, error) {
	if err := ix.checkWritable(ctx); err != nil {
		return nil, err
	}
	c, err := choose("Bulk", anyRefresh, opts)
	if err != nil {
		return nil, err
	}
	if b == nil {
		return nil, errors.New("the batch is nil")
	}
	results := make([]Result, len(b.items))
	shares := ix.divide(b.items, results)
	err = parallel.SideBySide(len(shares), func(i int) error { return shares[i].write(ctx, results, c.given) })
	var failed []Result
	for i := range results {
		if results[i].Err != nil {
			failed = append(failed, results[i])
		}
	}
	return results, withBulkError(failed, len(results), err)
}

// withBulkError adds the writes that have failed, if any, to an error that may be nil.
func withBulkError(failed []Result, writes int, err error) error {
	switch {
	case failed == nil:
		return err
	case err == nil:
		return &BulkError{failed, writes}
	}
	return errors.Join(&BulkError{failed, writes}, err)
}

// share is the part of a batch that is for one shard.
type share struct {
	shard   *index.Shard
	actions []index.Action
	places  []int // in the batch
}

// divide returns the shares of the shards that have one, and gives their results to the items that are in none.
func (ix *Index) divide(items []item, results []Result) (shares []*share) {
	byShard, room := make([]*share, len(ix.shards)), min(len(items), len(items)/len(ix.shards)*5/4+1)
	for i := range items {
		action, number, err := items[i].Action, 0, items[i].err
		if err == nil {
			number, action.Routing, err = ix.place(action.ID, action.Routing, items[i].hasKey)
		}
		if err != nil {
			results[i] = Result{ID: action.ID, Err: err}
			continue
		}
		s := byShard[number]
		if s == nil {
			s = &share{ix.shards[number], make([]index.Action, 0, room), make([]int, 0, room)}
			byShard[number], shares = s, append(shares, s)
		}
		s.actions, s.places = append(s.actions, action), append(s.places, i)
	}
	return shares
}

// write fills in the share's results. It returns an error only if none of those has it.
func (s *share) write(ctx context.Context, all []Result, given optionKind) error {
	results := make([]index.Result, len(s.actions))
	err := func() (err error) {
		defer fault.Contain(&err, "a shard")
		return writeShard(ctx, s.shard, s.actions, results, given)
	}()
	reported := false
	for i, place := range s.places {
		r := &results[i]
		if r.Outcome == Failed && r.Err == nil {
			r.Err = err
		}
		reported = reported || err != nil && errors.Is(r.Err, err)
		all[place] = resultOf(s.actions[i].ID, r)
	}
	if reported {
		return nil
	}
	return err
}
