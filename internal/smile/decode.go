package smile

import (
	"bytes"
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
)

// ToJSON converts what [FromJSON] wrote back to JSON. It refuses SMILE's other forms.
func ToJSON(data []byte) ([]byte, error) {
	body, ok := bytes.CutPrefix(data, []byte(header))
	if !ok {
		return nil, errors.New("smile: unknown header")
	}
	d := decoder{in: body}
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

func (d *decoder) value(depth int) {
	switch token := d.next(); token {
	case tokenObject, tokenArray:
		d.container(token == tokenObject, depth+1)
	case tokenEmpty, tokenString:
		d.text(token, tokenString)
	case tokenNull:
		d.out = append(d.out, "null"...)
	case tokenFalse, tokenTrue:
		d.out = strconv.AppendBool(d.out, token == tokenTrue)
	case tokenInt32, tokenInt64:
		zigzag := d.vint()
		d.out = strconv.AppendInt(d.out, int64(zigzag>>1)^-int64(zigzag&1), 10)
	case tokenBigInteger:
		d.bigInteger()
	case tokenDouble:
		d.double()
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
			d.text(d.next(), tokenKey)
			d.out = append(d.out, ':')
		}
		d.value(depth)
	}
	d.out = append(d.out, brackets[1])
}

// text converts the key or string that starts with token, which is tokenEmpty or else must be want.
func (d *decoder) text(token, want byte) {
	var text []byte
	if token != tokenEmpty {
		end := bytes.IndexByte(d.in, tokenStringEnd)
		if token != want || end < 0 {
			d.fail("unsupported or unfinished string")
			return
		}
		text, d.in = d.in[:end], d.in[end+1:]
	}
	quoted, _ := json.Marshal(string(text)) // never fails for a string
	d.out = append(d.out, quoted...)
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

func (d *decoder) double() {
	var bits uint64
	for range 10 {
		bits = bits<<7 | uint64(d.next())
	}
	switch f := math.Float64frombits(bits); {
	case math.IsNaN(f):
		d.fail("not a number")
	case math.IsInf(f, 1):
		d.out = append(d.out, "1e999"...)
	case math.IsInf(f, -1):
		d.out = append(d.out, "-1e999"...)
	default:
		d.out = strconv.AppendFloat(d.out, f, 'e', -1, 64) // the exponent keeps it a double
	}
}
