// Package update answers: what does an update make of a document?
package update

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/query"
)

// Request is an update. It has either Doc or Script.
type Request struct {
	// Doc is a JSON object that is merged into the document: objects member by member, and all else by replacing.
	Doc    []byte
	Script *query.Script
	// Upsert is the JSON object that is indexed if there is no document.
	Upsert []byte
	// DocAsUpsert takes Doc for Upsert, and ScriptedUpsert runs Script on Upsert first.
	DocAsUpsert, ScriptedUpsert bool
	// AlwaysWrite writes even a Doc that changes nothing. It is the opposite of detect_noop.
	AlwaysWrite bool
}

// Target is the document that an update is for.
type Target struct {
	Index, ID, Routing string
	Version            int64
	// Source is nil if there is no such document.
	Source []byte
	// IsFloat, unless nil, tells the fields whose integers a script sees as doubles. A server has none.
	IsFloat func(path string) bool
}

// Verdict is what is to be done with the document.
type Verdict uint8

// The verdicts.
const (
	Write Verdict = iota
	Delete
	// Keep leaves the document, or its absence, as it is.
	Keep
	// Missing says that there is neither a document nor an upsert.
	Missing
)

// invalid is the server's name for the error of a request whose parts do not fit together.
const invalid = "action_request_validation_exception"

// Validate says, with a *search.Error, what is wrong with the request whatever the document. As on the
// server, a script is compiled only when it is run, so its faults do not hinder a plain upsert.
func (r *Request) Validate() (err error) {
	defer fault.Catch(&err)
	m := newMerger()
	defer m.release()
	r.check(&m.change)
	return nil
}

// check raises what Validate returns, and leaves Doc on the tape.
func (r *Request) check(tape *jsonscan.Tape) {
	switch {
	case r == nil || r.Doc == nil && r.Script == nil:
		fault.Refuse(invalid, "script or doc is missing")
	case r.Script != nil && r.Script.ID != "":
		fault.Refuse(fault.IllegalArgument, "[%s] names a stored script, which needs a server", r.Script.ID)
	case r.Doc != nil && r.Script != nil:
		fault.Refuse(invalid, "can't provide both script and doc")
	case r.Doc == nil && r.DocAsUpsert:
		fault.Refuse(invalid, "doc must be specified if doc_as_upsert is enabled")
	}
	if r.Upsert != nil {
		scanObject(tape, r.Upsert, "upsert")
	}
	if r.Doc != nil {
		scanObject(tape, r.Doc, "doc")
	}
}

func scanObject(tape *jsonscan.Tape, text []byte, name string) {
	if err := tape.Scan(text); err != nil {
		fault.Refuse(fault.Parsing, "[%s]: %v", name, err)
	}
	if kind := tape.Kind(jsonscan.Root); kind != jsonscan.Object {
		fault.Refuse(fault.Parsing, "[%s] must be an object, not %v", name, kind)
	}
}

// Apply returns what is to be done, and the source that the document has afterwards, which may be the
// target's or the request's own bytes. Unless it is the cause of the context's end, the error says what
// is wrong with the request, and is a *search.Error. It includes the checks of [Request.Validate].
func (r *Request) Apply(ctx context.Context, t Target) (v Verdict, source []byte, err error) {
	v = Keep // in case of an error
	defer fault.Catch(&err)
	m := newMerger()
	defer m.release()
	r.check(&m.change)
	switch {
	case t.Source == nil:
		v, source = r.upsert(ctx, t)
	case r.Script != nil:
		v, source = r.edit(ctx, t)
	default:
		scanObject(&m.old, t.Source, "_source")
		if !m.merge() && !r.AlwaysWrite {
			return Keep, t.Source, nil
		}
		v, source = Write, append([]byte(nil), m.out...)
	}
	return v, source, nil
}

func (r *Request) upsert(ctx context.Context, t Target) (Verdict, []byte) {
	switch {
	case r.DocAsUpsert:
		return Write, r.Doc
	case r.Upsert == nil:
		return Missing, nil
	case !r.ScriptedUpsert || r.Script == nil:
		return Write, r.Upsert
	}
	if edit := r.run(ctx, script.Edit{Op: "create", Source: r.Upsert}, map[string]any{}, t.IsFloat); edit.Op == "create" {
		return Write, edit.Source
	}
	return Keep, nil
}

func (r *Request) edit(ctx context.Context, t Target) (Verdict, []byte) {
	meta := map[string]any{"_index": t.Index, "_id": t.ID, "_version": t.Version, "_routing": nil}
	if t.Routing != "" {
		meta["_routing"] = t.Routing
	}
	switch edit := r.run(ctx, script.Edit{Op: "index", Source: t.Source}, meta, t.IsFloat); edit.Op {
	case "index":
		return Write, edit.Source
	case "delete":
		return Delete, nil
	}
	return Keep, t.Source
}

func (r *Request) run(ctx context.Context, edit script.Edit, meta map[string]any, isFloat func(string) bool) script.Edit {
	meta["_now"] = time.Now().UnixMilli()
	var floats map[string]bool
	if isFloat != nil {
		edit.Source, floats = withFractions(edit.Source, isFloat)
	}
	edit = script.Compile(r.Script.Source, script.Update).Update(edit, r.Script.Params, meta, func() { fault.Check(context.Cause(ctx)) })
	edit.Source = withoutFractions(edit.Source, floats)
	return edit
}
