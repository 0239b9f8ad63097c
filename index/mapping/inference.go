package mapping

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Inference finds types for the fields that a mapping lacks. It serves one goroutine; those of
// several are joined in the end. Its result depends neither on the order in which it sees records,
// nor on how they are divided among Inferences.
type Inference struct {
	base   *Mapping
	fields map[string]*evidence
	// overflowed says that there were more fields than it keeps. Those that came first remain.
	overflowed bool
}

// spareFields is how many fields an Inference keeps beyond the field limit. They leave room for
// the members of objects that lose a clash, and are never mapped.
const spareFields = 1024

// NewInference returns an Inference that extends this mapping.
func (m *Mapping) NewInference() *Inference {
	return &Inference{base: m, fields: map[string]*evidence{}}
}

// Observe notes the unmapped fields of the document that p has just parsed without an error.
// p belongs to the mapping that the Inference extends.
func (in *Inference) Observe(p *Parser, at Place) {
	for _, g := range p.unmapped {
		evidenceFor(in.fields, g.path).add(g.sorts, ^g.formats, at)
	}
	if len(in.fields)/2 > in.capacity() {
		in.trim()
	}
}

// Join adds all that another Inference of the same mapping has observed.
func (in *Inference) Join(other *Inference) {
	for path, e := range other.fields {
		evidenceFor(in.fields, path).join(e, e.sorts)
	}
	in.overflowed = in.overflowed || other.overflowed
	in.trim()
}

// Overflowed reports whether there have been so many fields that [Inference.Mapping] will fail,
// whatever else is observed.
func (in *Inference) Overflowed() bool { return in.overflowed || len(in.fields) > in.capacity() }

func (in *Inference) capacity() int { return in.base.maxFields + spareFields }

func (in *Inference) trim() {
	if len(in.fields) > in.capacity() {
		in.overflowed = true
		for _, path := range inOrder(in.fields)[in.capacity():] {
			delete(in.fields, path)
		}
	}
}

func evidenceFor(fields map[string]*evidence, path string) *evidence {
	e := fields[path]
	if e == nil {
		e = new(evidence)
		fields[path] = e
	}
	return e
}

// inOrder sorts paths by their first record, and so an object comes before its members.
func inOrder(fields map[string]*evidence) []string {
	return slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(fields[a].start().Ordinal, fields[b].start().Ordinal), strings.Compare(a, b))
	})
}

// Mapping returns the base mapping with the observed fields added. Its fields keep their IDs.
// Parsed with the result, each observed record is either complete or rejected.
//
// It fails with a [*FieldError], after the place, if a field passes a limit on their number.
func (in *Inference) Mapping() (*Mapping, error) {
	base := in.base
	if len(in.fields) == 0 {
		same := *base
		same.settled = true
		return &same, nil
	}
	in.trim()
	fields := in.settledEvidence()
	definition, nodes, nested := clone(base.root.definition), maps.Clone(base.nodes), base.nested
	clashes := map[string]*clash{}
	maps.Copy(clashes, base.clashes)
	blame := func(path string, cause error) error {
		return fmt.Errorf("%v: %w", fields[path].start(), &FieldError{Field: path, Err: cause})
	}
	order := inOrder(fields)
	for _, path := range order {
		parentPath, _ := splitPath(path)
		parent := nodes[parentPath]
		if parentPath == "" {
			parent = base.root
		}
		if nodes[path] != nil || !parent.takesNewFields() {
			continue
		}
		added, clash := base.settle(parent, path, fields[path])
		for _, n := range added {
			if nodes[n.path] = n; n.typ == nestedType {
				nested++
			}
		}
		if err := base.checkCounts(len(nodes), nested); err != nil {
			return nil, blame(path, err)
		}
		if len(added) > 0 {
			insert(definition, path, added[0].definition)
		}
		if clash != nil {
			clashes[path] = clash
		}
	}
	if in.overflowed {
		return nil, blame(order[len(order)-1], base.checkCounts(len(fields), 0))
	}
	var problems problems
	m := compile(definition, base.environment, base, clashes, &problems)
	if len(problems) > 0 {
		return nil, problems.err()
	}
	m.settled = true
	return m, nil
}

