// Package writing answers: how do writes for many indices reach their shards?
package writing

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Item is one write, and then its result.
type Item struct {
	// Action gets a generated id if it has none. The shard keeps its strings.
	index.Action
	// Name is that of an index, which is created if it is missing, or of an alias or a data stream.
	Name                        string
	RequireAlias, RequireStream bool
	// Returns, unless nil, chooses what the result of an update has of the source.
	Returns *hits.SourceFilter

	// Target is nil if the item has not come as far as an index.
	Target *meta.Index
	// Result has a [*failure.Error] if it has an error. An item that has one beforehand is left out.
	Result index.Result
	Copies Copies
}

// IndexName returns the name of the index that the item has reached, or else the one that it was given.
func (it *Item) IndexName() string {
	if it.Target != nil {
		return it.Target.Name
	}
	return it.Name
}

// Options is what the items of a request share.
type Options struct {
	Refresh shards.Refresh
	// ActiveCopies is how many copies of a shard must be there, or [AllCopies] or [UsualCopies].
	ActiveCopies int
	// Patience is how long a cluster waits for those, or for a primary. 0 stands for a minute.
	Patience time.Duration
	// BeforeWait, unless nil, is called before that wait, and when all is written and only the wait for a refresh is left.
	BeforeWait func()
}

// Write carries out items, those of a document in order and those of different shards side by side, and gives each its result.
func Write(ctx context.Context, n *node.Node, items []Item, opts Options) {
	w := writers.Get().(*writer)
	defer w.recycle()
	w.ctx, w.node, w.state, w.items, w.opts = ctx, n, n.Meta.State(), items, opts
	if w.divide(); n.Cluster != nil {
		if w.deadline = time.Now().Add(cmp.Or(opts.Patience, time.Minute)); opts.BeforeWait != nil && w.mayWait() {
			opts.BeforeWait()
		}
	}
	waits := opts.Refresh == shards.RefreshWait
	if waits {
		w.opts.Refresh = shards.RefreshLater
	}
	_ = parallel.SideBySide(len(w.shares), func(i int) error { return w.write(&w.shares[i]) }) // each error is in its items
	if w.followRollovers(opts); !waits {
		return
	}
	if opts.BeforeWait != nil {
		opts.BeforeWait()
	}
	// The writes are durable, and so have not failed, even if their index goes before they show.
	_ = parallel.SideBySide(len(w.shares), func(i int) error {
		_, err := n.Shards.Maintain(ctx, w.shares[i].id, shards.Upkeep{Refresh: shards.RefreshWait})
		return err
	})
}

// writer is the memory of one request.
type writer struct {
	ctx   context.Context
	node  *node.Node
	state *meta.State
	items []Item
	opts  Options
	// deadline ends the waits for copies in a cluster.
	deadline time.Time

	shares    []share
	shareOf   map[shards.ID]int
	uncreated map[string]error // why indices could not be created
	newIDs    scratch.Strings
	returned  atomic.Int64 // bytes of source
}

// share is the part of a request that is for one shard.
type share struct {
	id      shards.ID
	index   *meta.Index
	places  []int32 // among the items
	actions []index.Action
	results []index.Result
	details map[string]any // which its errors share
	// uncharged is the bytes of source that its last call has returned.
	uncharged int
}

var writers = sync.Pool{New: func() any { return &writer{shareOf: map[shards.ID]int{}} }}

// The largest request whose memory is used again.
const pooledItems, pooledShares = 1 << 15, 64

func (w *writer) recycle() {
	room := 0
	for _, s := range w.shares[:cap(w.shares)] {
		room += cap(s.places)
	}
	if room > 2*pooledItems || len(w.shares) > pooledShares {
		return
	}
	for i := range w.shares {
		w.shares[i].index = nil
	}
	clear(w.shareOf)
	w.returned.Store(0)
	w.ctx, w.node, w.state, w.items, w.opts, w.uncreated, w.shares = nil, nil, nil, nil, Options{}, nil, w.shares[:0]
	writers.Put(w)
}

// divide gives each item to a share, or else its error.
func (w *writer) divide() {
	var last destination
	var current *share
	for i := range w.items {
		it := &w.items[i]
		if it.Result.Err != nil {
			continue
		}
		id, err := w.place(it, &last)
		if err != nil {
			it.Result.Err = failure.Of(err)
			continue
		}
		if current == nil || current.id != id {
			current = w.share(id, it.Target)
		}
		current.places = append(current.places, int32(i))
	}
}

func (w *writer) share(id shards.ID, x *meta.Index) *share {
	at, found := w.shareOf[id]
	if !found {
		at = len(w.shares)
		w.shareOf[id], w.shares = at, slices.Grow(w.shares, 1)[:at+1]
		s := &w.shares[at]
		s.id, s.index, s.places, s.details, s.uncharged = id, x, s.places[:0], nil, 0
	}
	return &w.shares[at]
}
