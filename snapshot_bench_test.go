package shardsmith_test

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

// BenchmarkSnapshots works on a shared corpus of which a tenth has been overwritten. Its bytes are the JSON's.
func BenchmarkSnapshots(b *testing.B) {
	for _, corpus := range []string{"text", "logs"} {
		b.Run(corpus, func(b *testing.B) {
			ctx, docs, size := b.Context(), oracle.Corpus(b, corpus, -1), 0
			ix := openAt(b, b.TempDir(), &options{Config: string(oracle.CorpusConfig(b, corpus)), Async: true})
			for i, doc := range docs {
				if bytes.HasPrefix(doc, []byte(`{"_id":`)) {
					docs[i] = append([]byte("{"), doc[bytes.IndexByte(doc, ',')+1:]...)
				}
				size += len(docs[i])
			}
			for _, step := range []int{1, 10} {
				must(shardsmith.Load(ctx, ix, func(yield func(string, []byte) bool) {
					for i := 0; i < len(docs) && yield(fmt.Sprint(i), docs[i]); i += step {
					}
				}))
			}
			native, exported := shardsmith.Folder(b.TempDir()), shardsmith.Folder(b.TempDir())
			expect.Success(b, ix.Commit(ctx))
			must(ix.Snapshot(ctx, native, ""))
			must(ix.Export(ctx, exported, nil))

			measure := func(name string, work func(emptyFolder string)) {
				b.Run(name, func(b *testing.B) {
					b.SetBytes(int64(size))
					b.ReportAllocs()
					for path := b.TempDir(); b.Loop(); {
						work(path)
						b.StopTimer()
						expect.Success(b, os.RemoveAll(path))
						b.StartTimer()
					}
				})
			}
			restore := func(repo shardsmith.Repository) func(string) {
				return func(path string) { expect.Success(b, must(shardsmith.Restore(ctx, repo, path, nil)).Close()) }
			}
			measure("first", func(path string) { must(ix.Snapshot(ctx, shardsmith.Folder(path), "")) })
			measure("export", func(path string) { must(ix.Export(ctx, shardsmith.Folder(path), nil)) })
			measure("export-elasticsearch", func(path string) {
				must(ix.Export(ctx, shardsmith.Folder(path), &shardsmith.ExportOptions{Target: shardsmith.Elasticsearch}))
			})
			measure("restore", restore(native))
			measure("restore-export", restore(exported))
			measure("open", func(string) { expect.Success(b, must(shardsmith.OpenSnapshot(ctx, native, nil)).Close()) })
			measure("incremental", func(string) {
				must(ix.Put(ctx, "0", docs[0]))
				expect.Success(b, shardsmith.DeleteSnapshot(ctx, native, must(ix.Snapshot(ctx, native, "")).Snapshot))
			})
		})
	}
}
