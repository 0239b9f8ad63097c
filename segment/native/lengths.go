package native

import (
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// lengths is a field's norms: the [holders] of one, and a section of bytes. That has a byte for each
// of the segment's documents, or only for each holder if they are few.
type lengths struct {
	holders  holders
	bytes    section
	complete atomic.Pointer[[]byte]
}

func fewLengths(holders, docs int) bool { return holders < docs/4 }

// lengths adds a field's norms, and returns the length of each document.
func (l *layout) lengths(norms *segment.Column, docs int, mem *scratch.Arena) (byDoc []byte) {
	byDoc = scratch.Make[byte](mem, docs+lengthsPadding)[:docs]
	for i, norm := range norms.Values {
		byDoc[norms.Doc(i)] = byte(norm)
	}
	kept := byDoc
	if fewLengths(len(norms.Values), docs) {
		kept = scratch.Make[byte](mem, len(norms.Values))
		for i, norm := range norms.Values {
			kept[i] = byte(norm)
		}
	}
	l.holders(norms.Docs, len(norms.Values), docs, mem)
	l.section(kept)
	return byDoc
}

func (l *lengths) read(d *directory, docs int) {
	if l.holders.read(d, docs); fewLengths(l.holders.count, docs) {
		l.bytes = d.sized(l.holders.count)
	} else {
		l.bytes = d.sized(docs)
	}
}

// lengthsPadding lets a kernel load a length as the low byte of a uint32.
const lengthsPadding = 4

func (l *lengths) byDoc() []byte {
	if complete := l.complete.Load(); complete != nil {
		return *complete
	}
	complete := l.bytes.all()
	if kept, docs := complete, l.holders.docs; len(kept) < docs {
		complete = make([]byte, docs, docs+lengthsPadding)
		for rank, doc := range l.holders.all() {
			complete[doc] = kept[rank]
		}
	}
	l.complete.Store(&complete)
	return complete
}
