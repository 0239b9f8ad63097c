package analysis

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/javaregex"
)

// This file has the components that take Java's regular expressions.

func init() {
	builtin.Analyzers["pattern"] = newPatternAnalyzer
	builtin.Tokenizers["pattern"] = func(p *Params) Tokenizer {
		re := javaPattern(p, `\W+`)
		return patternTokenizer{re, p.Int("group", -1, math.MinInt32, re.Groups())}
	}
	builtin.Filters["pattern_replace"] = func(p *Params) Filter { return replaceFilter{javaReplacement(p), p.Bool("all", true)} }
	builtin.Filters["pattern_capture"] = newCaptureFilter
	builtin.CharFilters["pattern_replace"] = func(p *Params) CharFilter {
		if pattern, is := p.unread["pattern"].(string); is && pattern == "" {
			p.take("pattern")
		}
		return replaceCharFilter{javaReplacement(p)}
	}
}

// compiled stands in the empty pattern for one that it refuses.
func compiled(p *Params, pattern string, flags javaregex.Flags) *javaregex.Regexp {
	re, err := javaregex.Compile(pattern, flags)
	if err != nil {
		p.Refuse("%w", err)
		return compiled(p, "", 0)
	}
	return re
}

// javaPattern reads the settings pattern and flags.
func javaPattern(p *Params, fallback string) *javaregex.Regexp {
	flags, err := javaregex.ParseFlags(p.String("flags", ""))
	if err != nil {
		p.Refuse("%w", err)
	}
	return compiled(p, p.String("pattern", fallback), flags)
}

func javaReplacement(p *Params) *javaregex.Replacement {
	if !p.Has("pattern") {
		p.Refuse("pattern must be given")
	}
	problems, re := len(p.problems), javaPattern(p, "")
	r, err := re.Replacement(p.String("replacement", ""))
	if err != nil {
		if len(p.problems) == problems {
			p.Refuse("%w", err)
		}
		r, _ = re.Replacement("")
	}
	return r
}

// matcherOf returns the matcher whose steps all the regular expressions on one text share.
func matcherOf(t *Tokens) *javaregex.Matcher {
	t = t.whole()
	m := workspace[javaregex.Matcher](t)
	if !t.matching {
		m.Reset()
		t.matching = true
	}
	return m
}

func newPatternAnalyzer(p *Params) *Analyzer {
	var lower []Filter
	if p.Bool("lowercase", true) {
		lower = []Filter{lowercase}
	}
	tokenizer := patternTokenizer{javaPattern(p, `\W+`), -1}
	return NewAnalyzer(tokenizer, append(lower, stopWords(p, nil, "stopwords_case"))...).normalizingWith(lower...)
}

// patternTokenizer makes a token of a group of each match, or of what is between matches if group is negative.
type patternTokenizer struct {
	re    *javaregex.Regexp
	group int
}

func (k patternTokenizer) Tokenize(t *Tokens, text []byte) {
	m, cursor := matcherOf(t), unitCursor{text: text}
	m.Start(k.re, text)
	add := func(start, end int) {
		switch {
		case start >= end:
		case m.Len() == len(text):
			t.addFrom(text, start, end)
		default:
			var offsets Span
			if t.WantOffsets {
				offsets = Span{cursor.placeOf(uint32(start), t.InUnits), cursor.placeOf(uint32(end), t.InUnits)}
			}
			t.spare = m.AppendText(t.spare[:0], start, end)
			t.Add(t.spare, offsets)
		}
	}
	last := 0
	for t.err == nil && m.Find() {
		start, end := m.Group(max(k.group, 0))
		if k.group < 0 {
			start, end, last = last, start, end
		}
		add(start, end)
	}
	if k.group < 0 {
		add(last, m.Len())
	}
	t.Fail(m.Err())
}

// replaceFilter replaces the first match in each term, or all.
type replaceFilter struct {
	replacement *javaregex.Replacement
	all         bool
}

