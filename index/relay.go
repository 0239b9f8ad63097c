package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// This file has the shard of one index follow that of another, under the same sequence numbers.

// AwaitDurable waits until the shard has all operations up to a sequence number so that they outlast a loss of power,
// and returns the highest of which that holds.
func (s *Shard) AwaitDurable(ctx context.Context, seqNo int64) (int64, error) {
	s.settling.Add(1)
	defer s.settling.Add(-1)
	err := s.await(ctx, func() bool { return s.settled.Load() >= seqNo })
	settled := s.settled.Load()
	if err == nil && s.log != nil && s.settings.Load().Async {
		err = s.change(context.WithoutCancel(ctx), s.sync)
	}
	return settled, err
}

// Changes returns the operations from one sequence number to another, in order and without a gap, or as many of the
// first as fit some bytes, but at least one. They belong to the caller. It fails with [ErrHistoryGone] if it lacks the first.
// Unlike [Shard.History], it also has those that were parsed by an earlier mapping, if [Options.Wanted] has kept them.
func (s *Shard) Changes(ctx context.Context, from, until int64, bytes int) (ops []Operation, err error) {
	err = s.call(ctx, func() error {
		if s.log == nil {
			return ErrHistoryGone
		}
		g := gathering{from: from, ops: make([]Operation, until-from+1), bytes: bytes}
		for batch, err := range s.log.Read(0, from) {
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return err
			}
			if g.add(batch); g.found == len(g.ops) {
				break
			}
		}
		if ops = g.ops; g.found < len(ops) {
			ops = ops[:slices.IndexFunc(ops, isMissing)]
		}
		if len(ops) == 0 {
			return ErrHistoryGone
		}
		return nil
	})
	return ops, err
}

// gathering puts operations in order, which the translog of a former replica has in any.
type gathering struct {
	from  int64
	ops   []Operation
	found int
	bytes int    // that are left
	room  []byte // for sources
}

func isMissing(op Operation) bool { return op.PrimaryTerm == 0 }

func sizeOf(op *Operation) int { return len(op.ID) + len(op.Routing) + len(op.Source) }

func (g *gathering) add(batch []Operation) {
	for i, op := range batch {
		at := op.SeqNo - g.from
		if at >= int64(len(g.ops)) || !isMissing(g.ops[at]) {
			continue
		}
		if len(op.Source) > len(g.room) {
			size := 0
			for _, later := range batch[i:] {
				size += len(later.Source)
			}
			g.room = make([]byte, size)
		}
		n := copy(g.room, op.Source)
		op.Source, g.room = g.room[:n:n], g.room[n:]
		g.ops[at], g.found, g.bytes = op, g.found+1, g.bytes-sizeOf(&op)
		for last := len(g.ops) - 1; g.bytes < 0 && last > 0; last-- {
			if !isMissing(g.ops[last]) {
				g.found, g.bytes = g.found-1, g.bytes+sizeOf(&g.ops[last])
			}
			g.ops = g.ops[:last]
		}
	}
}

// Relay carries out, in its own primary term, the [Shard.Changes] of another shard, which go on from its own last operation.
// It returns when they are durable. If it fails, it has taken some of the first. It never grows the mapping, but fails
// with [ErrUnfit]. No other call may write meanwhile.
func (s *Shard) Relay(ctx context.Context, ops []Operation) error {
	return s.change(ctx, func() error {
		s.relaying.Lock()
		defer s.relaying.Unlock()
		s.mu.Lock()
		next, term := s.sequence.max()+1, s.term
		s.mu.Unlock()
		for i := range ops {
			if op := &ops[i]; op.SeqNo != next+int64(i) || op.Kind > NoOperation || op.ID == "" && op.Kind != NoOperation {
				return invalid("operation %d lacks its kind or id, or is not the next, which is %d", op.SeqNo, next+int64(i))
			}
		}
		crew := make([]*writer, turnsAtOnce*runtime.GOMAXPROCS(0))
		for i := range crew {
			crew[i] = s.newWriter(ctx)
			crew[i].relays = true
			defer crew[i].recycle()
		}
		var err error
		for len(ops) > 0 && err == nil {
			busy := 0
			for ; busy < len(crew) && len(ops) > 0; busy++ {
				ops = crew[busy].planTurn(ops, term)
			}
			if err = cmp.Or(context.Cause(ctx), crew[0].makeRoom()); err == nil {
				err = s.relayTurns(crew[:busy])
			}
		}
		return cmp.Or(s.settle(), err)
	})
}

// planTurn makes steps of as many operations as one turn takes, and returns the others.
func (w *writer) planTurn(ops []Operation, term int64) []Operation {
	w.forget()
	for bytes := 0; len(ops) > 0 && bytes < turnBytes && len(w.steps) < groupActions; ops = ops[1:] {
		op := ops[0]
		op.PrimaryTerm, bytes = term, bytes+len(op.Source)
		w.steps = append(w.steps, step{op: op})
	}
	return ops
}

// turnsAtOnce is how many turns each core takes before all have to meet, and to let a refresh pass.
const turnsAtOnce = 6

// relayTurns has each core prepare the next turn of some writers, and publish it after the one before, up to the first step that fails.
func (s *Shard) relayTurns(crew []*writer) error {
	current := s.opts.Mappings.Current()
	s.gate.RLock()
	defer s.gate.RUnlock()
	batons := make([]chan error, len(crew)+1) // each gets the failure so far
	for i := range batons {
		batons[i] = make(chan error, 1)
	}
	batons[0] <- nil
	var next atomic.Int64
	broken := parallel.SideBySide(min(len(crew), runtime.GOMAXPROCS(0)), func(int) (err error) {
		for i := next.Add(1) - 1; i < int64(len(crew)) && err == nil; i = next.Add(1) - 1 {
			if crew[i].relayTurn(current, batons[i], batons[i+1]); s.log != nil {
				err = s.log.Flush(s.log.Append(nil))
			}
		}
		return err
	})
	if broken != nil { // the disk has failed, or a panic has left documents in a lane that nothing would drop
		return s.fail(broken)
	}
	return <-batons[len(crew)]
}

func (w *writer) relayTurn(current *mapping.Mapping, before <-chan error, after chan<- error) {
	passed := ErrFailed
	defer func() { after <- passed }()
	l, segments := w.beginTurn(current)
	p := w.prepare(w.steps, l, segments)
	if p.grown != nil {
		w.steps[len(p.steps)].err = errors.New("it has a field that is not mapped")
	}
	failure := <-before
	for i := range w.steps {
		if st := &w.steps[i]; failure != nil {
			st.err = failure
		} else if st.err != nil {
			failure = fmt.Errorf("operation %d, document %q: %w: %w", st.op.SeqNo, st.op.ID, ErrUnfit, st.err)
		}
	}
	w.publish(p.steps, p.lane, p.bytes)
	passed = failure
}
