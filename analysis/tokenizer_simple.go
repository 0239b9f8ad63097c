package analysis

import (
	"errors"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/javaregex"
	"github.com/shardsmith/shardsmith/internal/regular"
)

func init() {
	builtin.Tokenizers["simple_pattern"] = func(p *Params) Tokenizer { return simpleTokenizer{lucenePattern(p), false} }
	builtin.Tokenizers["simple_pattern_split"] = func(p *Params) Tokenizer { return simpleTokenizer{lucenePattern(p), true} }
}

func lucenePattern(p *Params) *regular.Scanner {
	syntax := regular.Intersection | regular.Empty | regular.AnyString | regular.Interval
	if p.env.Lucene < 10 {
		syntax |= regular.Complement
	}
	dfa := regular.Wildcard("", false)
	if err := fault.Try(func() { dfa = regular.Regexp(p.String("pattern", ""), syntax, false, regular.DefaultStates) }); err != nil {
		p.Refuse("%v", err)
	}
	return dfa.Scanner(nil)
}

// grammar compiles one of the package's own patterns, in which no character is an optional operator.
func grammar(pattern string, standIn func(rune) rune) *regular.Scanner {
	return regular.Regexp(pattern, 0, false, regular.DefaultStates).Scanner(standIn)
}

var errRereading = errors.New("the text makes the analyzer read the same parts again more often than the limit allows")

// reading bounds the work of scanners that start again and again in one text, as that of a regular expression is.
type reading struct {
	tokens *Tokens
	left   int64
}

func startReading(t *Tokens, text []byte) reading {
	return reading{t, javaregex.MaxSteps + javaregex.StepsPerByte*int64(len(text))}
}

// longest is [regular.Scanner.Longest].
func (r *reading) longest(s *regular.Scanner, text []byte) (length, read int) {
	length, read = s.Longest(text)
	r.spend(read)
	return length, read
}

func (r *reading) spend(bytes int) {
	if r.left -= int64(bytes); r.left < 0 {
		r.tokens.Fail(errRereading)
	}
	r.tokens.spend(bytes)
}

// simpleTokenizer makes a token of each longest match, or else of what is between them.
type simpleTokenizer struct {
	pattern *regular.Scanner
	split   bool
}

func (k simpleTokenizer) Tokenize(t *Tokens, text []byte) {
	t.mirror(text)
	add := func(start, end int) {
		if start < end {
			t.Terms = append(t.Terms, Span{uint32(start), uint32(end)})
		}
	}
	last, r := 0, startReading(t, text)
	for at := 0; at < len(text) && t.err == nil; {
		switch length, read := r.longest(k.pattern, text[at:]); {
		case length > 0 && k.split:
			add(last, at)
			at, last = at+length, at+length
		case length > 0:
			add(at, at+length)
			at += length
		case at+read == len(text): // The server gives up on a text that ends within an attempt.
			at = len(text)
		default:
			at = nextChar(text, at)
		}
	}
	if k.split {
		add(last, len(text))
	}
	t.finishMirror()
}
