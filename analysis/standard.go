package analysis

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
	"github.com/shardsmith/shardsmith/internal/scratch"
)

const (
	// defaultTokenLength and maxTokenLength are the default and the limit of max_token_length,
	// in UTF-16 units.
	defaultTokenLength = 255
	maxTokenLength     = 1 << 20

	// stretch is how much text one call of scanBlocks gets, which bounds the room that its worst case needs.
	stretch = 16 << 10
)

// standardTokenizer finds the tokens of wordbreak.go. It scans ASCII a block at a time, and runs
// the automaton only around what the scan cannot decide.
type standardTokenizer struct {
	maxLength int
	lowercase bool // does the work of a following lowercase filter
}

func (s standardTokenizer) Tokenize(t *Tokens, text []byte) {
	if s.lowercase && (t.WantOffsets || t.WantTypes) { // Lower-casing can move terms, so it waits for these.
		standardTokenizer{maxLength: s.maxLength}.Tokenize(t, text)
		lowercase.Filter(t)
		return
	}
	t.mirror(text)
	if s.maxLength < 2*blockSize { // The scan finds tokens almost this long.
		s.follow(t, text, 0, len(text))
	} else {
		for at := 0; at < len(text); {
			resume, obstacle := s.scan(t, text, at)
			if obstacle > len(text) {
				break
			}
			at = s.follow(t, text, resume, obstacle)
		}
	}
	t.finishMirror()
	if t.WantTypes {
		for i := range t.Terms {
			t.types = append(t.types, standardType(t.Term(i)))
		}
	}
}

// scan adds the tokens from text[at:] that are certain. If it stops at an obstacle, which is past
// the end of text otherwise, the next token starts at resume or later.
func (s standardTokenizer) scan(t *Tokens, text []byte, at int) (resume, obstacle int) {
	last := min(len(text), at+stretch)
	room := (last-at)/2 + blockSize
	t.Terms = scratch.Grow(t.Terms, room)
	free := t.Terms[len(t.Terms):][:room]
	edges := unsafe.Slice(&free[0].Start, 2*room) // Starts and ends alternate, as in Terms.

	var caseBit byte
	if s.lowercase {
		caseBit = 'a' - 'A'
	}
	n, obstacle := scanBlocks(t.Bytes, edges, at, last, caseBit)
	if obstacle <= len(text) {
		resume = obstacle
		for resume > at && chars.Of(rune(text[resume-1])).Class() != chars.Other {
			resume--
		}
		for n > 0 && int(edges[n-1]) >= resume {
			n--
		}
	}
	t.Terms = t.Terms[:len(t.Terms)+n/2]
	return resume, obstacle
}

// follow runs the automaton from text[at:] until it has passed the obstacle and sees ASCII ahead.
// It returns where it stopped.
func (s standardTokenizer) follow(t *Tokens, text []byte, at, obstacle int) int {
	for at < len(text) {
		if at > obstacle {
			if ahead := t.Bytes[at:][:16]; (binary.LittleEndian.Uint64(ahead)|binary.LittleEndian.Uint64(ahead[8:]))&highBits == 0 {
				break
			}
		}
		if text[at] == ' ' {
			at++
			continue
		}
		length, read, seen := longestToken(text[at:min(len(text), at+s.maxLength+utf8.UTFMax)])
		if read > s.maxLength {
			window := prefixInUnits(text[at:], s.maxLength)
			if len(window) == 0 { // With a limit of 1, the server gives up at a surrogate pair.
				return len(text)
			}
			length, _, seen = longestToken(window)
		}
		if length == 0 {
			_, size := utf8.DecodeRune(text[at:])
			at += size
			continue
		}
		t.Terms = append(t.Terms, Span{uint32(at), uint32(at + length)})
		if s.lowercase && seen&chars.HasLower != 0 {
			lowercase.convert(t, len(t.Terms)-1)
		}
		at += length
	}
	return at
}

// longestToken returns the length of the token that text starts with, or 0. It also tells how many
// bytes it read, and the union of the properties of the code points that it accepted.
func longestToken(text []byte) (length, read int, seen chars.Properties) {
	current := startState
	for read < len(text) {
		r := rune(text[read])
		switch { // Decodes in line: a call would push the loop's variables out of registers.
		case r < utf8.RuneSelf:
			read++
		case r < 0xE0 && read+1 < len(text):
			r = r&0x1F<<6 | rune(text[read+1]&0x3F)
			read += 2
		case r < 0xF0 && read+2 < len(text):
			r = r&0x0F<<12 | rune(text[read+1]&0x3F)<<6 | rune(text[read+2]&0x3F)
			read += 3
		case read+3 < len(text):
			r = min(r&0x07<<18|rune(text[read+1]&0x3F)<<12|rune(text[read+2]&0x3F)<<6|rune(text[read+3]&0x3F), utf8.MaxRune)
			read += 4
		default:
			return length, len(text), seen
		}
		p := chars.Of(r)
		if current = transitions[p.Class()][current]; current == deadState {
			break
		}
		seen |= p
		if current&1 != 0 {
			length = read
		}
	}
	return length, read, seen
}

// prefixInUnits returns the longest prefix of text that has at most limit UTF-16 units.
func prefixInUnits(text []byte, limit int) []byte {
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		if limit -= utf16.RuneLen(r); limit < 0 {
			return text[:at]
		}
		at += size
	}
	return text
}
