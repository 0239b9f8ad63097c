package inspect

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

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

	// Only an explanation has these attributes, except for a length above one.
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
	spent, given   int // bytes of text, and of terms
}

// analyse analyses one of the texts.
func (l *lister) analyse(a *analysis.Analyzer, tokens *analysis.Tokens, text string) {
	fault.Check(context.Cause(l.ctx))
	if l.spent += len(text) + 1; l.spent > MaxTextBytes {
		fault.Raise(failure.Invalid("an analysis takes at most %d MiB of text, which counts once for each stage that it explains", MaxTextBytes>>20))
	}
	if a.Analyze(tokens, []byte(text)); tokens.Err() != nil {
		fault.Raise(failure.Invalid("%v", tokens.Err()))
	}
	for _, term := range tokens.Terms {
		l.given += int(term.End - term.Start)
	}
	if l.given > MaxTermBytes {
		fault.Raise(failure.Invalid("an analysis gives at most %d MiB of terms", MaxTermBytes>>20))
	}
}

// filteredTexts returns the texts as one of [analysis.Analyzer.CharStages] leaves them.
func (l *lister) filteredTexts(a *analysis.Analyzer) (texts []string) {
	var tokens analysis.Tokens
	for _, text := range l.Texts {
		l.analyse(a, &tokens, text)
		texts = append(texts, string(tokens.Term(0)))
	}
	return texts
}

func (l *lister) list(a *analysis.Analyzer) []Token {
	list, tokens := []Token{}, analysis.Tokens{WantOffsets: true, InUnits: true, WantTypes: true}
	position, offset, explain := 0, 0, l.explainer(a, &tokens)
	for _, text := range l.Texts {
		if l.analyse(a, &tokens, text); len(list)+len(tokens.Terms) > l.maxTokens {
			fault.Raise(failure.New(http.StatusBadRequest, "illegal_state_exception",
				"The number of tokens produced by calling _analyze has exceeded the allowed maximum of [%d]. "+
					"This limit can be set by changing the [index.analyze.max_token_count] index level setting.", l.maxTokens))
		}
		for i, at := range tokens.Offsets {
			list = append(list, Token{
				Term: string(tokens.Term(i)), Type: tokens.Type(i).String(), Position: position + int(tokens.Position(i)),
				Start: offset + int(at.Start), End: offset + int(at.End),
			})
			explain(&list[len(list)-1], i)
		}
		position, offset = position+int(tokens.End)+l.gap, offset+int(tokens.EndOffset)+1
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
		if length || tokens.Length(i) > 1 {
			t.PositionLength = int(tokens.Length(i))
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
