package query

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment"
)

// textShape is what the tokens of a text are made into.
type textShape uint8

const (
	asWords textShape = iota
	asWordsAndPrefix
	asPhrase
	asPhrasePrefix
)

// defaultExpansions is how many terms the prefix at the end of a phrase stands for.
const defaultExpansions = 50

// textSearch turns texts into nodes, for all full-text queries.
type textSearch struct {
	shape         textShape
	analyzer      *analysis.Analyzer // replaces the fields' own
	operator      Operator
	minimumShould string
	fuzzy         FuzzyOptions
	slop          int
	maxExpansions int
	noGaps        bool
	lenient       bool
	// noSynonymPhrases lets the words of a path through a graph match anywhere.
	noSynonymPhrases bool
	// withoutTerms stands for a text that has no terms. It may be nil.
	withoutTerms plan.Node

	// blend, unless it is empty, lists the fields that are searched as one.
	blend      []boostedField
	tieBreaker float32
}

// check refuses impossible options, which leniency does not excuse.
func (s *textSearch) check() {
	if s.operator > And {
		fault.Refuse(fault.IllegalArgument, "an [operator] must be Or or And")
	}
	checkCount("slop", s.slop)
	minimumShould(s.minimumShould, 0)
	if s.fuzzy != (FuzzyOptions{}) {
		s.fuzzy.check()
	}
}

func checkCount(name string, n int) {
	if n < 0 || n > 1<<31-1 {
		fault.Refuse(fault.IllegalArgument, "[%s] must be from 0 to 2147483647, and is %d", name, n)
	}
}

// inNamed searches the field with that name.
func (s *textSearch) inNamed(e *Env, name, text string) plan.Node {
	s.check()
	f := e.textField(name)
	if f == nil {
		return plan.None{}
	}
	return s.in(e, f, text)
}

// in searches one field, or the fields of a blend, for which f stands.
func (s *textSearch) in(e *Env, f *mapping.Field, text string) plan.Node {
	var room [8]token
	tokens, open := room[:0], false
	if a := s.analyzerOf(f); a != nil {
		tokens, open = appendTokens(tokens, a, text, s.shape == asWordsAndPrefix)
	} else {
		tokens, open = append(tokens, token{term: []byte(text)}), s.shape == asWordsAndPrefix && f.IsKeyword()
	}
	e.spend(len(tokens))
	switch {
	case len(tokens) == 0:
		return s.withoutTerms
	case isGraph(tokens):
		return s.inGraph(e, f, tokens)
	case s.shape == asPhrasePrefix:
		return s.phraseOfText(e, f, text, tokens)
	case len(tokens) == 1 || tokens[len(tokens)-1].position == 0:
		return s.place(e, f, tokens, open)
	case s.shape == asPhrase:
		return s.phraseOfText(e, f, text, tokens)
	}
	return requireShoulds(s.words(e, f, tokens, open), s.minimumShould)
}

// analyzerOf returns nil if the text is one value of the field.
func (s *textSearch) analyzerOf(f *mapping.Field) *analysis.Analyzer {
	switch {
	case s.analyzer != nil:
		return s.analyzer
	case f.SplitQueriesOnWhitespace:
		return f.Normalizer.Split()
	case s.shape >= asPhrase:
		return f.QuoteAnalyzer
	}
	return f.SearchAnalyzer
}

// words joins the places of a text with the operator. If the text is open, the last one is a prefix.
func (s *textSearch) words(e *Env, f *mapping.Field, tokens []token, open bool) plan.Node {
	b, clauses := newBool(len(tokens))
	clauses = clauses[:0]
	var terms []plan.Term
	if s.takesPlainTerms(f) {
		terms = make([]plan.Term, len(tokens))
	}
	for len(tokens) > 0 {
		var place []token
		place, tokens = cutPlace(tokens)
		if isPrefix := open && len(tokens) == 0; terms == nil || isPrefix || len(place) > 1 {
			clauses = append(clauses, s.place(e, f, place, isPrefix))
		} else {
			term := &terms[len(clauses)]
			term.Field, term.Term = f.Path, place[0].term
			clauses = append(clauses, term)
		}
	}
	plan.CheckClauses(len(clauses))
	if s.operator == And {
		b.Must = clauses
	} else {
		b.Should = clauses
	}
	return b
}

