package mapping

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/segment"
)

// This file holds the range types. See [segment.RangeKind] for the bytes of a range and of its ends.

var (
	errNotRange = errors.New(`expected an object with "gt", "gte", "lt" or "lte"`)
	errBackward = errors.New("the range starts after its end")
	errNotBlock = errors.New("is not a block of addresses, such as 10.0.0.0/8")
	errNow      = errors.New("a document's date cannot be relative to now")
)

// rangeKinds has the kind of each range type, by the type of its ends.
var rangeKinds = map[string]segment.RangeKind{
	"integer": segment.Int32Ranges, "long": segment.Int64Ranges, "date": segment.Int64Ranges,
	"float": segment.Float32Ranges, "double": segment.Float64Ranges, "ip": segment.Term16Ranges,
}

func (c *compiler) ranges(n *node, p *params) {
	n.ends = &node{path: n.path, typ: typeNamed(strings.TrimSuffix(n.typ.name, "_range")), field: n.field, coerce: p.flag("coerce", c.coerce)}
	n.field.Ranges = rangeKinds[n.ends.typ.name]
	if n.ends.typ.kind != Date {
		return
	}
	if p.has("print_format") || p.has("locale") && !p.has("format") { // which the server would overlook
		p.refuse(`a date_range takes no "print_format", and a "locale" only with a "format"`)
	}
	c.date(n.ends, p)
	n.format = n.ends.format
}

// uncovered is a fault of a range that the field's ignore_malformed does not excuse.
type uncovered struct{ error }

func (e uncovered) Unwrap() error { return e.error }

func (p *Parser) indexRange(n *node, v value) (err error) {
	var room [32]byte
	kind, open := n.field.Ranges, [2]bool{}
	term := appendExtreme(appendExtreme(room[:0], kind, false), kind, true)
	ends := [2][]byte{term[:len(term)/2], term[len(term)/2:]}
	switch {
	case v.kind == jsonscan.Object:
		open, err = p.readEnds(n.ends, v.index, ends)
	case v.kind == jsonscan.String && kind == segment.Term16Ranges:
		err = readBlock(v.text, ends)
	default:
		err = uncovered{errNotRange}
	}
	if err != nil {
		return err
	}
	if n.indexed && n.ends.isAfter(ends[0], ends[1]) {
		return uncovered{errBackward}
	}
	if p.scratch = append(p.scratch[:0], term...); n.indexed || n.docValues {
		for _, out := range p.targets {
			out.Term(n.field, p.scratch)
		}
	}
	if n.stored {
		p.scratch = n.ends.appendRange(p.scratch[:0], term, open)
	}
	p.finishBytes(n, p.scratch)
	return nil
}

// readEnds overwrites the ends that an object has, and reports which of them it leaves out of the range.
func (p *Parser) readEnds(n *node, object int, ends [2][]byte) (open [2]bool, err error) {
	for i, last := object+1, p.tape.Next(object); i < last; i = p.tape.Next(i) {
		key, v, side := view(p.tape.Key(i)), p.valueAt(i), 0
		switch key {
		case "gt", "gte":
		case "lt", "lte":
			side = 1
		default:
			return open, uncovered{fmt.Errorf("the key %.80q is unknown: %w", key, errNotRange)}
		}
		open[side] = len(key) == len("gt")
		var cause error
		if elastic := p.mapping.dialect == Elasticsearch; v.kind != jsonscan.Null {
			cause = n.readEnd(ends[side], v, elastic && (key == "gt" || key == "lte"))
		} else if !elastic { // which leaves the extreme out of {"gt": null}
			continue
		}
		switch {
		case errors.As(cause, new(uncovered)):
			return open, cause
		case cause != nil:
			err = cause
		case open[side] && !stepEnd(n.field.Ranges, ends[side], side == 0):
			return open, uncovered{errOutOfRange}
		}
	}
	return open, err
}

// readEnd overwrites an end with a document's value. See [datetime.Math.RoundUp].
func (n *node) readEnd(end []byte, v value, roundUp bool) (err error) {
	var column int64
	switch {
	case v.kind.IsContainer():
		return uncovered{errNotScalar}
	case n.typ.class == ipClass:
		address, err := netip.ParseAddr(view(v.text))
		if err != nil {
			return errNotIP
		}
		*(*[16]byte)(end) = address.As16()
		return nil
	case n.typ.kind == Date:
		if column, err = n.dateOfEnd(v.text, roundUp); err != nil {
			return uncovered{err}
		}
	default:
		column, _, err = n.number(v)
		overflows := v.kind.IsNumber() && n.typ.class == integerClass && errors.Is(err, errOutOfRange)
		if overflows || err != nil && !v.kind.IsNumber() && v.kind != jsonscan.String {
			return uncovered{err}
		}
	}
	n.field.Ranges.AppendEnd(end[:0], column)
	return err
}

// dateOfEnd also takes date math.
func (n *node) dateOfEnd(text []byte, roundUp bool) (int64, error) {
	if bytes.HasPrefix(text, []byte("now")) {
		return 0, errNow
	}
	if millis, ok := n.date(text); ok && !roundUp {
		return millis, nil
	}
	at, err := n.format.ParseMath(string(text), datetime.Math{Zone: time.UTC, RoundUp: roundUp})
	return at.UnixMilli(), err
}

