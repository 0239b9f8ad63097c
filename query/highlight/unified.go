package highlight

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/query/highlight/internal/breaks"
)

// match is a token that a term or a pattern matches.
type match struct {
	Span
	value int32
	// label numbers the pattern by its slot, or the term after all slots. total is how often that matches in the field.
	label, total int
}

// passage is a candidate for a fragment.
type passage struct {
	Span    // in bytes
	value   int32
	matches []match
	offset  int // in UTF-16 units from the start of the field
	score   float32
}

// unified returns the best passages of a field.
func (t *target) unified(w *workspace, values []string) []Fragment {
	if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, "\x00") }) {
		return t.unifiedAroundNULs(w, values)
	}
	w.matches = w.matches[:0]
	for _, field := range t.analyses {
		first := len(w.matches)
		t.findMatches(w, field, values)
		slices.SortStableFunc(w.matches[first:], inTextOrder)
		if first > 0 {
			w.matches = merge(w.matches[:first], w.matches[first:])
		}
	}
	if last := len(values) - 1; values[last] == "" {
		w.matches = slices.DeleteFunc(w.matches, func(m match) bool { return int(m.value) == last })
	}
	if len(w.matches) == 0 {
		return t.opening(w, values)
	}
	t.findPassages(w, values)

	passages := w.passages
	if most := *t.Fragments; most > 0 && most < len(passages) {
		slices.SortFunc(passages, func(a, b passage) int { return cmp.Or(cmp.Compare(b.score, a.score), b.offset-a.offset) })
		passages = passages[:most]
	}
	slices.SortStableFunc(passages, func(a, b passage) int {
		if *t.ByScore && a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return a.offset - b.offset
	})
	fragments := make([]Fragment, 0, len(passages))
	for _, p := range passages {
		fragments = t.appendPassage(fragments, w, values, p)
	}
	return fragments
}

// unifiedAroundNULs takes a NUL for the end of a value, as the server does, but locates fragments in the real values.
func (t *target) unifiedAroundNULs(w *workspace, values []string) []Fragment {
	type place struct{ value, offset int }
	var pieces []string
	var places []place
	for i, value := range values {
		offset := 0
		for piece := range strings.SplitSeq(value, "\x00") {
			pieces, places = append(pieces, piece), append(places, place{i, offset})
			offset += len(piece) + 1
		}
	}
	fragments := t.unified(w, pieces)
	for i, f := range fragments {
		fragments[i].Value, fragments[i].Offset = places[f.Value].value, places[f.Value].offset+f.Offset
	}
	return fragments
}

func inTextOrder(a, b match) int {
	return cmp.Or(cmp.Compare(a.value, b.value), a.Start-b.Start, a.End-b.End)
}

// merge joins the matches of two analyzers. In a tie, the one that has waited longer goes first.
func merge(waiting, other []match) (merged []match) {
	for len(waiting) > 0 && len(other) > 0 {
		if inTextOrder(waiting[0], other[0]) <= 0 {
			waiting, other = other, waiting
		}
		merged, other = append(merged, other[0]), other[1:]
	}
	return slices.Concat(merged, waiting, other)
}

// findMatches adds the matches among the tokens that a field's analyzer makes of the values.
func (t *target) findMatches(w *workspace, field *mapping.Field, values []string) {
	x, position := t.lexicon, 0
	if len(x.clauses) == 0 {
		return
	}
	w.startTokens(x)
	for i, value := range values {
		lastStart := len(value)
		if t.MaxAnalyzerOffset != nil && !t.indexed() {
			lastStart = len(breaks.Cut(value, *t.MaxAnalyzerOffset))
		}
		end := w.analyse(field, value).End
		w.addTokens(x, i, position, lastStart)
		position += int(end) + field.PositionGap
	}

	w.marked = zeroed(w.marked, len(w.tokens))
	for i := range x.clauses {
		switch c := &x.clauses[i]; {
		case c.pattern != nil:
			for _, token := range w.slots[c.slot] {
				w.matches = append(w.matches, match{w.tokens[token].Span, w.tokens[token].value, t.labels[i], len(w.slots[c.slot])})
			}
		case c.graph != nil:
			w.markRoutes(c)
		case c.phrase:
			w.eachPhrase(c, len(c.words), func(_, _ int) {
				for _, tokens := range w.window.rest {
					w.marked[tokens[0]] = true
				}
			})
		default:
			for _, tokens := range w.slots[c.slot:][:len(c.words)] {
				for _, token := range tokens {
					w.marked[token] = true
				}
			}
		}
	}

	w.counts = append(w.counts, make([]int, max(x.slots+len(x.fills)-len(w.counts), 0))...)
	first := len(w.matches)
	for i, token := range w.tokens {
		if label := x.slots + int(token.term); w.marked[i] {
			w.matches = append(w.matches, match{Span: token.Span, value: token.value, label: label})
			w.counts[label]++
		}
	}
	for i := first; i < len(w.matches); i++ {
		w.matches[i].total = w.counts[w.matches[i].label]
	}
	for _, m := range w.matches[first:] {
		w.counts[m.label] = 0
	}
}

