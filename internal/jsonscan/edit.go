package jsonscan

import (
	"errors"
	"unicode/utf8"
)

// Remove takes a member out of the root object. [Tape.Member] stops finding it at once; it leaves
// the tape and the text at the next call of [Tape.Bytes].
func (t *Tape) Remove(member int) {
	t.values[member].removed = true
	t.removals, t.slotted = t.removals+1, 0
}

// Bytes returns the text: as it was given, but for the edits. If it has to apply removals, the
// indexes of values change. From then on, Text and Key return parts of these bytes.
func (t *Tape) Bytes() []byte {
	if t.removals == 1 && t.values[1].removed && t.Next(1) < len(t.values) {
		t.removeFirst()
	} else if t.removals > 0 {
		t.applyRemovals()
	}
	return t.src[t.head:]
}

// removeFirst is the commonest case. In a copy of the text and on the tape, it moves the root's
// start up to the second member, so that all else keeps its place.
func (t *Tape) removeFirst() {
	second := t.Next(1)
	from, to := t.values[1].keyStart-1, t.values[second].keyStart-1
	text := t.keep(append(t.spare, t.src...))
	copy(text[t.head+to-from:], t.src[t.head:from])
	root := t.values[Root]
	root.size, root.start = root.size-t.values[1].size, root.start+to-from
	t.src, t.head, t.values, t.removals = text, t.head+to-from, t.values[second-1:], 0
	t.values[Root] = root
}

// applyRemovals copies the text without the removed members, and moves the tape to the copy.
// A member leaves with the comma after it, or else the one before it.
func (t *Tape) applyRemovals() {
	values, out := t.values, t.spare
	copied, cut, previousEnd := t.head, t.head, t.head // cut counts the bytes dropped so far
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
	root := &values[Root]
	root.size, root.start, root.end = uint32(kept), root.start-t.head, root.end-cut
	t.src, t.head, t.values, t.removals = t.keep(append(out, t.src[copied:]...)), 0, values[:kept], 0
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
	if len(key) > MaxKeyBytes || len(key)+len(text) > (MaxBytes-len(t.Bytes()))/len(`\u0000`) {
		return errors.New("the text is too long")
	}
	src, root := t.src, &t.values[Root] // Bytes has applied the removals
	brace, base := root.end-1, len(t.spare)
	out := append(t.spare, src[:brace]...)
	if root.size > 1 {
		out = append(out, ',')
	}
	v := value{form: form{kind: String}, size: 1, keyHash: Hash(key), keyStart: uint32(len(out) - base + 1)}
	out = AppendQuoted(out, key)
	v.keyEnd = uint32(len(out) - base - 1)
	out = AppendQuoted(append(out, ':'), view(text))
	v.start, v.end = v.keyEnd+3, uint32(len(out)-base-1)
	v.keyEscaped, v.escaped = int(v.keyEnd-v.keyStart) != len(key), int(v.end-v.start) != len(text)

	root.size, root.end = root.size+1, v.end+2
	t.src, t.values = t.keep(append(out, src[brace:]...)), append(t.values, v)
	t.rootKeys.add(v.keyHash)
	t.slotted = 0
	if cap(t.values) > cap(t.room) {
		t.room = t.values
	}
	return nil
}

// AppendQuoted appends s as a JSON string, with the escapes that the server writes.
func AppendQuoted(out []byte, s string) []byte {
	const hex = "0123456789ABCDEF"
	out = append(out, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c >= ' ':
			out = append(out, c)
		case '\b' <= c && c <= '\r' && c != '\v':
			out = append(out, '\\', "btnvfr"[c-'\b'])
		default:
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(out, '"')
}
