package index

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// instant is the time since a shard was opened, so that setting the clock changes nothing.
type instant = time.Duration

func (s *Shard) now() instant { return time.Since(s.opened) }

// tombstone remembers the deletion of a document. It counts only while no such document exists.
// A deletion is a record of the buffer at first, and goes into a [graveyard] when that is sealed.
type tombstone struct {
	id   []byte
	hash uint64
	stamp
	at instant
}

func (t *tombstone) compare(other *tombstone) int {
	if t.hash != other.hash {
		return cmp.Compare(t.hash, other.hash)
	}
	return bytes.Compare(t.id, other.id)
}

// horizon tells the deletions that are forgotten: those that are old, unless a replica may still get an earlier write.
type horizon struct {
	before     instant
	checkpoint int64
}

func (h horizon) hides(at instant, seqNo int64) bool { return at < h.before && seqNo <= h.checkpoint }

// horizon needs mu. It never goes back, so a longer RememberDeletes revives nothing.
func (s *Shard) horizon(now instant, q *sequence) horizon {
	s.forgotten = max(s.forgotten, now-s.settings.Load().RememberDeletes)
	return horizon{s.forgotten, q.Checkpoint}
}

// graveyards is those of a reader, oldest first. It never changes.
type graveyards []*graveyard

// find returns the latest deletion of an id, which may be forgotten.
func (all graveyards) find(id string) (found standing, err error) {
	if len(all) == 0 {
		return found, nil
	}
	hash := xxh3.HashString(id)
	err = all.try(func() {
		for i := len(all) - 1; i >= 0 && !found.known; i-- {
			found = all[i].find(id, hash)
		}
	})
	return found, err
}

// within returns them from the first that has something to remember.
func (all graveyards) within(h horizon) graveyards {
	for len(all) > 0 && h.hides(all[0].newest, all[0].maxSeqNo) {
		all = all[1:]
	}
	return slices.Clone(all)
}

// joinedBytes is the size up to which graveyards are joined, which a refresh may have to wait for.
const joinedBytes = 64 << 20

// bury gives a moment the latest reader's graveyards and a buffer's deletions. Those go into a new graveyard, if any,
// which the caller is to release. It takes in the latest ones of about its size, so that they stay few. It needs sealing.
func (s *Shard) bury(b *buffer, m *moment) (*graveyard, error) {
	s.mu.Lock()
	h := s.horizon(s.now(), &m.sequence)
	all := s.latest.graveyards.within(h)
	s.mu.Unlock()
	fresh, count, size := b.tombstones(h)
	if m.graveyards = all; count == 0 {
		return nil, nil
	}
	kept := len(all)
	for ; kept > 0 && all[kept-1].count <= 2*count && size+len(all[kept-1].data) <= joinedBytes; kept-- {
		count, size = count+all[kept-1].count, size+len(all[kept-1].data)
	}
	var sources []func() (tombstone, bool)
	for _, g := range all[kept:] {
		sources = append(sources, g.reader())
	}
	g, err := s.writeGraveyard(latestOf(append(sources, fresh), h), count, all[kept:])
	if err == nil {
		m.graveyards = append(all[:kept:kept], g)
	}
	return g, err
}

// tombstones returns a source of the buffer's, in order, with their number and about their size in a file.
func (b *buffer) tombstones(h horizon) (next func() (tombstone, bool), count, size int) {
	if b.deletes == 0 {
		return nil, 0, 0
	}
	type entry struct {
		hash uint64
		*record
	}
	entries := make([]entry, 0, min(b.deletes, b.records.count))
	for r := range b.records.all() {
		if r.deleted && !h.hides(r.at, r.SeqNo) {
			entries, size = append(entries, entry{xxh3.HashString(r.id), r}), size+len(r.id)+16
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Compare(a.id, b.id)
	})
	var id []byte
	return func() (tombstone, bool) {
		if len(entries) == 0 {
			return tombstone{}, false
		}
		e := entries[0]
		id, entries = append(id[:0], e.id...), entries[1:]
		return tombstone{id, e.hash, e.stamp, e.at}, true
	}, len(entries), size
}

// latestOf yields, in order, the tombstone of each id from the last source that has one, unless that is forgotten.
func latestOf(sources []func() (tombstone, bool), h horizon) iter.Seq[*tombstone] {
	return func(yield func(*tombstone) bool) {
		heads, has := make([]tombstone, len(sources)), make([]bool, len(sources))
		for i, next := range sources {
			heads[i], has[i] = next()
		}
		for {
			least := -1
			for i := range heads {
				if !has[i] {
					continue
				}
				if least < 0 {
					least = i
				} else if order := heads[i].compare(&heads[least]); order <= 0 {
					if order == 0 {
						heads[least], has[least] = sources[least]()
					}
					least = i
				}
			}
			if least < 0 {
				return
			}
			if t := &heads[least]; !h.hides(t.at, t.SeqNo) && !yield(t) {
				return
			}
			heads[least], has[least] = sources[least]()
		}
	}
}

// planForgetting sets the alarm for the oldest graveyard. If that waits for a missing operation, the next sealing does.
func (s *Shard) planForgetting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.latest; len(r.graveyards) > 0 && r.graveyards[0].maxSeqNo <= r.sequence.Checkpoint {
		age := max(s.now()-r.graveyards[0].newest, 0)
		s.alarms.forget.reset(min(max(s.settings.Load().RememberDeletes-age, 0), math.MaxInt64-1) + 1)
	}
}

// forgetDeletes drops the graveyards that have nothing left to remember.
func (s *Shard) forgetDeletes() error {
	s.sealing.Lock()
	defer s.sealing.Unlock()
	s.editing.Lock()
	defer s.editing.Unlock()
	s.mu.Lock()
	r := s.latest
	m := r.moment
	m.graveyards = m.graveyards.within(s.horizon(s.now(), &m.sequence))
	s.mu.Unlock()
	if len(m.graveyards) < len(r.graveyards) {
		s.replaceLatest(m, slices.Clone(r.parts))
	}
	s.planForgetting()
	return nil
}
