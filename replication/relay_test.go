package replication_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
	"github.com/shardsmith/shardsmith/replication"
)

// upstream restarts the shard of a trial without replicas.
type upstream struct {
	*trial
	restarts atomic.Int64
}

func (*upstream) Relays() bool { return true }

func (u *upstream) Restart(context.Context, replication.Group) (replication.Group, error) {
	u.restarts.Add(1)
	u.mu.Lock()
	defer u.mu.Unlock()
	next := replication.NewGroup(u.group.Primary)
	next.Version, next.Term = u.group.Version+1, u.group.Term+1
	u.group = next
	return next, nil
}

func leadersOperations(from, until int64) (ops []index.Operation) {
	for n := from; n <= until; n++ {
		ops = append(ops, index.Operation{ID: fmt.Sprint(n), Source: document("", int(n)).Source, SeqNo: n, PrimaryTerm: 77, Version: 5})
	}
	return ops
}

func TestAFollowersNewPrimaryFillsNoGap(t *testing.T) {
	for _, canRollBack := range []bool{true, false} {
		_, dirs := crashingDisks(1)
		tr := newTrial(t, dirs)
		up := &upstream{trial: tr}
		tr.upstream = up
		expect.Success(t, tr.copy("b").Close())
		tr.start("b")
		expect.Success(t, tr.copy("a").Relay(t.Context(), leadersOperations(0, 4)))
		tr.awaitSync()

		// Of two messages on their way, only the later reaches the heir.
		tr.cutOff.Store(replication.ID("a"))
		late := leadersOperations(7, 7)
		late[0].PrimaryTerm = tr.current().Term
		_, err := tr.copy("b").Receive(&replication.Message{Kind: replication.Operations, Term: late[0].PrimaryTerm, Operations: late, Checkpoint: 4})
		expect.Success(t, err)
		if !canRollBack {
			expect.Success(t, tr.copy("b").Shard().Forget(t.Context()))
		}
		tr.change(func(g replication.Group) replication.Group { g, _ = g.FailOver("b"); return g })
		tr.cutOff.Store(replication.ID(""))
		tr.awaitSync()
		if restarted := up.restarts.Load() == 1; restarted == canRollBack {
			t.Fatalf("%d restarts, where a rollback is possible: %v", up.restarts.Load(), canRollBack)
		} else if restarted {
			continue
		}
		expect.Success(t, tr.copy("b").Relay(t.Context(), leadersOperations(5, 9)))
		tr.awaitSync()
		for id := range dirs {
			for n := range int64(10) {
				if doc, err := tr.copy(id).Shard().Get(fmt.Sprint(n)); err != nil || doc.SeqNo != n || doc.Version != 5 {
					t.Fatalf("copy %s has %+v and %v for %d", id, doc, err, n)
				}
			}
		}
	}
}

func TestAnAdoptionLeavesTheOldDataOrTheNewAtAnyFault(t *testing.T) {
	const old, whole = 2, 9
	leader := index.InMemory(shardOptions)
	defer func() { expect.Success(t, leader.Close()) }()
	expect.Success(t, leader.Relay(t.Context(), leadersOperations(0, whole)))
	reader := must(leader.Latest(t.Context()))
	defer reader.Close()
	for call, struck := 1, true; struck; call++ {
		disk := crash.New(uint64(call))
		expect.Success(t, replication.Make(disk.Dir(), "0", func(dir vfs.Dir) error { return index.Init(dir) }))
		s := must(index.Open(t.Context(), disk.Dir().Sub("0"), shardOptions))
		expect.Success(t, errors.Join(s.Relay(t.Context(), leadersOperations(0, old)), s.Close()))

		var adoption replication.Adoption
		disk.Schedule(crash.PowerCut, call)
		m := &replication.Message{Transfer: 1}
		err := replication.SendFiles(reader, m, 1000, func() error {
			return adoption.Take(t.Context(), disk.Dir(), "0", m, func(change func() error) error { return change() })
		})
		struck = err != nil
		disk.Strike(crash.PowerCut)
		disk.Repair()
		expect.Success(t, new(replication.Adoption).Recover(disk.Dir(), "0"))
		s = must(index.Open(t.Context(), disk.Dir().Sub("0"), shardOptions))
		last := s.Standing().Max
		_, missing := s.Get(strconv.FormatInt(last, 10))
		if names := must(disk.Dir().List()); missing != nil || len(names) != 1 || last != whole && (last != old || !struck) {
			t.Fatalf("after a fault at call %d (%v) the shard has come to %d, beside %v: %v", call, err, last, names, missing)
		}
		expect.Success(t, s.Close())
	}
}
