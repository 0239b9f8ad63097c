package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// refuseLake refuses the root of a table whose log says which of its files and rows count.
func (w *walker) refuseLake(folder string, has func(name string) bool) error {
	var kind string
	switch {
	case has("_delta_log"):
		kind = "a Delta"
	case has(".hoodie"):
		kind = "a Hudi"
	case has("metadata") && w.isIcebergMetadata(join(folder, "metadata")):
		kind = "an Iceberg"
	default:
		return nil
	}
	return fmt.Errorf("%s table (%s) is not supported, since its files also hold deleted and outdated rows: write its current rows as plain Parquet", kind, folder)
}

func (w *walker) isIcebergMetadata(folder string) bool {
	entries, _ := listFolder(w.ctx, folder) // It may be a file, or not ours to read.
	return slices.ContainsFunc(entries, func(e store.Entry) bool {
		return strings.HasSuffix(strings.TrimSuffix(e.Name, ".gz"), ".metadata.json")
	})
}

// refuseLakeAbove refuses an absolute path inside such a table, as far as the folders above can be read.
func (w *walker) refuseLakeAbove(path string) error {
	folder, ok := parent(path)
	if !ok || w.outsideLakes[folder] {
		return nil
	}
	err := w.refuseLake(folder, w.probeFor(folder))
	if err == nil {
		err = w.refuseLakeAbove(folder)
	}
	w.outsideLakes[folder] = err == nil
	return err
}
