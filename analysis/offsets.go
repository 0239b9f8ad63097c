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

// A NormalizingCharFilter is one that a normalizer may be able to use.
type NormalizingCharFilter interface {
	CharFilter
	// Normalizes reports whether it also applies to words that are not cut into tokens.
	Normalizes() bool
}

func charFilterNormalizes(f CharFilter) bool {
	n, ok := f.(NormalizingCharFilter)
	return ok && n.Normalizes()
}

// Edit is a text that a [CharFilter] has rewritten, with the way back to its offsets in the original.
type Edit struct {
	// Text is the result, as valid UTF-8.
	Text []byte

	tokens  *Tokens
	shifts  []shift
	counted unitCursor
}

// A shift says that offsets in the result, starting with from, are less than those in the original by so much.
type shift struct{ from, by int32 }

// WantsOffsets reports whether calls of [Edit.Replaced] have any effect.
func (e *Edit) WantsOffsets() bool { return e.tokens.WantOffsets }

// Units returns the length of Text in UTF-16 units. Text may only grow between calls.
func (e *Edit) Units() int {
	e.counted.text = e.Text
	return int(e.counted.unitsAt(uint32(len(e.Text))))
}

// Replaced says that a replacement starts at an offset of the result, after any earlier ones, and how long the original was
// and the replacement is. All count UTF-16 units. What it adds to the length is taken to stand at the original's last unit.
func (e *Edit) Replaced(at, was, is int) {
	if was == is || !e.WantsOffsets() {
		return
	}
	if was > is {
		e.shift(at+is, was-is)
	}
	for i := was; i < is; i++ {
		e.shift(at+i, -1)
	}
}

func (e *Edit) shift(from, more int) {
	if n := len(e.shifts); n == 0 {
		e.shifts = append(e.shifts, shift{int32(from), int32(more)})
	} else if last := &e.shifts[n-1]; last.from == int32(from) {
		last.by += int32(more)
	} else {
		e.shifts = append(e.shifts, shift{int32(from), last.by + int32(more)})
	}
}

// failed reports whether the analysis has failed, as it does once the result is too long.
func (e *Edit) failed() bool { return !e.tokens.hasRoom(len(e.Text) + len(e.shifts)*tokenCost) }

// Fail is [Tokens.Fail].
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
		*e = Edit{Text: e.Text[:0], tokens: t, shifts: e.shifts[:0]}
		if f.FilterText(e, text); e.failed() || !t.spend(len(text)) {
			return nil
		}
		text = e.Text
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
	if c.bytes = offset; int(offset) < len(c.text) && !utf8.RuneStart(c.text[offset]) {
		return c.units - 1 // See placeOf.
	}
	return c.units
}

// placeOf is bytesAt, but if asked it marks the middle of a surrogate pair with an offset within the code point.
func (c *unitCursor) placeOf(units uint32, withinPairs bool) uint32 {
	at := c.bytesAt(units)
	if withinPairs && c.units > units {
		return at - 2
	}
	return at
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
