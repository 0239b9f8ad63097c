package index

import (
	"context"
	"fmt"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// step is an operation on its way into the buffer.
type step struct {
	op Operation
	// action is nil if a primary has numbered the operation already.
	action    *Action
	result    *Result
	condition condition

	place   place
	probe   idProbe
	earlier standing // from before the active buffer
	outcome Outcome
	err     error
}

func (st *step) numbers() mapping.NumberTypes {
	if st.action == nil {
		return nil
	}
	return st.action.Numbers
}

// turnBytes is how much source a writer takes in one turn, for which a refresh may have to wait.
const turnBytes = 128 << 10

// run takes steps in order. Its error is that of the shard or the context, and each step has its own.
func (w *writer) run(steps []step) error {
	for len(steps) > 0 {
		if w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		if err := w.makeRoom(); err != nil {
			return err
		}
		n, old, grown := w.turn(steps)
		if steps = steps[n:]; grown != nil {
			if err := w.grow(old, grown, steps); err != nil {
				return err
			}
		}
		if w.log != nil && n > 1 {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeRoom waits until the buffer has room and the present mapping, and until merges keep up.
func (w *writer) makeRoom() error {
	current := w.opts.Mappings.Current()
	unfit := func() bool {
		return w.active.bytes >= max(w.settings.Load().BufferBytes/2, 1) || w.active.mapping != nil && w.active.mapping != current
	}
	mustSeal := false
	err := w.await(w.ctx, func() bool {
		mustSeal = unfit()
		return w.merges.running < maxMerges
	})
	if err == nil && mustSeal {
		w.sealAside(unfit)
	}
	if err == nil {
		err = w.failed()
	}
	return err
}

// turn takes some steps, and returns how many. It stops at a document that needs a mapping with more fields.
func (w *writer) turn(steps []step) (n int, old, grown *mapping.Mapping) {
	current := w.opts.Mappings.Current()
	w.gate.RLock()
	defer w.gate.RUnlock()
	l, segments := w.beginTurn(current)
	if l.mapping != current { // another writer has begun the buffer while the mapping changed, so it must be sealed first
		steps = nil
	}
	p := w.prepare(steps, l, segments)
	old = p.lane.mapping
	w.publish(p.steps, p.lane, p.bytes)
	return len(p.steps), old, p.grown
}

// prepared is the steps of a turn, whose documents have taken some bytes of a lane.
type prepared struct {
	steps []step
	lane  *lane
	bytes int
	grown *mapping.Mapping // what the step after them needs, if any
}

// beginTurn takes what [writer.prepare] works with. It needs the gate.
func (w *writer) beginTurn(current *mapping.Mapping) (*lane, *Reader) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.active.takeLane(&w.spare, current), w.latest.hold()
}

// prepare is the part of a turn that writers do side by side. It closes segments.
func (w *writer) prepare(steps []step, l *lane, segments *Reader) prepared {
	defer segments.Close()

	var grown *mapping.Mapping
	n, before := 0, l.size()
	for bytes := 0; n < len(steps) && bytes < turnBytes; n++ {
		st := &steps[n]
		if st.op.Kind == IndexOperation {
			if st.place, grown, st.err = l.add(&st.op, st.numbers()); grown != nil {
				break
			}
		}
		if st.op.Kind == IndexOperation && st.action != nil && segments.docs >= MaxDocs {
			st.err = fmt.Errorf("a shard holds at most %d documents", MaxDocs)
		}
		bytes += len(st.op.Source)
	}
	// In a loop of their own, the look-ups wait for memory at the same time.
	for i := range n {
		if st := &steps[i]; st.err == nil && st.op.Kind != NoOperation {
			st.earlier, st.err = w.lookBack(st, segments)
		}
	}
	return prepared{steps[:n], l, l.size() - before, grown}
}

// lookBack finds a document, or its deletion, from before the active buffer.
func (w *writer) lookBack(st *step, segments *Reader) (standing, error) {
	w.idTerm = appendIDTerm(w.idTerm[:0], st.op.ID)
	st.probe = probeOf(w.idTerm)
	if r := w.frozen.find(st.op.ID, st.probe); r != nil {
		return r.standing(), nil
	}
	p, root, err := segments.find(w.idTerm, st.probe)
	if err != nil {
		return standing{}, err
	} else if p == nil {
		return segments.graveyards.find(st.op.ID)
	}
	found := standing{known: true, exists: true}
	err = p.Try(func() { found.stamp = p.stamp(root) })
	return found, err
}

func (r *record) standing() standing { return standing{r.stamp, true, !r.deleted, r.at} }

// publish decides on steps that have been prepared, logs those that take effect, and hands back the lane.
func (w *writer) publish(steps []step, l *lane, bytes int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := w.now()
	b, h := w.active, w.horizon(now, &w.sequence)
	for i := range steps {
		w.loaded += b.records.approach(uint32(steps[i].probe))
	}
	for i := range steps {
		if st := &steps[i]; st.err != nil || !w.decide(st, now, h) {
			b.drop(st.place)
		}
	}
	b.idle, b.bytes = append(b.idle, l), b.bytes+bytes+recordBytes*len(steps)
	if len(w.logged) > 0 {
		if b.written = true; (steps[0].action != nil || w.relays) && w.opts.Numbered != nil {
			w.opts.Numbered(w.logged)
		}
		w.noteWrites()
	}
	clear(w.logged)
	w.logged = w.logged[:0]
}

// decide numbers and logs a step unless it conflicts, and reports whether it is now the latest of its id.
func (w *writer) decide(st *step, at instant, h horizon) bool {
	op, now := &st.op, st.earlier
	old := w.active.find(op.ID, st.probe)
	if old != nil {
		now = old.standing()
	}
	if !now.exists && h.hides(now.deletedAt, now.SeqNo) {
		now = standing{}
	}
	if st.action != nil {
		if op.Version, st.err = st.condition.judge(op.ID, now); st.err != nil {
			return false
		}
		op.SeqNo, op.PrimaryTerm = w.sequence.max()+1, w.term
		st.outcome = outcomeOf(op, now.exists)
	} else if w.sequence.has(op.SeqNo) {
		return false
	}
	w.sequence.add(op.SeqNo)
	w.term, w.logged = max(w.term, op.PrimaryTerm), append(w.logged, *op)
	if op.Kind == NoOperation || now.known && now.SeqNo > op.SeqNo {
		return false
	}
	if st.place.setStamp(stampOf(op)); op.Kind == DeleteOperation {
		w.active.deletes++
		w.active.bytes += len(op.ID) + len(op.Routing) // which no lane counts
	}
	w.active.put(old, st.probe, record{op.ID, stampOf(op), at, op.Kind == DeleteOperation, st.earlier.exists, op.Routing, st.place})
	return true
}

func outcomeOf(op *Operation, existed bool) Outcome {
	switch deletes := op.Kind == DeleteOperation; {
	case deletes && existed:
		return Deleted
	case deletes:
		return NotFound
	case existed:
		return Updated
	}
	return Created
}

// noteWrites logs what has been decided, and sets the alarms.
func (w *writer) noteWrites() {
	if w.replaying {
		return
	}
	w.alarms.refresh.set(w.settings.Load().RefreshInterval)
	w.planCommit()
	if w.log == nil {
		return
	}
	if w.log.Append(w.logged); w.log.Size(w.generation.Load()) > w.settings.Load().TranslogBytes {
		w.alarms.commit.hurry()
	}
	if w.settings.Load().Async {
		w.alarms.sync.set(w.settings.Load().SyncInterval)
	}
}
