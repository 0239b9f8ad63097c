package replication_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/vfs/crash"
	"github.com/shardsmith/shardsmith/replication"
)

// trial is copies that talk through their wire format, and of which one may be cut off.
type trial struct {
	local
	testing.TB
	dirs   map[replication.ID]func() index.Dir
	cutOff atomic.Value // an ID
	pieces atomic.Int64
	// upstream is given to the copies that start from now on.
	upstream replication.Upstream
}

// end is one copy's access to the others.
type end struct {
	*trial
	id replication.ID
}

var errCutOff = errors.New("cut off")

func (e end) Send(ctx context.Context, to replication.ID, m *replication.Message) (replication.Reply, error) {
	if cut := e.cutOff.Load(); cut == e.id || cut == to {
		return replication.Reply{}, errCutOff
	}
	if m.File != "" {
		e.pieces.Add(1)
	}
	data, _ := m.AppendBinary(nil)
	defer clear(data)
	m = new(replication.Message)
	if err := m.ReadBinary(data); err != nil {
		return replication.Reply{}, err
	}
	return e.local.Send(ctx, to, m)
}

func (e end) Swap(ctx context.Context, next replication.Group) (replication.Group, error) {
	if e.cutOff.Load() == e.id {
		return next, errCutOff
	}
	return e.local.Swap(ctx, next)
}

func newTrial(t testing.TB, dirs map[replication.ID]func() index.Dir) *trial {
	tr := &trial{TB: t, dirs: dirs, local: local{group: replication.NewGroup("a"), copies: map[replication.ID]*replication.Copy{}}}
	first := dirs["a"]()
	expect.Success(t, errors.Join(first.Mkdir("0"), first.Sync(), index.Init(first.Sub("0"))))
	for id := range dirs {
		if tr.start(id); id != "a" {
			tr.change(func(g replication.Group) replication.Group { return g.With(id) })
		}
	}
	t.Cleanup(func() {
		for id := range dirs {
			expect.Success(t, tr.copy(id).Close())
		}
	})
	tr.awaitSync()
	return tr
}

func (t *trial) start(id replication.ID) {
	opts := replication.Options{ID: id, Transport: end{t, id}, Arbiter: end{t, id}, Upstream: t.upstream, Shard: shardOptions}
	if _, isTest := t.TB.(*testing.T); isTest {
		opts.Shard.CommitInterval = 20 * time.Millisecond
	}
	c, err := replication.Open(t.Context(), t.dirs[id](), "0", opts)
	expect.Success(t, err)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.copies[id] = c
	c.Observe(t.group)
}

func (t *trial) copy(id replication.ID) *replication.Copy {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.copies[id]
}

// change starts again if the primary has stored a group meanwhile.
func (t *trial) change(next func(replication.Group) replication.Group) {
	for {
		wanted := next(t.current())
		if stored, _ := t.Swap(t.Context(), wanted); reflect.DeepEqual(stored, wanted) {
			return
		}
	}
}

func (t *trial) await(what string, holds func() bool) {
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("no %s: %+v", what, t.current())
		}
	}
}

func (t *trial) awaitSync() {
	t.await("sync", func() bool {
		g := t.current()
		return len(g.InSync) == len(g.Copies) && g.Successor == "" && t.copy(g.Primary).Read(t.Context(), func(*index.Shard) error { return nil }) == nil &&
			t.current().Version == g.Version // a read also ends once a copy that lags is out of the set
	})
}

func (t *trial) write(actions ...index.Action) ([]index.Result, error) {
	results := make([]index.Result, len(actions))
	return results, t.copy(t.current().Primary).Write(t.Context(), actions, results, replication.ForReplicas)
}

func document(id string, n int) index.Action {
	return index.Action{ID: id, Source: fmt.Appendf(nil, `{"name":"the document %s","n":%d}`, id, n)}
}