func (f replaceFilter) Filter(t *Tokens) {
	m := matcherOf(t)
	for i := 0; i < len(t.Terms) && m.Err() == nil && t.err == nil; i++ {
		var found bool
		if t.spare, found = m.Replace(t.spare[:0], f.replacement, t.Term(i), f.all, nil); found {
			t.SetTerm(i, t.spare)
		}
	}
	t.Fail(m.Err())
}

// patternMarker protects from stemming the terms that a pattern matches as a whole.
type patternMarker struct{ re *javaregex.Regexp }

func (patternMarker) mindsKeywords() {}

func (f patternMarker) Filter(t *Tokens) {
	m := matcherOf(t)
	for i := 0; i < len(t.Terms) && m.Err() == nil; i++ {
		if m.Start(f.re, t.Term(i)); m.Matches() {
			t.markKeyword(i)
		}
	}
	t.Fail(m.Err())
}

// replaceCharFilter replaces all matches in a text.
type replaceCharFilter struct{ replacement *javaregex.Replacement }

func (replaceCharFilter) Normalizes() bool { return true }

func (f replaceCharFilter) FilterText(e *Edit, text []byte) {
	m, found := matcherOf(e.tokens), false
	if e.Text, found = m.Replace(e.Text, f.replacement, text, true, e.Replaced); !found {
		e.Text = append(e.Text, text...)
	}
	e.Fail(m.Err())
}

// captureFilter replaces each token with what the groups of some patterns capture in it, all at its position.
type captureFilter struct {
	patterns         []*javaregex.Regexp
	preserveOriginal bool
}

func newCaptureFilter(p *Params) Filter {
	f := captureFilter{preserveOriginal: p.Bool("preserve_original", true)}
	if !p.Has("patterns") {
		p.Refuse("patterns must be given")
	}
	if one, is := p.unread["patterns"].(string); is { // Its commas part nothing.
		p.unread["patterns"] = []string{one}
	}
	for _, pattern := range p.List("patterns", nil) {
		f.patterns = append(f.patterns, compiled(p, pattern, 0))
	}
	return f
}

// captures holds what each pattern has captured in a term, one pattern after another.
type captures struct {
	spans []Span
	lists []Span // of spans
}

func (f captureFilter) Filter(t *Tokens) {
	m, c := matcherOf(t), workspace[captures](t)
	for _, token := range t.Rewrite() {
		c.spans, c.lists = c.spans[:0], c.lists[:0]
		for _, re := range f.patterns {
			first := len(c.spans)
			for m.Start(re, token.Term); re.Groups() > 0 && t.hasRoom(len(c.spans)*tokenCost) && m.Find(); {
				for group := range re.Groups() {
					if start, end := m.Group(group + 1); start < end && (!f.preserveOriginal || end-start < m.Len()) {
						c.spans = append(c.spans, Span{uint32(start), uint32(end)})
					}
				}
			}
			c.lists = append(c.lists, Span{uint32(first), uint32(len(c.spans))})
		}
		if f.preserveOriginal || len(c.spans) == 0 {
			t.Emit(token)
		}
		for i := 0; i < len(c.spans) && t.spend(len(c.lists)); i++ {
			span := c.takeFirst()
			t.spare = m.AppendText(t.spare[:0], int(span.Start), int(span.End))
			token.Term = t.spare
			t.Emit(token)
		}
		if t.Fail(m.Err()); t.err != nil {
			return
		}
	}
}

// takeFirst removes the head of the list whose head starts first.
func (c *captures) takeFirst() Span {
	var best *Span
	for i := range c.lists {
		if list := &c.lists[i]; list.Start < list.End && (best == nil || c.spans[list.Start].Start < c.spans[best.Start].Start) {
			best = list
		}
	}
	best.Start++
	return c.spans[best.Start-1]
}

func (captureFilter) traits() traits { return traits{stacks: true} }