// readBlock overwrites both ends with those of a block in CIDR notation.
func readBlock(text []byte, ends [2][]byte) error {
	block, err := netip.ParsePrefix(view(text))
	if err != nil || block.Addr().Is4In6() {
		return errNotBlock
	}
	first := block.Masked().Addr().As16()
	copy(ends[0], first[:])
	copy(ends[1], first[:])
	for bit := 128 - block.Addr().BitLen() + block.Bits(); bit < 128; bit++ {
		ends[1][bit/8] |= 0x80 >> (bit % 8)
	}
	return nil
}

// appendExtreme appends the end of a range that has no bound on that side.
func appendExtreme(dst []byte, kind segment.RangeKind, upper bool) []byte {
	fill, flip := byte(0xFF), int64(0)
	if !upper {
		fill, flip = 0, -1
	}
	switch kind {
	case segment.Float32Ranges:
		return kind.AppendEnd(dst, int64(math.Float32bits(float32(math.Inf(1))))^flip)
	case segment.Float64Ranges:
		return kind.AppendEnd(dst, sortable.Of(math.Inf(1))^flip)
	}
	for range kind.EndBytes() {
		dst = append(dst, fill)
	}
	return dst
}

// stepEnd moves an end to the next value, or to the one before, and reports whether there is one.
func stepEnd(kind segment.RangeKind, end []byte, up bool) bool {
	step, wrapped, zero := byte(1), byte(0), int64(-1)
	if !up {
		step, wrapped, zero = 0xFF, 0xFF, 0
	}
	if (kind == segment.Float32Ranges || kind == segment.Float64Ranges) && segment.EndNumber(end) == zero {
		kind.AppendEnd(end[:0], ^zero) // the two zeros are one value
	}
	for i := len(end) - 1; i >= 0; i-- {
		if end[i] += step; end[i] != wrapped {
			return true
		}
	}
	return false
}

func (n *node) isAfter(a, b []byte) bool {
	if f := (Field{node: n}); f.IsFloat() {
		return f.Float(segment.EndNumber(a)) > f.Float(segment.EndNumber(b))
	}
	return bytes.Compare(a, b) > 0
}

// appendRange appends a range as the server stores it, such as "[1 : 5)". It changes term.
func (n *node) appendRange(dst, term []byte, open [2]bool) []byte {
	var room [16]byte
	kind, f := n.field.Ranges, Field{node: n}
	for side, marks := range [2]string{"[(", "])"} {
		end, mark := term[side*len(term)/2:][:len(term)/2], marks[0]
		if open[side] {
			if mark = marks[1]; !bytes.Equal(end, appendExtreme(room[:0], kind, side == 1)) {
				stepEnd(kind, end, side == 1)
			}
		}
		if side == 0 {
			dst = append(dst, mark)
		}
		switch column := segment.EndNumber(end); kind {
		case segment.Term16Ranges:
			dst = netip.AddrFrom16([16]byte(end)).Unmap().AppendTo(dst)
		case segment.Float32Ranges:
			dst = java.AppendFloat(dst, float32(f.Float(column)))
		case segment.Float64Ranges:
			dst = java.AppendDouble(dst, f.Float(column))
		default:
			dst = strconv.AppendInt(dst, column, 10)
		}
		if side == 0 {
			dst = append(dst, " : "...)
		} else {
			dst = append(dst, mark)
		}
	}
	return dst
}

// RangeEnds returns the ends of the range of a query on a range field, or nil if no value lies in it. A bound is
// a user's value, which for dates is a time.Time, or nil. The error is a [*FieldError].
func (f *Field) RangeEnds(bounds [2]any, inclusive [2]bool) (ends [][]byte, err error) {
	kind := f.Segment.Ranges
	for side, given := range bounds {
		end := appendExtreme(nil, kind, side == 1)
		if at, isTime := given.(time.Time); isTime && f.Ends.Kind == Date {
			end = kind.AppendEnd(end[:0], at.UnixMilli())
		} else if given != nil {
			v, err := userValue(given)
			if err == nil {
				err = f.Ends.node.readEnd(end, v, false)
			}
			if number, _ := v.float(64); err == nil && f.Ends.node.typ.class == integerClass && number != math.Trunc(number) {
				err = errors.New("has a fraction")
			}
			if err != nil {
				return nil, f.blame(v, err)
			}
		}
		ends = append(ends, end)
	}
	if bytes.Compare(ends[0], ends[1]) > 0 {
		return nil, &FieldError{Field: f.Path, Type: f.Type, Err: errBackward}
	}
	if !inclusive[0] && !stepEnd(kind, ends[0], true) || !inclusive[1] && !stepEnd(kind, ends[1], false) || bytes.Compare(ends[0], ends[1]) > 0 {
		return nil, nil
	}
	return ends, nil
}

// RangeBound returns a bound in a document of a range field as [Field.Ends] would hold it in its column.
// The field is not an ip_range.
func (f *Field) RangeBound(given any) (column int64, ok bool) {
	end := make([]byte, f.Segment.Ranges.EndBytes())
	v, err := userValue(given)
	if err != nil || f.Ends.node.readEnd(end, v, false) != nil {
		return 0, false
	}
	return segment.EndNumber(end), true
}
