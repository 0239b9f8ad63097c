package smile

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
)

const (
	// maxDepth is the deepest nesting that ToJSON follows, the same as encoding/json's.
	maxDepth = 10000
	// maxIntegerBytes holds more than the 1,000 digits that servers allow in a number.
	maxIntegerBytes = 512
	// MaxJSON is the most bytes that ToJSON makes.
	MaxJSON = 512 << 20
	// maxSharedKeys is how many keys can be referred to. The one after them starts the list again.
	maxSharedKeys = 1024
)

// ToJSON converts what [FromJSON] or a server wrote to JSON. Binary values become strings of base64.
// It refuses references to earlier string values, which servers do not write.
func ToJSON(data []byte) ([]byte, error) {
	const sharedKeys, rawBinary = 1, 4
	flags := len(header) - 1
	if len(data) <= flags || string(data[:flags]) != header[:flags] || data[flags]&^(sharedKeys|rawBinary) != 0 {
		return nil, errors.New("smile: unknown header")
	}
	d := decoder{in: data[len(header):], sharesKeys: data[flags]&sharedKeys != 0}
	d.value(0)
	if len(d.in) > 0 {
		d.fail("data after the value")
	}
	if d.problem != "" {
		return nil, fmt.Errorf("smile: %s at byte %d", d.problem, len(data)-d.unread)
	}
	return d.out, nil
}

// decoder keeps its first problem, and then acts as if the input had ended.
type decoder struct {
	in, out []byte
	problem string
	unread  int // when the problem arose

	sharesKeys bool
	keys       [][]byte
}

func (d *decoder) fail(problem string) {
	if d.problem == "" {
		d.problem, d.unread, d.in = problem, len(d.in), nil
	}
}

func (d *decoder) next() byte {
	if len(d.in) == 0 {
		d.fail("unexpected end")
		return 0
	}
	b := d.in[0]
	d.in = d.in[1:]
	return b
}

// skip consumes the next byte if it is token.
func (d *decoder) skip(token byte) (found bool) {
	d.in, found = bytes.CutPrefix(d.in, []byte{token})
	return found
}

func (d *decoder) take(n uint64) (taken []byte) {
	if n > uint64(len(d.in)) {
		d.fail("unexpected end")
		return nil
	}
	taken, d.in = d.in[:n], d.in[n:]
	return taken
}

func unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

func (d *decoder) value(depth int) {
	switch token := d.next(); {
	case token == tokenObject || token == tokenArray:
		d.container(token == tokenObject, depth+1)
	case token == tokenEmpty:
		d.quote(nil)
	case token >= 0x40 && token < 0x80: // ASCII
		d.quote(d.take(uint64(token - 0x40 + 1)))
	case token >= 0x80 && token < 0xC0: // other UTF-8
		d.quote(d.take(uint64(token - 0x80 + 2)))
	case token == tokenString || token == tokenASCII:
		d.quote(d.longText())
	case token == tokenNull:
		d.out = append(d.out, "null"...)
	case token == tokenFalse || token == tokenTrue:
		d.out = strconv.AppendBool(d.out, token == tokenTrue)
	case token >= 0xC0 && token < 0xE0:
		d.out = strconv.AppendInt(d.out, unzigzag(uint64(token-0xC0)), 10)
	case token == tokenInt32 || token == tokenInt64:
		d.out = strconv.AppendInt(d.out, unzigzag(d.vint()), 10)
	case token == tokenBigInteger:
		d.bigInteger()
	case token == tokenBigDecimal:
		scale := unzigzag(d.vint())
		d.bigInteger()
		d.out = strconv.AppendInt(append(d.out, 'e'), -scale, 10)
	case token == tokenFloat:
		d.float(float64(math.Float32frombits(uint32(d.groups(5)))), 32)
	case token == tokenDouble:
		d.float(math.Float64frombits(d.groups(10)), 64)
	case token == tokenBinary:
		d.out = append(base64.StdEncoding.AppendEncode(append(d.out, '"'), d.take(d.vint())), '"')
	default:
		d.fail(fmt.Sprintf("unsupported token %#02x", token))
	}
}

func (d *decoder) container(object bool, depth int) {
	if depth > maxDepth {
		d.fail("nesting too deep")
	}
	brackets, end := "[]", byte(tokenArrayEnd)
	if object {
		brackets, end = "{}", tokenObjectEnd
	}
	d.out = append(d.out, brackets[0])
	for first := true; d.problem == "" && !d.skip(end); first = false {
		if !first {
			d.out = append(d.out, ',')
		}
		if object {
			d.quote(d.key())
			d.out = append(d.out, ':')
		}
		d.value(depth)
	}
	d.out = append(d.out, brackets[1])
}

func (d *decoder) key() (key []byte) {
	switch token := d.next(); {
	case token == tokenEmpty:
		return nil
	case token >= 0x30 && token < tokenKey:
		return d.sharedKey(int(token-0x30)<<8 | int(d.next()))
	case token >= 0x40 && token < 0x80:
		return d.sharedKey(int(token - 0x40))
	case token == tokenKey:
		key = d.longText()
	case token >= 0x80 && token < 0xC0: // ASCII
		key = d.take(uint64(token - 0x80 + 1))
	case token >= 0xC0 && token < tokenArray: // other UTF-8
		key = d.take(uint64(token - 0xC0 + 2))
	default:
		d.fail(fmt.Sprintf("unsupported token %#02x for a key", token))
	}
	if d.sharesKeys {
		d.keys = append(d.keys[:len(d.keys)%maxSharedKeys], key)
	}
	return key
}

func (d *decoder) sharedKey(number int) []byte {
	if number >= len(d.keys) {
		d.fail("a reference to no key")
		return nil
	}
	return d.keys[number]
}

func (d *decoder) longText() (text []byte) {
	text, rest, ended := bytes.Cut(d.in, []byte{tokenStringEnd})
	if !ended {
		d.fail("unfinished string")
		return nil
	}
	d.in = rest
	return text
}

func (d *decoder) quote(text []byte) {
	quoted, _ := json.Marshal(string(text)) // never fails for a string
	if d.out = append(d.out, quoted...); len(d.out) > MaxJSON {
		d.fail("too much text")
	}
}

func (d *decoder) vint() (v uint64) {
	for range 10 {
		b := d.next()
		if b >= 0x80 {
			return v<<6 | uint64(b&0x3F)
		}
		v = v<<7 | uint64(b)
	}
	d.fail("integer too long")
	return 0
}

func (d *decoder) bigInteger() {
	size := d.vint()
	if size == 0 || size > maxIntegerBytes {
		d.fail("integer of impossible length")
		return
	}
	n, bits := new(big.Int), 8*int(size)
	for left := bits; left > 0; left -= 7 {
		n.Lsh(n, uint(min(left, 7))).Or(n, big.NewInt(int64(d.next())))
	}
	if n.Bit(bits-1) == 1 {
		n.Sub(n, powerOfTwo(bits))
	}
	d.out = n.Append(d.out, 10)
}

func (d *decoder) groups(n int) (bits uint64) {
	for range n {
		bits = bits<<7 | uint64(d.next())
	}
	return bits
}

func (d *decoder) float(f float64, bits int) {
	switch {
	case math.IsNaN(f):
		d.fail("not a number")
	case math.IsInf(f, 1):
		d.out = append(d.out, "1e999"...)
	case math.IsInf(f, -1):
		d.out = append(d.out, "-1e999"...)
	default:
		d.out = strconv.AppendFloat(d.out, f, 'e', -1, bits) // the exponent keeps it a double
	}
}
