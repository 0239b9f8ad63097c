package shardsmith_test

import (
	"path/filepath"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestIndicesOfOneRepositoryAreNamedAfterTheirFolders(t *testing.T) {
	dir, repo := t.TempDir(), shardsmith.Folder(t.TempDir())
	for folder, want := range map[string]string{"books": "books", "My Films": "my-films", "_": "index"} {
		ix, err := shardsmith.Open(filepath.Join(dir, folder), nil)
		expect.Success(t, err)
		m, err := ix.Snapshot(t.Context(), repo, "")
		if expect.Success(t, err); m.Indices[0].Name != want {
			t.Errorf("%s holds the index %s", folder, m.Indices[0].Name)
		}
		expect.Success(t, ix.Close())
	}
}
