// Package dsl answers: how is a request's JSON read strictly, with errors that name the place?
//
// The methods of [Value] raise a parsing error (see package fault) when the value is of another kind.
// Like the server, they take numbers and booleans in quotes too.
package dsl

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Value is a place in a JSON text. What its methods return does not refer to the text.
type Value struct {
	tape *jsonscan.Tape
	at   int
}

// Root returns the outermost value of a text.
func Root(text []byte) Value {
	tape := new(jsonscan.Tape)
	if err := tape.ScanAtMost(text, jsonscan.MaxRequestValues); err != nil {
		fault.Refuse(fault.Parsing, "%v", err)
	}
	return Value{tape, jsonscan.Root}
}

// Parse returns what read makes of a text, or the error that it raises.
func Parse[T any](text []byte, read func(Value) T) (result T, err error) {
	defer fault.Catch(&err)
	return read(Root(text)), nil
}

// Kind returns the value's type.
func (v Value) Kind() jsonscan.Kind { return v.tape.Kind(v.at) }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.Kind() == jsonscan.Object }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v.Kind() == jsonscan.Array }

// IsNull reports whether the value is null.
func (v Value) IsNull() bool { return v.Kind() == jsonscan.Null }

// Members yields an object's members in order.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		v.expect(v.IsObject(), "an object")
		for c := v.at + 1; c < v.tape.Next(v.at) && yield(string(v.tape.Key(c)), Value{v.tape, c}); {
			c = v.tape.Next(c)
		}
	}
}

// Member returns an object's member.
func (v Value) Member(key string) (member Value, found bool) {
	v.expect(v.IsObject(), "an object")
	at, found := v.tape.Member(v.at, key)
	return Value{v.tape, at}, found
}

// Only returns the single member of an object.
func (v Value) Only() (key string, member Value) {
	v.expect(v.IsObject(), "an object")
	first, end := v.at+1, v.tape.Next(v.at)
	if first == end {
		v.Fail("must have one key, and has none")
	}
	if second := v.tape.Next(first); second != end {
		v.Fail("must have one key, and has both %q and %q", v.tape.Key(first), v.tape.Key(second))
	}
	return string(v.tape.Key(first)), Value{v.tape, first}
}

// Elements yields an array's elements, or any other value itself.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.IsArray() {
			yield(v)
			return
		}
		for c := v.at + 1; c < v.tape.Next(v.at) && yield(Value{v.tape, c}); {
			c = v.tape.Next(c)
		}
	}
}

// MaxFew is the most elements of a list of fields, or of anything else that costs work for each hit.
const MaxFew = 1 << 14

// Few returns the value, which must not be a very long array.
func (v Value) Few() Value {
	n := 0
	for range v.Elements() {
		if n++; n > MaxFew {
			v.Fail("may have at most %d elements", MaxFew)
		}
	}
	return v
}

// List returns what read makes of each of [Value.Elements].
func List[T any](v Value, read func(Value) T) (list []T) {
	for element := range v.Elements() {
		list = append(list, read(element))
	}
	return list
}

// Text returns a string, or a number or boolean as it is written.
func (v Value) Text() string {
	v.expect(!v.Kind().IsContainer() && !v.IsNull(), "a string")
	return string(v.tape.Text(v.at))
}

// OneOf returns the value in lower case, which must be among choices.
func (v Value) OneOf(choices ...string) string {
	text := strings.ToLower(v.Text())
	v.expect(slices.Contains(choices, text), "one of "+strings.Join(choices, ", "))
	return text
}

// Bool returns a boolean.
func (v Value) Bool() bool {
	text := string(v.tape.Text(v.at))
	v.expect(text == "true" || text == "false", "true or false")
	return text == "true"
}

// Int returns a number that fits 32 bits, without its fraction.
func (v Value) Int() int {
	f := v.Float64()
	v.expect(math.MinInt32 <= f && f <= math.MaxInt32, "an integer of 32 bits")
	return int(f)
}

// Float64 returns a finite number.
func (v Value) Float64() float64 { return v.float(64) }

// Float32 returns a finite number.
func (v Value) Float32() float32 { return float32(v.float(32)) }

func (v Value) float(bits int) float64 {
	f, err := strconv.ParseFloat(string(v.tape.Text(v.at)), bits)
	v.expect(err == nil && !math.IsNaN(f) && !math.IsInf(f, 0), "a number")
	return f
}

// Scalar returns a string, a bool, a json.Number or nil.
func (v Value) Scalar() any {
	v.expect(!v.Kind().IsContainer(), "a single value")
	return v.Any()
}

// Any returns a [Value.Scalar], a []any or a map[string]any.
func (v Value) Any() any {
	switch v.Kind() {
	case jsonscan.Null:
		return nil
	case jsonscan.False, jsonscan.True:
		return v.Bool()
	case jsonscan.String:
		return v.Text()
	case jsonscan.Array:
		return append([]any{}, List(v, Value.Any)...)
	case jsonscan.Object:
		members := map[string]any{}
		for key, member := range v.Members() {
			members[key] = member.Any()
		}
		return members
	}
	return json.Number(v.Text())
}

// Raw returns the value as JSON.
func (v Value) Raw() json.RawMessage {
	if v.Kind() == jsonscan.String {
		quoted, _ := json.Marshal(v.Text())
		return quoted
	}
	return slices.Clone(v.tape.Text(v.at))
}

func (v Value) expect(holds bool, what string) {
	if !holds {
		v.Fail("must be %s, not %.60s", what, v.Raw())
	}
}

// Fail raises a parsing error. The message continues a sentence that starts with the value's place.
func (v Value) Fail(format string, args ...any) {
	fault.Refuse(fault.Parsing, "%s %s", v.Place(), fmt.Sprintf(format, args...))
}

// Unknown raises the error for a member whose key the reader does not take.
func (v Value) Unknown() { v.Fail("is unknown or not supported") }

// Place returns the path to the value, such as "[query.bool.must[1].match]".
func (v Value) Place() string {
	var path strings.Builder
	for at := jsonscan.Root; at != v.at; {
		child, index := at+1, 0
		for ; v.tape.Next(child) <= v.at; index++ {
			child = v.tape.Next(child)
		}
		if v.tape.Kind(at) == jsonscan.Array {
			fmt.Fprintf(&path, "[%d]", index)
		} else {
			fmt.Fprintf(&path, ".%s", v.tape.Key(child))
		}
		at = child
	}
	if path.Len() == 0 {
		return "the body"
	}
	return "[" + strings.TrimPrefix(path.String(), ".") + "]"
}

// Or returns the value of an optional parameter, or fallback if that was not given.
func Or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
