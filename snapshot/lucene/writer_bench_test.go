package lucene

import (
	"context"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/segment"
)

// countingDir is a Directory that only counts bytes.
type countingDir struct{ atomic.Int64 }

func (d *countingDir) Create(string) (io.WriteCloser, error) { return d, nil }
func (d *countingDir) Close() error                          { return nil }

func (d *countingDir) Write(p []byte) (int, error) {
	d.Add(int64(len(p)))
	return len(p), nil
}

// benchmarkFiles reports the best round's time for each unit, and returns the bytes written.
func benchmarkFiles(b *testing.B, write func(*writer, context.Context) error, src segment.Source, opts Options, units float64, unit string) float64 {
	b.ReportAllocs()
	opts.Scratch = newScratch(b, 256<<20)
	var dir countingDir
	best := time.Duration(math.MaxInt64)
	for b.Loop() {
		dir.Store(0)
		start := time.Now()
		if err := write(newWriter(&dir, src, opts), b.Context()); err != nil {
			b.Fatal(err)
		}
		best = min(best, time.Since(start))
	}
	b.ReportMetric(float64(best)/units, "best-ns/"+unit)
	return float64(dir.Load())
}

func BenchmarkTinyShard(b *testing.B) {
	src := newPlainSource(1, 10).addStored(func(int) int { return 200 })
	for range 100 {
		src.addColumn(numbersField("number", segment.Int64Points), everyDoc, src.below(1000), nil)
		src.addColumn(termsField("keyword", segment.NoPoints), everyDoc, src.below(1000), func(v int64) string { return fmt.Sprint(v) })
	}
	benchmarkFiles(b, (*writer).writeSegment, src, Options{Workers: 2}, float64(len(src.fields)), "field")
}
