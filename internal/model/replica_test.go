package model_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/model"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/query/search"
)

const replicaIDs = 9

// group is what the copies of a shard share.
type group struct {
	*rapid.T
	choose  func(int) int
	config  *mapping.Config
	mapping atomic.Pointer[mapping.Mapping]
	open    []*member
}

func (g *group) Current() *mapping.Mapping { return g.mapping.Load() }

func (g *group) CompareAndSwap(_ context.Context, old, next *mapping.Mapping) error {
	g.mapping.CompareAndSwap(old, next)
	return nil
}

// checkGroups runs a property with simulated time, and gives it an empty primary.
func checkGroups(t *testing.T, property func(g *group, primary *member)) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			parsed, err := mapping.ParseConfig([]byte(config), mapping.Options{})
			must(t, err)
			g := &group{T: t, choose: choose(t), config: parsed}
			g.mapping.Store(parsed.Mapping)
			defer func() {
				for _, m := range g.open {
					_ = m.Close()
				}
			}()
			property(g, g.empty())
		})
	})
}

// member is one copy of the shard.
type member struct {
	*index.Shard
	g   *group
	dir vfs.Dir
	// states has what the shard should be before any operation, and after each.
	states []*model.Shard
}

func (g *group) empty() *member {
	dir := vfs.Memory()
	must(g, index.Init(dir))
	return g.join(dir, model.NewShard())
}

func (g *group) join(dir vfs.Dir, states ...*model.Shard) *member {
	m := &member{g: g, dir: dir, states: slices.Clone(states)}
	m.start()
	g.open = append(g.open, m)
	return m
}

func (m *member) start() {
	settings := index.Settings{MergePolicy: merge.Tiered{SegmentsPerTier: 3}, BufferBytes: []int{0, 1}[m.g.choose(2)]}
	shard, err := index.Open(ctx, m.dir, index.Options{Mappings: m.g, Replicated: true, Settings: settings})
	must(m.g, err)
	m.Shard = shard
}

func (m *member) want() *model.Shard { return m.states[len(m.states)-1] }

// crash goes on from the files as they are at one moment.
func (m *member) crash() {
	m.dir = m.copyFiles()
	must(m.g, m.Close())
	m.start()
}

func (m *member) copyFiles() vfs.Dir {
	synctest.Wait()
	names, err := m.dir.List()
	must(m.g, err)
	dir := vfs.Memory()
	for _, name := range names {
		data, err := vfs.ReadFile(m.dir, name)
		must(m.g, errors.Join(err, vfs.WriteFile(dir, name, vfs.Bytes(data))))
	}
	return dir
}

// disturb may do something that changes no document.
func (m *member) disturb() {
	switch m.g.choose(10) {
	case 1, 2, 3:
		must(m.g, m.Refresh(ctx))
	case 4:
		must(m.g, m.Commit(ctx))
	case 5:
		must(m.g, m.ForceMerge(ctx, merge.Down(1)))
	case 6:
		must(m.g, m.Close())
		m.start()
	case 7:
		m.crash()
	}
}

// lead takes some batches of writes as the primary.
func (m *member) lead() {
	for range 1 + m.g.choose(12) {
		now := m.want().Clone()
		generator := model.Generator{Choose: m.g.choose, IDs: replicaIDs, Shard: func(string, string) *model.Shard { return now }}
		actions := make([]index.Action, 1+m.g.choose(8))
		got, want := make([]index.Result, len(actions)), make([]index.Result, len(actions))
		for i := range actions {
			actions[i] = generator.Action()
			if want[i] = now.Write(actions[i]); now.Last.SeqNo > m.want().Last.SeqNo {
				m.states = append(m.states, now.Clone())
			}
		}
		must(m.g, m.Write(ctx, actions, got))
		checkResults(m.g, actions, got, want)
		m.disturb()
	}
}

