package query

import (
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// MaxTextBytes is the length of the longest text that a query may have analysed.
const MaxTextBytes = 1 << 20

// token is a term of a query's text.
type token struct {
	term     []byte
	position int
	extra    int // how many more positions than one it spans
}

// workbench is the memory that analysis needs.
type workbench struct {
	analysis.Tokens
	text []byte
}

var workbenches = sync.Pool{New: func() any { return new(workbench) }}

// takeWorkbench returns a workbench with a copy of text.
func takeWorkbench(text string) *workbench {
	checkText(text)
	w := workbenches.Get().(*workbench)
	w.text = append(w.text[:0], text...)
	return w
}

func checkText(text string) {
	if len(text) > MaxTextBytes {
		fault.Refuse(fault.IllegalArgument, "the text of a query has %d bytes: the limit is %d", len(text), MaxTextBytes)
	}
	if !utf8.ValidString(text) {
		fault.Refuse(fault.IllegalArgument, "the text of a query is not valid UTF-8: %.40q", text)
	}
}

// appendTokens appends the tokens of a text. If asked, it reports whether the last one reaches its end.
func appendTokens(tokens []token, a *analysis.Analyzer, text string, askEnd bool) (_ []token, reachesEnd bool) {
	w := takeWorkbench(text)
	w.WantOffsets = askEnd
	if a.Analyze(&w.Tokens, w.text); w.Err() != nil {
		if errors.As(w.Err(), new(*fault.Error)) {
			fault.Raise(w.Err()) // with its own type, which a lenient query may not excuse
		}
		fault.Refuse(fault.QueryShard, "the text of a query cannot be analysed: %v", w.Err())
	}
	isFlat := len(w.Lengths) == 0 || a.QueriesAreFlat()
	size := 0
	for _, span := range w.Terms {
		size += int(span.End - span.Start)
	}
	terms := make([]byte, size)
	for i := range w.Terms {
		n := copy(terms, w.Term(i))
		tokens, terms = append(tokens, token{term: terms[:n:n], position: int(w.Position(i))}), terms[n:]
		if !isFlat {
			tokens[len(tokens)-1].extra = int(w.Lengths[i]) - 1
		}
	}
	reachesEnd = len(w.Offsets) > 0 && int(w.Offsets[len(w.Offsets)-1].End) == len(text)
	workbenches.Put(w)
	return tokens, reachesEnd
}

// normalized returns what a normalizer, which may be nil, makes of a text.
func normalized(n *analysis.Normalizer, text string) string {
	if n == nil {
		return text
	}
	w := takeWorkbench(text)
	defer workbenches.Put(w)
	normal := n.Normalize(&w.Tokens, w.text)
	if w.Err() != nil {
		fault.Refuse(fault.QueryShard, "the text of a query cannot be normalized: %v", w.Err())
	}
	return string(normal)
}

// cutPlace returns the tokens at the first position, and the others.
func cutPlace(tokens []token) (place, rest []token) {
	n := 1
	for n < len(tokens) && tokens[n].position == tokens[0].position {
		n++
	}
	return tokens[:n], tokens[n:]
}

// wordsOf returns tokens as the words of a phrase. With noGaps, removed tokens leave no room.
func wordsOf(tokens []token, noGaps bool) []plan.Word {
	words, terms := make([]plan.Word, 0, len(tokens)), make([][]byte, len(tokens))
	for rest := tokens; len(rest) > 0; {
		var place []token
		place, rest = cutPlace(rest)
		word := plan.Word{Position: place[0].position - tokens[0].position, Terms: terms[:len(place):len(place)]}
		if noGaps {
			word.Position = len(words)
		}
		for i := range place {
			terms[i] = place[i].term
		}
		words, terms = append(words, word), terms[len(place):]
	}
	return words
}

// analyzerNamed returns one of the index's analyzers, or nil if the name is empty.
func (e *Env) analyzerNamed(name string) *analysis.Analyzer {
	if name == "" {
		return nil
	}
	a, err := e.Config.Mapping.Analyzers().Analyzer(name)
	if err != nil {
		fault.Refuse(fault.QueryShard, "%v", err)
	}
	return a
}
