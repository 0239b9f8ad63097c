package highlight

import (
	"container/heap"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query/highlight/internal/breaks"
)

// token is a token of one of a field's values.
type token struct {
	Span
	value    int32 // its index
	term     int32 // in the lexicon
	index    int   // among the value's tokens
	position int
}

// workspace is the memory for highlighting one field of one hit.
type workspace struct {
	shard    *plan.Shard // for its context
	analysed analysis.Tokens
	text     breaks.Text
	buffer   []byte

	tokens []token
	slots  [][]int32 // the tokens that fill each slot of the lexicon
	window window
	graph  graphRoom

	marked   []bool // by token
	counts   []int  // by label, and all 0 between uses
	matches  []match
	passages []passage
	worths   []worth // by term
	spans    []Span
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// startTokens empties the tokens.
func (w *workspace) startTokens(x *lexicon) {
	w.tokens, w.slots = w.tokens[:0], slices.Grow(w.slots[:0], x.slots)[:x.slots]
	for i := range w.slots {
		w.slots[i] = w.slots[i][:0]
	}
}

// analyse leaves the tokens of a text or keyword field's value in w.analysed.
func (w *workspace) analyse(field *mapping.Field, value string) *analysis.Tokens {
	w.buffer, w.analysed.WantOffsets = append(w.buffer[:0], value...), true
	analyzer := field.Analyzer
	if analyzer == nil {
		if analyzer = wholeValue; field.Normalizer != nil {
			w.buffer = append(w.buffer[:0], field.Normalizer.Normalize(&w.analysed, w.buffer)...)
		}
	}
	if analyzer.Analyze(&w.analysed, w.buffer); w.analysed.Err() != nil {
		fault.Refuse(fault.IllegalArgument, "a value of [%s] cannot be analysed for highlighting: %v", field.Path, w.analysed.Err())
	}
	if field.Analyzer == nil {
		w.analysed.Offsets[0].End = uint32(len(value))
	}
	return &w.analysed
}

var wholeValue = analysis.NewAnalyzer(keywordTokenizer{})

type keywordTokenizer struct{}

func (keywordTokenizer) Tokenize(t *analysis.Tokens, text []byte) {
	t.Add(text, analysis.Span{End: uint32(len(text))})
}

// addTokens adds the analysed tokens that fill a slot, up to the first that starts beyond a byte offset.
func (w *workspace) addTokens(x *lexicon, value, firstPosition, lastStart int) {
	const checkEvery = 256
	for i, offsets := range w.analysed.Offsets {
		if int(offsets.Start) > lastStart {
			break
		}
		if i%checkEvery == 0 {
			w.shard.CheckContext()
		}
		term := x.find(w.analysed.Term(i))
		if term == noTerm {
			continue
		}
		for _, slot := range x.fills[term] {
			w.slots[slot] = append(w.slots[slot], int32(len(w.tokens)))
		}
		span := Span{int(offsets.Start), int(offsets.End)}
		w.tokens = append(w.tokens, token{span, int32(value), term, i, firstPosition + int(w.analysed.Position(i))})
	}
}

// window has, for each word of a phrase, the tokens that it has yet to try. As a heap, the earliest is first.
type window struct {
	rest   [][]int32
	tokens []token
}

func (w *window) position(word int) int { return w.tokens[w.rest[word][0]].position }
func (w *window) Len() int              { return len(w.rest) }
func (w *window) Less(i, j int) bool    { return w.position(i) < w.position(j) }
func (w *window) Swap(i, j int)         { w.rest[i], w.rest[j] = w.rest[j], w.rest[i] }
func (w *window) Push(any)              { w.rest = w.rest[:len(w.rest)+1] }
func (w *window) Pop() any              { return nil }

// eachPhrase calls found for the places that the server highlights for the first words of a clause.
// A place has the positions from first to last, and its tokens head the lists in w.window.
//
// As there, the rule is looser than the query's own: stop words' gaps may lie anywhere, and with any
// slop the words may come in any order.
func (w *workspace) eachPhrase(c *clause, words int, found func(first, last int)) {
	win, slots := &w.window, w.slots[c.slot:][:words]
	if words == 0 || slices.ContainsFunc(slots, func(tokens []int32) bool { return len(tokens) == 0 }) {
		return
	}
	w.shard.CheckContext()
	win.rest, win.tokens = append(win.rest[:0], slots...), w.tokens
	reach := c.slop + max(c.words[words-1].Position-c.origin, words-1)
	if c.slop == 0 {
		win.inOrder(reach, found)
	} else {
		win.inAnyOrder(reach, found)
	}
}

func (w *window) inOrder(reach int, found func(first, last int)) {
	for ; len(w.rest[0]) > 0; w.rest[0] = w.rest[0][1:] {
		for word := 1; word < len(w.rest); word++ {
			for w.position(word) <= w.position(word-1) {
				if w.rest[word] = w.rest[word][1:]; len(w.rest[word]) == 0 {
					return
				}
			}
		}
		if first, last := w.position(0), w.position(len(w.rest)-1); last-first <= reach {
			found(first, last)
		}
	}
}

func (w *window) inAnyOrder(reach int, found func(first, last int)) {
	words, last := len(w.rest), 0
	for word := range words {
		last = max(last, w.position(word))
	}
	for w.rest = w.rest[:0]; len(w.rest) < words; {
		heap.Push(w, nil)
	}
	for {
		if first := w.position(0); last-first <= reach {
			found(first, last)
		}
		if w.rest[0] = w.rest[0][1:]; len(w.rest[0]) == 0 {
			return
		}
		last = max(last, w.position(0))
		heap.Fix(w, 0)
	}
}

// zeroed returns n zeros in the memory of list.
func zeroed[T any](list []T, n int) []T {
	list = slices.Grow(list[:0], n)[:n]
	clear(list)
	return list
}
