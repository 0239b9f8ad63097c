package index

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// commits is what a shard knows of those on its disk.
type commits struct {
	kept      []*commit // the last is the one that counts
	reader    *Reader   // of the last, only to be compared
	retention retention // as of the last
}

func (c *commits) last() *commit { return c.kept[len(c.kept)-1] }

// keptWith returns those to keep once next counts: the newest with nothing above the global checkpoint,
// the one that will take its place, and next. Any others would only pile up while the checkpoint stalls.
func (c *commits) keptWith(next *commit, checkpoint int64) []*commit {
	all := append(slices.Clone(c.kept), next)
	safe := len(all) - 1
	for safe > 0 && all[safe].Sequence.max() > checkpoint && all[safe-1].Generation > 0 {
		safe--
	}
	return append(all[safe:min(safe+2, len(all)-1)], next)
}

// Commit makes the segments hold all writes so far, durably, and so shows them to other processes.
func (s *Shard) Commit(ctx context.Context) error { return s.change(ctx, s.commit) }

// Forget is [Shard.Commit], and also lets go of the history and of the commits to roll back to. So no document that
// the shard has taken is parsed again, here or by a replica. It comes before a change of the mapping other than growth.
func (s *Shard) Forget(ctx context.Context) error {
	return s.change(ctx, func() error { return s.commitKeeping(&keepNothing) })
}

// planCommit sets the alarm for a commit, unless one is due.
func (s *Shard) planCommit() {
	delay := s.settings.Load().CommitInterval
	if s.opts.Postpone != nil && !s.alarms.commit.armed.Load() {
		delay = s.opts.Postpone(delay)
	}
	s.alarms.commit.set(delay)
}

func (s *Shard) commit() error { return s.commitKeeping(&s.retention) }

// commitKeeping reads keep under mu.
func (s *Shard) commitKeeping(keep *retention) error {
	defer s.dropSpares()
	if s.log == nil {
		return nil
	}
	s.committing.Lock()
	defer s.committing.Unlock()
	if err := s.failed(); err != nil {
		return err
	}
	s.mu.Lock()
	retention := *keep
	same := s.active.empty() && s.frozen == nil && s.latest == s.commits.reader && retention == s.commits.retention
	s.mu.Unlock()
	if same {
		return s.fail(s.trim())
	}
	// The generation starts first, so that the reader has all operations before it.
	generation, err := s.log.Roll()
	if err != nil {
		return s.fail(err)
	}
	s.generation.Store(generation)
	if err := s.seal(); err != nil {
		return err
	}
	r := s.holdLatest()
	defer r.Close()
	if err := s.fail(s.store(r, generation, retention)); err != nil {
		return err
	}
	s.resumeMerges()
	return nil
}

// dropSpares frees the memory of a shard that may have gone idle.
func (s *Shard) dropSpares() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active.empty() {
		s.active, s.spare = new(buffer), spares{} // an empty one has no writer, but may have a large table
	}
}

// store writes a reader as the next commit, and lets go of what is not needed any more.
func (s *Shard) store(r *Reader, generation int64, keep retention) (err error) {
	defer fault.Contain(&err, "the commit")
	c := r.describe(s.commits.last().number + 1)
	c.Generation = generation
	var written []string // and held, lest equal files be written twice
	put := func(f File) error {
		err := s.files.put(f)
		s.files.hold(f.Name)
		written = append(written, f.Name)
		return err
	}
	for i, p := range r.parts {
		if err := s.storePart(p, put); err != nil {
			return err
		}
		c.Segments[i].Deletes = p.deletesFile
	}
	for _, g := range r.graveyards {
		if err := s.storeFile(g.file(), &g.unsynced, put); err != nil {
			return err
		}
		c.Tombstones = append(c.Tombstones, g.name)
	}
	// The reader may have operations of the new generation, which history must not lack.
	if err := s.sync(); err != nil {
		return err
	}

	kept := s.commits.keptWith(c, keep.checkpoint)
	for _, older := range kept[:len(kept)-1] {
		c.Older = append(c.Older, older.number)
	}
	c.HistoryFrom = max(s.commits.last().HistoryFrom, min(keep.from, kept[0].Sequence.max()+1))
	// If this fails, the commit may count even so, and its files stay.
	s.files.hold(c.files()...)
	if err := c.write(s.files); err != nil {
		return err
	}
	s.files.discardStuck()
	s.files.release(written...)
	for _, old := range s.commits.kept {
		if !slices.Contains(kept, old) {
			s.files.release(old.files()...)
		}
	}
	s.commits.kept, s.commits.reader, s.commits.retention = kept, r, keep
	s.committed.Store(c)
	s.historyFrom.Store(c.HistoryFrom)
	return s.trim()
}

// leastWanted is how much translog is kept for [Options.Wanted] in a small shard. Of a large one, more is cheaper to send than its files.
const leastWanted = 512 << 20

// trim lets go of the translog that neither the commits nor any other shard needs. It needs committing.
func (s *Shard) trim() error {
	from := s.commits.retention.from
	if s.opts.Wanted != nil {
		if wanted := s.opts.Wanted(); wanted < from {
			from = min(from, max(wanted, s.log.Within(max(leastWanted, s.commits.last().segmentBytes()))))
		}
	}
	return s.log.Trim(s.commits.kept[0].Generation, from)
}

// storeFile makes a file durable, whether it is on the heap or has been written already.
func (s *Shard) storeFile(file File, unsynced *bool, put func(File) error) error {
	if *unsynced {
		f, err := s.files.Edit(file.Name)
		if err != nil {
			return err
		}
		if err := cmp.Or(f.Sync(), f.Close()); err != nil {
			return err
		}
		*unsynced = false
	}
	return put(file)
}

func (s *Shard) storePart(p *part, put func(File) error) error {
	if err := s.storeFile(p.file(), &p.unsynced, put); err != nil || p.deadRoots == 0 || p.deletesFile != "" {
		return err
	}
	deletes := contentFile(p.encodeDeletes(), deletesSuffix)
	p.deletesFile = deletes.Name
	return put(deletes)
}

// retention says what a shard keeps for its other copies.
type retention struct {
	checkpoint int64 // a commit with nothing above this
	from       int64 // history from this sequence number on
}

var keepNothing = retention{math.MaxInt64, math.MaxInt64}
