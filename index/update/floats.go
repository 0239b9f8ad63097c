package update

import (
	"math"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Go writes the float 10.0 as 10. A script would take that for an integer, to which adding 0.5 changes nothing.
// So such values have a fraction while it runs.

// exactDigits is how long an integer may be for a double to hold it.
const exactDigits = 15

// withFractions returns the source with a fraction for each integer in a field of floats, and those fields.
func withFractions(source []byte, isFloat func(path string) bool) (_ []byte, changed map[string]bool) {
	changed = map[string]bool{}
	return replaceNumbers(source, jsonscan.Integer, func(out []byte, path string, text []byte) []byte {
		if out = append(out, text...); len(text) > exactDigits || !isFloat(path) {
			return out
		}
		changed[path] = true
		return append(out, ".0"...)
	}), changed
}

// withoutFractions returns the source with the whole values of some fields as integers.
func withoutFractions(source []byte, fields map[string]bool) []byte {
	if len(fields) == 0 {
		return source
	}
	return replaceNumbers(source, jsonscan.Fraction, func(out []byte, path string, text []byte) []byte {
		if f, err := strconv.ParseFloat(string(text), 64); fields[path] && err == nil && f == math.Trunc(f) && math.Abs(f) < math.Pow10(exactDigits) {
			return strconv.AppendFloat(out, f, 'f', 0, 64)
		}
		return append(out, text...)
	})
}

// replaceNumbers returns a copy of a JSON object in which a function has written the numbers of one kind.
func replaceNumbers(source []byte, kind jsonscan.Kind, write func(out []byte, path string, text []byte) []byte) []byte {
	m := newMerger()
	defer m.release()
	tape, out, rest := &m.old, make([]byte, 0, len(source)+16), source
	scanObject(tape, source, "_source")
	var visit func(at int, path string)
	visit = func(at int, path string) {
		if tape.Kind(at) == kind {
			text := tape.Text(at)
			start := cap(rest) - cap(text)
			out, rest = write(append(out, rest[:start]...), path[1:], text), rest[start+len(text):]
		}
		for i := at + 1; i < tape.Next(at); i = tape.Next(i) {
			if tape.Kind(at) == jsonscan.Array {
				visit(i, path)
			} else if inner := tape.Kind(i); inner == kind || inner.IsContainer() {
				visit(i, path+"."+string(tape.Key(i)))
			}
		}
	}
	visit(jsonscan.Root, "")
	return append(out, rest...)
}
