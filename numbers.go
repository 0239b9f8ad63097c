package shardsmith

import (
	"cmp"
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
)

// numberFinder notes the fields in which Go values have a float or a uint64, which their JSON does not tell:
// a float64 of 10 is written like an integer, and would make a field that cuts 10.5 down to 10.
type numberFinder struct {
	found mapping.NumberTypes
	path  []byte // with a dot before each name
}

// keptNumberTypes is the size up to which a finder keeps its memory.
const keptNumberTypes = 1024

func (f *numberFinder) reset() {
	if len(f.found) > keptNumberTypes {
		f.found = nil
	}
	clear(f.found)
}

// search looks through a document that encoding/json has written, and that so has no cycle.
func (f *numberFinder) search(doc any) {
	f.path = f.path[:0]
	f.visit(reflect.ValueOf(doc))
}

func (f *numberFinder) visit(v reflect.Value) {
	switch kind := v.Kind(); kind {
	case reflect.Float32, reflect.Float64:
		f.note(mapping.Double)
	case reflect.Uint64, reflect.Uint:
		if kind == reflect.Uint64 || v.Uint() > math.MaxInt64 {
			f.note(mapping.UnsignedLong)
		}
	case reflect.Interface:
		f.visit(v.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Struct:
		if layout := layoutOf(v.Type()); layout.hasNumbers && (!layout.marshalsByPointer || !v.CanAddr()) {
			f.visitInside(v, layout)
		}
	}
}

func (f *numberFinder) visitInside(v reflect.Value, layout *layout) {
	parent := len(f.path)
	switch v.Kind() {
	case reflect.Pointer:
		f.visit(v.Elem())
	case reflect.Struct:
		for _, m := range layout.members {
			if member, err := v.FieldByIndexErr(m.index); err == nil {
				f.enter(parent, m.name)
				f.visit(member)
			}
		}
	case reflect.Map:
		f.visitMap(v)
	default:
		for i := range v.Len() {
			element := v.Index(i)
			if f.visit(element); element.CanFloat() || element.Kind() == reflect.Uint64 {
				break // the rest are alike
			}
		}
	}
	f.path = f.path[:parent]
}

func (f *numberFinder) visitMap(v reflect.Value) {
	parent := len(f.path)
	if object, ok := reflect.TypeAssert[map[string]any](v); ok { // without allocating
		for name, member := range object {
			f.enter(parent, name)
			f.visit(reflect.ValueOf(member))
		}
		return
	}
	for key, member := range v.Seq2() {
		f.enter(parent, nameOf(key))
		f.visit(member)
	}
}

// nameOf returns what encoding/json has made of a map's key.
func nameOf(key reflect.Value) string {
	switch marshaler, marshals := reflect.TypeAssert[encoding.TextMarshaler](key); {
	case key.Kind() == reflect.String:
		return key.String()
	case key.Kind() == reflect.Pointer && key.IsNil():
		return ""
	case marshals:
		text, _ := marshaler.MarshalText()
		return string(text)
	case key.CanInt():
		return strconv.FormatInt(key.Int(), 10)
	}
	return strconv.FormatUint(key.Uint(), 10)
}

func (f *numberFinder) enter(parent int, name string) {
	f.path = append(append(f.path[:parent], '.'), name...)
}

func (f *numberFinder) note(t mapping.NumberType) {
	if len(f.path) == 0 || f.found[string(f.path[1:])] >= t {
		return
	}
	if f.found == nil {
		f.found = mapping.NumberTypes{}
	}
	f.found[string(f.path[1:])] = t
}

// layout is where the values of a type may have such numbers.
type layout struct {
	hasNumbers, marshalsByPointer bool
	members                       []member // of a struct
}

// member is a field of a struct, or of one that it embeds, under its name in JSON.
type member struct {
	name   string
	index  []int
	tagged bool
}

var layouts sync.Map // by reflect.Type

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{hasNumbers: mayHaveNumbers(t, nil), marshalsByPointer: marshals(reflect.PointerTo(t))}
	if t.Kind() == reflect.Struct {
		l.members = slices.DeleteFunc(membersOf(t), func(m member) bool { return !mayHaveNumbers(t.FieldByIndex(m.index).Type, nil) })
	}
	layouts.Store(t, l)
	return l
}

func marshals(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// mayHaveNumbers looks no further than to the first struct. What writes its own JSON counts only if it is a number itself.
func mayHaveNumbers(t reflect.Type, within []reflect.Type) bool {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Uint64, reflect.Uint, reflect.Interface:
		return true
	case reflect.Struct:
		return !marshals(t)
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return !marshals(t) && !slices.Contains(within, t) && mayHaveNumbers(t.Elem(), append(within, t))
	}
	return false
}

// membersOf returns the fields that encoding/json writes. Of those with one name, that is
// the least deeply embedded, or else the one with the name in its tag, or else none.
func membersOf(t reflect.Type) (written []member) {
	rank := func(a, b member) int {
		if len(a.index) != len(b.index) || a.tagged == b.tagged {
			return len(a.index) - len(b.index)
		}
		if a.tagged {
			return -1
		}
		return 1
	}
	all := appendMembers(nil, nil, []reflect.Type{t})
	slices.SortFunc(all, func(a, b member) int { return cmp.Or(strings.Compare(a.name, b.name), rank(a, b)) })
	for i, m := range all {
		hidden := i > 0 && all[i-1].name == m.name
		tied := i+1 < len(all) && all[i+1].name == m.name && rank(m, all[i+1]) == 0
		if !hidden && !tied {
			written = append(written, m)
		}
	}
	return written
}

// appendMembers adds the fields of the last of some structs, each of which embeds the next.
func appendMembers(all []member, at []int, structs []reflect.Type) []member {
	for field := range structs[len(structs)-1].Fields() {
		tag, index, t := field.Tag.Get("json"), slices.Concat(at, field.Index), field.Type
		name, _, _ := strings.Cut(tag, ",")
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch embeds := field.Anonymous && t.Kind() == reflect.Struct; {
		case tag == "-" || !field.IsExported() && !embeds:
		case name != "" || !embeds:
			all = append(all, member{cmp.Or(name, field.Name), index, name != ""})
		case !slices.Contains(structs, t):
			all = appendMembers(all, index, append(structs, t))
		}
	}
	return all
}
