package index

import (
	"slices"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment"
)

// Reader is a shard at one point in time. It is safe for concurrent use.
type Reader struct {
	moment
	parts []*part
	views []search.View
	docs  int // nested and deleted ones too
	refs  atomic.Int32

	version int64
}

// readersMade counts those of all shards.
var readersMade atomic.Int64

// moment is what a shard knows besides its documents when it seals a buffer. Merges do not change it.
type moment struct {
	cut        int64 // counts the buffers that have been frozen
	sequence   sequence
	term       int64
	graveyards graveyards
}

// newReader returns a reader with one reference.
func newReader(m moment, parts []*part) *Reader {
	r := &Reader{moment: m, parts: parts, views: make([]search.View, len(parts)), version: readersMade.Add(1)}
	for i, p := range parts {
		p.refs.Add(1)
		r.views[i], r.docs = search.View{Segment: p.Segment, Live: p.live, DeadEnds: &p.deadEnds, Deleted: p.deadDocs}, r.docs+p.Docs()
	}
	for _, g := range m.graveyards {
		g.refs.Add(1)
	}
	return r.hold()
}

func (r *Reader) hold() *Reader {
	r.refs.Add(1)
	return r
}

// Close releases the reader.
func (r *Reader) Close() {
	if r.refs.Add(-1) == 0 {
		for _, p := range r.parts {
			p.release()
		}
		for _, g := range r.graveyards {
			g.release()
		}
	}
}

// Reader returns the shard as of its last refresh. It does not allocate. Close it exactly once.
func (s *Shard) Reader() (*Reader, error) {
	if err := s.failed(); err != nil && s.opts.ReadOnly {
		return nil, err
	}
	for {
		r := s.visible.Load()
		if r == nil {
			return nil, ErrClosed
		}
		if refs := r.refs.Load(); refs > 0 && r.refs.CompareAndSwap(refs, refs+1) {
			return r, nil
		}
	}
}

// Version returns that of the reader that [Shard.Reader] would, or 0 if the shard is closed.
func (s *Shard) Version() int64 {
	if r := s.visible.Load(); r != nil {
		return r.version
	}
	return 0
}

// replacements counts how often any shard has begun to replace its visible reader, and has ended that.
var replacements struct{ begun, ended atomic.Int64 }

func (s *Shard) replaceVisible(r *Reader) (old *Reader) {
	replacements.begun.Add(1)
	defer replacements.ended.Add(1)
	return s.visible.Swap(r)
}

// Mark is a moment in the life of the process.
type Mark struct{ ended int64 }

// NewMark returns the present one.
func NewMark() Mark { return Mark{replacements.ended.Load()} }

// Lasts reports whether all shards that were open then still have the same [Shard.Version].
func (m Mark) Lasts() bool { return replacements.begun.Load() == m.ended }

// Views returns the segments for a search. It is read-only.
func (r *Reader) Views() []search.View { return r.views }

// Version tells the reader from every other of this process. A refresh that has nothing new to show keeps it.
func (r *Reader) Version() int64 { return r.version }

// Documents counts the documents that are not deleted: the roots, and those nested in them.
func (r *Reader) Documents() (roots, nested int) {
	for _, p := range r.parts {
		roots, nested = roots+p.rootCount-p.deadRoots, nested+p.Docs()-p.deadDocs
	}
	return roots, nested - roots
}

// MaxSeqNo returns the highest sequence number so far, or -1.
func (r *Reader) MaxSeqNo() int64 { return r.sequence.max() }

// PrimaryTerm returns the highest primary term so far.
func (r *Reader) PrimaryTerm() int64 { return r.term }

// Source returns the documents that are not deleted as one segment, which is valid as long as the reader and mem are.
func (r *Reader) Source(schema segment.Schema, mem *segment.Arena) segment.Source {
	src, _ := joined(r.parts, schema, mem)
	return src
}

// find returns the live root with an id, or else a nil part.
func (r *Reader) find(idTerm []byte, probe idProbe) (p *part, root int, err error) {
	for _, p := range slices.Backward(r.parts) {
		if root, err := p.root(idTerm, probe); err != nil {
			return nil, 0, err
		} else if root >= 0 && p.isLive(root) {
			return p, root, nil
		}
	}
	return nil, 0, nil
}
