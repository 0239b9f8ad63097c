package mapping

import (
	"errors"
	"math"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

// This file holds the server's rules for the numeric types. They differ by type, and by whether a
// number is written as a string: each goes through the Java type that it goes through there.

var (
	errNotNumber  = errors.New("is not a number")
	errOutOfRange = errors.New("is out of range")
	errFraction   = errors.New("has a fraction, and coerce is off")
	errQuoted     = errors.New("is a string, and coerce is off")
)

// number returns a value as the field's column holds it, and as it is stored.
func (n *node) number(v value) (column, stored int64, err error) {
	if err := n.checkNumeric(v); err != nil {
		return 0, 0, err
	}
	class, bits := n.typ.class, 64
	switch class {
	case integerClass:
		i, err := n.integer(v)
		return i, i, err
	case floatClass, halfFloatClass:
		bits = 32
	}
	f, err := v.float(bits)
	if err != nil {
		return 0, 0, err
	}
	if !isFinite(f) || class == halfFloatClass && math.Abs(f) >= halfOverflow {
		return 0, 0, errOutOfRange
	}
	switch class {
	case doubleClass:
		return sortable.Of(f), int64(math.Float64bits(f)), nil
	case scaledFloatClass:
		i := java.Round(float64(f * n.scalingFactor))
		return i, i, nil
	case halfFloatClass:
		h := int16(halfBits(f))
		return int64(h ^ h>>15&math.MaxInt16), int64(math.Float32bits(float32(f))), nil
	}
	b := int32(math.Float32bits(float32(f)))
	return int64(b ^ b>>31&math.MaxInt32), int64(uint32(b)), nil
}

func (n *node) checkNumeric(v value) error {
	switch {
	case v.kind.IsNumber():
		return nil
	case v.kind != jsonscan.String:
		return errNotNumber
	case !n.coerce:
		return errQuoted
	}
	return nil
}

func (v value) float(bits int) (float64, error) {
	f, err := parseJavaFloat(v.text, bits)
	if f == 0 && v.kind == jsonscan.Integer {
		f = 0 // the integer -0 has no sign
	}
	return f, err
}

func (n *node) integer(v value) (int64, error) {
	most := n.typ.most
	i, ok := parseInt(v.text)
	switch {
	case ok:
	case v.kind == jsonscan.Integer:
		return 0, errOutOfRange
	case v.kind == jsonscan.String && most == math.MaxInt64:
		negative, magnitude, err := truncateDecimal(view(v.text))
		if i = int64(magnitude); negative {
			i = -i
		}
		if err == nil && i != 0 && negative != (i < 0) {
			err = errOutOfRange
		}
		return i, err
	default:
		f, err := v.float(64)
		if err != nil {
			return 0, err
		}
		// Some types check the range before they cut off the fraction, and some after.
		limit := float64(max(most, math.MaxInt32))
		if v.kind == jsonscan.String && most == math.MaxInt16 {
			limit = math.MaxInt16
		}
		if f > limit || f < -limit-1 {
			return 0, errOutOfRange
		}
		if i = java.ToLong(f); !n.coerce && float64(i) != f {
			return 0, errFraction
		}
	}
	if i > most || i < -most-1 {
		return 0, errOutOfRange
	}
	return i, nil
}

func (n *node) unsigned(v value) (uint64, error) {
	if err := n.checkNumeric(v); err != nil {
		return 0, err
	}
	negative, magnitude, err := truncateDecimal(view(v.text))
	if err == nil && negative && magnitude != 0 {
		err = errOutOfRange
	}
	if err == nil && !n.coerce {
		if f, _ := v.float(64); f != float64(magnitude) {
			err = errFraction
		}
	}
	return magnitude, err
}

func isFinite(f float64) bool { return f-f == 0 }

// halfOverflow is the least magnitude that rounds to an infinite half-precision number.
const halfOverflow = 65520

const halfLeastExponent, halfFractionBits = -14, 10

// splitHalf rounds f's magnitude to the nearest IEEE 754 half-precision number, or in a tie to the even one.
func splitHalf(f float64) (significand uint16, exponent int) {
	magnitude := math.Abs(f)
	exponent = max(math.Ilogb(magnitude), halfLeastExponent)
	return uint16(math.RoundToEven(math.Ldexp(magnitude, halfFractionBits-exponent))), exponent
}

func nearestHalf(f float64) float64 {
	significand, exponent := splitHalf(f)
	return math.Copysign(math.Ldexp(float64(significand), exponent-halfFractionBits), f)
}

// halfBits returns the bits of the nearest half-precision number.
func halfBits(f float64) uint16 {
	// The significand's leading 1, and any carry out of it, add to the exponent's bits.
	significand, exponent := splitHalf(f)
	return uint16(math.Float64bits(f)>>63)<<15 | (uint16(exponent-halfLeastExponent)<<halfFractionBits + significand)
}
