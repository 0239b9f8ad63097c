package index_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
)

// divergent is a replica's history, which it takes out of order. It overwrites and deletes five documents.
func divergent() (ops []index.Operation) {
	for _, seqNo := range []int64{0, 1, 2, 3, 4, 5, 9, 6, 8, 7, 10, 12, 11, 13} {
		op := index.Operation{Kind: index.DeleteOperation, ID: fmt.Sprint(seqNo % 5), SeqNo: seqNo, PrimaryTerm: 1, Version: seqNo + 1}
		if seqNo%3 != 2 {
			op.Kind, op.Source = index.IndexOperation, fmt.Appendf(nil, `{"n":%d}`, seqNo)
		}
		ops = append(ops, op)
	}
	return ops
}

// expectHistory checks that a shard has the operations up to its highest sequence number, and no trace of any other.
func expectHistory(t *testing.T, s *index.Shard, all []index.Operation, story string) {
	t.Helper()
	var got, want []int64
	latest, stats := map[string]index.Operation{}, s.Stats()
	for _, op := range all {
		if op.SeqNo <= stats.MaxSeqNo {
			if want = append(want, op.SeqNo); op.SeqNo >= latest[op.ID].SeqNo {
				latest[op.ID] = op
			}
		}
	}
	for ops, err := range s.History(0) {
		expect.Success(t, err)
		for _, op := range ops {
			got = append(got, op.SeqNo)
		}
	}
	if !slices.Equal(got, want) || stats.LocalCheckpoint != stats.MaxSeqNo {
		t.Fatalf("after %s the history is %d, want %d: %+v", story, got, want, stats)
	}
	for id, op := range latest {
		doc, err := s.Get(id)
		if op.Source == nil && !errors.Is(err, index.ErrNotFound) || op.Source != nil && (string(doc.Source) != string(op.Source) || doc.Version != op.Version) {
			t.Fatalf("after %s got %+v and %v, want %+v", story, doc, err, op)
		}
	}
}

func TestRollBackUndoesAllOrNothingAtAnyFault(t *testing.T) {
	const checkpoint, target, highest = 4, 7, 13
	history, opts := divergent(), index.Options{Mappings: newVolatileMapping(`{"mappings": {"properties": {"n": {"type": "long"}}}}`), Replicated: true}
	open := func(disk *crash.Disk) *index.Shard {
		s, err := index.Open(t.Context(), disk.Dir(), opts)
		expect.Success(t, err)
		return s
	}
	start := crash.New(1)
	expect.Success(t, index.Init(start.Dir()))
	s := open(start)
	expect.Success(t, errors.Join(s.Apply(t.Context(), history[:4]), s.Commit(t.Context()), s.Apply(t.Context(), history[4:9])))
	s.Acknowledge(checkpoint, 0)
	expect.Success(t, errors.Join(s.Commit(t.Context()), s.Apply(t.Context(), history[9:])))
	start.Strike(crash.Kill)
	_ = s.Close()
	expect.Error(t, index.RollBack(start.Clone(1).Dir(), checkpoint-1), "below the global checkpoint")

	// The new primary has other operations under the numbers that were undone.
	replaced := slices.DeleteFunc(slices.Clone(history), func(op index.Operation) bool { return op.SeqNo > target })
	replaced = append(replaced, index.Operation{ID: "4", Source: []byte(`{"n":-1}`), SeqNo: target + 1, PrimaryTerm: 2, Version: 9})
	seeds := uint64(1)
	if os.Getenv("TEST_FULL") != "" {
		seeds = 10
	}
	for seed := range seeds * uint64(len(crash.Faults)) {
		fault := crash.Faults[seed%uint64(len(crash.Faults))]
		for call, struck := 1, "?"; struck != ""; call++ {
			disk := start.Clone(seed<<16 | uint64(call))
			disk.Schedule(fault, call)
			err := index.RollBack(disk.Dir(), target)
			struck = disk.Repair()
			story := fmt.Sprintf("%v at call %d (%s), seed %d,", fault, call, struck, seed)
			if err != nil && !crash.Caused(err) || disk.Handles() != 0 {
				t.Fatalf("after %s %d files are open: %v", story, disk.Handles(), err)
			}

			opened := disk.Clone(seed)
			if call%2 == 0 {
				opened.Strike(crash.PowerCut)
			}
			s := open(opened)
			if stats := s.Stats(); stats.MaxSeqNo != target && (err == nil || stats.MaxSeqNo != highest) || stats.GlobalCheckpoint != checkpoint {
				t.Fatalf("after %s which gave %v: %+v", story, err, stats)
			}
			expectHistory(t, s, history, story)
			expect.Success(t, s.Close())

			if err != nil {
				expect.Success(t, index.RollBack(disk.Dir(), target))
			}
			s = open(disk)
			expect.Success(t, s.Apply(t.Context(), replaced[len(replaced)-1:]))
			disk.Strike(crash.PowerCut)
			_ = s.Close()
			if s = open(disk); s.Stats().MaxSeqNo != target+1 {
				t.Fatalf("after %s and a new operation: %+v", story, s.Stats())
			}
			expectHistory(t, s, replaced, story)
			expect.Success(t, s.Close())
		}
	}
}
