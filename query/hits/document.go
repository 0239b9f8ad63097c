package hits

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// record is what is stored of the root document that was read last.
type record struct {
	seg     *plan.Segment
	root    int
	values  []segment.StoredValue
	source  []byte
	scanned bool

	tape                     jsonscan.Tape
	rootBuffer, nestedBuffer native.StoredBuffer
}

var records = sync.Pool{New: func() any { return new(record) }}

func (r *record) forget() { r.seg, r.values, r.source = nil, nil, nil }

// document is a hit that is being fetched.
type document struct {
	record *record
	seg    *plan.Segment
	doc    int
	scope  string // its nested path

	root  int
	steps []Step
}

// locate finds the document's root, and returns the way from there.
func (d *document) locate(m *mapping.Mapping) []Step {
	d.root = d.doc
	for path := d.scope; path != ""; {
		outer, step := "", Step{Field: path}
		if dot := strings.LastIndexByte(path, '.'); dot > 0 {
			outer = m.Field(path[:dot]).Scope
		}
		if outer != "" {
			step.Field = path[len(outer)+1:]
		}
		own, parents := filter.LevelOf(d.seg, path), filter.LevelOf(d.seg, outer)
		parent := parents.Parent(d.root)
		for sibling := own.Parent(parents.Start(parent)); sibling < d.root; sibling = own.Parent(sibling + 1) {
			step.Offset++
		}
		d.root, d.steps, path = parent, slices.Insert(d.steps, 0, step), outer
	}
	return d.steps
}

// load returns the record of the document's root.
func (d *document) load() *record {
	r := d.record
	if r.seg != d.seg || r.root != d.root {
		r.forget()
		r.values = d.seg.Stored(d.root, &r.rootBuffer)
		r.seg, r.root, r.scanned = d.seg, d.root, false
		for _, v := range r.values {
			if v.Field == mapping.FieldSource {
				r.source = v.Bytes
			}
		}
	}
	return r
}

// metadata returns the stored values of the document's root, perhaps without its source.
func (d *document) metadata() []segment.StoredValue {
	r := d.record
	if r.seg == d.seg && r.root == d.root {
		return r.values
	}
	r.forget()
	return d.seg.StoredBesides(d.root, mapping.FieldSource, &r.rootBuffer)
}

func (d *document) identify(c *Content) {
	for _, v := range d.metadata() {
		switch {
		case v.Field == mapping.FieldID:
			c.ID = mapping.DecodeID(v.Bytes)
		case v.Field == mapping.FieldSource || d.scope != "":
		case v.Field == mapping.FieldRouting:
			c.Routing = string(v.Bytes)
		case d.seg.FieldByID(v.Field).Name == "_ignored":
			c.Ignored = append(c.Ignored, string(v.Bytes))
		}
	}
}

// stored calls visit with the document's own stored values of a field.
func (d *document) stored(name string, visit func(segment.StoredValue)) {
	field := d.seg.Field(name)
	if field == nil {
		return
	}
	values := d.load().values
	if d.scope != "" {
		values = d.seg.Stored(d.doc, &d.record.nestedBuffer)
	}
	for _, v := range values {
		if v.Field == field.ID {
			visit(v)
		}
	}
}

// object returns the document's own object in its root's source, or a nil tape if there is none.
func (d *document) object() (tape *jsonscan.Tape, at int) {
	r := d.load()
	if r.source == nil {
		return nil, 0
	}
	if !r.scanned {
		if err := r.tape.Scan(r.source); err != nil {
			fault.Raise(fmt.Errorf("%s: %w: the source of document %d: %w", d.seg.Name(), native.ErrCorrupt, d.root, err))
		}
		r.scanned = true
	}
	tape, at = &r.tape, jsonscan.Root
	for _, step := range d.steps {
		if at = nthObject(tape, at, step); at < 0 {
			return nil, 0
		}
	}
	return tape, at
}

// nthObject takes a step from an object, or returns -1.
func nthObject(tape *jsonscan.Tape, from int, step Step) int {
	found := -1
	walk(tape, from, step.Field, 0, func(at, _ int) {
		if tape.Kind(at) == jsonscan.Object {
			if step.Offset == 0 {
				found = at
			}
			step.Offset--
		}
	})
	return found
}

// walk visits the values at a dotted path from a value, with the number of arrays that lie around each.
// It reports whether the path leads anywhere, if only to an empty array.
func walk(tape *jsonscan.Tape, at int, path string, depth int, visit func(at, depth int)) bool {
	switch kind := tape.Kind(at); {
	case kind == jsonscan.Array:
		for element := at + 1; element < tape.Next(at); element = tape.Next(element) {
			walk(tape, element, path, depth+1, visit)
		}
		return true
	case path == "":
		visit(at, depth)
		return true
	case kind != jsonscan.Object:
		return false
	}
	// Like the server, follow only the shortest key that the path starts with.
	for end := range len(path) + 1 {
		if end < len(path) && path[end] != '.' {
			continue
		}
		if member, found := tape.Member(at, path[:end]); found && (end == len(path) || tape.Kind(member) != jsonscan.Null) {
			return walk(tape, member, path[min(end+1, len(path)):], depth, visit)
		}
	}
	return false
}
