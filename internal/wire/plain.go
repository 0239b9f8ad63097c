package wire

import (
	"bytes"
	"errors"
	"fmt"
	"hash"
	"hash/fnv"
	"math"
	"reflect"
	"sync"
)

// Plain data is numbers, truths and texts, and pointers, slices, maps and structs of those, whose fields are all exported.
// Its message is a hash of its type's layout, and then each value in order. Unlike gob, that keeps -0 and a pointer to a
// zero, tells an empty slice from none, and has no state.

// ErrLayout is the error of a message from a program in which its type is another.
var ErrLayout = errors.New("the nodes run versions whose messages differ")

// AppendPlain appends the plain data that a pointer leads to. It panics if the type is not plain.
func AppendPlain(dst []byte, pointer any) []byte {
	v := reflect.ValueOf(pointer).Elem()
	return appendValue(Append(dst, layoutOf(v.Type())), v)
}

// ReadPlain fills in a zero value from what [AppendPlain] has written. It does not keep data.
func ReadPlain(data []byte, pointer any) error {
	r, v := Reader{Rest: bytes.Clone(data), room: mostGrowth * len(data)}, reflect.ValueOf(pointer).Elem()
	if r.Number() != layoutOf(v.Type()) {
		return ErrLayout
	}
	r.value(v, 0)
	return r.End()
}

// Plain is a message of plain data.
type Plain[T any] struct{ Value T }

// AppendBinary is [AppendPlain].
func (p *Plain[T]) AppendBinary(dst []byte) ([]byte, error) { return AppendPlain(dst, &p.Value), nil }

// ReadBinary is [ReadPlain].
func (p *Plain[T]) ReadBinary(data []byte) error { return ReadPlain(data, &p.Value) }

var layouts sync.Map

func layoutOf(t reflect.Type) int64 {
	known, found := layouts.Load(t)
	if !found {
		digest := fnv.New32a()
		describe(digest, t, map[reflect.Type]int{})
		known, _ = layouts.LoadOrStore(t, int64(digest.Sum32()))
	}
	layout, _ := known.(int64)
	return layout
}

func describe(digest hash.Hash, t reflect.Type, seen map[reflect.Type]int) {
	_, _ = fmt.Fprint(digest, t.Kind(), seen[t]) // a hash takes all
	if seen[t] > 0 {
		return
	}
	seen[t] = len(seen) + 1
	switch kind := t.Kind(); {
	case kind == reflect.Map:
		describe(digest, t.Key(), seen)
		fallthrough
	case kind == reflect.Pointer, kind == reflect.Slice:
		describe(digest, t.Elem(), seen)
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() {
				panic(fmt.Sprintf("wire: %v has the unexported field %s", t, field.Name))
			}
			_, _ = fmt.Fprint(digest, field.Name)
			describe(digest, field.Type, seen)
		}
	case kind > reflect.Float64 && kind != reflect.String:
		panic(fmt.Sprintf("wire: %v is not plain data", t))
	}
}

// appendValue writes a pointer, a slice or a map after a number, which is 0 for nil, and else one more than its length.
func appendValue(dst []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return Append(dst, Flag(v.Bool()))
	case kind <= reflect.Int64:
		return Append(dst, v.Int())
	case kind <= reflect.Uintptr:
		return Append(dst, int64(v.Uint()))
	case kind <= reflect.Float64:
		return Append(dst, int64(math.Float64bits(v.Float())))
	case kind == reflect.String:
		return AppendSized(dst, v.String())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			dst = appendValue(dst, v.Field(i))
		}
		return dst
	case v.IsNil():
		return append(dst, 0)
	case kind == reflect.Pointer:
		return appendValue(Append(dst, 1), v.Elem())
	case kind == reflect.Map:
		dst = Append(dst, int64(v.Len())+1)
		for key, member := range v.Seq2() {
			dst = appendValue(appendValue(dst, key), member)
		}
		return dst
	case v.Type().Elem().Kind() == reflect.Uint8:
		return append(Append(dst, int64(v.Len())+1), v.Bytes()...)
	}
	dst = Append(dst, int64(v.Len())+1)
	for i := range v.Len() {
		dst = appendValue(dst, v.Index(i))
	}
	return dst
}

// deepest is far above the nesting of any explanation.
const deepest = 1 << 16

func (r *Reader) value(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(r.Flag())
	case kind <= reflect.Int64:
		v.SetInt(r.Number())
	case kind <= reflect.Uintptr:
		v.SetUint(uint64(r.Number()))
	case kind <= reflect.Float64:
		v.SetFloat(math.Float64frombits(uint64(r.Number())))
	case kind == reflect.String:
		v.SetString(r.Text())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			r.value(v.Field(i), depth)
		}
	default:
		if n := r.Number(); n < 0 || n-1 > int64(len(r.Rest)) || depth == deepest {
			r.Fail()
		} else if n > 0 {
			r.members(v, int(n-1), depth+1)
		}
	}
}

// mostGrowth bounds the memory of what one byte of a sound message stands for, which is a slice at most.
// So lists within lists cannot each claim the rest of a message.
const mostGrowth = 32

// members makes a pointer, or a slice or a map of n.
func (r *Reader) members(v reflect.Value, n, depth int) {
	t := v.Type()
	if r.room -= n * int(t.Elem().Size()); t.Kind() == reflect.Pointer {
		r.room -= int(t.Elem().Size())
	}
	switch {
	case r.room < 0:
		r.Fail()
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		r.value(v.Elem(), depth)
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMapWithSize(t, n))
		for i := 0; i < n && !r.broken; i++ {
			key, member := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			r.value(key, depth)
			r.value(member, depth)
			v.SetMapIndex(key, member)
		}
	case n == 0:
		v.Set(reflect.MakeSlice(t, 0, 0))
	case t.Elem().Kind() == reflect.Uint8:
		v.SetBytes(r.Rest[:n:n])
		r.Rest = r.Rest[n:]
	default:
		v.Grow(n)
		v.SetLen(n)
		for i := 0; i < n && !r.broken; i++ {
			r.value(v.Index(i), depth)
		}
	}
}
