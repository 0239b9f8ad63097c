package mapping

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

// This file converts between what a segment holds and what a user writes or reads. A user's value is
// a string, a bool, a json.Number, any of Go's numbers, or a time.Time.

// IsFloat reports whether the field's numbers may have fractions.
func (f *Field) IsFloat() bool {
	class := f.node.typ.class
	return class == doubleClass || class == floatClass || class == halfFloatClass || class == scaledFloatClass
}

// IsUnsigned reports whether the column's integers are to be read as uint64. The column itself
// orders them as int64.
func (f *Field) IsUnsigned() bool { return f.node.typ.class == unsignedClass }

// Float returns the number that a value of the column stands for. Booleans are 0 and 1, and dates are
// milliseconds, or for date_nanos nanoseconds, since 1970.
func (f *Field) Float(column int64) float64 {
	var number [1]float64
	f.Floats(number[:], []int64{column})
	return number[0]
}

// Floats puts the [Field.Float] of each value into dst, which is at least as long and may share its memory.
func (f *Field) Floats(dst []float64, column []int64) {
	dst = dst[:len(column)]
	switch f.node.typ.class {
	case doubleClass:
		for i, v := range column {
			dst[i] = sortable.Float(v)
		}
	case floatClass:
		for i, v := range column {
			dst[i] = float64(math.Float32frombits(uint32(v ^ v>>31&math.MaxInt32)))
		}
	case halfFloatClass:
		for i, v := range column {
			dst[i] = halfValue(uint16(v ^ v>>15&math.MaxInt16))
		}
	case scaledFloatClass:
		inverse := 1 / f.ScalingFactor
		for i, v := range column {
			dst[i] = float64(v) * inverse
		}
	case unsignedClass:
		for i, v := range column {
			dst[i] = float64(uint64(v))
		}
	default:
		for i, v := range column {
			dst[i] = float64(v)
		}
	}
}

// halfValue returns the value of a finite half-precision number.
func halfValue(bits uint16) float64 {
	// In a float32's places its bits mean a number that is smaller by the difference of the exponents' biases.
	return float64(math.Float32frombits(uint32(bits&0x8000)<<16|uint32(bits&0x7FFF)<<13)) * 0x1p112
}

// Value returns what a value of a column of integers stands for, exactly: an int64, a uint64, a
// float64, a bool, a time.Time in UTC or a [GeoPoint].
func (f *Field) Value(column int64) any {
	switch f.node.typ.class {
	case integerClass:
		return column
	case unsignedClass:
		return uint64(column)
	case booleanClass:
		return column != 0
	case dateClass:
		return time.UnixMilli(column).UTC()
	case dateNanosClass:
		return time.Unix(0, column).UTC()
	case geoPointClass:
		lat, lon := geo.Decode(column)
		return GeoPoint{lat, lon}
	}
	return f.Float(column)
}

// Text returns what one of the field's terms stands for.
func (f *Field) Text(term []byte) string {
	switch {
	case f.node.typ.class == ipClass && len(term) == 16:
		return netip.AddrFrom16([16]byte(term)).Unmap().String()
	case f.node.typ.class == booleanClass:
		return strconv.FormatBool(string(term) == "T")
	case f.Type == "_id":
		return DecodeID(term)
	}
	return string(term)
}

// Column returns what the column of a number, date or boolean holds for a document with that value.
// The error is a [*FieldError].
func (f *Field) Column(given any) (column int64, err error) {
	n := f.node
	v, err := userValue(given)
	switch at, isTime := given.(time.Time); {
	case err != nil:
	case f.Kind == Date:
		var ok bool
		if column, ok = n.date(v.text); isTime {
			column, ok = n.instant(at)
		}
		if !ok {
			err = fmt.Errorf("is not a date of the format %q, or is out of range", n.format)
		}
	case f.Kind == Boolean:
		if text := view(v.text); text == "true" {
			column = 1
		} else if text != "false" {
			err = errNotBoolean
		}
	case f.Kind != Number:
		err = errNotNumber
	case f.IsUnsigned():
		var u uint64
		u, err = n.unsigned(v)
		column = int64(u)
	default:
		column, _, err = n.number(v)
	}
	return column, f.blame(v, err)
}

