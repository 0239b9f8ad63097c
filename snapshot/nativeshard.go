package snapshot

import (
	"context"
	"sync"

	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment/native"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// nativeShard reads the documents of a native snapshot's shard. It needs no mapping.
type nativeShard struct {
	shard   *engine.Shard
	reader  *engine.Reader
	chunks  []viewRange
	copies  tempFolder
	buffers sync.Pool
}

type viewRange struct {
	view     *search.View
	from, to int
}

func openNativeShard(ctx context.Context, files *repository.ShardReader, tempRoot string) (_ documentReader, err error) {
	s := &nativeShard{copies: tempFolder{root: tempRoot}, buffers: sync.Pool{New: func() any { return new(native.StoredBuffer) }}}
	if s.shard, err = files.OpenNativeOnDisk(ctx, s.copies.path); err == nil {
		s.reader, err = s.shard.Reader()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	views := s.reader.Views()
	for i, view := range views {
		step := docsInChunk(view.Docs(), view.StoredSize())
		for from := 0; from < view.Docs(); from += step {
			s.chunks = append(s.chunks, viewRange{&views[i], from, min(from+step, view.Docs())})
		}
	}
	return s, nil
}

func (s *nativeShard) Chunks() int { return len(s.chunks) }

func (s *nativeShard) read(number int, c *documentChunk) error {
	r, buffer := s.chunks[number], s.buffers.Get().(*native.StoredBuffer)
	defer s.buffers.Put(buffer)
	c.Documents, c.copied = c.Documents[:0], c.copied[:0]
	return r.view.Try(func() {
		versions := r.view.FieldByID(mapping.FieldVersion).Values()
		var room [1]int64
		for doc := r.from; doc < r.to; doc++ {
			if live := r.view.Live; live == nil || live[doc/window.Size].Has(uint16(doc)) {
				d := c.keepStored(r.view.Stored(doc, buffer))
				d.Version = versions.Append(room[:0], doc)[0]
				c.Documents = append(c.Documents, d)
			}
		}
	})
}

func (s *nativeShard) close() {
	if s.reader != nil {
		s.reader.Close()
	}
	if s.shard != nil {
		_ = s.shard.Close() // it was only read
	}
	s.shard, s.reader = nil, nil
	s.copies.remove()
}
