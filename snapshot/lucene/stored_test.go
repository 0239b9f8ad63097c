package lucene

import (
	"os"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/segment"
)

func BenchmarkStored(b *testing.B) {
	corpora := []string{"generated"}
	if os.Getenv("SHARED_DATA") != "" {
		corpora = append(corpora, "text", "logs", "places", "movies", "multilingual", "nested")
	}
	for _, corpus := range corpora {
		b.Run(corpus, func(b *testing.B) {
			src := newPlainSource(1, 5000)
			if corpus == "generated" {
				src.addStored(func(int) int { return 1000 })
			} else {
				docs := oracle.Corpus(b, corpus, 20_000)
				src.docs = len(docs)
				for i, doc := range docs {
					src.stored[i] = []segment.StoredValue{{Bytes: doc}}
				}
			}
			size := float64(src.StoredSize() - 2*int64(src.docs))
			for _, mode := range []*storedMode{bestSpeed, bestCompression} {
				b.Run(mode.name, func(b *testing.B) {
					written := benchmarkFiles(b, (*writer).writeStored, src, Options{BestCompression: mode == bestCompression}, size, "byte")
					b.ReportMetric(written/size, "ratio")
				})
			}
		})
	}
}