func crashingDisks(seed uint64) (map[replication.ID]*crash.Disk, map[replication.ID]func() index.Dir) {
	disks, dirs := map[replication.ID]*crash.Disk{}, map[replication.ID]func() index.Dir{}
	for _, id := range []replication.ID{"a", "b", "c"} {
		disks[id] = crash.New(seed)
		dirs[id] = disks[id].Dir
	}
	return disks, dirs
}

func TestNoAcknowledgedWriteIsLost(t *testing.T) {
	seeds := uint64(3)
	if os.Getenv("TEST_FULL") != "" {
		seeds = 100
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			const writers, ids = 3, 40
			disks, dirs := crashingDisks(seed)
			tr, r := newTrial(t, dirs), rand.New(rand.NewPCG(seed, 1))
			var stop atomic.Bool
			var all sync.WaitGroup
			var acknowledged [writers * ids]index.Result
			for writer := range writers {
				all.Go(func() {
					for n := 0; !stop.Load(); n++ {
						at := writer*ids + n%ids
						action := document(strconv.Itoa(at), n)
						if n%7 == 0 {
							action = index.Action{Verb: index.Delete, ID: action.ID}
						}
						results, err := tr.write(action)
						if err == nil && results[0].Version <= acknowledged[at].Version {
							t.Errorf("document %d has gone from %+v to %+v", at, acknowledged[at], results[0])
						} else if err == nil {
							acknowledged[at] = results[0]
						}
						time.Sleep(200 * time.Microsecond)
					}
				})
			}
			for range 6 {
				victim, heir := tr.current().Copies[r.IntN(3)], tr.current().Copies[r.IntN(3)]
				fault := r.IntN(4)
				switch fault {
				case 0:
					tr.cutOff.Store(victim)
				case 1:
					tr.change(func(g replication.Group) replication.Group { return g.HandOver(heir) })
					tr.change(func(g replication.Group) replication.Group {
						if g.Successor == g.Primary {
							return g.HandOver("")
						}
						return g
					})
				default:
					disks[victim].Schedule(crash.Faults[r.IntN(2)], 1+r.IntN(40))
				}
				time.Sleep(time.Duration(r.IntN(30)) * time.Millisecond)
				if r.IntN(3) > 0 {
					tr.change(func(g replication.Group) replication.Group { g, _ = g.FailOver(heir); return g })
				}
				time.Sleep(time.Duration(r.IntN(30)) * time.Millisecond)
				if tr.cutOff.Store(replication.ID("")); fault > 1 {
					disks[victim].Strike(crash.PowerCut)
					_ = tr.copy(victim).Abandon()
					disks[victim].Repair()
					tr.start(victim)
				}
				if r.IntN(2) == 0 {
					tr.awaitSync()
				}
			}
			stop.Store(true)
			all.Wait()
			tr.awaitSync()
			for at, last := range acknowledged {
				doc, err := tr.copy("a").Shard().Get(strconv.Itoa(at))
				if err == nil && doc.Version < last.Version || err == nil && doc.Version == last.Version && doc.Revision != last.Revision {
					t.Errorf("document %d is %+v, after %+v", at, doc, last)
				}
				for _, id := range []replication.ID{"b", "c"} {
					if other, _ := tr.copy(id).Shard().Get(strconv.Itoa(at)); !reflect.DeepEqual(doc, other) {
						t.Errorf("a has %+v, and %s has %+v", doc, id, other)
					}
				}
				if results, err := tr.write(document(strconv.Itoa(at), 0)); err != nil || results[0].Version <= last.Version {
					t.Errorf("document %d has gone from %+v to %+v: %v", at, last, results[0], err)
				}
			}
		})
	}
}

