package shardsmith

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// A batch of [Load] is full at either of the first two. At most maxLoading are under way at once.
const loadWrites, loadBytes, maxLoading = 10_000, 8 << 20, 8

// Load puts the documents of an iterator, such as maps.All's, and returns how many it has written. It writes several
// batches at once, but the last document of an id wins, and the first batch with a new field decides its type.
// After a failure it finishes the batches under way, and returns a [*BulkError]. The iterator may reuse a document's memory.
// Load takes [Routing], and [Refresh] or [WaitForRefresh], which apply once, at the end.
func Load[T any](ctx context.Context, ix *Index, docs iter.Seq2[string, T], opts ...Option) (written int, err error) {
	defer fault.Contain(&err, "loading")
	if err := ix.checkWritable(ctx); err != nil {
		return 0, err
	}
	c, err := choose("Load", anyRouting|anyRefresh, opts)
	if err != nil {
		return 0, err
	}
	if docs == nil {
		return 0, errors.New("the iterator is nil")
	}
	l := loader{ix: ix, filling: newLoad()}
	defer func() {
		l.finish(len(l.underWay)) // even if the iterator panics
		written = l.written
	}()
	for id, doc := range docs {
		b := &l.filling.batch
		if b.Put(id, doc, Option{kind: c.given & anyRouting, text: c.routing}); b.Len() < loadWrites && b.bytes < loadBytes && ctx.Err() == nil {
			continue
		}
		if l.start(ctx); l.failure() != nil {
			break
		}
	}
	l.start(ctx)
	if l.finish(len(l.underWay)); l.failure() != nil || !c.has(anyRefresh) {
		return l.written, l.failure()
	}
	return l.written, ix.eachShard(func(s *index.Shard) error { return showWrites(ctx, s, c.given) })
}

// loader fills one batch while earlier ones are written.
type loader struct {
	ix       *Index
	filling  *load
	underWay []*load // oldest first
	spare    []*load

	written int
	failed  []Result
	err     error // the first that is no write's
}

// load is one batch of a loader.
type load struct {
	batch Batch
	ids   map[string]struct{}
	// done is closed once this batch and all before it have their results.
	done    chan struct{}
	results []Result
	err     error
}

func newLoad() *load { return &load{ids: map[string]struct{}{}} }

// start has the filled batch written, once there is room and no batch under way has one of its ids, unless a write has failed.
func (l *loader) start(ctx context.Context) {
	next := l.filling
	l.finish(len(l.underWay) + 1 - min(runtime.GOMAXPROCS(0)+1, maxLoading))
	for i, earlier := range slices.Backward(l.underWay) {
		if isClosed(earlier.done) || earlier.overlaps(&next.batch) {
			l.finish(i + 1)
			break
		}
	}
	if l.err = cmp.Or(l.err, context.Cause(ctx)); l.failure() != nil {
		return
	}
	for i := range next.batch.items {
		next.ids[next.batch.items[i].ID] = struct{}{}
	}
	var before <-chan struct{}
	if n := len(l.underWay); n > 0 {
		before = l.underWay[n-1].done
	}
	next.done, l.underWay = make(chan struct{}), append(l.underWay, next)
	go next.write(ctx, l.ix, before)
	if n := len(l.spare); n > 0 {
		l.filling, l.spare = l.spare[n-1], l.spare[:n-1]
	} else {
		l.filling = newLoad()
	}
}

func (ld *load) overlaps(b *Batch) bool {
	for i := range b.items {
		if _, shared := ld.ids[b.items[i].ID]; shared {
			return true
		}
	}
	return false
}

func (ld *load) write(ctx context.Context, ix *Index, before <-chan struct{}) {
	defer close(ld.done)
	if before != nil {
		ctx = context.WithValue(ctx, earlierWrites{}, before)
		defer func() { <-before }()
	}
	ld.results, ld.err = ix.Bulk(ctx, &ld.batch)
}

// earlierWrites is the key under which a context has a channel that is closed when the batches before its own are written.
type earlierWrites struct{}

// awaitEarlierWrites keeps a batch of [Load] from adding a field that an earlier one may have too.
func awaitEarlierWrites(ctx context.Context) {
	if done, ok := ctx.Value(earlierWrites{}).(<-chan struct{}); ok {
		<-done
	}
}

// finish waits for the n oldest batches, and counts their results.
func (l *loader) finish(n int) {
	for ; n > 0; n-- {
		oldest := l.underWay[0]
		<-oldest.done
		l.written += len(oldest.results)
		if some, ok := errors.AsType[*BulkError](oldest.err); ok {
			l.written, l.failed = l.written-len(some.Failed), append(l.failed, some.Failed...)
		} else {
			l.err = cmp.Or(l.err, oldest.err)
		}
		oldest.batch.Reset()
		clear(oldest.ids)
		l.underWay, l.spare = l.underWay[1:], append(l.spare, oldest)
	}
}

func (l *loader) failure() error {
	return withBulkError(l.failed, l.written+len(l.failed), l.err)
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
