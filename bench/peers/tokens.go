package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment"
)

// searchField is the field that the classes' queries search.
const searchField = "text"

// tokenizer turns text into the tokens that all libraries get, so that they do the same work as we do.
// Tokens are parted by spaces, an empty one takes up a position, and bytes that would end a token or a
// line are written as in a URL.
type tokenizer struct {
	field  *mapping.Field
	tokens analysis.Tokens
	tape   jsonscan.Tape
}

func newTokenizer(config *mapping.Config) (*tokenizer, error) {
	f := config.Mapping.Field(searchField)
	if f == nil || f.Analyzer == nil || f.Segment.Postings != segment.Positions || !f.Segment.Norms || f.Similarity != nil {
		return nil, fmt.Errorf("the corpus needs a text field named %q, with positions, norms and BM25", searchField)
	}
	return &tokenizer{field: f}, nil
}

// appendText appends a space after each position.
func (t *tokenizer) appendText(dst []byte, analyzer *analysis.Analyzer, text []byte) ([]byte, error) {
	analyzer.Analyze(&t.tokens, text)
	var next uint32
	for i := range t.tokens.Terms {
		if t.tokens.Position(i) < next {
			return nil, errors.New("the libraries do not take tokens that share a position")
		}
		dst, next = appendGap(dst, int(t.tokens.Position(i)-next)), t.tokens.Position(i)+1
		for _, c := range t.tokens.Term(i) {
			if c <= ' ' || c == '%' {
				dst = fmt.Appendf(dst, "%%%02X", c)
			} else {
				dst = append(dst, c)
			}
		}
		dst = append(dst, ' ')
	}
	return appendGap(dst, int(t.tokens.End)-int(next)), nil
}

func appendGap(dst []byte, positions int) []byte {
	for range positions {
		dst = append(dst, ' ')
	}
	return dst
}

// appendRecord appends the tokens of a record's field.
func (t *tokenizer) appendRecord(dst, record []byte) (_ []byte, err error) {
	if err := t.tape.Scan(record); err != nil {
		return nil, err
	}
	member, found := t.tape.Member(jsonscan.Root, searchField)
	for i := member; found && err == nil && i < t.tape.Next(member); i++ {
		if kind := t.tape.Kind(i); kind != jsonscan.Null && !kind.IsContainer() {
			dst, err = t.appendText(dst, t.field.Analyzer, t.tape.Text(i))
			dst = appendGap(dst, t.field.PositionGap)
		}
	}
	return bytes.TrimRight(dst, " "), err
}

// writeSegment writes a line for each of a segment's documents: - if it is deleted or else +, and its tokens.
func (t *tokenizer) writeSegment(w *bufio.Writer, view search.View, schema segment.Schema, shape shape) error {
	var line []byte
	doc := 0
	return view.Source(schema).Stored(0, view.Docs(), func(values []segment.StoredValue) (err error) {
		if line = append(line[:0], '+'); shape.deleted(doc) {
			line[0] = '-'
		}
		for _, v := range values {
			if v.Field == mapping.FieldSource {
				line, err = t.appendRecord(line, v.Bytes)
			}
		}
		if doc++; err == nil {
			_, err = w.Write(append(line, '\n'))
		}
		return err
	})
}
