package sieve

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Stored returns the chosen parts of a document as a server stores them, which decodes a source to filter it. So values are spelt anew,
// and unless it streams, the members of an object that was looked into have the order of a Java hash map.
// The result is valid until the sieve's next use.
func (s *Sieve) Stored(f *Filter, tape *jsonscan.Tape, streams bool) []byte {
	s.Filter, s.tape, s.respells, s.reorders, s.path, s.out = f, tape, true, !streams, s.path[:0], s.out[:0]
	s.object(jsonscan.Root, f.includes.empty())
	return s.out
}

// member is where one has been written, and the hash of its key.
type member struct {
	hash     uint32
	from, to int
}

// hashOrder reorders the members of the object that has just been written, and forgets them.
func (s *Sieve) hashOrder(first int) {
	members := s.members[first:]
	if s.members = s.members[:first]; len(members) < 2 {
		return
	}
	start, mask := members[0].from, uint32(java.HashBuckets(len(members))-1)
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.hash&mask, b.hash&mask) })
	s.spare, s.out = append(s.spare[:0], s.out[start:]...), s.out[:start]
	for _, m := range members {
		s.out = append(append(s.out, s.spare[m.from-start:m.to-start]...), ',')
	}
	s.out[len(s.out)-1] = '}'
}

// respell writes a whole value as Jackson would.
func (s *Sieve) respell(at int) {
	switch text := s.tape.Text(at); s.tape.Kind(at) {
	case jsonscan.Object:
		s.list(at, '{', '}', func(member int) bool {
			s.out = append(appendString(s.out, s.tape.Key(member)), ':')
			s.respell(member)
			return true
		})
	case jsonscan.Array:
		s.list(at, '[', ']', func(element int) bool {
			s.respell(element)
			return true
		})
	case jsonscan.String:
		s.out = appendString(s.out, text)
	case jsonscan.Fraction:
		if f, _ := strconv.ParseFloat(view(text), 64); math.IsInf(f, 0) {
			s.out = strconv.AppendQuote(s.out, java.Double(f))
		} else {
			s.out = java.AppendDouble(s.out, f)
		}
	default:
		if view(text) == "-0" {
			text = text[1:]
		}
		s.out = append(s.out, text...)
	}
}

var shortEscapes = [0x80]byte{'"': '"', '\\': '\\', '\b': 'b', '\t': 't', '\n': 'n', '\f': 'f', '\r': 'r'}

func appendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	done := 0
	for i, c := range text {
		if c >= ' ' && c < 0xF0 && c != '"' && c != '\\' {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		switch dst, done = append(dst, text[done:i]...), i+size; {
		case size > 1:
			high, low := utf16.EncodeRune(r)
			dst = appendUnit(appendUnit(dst, high), low)
		case r < utf8.RuneSelf && shortEscapes[r] != 0:
			dst = append(dst, '\\', shortEscapes[r])
		default:
			dst = appendUnit(dst, r)
		}
	}
	return append(append(dst, text[done:]...), '"')
}

func appendUnit(dst []byte, r rune) []byte {
	const digits = "0123456789ABCDEF"
	return append(dst, '\\', 'u', digits[r>>12&15], digits[r>>8&15], digits[r>>4&15], digits[r&15])
}
