package repository

import (
	"context"
	"errors"
	"fmt"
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
	for number := range file.partCount() {
		blob, length := file.part(number)
		size, ok := s[blob]
		if !ok {
			return file.inPart(blob, errMissing)
		}
		if err := checkLength(size, length); err != nil {
			return file.inPart(blob, err)
		}
	}
	return nil
}

func checkLength(length, want int64) error {
	if length != want {
		return damaged("it has %d bytes instead of %d", length, want)
	}
	return nil
}

// readBuffer stays in the processor's cache between reading and summing.
type readBuffer [256 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// readFile passes a file to consume in pieces, and then checks its length and checksum.
func readFile(ctx context.Context, st store.Store, dir shardDir, file File, consume func([]byte) error) error {
	var sum checksum
	err := file.copyTo(ctx, st, dir, func(p []byte) error {
		sum.add(p)
		return consume(p)
	})
	if err != nil {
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
