package repository

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func BenchmarkWriteAndCommit200Shards(b *testing.B) {
	for b.Loop() {
		expect.Success(b, build(b.Context(), store.NewFolder(b.TempDir()), "first", 200, "a"))
	}
}

func BenchmarkVerify(b *testing.B) {
	const shards, size = 4, 32 << 20
	ctx, st, data := b.Context(), store.NewFolder(b.TempDir()), withFooter(make([]byte, size))
	w, err := Begin(ctx, st, "first", OpenSearch)
	expect.Success(b, err)
	spec := IndexSpec{Name: "a", RoutingShards: shards}
	for shard := range shards {
		s := w.Shard(ctx, spec.Name, shard)
		file, err := s.Create("segments_1")
		expect.Success(b, err)
		_, err = file.Write(data)
		expect.Success(b, err)
		expect.Success(b, file.Close())
		receipt, err := s.Finish(0, 0)
		expect.Success(b, err)
		spec.Shards = append(spec.Shards, receipt)
	}
	_, err = w.Commit(ctx, Summary{Indices: []IndexSpec{spec}})
	expect.Success(b, err)
	b.SetBytes(shards * size)
	for b.Loop() {
		_, err := Verify(ctx, st, "", nil)
		expect.Success(b, err)
	}
}
