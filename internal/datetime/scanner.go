package datetime

import (
	"math"
	"time"
)

// scanner runs steps over a text and collects the fields that they read.
type scanner struct {
	text     []byte
	pos      int
	foldCase bool

	fieldSet
	values     [fieldCount]int32 // huge values saturate, which leaves them out of every range
	hasZone    bool
	zoneOffset int32          // of a zone that is a fixed offset
	region     *time.Location // of any other
}

func (s *scanner) run(row steps) bool {
	for i := range row {
		step, ok := &row[i], true
		switch step.kind {
		case literalStep:
			ok = s.skip(step.text)
		case numberStep:
			ok = s.number(step)
		case fractionStep:
			nanos, count := readFraction(s.text[s.pos:], step.most)
			s.pos += count
			ok = count >= step.least && s.set(nano, int(nanos))
		case nameStep:
			ok = s.name(step)
		case offsetStep:
			var seconds int
			seconds, ok = s.offset(step.shape, step.text)
			ok = ok && s.set(offset, seconds)
		case zoneStep:
			ok = s.zone()
		case optionalStep:
			if before := *s; !s.run(step.inner) {
				*s = before
			}
		}
		if !ok {
			return false
		}
	}
	return true
}

func (s *scanner) get(f field) int { return int(s.values[f]) }

// set fails if the field already has another value.
func (s *scanner) set(f field, value int) bool {
	if s.has(f) {
		return s.get(f) == value
	}
	s.fieldSet |= 1 << f
	s.values[f] = int32(value)
	return true
}

// skip moves past word if that comes next.
func (s *scanner) skip(word string) bool {
	if len(s.text)-s.pos < len(word) {
		return false
	}
	for i := range len(word) {
		if c := s.text[s.pos+i]; c != word[i] && (!s.foldCase || lower(c) != lower(word[i])) {
			return false
		}
	}
	s.pos += len(word)
	return true
}

func (s *scanner) number(step *step) bool {
	minus := step.sign != unsigned && s.skip("-")
	plus := !minus && step.sign == plusIfWide && s.skip("+")
	rest := s.text[s.pos:]
	value, count := readDigits(rest, step.most+step.reserve)
	if count < step.least {
		return false
	}
	if step.reserve > 0 {
		value, count = readDigits(rest, max(step.least, count-step.reserve))
	}
	s.pos += count
	n := int(min(value, math.MaxInt32))
	if minus {
		return n != 0 && s.set(step.field, -n)
	}
	if step.sign == plusIfWide && plus != (count > step.least) {
		return false
	}
	if step.base != 0 {
		n = step.base + (n+100-step.base%100)%100
	}
	return s.set(step.field, n)
}

func (s *scanner) name(step *step) bool {
	for i, name := range step.names {
		if s.skip(name[:min(len(name), step.most)]) {
			return s.set(step.field, i+1)
		}
	}
	return false
}

// readDigits returns the value and count of the leading digits of text, up to most of them. The
// value is right for up to 19.
func readDigits(text []byte, most int) (value uint64, count int) {
	text = text[:min(most, len(text))]
	for i, c := range text {
		if !isDigit(c) {
			return value, i
		}
		value = value*10 + uint64(c-'0')
	}
	return value, len(text)
}

// readFraction reads up to most digits, at most nine, as billionths.
func readFraction(text []byte, most int) (billionths int64, count int) {
	value, count := readDigits(text, most)
	return int64(value) * [...]int64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}[count], count
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
