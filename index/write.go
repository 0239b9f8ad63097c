package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// Write carries out actions in order, and gives each its result, for which results has room. It returns when they
// are durable. An action that fails does not hinder the others. If Write itself fails, every result has an
// error that says so, or is that of a durable action. After [ErrFailed], an action may have taken effect even so.
func (s *Shard) Write(ctx context.Context, actions []Action, results []Result) error {
	results = results[:len(actions)]
	clear(results)
	err := s.change(ctx, func() error {
		w := s.newWriter(ctx)
		defer w.recycle()
		var err error
		for done := 0; done < len(actions) && err == nil; {
			done += w.planGroup(actions[done:], results[done:])
			err = w.carryOut()
		}
		if unsettled := s.settle(); unsettled != nil {
			clear(results)
			return unsettled
		}
		return err
	})
	for i := 0; err != nil && i < len(results); i++ {
		if results[i].Outcome == Failed && results[i].Err == nil {
			results[i].Err = err
		}
	}
	return err
}

// settle waits until the writes so far are as safe as the settings ask. Even an answer that
// has written nothing may rest on them.
func (s *Shard) settle() error {
	s.mu.Lock()
	checkpoint := s.sequence.Checkpoint
	s.mu.Unlock()
	if err := s.secure(); err != nil {
		return err
	}
	for was := s.settled.Load(); was < checkpoint && !s.settled.CompareAndSwap(was, checkpoint); {
		was = s.settled.Load()
	}
	if s.settling.Load() > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.announce()
	}
	return nil
}

func (s *Shard) secure() error {
	switch {
	case s.log == nil:
		return nil
	case s.settings.Load().Async:
		return s.flush()
	}
	return s.sync()
}

func (s *Shard) flush() error { return s.fail(s.log.Flush(s.log.Append(nil))) }
func (s *Shard) sync() error  { return s.fail(s.log.Sync(s.log.Append(nil))) }

// writer is one call's way into a shard.
type writer struct {
	*Shard
	ctx       context.Context
	replaying bool // the operations come from the translog
	relays    bool // they come from another index
	steps     []step
	logged    []Operation
	loaded    uint64 // see [records.approach]
	idTerm    []byte
	updated   map[string]bool // for each id of a group, whether an update has it
}

var writers = sync.Pool{New: func() any { return &writer{updated: map[string]bool{}} }}

func (s *Shard) newWriter(ctx context.Context) *writer {
	w := writers.Get().(*writer)
	w.Shard, w.ctx = s, ctx
	return w
}

func (w *writer) recycle() {
	w.forget()
	w.Shard, w.ctx, w.replaying, w.relays = nil, nil, false, false
	writers.Put(w)
}

func (w *writer) forget() {
	clear(w.steps)
	w.steps = w.steps[:0]
}

// The limits of a group of actions.
const groupActions, groupUpdates, groupUpdateBytes = 1024, 64, 1 << 20

// group returns how many actions can be planned at once. An update reads its document then, so no other may have its id.
func (w *writer) group(actions []Action) int {
	actions = actions[:min(len(actions), groupActions)]
	if len(actions) == 1 || !slices.ContainsFunc(actions, func(a Action) bool { return a.Verb == Update }) {
		return len(actions)
	}
	defer clear(w.updated)
	for i := range actions[:min(len(actions), groupUpdates)] {
		a := &actions[i]
		if updated, seen := w.updated[a.ID]; updated || seen && a.Verb == Update {
			return i
		}
		w.updated[a.ID] = a.Verb == Update
	}
	return min(len(actions), groupUpdates)
}

// planGroup plans the first of some actions, and returns how many. Each update holds its document from then on.
func (w *writer) planGroup(actions []Action, results []Result) (n int) {
	w.forget()
	for most, held := w.group(actions), 0; n < most && held < groupUpdateBytes; n++ {
		planned := len(w.steps)
		if w.plan(&actions[n], &results[n]); actions[n].Verb == Update && len(w.steps) > planned {
			held += len(w.steps[planned].op.Source)
		}
	}
	return n
}

