package index

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// heapBytes is the size up to which a new segment stays on the heap, and has no file until it is committed.
const heapBytes = 256 << 10

// writing says how a segment is written.
type writing struct {
	workers int
	scratch *scratch.Pool
	// sync spares the next commit the work.
	sync bool
}

// writeSegment returns a new segment with one reference, or nil if src is nil or has no documents.
func (s *Shard) writeSegment(ctx context.Context, src segment.Source, how writing) (seg *sealed, err error) {
	if src == nil || src.Docs() == 0 {
		return nil, nil
	}
	if src.StoredSize() < heapBytes {
		how.workers = 1
	}
	out := output{files: s.files, name: newName(segmentSuffix)}
	err = native.Write(ctx, &out, src, native.Options{Workers: how.workers, Scratch: how.scratch})
	if out.file == nil {
		if err != nil {
			return nil, err
		}
		return s.newSealed(out.name, out.name, out.joined())
	}
	s.files.hold(out.name)
	defer s.files.release(out.name)
	if err == nil && how.sync {
		err = out.file.Sync()
	}
	if err = cmp.Or(err, out.file.Close()); err != nil {
		return nil, err
	}
	if seg, err = s.openSegment(out.name); err != nil {
		return nil, err
	}
	seg.unsynced = !how.sync
	if err = seg.Try(seg.makeFilter); err != nil {
		seg.release()
		return nil, err
	}
	return seg, nil
}

// output takes a segment's bytes on the heap, and moves to a file once they are many.
type output struct {
	files *files // or nil, for the heap alone
	name  string
	heap  [][]byte
	size  int
	file  vfs.File
	w     io.Writer
}

func (o *output) Write(p []byte) (n int, err error) {
	if o.file == nil {
		if o.size += len(p); o.files == nil || o.size <= heapBytes {
			o.heap = append(o.heap, bytes.Clone(p))
			return len(p), nil
		}
		file, err := o.files.Create(o.name)
		if err != nil {
			return 0, err
		}
		o.file, o.w = file, io.NewOffsetWriter(file, 0)
		if _, err = o.w.Write(o.joined()); err != nil {
			return 0, err
		}
		o.heap = nil
	}
	return o.w.Write(p)
}

func (o *output) joined() []byte {
	if len(o.heap) == 1 {
		return o.heap[0]
	}
	return bytes.Join(o.heap, nil)
}
