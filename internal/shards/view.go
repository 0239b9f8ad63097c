package shards

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

type view struct {
	index   search.Index
	readers []*index.Reader
	of      *hostedIndex
}

func (v *view) Index() *search.Index    { return &v.index }
func (v *view) Version(shard int) int64 { return v.readers[shard].Version() }

func (v *view) Close() {
	v.of.openViews.Add(-1)
	closeReaders(v.readers)
}

func closeReaders(readers []*index.Reader) {
	for _, r := range readers {
		if r != nil {
			r.Close()
		}
	}
}

// readers takes one of each of some shards, or of all if they are nil. A config that is taken afterwards has all of their fields.
func (x *hostedIndex) readers(numbers []int, take func(number int) (*index.Reader, error)) ([]*index.Reader, error) {
	readers := make([]*index.Reader, len(x.shards))
	for number := range readers {
		if numbers != nil && !slices.Contains(numbers, number) {
			continue
		}
		var err error
		if readers[number], err = take(number); err != nil {
			closeReaders(readers[:number])
			return nil, err
		}
	}
	return readers, nil
}

// reader takes one of an open shard.
func (x *hostedIndex) reader(number int, take func(openShard) (*index.Reader, error)) (r *index.Reader, err error) {
	err = x.use(number, func(s openShard) (err error) {
		r, err = take(s)
		return err
	})
	return r, err
}

// latest returns a reader with all writes so far, also of a closed index.
func (x *hostedIndex) latest(ctx context.Context, number int) (*index.Reader, error) {
	if x.described.Load().Closed {
		if r, err := x.readClosed(ctx, x.shards[number]); r != nil || err != nil {
			return r, err
		}
	}
	return x.reader(number, func(s openShard) (*index.Reader, error) { return s.latest(ctx) })
}

// readClosed opens a shard of a closed index just to take a reader, which outlasts it. It returns nil if the shard is not closed after all.
func (x *hostedIndex) readClosed(ctx context.Context, s *hostedShard) (*index.Reader, error) {
	x.applying.Lock()
	defer x.applying.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ended || !x.described.Load().Closed || s.open.Load() != nil {
		return nil, nil
	} else if x.damage != nil {
		return nil, x.unavailable(s.number, x.damage)
	}
	shard, err := x.openAside(s)
	if err != nil {
		return nil, x.unavailable(s.number, err)
	}
	defer func() { _ = shard.Abandon() }() // opening has committed all
	return shard.Latest(ctx)
}

// ViewOf implements [Service].
func (h *Host) ViewOf(ctx context.Context, uuid string, numbers []int) (View, error) {
	return h.view(uuid, numbers, func(s openShard) (*index.Reader, error) { return s.reader(ctx) })
}

// LatestView is [Host.ViewOf] for a primary, with all writes so far, and none that may yet be undone.
func (h *Host) LatestView(ctx context.Context, id ID) (View, error) {
	return h.view(id.Index, []int{id.Shard}, func(s openShard) (*index.Reader, error) { return s.latest(ctx) })
}

func (s openShard) latest(ctx context.Context) (r *index.Reader, err error) {
	err = s.read(ctx, func(shard *index.Shard) (err error) {
		r, err = shard.Latest(ctx)
		return err
	})
	if err != nil && r != nil {
		r.Close()
		return nil, err
	}
	return r, err
}

func (h *Host) view(uuid string, numbers []int, take func(openShard) (*index.Reader, error)) (View, error) {
	x, err := h.findIndex(uuid)
	if err != nil {
		return nil, err
	}
	readers, err := x.readers(numbers, func(number int) (*index.Reader, error) { return x.reader(number, take) })
	if err != nil {
		return nil, err
	}
	x.views.Add(1)
	x.openViews.Add(1)
	shards := make([][]search.View, len(readers))
	for number, r := range readers {
		if r != nil {
			shards[number] = r.Views()
		}
	}
	return &view{search.Index{Name: x.name, Config: x.described.Load().Config, Shards: shards, Cache: h.cache}, readers, x}, nil
}

// LatestOf returns some shards of an index, whose primaries are here, or all if they are nil, with all writes so far.
// Close their readers. The others' are nil.
func (h *Host) LatestOf(ctx context.Context, uuid string, numbers []int) (snapshot.Live, error) {
	x, err := h.findIndex(uuid)
	if err != nil {
		return snapshot.Live{}, err
	}
	readers, err := x.readers(numbers, func(number int) (*index.Reader, error) { return x.latest(ctx, number) })
	if err != nil {
		return snapshot.Live{}, err
	}
	described := x.described.Load()
	live := snapshot.Live{Name: x.name, Readers: readers, Config: described.Config}
	if described.Strategy != "" {
		live.Routing = &repository.RoutingSpec{Strategy: described.Strategy, ShardsPerKey: described.ShardsPerKey}
	}
	return live, nil
}
