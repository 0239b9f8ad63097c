// Package jsonscan answers: where are the keys and values of a JSON text?
//
// One pass checks the text and lists its values on a flat [Tape], in the order in which they start.
// Nothing is decoded or copied until it is asked for. The grammar is that of RFC 8259, and in
// addition the text must be valid UTF-8 and no object may repeat a key.
package jsonscan

import "fmt"

// The limits on a text. The first three are also those of the servers.
const (
	MaxDepth        = 1000  // objects and arrays within each other
	MaxKeyBytes     = 50000 // after unescaping
	MaxNumberDigits = 1000
	MaxBytes        = 1 << 30
)

// The limits for [Tape.ScanAtMost]. A value of two bytes takes dozens to work on, and in a request hundreds.
const (
	MaxDocumentValues = 1 << 23
	MaxRequestValues  = 1 << 21
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	False
	True
	Integer  // a number with neither a point nor an exponent
	Fraction // any other number
	String
	Array
	Object
)

// IsNumber reports whether k is [Integer] or [Fraction].
func (k Kind) IsNumber() bool { return k == Integer || k == Fraction }

// IsContainer reports whether k is [Array] or [Object].
func (k Kind) IsContainer() bool { return k >= Array }

// String names the kind, with its article.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a boolean", "an integer", "a fraction", "a string", "an array", "an object"}[k]
}

// Root is the index of the outermost value.
const Root = 0

// Tape lists the values of one text, and is reused from text to text. A value is known by its
// index. The members or elements of value i are walked like this:
//
//	for c := i + 1; c < t.Next(i); c = t.Next(c) { ... }
//
// Every byte slice that a Tape returns is read-only, and valid until the next [Tape.Scan].
type Tape struct {
	src      []byte
	head     uint32 // bytes at the start of src that are no longer part of the text
	values   []value
	room     []value // all the memory of values
	most     int
	rootKeys keyFilter
	removals int           // members that are marked, but still in src
	spare    []byte        // only appended to between scans, so that slices of it stay valid
	slots    []uint32      // a hash table of the members of the last large object
	slotted  int           // the first of those, or 0
	hollow   int           // see [Tape.Outline]
	recent   [64]recentKey // by index on the tape
	err      error
}

// value locates a value and its key in the text. The spans of strings leave out the quotes.
type value struct {
	form
	keyHash          uint32
	size             uint32 // of its subtree, in values
	keyStart, keyEnd uint32
	start, end       uint32
}

type form struct {
	kind                         Kind
	escaped, keyEscaped, removed bool
}

// Error says why a text was refused.
type Error struct {
	Offset int // in bytes, from 0
	Cause  string
}

func (e *Error) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset+1, e.Cause)
}

// Kind returns the type of value i.
func (t *Tape) Kind(i int) Kind { return t.values[i].kind }

// Next returns the index that follows value i and all that it contains.
func (t *Tape) Next(i int) int { return i + int(t.values[i].size) }

// Text returns the content of a string, unescaped, or any other value as it is written.
// An escaped surrogate that lacks its partner becomes U+FFFD.
func (t *Tape) Text(i int) []byte {
	v := &t.values[i]
	if v.escaped {
		return t.unescape(v.start, v.end)
	}
	return t.src[v.start:v.end]
}

// Key returns the unescaped key of member i.
func (t *Tape) Key(i int) []byte {
	v := &t.values[i]
	if v.keyEscaped {
		return t.unescape(v.keyStart, v.keyEnd)
	}
	return t.src[v.keyStart:v.keyEnd]
}

// Written returns the key of member i and its text as they are written, and reports whether
// neither has escapes. It is the quick way to both [Tape.Key] and [Tape.Text].
func (t *Tape) Written(i int) (key, text []byte, plain bool) {
	v := &t.values[i]
	return t.src[v.keyStart:v.keyEnd], t.src[v.start:v.end], !v.keyEscaped && !v.escaped
}

// Append appends value i as it is written.
func (t *Tape) Append(dst []byte, i int) []byte {
	if t.Kind(i) != String {
		return append(dst, t.Text(i)...)
	}
	_, text, _ := t.Written(i)
	return append(append(append(dst, '"'), text...), '"')
}

// KeyHash returns the [Hash] of the key of member i.
func (t *Tape) KeyHash(i int) uint32 { return t.values[i].keyHash }

// Member returns the index of an object's member.
func (t *Tape) Member(object int, key string) (index int, found bool) {
	hash := Hash(key)
	if object == Root && !t.rootKeys.mayHold(hash) {
		return 0, false
	}
	if object+1 == t.slotted {
		index = int(*t.slotOf(key, hash))
		return index, index != 0
	}
	return t.search(object+1, t.Next(object), hash, key)
}
