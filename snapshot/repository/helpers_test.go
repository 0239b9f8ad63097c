package repository

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func withFooter(body []byte) []byte {
	body = append(slices.Clone(body), footerMagic...)
	return binary.BigEndian.AppendUint64(body, uint64(crc32.ChecksumIEEE(body)))
}

// shardFiles are files with as much of Lucene's structure as this package looks at.
func shardFiles(content string, documents int) map[string][]byte {
	header := func(name format, version byte) []byte {
		return append(append(name.prefix(), 0, 0, 0, version), make([]byte, 16+1)...)
	}
	info := append(append(header("Lucene90SegmentInfo", 0), 10), make([]byte, 12)...)
	info = binary.LittleEndian.AppendUint32(info, uint32(documents))
	commit := slices.Concat(header("segments", 10), []byte{9, 12, 0, 9}, make([]byte, 8+1), []byte("\x00\x00\x00\x01\x09\x0c\x00\x02_0"),
		make([]byte, 16+1+32+2+4), []byte("\x01\x0amax_seq_no\x010"))
	return map[string][]byte{
		"segments_1": withFooter(commit),
		"_0.si":      withFooter(append(info, make([]byte, 20)...)),
		"_0.fdt":     withFooter([]byte(content)),
	}
}

func writeShard(ctx context.Context, w *Writer, index string, shard, documents int) (Receipt, error) {
	s := w.Shard(ctx, index, shard)
	for name, data := range shardFiles(w.name, documents) {
		file, err := s.Create(name)
		if err != nil {
			return Receipt{}, err
		}
		_, err = file.Write(data)
		if err := errors.Join(err, file.Close()); err != nil {
			return Receipt{}, err
		}
	}
	return s.Finish(int64(documents), 0)
}

// writeIndices gives shard i of each index i+1 documents.
func writeIndices(ctx context.Context, w *Writer, shards int, indices ...string) (summary Summary, err error) {
	for _, index := range indices {
		spec := IndexSpec{Name: index, RoutingShards: 2 * shards}
		for shard := range shards {
			receipt, err := writeShard(ctx, w, index, shard, shard+1)
			if err != nil {
				return summary, err
			}
			spec.Shards, summary.Read = append(spec.Shards, receipt), summary.Read+receipt.Documents
		}
		summary.Indices = append(summary.Indices, spec)
	}
	return summary, nil
}

func build(ctx context.Context, st store.Store, name string, shards int, indices ...string) error {
	w, err := Begin(ctx, st, name, OpenSearch)
	if err != nil {
		return err
	}
	defer w.Abort()
	summary, err := writeIndices(ctx, w, shards, indices...)
	if err == nil {
		_, err = w.Commit(ctx, summary)
	}
	return err
}

// wholeSnapshots verifies a repository and returns the names of its snapshots.
func wholeSnapshots(t testing.TB, st store.Store) (names []string) {
	t.Helper()
	manifests, err := List(t.Context(), st)
	expect.Success(t, err)
	for _, m := range manifests {
		names = append(names, m.Snapshot)
	}
	if len(names) > 0 {
		_, err = Verify(t.Context(), st, "", nil)
		expect.Success(t, err)
	}
	return names
}

// blobsIn returns the names of all blobs in a folder.
func blobsIn(t testing.TB, dir string) (names []string) {
	t.Helper()
	expect.Success(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func edit(t testing.TB, dir, blob string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, blob))
	expect.Success(t, err)
	expect.Success(t, os.WriteFile(filepath.Join(dir, blob), change(data), 0o666))
}
