package shardsmith

import (
	"context"
	"sync"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/routing"
)

// Searcher is an [*Index] or a [*Reader].
type Searcher interface {
	// acquire returns what is to be searched, until it is given to relinquish.
	acquire(context.Context) (*view, error)
	relinquish(*view)
}

// view is all shards at one point in time.
type view struct {
	index    search.Index
	readers  []*index.Reader
	strategy routing.Strategy
}

var views = sync.Pool{New: func() any { return new(view) }}

func (ix *Index) acquire(ctx context.Context) (*view, error) {
	if err := ix.check(ctx); err != nil {
		return nil, err
	}
	if err := ix.follower.hold(ctx, ix); err != nil {
		return nil, err
	}
	defer ix.follower.release()
	v := views.Get().(*view)
	for _, s := range ix.shards {
		r, err := s.Reader()
		if err != nil {
			ix.relinquish(v)
			return nil, err
		}
		v.readers, v.index.Shards = append(v.readers, r), append(v.index.Shards, r.Views())
	}
	// The config is read after the shards, so it has all of their fields.
	v.index.Name, v.index.Config, v.index.Cache, v.strategy = ix.catalog.name, ix.catalog.config.Load(), ix.cache, ix.catalog.strategy
	return v, nil
}

func (*Index) relinquish(v *view) {
	v.close()
	views.Put(v)
}

func (v *view) close() {
	for _, r := range v.readers {
		r.Close()
	}
	clear(v.readers)
	clear(v.index.Shards)
	v.readers, v.index.Shards, v.index.Config, v.index.Cache, v.strategy = v.readers[:0], v.index.Shards[:0], nil, nil, nil
}

// Reader is an index at one point in time: later writes do not change what it finds. It is safe for concurrent use.
type Reader struct {
	// mu is shared by the calls under way.
	mu   sync.RWMutex
	view *view
}

// Reader returns the index as of its last refresh. Close it, as it keeps the segments that merges have replaced.
func (ix *Index) Reader(ctx context.Context) (_ *Reader, err error) {
	defer fault.Contain(&err, "opening the reader")
	v, err := ix.acquire(ctx)
	if err != nil {
		return nil, err
	}
	return &Reader{view: v}, nil
}

func (r *Reader) acquire(ctx context.Context) (*view, error) {
	switch {
	case r == nil:
		return nil, ErrClosed
	case ctx == nil:
		return nil, errNilContext
	}
	if r.mu.RLock(); r.view == nil {
		r.mu.RUnlock()
		return nil, ErrClosed
	}
	return r.view, nil
}

func (r *Reader) relinquish(*view) { r.mu.RUnlock() }

// Search is [Index.Search] at the reader's point in time.
func (r *Reader) Search(ctx context.Context, request any, opts ...Option) (*Response, error) {
	return respond(ctx, r, request, opts, nil)
}

// Count is [Index.Count] at the reader's point in time.
func (r *Reader) Count(ctx context.Context, request any, opts ...Option) (int, error) {
	return count(ctx, r, request, opts)
}

// Close waits for the searches under way, and releases the reader. Closing again does nothing.
func (r *Reader) Close() error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.view != nil {
		r.view.close()
		r.view = nil
	}
	return nil
}
