package analysis

import (
	"fmt"
	"slices"
	"sort"
)

// This file derives the analyzers of the subfields that index a text's prefixes and phrases.

// Prefixes returns the analyzer of index_prefixes, which gives the starts of each of a's terms.
func (a *Analyzer) Prefixes(shortest, longest int) *Analyzer {
	return a.then(gramFilter{least: shortest, most: longest, side: front})
}

// Shingles returns the analyzer that joins each run of so many of a's terms. filler stands for a removed one.
func (a *Analyzer) Shingles(words int, filler string) *Analyzer {
	return a.then(fixedShingles{words: words, filler: filler})
}

// ShinglePrefixes returns the analyzer that gives a shingle from each of a's terms on, and all its starts up to a length.
func (a *Analyzer) ShinglePrefixes(words, longest int) *Analyzer {
	return a.then(fixedShingles{words: words, padded: true}, gramFilter{least: 1, most: longest, side: front, original: true})
}

// then appends filters. The server forgets the gap of a built-in analyzer when it does so.
func (a *Analyzer) then(filters ...Filter) *Analyzer {
	longer := chainOf(a.charFilters, a.tokenizer, slices.Concat(a.filters, filters))
	if longer.normal, longer.positionGap = a.Normalizer(), 0; a.recipe != nil {
		longer.positionGap = a.positionGap
	}
	return longer
}

// maxShinglePaths is how many shingles may start with one token of a graph.
const maxShinglePaths = 1002

var errShinglePaths = fmt.Errorf("more than %d shingles start with one token", maxShinglePaths)

// fixedShingles gives only shingles, all of one size, along each path of a graph. They take one position each.
type fixedShingles struct {
	words  int
	filler string
	padded bool // the last tokens start shingles too, which end in fillers
}

// shingleWalk follows the paths through some tokens.
type shingleWalk struct {
	fixedShingles
	out      *Tokens
	tokens   []Token
	trailing int // the positions after the last token

	shingle Token
	next    uint32 // the position after that of the last shingle
	step    uint32 // from there to the first path of the present token
	paths   int
}

func (f fixedShingles) Filter(t *Tokens) {
	w := workspace[shingleWalk](t)
	*w = shingleWalk{fixedShingles: f, out: t, tokens: t.Rewrite(), trailing: int(t.End), shingle: Token{Term: w.shingle.Term, Type: TypeShingle}}
	if n := len(w.tokens); f.padded {
		w.trailing = f.words - 1
	} else if n > 0 {
		w.trailing -= int(w.tokens[n-1].Position) + 1
	}
	for i := 0; i < len(w.tokens) && t.err == nil; i++ {
		w.step, w.paths, w.shingle.Offsets = uint32(stepTo(w.tokens, i)), 0, w.tokens[i].Offsets
		w.shingle.Term = append(w.shingle.Term[:0], w.tokens[i].Term...)
		w.extend(i, 1)
	}
	t.End = w.next + uint32(max(w.trailing, 0))
}

// extend completes in all ways a shingle that has so many words, and ends with a token.
func (w *shingleWalk) extend(last, words int) {
	if words == w.words {
		w.finish(words, true)
		return
	}
	next, node := last+1, w.tokens[last].Position+w.tokens[last].Length
	if rest := w.tokens[next:]; len(rest) > 0 && rest[0].Position < node {
		next += sort.Search(len(rest), func(i int) bool { return rest[i].Position >= node })
	}
	if next == len(w.tokens) {
		w.finish(words, words+w.trailing >= w.words)
		return
	}
	size, end := len(w.shingle.Term), w.shingle.Offsets.End
	for i := next; i < len(w.tokens) && w.tokens[i].Position == w.tokens[next].Position && w.out.err == nil; i++ {
		w.shingle.Term, w.shingle.Offsets.End = w.shingle.Term[:size], end
		gap := max(stepTo(w.tokens, i)-1, 0) // so only the first token of a position has fillers before it
		if words+gap >= w.words {
			w.finish(words, true)
			continue
		}
		w.fill(gap)
		w.shingle.Term, w.shingle.Offsets.End = append(append(w.shingle.Term, ' '), w.tokens[i].Term...), w.tokens[i].Offsets.End
		w.extend(i, words+gap+1)
	}
}

func (w *shingleWalk) fill(words int) {
	for range words {
		w.shingle.Term = append(append(w.shingle.Term, ' '), w.filler...)
	}
}

// finish ends a path. If that is too short, its step is lost with it.
func (w *shingleWalk) finish(words int, suffices bool) {
	if w.paths++; w.paths > maxShinglePaths {
		w.out.Fail(errShinglePaths)
	}
	if suffices {
		w.fill(w.words - words)
		w.next = max(w.next+w.step, 1)
		w.shingle.Position = w.next - 1
		w.out.Emit(w.shingle)
	}
	w.step = 0
}
