package snapshot_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func BenchmarkBuild(b *testing.B) {
	b.Run("generated", func(b *testing.B) {
		var docs [][]byte
		for i := range 100_000 {
			docs = append(docs, fmt.Appendf(nil, `{"_id":"%d","time":"2027-01-%02dT10:00:00Z","bytes":%d,"message":"user u%d read page %d"}`,
				i, 1+i%28, i*7919%100_000, i%997, i*31%5003))
		}
		benchmarkBuild(b, docs, nil)
	})
	for _, corpus := range []string{"text", "logs", "places", "movies", "nested", "multilingual", "relevance"} {
		b.Run(corpus, func(b *testing.B) { benchmarkBuild(b, oracle.Corpus(b, corpus, -1), oracle.CorpusConfig(b, corpus)) })
	}
}

func benchmarkBuild(b *testing.B, docs [][]byte, config []byte) {
	size := 0
	for _, doc := range docs {
		size += len(doc) + 1
	}
	records := func(yield func(snapshot.Record, error) bool) {
		for i := 0; i < len(docs) && yield(snapshot.Record{Source: docs[i]}, nil); i++ {
		}
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for repo := b.TempDir(); b.Loop(); {
		if _, err := snapshot.Build(b.Context(), store.NewFolder(repo), records, snapshot.Options{Index: "bench", Config: config}); err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		if err := os.RemoveAll(repo); err != nil {
			b.Fatal(err)
		}
		b.StartTimer()
	}
}

func BenchmarkScan(b *testing.B) {
	for _, corpus := range []string{"text", "logs"} {
		b.Run(corpus, func(b *testing.B) {
			docs, st := oracle.Corpus(b, corpus, 100_000), store.NewFolder(b.TempDir())
			records := func(yield func(snapshot.Record, error) bool) {
				for i := 0; i < len(docs) && yield(snapshot.Record{Source: docs[i]}, nil); i++ {
				}
			}
			m, err := snapshot.Build(b.Context(), st, records, snapshot.Options{Index: "bench", Config: oracle.CorpusConfig(b, corpus)})
			b.ReportAllocs()
			for err == nil && b.Loop() {
				size := 0
				err = snapshot.Scan(b.Context(), st, m, snapshot.ScanOptions{},
					func(block []byte, d *snapshot.Document) ([]byte, error) { return append(block, d.Source...), nil },
					func(block []byte, _ int) error { size += len(block); return nil })
				b.SetBytes(int64(size))
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
