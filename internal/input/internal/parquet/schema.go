package parquet

import (
	"errors"
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/input/internal/words"
)

type shape uint8

const (
	scalar shape = iota
	object
	list       // of its one child
	dictionary // its children are the key and the value
)

// node is a part of a row's JSON.
type node struct {
	shape    shape
	path     string
	key      []byte // a comma, its name and a colon
	children []*node

	first, end int  // its leaves
	present    byte // the definition level from which it is not null; one more gives a list an element
	repeat     byte // the repetition level of a list's further elements

	physical format.Type // of a scalar
	width    int         // of each of its values, or 0 if that varies
	write    writer
}

func (n *node) blame(err error) error { return fmt.Errorf("column %q: %w", n.path, err) }

// element is a field as the footer describes it.
type element struct {
	*format.SchemaElement
	path            string
	children        []*element
	defined, repeat byte // the levels of a value of it
}

func (e *element) isRepeated() bool { return e.RepetitionType.V == format.Repeated }

func (e *element) is(converted deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == converted
}

// schemaReader turns the footer's flat list of fields, whose counts and depth the library has checked, into nodes.
type schemaReader struct {
	*File
	elements []format.SchemaElement
	julian   bool
}

func (s *schemaReader) root() *node {
	root := &element{SchemaElement: &s.elements[0]}
	if root.Type.Valid {
		fault.Raise(errors.New("the Parquet schema is not a group of columns"))
	}
	s.elements = s.elements[1:]
	s.readChildren(root)
	return s.object(root)
}

func (s *schemaReader) readChildren(parent *element) {
	for i := int32(0); i < parent.NumChildren.V && !parent.Type.Valid; i++ {
		e := &element{SchemaElement: &s.elements[0], defined: parent.defined, repeat: parent.repeat}
		s.elements, e.path = s.elements[1:], strings.TrimPrefix(parent.path+"."+e.Name, ".")
		if e.isRepeated() {
			e.repeat++
		}
		if e.isRepeated() || e.RepetitionType.V == format.Optional {
			e.defined++
		}
		if s.readChildren(e); e.Type.Valid || len(e.children) > 0 { // An empty group stores nothing.
			parent.children = append(parent.children, e)
		}
	}
}

// field returns the node of a field, which is a list if it is repeated.
func (s *schemaReader) field(e *element) *node {
	if e.isRepeated() {
		return collection(list, e, e.defined-1, s.value(e))
	}
	return s.value(e)
}

func collection(shape shape, repeated *element, present byte, children ...*node) *node {
	return &node{
		shape: shape, path: repeated.path, children: children, present: present, repeat: repeated.repeat,
		first: children[0].first, end: children[len(children)-1].end,
	}
}

// value returns the node of one value of a field.
func (s *schemaReader) value(e *element) *node {
	if e.Type.Valid {
		n := &node{path: e.path, present: e.defined, first: len(s.leaves), end: len(s.leaves) + 1, physical: e.Type.V}
		n.width, n.write = widthOf(e), s.writerOf(e)
		s.leaves = append(s.leaves, n)
		return n
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	if _, isVariant := e.LogicalType.Value.(*format.VariantType); isVariant {
		fault.Raise(fmt.Errorf("column %q: the type VARIANT is not supported: write it as JSON", e.path))
	}
	switch inner := e.children[0]; {
	case len(e.children) > 1 || !inner.isRepeated():
	case isList || e.is(deprecated.List):
		return collection(list, inner, e.defined, s.listElement(e, inner))
	case isMap || e.is(deprecated.Map) || e.is(deprecated.MapKeyValue):
		return s.entries(e, inner)
	}
	return s.object(e)
}

// listElement tells the standard layout, in which the repeated group only wraps the element, from
// those of Avro, Thrift and old Spark, in which it is the element.
func (s *schemaReader) listElement(outer, repeated *element) *node {
	if len(repeated.children) != 1 || repeated.children[0].isRepeated() || repeated.Name == "array" || repeated.Name == outer.Name+"_tuple" {
		return s.value(repeated)
	}
	return s.value(repeated.children[0])
}

// entries returns a map as an object. If its keys cannot be names, or it has no values, it is a list.
func (s *schemaReader) entries(outer, repeated *element) *node {
	switch pair := repeated.children; {
	case len(pair) == 1:
		return collection(list, repeated, outer.defined, s.field(pair[0]))
	case len(pair) == 2 && pair[0].Type.Valid && !pair[0].isRepeated():
		return collection(dictionary, repeated, outer.defined, s.value(pair[0]), s.field(pair[1]))
	}
	return collection(list, repeated, outer.defined, s.value(repeated))
}

func (s *schemaReader) object(e *element) *node {
	n := &node{shape: object, path: e.path, present: e.defined, first: len(s.leaves)}
	named := map[string]bool{}
	for _, child := range e.children {
		if named[child.Name] {
			fault.Raise(fmt.Errorf("two columns are named %q", child.path))
		}
		field := s.field(child)
		field.key, named[child.Name] = words.AppendKey(nil, child.Name), true
		n.children = append(n.children, field)
	}
	n.end = len(s.leaves)
	return n
}
