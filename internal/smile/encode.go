// Package smile answers: how is JSON written in SMILE, the binary form of a snapshot's metadata?
//
// It converts between the two and keeps the order of keys. It writes this subset of SMILE:
//
//	start              3A 29 0A 04: raw binary allowed, no references to earlier strings
//	object, array      FA ... FB, F8 ... F9
//	key                34, UTF-8, FC; or 20 if empty
//	string             E4, UTF-8, FC; or 20 if empty
//	null, false, true  21, 22, 23
//	int32, int64       24, 25, then the zigzag value as a vint
//	larger integer     26, its length in bytes as a vint, its two's complement in 7-bit groups
//	double             29, then its 64 bits in ten 7-bit groups
//
// Groups run from the highest bits down. A vint has 7 bits a byte, but its last byte has the top
// bit set and holds only 6.
//
// It also reads what servers write: tokens that hold a length or a small number, references to
// earlier keys, floats, decimals and raw binary.
package smile

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"strconv"
)

const header = ":)\n\x04"

const (
	tokenEmpty      = 0x20
	tokenNull       = 0x21
	tokenFalse      = 0x22
	tokenTrue       = 0x23
	tokenInt32      = 0x24
	tokenInt64      = 0x25
	tokenBigInteger = 0x26
	tokenFloat      = 0x28
	tokenDouble     = 0x29
	tokenBigDecimal = 0x2A
	tokenKey        = 0x34
	tokenASCII      = 0xE0
	tokenString     = 0xE4
	tokenArray      = 0xF8
	tokenArrayEnd   = 0xF9
	tokenObject     = 0xFA
	tokenObjectEnd  = 0xFB
	tokenStringEnd  = 0xFC
	tokenBinary     = 0xFD
)

// FromJSON converts one JSON value to SMILE.
func FromJSON(text []byte) ([]byte, error) {
	if !json.Valid(text) { // which also bounds the nesting
		return nil, errors.New("smile: the input is not valid JSON")
	}
	in := json.NewDecoder(bytes.NewReader(text))
	in.UseNumber()
	return appendValue([]byte(header), in, tokenString)
}

// appendValue converts the next value. If that is a string, it starts with stringToken.
func appendValue(dst []byte, in *json.Decoder, stringToken byte) ([]byte, error) {
	token, err := in.Token()
	switch v := token.(type) {
	case json.Delim:
		return appendContainer(dst, in, v == '{')
	case json.Number:
		return appendNumber(dst, string(v)), nil
	case string:
		if v == "" {
			return append(dst, tokenEmpty), nil
		}
		return append(append(append(dst, stringToken), v...), tokenStringEnd), nil
	case bool:
		if v {
			return append(dst, tokenTrue), nil
		}
		return append(dst, tokenFalse), nil
	}
	return append(dst, tokenNull), err
}

func appendContainer(dst []byte, in *json.Decoder, object bool) (_ []byte, err error) {
	start, end := byte(tokenArray), byte(tokenArrayEnd)
	if object {
		start, end = tokenObject, tokenObjectEnd
	}
	for dst = append(dst, start); in.More(); {
		if object {
			if dst, err = appendValue(dst, in, tokenKey); err != nil {
				return nil, err
			}
		}
		if dst, err = appendValue(dst, in, tokenString); err != nil {
			return nil, err
		}
	}
	_, err = in.Token()
	return append(dst, end), err
}

// appendNumber picks the type that a server picks when it parses the same JSON.
func appendNumber(dst []byte, text string) []byte {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		token := byte(tokenInt64)
		if n == int64(int32(n)) {
			token = tokenInt32
		}
		return appendVint(append(dst, token), uint64(n<<1^n>>63))
	}
	if n, ok := new(big.Int).SetString(text, 10); ok {
		size := n.BitLen()/8 + 1
		if n.Sign() < 0 {
			n.Add(n, powerOfTwo(8*size))
		}
		// The last group is short, and holds its bits at the low end.
		dst = appendVint(append(dst, tokenBigInteger), uint64(size))
		for left := 8 * size; left > 0; left -= 7 {
			var group byte
			for bit := left - 1; bit >= max(0, left-7); bit-- {
				group = group<<1 | byte(n.Bit(bit))
			}
			dst = append(dst, group)
		}
		return dst
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range is infinite, as on a server
	dst = append(dst, tokenDouble)
	for shift := 63; shift >= 0; shift -= 7 {
		dst = append(dst, byte(math.Float64bits(f)>>shift)&0x7F)
	}
	return dst
}

func appendVint(dst []byte, v uint64) []byte {
	for shift := 62; shift >= 6; shift -= 7 {
		if v>>shift != 0 {
			dst = append(dst, byte(v>>shift)&0x7F)
		}
	}
	return append(dst, 0x80|byte(v)&0x3F)
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(exponent)) }
