package translog

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

func onDisk(b *testing.B) *Log {
	l := create(b, vfs.Folder(b.TempDir()))
	b.Cleanup(func() { expect.Success(b, l.Close()) })
	b.ReportAllocs()
	return l
}

func BenchmarkDurableWrite(b *testing.B) {
	for _, clients := range []int{1, 8, 64} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			l, ops := onDisk(b), []Operation{operation(1, 300)}
			var group sync.WaitGroup
			var started atomic.Int64
			b.ResetTimer()
			for range clients {
				group.Go(func() {
					for started.Add(1) <= int64(b.N) {
						if err := l.Sync(l.Append(ops)); err != nil {
							b.Error(err)
						}
					}
				})
			}
			group.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "writes/s")
		})
	}
}

func bulk(b *testing.B) []Operation {
	ops := make([]Operation, 1000)
	for i := range ops {
		ops[i] = operation(int64(i), 1000)
	}
	b.SetBytes(1000 * 1000)
	return ops
}

func BenchmarkBulk(b *testing.B) {
	b.Run("encode", func(b *testing.B) {
		ops := bulk(b)
		for frames := []byte(nil); b.Loop(); {
			frames = appendOperations(frames[:0], ops)
			salt{}.stamp(frames, 0, 0, 0)
		}
	})
	for name, finish := range map[string]func(*Log, Position) error{"flush": (*Log).Flush, "sync": (*Log).Sync} {
		b.Run(name, func(b *testing.B) {
			l, ops := onDisk(b), bulk(b)
			for b.Loop() {
				expect.Success(b, finish(l, l.Append(ops)))
				if l.Size(0) > 256<<20 {
					generation, err := l.Roll()
					expect.Success(b, errors.Join(err, l.Trim(generation, noVoid)))
				}
			}
		})
	}
	b.Run("read", func(b *testing.B) {
		l := onDisk(b)
		l.Append(bulk(b))
		for b.Loop() {
			for _, err := range l.Read(0, 0) {
				expect.Success(b, err)
			}
		}
	})
}
