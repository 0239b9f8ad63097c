package inspect

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// Token is a token as the server reports it. Its offsets count UTF-16 units.
type Token struct {
	Term     string `json:"token"`
	Start    int    `json:"start_offset"`
	End      int    `json:"end_offset"`
	Type     string `json:"type"`
	Position int    `json:"position"`

	// Only an explanation has these attributes.
	Bytes          string `json:"bytes,omitempty"`
	Keyword        *bool  `json:"keyword,omitempty"`
	PositionLength int    `json:"positionLength,omitempty"`
	TermFrequency  int    `json:"termFrequency,omitempty"`
}

// lister lists the tokens of a request's texts, which follow each other as the values of a field do.
type lister struct {
	*Analysis
	ctx            context.Context
	gap, maxTokens int
	spent          int // bytes of text
}

func (l *lister) list(a *analysis.Analyzer) []Token {
	list, tokens := []Token{}, analysis.Tokens{WantOffsets: true, WantTypes: true}
	position, offset, explain := 0, 0, l.explainer(a, &tokens)
	for _, text := range l.Texts {
		fault.Check(context.Cause(l.ctx))
		if l.spent += len(text) + 1; l.spent > MaxTextBytes {
			fault.Raise(failure.Invalid("an analysis takes at most %d MiB of text, which counts once for each stage that it explains", MaxTextBytes>>20))
		}
		text := []byte(text)
		if a.Analyze(&tokens, text); len(list)+len(tokens.Terms) > l.maxTokens {
			fault.Raise(failure.New(http.StatusBadRequest, "illegal_state_exception",
				"The number of tokens produced by calling _analyze has exceeded the allowed maximum of [%d]. "+
					"This limit can be set by changing the [index.analyze.max_token_count] index level setting.", l.maxTokens))
		}
		units := unitOffsets(text)
		for i, at := range tokens.Offsets {
			list = append(list, Token{
				Term: string(tokens.Term(i)), Type: tokens.Type(i).String(), Position: position + int(tokens.Position(i)),
				Start: offset + int(units[at.Start]), End: offset + int(units[at.End]),
			})
			explain(&list[len(list)-1], i)
		}
		position, offset = position+int(tokens.End)+l.gap, offset+int(units[len(text)])+1
	}
	return list
}

// explainer returns what gives the attributes that are asked for to token i.
func (l *lister) explainer(a *analysis.Analyzer, tokens *analysis.Tokens) func(t *Token, i int) {
	wants := func(name string) bool {
		return l.Explain && (len(l.Attributes) == 0 || slices.ContainsFunc(l.Attributes, func(asked string) bool { return strings.EqualFold(asked, name) }))
	}
	bytes, keyword, length, frequency := wants("bytes"), wants("keyword") && a.MindsKeywords(), wants("positionLength"), wants("termFrequency")
	return func(t *Token, i int) {
		if bytes {
			t.Bytes = hexList(tokens.Term(i))
		}
		if keyword {
			t.Keyword = new(tokens.IsKeyword(i))
		}
		if length {
			t.PositionLength = 1
		}
		if frequency {
			t.TermFrequency = 1
		}
	}
}

func hexList(term []byte) string {
	list := []byte{'['}
	for i, b := range term {
		if i > 0 {
			list = append(list, ' ')
		}
		list = strconv.AppendUint(list, uint64(b), 16)
	}
	return string(append(list, ']'))
}

// unitOffsets returns, for each offset in bytes at which a code point starts or ends, the one in UTF-16 units.
func unitOffsets(text []byte) []int32 {
	units := make([]int32, len(text)+1)
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		units[at+size] = units[at] + int32(utf16.RuneLen(r))
		at += size
	}
	return units
}
