package translog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
)

// history is what a log's user knows. Its operations are numbered from 0 in the order of their appending.
type history struct {
	created bool
	ops     []Operation
	ends    []int // of the appends
	// The log must hold the operations from kept up to durable, or up to flushed unless the power was cut.
	kept, durable, flushed int
	needed, checkpoint     int64
	// voiding is the number of operations that a Void under way would leave, or else -1.
	voiding int
}

func (h history) clone() *history {
	h.ops, h.ends = slices.Clone(h.ops), slices.Clone(h.ends)
	return &h
}

func (h *history) cutTo(size int) {
	h.ops, h.durable, h.flushed, h.voiding = h.ops[:size], size, size, -1
	h.ends = slices.DeleteFunc(h.ends, func(end int) bool { return end > size })
}

// step does one thing to a log.
func (h *history) step(l *Log, random *rand.Rand) error {
	switch choice := random.IntN(10); {
	case choice < 7:
		start := len(h.ops)
		for range 1 + random.IntN(3) {
			op := operation(int64(len(h.ops)), random.IntN(1<<random.IntN(12)))
			op.Version = random.Int64()
			h.ops = append(h.ops, op)
		}
		h.ends = append(h.ends, len(h.ops))
		end := l.Append(h.ops[start:])
		if choice < 3 {
			err := l.Flush(end)
			if err == nil {
				h.flushed = len(h.ops)
			}
			return err
		}
		checkpoint := int64(h.durable - 1)
		l.SetCheckpoint(checkpoint)
		if err := l.Sync(end); err != nil {
			return err
		}
		h.checkpoint = max(h.checkpoint, checkpoint)
	case choice < 9:
		generation, err := l.Roll()
		if err != nil {
			return err
		}
		if h.cutTo(len(h.ops)); random.IntN(2) == 0 {
			h.needed, h.kept = generation, len(h.ops)
			return l.Trim(generation, int64(h.kept))
		}
	case len(h.ends) > 1 && h.ends[len(h.ends)-2] >= h.kept:
		h.voiding = h.ends[len(h.ends)-2]
		h.durable = min(h.durable, h.voiding)
		if err := l.Void(int64(h.voiding - 1)); err != nil {
			return err
		}
		h.cutTo(h.voiding)
	default:
		return nil
	}
	h.cutTo(len(h.ops))
	return nil
}

// session recovers the log, checks it, and works on it, until a call fails.
func (h *history) session(disk *crash.Disk, random *rand.Rand, steps int) (err error) {
	var l *Log
	if h.created {
		l, err = Open(disk.Dir(), h.needed)
	} else {
		l, err = Create(disk.Dir())
	}
	if err != nil {
		return err
	}
	h.created = true
	defer func() {
		if err = errors.Join(err, l.Close()); err == nil {
			h.cutTo(len(h.ops))
		}
	}()
	got, err := readAll(l, h.needed, 0)
	if err != nil {
		return err
	}
	end, least := h.kept+len(got), max(h.durable, h.flushed)
	if end < least && end != h.voiding || end > len(h.ops) || !slices.EqualFunc(got, h.ops[h.kept:end], equal) {
		return fmt.Errorf("recovered operations %d to %d, want them up to between %d and %d", h.kept, end, least, len(h.ops))
	}
	if end > 0 && !slices.Contains(h.ends, end) || l.Checkpoint() < h.checkpoint {
		return fmt.Errorf("recovered up to %d with the checkpoint %d, want one of %d with %d", end, l.Checkpoint(), h.ends, h.checkpoint)
	}
	h.cutTo(end)
	for range steps {
		if err := h.step(l, random); err != nil {
			return err
		}
	}
	return nil
}

// suffer runs a session with a fault, and reports whether that has struck.
func (h *history) suffer(t *testing.T, disk *crash.Disk, seed uint64, steps int, fault crash.Fault, call int) bool {
	disk.Schedule(fault, call)
	err := h.session(disk, rand.New(rand.NewPCG(seed, 1)), steps)
	struck := disk.Repair()
	if err != nil && !crash.Caused(err) {
		t.Fatalf("seed %d, %v at call %d (%s): %v", seed, fault, call, struck, err)
	}
	if disk.Handles() != 0 {
		t.Fatalf("seed %d, %v at call %d (%s): a file is still open", seed, fault, call, struck)
	}
	if fault == crash.PowerCut {
		h.flushed = 0
	}
	return struck != ""
}

