package stream

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/shardsmith/shardsmith/internal/bulk"
)

// round is some records on their way to the cluster, which count as written all at once.
type round struct {
	writes []write
	blocks []*[blockBytes]byte // hold what the Mapper made
	free   []byte              // in the last
	ends   map[int32]int64     // for each partition, the offset after the round
	sent   sync.WaitGroup      // its lanes
}

// write is one record, what it means, and what became of it. With an Err, it is a bad record.
type write struct {
	bulk.Outcome
	record              Record
	index               string
	to                  *destination
	id, routing, source []byte
	versioning          bulk.Versioning
	version             int64
	lane                uint32
	delete, skip        bool
	// blind marks a delete that must take the version of the document it finds, if that is higher than its own.
	blind bool
}

var rounds = sync.Pool{New: func() any { return new(round) }}

const blockBytes = 256 << 10

var blocks = sync.Pool{New: func() any { return new([blockBytes]byte) }}

func newRound() *round { return rounds.Get().(*round) }

func (r *round) release() {
	clear(r.writes)
	for _, block := range r.blocks {
		blocks.Put(block)
	}
	*r = round{writes: r.writes[:0]}
	rounds.Put(r)
}

// keep returns a copy that lasts as long as the round.
func (r *round) keep(text []byte) []byte {
	if len(text) > blockBytes/8 {
		return bytes.Clone(text)
	}
	if len(text) > len(r.free) {
		block := blocks.Get().(*[blockBytes]byte)
		r.blocks, r.free = append(r.blocks, block), block[:]
	}
	kept := r.free[:copy(r.free, text)]
	r.free = r.free[len(text):]
	return kept
}

func (w *write) wanted() bool { return !w.skip && w.Err == nil }

var laneSeed = maphash.MakeSeed()

// firstOffsetVersion is above the version 1 of built documents.
const firstOffsetVersion = 2

// direct makes w the write of a document to an index.
func (s *sink) direct(r *round, w *write, doc *Document, to *destination) {
	w.to, w.delete, w.id = to, doc.Delete, r.keep(doc.ID)
	w.routing = r.keep(to.strategy.Routing(doc.ID, doc.Routing))
	w.lane = uint32(maphash.Bytes(laneSeed, w.id) % uint64(s.Requests))
	if value := w.record.Value; len(value) > 0 && len(doc.Source) == len(value) && &doc.Source[0] == &value[0] {
		w.source = value
	} else if !doc.Delete {
		w.source = r.keep(doc.Source)
	}
	switch {
	case s.Fields.VersionField == "" && w.record.Offset >= 0:
		w.versioning, w.version = bulk.External, to.Base+firstOffsetVersion+w.record.Offset
	case s.Fields.VersionField == "":
		w.versioning = bulk.Internal
	case doc.HasVersion:
		// As in a build, the later of two records with one version wins.
		w.versioning, w.version = bulk.ExternalGTE, doc.Version
	case doc.Delete:
		w.versioning, w.version, w.blind = bulk.ExternalGTE, -1, true
	default:
		w.Err = errors.New("the document has no version")
	}
}

// cancelDeleted skips each write that a later delete of the round removes, so that a replay does not show
// a deleted document again.
func (r *round) cancelDeleted() {
	type place struct {
		to          *destination
		partition   int32
		id, routing string
	}
	deletes := map[place]*write{}
	for i := len(r.writes) - 1; i >= 0; i-- {
		w := &r.writes[i]
		if !w.wanted() || !w.delete && len(deletes) == 0 {
			continue
		}
		later := deletes[place{w.to, w.record.Partition, string(w.id), string(w.routing)}]
		switch cancelled := later != nil && (later.blind || later.version >= w.version); {
		case w.delete && (!cancelled || w.blind):
			deletes[place{w.to, w.record.Partition, string(w.id), string(w.routing)}] = w
		case cancelled && !w.delete:
			w.skip, later.version = true, max(later.version, w.version)
		}
	}
}

// badRecords returns those of the round, in its order.
func (r *round) badRecords() (bad []BadRecord) {
	for i := range r.writes {
		if w := &r.writes[i]; w.Err != nil {
			bad = append(bad, BadRecord{w.record, w.index, w.Err})
		}
	}
	return bad
}

// mapRecord calls the Mapper, and applies the document's type.
func (s *sink) mapRecord(record *Record, doc *Document) (err error) {
	doc.reset()
	if s.Mapper == nil {
		return s.Fields.Map(record, doc)
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the mapper panicked: %v", cause)
		}
	}()
	if err := s.Mapper.Map(record, doc); err != nil || doc.Skip {
		return err
	}
	return doc.applyType()
}
