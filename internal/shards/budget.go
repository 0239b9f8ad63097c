package shards

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/index"
)

// bufferBudget shares [Options.BufferBytes] among the shards. One shard alone keeps to it by itself.
type bufferBudget struct {
	unchecked atomic.Int64 // about the size of the writes since the last check
	checking  sync.Mutex   // at which writers wait while buffers are freed
}

// keepBudget notes writes. After enough of them, it frees the largest buffers until all fit the budget.
func (h *Host) keepBudget(ctx context.Context, writes, sourceBytes int) {
	const checksPerBudget, bytesPerAction = 64, 128
	b, bytes, step := &h.buffers, writes*bytesPerAction+sourceBytes, int64(h.opts.BufferBytes/checksPerBudget)
	if b.unchecked.Add(int64(bytes)) < step {
		return
	}
	b.checking.Lock()
	defer b.checking.Unlock()
	if b.unchecked.Load() < step {
		return
	}
	defer b.unchecked.Store(0)

	type buffer struct {
		shard *index.Shard
		bytes int
	}
	var buffers []buffer
	total := 0
	for _, x := range *h.hosted.Load() {
		for _, s := range x.shards {
			if shard := s.open.Load().current().Shard; shard != nil {
				if bytes := shard.Buffered(); bytes > 0 {
					buffers, total = append(buffers, buffer{shard, bytes}), total+bytes
				}
			}
		}
	}
	slices.SortFunc(buffers, func(a, b buffer) int { return cmp.Compare(b.bytes, a.bytes) })
	for i := 0; len(buffers) > 1 && total > h.opts.BufferBytes; i++ {
		_ = buffers[i].shard.Shrink(context.WithoutCancel(ctx)) // a shard that fails says so itself
		total -= buffers[i].bytes
	}
}
