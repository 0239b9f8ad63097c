package hits

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

// Value is what a hit is sorted or collapsed by. Values of one kind are in the order of Number, and
// then of Bytes. [Value.Any] decodes it.
type Value struct {
	Kind   Kind
	Number int64
	Bytes  string
}

// Kind is the type of a [Value].
type Kind uint8

// The kinds. Dates and booleans are integers.
const (
	Integer Kind = iota + 1
	Unsigned
	Float
	Double
	Text
	Address
	Missing // in place of a Text or an Address
)

func (k Kind) isFloat() bool { return k == Float || k == Double }
func (k Kind) isTerm() bool  { return k >= Text }

// Any returns an int64, a uint64, a float32, a float64, a string or nil, as search_after takes them.
func (v Value) Any() any {
	switch v.Kind {
	case Integer:
		return v.Number
	case Unsigned:
		return uint64(v.Number ^ math.MinInt64)
	case Float:
		return float32(sortable.Float(v.Number))
	case Double:
		return sortable.Float(v.Number)
	case Text, Address:
		return v.text()
	}
	return nil
}

var termFormats = map[Kind]*fieldformat.Format{
	Text:    fieldformat.Spec{}.Compile(),
	Address: fieldformat.Spec{Kind: fieldformat.IP}.Compile(),
}

func (v Value) text() string {
	if v.Kind == Text {
		return v.Bytes
	}
	return string(termFormats[v.Kind].AppendTerm(nil, []byte(v.Bytes)))
}

func (v Value) appendJSON(dst []byte) []byte {
	switch v.Kind {
	case Integer:
		return strconv.AppendInt(dst, v.Number, 10)
	case Unsigned:
		return strconv.AppendUint(dst, uint64(v.Number^math.MinInt64), 10)
	case Float:
		return java.AppendJSON(dst, sortable.Float(v.Number), 32)
	case Double:
		return java.AppendJSON(dst, sortable.Float(v.Number), 64)
	case Text, Address:
		return jsonscan.AppendQuoted(dst, v.text())
	}
	return append(dst, "null"...)
}

// compare returns which of two values comes first in a sort. They may be of indices that map the field differently.
func (v Value) compare(w Value, s *Sort) int {
	switch {
	case v.Kind == w.Kind, v.Kind.isTerm() && w.Kind.isTerm(), v.Kind.isFloat() && w.Kind.isFloat():
	case v.Kind == Integer && w.Kind.isFloat():
		v.Number = sortable.Of(float64(v.Number))
	case w.Kind == Integer && v.Kind.isFloat():
		w.Number = sortable.Of(float64(w.Number))
	case v.Kind == Unsigned || w.Kind == Unsigned:
		fault.Refuse(fault.IllegalArgument, "Can't do sort across indices, as a field has [unsigned_long] type in one index, and different type in another index!")
	default:
		fault.Refuse(fault.IllegalArgument, "the indices give the field [%s] types that cannot be sorted together", s.Field)
	}
	order := cmp.Compare(v.Number, w.Number)
	if order == 0 {
		order = strings.Compare(v.Bytes, w.Bytes)
	}
	if s.descends() {
		return -order
	}
	return order
}
