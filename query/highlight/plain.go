package highlight

import (
	"cmp"
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/query/highlight/internal/breaks"
)

// worth is what a term counts for in one value.
type worth struct {
	known  bool
	weight float32
	// places has, for each phrase that holds the term, the first and last positions of its matches.
	// Unless anywhere is set, the term counts only within those.
	places   [][]Span
	anywhere bool
	phrase   int // the number, from 1, of the last clause that has added places
	counted  int // the number, from 1, of the last stretch that has scored the term
}

// stretch is one of the parts that the plain highlighter cuts a value into.
type stretch struct {
	Span
	value   int
	matches []Span
	score   float32
}

// plain returns the best stretches of each value, those of the first value first.
func (t *target) plain(w *workspace, values []string) []Fragment {
	var best []stretch
	w.spans = w.spans[:0]
	for i, value := range values {
		if t.MaxAnalyzerOffset != nil {
			value = breaks.Cut(value, *t.MaxAnalyzerOffset)
		}
		w.startTokens(t.lexicon)
		w.analyse(t.field, value)
		if w.addTokens(t.lexicon, 0, 0, len(value)); len(w.tokens) > 0 {
			t.weigh(w)
			found := t.stretches(w, i, value)
			slices.SortStableFunc(found, func(a, b stretch) int { return cmp.Compare(b.score, a.score) })
			best = append(best, found[:min(len(found), max(*t.Fragments, 1))]...)
		}
	}
	if *t.ByScore { // The server takes scores that are less than a half apart for equal.
		slices.SortStableFunc(best, func(a, b stretch) int { return -int(math.Floor(float64(a.score-b.score) + 0.5)) })
	}
	if *t.Fragments > 0 {
		best = best[:min(len(best), *t.Fragments)]
	}
	if len(best) == 0 {
		return t.plainOpening(w, values[0])
	}
	fragments := make([]Fragment, len(best))
	for i, s := range best {
		fragments[i] = t.fragment(w, values, s.value, s.Span, s.matches)
	}
	return fragments
}

// weigh finds the worth of each term. Of several clauses, the last sets the weight, unless it is a phrase.
func (t *target) weigh(w *workspace) {
	x := t.lexicon
	w.worths = append(w.worths, make([]worth, max(len(x.fills)-len(w.worths), 0))...)
	for _, token := range w.tokens {
		w.worths[token.term] = worth{}
	}
	for i := range x.clauses {
		c := &x.clauses[i]
		if !c.phrase {
			for _, token := range w.slots[c.slot] {
				term := w.tokens[token].term
				w.worths[term] = worth{known: true, weight: c.weight(x.terms[term]), anywhere: true}
			}
			continue
		}
		words := len(c.words)
		if c.prefix && len(w.slots[c.slot+words-1]) == 0 {
			words--
		}
		var places []Span
		if c.graph != nil {
			places = w.routePlaces(c)
		} else {
			w.eachPhrase(c, words, func(first, last int) { places = append(places, Span{first, last}) })
		}
		if len(places) == 0 {
			continue
		}
		for _, tokens := range w.slots[c.slot:][:words] {
			for _, token := range tokens {
				term := &w.worths[w.tokens[token].term]
				if !term.known {
					*term = worth{known: true, weight: c.boost}
				}
				if term.phrase != i+1 {
					term.places, term.phrase = append(term.places, places), i+1
				}
			}
		}
	}
}

// holds reports whether a position lies in one of the term's phrases.
func (v *worth) holds(position int) bool {
	return slices.ContainsFunc(v.places, func(places []Span) bool {
		i, _ := slices.BinarySearchFunc(places, position, func(s Span, position int) int { return s.End - position })
		return i < len(places) && places[i].Start <= position
	})
}

// phraseFrom returns the position after a phrase of the term's that starts at a position, or else 0.
func (v *worth) phraseFrom(position int) int {
	for _, places := range v.places {
		if i, found := slices.BinarySearchFunc(places, position, func(s Span, position int) int { return s.Start - position }); found {
			return places[i].End + 1
		}
	}
	return 0
}

// stretches cuts the analysed value at about each multiple of the fragment size, and returns the
// stretches that have a match. Tokens that overlap stay together, and are tagged as one.
func (t *target) stretches(w *workspace, value int, text string) (found []stretch) {
	w.text.Reset(text)
	var (
		current, number = stretch{value: value}, 1
		first           = len(w.spans) // of the current stretch's matches
		group           Span           // the overlapping tokens, or those of them that match
		groupEnd        int
		matched         bool
		// The server's count of positions leaves out each token that does not follow a finished group.
		position, lag, wait int
	)
	endGroup := func() {
		if matched {
			w.spans = append(w.spans, group)
		}
		current.End, matched = max(current.End, group.End), false
	}
	endStretch := func() {
		if current.matches = w.spans[first:]; current.score > 0 {
			found = append(found, current)
		}
		current, first, number = stretch{Span: Span{current.End, current.End}, value: value}, len(w.spans), number+1
	}
	rest, size := w.tokens, *t.FragmentSize
	for i, offsets := range w.analysed.Offsets {
		span, step := Span{int(offsets.Start), int(offsets.End)}, int(w.analysed.Position(i))+1-position
		position += step
		term := &worth{}
		if len(rest) > 0 && rest[0].index == i {
			term, rest = &w.worths[rest[0].term], rest[1:]
		}
		if i > 0 && span.Start >= groupEnd {
			endGroup()
			end, seen := w.text.Offset(span.End), position-1-lag
			cut := *t.Fragments > 0 && end >= size*number
			if t.Fragmenter == "span" {
				cut = cut && seen >= wait && w.text.Len()-end >= size/2
				if seen >= wait {
					wait = term.phraseFrom(seen)
				}
			}
			if group = span; cut {
				endStretch()
			}
		} else if lag += step; i == 0 {
			group = span
		}
		groupEnd = max(groupEnd, span.End)
		if term.weight > 0 && (term.anywhere || term.holds(position-1)) {
			if matched {
				span = Span{min(span.Start, group.Start), max(span.End, group.End)}
			}
			if group, matched = span, true; term.counted != number {
				current.score, term.counted = current.score+term.weight, number
			}
		}
	}
	endGroup()
	current.End = len(text)
	endStretch()
	return found
}

// plainOpening returns the tokens at the start of a value without a match. Unlike the server, it encodes them.
func (t *target) plainOpening(w *workspace, value string) []Fragment {
	if *t.NoMatchSize == 0 {
		return nil
	}
	end, limit := 0, len(breaks.Cut(value, *t.NoMatchSize))
	for _, offsets := range w.analyse(t.field, value).Offsets {
		if int(offsets.End) <= limit {
			end = int(offsets.End)
		}
		if int(offsets.End) >= limit {
			break
		}
	}
	if end == 0 {
		return nil
	}
	return []Fragment{t.fragment(w, []string{value}, 0, Span{0, end}, nil)}
}
