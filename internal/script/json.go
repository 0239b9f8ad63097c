package script

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Params is a script's parameters, which no run can change. It is safe for concurrent use.
type Params struct{ dict *dict }

// NewParams copies nil, booleans, numbers, strings, and slices and maps of them. It takes other values as their JSON.
func NewParams(params map[string]any) Params {
	return Params{unlimited().fromGo(reflect.ValueOf(params), true, 0).dict()}
}

// String returns the parameters as Java prints a map.
func (p Params) String() string { return unlimited().toString(value{kind: mapKind, ref: p.dict}) }

// unlimited returns a machine for handling input and output, whose size others limit.
func unlimited() *Machine { return &Machine{bytes: math.MaxInt, steps: math.MaxInt} }

func (m *Machine) fromGo(v reflect.Value, frozen bool, depth int) value {
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		return value{}
	case kind == reflect.Interface:
		return m.fromGo(v.Elem(), frozen, depth)
	case isWrittenAsJSON(v.Type()):
		return m.fromGo(reflect.ValueOf(throughJSON(v.Interface())), frozen, depth)
	case kind == reflect.Bool:
		return boolOf(v.Bool())
	case v.Type() == reflect.TypeFor[json.Number]():
		return jsonNumber(v.String())
	case kind == reflect.String:
		return stringOf(strings.ToValidUTF8(v.String(), "\uFFFD"))
	case v.CanInt():
		return integerOf(v.Int())
	case v.CanUint():
		return jsonNumber(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return doubleOf(v.Float())
	case kind == reflect.Slice || kind == reflect.Array:
		l := &list{shape{frozen: frozen}, make([]value, v.Len())}
		for i := range l.items {
			l.items[i] = m.fromGo(v.Index(i), frozen, deeper(depth))
		}
		return value{kind: listKind, ref: l}
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		members, ok := reflect.TypeAssert[map[string]any](v)
		if !ok {
			members = make(map[string]any, v.Len())
			for key, member := range v.Seq2() {
				members[key.String()] = member.Interface()
			}
		}
		d := m.newDict()
		for _, key := range sortedKeys(make([]string, 0, 8), members) {
			m.put(d, stringOf(key), m.fromGo(reflect.ValueOf(members[key]), frozen, deeper(depth)))
		}
		d.frozen = frozen
		return value{kind: mapKind, ref: d}
	}
	fail("the params of a script cannot hold a %s", v.Type())
	return value{}
}

func sortedKeys(room []string, members map[string]any) []string {
	for key := range members {
		room = append(room, key)
	}
	slices.Sort(room)
	return room
}

// isWrittenAsJSON reports whether a parameter of the type is what it would be in a document, such as a string for a time.Time.
func isWrittenAsJSON(t reflect.Type) bool {
	kind := t.Kind()
	return kind == reflect.Struct || kind == reflect.Pointer || kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 ||
		t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func throughJSON(param any) (plain any) {
	text, err := json.Marshal(param)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		err = decoder.Decode(&plain)
	}
	if err != nil {
		fail("the params of a script cannot hold this %T: %v", param, err)
	}
	return plain
}

func jsonNumber(text string) value {
	if strings.ContainsAny(text, ".eE") {
		return parseNumber(text, Double)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return value{kind: hugeKind, ref: text}
	}
	return integerOf(n)
}

// integerOf returns an int where that is enough, as the server does.
func integerOf(n int64) value {
	if n == int64(int32(n)) {
		return intOf(int(n))
	}
	return longOf(n)
}

var tapes = sync.Pool{New: func() any { return new(jsonscan.Tape) }}

// fromJSON reads a document, whose size does not count against the run. linked keeps the order of keys.
func (*Machine) fromJSON(text []byte, linked bool) value {
	tape := tapes.Get().(*jsonscan.Tape)
	defer tapes.Put(tape)
	if err := tape.Scan(text); err != nil {
		fail("the source is not JSON: %v", err)
	}
	return unlimited().fromTape(tape, jsonscan.Root, linked)
}

func (m *Machine) fromTape(tape *jsonscan.Tape, at int, linked bool) value {
	switch kind := tape.Kind(at); kind {
	case jsonscan.Null:
		return value{}
	case jsonscan.False, jsonscan.True:
		return boolOf(kind == jsonscan.True)
	case jsonscan.String:
		return stringOf(string(tape.Text(at)))
	case jsonscan.Array:
		var items []value
		for c := at + 1; c < tape.Next(at); c = tape.Next(c) {
			items = append(items, m.fromTape(tape, c, linked))
		}
		return m.newList(items)
	case jsonscan.Object:
		d := m.newDict()
		d.linked = linked
		for c := at + 1; c < tape.Next(at); c = tape.Next(c) {
			m.put(d, stringOf(string(tape.Key(c))), m.fromTape(tape, c, linked))
		}
		return value{kind: mapKind, ref: d}
	}
	return jsonNumber(string(tape.Text(at)))
}

func (m *Machine) appendJSON(dst []byte, v value, depth int) []byte {
	m.checkRoom(len(dst))
	m.enter(v, depth)
	switch {
	case v.kind == Date || v.kind == instantKind:
		t := v.time()
		digits := strings.TrimRight(fmt.Sprintf("%06d", v.nanos), "0")
		dst = append(t.AppendFormat(appendDay(append(dst, '"'), t), ":05.000"), digits...)
		return append(t.AppendFormat(dst, "Z07:00"), '"')
	case v.kind == Point:
		lat, lon := geo.Decode(v.bits)
		return fmt.Appendf(dst, `{"lat":%s,"lon":%s}`, java.Double(lat), java.Double(lon))
	case v.kind == mapKind:
		dst = append(dst, '{')
		for i, e := range m.ordered(v.dict()) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = m.appendJSON(append(jsonscan.AppendQuoted(dst, e.key.text()), ':'), e.value, deeper(depth))
		}
		return append(dst, '}')
	case isCollection(v):
		dst = append(dst, '[')
		for i, element := range m.elements(v) {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = m.appendJSON(dst, element, deeper(depth))
		}
		return append(dst, ']')
	case v.kind == charKind || v.kind == entryKind || v.kind == docKind:
		fail("%s cannot be written as JSON", v.kind)
	case v.kind.isFloating() && !(math.Abs(v.float()) <= math.MaxFloat64):
	case v.kind <= Bool || numberKinds.has(v.kind) || v.kind == hugeKind:
		return m.appendText(dst, v, depth)
	}
	return jsonscan.AppendQuoted(dst, m.toString(v))
}

// enter notes what is being written at a depth, and refuses a list or map that lies within itself.
// A cycle too long for m.written ends at [MaxNesting].
func (m *Machine) enter(v value, depth int) {
	if depth >= len(m.written) {
		return
	}
	if v.kind != mapKind && v.kind != listKind {
		m.written[depth] = nil
	} else if m.written[depth] = v.ref; slices.Contains(m.written[:depth], v.ref) {
		fault.Refuse(fault.IllegalArgument, "Iterable object is self-referencing itself")
	}
}