// history returns the operations from a sequence number on, in order and once each. There must be no gap.
func (m *member) history(from int64) (all []index.Operation) {
	for ops, err := range m.History(from) {
		must(m.g, err)
		for _, op := range ops {
			op.ID, op.Routing, op.Source = strings.Clone(op.ID), strings.Clone(op.Routing), bytes.Clone(op.Source)
			all = append(all, op)
		}
	}
	slices.SortFunc(all, func(a, b index.Operation) int { return cmp.Compare(a.SeqNo, b.SeqNo) })
	for i, op := range all {
		if op.SeqNo != from+int64(i) {
			m.g.Fatalf("the history from %d has %d in place %d", from, op.SeqNo, i)
		}
	}
	if last := m.Stats().MaxSeqNo; int64(len(all)) != last+1-from {
		m.g.Fatalf("the history from %d to %d has %d operations", from, last, len(all))
	}
	return all
}

// follow takes operations as a replica: shuffled, some twice, several calls at once, and with pauses that outlast remembered deletes if slow.
func (m *member) follow(ops []index.Operation, slow bool) {
	checkpoint, highest := m.Stats().LocalCheckpoint, m.Stats().MaxSeqNo
	ops = slices.Clone(ops)
	for _, op := range ops {
		if m.g.choose(5) == 1 {
			ops = append(ops, op)
		}
	}
	for i := range ops {
		j := i + m.g.choose(len(ops)-i)
		ops[i], ops[j] = ops[j], ops[i]
	}
	taken := map[int64]bool{}
	for batch := range slices.Chunk(ops, 1+m.g.choose(6)) {
		var calls errgroup.Group
		for part := range slices.Chunk(batch, []int{6, 2}[m.g.choose(2)]) {
			calls.Go(func() error { return m.Apply(ctx, part) })
		}
		if m.g.choose(4) == 1 {
			calls.Go(func() error { return m.Commit(ctx) })
		}
		must(m.g, calls.Wait())
		for _, op := range batch {
			taken[op.SeqNo], highest = true, max(highest, op.SeqNo)
		}
		for taken[checkpoint+1] {
			checkpoint++
		}
		if m.disturb(); slow && m.g.choose(4) == 1 {
			time.Sleep(2 * model.RememberDeletes)
		}
		if stats := m.Stats(); stats.LocalCheckpoint != checkpoint || stats.MaxSeqNo != highest {
			m.g.Fatalf("got %+v, want the checkpoint %d of %d", stats, checkpoint, highest)
		}
	}
}

func (m *member) check(what string) {
	want := m.want()
	if stats := m.Stats(); stats.LocalCheckpoint != want.Last.SeqNo || stats.MaxSeqNo != want.Last.SeqNo || stats.MergeError != nil {
		m.g.Fatalf("%s: got %+v, want all up to %d", what, stats, want.Last.SeqNo)
	}
	for n := range replicaIDs {
		doc, err := m.Get(model.ID(n))
		checkGet(m.g, want, model.ID(n), doc, err)
	}
	must(m.g, m.Refresh(ctx))
	checkSearches(m.g, what, m, documents(want))
}

func (m *member) Search(ctx context.Context, request any, _ ...shardsmith.Option) (*search.Response, error) {
	reader, err := m.Reader()
	must(m.g, err)
	defer reader.Close()
	config := *m.g.config
	config.Mapping = m.g.Current()
	return search.Search(ctx, request.(*search.Request), &search.Index{Config: &config, Shards: [][]search.View{reader.Views()}})
}

// takeOver makes the member the primary, and has its writes show that it knows all versions, also those of deletes.
func (m *member) takeOver() {
	promoted := m.want().Clone()
	promoted.Last.PrimaryTerm++
	m.states[len(m.states)-1] = promoted
	must(m.g, m.Promote(ctx, promoted.Last.PrimaryTerm))
	m.disturb()
	m.lead()
	m.check("the new primary")
}

