package jsonscan

import (
	"errors"
	"unicode/utf8"
)

// Remove takes a member out of the root object. [Tape.Member] stops finding it at once; it leaves
// the tape and the text at the next call of [Tape.Bytes].
func (t *Tape) Remove(member int) {
	t.values[member].removed = true
	t.removals++
}

// Bytes returns the text: as it was given, but for the edits. If it has to apply removals, the
// indexes of values change. From then on, Text and Key return parts of these bytes.
func (t *Tape) Bytes() []byte {
	if t.removals > 0 {
		t.applyRemovals()
	}
	return t.src
}

// applyRemovals copies the text without the removed members, and moves the tape to the copy.
// A member leaves with the comma after it, or else the one before it.
func (t *Tape) applyRemovals() {
	values, out := t.values, t.spare
	var copied, cut, previousEnd uint32 // offsets in the old text, and the bytes dropped so far
	kept := 1
	for i := 1; i < len(values); {
		next := i + int(values[i].size)
		if !values[i].removed {
			previousEnd = values[i].outerEnd()
			for ; i < next; i, kept = i+1, kept+1 {
				from, to := &values[i], &values[kept]
				to.form, to.keyHash, to.size = from.form, from.keyHash, from.size
				to.keyStart, to.keyEnd, to.start, to.end = from.keyStart-cut, from.keyEnd-cut, from.start-cut, from.end-cut
			}
			continue
		}
		from := values[i].keyStart - 1
		for next < len(values) && values[next].removed {
			i, next = next, next+int(values[next].size)
		}
		to := values[i].outerEnd()
		if next < len(values) {
			to = values[next].keyStart - 1
		} else if kept > 1 {
			from = previousEnd
		}
		out = append(out, t.src[copied:from]...)
		copied, cut, i = to, cut+to-from, next
	}
	values[Root].size, values[Root].end = uint32(kept), values[Root].end-cut
	t.src, t.values, t.removals = t.keep(append(out, t.src[copied:]...)), values[:kept], 0
}

// outerEnd is the offset after the value, and after its closing quote.
func (v *value) outerEnd() uint32 {
	if v.kind == String {
		return v.end + 1
	}
	return v.end
}

// Add appends a string member to the root object, which must not have that key.
func (t *Tape) Add(key string, text []byte) error {
	if !utf8.ValidString(key) || !utf8.Valid(text) {
		return errors.New("the text is not valid UTF-8")
	}
	src := t.Bytes()
	if len(key) > MaxKeyBytes || len(key)+len(text) > (MaxBytes-len(src))/6 {
		return errors.New("the text is too long")
	}
	root := &t.values[Root]
	brace, base := root.end-1, len(t.spare)
	out := append(t.spare, src[:brace]...)
	if root.size > 1 {
		out = append(out, ',')
	}
	v := value{form: form{kind: String}, size: 1, keyHash: Hash(key), keyStart: uint32(len(out) - base + 1)}
	out = appendQuoted(out, key)
	v.keyEnd = uint32(len(out) - base - 1)
	out = appendQuoted(append(out, ':'), view(text))
	v.start, v.end = v.keyEnd+3, uint32(len(out)-base-1)
	v.keyEscaped, v.escaped = int(v.keyEnd-v.keyStart) != len(key), int(v.end-v.start) != len(text)

	root.size, root.end = root.size+1, v.end+2
	t.src, t.values = t.keep(append(out, src[brace:]...)), append(t.values, v)
	t.rootKeys.add(v.keyHash)
	return nil
}

func appendQuoted(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
