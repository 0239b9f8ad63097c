package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/input/internal/words"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// writer appends a stored value as JSON. It does so also with an error, which spoils the row unless it is errNaN.
type writer func(out, value []byte) ([]byte, error)

var (
	errNaN      = errors.New("NaN is read as null, here and in any later row")
	errInfinite = errors.New("the number is infinite, which no field can hold")
	errNotUTF8  = errors.New("the string is not valid UTF-8")
	errNotJSON  = errors.New("the value is not valid JSON")
)

// The library hands over numbers in this machine's order.
var native = binary.NativeEndian

func integer(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(native.Uint32(value)))
	}
	return int64(native.Uint64(value))
}

func writeBoolean(out, value []byte) ([]byte, error) {
	return strconv.AppendBool(out, value[0] != 0), nil
}

func writeInteger(out, value []byte) ([]byte, error) {
	return strconv.AppendInt(out, integer(value), 10), nil
}

func writeUnsigned(out, value []byte) ([]byte, error) {
	return strconv.AppendUint(out, uint64(integer(value))&(math.MaxUint64>>(64-8*len(value))), 10), nil
}

func writeFloat(out, value []byte) ([]byte, error) {
	if len(value) == 4 {
		return appendFloat(out, float64(math.Float32frombits(native.Uint32(value))), 32)
	}
	return appendFloat(out, math.Float64frombits(native.Uint64(value)), 64)
}

func writeFloat16(out, value []byte) ([]byte, error) {
	bits := binary.LittleEndian.Uint16(value)
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	return appendFloat(out, math.Copysign(f, float64(int16(bits))), 32)
}

// appendFloat always writes a fraction, so that a field is not inferred to hold integers.
func appendFloat(out []byte, f float64, bits int) (_ []byte, err error) {
	if math.IsNaN(f) {
		return append(out, "null"...), errNaN
	}
	if math.IsInf(f, 0) {
		err = errInfinite
	}
	return java.AppendJSON(out, f, bits), err
}

func writeString(out, value []byte) (_ []byte, err error) {
	if !utf8.Valid(value) {
		err = errNotUTF8
	}
	return words.AppendString(out, value), err
}

func writeJSON(out, value []byte) ([]byte, error) {
	if !json.Valid(value) {
		return words.AppendString(out, value), errNotJSON
	}
	return jsonscan.AppendOneLine(out, value), nil
}

func writeBase64(out, value []byte) ([]byte, error) {
	return append(base64.StdEncoding.AppendEncode(append(out, '"'), value), '"'), nil
}

func writeUUID(out, value []byte) ([]byte, error) {
	out = append(out, '"')
	for _, n := range [...]int{4, 2, 2, 2, 6} {
		out, value = append(hex.AppendEncode(out, value[:n]), '-'), value[n:]
	}
	out[len(out)-1] = '"'
	return out, nil
}

// decimalWriter writes all digits of a decimal, which is stored as an integer or as big-endian bytes.
func decimalWriter(scale int, isBytes bool) writer {
	return func(out, value []byte) ([]byte, error) {
		start := len(out)
		if isBytes {
			out = appendBigEndian(out, value)
		} else {
			out = strconv.AppendInt(out, integer(value), 10)
		}
		if scale == 0 {
			return out, nil
		}
		if out[start] == '-' {
			start++
		}
		for len(out)-start <= scale {
			out = slices.Insert(out, start, '0')
		}
		return slices.Insert(out, len(out)-scale, '.'), nil
	}
}

// appendBigEndian writes an integer in two's complement as digits.
func appendBigEndian(out, value []byte) []byte {
	var n int64
	if len(value) > 0 {
		n = int64(int8(value[0])) >> 7
	}
	negative := n < 0
	for _, b := range value {
		if n<<8>>8 != n {
			wide := new(big.Int).SetBytes(value)
			if negative {
				wide.Sub(wide, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
			}
			return wide.Append(out, 10)
		}
		n = n<<8 | int64(b)
	}
	return strconv.AppendInt(out, n, 10)
}
