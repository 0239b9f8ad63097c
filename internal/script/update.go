package script

import (
	"reflect"
)

// Edit is a document, and what to do with it.
type Edit struct {
	// Op is ctx.op: "index" for a document that exists. A script may set any other, such as "noop" or "delete".
	Op string
	// Source is ctx._source, a JSON object.
	Source []byte
}

// Update runs a script of the context [Update]. meta has the other members of ctx, such as _id and _now,
// of which an int64 is a long.
// The run has its own copy of params, so it may change them and put them into the source.
// It calls check now and then, which may raise an error.
func (p *Program) Update(edit Edit, params, meta map[string]any, check func()) Edit {
	return p.update(edit, params, meta, check, nil)
}

// Rewrite is [Program.Update], and also returns the other members that ctx has afterwards, as texts, without those that are null.
func (p *Program) Rewrite(edit Edit, params, meta map[string]any, check func()) (Edit, map[string]string) {
	members := make(map[string]string, len(meta))
	return p.update(edit, params, meta, check, members), members
}

func (p *Program) update(edit Edit, params, meta map[string]any, check func(), members map[string]string) Edit {
	free := unlimited()
	m := p.NewMachine(Params{free.fromGo(reflect.ValueOf(params), false, 0).dict()}, nil, check)
	ctx, op, source := value{kind: mapKind, ref: free.newDict()}, stringOf("op"), stringOf("_source")
	for _, key := range sortedKeys(make([]string, 0, 8), meta) {
		if n, isLong := meta[key].(int64); isLong {
			free.store(ctx, stringOf(key), longOf(n))
		} else {
			free.store(ctx, stringOf(key), free.fromGo(reflect.ValueOf(meta[key]), false, 0))
		}
	}
	free.store(ctx, op, stringOf(edit.Op))
	free.store(ctx, source, m.fromJSON(edit.Source, true))
	m.slots[ctxSlot] = ctx
	m.now, _ = meta["_now"].(int64)
	m.guard(func() {
		m.run()
		edited := m.load(ctx, source)
		if edited.kind != mapKind {
			fail("ctx._source must be a map, and is %s", edited.kind)
		}
		// Writing back what was read is free, although escapes and numbers may grow.
		m.bytes, m.steps = m.bytes+6*len(edit.Source), m.steps+16*len(edit.Source)
		edit = Edit{m.load(ctx, op).text(), m.appendJSON(make([]byte, 0, len(edit.Source)*9/8+32), edited, 0)}
		if members == nil {
			return
		}
		for _, member := range m.elements(ctx) {
			e := member.ref.(*entry)
			if key := m.toString(e.key); key != "op" && key != "_source" && !e.value.isNull() {
				members[key] = m.toString(e.value)
			}
		}
	})
	return edit
}
