package repository

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func TestVerifyNamesEveryDamagedBlob(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	st := store.NewFolder(dir)
	expect.Success(t, build(ctx, st, "first", 2, "a"))
	var data []string
	for _, blob := range blobsIn(t, dir) {
		if blob == latestBlob {
			continue
		}
		if strings.Contains(blob, "/__") {
			data = append(data, blob)
		}
		whole, err := store.ReadAll(ctx, st, blob)
		expect.Success(t, err)
		flipped := slices.Clone(whole)
		flipped[len(whole)/2] ^= 0x40
		for _, damaged := range [][]byte{flipped, whole[:len(whole)-2], {}, nil} {
			if edit(t, dir, blob, func([]byte) []byte { return damaged }); damaged == nil {
				expect.Success(t, os.Remove(filepath.Join(dir, blob)))
			}
			_, err = Verify(ctx, st, "", nil)
			expect.Error(t, err, blob)
			if len(damaged) != len(whole) {
				_, err = Check(ctx, st, "first")
				expect.Error(t, err, blob)
			}
			expect.Success(t, os.WriteFile(filepath.Join(dir, blob), whole, 0o666))
		}
	}
	wholeSnapshots(t, st)

	for _, blob := range data {
		expect.Success(t, st.Delete(ctx, blob))
	}
	report, err := Verify(ctx, st, "", nil)
	expect.Error(t, err, data...)
	if _, ok := errors.AsType[*DamageError](err); !ok || len(report.Problems) != len(data) {
		t.Errorf("%d blobs are gone, but the report is %+v, with a %T", len(data), report, err)
	}
}

func TestAnyDamageToTheRootIsNamed(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	st := store.NewFolder(dir)
	expect.Success(t, build(ctx, st, "first", 1, "a"))
	for _, blob := range []string{"index-0", latestBlob} {
		whole, err := store.ReadAll(ctx, st, blob)
		expect.Success(t, err)
		for i := range whole {
			flipped := slices.Clone(whole)
			flipped[i] ^= 0x80 >> (i % 8)
			for _, damaged := range [][]byte{flipped, whole[:i]} {
				edit(t, dir, blob, func([]byte) []byte { return damaged })
				if _, err = List(ctx, st); blob == latestBlob {
					_, err = Check(ctx, st, "")
				}
				expect.Error(t, err, blob)
			}
		}
		edit(t, dir, blob, func([]byte) []byte { return whole })
	}
}

func TestVerifyComparesCountsAndChecksumsWithTheMetadata(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(t.TempDir())
	w, err := Begin(ctx, st, "first", OpenSearch)
	expect.Success(t, err)
	summary, err := writeIndices(ctx, w, 2, "a")
	expect.Success(t, err)
	summary.Indices[0].Shards[0].Nested = 4
	_, err = w.Commit(ctx, summary)
	expect.Success(t, err)
	swapped := dirOf("a", 1).blob(summary.Indices[0].Shards[1].Files[0].Blob)
	expect.Success(t, st.Replace(ctx, swapped, withFooter([]byte("other"))))
	_, err = Verify(ctx, st, "", nil)
	expect.Error(t, err, "hold 1 documents, and the manifest counts 5", swapped+` (_0.fdt of index "a", shard 1) is another file`)
}

func TestOneDamagedManifestHidesNoOther(t *testing.T) {
	ctx, st := t.Context(), store.NewFolder(t.TempDir())
	expect.Success(t, build(ctx, st, "first", 1, "a"))
	first, err := Find(ctx, st, "", "")
	expect.Success(t, err)
	edit(t, st.String(), manifestBlob(first.UUID), func(data []byte) []byte {
		binary.BigEndian.PutUint32(data[len(manifestFormat.prefix()):], formatVersion+1)
		return withFooter(data[:len(data)-footerSize])
	})
	expect.Success(t, build(ctx, st, "second", 1, "a"))
	manifests, err := List(ctx, st)
	expect.Error(t, err, manifestBlob(first.UUID), "format version 2")
	if len(manifests) != 1 {
		t.Errorf("listed %d snapshots, want the second", len(manifests))
	}
	_, err = Verify(ctx, st, "second", nil)
	expect.Success(t, err)
}

func TestChecksumIgnoresHowAStreamIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := withFooter(rapid.SliceOf(rapid.Byte()).Draw(t, "body"))
		var sum checksum
		for rest := file; len(rest) > 0; {
			n := rapid.IntRange(0, len(rest)).Draw(t, "piece")
			sum.add(rest[:n])
			rest = rest[n:]
		}
		if _, err := sum.verified(); err != nil || sum.length != int64(len(file)) {
			t.Fatalf("%d of %d bytes: %v", sum.length, len(file), err)
		}
	})
}

func FuzzMetadata(f *testing.F) {
	blob, _ := catalogFormat.encode(catalog{Files: []File{{Blob: "__a", Name: "_0.si", Length: 1}}})
	f.Add(blob[:len(blob)-footerSize])
	f.Add([]byte(`{"routing_num_shards":4,"settings":{"index.number_of_shards":"1"},"mappings":[{"_doc":{}}],"primary_terms":[1]}`))
	f.Add([]byte(`{"snapshots":[{"name":"a"}],"indices":{},"index_metadata_identifiers":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if x := new(serverIndex); json.Unmarshal(data, x) == nil {
			if m, err := x.manifest("a", OpenSearch); err == nil && !json.Valid(m.Config) {
				t.Errorf("the config %s", m.Config)
			}
		}
		if r := new(root); r.decode(append(checksumLine(data), data...)) == nil && (r.Indices == nil || r.MetadataIDs == nil) {
			t.Error("a root that cannot be extended")
		}
		if catalogFormat.decode(withFooter(data), new(catalog)) == nil && !bytes.HasPrefix(data, catalogFormat.prefix()) {
			t.Error("a blob of another format")
		}
	})
}
