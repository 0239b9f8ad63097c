package repository

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// blobSizes are the lengths of the blobs in a shard's folder.
type blobSizes map[string]int64

func listSizes(ctx context.Context, st store.Store, dir shardDir) (blobSizes, error) {
	entries, err := st.List(ctx, string(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sizes := make(blobSizes, len(entries))
	for _, entry := range entries {
		sizes[entry.Name] = entry.Size
	}
	return sizes, nil
}

func (s blobSizes) check(file File) error {
	size, ok := s[file.Blob]
	if !ok {
		return errMissing
	}
	return file.checkLength(size)
}

func (f File) checkLength(length int64) error {
	if length != f.Length {
		return fmt.Errorf("damaged: it has %d bytes instead of %d", length, f.Length)
	}
	return nil
}

// readBuffer stays in the processor's cache between reading and summing.
type readBuffer [256 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// readFile passes a file to consume in pieces, and then checks its length and checksum.
func readFile(ctx context.Context, st store.Store, dir shardDir, file File, consume func([]byte) error) error {
	blob, err := st.Open(ctx, dir.blob(file.Blob))
	if err != nil {
		return unreadable(err)
	}
	defer func() { _ = blob.Close() }()
	buffer := readBuffers.Get().(*readBuffer)
	defer readBuffers.Put(buffer)
	var sum checksum
	for err == nil {
		var n int
		n, err = blob.Read(buffer[:])
		sum.add(buffer[:n])
		if err := errors.Join(context.Cause(ctx), consume(buffer[:n])); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return unreadable(err)
	}
	if err := file.checkLength(sum.length); err != nil {
		return err
	}
	crc, err := sum.verified()
	if err == nil && checksumText(crc) != file.Checksum {
		err = fmt.Errorf("another file: its checksum is %s instead of %s", checksumText(crc), file.Checksum)
	}
	return err
}

// segmentInfoStart is enough of a .si file for segmentDocuments.
const segmentInfoStart = 512

// segmentDocuments returns the document count in Lucene's .si file. That starts with the header,
// a 16-byte id, an empty suffix, a version of three int32, a byte that says whether a second version
// follows, and the count as a little-endian int32.
func segmentDocuments(info []byte) (int64, error) {
	const versionSize = 12
	prefix := format("Lucene90SegmentInfo").prefix()
	flag := len(prefix) + 4 + 16 + 1 + versionSize
	if len(info) < flag+1+versionSize+4 || !bytes.HasPrefix(info, prefix) || info[flag] > 1 {
		return 0, errors.New("damaged: it does not describe a Lucene segment")
	}
	return int64(binary.LittleEndian.Uint32(info[flag+1+versionSize*int(info[flag]):])), nil
}

// Extract checks a shard's files and copies them into dir under their own names, as an index that
// Lucene opens. It overwrites nothing. The snapshot and the index default as in [Find].
func Extract(ctx context.Context, st store.Store, snapshot, index string, shard int, dir string) error {
	m, err := Find(ctx, st, snapshot, index)
	if err != nil {
		return err
	}
	found, err := m.Index(index)
	if err != nil {
		return err
	}
	if shard < 0 || shard >= len(found.Shards) {
		return notFound("index %q has no shard %d: it has %d", found.Name, shard, len(found.Shards))
	}
	source := dirOf(found.Name, shard)
	var body shardBody
	if _, err := snapshotFormat.read(ctx, st, source.snapshot(m.UUID), &body); err != nil {
		return fmt.Errorf("%s is %w", source.snapshot(m.UUID), err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, file := range body.Files {
		if err := extractFile(ctx, st, source, file, dir); err != nil {
			return fmt.Errorf("extracting %s (%s): %w", source.blob(file.Blob), file.Name, err)
		}
	}
	return nil
}

func extractFile(ctx context.Context, st store.Store, source shardDir, file File, dir string) error {
	if !isPlainName(file.Name) {
		return errors.New("not a valid file name")
	}
	out, err := os.OpenFile(filepath.Join(dir, file.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	err = readFile(ctx, st, source, file, func(p []byte) error {
		_, err := out.Write(p)
		return err
	})
	if err = errors.Join(err, out.Close()); err != nil {
		_ = os.Remove(out.Name())
	}
	return err
}
