package snapshot

import "context"

// Work on a record takes several times its size in memory. Usually that is nothing beside a run.
// Large records take turns instead, and the buffers that they have swollen are not kept.
const (
	largeBatch      = 1 << 20
	recordExpansion = 16
)

// admit waits until there is memory to work on a batch of size bytes. The work ends with done.
func (b *build) admit(ctx context.Context, size int) (done func(), err error) {
	if size < largeBatch {
		return func() {}, nil
	}
	need := int64(min(size*recordExpansion, b.large))
	if err := b.largeWork.Acquire(ctx, need); err != nil {
		return nil, context.Cause(ctx)
	}
	return func() { b.largeWork.Release(need) }, nil
}

// swells reports whether a batch of size bytes leaves a worker with more than its share of memory.
func (b *budget) swells(size int) bool { return size*recordExpansion > b.run }
