package shardsmith

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// Result is what a write has done.
type Result struct {
	// ID is the document's id, which may have been generated.
	ID      string
	Outcome Outcome
	// Version counts the document's writes, unless it is external.
	Version  int64
	Revision Revision
	// Source is the document after an update.
	Source JSON
	// Err is why the write has [Failed].
	Err error
}

// Put adds a document, or replaces the one with its id. An empty id is replaced by a generated one.
// When Put returns, the write is on disk and [Index.Get] finds it. Searches do after the next refresh.
//
// It takes [Routing], [IfRevision] or an [ExternalVersion], and [Refresh] or [WaitForRefresh].
func (ix *Index) Put(ctx context.Context, id string, doc any, opts ...Option) (Result, error) {
	return ix.write(ctx, index.Put, id, doc, opts)
}

// Create is [Index.Put], but fails with a [*ConflictError] if a document has the id.
func (ix *Index) Create(ctx context.Context, id string, doc any, opts ...Option) (Result, error) {
	return ix.write(ctx, index.Create, id, doc, opts)
}

// Update changes a document in one step. change is a [Script], or else a partial document that is merged into it.
// Without an [Upsert], a missing document is [ErrNotFound].
//
// It takes [Routing], [IfRevision], [RetryOnConflict], the upserts, [AlwaysWrite], and [Refresh] or [WaitForRefresh].
func (ix *Index) Update(ctx context.Context, id string, change any, opts ...Option) (Result, error) {
	return ix.write(ctx, index.Update, id, change, opts)
}

// Delete removes a document. If there is none, the outcome is [NotFound]. It takes the options of [Index.Put].
func (ix *Index) Delete(ctx context.Context, id string, opts ...Option) (Result, error) {
	return ix.write(ctx, index.Delete, id, nil, opts)
}

// single is the memory of one write.
type single struct {
	encoder
	actions [1]index.Action
	results [1]index.Result
}

var singles = sync.Pool{New: func() any { return new(single) }}

func (ix *Index) write(ctx context.Context, verb index.Verb, id string, doc any, opts []Option) (Result, error) {
	w := singles.Get().(*single)
	w.actions[0].Verb, w.actions[0].ID = verb, id
	err := ix.writeSingle(ctx, w, doc, opts)
	if w.results[0].Outcome == Failed && w.results[0].Err == nil {
		w.results[0].Err = err
	}
	result := resultOf(w.actions[0].ID, &w.results[0])
	w.reset()
	w.actions[0], w.results[0] = index.Action{}, index.Result{}
	singles.Put(w)
	if result.Err != nil {
		return result, result.Err
	}
	return result, err
}

func (ix *Index) writeSingle(ctx context.Context, w *single, doc any, opts []Option) (err error) {
	defer fault.Contain(&err, "the write")
	if err := ix.checkWritable(ctx); err != nil {
		return err
	}
	a := &w.actions[0]
	c, err := choose(verbs[a.Verb].name, verbs[a.Verb].options|anyRefresh, opts)
	if err != nil {
		return err
	}
	if err := w.complete(a, doc, &c, false); err != nil {
		return err
	}
	var number int
	if number, a.Routing, err = ix.place(a.ID, a.Routing, c.has(routingKey)); err != nil {
		return err
	}
	return writeShard(ctx, ix.shards[number], w.actions[:], w.results[:], c.given)
}

func (ix *Index) checkWritable(ctx context.Context) error {
	if err := ix.check(ctx); err != nil {
		return err
	}
	return ix.unwritable
}

// complete fills in an action that has its verb and id.
func (e *encoder) complete(a *index.Action, doc any, c *choices, copied bool) (err error) {
	a.Routing, a.Version, a.Retries = c.routing, c.version, c.retries
	switch {
	case c.has(ifRevision):
		a.If = new(c.revision)
	case c.has(external):
		a.Versioning = index.External
	case c.has(externalGTE):
		a.Versioning = index.ExternalGTE
	}
	switch {
	case a.ID == "" && (a.Verb == index.Update || a.Verb == index.Delete || c.has(anyVersion)):
		return errEmptyID
	case a.ID == "":
		a.ID = string(index.AppendNewID(make([]byte, 0, 32)))
	}
	switch a.Verb {
	case index.Update:
		a.Change, err = e.change(doc, c, copied)
	case index.Put, index.Create:
		a.Source, err = e.encode(doc, copied)
	}
	a.Numbers = e.numbers.found
	return err
}

var errEmptyID = errors.New("the id is empty")

func (e *encoder) change(doc any, c *choices, copied bool) (r *update.Request, err error) {
	r = &update.Request{DocAsUpsert: c.has(docAsUpsert), ScriptedUpsert: c.has(scriptedUpsert), AlwaysWrite: c.has(alwaysWrite)}
	switch doc := doc.(type) {
	case Script:
		r.Script = &doc
	case *Script:
		r.Script = doc
	default:
		r.Doc, err = e.encode(doc, copied)
	}
	if err == nil && c.has(upsert|scriptedUpsert) {
		r.Upsert, err = e.encode(c.upsert, copied)
	}
	return r, err
}

// place returns a document's shard and its stored routing. The routing that is given is that, or a key.
func (ix *Index) place(id, routing string, isKey bool) (shard int, stored string, err error) {
	defer fault.Contain(&err, "the routing strategy")
	if isKey {
		if value := ix.catalog.strategy.Routing([]byte(id), []byte(routing)); string(value) != routing {
			routing = string(value)
		}
	}
	switch {
	case routing == "" && ix.catalog.Current().RequiresRouting():
		return 0, "", fmt.Errorf("[%s]: the mapping requires _routing: give the option Routing", id)
	case len(ix.shards) == 1:
		return 0, routing, nil
	}
	return ix.table.Shard(bytesOf(id), bytesOf(routing)), routing, nil
}

// writeShard carries out actions, and then the refresh that the options ask for.
func writeShard(ctx context.Context, s *index.Shard, actions []index.Action, results []index.Result, given optionKind) error {
	if err := s.Write(ctx, actions, results); err != nil {
		return err
	}
	return showWrites(ctx, s, given)
}

func showWrites(ctx context.Context, s *index.Shard, given optionKind) (err error) {
	switch given & anyRefresh {
	case refreshNow:
		err = s.Refresh(ctx)
	case refreshLater:
		err = s.AwaitRefresh(ctx)
	}
	if err != nil {
		return fmt.Errorf("the writing is done, but not the refresh: %w", err)
	}
	return nil
}

func resultOf(id string, r *index.Result) Result {
	result := Result{ID: id, Outcome: r.Outcome, Version: r.Version, Revision: r.Revision, Source: r.Source, Err: r.Err}
	if r.Err != nil && errors.Is(r.Err, mapping.ErrMetadataName) {
		result.Err = fmt.Errorf(`%w: the id, routing and version are arguments of the write, so rename the member, or leave it out with the tag json:"-"`, r.Err)
	}
	return result
}
