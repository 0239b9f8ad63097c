package snapshot

import (
	"context"
	"iter"
	"sync"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
)

// documentReader gives the documents of a portion, in chunks that are read side by side.
type documentReader interface {
	Chunks() int
	read(number int, into *documentChunk) error
	// close can be called again.
	close()
}

// documentChunk is some documents, and the memory of any kind of reader.
type documentChunk struct {
	lucene.Chunk
	copied []byte
}

// portion is as much of a shard as is opened at once: a segment, or all of it.
type portion struct {
	shard int
	size  int64 // compared only with the other portions of the shard
	open  func(context.Context) (documentReader, error)
	// skipFirst and skipLast are how much of size to leave out at either end.
	skipFirst, skipLast int64
}

// listPortions returns the portions of a shard, in order.
type listPortions func(ctx context.Context, shard int) ([]portion, error)

// splitOf returns the portions of split k of n. Shards count as equally large, so with as many
// splits as shards each split is a shard.
func (list listPortions) splitOf(ctx context.Context, shards, k, n int) iter.Seq2[portion, error] {
	return func(yield func(portion, error) bool) {
		for shard := k * shards / n; shard*n < (k+1)*shards; shard++ {
			portions, err := list(ctx, shard)
			if err != nil {
				yield(portion{}, inShard(shard, err))
				return
			}
			var total int64
			for _, p := range portions {
				total += p.size
			}
			edge := func(k int) int64 { return total * int64(min(max(k*shards-shard*n, 0), n)) / int64(n) }
			from, to := edge(k), edge(k+1)
			for _, p := range portions {
				p.shard, p.skipFirst, p.skipLast = shard, max(from, 0), max(p.size-to, 0)
				if p.skipFirst+p.skipLast < p.size && !yield(p, nil) {
					return
				}
				from, to = from-p.size, to-p.size
			}
		}
	}
}

// chunkRef is a chunk that has yet to be read.
type chunkRef struct {
	from          documentReader
	shard, number int
}

func (c chunkRef) read(into *documentChunk) error { return c.from.read(c.number, into) }

// portionsAhead is how many portions are being fetched and checked while one is read.
const portionsAhead = 2

// opening is a portion that is being opened in the background.
type opening struct {
	portion
	done   sync.WaitGroup
	reader documentReader
	err    error
}

// streamChunks runs work on each chunk of the portions, and hands the results to consume in order.
func streamChunks[T any](
	ctx context.Context, workers int, portions iter.Seq2[portion, error],
	work func(worker int, c chunkRef) (T, error), consume func(shard int, result T) error,
) error {
	type job struct {
		chunkRef
		ends   *opening // if set, the job only says that this has been read
		result T
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	var all []*opening
	defer func() {
		cancel()
		for _, o := range all {
			if o.done.Wait(); o.reader != nil {
				o.reader.close()
			}
		}
	}()
	produce := func(ctx context.Context, submit func(*job) error) error {
		submitted := 0
		submitAllBut := func(left int) error {
			for ; submitted < len(all)-left; submitted++ {
				o := all[submitted]
				if o.done.Wait(); o.err != nil {
					return inShard(o.shard, o.err)
				}
				chunks := int64(o.reader.Chunks())
				for number := chunks * o.skipFirst / o.size; number < chunks*(o.size-o.skipLast)/o.size; number++ {
					if err := submit(&job{chunkRef: chunkRef{o.reader, o.shard, int(number)}}); err != nil {
						return err
					}
				}
				if err := submit(&job{ends: o}); err != nil {
					return err
				}
			}
			return nil
		}
		for p, err := range portions {
			if err != nil {
				return err
			}
			o := &opening{portion: p}
			o.done.Go(func() { o.reader, o.err = o.open(ctx) })
			all = append(all, o)
			if err := submitAllBut(portionsAhead); err != nil {
				return err
			}
		}
		return submitAllBut(0)
	}
	return parallel.Stream(ctx, workers, produce,
		func(worker int, j *job) {
			if j.ends == nil {
				j.result, j.err = work(worker, j.chunkRef)
			}
		},
		func(j *job) error {
			switch {
			case j.ends != nil:
				j.ends.reader.close()
				j.ends.reader = nil
				return nil
			case j.err != nil:
				return inShard(j.shard, j.err)
			}
			return consume(j.shard, j.result)
		})
}
