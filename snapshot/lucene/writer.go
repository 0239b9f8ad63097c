// Package lucene answers: which bytes make a segment that Lucene 9.12 and later can open?
package lucene

import (
	"context"
	"io"
	"sync"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// Directory receives the files of one shard. Several are written at once.
type Directory interface {
	Create(name string) (io.WriteCloser, error)
}

// Options tunes [Write].
type Options struct {
	// BestCompression stores documents with DEFLATE instead of LZ4.
	BestCompression bool
	// Nested says that the segment holds nested documents.
	Nested bool
	// MaxSeqNo is the highest sequence number in the shard, or -1 if it is empty.
	MaxSeqNo int64
	// Workers is how many goroutines each kind of file may keep busy. The default is 1.
	Workers int
	// Scratch supplies the memory whose size follows the segment's. The default is the Go heap.
	Scratch *scratch.Pool
}

// Write writes src as a whole shard: one segment, or none if it has no documents, and a commit.
func Write(ctx context.Context, dir Directory, src segment.Source, opts Options) error {
	panic("not written yet")
}

// writer is what the writers of one segment's files share.
type writer struct {
	Options
	dir Directory
	src segment.Source
	id  [16]byte

	mu    sync.Mutex
	files map[string]*output
}

// create starts the segment's file with the given extension, and writes its header.
// The suffix is empty but for formats that Lucene chooses by field.
func (w *writer) create(suffix, extension, format string, version uint32) *output {
	name := "_0." + extension
	if suffix != "" {
		name = "_0_" + suffix + "." + extension
	}
	o := &output{buf: appendHeader(nil, format, version, w.id, suffix)}
	o.file, o.err = w.dir.Create(name)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files[name] = o
	return o
}
