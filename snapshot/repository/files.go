package repository

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
		return damaged("it has %d bytes instead of %d", length, f.Length)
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
	if file.isNative() {
		if crc := checksumText(sum.whole()); crc != file.Checksum {
			return damaged("its checksum is %s instead of %s", crc, file.Checksum)
		}
		return nil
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
		return 0, damaged("it does not describe a Lucene segment")
	}
	return int64(binary.LittleEndian.Uint32(info[flag+1+versionSize*int(info[flag]):])), nil
}