func TestAReturningReplicaNeedsNoFiles(t *testing.T) {
	_, dirs := crashingDisks(1)
	tr := newTrial(t, dirs)
	before := tr.pieces.Load()
	tr.cutOff.Store(replication.ID("c"))
	for n := range 100 {
		_, err := tr.write(document(strconv.Itoa(n), n))
		expect.Success(t, err)
	}
	if g := tr.current(); g.IsInSync("c") {
		t.Fatalf("writes were acknowledged without a copy that is in sync: %+v", g)
	} else if _, ok := g.FailOver("c"); ok {
		t.Fatal("a copy that is out of sync can be promoted")
	}
	tr.change(func(g replication.Group) replication.Group { g, _ = g.FailOver("b"); return g })
	tr.cutOff.Store(replication.ID(""))
	tr.awaitSync()
	if _, err := tr.copy("c").Shard().Get("99"); err != nil || tr.pieces.Load() != before {
		t.Fatalf("%v, after %d pieces of files", err, tr.pieces.Load()-before)
	}
}

func TestADeposedPrimaryAnswersNothing(t *testing.T) {
	_, dirs := crashingDisks(1)
	tr := newTrial(t, dirs)
	old := tr.copy("a")
	tr.mu.Lock()
	delete(tr.copies, "a") // so that it hears of nothing
	tr.mu.Unlock()
	tr.change(func(g replication.Group) replication.Group { g, _ = g.FailOver("b"); return g })
	_, err := tr.write(document("1", 1))
	expect.Success(t, err)
	if err := old.Read(t.Context(), func(s *index.Shard) error { _, err := s.Get("1"); return err }); !errors.Is(err, replication.ErrNotPrimary) {
		t.Errorf("a read got %v", err)
	}
	if err := old.Write(t.Context(), []index.Action{document("1", 2)}, make([]index.Result, 1), replication.ForReplicas); !errors.Is(err, replication.ErrNotPrimary) {
		t.Errorf("a write got %v", err)
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.copies["a"] = old
}

func TestAHandOverLeavesNoWriteInDoubt(t *testing.T) {
	_, dirs := crashingDisks(1)
	tr := newTrial(t, dirs)
	var stop atomic.Bool
	var all sync.WaitGroup
	for writer := range 4 {
		all.Go(func() {
			for n := 0; !stop.Load(); n++ {
				if _, err := tr.write(document(strconv.Itoa(writer), n)); err != nil && !errors.Is(err, replication.ErrNotPrimary) {
					t.Error(err)
				}
			}
		})
	}
	for _, heir := range slices.Repeat([]replication.ID{"b", "c", "a"}, 3) {
		tr.change(func(g replication.Group) replication.Group { return g.HandOver(heir) })
		tr.await("handover", func() bool { return tr.current().Primary == heir })
		if g := tr.current(); len(g.InSync) != 3 {
			t.Errorf("a copy has left: %+v", g)
		}
		tr.awaitSync()
	}
	stop.Store(true)
	all.Wait()
}

// BenchmarkWrite measures durable writes from eight clients to a primary and a replica, on one disk.
func BenchmarkWrite(b *testing.B) {
	for _, batch := range []int{1, 1000} {
		b.Run(fmt.Sprint("batch-", batch), func(b *testing.B) {
			dirs := map[replication.ID]func() index.Dir{}
			for _, id := range []replication.ID{"a", "b"} {
				dir := index.Folder(b.TempDir())
				dirs[id] = func() index.Dir { return dir }
			}
			tr := newTrial(b, dirs)
			var sent atomic.Int64
			var all sync.WaitGroup
			b.ResetTimer()
			for range 8 {
				all.Go(func() {
					actions := make([]index.Action, batch)
					for n := int(sent.Add(1)); n <= b.N; n = int(sent.Add(1)) {
						for i := range actions {
							actions[i] = document(strconv.Itoa(n*batch+i), i)
						}
						if _, err := tr.write(actions...); err != nil {
							b.Error(err)
						}
					}
				})
			}
			all.Wait()
			b.ReportMetric(float64(b.N*batch)/b.Elapsed().Seconds(), "docs/s")
		})
	}
}
