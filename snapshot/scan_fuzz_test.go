package snapshot

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// serversShard returns the files of the newest shard in an archive of testdata.
func serversShard(t testing.TB, name string) map[string][]byte {
	archive, err := zip.OpenReader(filepath.Join("testdata", name+".zip"))
	expect.Success(t, err)
	defer func() { _ = archive.Close() }()
	st := store.FS{Files: archive}
	m, err := repository.Find(t.Context(), st, "", "")
	expect.Success(t, err)
	shard, err := repository.OpenShard(t.Context(), st, m, "", 0)
	expect.Success(t, err)
	files := map[string][]byte{}
	for _, name := range shard.Names() {
		var content bytes.Buffer
		expect.Success(t, shard.Copy(t.Context(), &content, name))
		files[name] = content.Bytes()
	}
	return files
}

// FuzzServersSegments changes bytes behind the checksums' back. It fails on a panic, or on more documents
// than the commit counts.
func FuzzServersSegments(f *testing.F) {
	var shards []map[string][]byte
	for _, name := range serversRepositories {
		shards = append(shards, serversShard(f, name))
	}
	for i := range 100 {
		f.Add(uint8(i), uint8(i/3), uint16(40+i*i), []byte{byte(i*37) | 1})
	}
	f.Fuzz(func(t *testing.T, shard, file uint8, at uint16, change []byte) {
		files := maps.Clone(shards[int(shard)%len(shards)])
		names := slices.Sorted(maps.Keys(files))
		changed := bytes.Clone(files[names[int(file)%len(names)]])
		for i, b := range change {
			changed[(int(at)+i)%len(changed)] ^= b
		}
		files[names[int(file)%len(names)]] = changed
		open := func(name string) (*io.SectionReader, error) {
			if files[name] == nil {
				return nil, fs.ErrNotExist
			}
			return io.NewSectionReader(bytes.NewReader(files[name]), 0, int64(len(files[name]))), nil
		}
		commit, err := lucene.ReadCommit(names, open)
		if err != nil {
			return
		}
		var chunk lucene.Chunk
		for _, segment := range commit.Segments {
			r, err := segment.Open(open)
			for i, found := 0, 0; err == nil && i < r.Chunks(); i++ {
				err = r.ReadChunk(i, &chunk)
				if found += len(chunk.Documents); found > segment.Live() {
					t.Fatalf("%d documents in %+v", found, segment)
				}
			}
		}
	})
}
