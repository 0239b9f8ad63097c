package analysis

import (
	"slices"
	"unicode/utf8"
)

// A CharFilter rewrites a text before it is cut into tokens. It must be safe for concurrent use.
type CharFilter interface {
	// FilterText writes what becomes of text to e, which is empty.
	FilterText(e *Edit, text []byte)
}

// Edit is a text that a [CharFilter] has rewritten, with the way back to its offsets in the original.
type Edit struct {
	// Text is the result, as valid UTF-8.
	Text []byte

	tokens *Tokens
	shifts []shift
}

type shift struct{ from, by int32 }

// WantsShifts reports whether calls of [Edit.Shift] have any effect.
func (e *Edit) WantsShifts() bool { return e.tokens.WantOffsets }

// Shift says that offsets in the result, starting with from, are less than those in the original by so much.
// Both count UTF-16 units. It overrides an earlier call with the same start.
func (e *Edit) Shift(from, by int) {
	if n := len(e.shifts); n > 0 && e.shifts[n-1].from == int32(from) {
		e.shifts[n-1].by = int32(by)
	} else if e.WantsShifts() {
		e.shifts = append(e.shifts, shift{int32(from), int32(by)})
	}
}

// Fail ends the analysis with an error.
func (e *Edit) Fail(err error) { e.tokens.Fail(err) }

func (e *Edit) original(offset uint32) uint32 {
	i, found := slices.BinarySearchFunc(e.shifts, int32(offset), func(s shift, at int32) int { return int(s.from - at) })
	if !found {
		i--
	}
	if i < 0 {
		return offset
	}
	return uint32(max(int32(offset)+e.shifts[i].by, 0))
}

// filterText returns what the character filters make of text, and leaves their edits in t.
func (t *Tokens) filterText(filters []CharFilter, text []byte) []byte {
	t.edits = filled(t.edits, len(filters), Edit{})
	for i, f := range filters {
		e := &t.edits[i]
		*e = Edit{e.Text[:0], t, e.shifts[:0]}
		if f.FilterText(e, text); len(e.Text) > MaxTermBytes {
			t.Fail(errTooManyTerms)
		}
		if text = e.Text; t.err != nil {
			return nil
		}
	}
	return text
}

// offsetsToUnits turns offsets in the bytes of text, which the edits have made, into UTF-16 units of the original.
func (t *Tokens) offsetsToUnits(text []byte, edits []Edit) {
	if t.EndOffset = uint32(unitCount(text)); int(t.EndOffset) != len(text) {
		starts, ends := unitCursor{text: text}, unitCursor{text: text}
		for i, s := range t.Offsets {
			t.Offsets[i] = Span{starts.unitsAt(s.Start), ends.unitsAt(s.End)}
		}
	}
	for n := len(edits) - 1; n >= 0; n-- {
		if e := &edits[n]; len(e.shifts) > 0 {
			for i, s := range t.Offsets {
				t.Offsets[i] = Span{e.original(s.Start), e.original(s.End)}
			}
			t.EndOffset = e.original(t.EndOffset)
		}
	}
}

// offsetsToBytes turns offsets in UTF-16 units into spans of whole code points within text.
func (t *Tokens) offsetsToBytes(text []byte) {
	starts, ends := unitCursor{text: text}, unitCursor{text: text}
	for i, s := range t.Offsets {
		t.Offsets[i] = Span{starts.bytesAt(s.Start), ends.bytesAt(max(s.Start, s.End))}
	}
}

// unitWidths holds the UTF-16 units of a code point, by the top four bits of a byte. Only its first byte counts.
var unitWidths = [16]uint8{1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 2}

// unitCount returns the length of text in UTF-16 units.
func unitCount(text []byte) (n int) {
	for _, b := range text {
		n += int(unitWidths[b>>4])
	}
	return n
}

// unitCursor converts between bytes and UTF-16 units, quickly if each offset is near the last.
type unitCursor struct {
	text         []byte
	bytes, units uint32
}

func (c *unitCursor) unitsAt(offset uint32) uint32 {
	if offset = min(offset, uint32(len(c.text))); offset >= c.bytes {
		c.units += uint32(unitCount(c.text[c.bytes:offset]))
	} else {
		c.units -= uint32(unitCount(c.text[offset:c.bytes]))
	}
	c.bytes = offset
	return c.units
}

// bytesAt rounds up within a surrogate pair.
func (c *unitCursor) bytesAt(units uint32) uint32 {
	for c.units > units {
		c.bytes--
		c.units -= uint32(unitWidths[c.text[c.bytes]>>4])
	}
	for int(c.bytes) < len(c.text) && (c.units < units || !utf8.RuneStart(c.text[c.bytes])) {
		c.units += uint32(unitWidths[c.text[c.bytes]>>4])
		c.bytes++
	}
	return c.bytes
}
