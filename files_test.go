package shardsmith_test

import (
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestAnIndexKeepsItsAnalysisFiles(t *testing.T) {
	const config = `{"settings":{"analysis":{"analyzer":{"default":{"type":"stop","stopwords_path":"stop.txt"}}}}}`
	ctx, dir := t.Context(), t.TempDir()
	stopping := func(word string) fstest.MapFS { return fstest.MapFS{"stop.txt": {Data: []byte(word)}} }
	path := filepath.Join(dir, "index")
	expect.Error(t, errorOf(shardsmith.Open(path, &options{Config: config})), "stop.txt", "Options.Files")

	check := func(ix *shardsmith.Index, err error) *shardsmith.Index {
		t.Helper()
		expect.Success(t, err)
		t.Cleanup(func() { _ = ix.Close() })
		must(ix.Put(ctx, "1", `{"t":"red green"}`))
		expect.Success(t, ix.Refresh(ctx))
		wantCount(t, ix, "t:red", 0)
		wantCount(t, ix, "t:green", 1)
		return ix
	}
	expect.Success(t, check(shardsmith.Open(path, &options{Config: config, Files: stopping("red")})).Close())
	expect.Success(t, check(shardsmith.Open(path, &options{Config: config, Files: stopping("green")})).Close())
	ix := check(shardsmith.Open(path, nil))

	taken, exported := shardsmith.Folder(filepath.Join(dir, "taken")), shardsmith.Folder(filepath.Join(dir, "exported"))
	must(ix.Snapshot(ctx, taken, ""))
	must(ix.Export(ctx, exported, nil))
	check(shardsmith.Restore(ctx, taken, t.TempDir(), nil))
	check(shardsmith.Restore(ctx, exported, t.TempDir(), nil))
}
