package jsonscan

import (
	"fmt"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// failed stands for an offset once Tape.err is set.
const failed = -1

// Scan replaces the tape's content with the values of src, which it keeps but never changes.
// After an error, which is an [*Error], the tape holds a lone null.
func (t *Tape) Scan(src []byte) error { return t.ScanAtMost(src, MaxBytes) }

// ScanAtMost is [Tape.Scan] for a text that may have only so many values, those within others included.
func (t *Tape) ScanAtMost(src []byte, values int) error {
	t.most, t.slotted = values, 0
	t.src, t.head, t.spare, t.rootKeys, t.removals, t.err = src, 0, t.spare[:0], 0, 0, nil
	t.values = append(t.room[:0], value{size: 1})
	if len(src) > MaxBytes {
		t.fail(MaxBytes, "the text is longer than %d bytes", MaxBytes)
	} else if i := t.value(skipSpace(src, 0), 0); i != failed {
		if i = skipSpace(src, i); i < len(src) {
			t.expected(i, "the end of the text")
		}
	}
	if t.err != nil {
		t.values, t.rootKeys, t.slotted = append(t.values[:0], value{size: 1}), 0, 0
	}
	t.room = t.values
	return t.err
}

// Outline is [Tape.Scan], but the objects and arrays that lie within so many others seem empty. Their text is checked, and is whole.
func (t *Tape) Outline(src []byte, depth int) error {
	t.hollow = depth
	defer func() { t.hollow = 0 }()
	return t.Scan(src)
}

// value reads the value at offset i into the tape's last entry. Like all the methods that read,
// it returns the offset that follows.
func (t *Tape) value(i, depth int) int {
	self := len(t.values) - 1
	v := &t.values[self]
	var end int
	switch c := at(t.src, i); c {
	case '"':
		end, v.escaped = t.stringEnd(i + 1)
		v.kind, v.start, v.end = String, uint32(i+1), uint32(end-1)
		return end
	case '{', '[':
		if depth == MaxDepth {
			return t.fail(i, "objects and arrays are more than %d deep", MaxDepth)
		}
		if c == '{' {
			v.kind = Object
			end = t.members(i+1, depth+1)
		} else {
			v.kind = Array
			end = t.elements(i+1, depth+1)
		}
		if depth == t.hollow && depth > 0 {
			t.values, t.slotted = t.values[:self+1], 0
		}
		v = &t.values[self]
		v.size = uint32(len(t.values) - self)
	case 't':
		v.kind, end = True, t.literal(i, "true")
	case 'f':
		v.kind, end = False, t.literal(i, "false")
	case 'n':
		v.kind, end = Null, t.literal(i, "null")
	default:
		v.kind, end = t.number(i)
	}
	v.start, v.end = uint32(i), uint32(end)
	return end
}

func (t *Tape) members(i, depth int) int {
	src, first := t.src, len(t.values)
	if i = skipSpace(src, i); at(src, i) == '}' {
		return i + 1
	}
	var keys keyFilter
	for count := 1; ; count++ {
		self := len(t.values)
		if self == t.most {
			return t.tooMany(i)
		}
		t.values = append(scratch.Grow(t.values, 1), value{})
		v := &t.values[self]
		v.size, v.keyStart = 1, uint32(i+1)
		if known := &t.recent[self%len(t.recent)]; known.isAt(src, i) {
			v.keyHash, v.keyEnd = known.hash, uint32(i+1)+known.length
			i += len(`"":`) + int(known.length)
		} else if i = t.key(i, known); i == failed {
			return failed
		}
		if keys.mayHold(v.keyHash) && count <= fewKeys {
			if _, found := t.search(first, self, v.keyHash, view(t.Key(self))); found {
				return t.repeated(self)
			}
		}
		keys.add(v.keyHash)

		if at(src, i) == '"' { // the commonest value saves a call
			v.kind, v.start = String, uint32(i+1)
			i, v.escaped = t.stringEnd(i + 1)
			v.end = uint32(i - 1)
		} else {
			i = t.value(skipSpace(src, i), depth)
		}
		if i == failed {
			return failed
		}
		switch i = skipSpace(src, i); at(src, i) {
		case ',':
			i = skipSpace(src, i+1)
		case '}':
			if count > fewKeys && !t.distinctKeys(first, count) {
				return failed
			}
			t.rootKeys = keys // the root is the last to close
			return i + 1
		default:
			return t.expected(i, "',' or '}'")
		}
	}
}

// key reads the key of the tape's last entry and the colon after it, and remembers it if it can.
func (t *Tape) key(start int, remember *recentKey) int {
	src, self := t.src, len(t.values)-1
	if at(src, start) != '"' {
		return t.expected(start, "a key in quotes")
	}
	end, escaped := t.stringEnd(start + 1)
	if end == failed {
		return failed
	}
	v := &t.values[self]
	v.keyEnd, v.keyEscaped = uint32(end-1), escaped
	key := t.Key(self)
	if len(key) > MaxKeyBytes {
		return t.fail(start, "a key is longer than %d bytes", MaxKeyBytes)
	}
	v.keyHash = Hash(view(key))
	colon := skipSpace(src, end)
	if at(src, colon) != ':' {
		return t.expected(colon, "':'")
	}
	if colon == end && !escaped {
		remember.set(src, start, len(key), v.keyHash)
	}
	return colon + 1
}

func (t *Tape) elements(i, depth int) int {
	src := t.src
	if i = skipSpace(src, i); at(src, i) == ']' {
		return i + 1
	}
	for {
		if len(t.values) == t.most {
			return t.tooMany(i)
		}
		t.values = append(scratch.Grow(t.values, 1), value{size: 1})
		if i = t.value(i, depth); i == failed {
			return failed
		}
		switch i = skipSpace(src, i); at(src, i) {
		case ',':
			i = skipSpace(src, i+1)
		case ']':
			return i + 1
		default:
			return t.expected(i, "',' or ']'")
		}
	}
}

func (t *Tape) literal(i int, word string) int {
	if end := i + len(word); end <= len(t.src) && string(t.src[i:end]) == word {
		return end
	}
	return t.expected(i, "a value")
}

func (t *Tape) number(start int) (Kind, int) {
	src, i, kind := t.src, start, Integer
	if at(src, i) == '-' {
		i++
	}
	end := skipDigits(src, i)
	digits := end - i
	if digits == 0 {
		return kind, t.expected(start, "a value")
	}
	if src[i] == '0' && digits > 1 {
		return kind, t.fail(i, "a number has a leading zero")
	}
	if at(src, end) == '.' {
		kind, i = Fraction, end+1
		if end = skipDigits(src, i); end == i {
			return kind, t.expected(i, "a digit")
		}
		digits += end - i
	}
	if at(src, end)|0x20 == 'e' {
		kind, i = Fraction, end+1
		if c := at(src, i); c == '+' || c == '-' {
			i++
		}
		if end = skipDigits(src, i); end == i {
			return kind, t.expected(i, "a digit")
		}
		digits += end - i
	}
	if digits > MaxNumberDigits {
		return kind, t.fail(start, "a number has more than %d digits", MaxNumberDigits)
	}
	return kind, end
}

// at returns src[i], or past the end a zero, which no rule accepts.
func at(src []byte, i int) byte {
	if uint(i) < uint(len(src)) {
		return src[i]
	}
	return 0
}

func skipSpace(src []byte, i int) int {
	const spaces uint64 = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r'
	for uint(i) < uint(len(src)) && src[i] <= ' ' && spaces>>src[i]&1 != 0 {
		i++
	}
	return i
}

func skipDigits(src []byte, i int) int {
	for uint(i) < uint(len(src)) && src[i]-'0' <= 9 {
		i++
	}
	return i
}

func (t *Tape) expected(i int, what string) int {
	if i >= len(t.src) {
		return t.fail(len(t.src), "expected %s, but the text ends", what)
	}
	found, _ := utf8.DecodeRune(t.src[i:])
	return t.fail(i, "expected %s, but found %q", what, found)
}

func (t *Tape) tooMany(i int) int { return t.fail(i, "there are more than %d values", t.most) }

func (t *Tape) fail(i int, format string, args ...any) int {
	t.err = &Error{Offset: i, Cause: fmt.Sprintf(format, args...)}
	return failed
}
