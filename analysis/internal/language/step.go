package language

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
)

// A step is a table of rules, of which a word takes at most one. It is read on first use. Its text has these items:
//
//	en              removes the suffix
//	aux>al          replaces it
//	ite,ites>it     either of them
//	[st],gu|ion     only after one of these contexts, which stays
//	!e|ig           only after none of them
//	5:              the next rules need a word of more than five units
//	+3:             they need three units before the suffix
//	R1: R2: RV:     they need the suffix in that region; with RV+1, the unit before it too
//	*:              they need nothing
//	=name           they have this label, up to the next condition
//
// In a context, [ab] and [^ab] are classes, a dot is any unit, and ^ is the start of the word. White space may follow a comma.
type step struct {
	text string
	// longest tries only the rules of the longest suffix that the word has, and not all in their order.
	longest bool
	// Suffixes are seen only in one region, and their contexts only in another.
	suffixesIn, contextsIn region

	once  sync.Once
	table *ruleTable // by the last unit of the suffix
}

func firstOf(text string) *step { return &step{text: text} }

func longestOf(text string) *step { return &step{text: text, longest: true} }

// longestIn sees only the suffixes in a region.
func longestIn(r region, text string) *step { return &step{text: text, longest: true, suffixesIn: r} }

// longestWithin sees nothing outside a region.
func longestWithin(r region, text string) *step {
	return &step{text: text, longest: true, suffixesIn: r, contextsIn: r}
}

type ruleTable [64][]rule

func (t *ruleTable) of(unit uint16) *[]rule { return &t[int(unit)%len(t)] }

type rule struct {
	condition
	from, to []uint16
	contexts []context
	unless   bool
}

type condition struct {
	longerThan int
	region     region
	margin     int // between the region's start and the suffix
	label      string
}

type context struct {
	classes []class
	atStart bool
}

type class struct {
	members string
	negated bool
}

// do applies the step, and reports whether a rule fitted.
func (w *Word) do(s *step) bool {
	if w.size() == 0 {
		return false
	}
	s.once.Do(s.parse)
	rules, least := *s.table.of(w.units[w.size()-1]), 0
	for i := range rules {
		r := &rules[i]
		if len(r.from) < least {
			break
		}
		stem := w.size() - len(r.from)
		if stem < w.starts[s.suffixesIn] || !slices.Equal(w.units[stem:], r.from) {
			continue
		}
		if w.size() > r.longerThan && stem >= w.starts[r.region]+r.margin && r.fitsAfter(w, w.starts[s.contextsIn], stem) {
			w.units, w.last = append(w.units[:stem], r.to...), r
			return true
		}
		if s.longest {
			least = len(r.from)
		}
	}
	return false
}

// label applies the step, and returns the label of the rule that fitted, if any.
func (w *Word) label(s *step) string {
	if w.do(s) {
		return w.last.label
	}
	return ""
}

// doEach applies steps one after another.
func (w *Word) doEach(steps ...*step) {
	for _, s := range steps {
		w.do(s)
	}
}

// doAny applies the first of the steps that has a fitting rule.
func (w *Word) doAny(steps ...*step) bool { return slices.ContainsFunc(steps, w.do) }

// repeat applies a step for as long as a rule fits.
func (w *Word) repeat(s *step) {
	for w.do(s) {
		continue
	}
}

func (r *rule) fitsAfter(w *Word, start, end int) bool {
	for _, c := range r.contexts {
		if c.ends(w.units[min(start, end):end]) {
			return !r.unless
		}
	}
	return r.unless || len(r.contexts) == 0
}

func (c context) ends(units []uint16) bool {
	before := len(units) - len(c.classes)
	if before < 0 || before > 0 && c.atStart {
		return false
	}
	for i, class := range c.classes {
		if in(class.members, rune(units[before+i])) == class.negated {
			return false
		}
	}
	return true
}

func (s *step) parse() {
	s.table = new(ruleTable)
	for _, r := range parseRules(s.text) {
		rules := s.table.of(r.from[len(r.from)-1])
		*rules = append(*rules, r)
	}
	if s.longest {
		for _, rules := range s.table {
			slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(len(b.from), len(a.from)) })
		}
	}
}

func parseRules(text string) (rules []rule) {
	var current condition
	for item := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(strings.Fields(text), " "), ", ", ",")) {
		if heading, is := strings.CutSuffix(item, ":"); is {
			current = parseCondition(heading)
			continue
		} else if label, is := strings.CutPrefix(item, "="); is {
			current.label = label
			continue
		}
		r := rule{condition: current}
		if contexts, rest, has := strings.Cut(item, "|"); has {
			contexts, r.unless = strings.CutPrefix(contexts, "!")
			for text := range strings.SplitSeq(contexts, ",") {
				r.contexts = append(r.contexts, parseContext(text))
			}
			item = rest
		}
		suffixes, replacement, _ := strings.Cut(item, ">")
		r.to = unitsOf(replacement)
		for suffix := range strings.SplitSeq(suffixes, ",") {
			r.from = unitsOf(suffix)
			rules = append(rules, r)
		}
	}
	return rules
}

func unitsOf(text string) []uint16 { return utf16.Encode([]rune(text)) }

func parseCondition(text string) (c condition) {
	first, margin, _ := strings.Cut(text, "+")
	c.margin, _ = strconv.Atoi(margin)
	c.longerThan, _ = strconv.Atoi(first)
	c.region = region(max(slices.Index([]string{r1: "R1", r2: "R2", rv: "RV"}, first), 0))
	return c
}

func parseContext(text string) (c context) {
	text, c.atStart = strings.CutPrefix(text, "^")
	for text != "" {
		var next class
		switch text[0] {
		case '[':
			next.members, text, _ = strings.Cut(text[1:], "]")
			next.members, next.negated = strings.CutPrefix(next.members, "^")
		case '.':
			next.negated, text = true, text[1:]
		default:
			next.members = string([]rune(text)[0])
			text = text[len(next.members):]
		}
		c.classes = append(c.classes, next)
	}
	return c
}

// A spelling replaces letters all through a word, from left to right, each time by the first rule that fits.
// Its rules are written as those of a [step], without conditions or contexts.
type spelling struct {
	text  string
	once  sync.Once
	table *ruleTable // by the first unit
}

func spell(text string) *spelling { return &spelling{text: text} }

func (s *spelling) parse() {
	s.table = new(ruleTable)
	for _, r := range parseRules(s.text) {
		rules := s.table.of(r.from[0])
		*rules = append(*rules, r)
	}
}

// match returns the rule for the start of units, or nil.
func (s *spelling) match(units []uint16) *rule {
	s.once.Do(s.parse)
	rules := *s.table.of(units[0])
	for i := range rules {
		if from := rules[i].from; from[0] == units[0] && len(from) <= len(units) && slices.Equal(from, units[:len(from)]) {
			return &rules[i]
		}
	}
	return nil
}

func (w *Word) respell(s *spelling) {
	for rest := w.restart(); len(rest) > 0; {
		rest = w.respellNext(s, rest)
	}
}

// respellNext adds the start of rest to the word, and returns what is left.
func (w *Word) respellNext(s *spelling, rest []uint16) []uint16 {
	if r := s.match(rest); r != nil {
		w.units = append(w.units, r.to...)
		return rest[len(r.from):]
	}
	w.units = append(w.units, rest[0])
	return rest[1:]
}