func (s *textSearch) takesPlainTerms(f *mapping.Field) bool {
	return f.SearchAnalyzer != nil && f.Indexed && s.fuzzy.Fuzziness == "" && len(s.blend) == 0 && f.Type != "match_only_text"
}

// place searches for the tokens at one position.
func (s *textSearch) place(e *Env, f *mapping.Field, place []token, isPrefix bool) plan.Node {
	term := place[0].term
	switch {
	case len(s.blend) > 0:
		return s.blended(e, place)
	case len(place) > 1:
		return synonymsOf(f, place)
	case isPrefix:
		return s.try(e, Prefix{Field: f.Path, Value: string(term)})
	case s.takesPlainTerms(f):
		return &plan.Term{Field: f.Path, Term: term}
	case s.fuzzy.Fuzziness != "":
		return s.try(e, s.fuzzy.of(f.Path, string(term)))
	}
	return s.try(e, Term{Field: f.Path, Value: string(term)})
}

func synonymsOf(f *mapping.Field, place []token) plan.Node {
	if !hasPostings(f) {
		return plan.None{}
	}
	terms := wordsOf(place, true)[0].Terms
	slices.SortFunc(terms, bytes.Compare)
	return &plan.Synonyms{Field: f.Path, Terms: terms}
}

func hasPostings(f *mapping.Field) bool {
	return f.Segment != nil && f.Segment.Postings != segment.NoPostings
}

func (s *textSearch) phrase(f *mapping.Field, tokens []token) plan.Node {
	needsPositions := tokens[len(tokens)-1].position > 0
	if f.SearchAnalyzer == nil || s.slop < 0 || needsPositions && f.Segment.Postings != segment.Positions {
		return s.excuse(func() plan.Node { return s.refusePhrase(f) })
	}
	repeats := f.Analyzer != nil && f.Analyzer.MayRepeat()
	if s.shape == asPhrasePrefix {
		words := wordsOf(tokens, false)
		if node := s.phraseWithIndexedPrefix(f, words); node != nil {
			return node
		}
		return &plan.PhrasePrefix{Field: f.Path, Words: words, Slop: s.slop, Repeats: repeats, MaxExpansions: s.expansions()}
	}
	return plan.NewPhrase(f.Path, wordsOf(tokens, s.noGaps), s.slop, repeats)
}

func (s *textSearch) expansions() int {
	return max(0, cmp.Or(s.maxExpansions, defaultExpansions))
}

func (s *textSearch) refusePhrase(f *mapping.Field) plan.Node {
	if s.slop < 0 {
		fault.Refuse(fault.QueryShard, "the slop of a phrase must not be negative, and is %d", s.slop)
	}
	if !takesPhrases(f) {
		fault.Refuse(fault.QueryShard, "phrases need a text field, and [%s] is of the type [%s]", f.Path, f.Type)
	}
	fault.Refuse(fault.QueryShard, "phrases need positions, and the field [%s] is indexed without them", f.Path)
	return nil
}

// try lowers a term-level query.
func (s *textSearch) try(e *Env, q Query) plan.Node {
	return s.excuse(func() plan.Node { return e.part(q) })
}

// excuse returns what lower does. If the search is lenient, what does not suit its field matches nothing.
// Limits, and what is not supported, are never excused.
func (s *textSearch) excuse(lower func() plan.Node) (node plan.Node) {
	if !s.lenient {
		return lower()
	}
	err := fault.Try(func() { node = lower() })
	if err == nil {
		return node
	}
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Type != fault.QueryShard && refusal.Type != "parse_exception" {
		fault.Raise(err)
	}
	return plan.None{}
}

// textField returns the field with that name, or nil.
func (e *Env) textField(name string) *mapping.Field {
	if name == "" {
		fault.Refuse(fault.IllegalArgument, "the name of a query's field is empty")
	}
	if e.field != nil && e.field.Name == name {
		return e.field
	}
	f := e.Config.Mapping.Field(name)
	if f == nil || f.IsObject() {
		return nil
	}
	if e.depth > 0 { // at other times, several goroutines may share e
		e.field = f
	}
	return f
}
