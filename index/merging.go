package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

const (
	// maxMerges is how many merges a shard runs at once. Its writers wait while it does.
	maxMerges = 6
	// largeMergeBytes is the size from which a merge waits its turn, and works within mergeMemory.
	largeMergeBytes = 32 << 20
	mergeMemory     = 256 << 20
)

// largeMerges limits those of all shards.
var largeMerges = semaphore.NewWeighted(int64(max(runtime.NumCPU()/2, 2)))

// merges is the state of a shard's merging.
type merges struct {
	running int
	paused  int       // by forced merges that wait for the others to end
	resting []*sealed // stay reserved until the next commit, since their merge has failed
	forcing bool
	err     error

	described []merge.Segment // guarded by editing
}

// startMerges starts those that the policy asks for. It needs editing.
func (s *Shard) startMerges() {
	for {
		s.mu.Lock()
		m, parts := &s.merges, s.latest.parts
		room := m.running < maxMerges && m.paused == 0 && s.ctx.Err() == nil && s.failed() == nil
		m.described = m.described[:0]
		for _, p := range parts {
			m.described = append(m.described, p.describe(p.reserved))
		}
		s.mu.Unlock()
		if !room {
			return
		}
		chosen, err := ask(s.settings.Load().MergePolicy, m.described)
		if len(chosen) == 0 && err == nil || s.enter() != nil {
			return
		}
		s.mu.Lock()
		if err != nil {
			m.err = err
			s.mu.Unlock()
			s.leave()
			return
		}
		inputs := make([]*sealed, len(chosen))
		for i, at := range chosen {
			inputs[i], parts[at].reserved = parts[at].sealed, true
		}
		m.running++
		s.mu.Unlock()
		go s.mergeInBackground(inputs)
	}
}

func (p *part) describe(merging bool) merge.Segment {
	return merge.Segment{Bytes: int64(len(p.data)), Docs: p.Docs(), Deleted: p.deadDocs, Merging: merging}
}

// ask returns a policy's choice, in order.
func ask(policy merge.Policy, segments []merge.Segment) (chosen []int, err error) {
	defer fault.Contain(&err, "the merge policy")
	chosen = policy.Next(segments)
	if len(chosen) == 0 {
		return nil, nil
	}
	chosen = slices.Sorted(slices.Values(chosen))
	docs := 0
	for i, at := range chosen {
		if at < 0 || at >= len(segments) || segments[at].Merging || i > 0 && at == chosen[i-1] || len(chosen) == 1 && segments[at].Deleted == 0 {
			return nil, fmt.Errorf("the merge policy chose %v of %d segments, of which %d cannot be merged", chosen, len(segments), at)
		}
		docs += segments[at].Docs
	}
	if docs > segment.MaxDocs {
		return nil, fmt.Errorf("the merge policy chose %d documents, and a segment holds at most %d", docs, segment.MaxDocs)
	}
	return chosen, nil
}

func (s *Shard) mergeInBackground(inputs []*sealed) {
	defer s.leave()
	_, err := s.merge(s.ctx, inputs, false)
	if err != nil && s.ctx.Err() == nil && s.opts.MergeFailed != nil {
		s.opts.MergeFailed(err)
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	s.mu.Lock()
	if s.merges.running--; !errors.Is(err, ErrClosed) && (err != nil || len(s.merges.resting) == 0) {
		s.merges.err = err
	}
	if err != nil {
		s.merges.resting = append(s.merges.resting, inputs...)
	}
	s.announce()
	s.mu.Unlock()
	s.startMerges()
}

// resumeMerges gives those that have failed another try.
func (s *Shard) resumeMerges() {
	s.editing.Lock()
	defer s.editing.Unlock()
	s.mu.Lock()
	for _, seg := range s.merges.resting {
		seg.reserved = false
	}
	s.merges.resting = nil
	s.mu.Unlock()
	s.startMerges()
}

// merge replaces reserved segments with one, or with none if all their documents are deleted.
// A forced merge uses every core, and its result is reserved in turn.
func (s *Shard) merge(ctx context.Context, inputs []*sealed, forced bool) (result *sealed, err error) {
	defer fault.Contain(&err, "the merge")
	how, size := writing{workers: 1, sync: true}, 0
	if forced {
		how.workers = runtime.GOMAXPROCS(0)
	}
	for _, seg := range inputs {
		size += len(seg.data)
	}
	if size >= largeMergeBytes && s.files != nil {
		if largeMerges.Acquire(ctx, 1) != nil {
			return nil, context.Cause(ctx)
		}
		defer largeMerges.Release(1)
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		if how.scratch, err = scratch.NewPool(mergeMemory, s.files.Path(""), cancel); err != nil {
			return nil, err
		}
		defer how.scratch.Close()
	}
	before := s.holdParts(inputs)
	defer before.Close()
	// Damage since a page was first read must not get a fresh checksum.
	for _, seg := range inputs {
		if seg.mapped != nil {
			if err := cmp.Or(seg.Verify(), context.Cause(ctx)); err != nil {
				return nil, err
			}
		}
	}
	current, mem := s.opts.Mappings.Current(), how.scratch.Arena()
	src, dropped := joined(before.parts, current.Schema(), mem)
	src, newDocs, err := segment.Sort(src, current.Order(), mapping.RootMark(), mem)
	if err != nil {
		return nil, err
	}
	if result, err = s.writeSegment(ctx, src, how); err != nil {
		return nil, err
	}
	if result != nil {
		defer result.release()
		result.reserved = forced
	}
	s.replace(before.parts, dropped, newDocs, result)
	s.tally.merges.Add(1)
	return result, nil
}

// holdParts returns a reader of some segments alone, as they are now.
func (s *Shard) holdParts(segments []*sealed) *Reader {
	s.mu.Lock()
	defer s.mu.Unlock()
	return newReader(moment{}, slices.DeleteFunc(slices.Clone(s.latest.parts), func(p *part) bool { return !slices.Contains(segments, p.sealed) }))
}

// replace puts a merge's result, which may be nil, in the place of its inputs, and repeats in it the deletes that it has missed.
// newDocs, unless nil, says where an index sort has moved the documents that were not dropped.
func (s *Shard) replace(inputs []*part, dropped segment.DocSet, newDocs []uint32, result *sealed) {
	s.editing.Lock()
	defer s.editing.Unlock()
	var parts []*part
	var missed []int
	first, base, word, droppedBefore := -1, 0, 0, 0
	for _, p := range s.latest.parts {
		if len(inputs) == 0 || p.sealed != inputs[0].sealed {
			parts = append(parts, p)
			continue
		}
		if first < 0 {
			first = len(parts)
		}
		for root := range p.deadSince(inputs[0]) {
			doc := base + root
			for ; word < doc/64; word++ {
				droppedBefore += bits.OnesCount64(dropped[word])
			}
			if doc -= droppedBefore + bits.OnesCount64(dropped[word]&(1<<(doc%64)-1)); newDocs != nil {
				doc = int(newDocs[doc])
			}
			missed = append(missed, doc)
		}
		base, inputs = base+p.Docs(), inputs[1:]
	}
	if result != nil {
		parts = slices.Insert(parts, first, wholePart(result).without(missed))
	}
	s.replaceLatest(s.latest.moment, parts)
}

// replaceLatest follows the latest reader with one that has the same documents. It needs editing.
func (s *Shard) replaceLatest(m moment, parts []*part) {
	s.mu.Lock()
	old := s.advance(m, parts)
	defer old.Close()
	if s.visible.Load().cut == old.cut {
		defer s.show().Close()
	}
	s.mu.Unlock()
	if s.log != nil {
		s.planCommit()
	}
}