func TestFaultsAtEveryCallAndDuringRecovery(t *testing.T) {
	seeds, stride := uint64(1), 29
	if os.Getenv("TEST_FULL") != "" {
		seeds, stride = 2, 1
	}
	for seed := range seeds {
		for _, first := range crash.Faults {
			for call := 1; ; call++ {
				disk, h := crash.New(seed<<32|uint64(call)), &history{needed: 1, checkpoint: -1, voiding: -1}
				if !h.suffer(t, disk, seed, 20, first, call) {
					break
				}
				for i, struck := call%stride, true; struck; i += stride {
					second, seed := crash.Faults[i%len(crash.Faults)], seed<<32|uint64(call<<16|i)
					disk, h := disk.Clone(seed), h.clone()
					struck = h.suffer(t, disk, seed, 2, second, 1+i/len(crash.Faults))
					disk.Strike(crash.PowerCut)
					h.flushed = 0
					if err := h.session(disk, nil, 0); err != nil {
						t.Fatalf("seed %d, %v at call %d, then %v at call %d: %v", seed, first, call, second, 1+i/len(crash.Faults), err)
					}
				}
			}
		}
	}
}

func TestConcurrentWritersOutlastFaults(t *testing.T) {
	for seed := range uint64(200) {
		disk, fault := crash.New(seed), crash.Faults[seed%4]
		disk.DuringSync = runtime.Gosched
		l := create(t, disk.Dir())
		disk.Schedule(fault, 1+int(seed))
		var (
			mu               sync.Mutex
			next             int64
			durable, flushed [4]int64 // counts of operations
			group            sync.WaitGroup
		)
		for writer := range durable {
			group.Go(func() {
				finish, done := l.Sync, &durable[writer]
				if writer == 0 {
					finish, done = l.Flush, &flushed[writer]
				}
				for range 200 {
					mu.Lock()
					end := l.Append([]Operation{operation(next, 100)})
					next++
					count := next
					mu.Unlock()
					if finish(end) != nil {
						return
					}
					*done = count
					runtime.Gosched()
				}
			})
		}
		group.Go(func() {
			for range 8 {
				_, _ = l.Roll()
				if _, err := readAll(l, 1, 0); err != nil && !crash.Caused(err) {
					t.Error(err)
				}
			}
		})
		group.Wait()
		disk.Repair()
		disk.Strike(crash.Kill)
		least := slices.Max(durable[:])
		if fault != crash.PowerCut {
			least = max(least, flushed[0])
		}
		for range 2 {
			l, err := Open(disk.Dir(), 1)
			expect.Success(t, err)
			got, err := readAll(l, 1, 0)
			expect.Success(t, err)
			for i, op := range got {
				if !equal(op, operation(int64(i), 100)) {
					t.Fatalf("seed %d: operation %d is %v", seed, i, op)
				}
			}
			if int64(len(got)) < least {
				t.Fatalf("seed %d: %d of %d operations are left", seed, len(got), least)
			}
			least = int64(len(got))
			disk.Strike(crash.PowerCut)
		}
	}
}

func TestWritesGoOnDuringASyncAndShareTheNext(t *testing.T) {
	roll := func(l *Log) error {
		_, err := l.Roll()
		return err
	}
	for _, slow := range []struct {
		work  func(*Log) error
		syncs int32 // of which the last is held up
	}{{func(l *Log) error { return l.Sync(1) }, 1}, {roll, 1}, {roll, 2}} {
		var syncs atomic.Int32
		var group sync.WaitGroup
		disk, entered, resume := crash.New(1), make(chan bool), make(chan bool)
		l := create(t, disk.Dir())
		disk.DuringSync = func() {
			if syncs.Add(1) == slow.syncs {
				close(entered)
				<-resume
			}
		}
		report := func(err error) {
			if err != nil {
				t.Error(err)
			}
		}
		l.Append([]Operation{operation(0, 1)})
		group.Go(func() { report(slow.work(l)) })
		<-entered
		for seqNo := range int64(8) {
			report(l.Flush(l.Append([]Operation{operation(1+seqNo, 1)})))
		}
		for position := range Position(8) {
			group.Go(func() { report(l.Sync(2 + position)) })
		}
		close(resume)
		group.Wait()
		if syncs.Load() > 3 {
			t.Errorf("there were %d syncs", syncs.Load())
		}
	}
}

func TestOpenDoesNotReadTheSealedHistory(t *testing.T) {
	calls := func(frames int64) int {
		disk := crash.New(1)
		l := create(t, disk.Dir())
		for seqNo := range frames {
			l.Append([]Operation{operation(seqNo, windowSize)})
		}
		expect.Success(t, l.Close())
		before := disk.Calls()
		_, err := Open(disk.Dir(), 1)
		expect.Success(t, err)
		return disk.Calls() - before
	}
	if short, long := calls(1), calls(10); short != long {
		t.Errorf("opening took %d calls for a short log, and %d for a long one", short, long)
	}
}

func TestARemovalThatAKillLeftUnsyncedIsNotOvertaken(t *testing.T) {
	for seed := range uint64(50) {
		disk := crash.New(seed)
		l := create(t, disk.Dir())
		expect.Success(t, errors.Join(l.Void(0), l.Void(0)))
		for _, fault := range []crash.Fault{crash.Kill, crash.PowerCut} {
			disk.Schedule(fault, 2)
			expect.Error(t, l.Trim(3, 0), "sync /disk:")
			var err error
			l, err = Open(disk.Dir(), 3)
			expect.Success(t, err)
		}
	}
}