func TestAReplicaEndsLikeItsPrimary(t *testing.T) {
	checkGroups(t, func(g *group, primary *member) {
		replica, slow := g.empty(), g.choose(2) == 1
		primary.lead()
		replica.follow(primary.history(0), slow)
		replica.states = primary.states
		replica.check("the replica")
		if got, want := model.Encode(replica.history(0)), model.Encode(primary.history(0)); !bytes.Equal(got, want) {
			g.Fatalf("the replica's history is\n%s, want\n%s", got, want)
		}
		if !slow {
			replica.takeOver()
		}
	})
}

func TestPromotionFillsTheGaps(t *testing.T) {
	checkGroups(t, func(g *group, primary *member) {
		primary.lead()
		ops := slices.DeleteFunc(primary.history(0), func(index.Operation) bool { return g.choose(4) == 1 })
		replica, third, want := g.empty(), g.empty(), model.NewShard()
		replica.follow(ops, false)
		for _, op := range ops {
			want.Last.SeqNo = op.SeqNo
			delete(want.Docs, op.ID)
			if doc, exists := primary.states[op.SeqNo+1].Docs[op.ID]; exists {
				want.Docs[op.ID] = doc
			}
		}
		must(g, replica.Promote(ctx, 2))
		replica.disturb()
		third.follow(replica.history(0), true)
		replica.states, third.states = []*model.Shard{want}, []*model.Shard{want}
		replica.check("the new primary")
		third.check("its replica")
		if term := replica.Stats().PrimaryTerm; term != 2 || replica.Promote(ctx, 1) == nil {
			g.Fatalf("the primary term is %d, or can go back", term)
		}
	})
}

func TestACopyCatchesUp(t *testing.T) {
	checkGroups(t, func(g *group, primary *member) {
		primary.lead()
		reader, err := primary.Latest(ctx)
		must(g, err)
		defer reader.Close()
		from, states := reader.MaxSeqNo()+1, primary.states
		primary.Acknowledge(from-1, from)
		primary.lead()

		files, err := reader.Copy()
		must(g, err)
		dir := vfs.Memory()
		for _, f := range files {
			must(g, vfs.WriteFile(dir, f.Name, func(w io.Writer) error {
				_, err := f.WriteTo(w)
				return err
			}))
		}
		replica := g.join(dir, states...)
		replica.check("the copy")
		for _, err := range replica.History(0) {
			if from > 0 && !errors.Is(err, index.ErrHistoryGone) {
				g.Fatalf("a copy has history from before it: %v", err)
			}
		}
		replica.follow(primary.history(from), false)
		replica.states = primary.states
		replica.check("the copy that has caught up")
		replica.history(from)
		replica.takeOver()
	})
}

func TestRollingBackLeavesAPrefix(t *testing.T) {
	checkGroups(t, func(g *group, primary *member) {
		m, checkpoint := primary, int64(-1)
		if g.choose(2) == 1 {
			m = g.empty()
		}
		between := func() int64 { return checkpoint + int64(g.choose(int(m.want().Last.SeqNo-checkpoint)+1)) }
		for range 2 {
			for range 1 + g.choose(2) {
				if primary.lead(); m != primary {
					m.follow(primary.history(m.want().Last.SeqNo+1), false)
					m.states = primary.states
				}
				checkpoint = between()
				m.Acknowledge(checkpoint, checkpoint+1)
				m.disturb()
			}
			target, term := between(), m.Stats().PrimaryTerm
			m.Acknowledge(checkpoint, checkpoint+1) // a crash may have lost it
			must(g, m.Close())
			if index.RollBack(m.dir, checkpoint-1) == nil {
				g.Fatalf("rolled back below the global checkpoint, %d", checkpoint)
			}
			must(g, index.RollBack(m.dir, target))
			m.start()
			m.states = append(m.states[:target+1:target+1], m.states[target+1].Clone())
			m.want().Last.PrimaryTerm = term
			m.disturb()
			m.check("after a rollback")
			m.history(checkpoint + 1)
			m.takeOver()
			primary = m
		}
	})
}
