// Package lucene answers: which bytes make a segment that Lucene 9.12 or 10 can open?
package lucene

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// MaxDocs is the most documents, nested ones included, that Lucene allows in a shard.
const MaxDocs = segment.MaxDocs

// Directory receives the files of one shard. Several are written at once.
type Directory interface {
	Create(name string) (io.WriteCloser, error)
}

// Options tunes [Write].
type Options struct {
	// Format is the generation of the files. The default is the oldest.
	Format Format
	// SkipIndexes names the fields of numbers whose doc values get a skip index, which takes Lucene 10.
	SkipIndexes []string
	// ParentField names the field, if any, whose doc values mark the root documents of a sorted segment.
	ParentField string
	// BestCompression stores documents with DEFLATE instead of LZ4.
	BestCompression bool
	// Nested says that the segment holds nested documents.
	Nested bool
	// Order is that which the documents have, if the index is sorted.
	Order segment.Order
	// MaxSeqNo is the highest sequence number in the shard, or -1 if it is empty.
	MaxSeqNo int64
	// Workers is how many goroutines each kind of file may keep busy. The default is 1.
	Workers int
	// Scratch supplies the memory whose size follows the segment's. The default is the Go heap.
	Scratch *scratch.Pool
	// BeforeStored, if set, has the stored values wait until all else has been read from the Source.
	// It is called in between, and may free what only the rest needed.
	BeforeStored func()
}

// Write writes src as a whole shard: one segment, or none if it has no documents, and a commit.
// The commit comes last. Write closes every file that it creates, but removes none if it fails.
func Write(ctx context.Context, dir Directory, src segment.Source, opts Options) error {
	if src.Docs() > MaxDocs {
		return fmt.Errorf("a shard has %d documents, but Lucene allows at most %d: use more shards", src.Docs(), MaxDocs)
	}
	w := newWriter(dir, src, opts)
	defer func() {
		for _, o := range w.files {
			o.abandon()
		}
	}()
	if src.Docs() > 0 {
		if err := w.writeSegment(ctx); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return w.writeCommit()
}

func newID() (id [16]byte) {
	_, _ = rand.Read(id[:]) // It never fails.
	return id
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

func newWriter(dir Directory, src segment.Source, opts Options) *writer {
	opts.Workers = max(opts.Workers, 1)
	return &writer{Options: opts, dir: dir, src: src, id: newID(), files: map[string]*output{}}
}

func (w *writer) writeSegment(ctx context.Context) error {
	var withTerms map[int]bool
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		withTerms, err = w.writePostings(groupCtx)
		return err
	})
	if w.BeforeStored == nil {
		group.Go(func() error { return w.writeStored(groupCtx) })
	}
	group.Go(func() error { return w.writeColumns(groupCtx) })
	group.Go(func() error { return w.writeNorms(groupCtx) })
	err := group.Wait()
	if err == nil && w.BeforeStored != nil {
		w.BeforeStored()
		err = w.writeStored(ctx)
	}
	if err != nil {
		return err
	}
	if err := w.writeFieldInfos(withTerms); err != nil {
		return err
	}
	return w.writeSegmentInfo()
}

// fieldsWith returns the fields that satisfy has.
func (w *writer) fieldsWith(has func(*segment.Field) bool) (fields []*segment.Field) {
	for _, f := range w.src.Fields() {
		if has(f) {
			fields = append(fields, f)
		}
	}
	return fields
}

// create starts the segment's file with the given extension, and writes its header.
// The suffix is empty but for formats that Lucene chooses by field.
func (w *writer) create(suffix, extension, format string, version uint32) *output {
	name := "_0." + extension
	if suffix != "" {
		name = "_0_" + suffix + "." + extension
	}
	return w.createFile(name, appendHeader(nil, format, version, w.id, suffix))
}

func (w *writer) createFile(name string, header []byte) *output {
	o := &output{buf: header}
	if file, err := w.dir.Create(name); err != nil {
		o.err = err
	} else {
		o.file = file
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files[name] = o
	return o
}
