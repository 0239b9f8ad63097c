package repository

import (
	"context"
	"fmt"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Verify reads the files that a receipt lists, and checks their lengths and checksums.
func (r Receipt) Verify(ctx context.Context, st store.Store) error {
	dir := dirOf(r.Index, r.Shard)
	for _, file := range r.Files {
		if err := readFile(ctx, st, dir, file, func([]byte) error { return nil }); err != nil {
			return fmt.Errorf("%s (%s) is %w", dir.blob(file.Blob), file.Name, err)
		}
	}
	return r.validate()
}