// carryOut runs a group, and then again the updates that another write has overtaken.
func (w *writer) carryOut() error {
	for attempt := 0; len(w.steps) > 0; attempt++ {
		err := w.run(w.steps)
		var again []step
		for i := range w.steps {
			if st := &w.steps[i]; st.action.Retries > attempt && errors.Is(st.err, ErrConflict) {
				again = append(again, *st)
			} else {
				st.report()
			}
		}
		if w.forget(); err != nil {
			return err
		}
		for _, st := range again {
			w.plan(st.action, st.result)
		}
	}
	return nil
}

// plan adds the step of an action, or else gives it its result.
func (w *writer) plan(a *Action, result *Result) {
	if result.Err = a.Validate(); result.Err != nil {
		return
	}
	st := step{
		action: a, result: result, op: Operation{Kind: IndexOperation, ID: a.ID, Routing: a.Routing, Source: a.Source},
		condition: condition{a.Verb == Create, a.If, a.Versioning, a.Version},
	}
	switch a.Verb {
	case Delete:
		st.op.Kind = DeleteOperation
	case Update:
		if result.Err = w.planUpdate(&st); result.Err != nil || result.Outcome == Unchanged {
			return
		}
	}
	w.steps = append(w.steps, st)
}

// planUpdate makes an update a write that requires the document to be as it was read.
func (w *writer) planUpdate(st *step) error {
	a := st.action
	doc, err := w.get(a.ID)
	exists := err == nil
	switch {
	case !exists && !errors.Is(err, ErrNotFound):
		return err
	case exists && doc.Source == nil:
		return &fault.Error{Type: "document_source_missing_exception", Reason: fmt.Sprintf("[%s]: an update needs _source, which the mapping disables", a.ID)}
	case exists && w.opts.Mappings.Current().FiltersSource():
		return &fault.Error{Type: fault.IllegalArgument, Reason: fmt.Sprintf(
			"[%s]: an update would lose what the mapping's _source includes or excludes leave out: index the whole document instead", a.ID)}
	case exists && a.If != nil:
		if _, err := st.condition.judge(a.ID, standing{stamp{doc.Version, doc.Revision}, true, true, 0}); err != nil {
			return err
		}
	}
	if st.condition = (condition{absent: !exists}); exists {
		st.condition.revision, st.op.Routing = &doc.Revision, doc.Routing
	}
	target := update.Target{Index: w.opts.Index, ID: a.ID, Routing: st.op.Routing, Version: doc.Version, Source: doc.Source}
	if w.opts.TypedScripts && a.Change.Script != nil {
		target.IsFloat = w.opts.Mappings.Current().IsFloat
	}
	verdict, source, failure := a.Change.Apply(w.ctx, target)
	switch {
	case failure != nil:
		return failure
	case verdict == update.Missing:
		return fmt.Errorf("[%s]: %w", a.ID, ErrNotFound)
	case verdict == update.Keep:
		*st.result = Result{Outcome: Unchanged, Version: doc.Version, Revision: doc.Revision}
		if !a.OmitSource {
			st.result.Source = doc.Source
		}
	case verdict == update.Delete:
		st.op.Kind = DeleteOperation
	case len(source) > MaxSourceBytes:
		return tooLarge(source)
	case !exists:
		st.op.Source = bytes.Clone(source) // an upsert is the action's, and the result outlives that
	default:
		st.op.Source = source
	}
	return nil
}

// report gives the step's action its result, if it has come that far.
func (st *step) report() {
	if *st.result = (Result{Outcome: st.outcome, Err: st.err}); st.outcome == Failed {
		return
	}
	st.result.Version, st.result.Revision = st.op.Version, Revision{st.op.SeqNo, st.op.PrimaryTerm}
	if st.action.Verb == Update && !st.action.OmitSource {
		st.result.Source = st.op.Source
	}
}