// Term returns the term of a value that is not analysed: normalised for a keyword, and encoded for an
// ip, a boolean and _id. The error is a [*FieldError].
func (f *Field) Term(given any) ([]byte, error) {
	v, err := userValue(given)
	switch {
	case err != nil:
		return nil, f.blame(v, err)
	case f.Kind == Boolean:
		column, err := f.Column(given)
		return []byte{"FT"[column]}, err
	case f.node.typ.class == ipClass:
		address, err := netip.ParseAddr(string(v.text))
		if err != nil {
			return nil, f.blame(v, errNotIP)
		}
		return new(address.As16())[:], nil
	case f.Type == "_id":
		return AppendID(nil, v.text), nil
	case f.Normalizer != nil:
		var tokens analysis.Tokens
		term := f.Normalizer.Normalize(&tokens, v.text)
		return term, tokens.Err()
	}
	return v.text, nil
}

func (f *Field) blame(v value, cause error) error {
	if cause == nil {
		return nil
	}
	return (&node{path: f.Path, typ: f.node.typ}).reject(v, cause)
}

// ValueText returns a user's value as the server turns it into a string. So the number 1.50 is "1.5".
func ValueText(given any) (string, error) {
	v, err := userValue(given)
	return string(v.text), err
}

func userValue(given any) (value, error) {
	switch v := given.(type) {
	case string:
		return value{text: []byte(v), kind: jsonscan.String}, nil
	case json.Number:
		if _, digits := cutSign(string(v)); v == "-0" {
			return userValue(0)
		} else if whole, _ := cutDigits(digits); whole == digits && whole != "" {
			return value{text: []byte(v), kind: jsonscan.Integer}, nil
		}
		f, err := parseJavaFloat([]byte(v), 64)
		if err != nil {
			return value{text: []byte(v)}, err
		}
		return userValue(f)
	case bool:
		if v {
			return value{text: []byte("true"), kind: jsonscan.True}, nil
		}
		return value{text: []byte("false"), kind: jsonscan.False}, nil
	case time.Time:
		return userValue(v.UTC().Format(time.RFC3339Nano))
	case float32:
		return userValue(json.Number(strconv.FormatFloat(float64(v), 'e', -1, 32)))
	}
	switch v := reflect.ValueOf(given); {
	case v.CanInt():
		return value{text: strconv.AppendInt(nil, v.Int(), 10), kind: jsonscan.Integer}, nil
	case v.CanUint():
		return value{text: strconv.AppendUint(nil, v.Uint(), 10), kind: jsonscan.Integer}, nil
	case v.CanFloat() && isFinite(v.Float()):
		return value{text: java.AppendDouble(nil, v.Float()), kind: jsonscan.Fraction}, nil
	case v.CanFloat():
		return value{text: fmt.Append(nil, given)}, errOutOfRange
	case v.Kind() == reflect.String:
		return userValue(v.String())
	}
	return value{text: fmt.Append(nil, given)}, errNotScalar
}

// GeoPoint is a place on the globe, in degrees.
type GeoPoint struct{ Lat, Lon float64 }

// ParseGeoPoint reads JSON with a point in any form that a document may use. It may be off the globe.
func ParseGeoPoint(text []byte) (GeoPoint, error) {
	p := Parser{mapping: &Mapping{environment: &environment{}}}
	if err := p.tape.Scan(text); err != nil {
		return GeoPoint{}, err
	}
	at, err := p.point(&node{ignoreZ: true}, p.valueAt(jsonscan.Root))
	if errors.Is(err, errPointRange) && at != (point{}) && isFinite(at.lat) && isFinite(at.lon) {
		err = nil
	}
	return GeoPoint{at.lat, at.lon}, err
}

// Valid reports whether the point is on the globe.
func (p GeoPoint) Valid() bool { return point{p.Lat, p.Lon}.isValid() }

// Wrapped returns the point on the globe that is reached by going on around it.
func (p GeoPoint) Wrapped() GeoPoint {
	if p.Valid() {
		return p
	}
	at := point{p.Lat, p.Lon}.wrapped()
	return GeoPoint{at.lat, at.lon}
}
