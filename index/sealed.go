package index

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment/native"
)

// sealed is a segment, which readers share. It closes with the last of them.
type sealed struct {
	*native.Segment
	shard  *Shard
	name   string
	data   []byte
	mapped vfs.Mapped // nil if data is on the heap
	refs   atomic.Int32

	generation int64

	// roots has the documents that are not nested, or is nil if none is nested.
	roots     []*window.Bits
	rootCount int

	ids                     *native.Terms
	versions, seqNos, terms *native.Column
	filter                  atomic.Pointer[idFilter]
	lookups                 atomic.Int64 // without a filter
	deadEnds                plan.DeadEnds

	unsynced bool // its file may not be durable yet; guarded by committing
	reserved bool // for a merge; guarded by mu
}

// openSegment maps a segment's file, and keeps that for as long as the segment is open.
func (s *Shard) openSegment(name string) (*sealed, error) {
	mapped, err := s.files.Map(name)
	if err != nil {
		return nil, err
	}
	seg, err := s.newSealed(name, s.files.Path(name), mapped.Bytes())
	if err != nil {
		return nil, errors.Join(err, mapped.Close())
	}
	seg.mapped = mapped
	s.files.hold(name)
	return seg, nil
}

// newSealed returns a segment with one reference.
func (s *Shard) newSealed(name, path string, data []byte) (*sealed, error) {
	opened, err := native.Open(path, data)
	if err != nil {
		return nil, err
	}
	view, err := search.NewView(opened, nil)
	if err != nil {
		return nil, err
	}
	seg := &sealed{Segment: opened, shard: s, name: name, data: data, roots: view.Live, generation: s.tally.segments.Add(1) - 1}
	seg.refs.Store(1)
	if opened.Docs() == 0 {
		return seg, nil
	}
	id, version := opened.FieldByID(mapping.FieldID), opened.FieldByID(mapping.FieldVersion)
	seqNo, term := opened.FieldByID(mapping.FieldSeqNo), opened.FieldByID(mapping.FieldPrimaryTerm)
	if id == nil || version == nil || seqNo == nil || term == nil {
		return nil, fmt.Errorf("%s: %w: its documents lack ids or versions", path, ErrCorrupt)
	}
	seg.ids, seg.versions, seg.seqNos, seg.terms = id.Terms(), version.Values(), seqNo.Values(), term.Values()
	seg.rootCount = seg.terms.Len()
	return seg, nil
}

func (s *sealed) release() {
	if s.refs.Add(-1) > 0 {
		return
	}
	s.shard.opts.Cache.Drop(s.Segment)
	if s.mapped != nil {
		_ = s.mapped.Close() // nothing was written through it
		s.shard.files.release(s.name)
	}
}

// root returns the root document with an id, which may be deleted, or else -1.
func (s *sealed) root(idTerm []byte, probe idProbe) (root int, err error) {
	filter := s.filter.Load()
	if filter != nil && !filter.mayHave(probe) {
		return -1, nil
	}
	root = -1
	err = s.Try(func() {
		if list := s.ids.Find(idTerm); list.Docs > 0 {
			var few [8]uint32
			docs := list.AppendDocs(few[:0])
			root = int(docs[len(docs)-1])
		} else if filter == nil && s.lookups.Add(1) == int64(s.rootCount/8+4) { // by now a filter would have paid
			s.makeFilter()
		}
	})
	return root, err
}

func (s *sealed) makeFilter() {
	filter := newIDFilter(s.ids)
	s.filter.Store(&filter)
}

func (s *sealed) stamp(root int) stamp {
	var room [3]int64
	values := s.terms.Append(s.seqNos.Append(s.versions.Append(room[:0], root), root), root)
	return stamp{values[0], Revision{values[1], values[2]}}
}

// firstNested returns the first of the documents that are nested in a root, or else the root.
func (s *sealed) firstNested(root int) int {
	for s.roots != nil && root > 0 && !has(s.roots, root-1) {
		root--
	}
	return root
}

func has(windows []*window.Bits, doc int) bool { return windows[doc/window.Size].Has(uint16(doc)) }