// patternLabels returns the label of each clause that is a pattern. Equal patterns share one.
func patternLabels(clauses []clause) []int {
	labels, known := make([]int, len(clauses)), map[string]int{}
	for i, c := range clauses {
		if c.pattern != nil {
			key := fmt.Sprint(c.pattern)
			if _, found := known[key]; !found {
				known[key] = c.slot
			}
			labels[i] = known[key]
		}
	}
	return labels
}

// findPassages groups the matches into passages, and scores those.
func (t *target) findPassages(w *workspace, values []string) {
	fieldLength, base, rest := joinedLength(values), 0, w.matches
	w.passages = w.passages[:0]
	for i, value := range values {
		if len(rest) == 0 || rest[0].value != int32(i) {
			base += java.Length(value) + 1
			continue
		}
		w.text.Reset(value)
		for cuts := (cutter{Text: &w.text, lastSentence: -1, lastWord: -1}); len(rest) > 0 && rest[0].value == int32(i); {
			start, end := t.cut(&cuts, w.text.Offset(rest[0].Start))
			p := passage{Span: Span{w.text.Byte(start), w.text.Byte(end)}, value: int32(i), offset: base + start}
			n := 1
			for n < len(rest) && rest[n].value == p.value && rest[n].Start < max(p.End, 1) {
				n++
			}
			p.matches, rest = rest[:n], rest[n:]
			p.score = w.score(p, max(end-start, 1), fieldLength)
			w.passages = append(w.passages, p)
		}
		base += w.text.Len() + 1
	}
}

// joinedLength returns the length of the values with a separator between each two.
func joinedLength(values []string) int {
	length := len(values) - 1
	for _, value := range values {
		length += java.Length(value)
	}
	return length
}

// score is BM25 over the passages of a field, with a bonus for an early one.
func (w *workspace) score(p passage, length, fieldLength int) float32 {
	const k1, b, meanLength float32 = 1.2, 0.75, 87
	passages := float64(1 + float32(fieldLength)/meanLength)
	norm := float32(k1 * (1 - b + float32(b*(float32(length)/meanLength))))
	for _, m := range p.matches {
		w.counts[m.label]++
	}
	var sum float64
	for _, m := range p.matches {
		if count := float32(w.counts[m.label]); count > 0 {
			weight := (k1 + 1) * float32(math.Log(1+(passages+0.5)/(float64(m.total)+0.5)))
			sum += float64(float32(count / (count + norm) * weight))
			w.counts[m.label] = 0
		}
	}
	return float32(sum * float64(1+1/float32(math.Log(float64(meanLength+float32(p.offset))))))
}

// opening returns the start of the first value that is not empty, for a field without a match.
func (t *target) opening(w *workspace, values []string) []Fragment {
	first := slices.IndexFunc(values, func(value string) bool { return value != "" })
	if *t.NoMatchSize == 0 || first < 0 {
		return nil
	}
	w.text.Reset(values[first])
	end := w.text.Len()
	if *t.NoMatchSize < end {
		end = w.text.WordEndSeenFrom(*t.NoMatchSize)
	}
	return t.appendPassage(nil, w, values, passage{Span: Span{0, w.text.Byte(end)}, value: int32(first)})
}

// appendPassage adds the fragment of a passage, without the blanks around it, unless nothing else is left.
func (t *target) appendPassage(fragments []Fragment, w *workspace, values []string, p passage) []Fragment {
	value := values[p.value]
	w.spans = w.spans[:0]
	for _, m := range p.matches {
		if n := len(w.spans); n == 0 || m.Start >= w.spans[n-1].End {
			w.spans = append(w.spans, m.Span)
		}
		w.spans[len(w.spans)-1].End = m.End
	}
	if n := len(w.spans); n > 0 {
		w.spans[n-1].End = min(w.spans[n-1].End, p.End)
	}
	end := p.Start + len(strings.TrimRightFunc(strings.TrimSuffix(value[p.Start:p.End], "\u2029"), java.IsTrimmed))
	start := end - len(strings.TrimLeftFunc(value[p.Start:end], java.IsTrimmed))
	if n := len(w.spans); n > 0 {
		start, end = min(start, w.spans[0].Start), max(end, w.spans[n-1].End)
	}
	f := t.fragment(w, values, int(p.value), Span{start, end}, w.spans)
	f.Marked = java.Trim(f.Marked)
	if java.IsBlank(f.Marked) {
		return fragments
	}
	return append(fragments, f)
}
