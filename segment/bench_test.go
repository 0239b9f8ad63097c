package segment

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/scratch"
)

var benchField = &Field{Name: "text", Postings: Positions, Norms: true}

// benchBatches returns four batches of about 15 MB of prose, real if the shared data is at hand.
func benchBatches(b *testing.B) (batches []Batch, size int64) {
	const docs = 24_000
	var texts []string
	if os.Getenv("SHARED_DATA") != "" {
		for _, line := range oracle.Corpus(b, "text", 4*docs) {
			var doc struct{ Text string }
			if err := json.Unmarshal(line, &doc); err != nil {
				b.Fatal(err)
			}
			texts = append(texts, doc.Text)
		}
	}
	for words := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 2, 1<<20); len(texts) < 4*docs; {
		var text []byte
		for range 110 {
			text = fmt.Appendf(text, "wo%x ", words.Uint64())
		}
		texts = append(texts, string(text))
	}
	batches = make([]Batch, 4)
	var d Document
	for i, text := range texts {
		source := []byte(text)
		d.Reset(source)
		d.Root().Text(benchField, source)
		d.Root().StoreBytes(benchField, StoredString, source)
		batches[i/docs], size = batches[i/docs].Append(&d, nil), size+int64(len(text))
	}
	return batches, size
}

func sealAll(builder *Builder, batches []Batch, mem *Arena) (runs []Source) {
	builder.Reset(Schema{{Field: benchField, Analyzer: analysis.Standard()}})
	for _, batch := range batches {
		builder.Add(batch, nil)
		runs = append(runs, builder.Seal(mem))
	}
	return runs
}

func BenchmarkInvert(b *testing.B) {
	batches, size := benchBatches(b)
	pool, err := scratch.NewPool(1<<28, b.TempDir(), func(err error) { b.Error(err) })
	if err != nil {
		b.Fatal(err)
	}
	defer pool.Close()
	var builder Builder
	b.SetBytes(size)
	b.ReportAllocs()
	for mem := pool.Arena(); b.Loop(); mem.Release() {
		sealAll(&builder, batches, mem)
	}
}

func BenchmarkMerge(b *testing.B) {
	batches, size := benchBatches(b)
	runs := sealAll(new(Builder), batches, nil)
	docs := Merge(runs, nil, nil).Docs()
	for _, percent := range []int{0, 10} {
		b.Run(fmt.Sprintf("dropped=%d%%", percent), func(b *testing.B) {
			dropped := NewDocSet(docs, nil)
			for range docs * percent / 100 {
				dropped.Add(rand.IntN(docs))
			}
			var p Postings
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				for terms := Merge(runs, dropped, nil).Terms(benchField, nil, nil); terms.Next(); {
					for p.Reset(); terms.Read(&p); p.Reset() {
					}
				}
			}
		})
	}
}
