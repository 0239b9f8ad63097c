package mapping

import (
	"errors"
	"math/bits"
	"strings"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// guess is a parser's record of an unmapped field. Until the field's type is settled, each value
// is checked by a stand-in: the field that the value alone would have made.
type guess struct {
	path     string
	standIns map[shape]*standIn
	bySort   [sorts]*standIn // the latest for each, which saves a search
	// What the current document has shown.
	sorts   sortSet
	formats uint64
}

type standIn struct {
	shape shape
	node  *node
	err   error
}

type guessKey struct {
	parent *node
	name   string
}

// maxGuesses is how many unmapped fields a parser remembers between documents, beyond the field limit.
const maxGuesses = 1024

func (p *Parser) forgetUnmapped() {
	for _, g := range p.unmapped {
		g.sorts = 0
	}
	p.unmapped, p.nullPending = p.unmapped[:0], false
	if len(p.guesses)-maxGuesses > p.mapping.maxFields {
		clear(p.guesses)
	}
}

// standIn notes a value of an unmapped field, or that the field is an object on the way to the
// value. It returns the node to go on with, or nil if there is none: the value is null, or dynamic
// is off, or it is an array whose elements count one by one.
func (p *Parser) standIn(parent *node, name string, v value, onTheWay bool) (*node, error) {
	m := p.mapping
	switch {
	case parent.dynamic == dynamicFalse:
		return nil, nil
	case v.kind == jsonscan.Null && (m.dialect == OpenSearch || parent.dynamic != dynamicStrict && !onTheWay):
		// A null makes no field, but another record may, from a template with a null_value.
		p.nullPending = p.nullPending || len(m.templates) > 0 && !p.settled && parent.takesNewFields()
		return nil, nil
	case parent.dynamic == dynamicStrict:
		return nil, parent.notAllowed(name)
	case v.kind == jsonscan.Array && !onTheWay && !m.makesPoint(parent, name):
		return nil, nil
	}
	g := p.guesses[guessKey{parent, name}]
	if g == nil {
		name = strings.Clone(name)
		g = &guess{path: joinPath(parent.path, name), standIns: map[shape]*standIn{}}
		p.guesses[guessKey{parent, name}] = g
	}
	sort, formats := objectSort, ^uint64(0)
	if declared, ok := p.declaredSort(g.path, v); ok && !onTheWay {
		sort = declared
	} else if !onTheWay && !v.kind.IsContainer() {
		sort, formats = m.classify(g.path, v)
	}
	s := g.standIn(m, parent, sort, formats)
	if s.node == nil {
		return nil, s.err
	}

	if g.sorts == 0 {
		if len(p.unmapped) >= m.maxFields {
			return nil, &FieldError{Field: g.path, Err: m.checkCounts(m.maxFields+1, 0)}
		}
		p.unmapped, g.formats = append(p.unmapped, g), ^uint64(0)
	}
	g.sorts, g.formats = g.sorts|1<<sort, g.formats&formats
	if g.sorts.has(objectSort) && g.sorts != 1<<objectSort {
		if n := g.bySort[objectSort].node; n.isObject() && !n.disabled {
			return nil, &FieldError{Field: g.path, Err: errors.New("no type holds both an object and a single value")}
		}
	}
	return s.node, nil
}

func (g *guess) standIn(m *Mapping, parent *node, sort valueSort, formats uint64) *standIn {
	shape := sortShapes[sort]
	if sort == dateSort {
		shape = dateShape(m.dateFormats[bits.TrailingZeros64(formats)])
	}
	s := g.bySort[sort]
	if s == nil || s.shape.format != shape.format {
		if s = g.standIns[shape]; s == nil {
			s = &standIn{shape: shape}
			var nodes []*node
			if nodes, s.err = m.newField(parent, g.path, shape); nodes != nil {
				s.node = nodes[0]
			}
			g.standIns[shape] = s
		}
		g.bySort[sort] = s
	}
	return s
}

// newField compiles the field that values of a shape make. It returns the field, and then all
// that it contains, or nothing if such values are passed over.
func (m *Mapping) newField(parent *node, path string, s shape) ([]*node, error) {
	_, name := splitPath(path)
	template := m.templateFor(path, s)
	if template == nil && parent.dynamic == dynamicTemplatesOnly {
		return nil, parent.notAllowed(name)
	}
	if template == nil && parent.dynamic == dynamicTemplatesOrSkip {
		return nil, nil
	}
	var problems problems
	c := compiler{environment: m.environment, problems: &problems}
	definition := template.define(path, s, m.dialect, &problems)
	if m.exactNumbers && template == nil && !m.numericDetection && (s == longShape || s == unsignedShape) {
		definition["coerce"] = false
	}
	c.node(parent, name, definition)
	c.checkCopies(m)
	if len(problems) > 0 {
		return nil, &FieldError{Field: path, Err: errors.Unwrap(problems[0])}
	}
	return c.nodes, nil
}

// skipsArray reports whether an unmapped array is passed over whole. The server looks into one only if a template would take an object.
func (m *Mapping) skipsArray(parent *node, name string) bool {
	return parent.dynamic == dynamicTemplatesOrSkip && m.templateFor(joinPath(parent.path, name), objectShape) == nil
}

func (n *node) notAllowed(member string) error {
	return &FieldError{Field: strings.Clone(joinPath(n.path, member)), Err: StrictError{Templates: n.dynamic == dynamicTemplatesOnly}}
}