// Widen says that there will be more records than have been observed, so that fractions get a double.
func (in *Inference) Widen() {
	for _, e := range in.fields {
		if e.sorts.has(floatSort) {
			e.add(1<<doubleOnlySort, 0, e.first[floatSort])
		}
	}
}

// Additions returns the update that makes [Inference.Mapping] of the base mapping, or nil if it needs none.
func (in *Inference) Additions() (map[string]any, error) {
	m, err := in.Mapping()
	if err != nil {
		return nil, err
	}
	if added := addedProperties(in.base.root.definition, m.root.definition); added != nil {
		return map[string]any{"properties": added}, nil
	}
	return nil, nil
}

// addedProperties returns the members of an object that are new, and those that lead to new ones, or else nil.
func addedProperties(old, grown map[string]any) map[string]any {
	had, _ := old["properties"].(map[string]any)
	has, _ := grown["properties"].(map[string]any)
	added := map[string]any{}
	for name, member := range has {
		was, _ := had[name].(map[string]any)
		is, _ := member.(map[string]any)
		if was == nil {
			added[name] = member
		} else if inner := addedProperties(was, is); inner != nil {
			is = maps.Clone(is)
			is["properties"], added[name] = inner, is
		}
	}
	if len(added) == 0 {
		return nil
	}
	return added
}

func (n *node) takesNewFields() bool {
	return n != nil && n.isObject() && !n.disabled && n.dynamic != dynamicFalse && n.dynamic != dynamicStrict
}

// settle compiles the field that holds what was observed. If the templates allow none, it is the
// field that the first value makes, as on the server. If they do not allow that either, as can
// happen to the target of a copy, there is no field.
func (m *Mapping) settle(parent *node, path string, e *evidence) ([]*node, *clash) {
	shape, clash := m.choose(path, e)
	nodes, _ := m.newField(parent, path, shape)
	if nodes == nil {
		shape, _ = m.choose(path, e.firstOnly())
		nodes, _ = m.newField(parent, path, shape)
	}
	return nodes, clash
}

// settledEvidence returns a copy of the evidence, made ready for choosing types.
func (in *Inference) settledEvidence() map[string]*evidence {
	fields := make(map[string]*evidence, len(in.fields))
	for path, e := range in.fields {
		if in.overflowed {
			e = e.firstOnly() // the rest may have been dropped for a while, depending on the order
		}
		evidenceFor(fields, path).join(e, e.sorts)
	}
	for changed := !in.overflowed && len(in.base.templates) > 0; changed; {
		changed = false
		for _, path := range sortedKeys(in.fields) {
			changed = in.followCopies(fields, path) || changed
		}
	}
	return fields
}

// followCopies gives a field's values to the copy_to targets of its template, which may be another
// template than those that its values met one by one. It reports whether that was news.
func (in *Inference) followCopies(fields map[string]*evidence, path string) (changed bool) {
	shape, _ := in.base.choose(path, fields[path])
	own, template := in.fields[path], in.base.templateFor(path, shape)
	if template == nil || template.definition["copy_to"] == nil || own.sorts&scalarSorts == 0 {
		return false
	}
	var reported problems // elsewhere
	definition := template.define(path, shape, in.base.dialect, &reported)
	for _, target := range newParams(path, definition, &reported).texts("copy_to") {
		target, _ = checkKey(target)
		for step := target; step != "" && in.base.nodes[step] == nil; step, _ = splitPath(step) {
			e := evidenceFor(fields, step)
			before := *e
			if step == target {
				e.join(own, scalarSorts)
			} else {
				e.add(1<<objectSort, 0, own.first[own.earliest(scalarSorts)])
			}
			changed = changed || *e != before
		}
	}
	return changed
}
