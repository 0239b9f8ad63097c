package suggest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// The first of each is the default.
var (
	sorts         = []string{"score", "frequency"}
	modes         = []string{"missing", "popular", "always"}
	distanceNames = []string{"internal", "damerau_levenshtein", "levenshtein", "jaro_winkler", "ngram"}
)

// maxTextBytes is far more than MaxWords words take.
const maxTextBytes = 1 << 20

// suggester is a [Term] with its defaults and its words.
type suggester struct {
	Term
	words    []Entry
	hasWords bool // the field's terms are text
}

func newSuggester(name string, t Term, m *mapping.Mapping) *suggester {
	t.Sort, t.SuggestMode, t.StringDistance = cmp.Or(t.Sort, sorts[0]), cmp.Or(t.SuggestMode, modes[0]), cmp.Or(t.StringDistance, distanceNames[0])
	t.ShardSize, t.MaxInspections = cmp.Or(t.ShardSize, max(t.size(), 5)), cmp.Or(t.MaxInspections, 5)
	t.MaxEdits, t.MinWordLength, t.PrefixLength = cmp.Or(t.MaxEdits, 2), cmp.Or(t.MinWordLength, 4), cmp.Or(t.PrefixLength, new(1))
	t.MaxTermFreq, t.Accuracy = cmp.Or(t.MaxTermFreq, new(float32(0.01))), cmp.Or(t.Accuracy, new(float32(0.5)))
	require := func(holds bool, format string, args ...any) {
		if !holds {
			fault.Refuse(fault.IllegalArgument, "the suggester [%s] %s", name, fmt.Sprintf(format, args...))
		}
	}
	isFrequency := func(f float32) bool { return f >= 0 && (f < 1 || float64(f) == math.Floor(float64(f))) }
	field := m.Field(t.Field)
	require(field != nil && !field.IsObject(), "names the field [%s], which is not in the mapping", t.Field)
	t.Field = field.Path
	require(slices.Contains(sorts, t.Sort), "has the unknown [sort] %q", t.Sort)
	require(slices.Contains(modes, t.SuggestMode), "has the unknown [suggest_mode] %q", t.SuggestMode)
	require(slices.Contains(distanceNames, t.StringDistance), "has the unknown [string_distance] %q", t.StringDistance)
	require(min(t.Size, t.ShardSize, t.MaxInspections, t.MinWordLength, *t.PrefixLength) >= 0, "has a negative size or length")
	require(t.MaxEdits == 1 || t.MaxEdits == 2, "needs [max_edits] of 1 or 2")
	require(*t.Accuracy >= 0 && *t.Accuracy <= 1, "needs an [accuracy] from 0 to 1")
	require(isFrequency(t.MinDocFreq), "needs a share or a whole number as [min_doc_freq]")
	require(isFrequency(*t.MaxTermFreq), "needs a share or a whole number as [max_term_freq]")
	require(utf8.ValidString(t.Text) && len(t.Text) <= maxTextBytes, "needs a [text] in UTF-8 of at most %d bytes", maxTextBytes)

	s, analyzer := &suggester{Term: t, hasWords: field.IsText() || field.IsKeyword()}, field.SearchAnalyzer
	if t.Analyzer != "" {
		var err error
		analyzer, err = m.Analyzers().Analyzer(t.Analyzer)
		require(err == nil, "has a bad [analyzer]: %v", err)
	} else if field.SplitQueriesOnWhitespace {
		analyzer = field.Normalizer.Split()
	}
	s.words = wordsOf(t.Text, analyzer, field.Normalizer)
	return s
}

// wordsOf cuts a text into entries. Without an analyzer, it is one word.
func wordsOf(text string, analyzer *analysis.Analyzer, normalizer *analysis.Normalizer) (words []Entry) {
	tokens := analysis.Tokens{WantOffsets: true, InUnits: true}
	if analyzer == nil {
		analyzer = normalizer.Analyzer()
	}
	if analyzer.Analyze(&tokens, []byte(text)); tokens.Err() != nil {
		fault.Refuse(fault.IllegalArgument, "the text of a suggestion cannot be analysed: %v", tokens.Err())
	}
	for i, span := range tokens.Offsets {
		words = append(words, Entry{Text: string(tokens.Term(i)), Offset: int(span.Start), Length: int(span.End) - int(span.Start)})
	}
	return words
}

// suggest returns a shard's best options for a word.
func (s *suggester) suggest(shard *plan.Shard, word string) []Option {
	if !s.hasWords || utf8.RuneCountInString(word) < s.MinWordLength {
		return []Option{}
	}
	docs, freq := 0, shard.TermDocs(s.Field, []byte(word))
	for i := range shard.Segments {
		docs += shard.Segments[i].Docs()
	}
	most := *s.MaxTermFreq
	if s.SuggestMode == "missing" && freq > 0 || most >= 1 && float32(freq) > most || float64(freq) > math.Ceil(float64(most*float32(docs))) {
		return []Option{}
	}
	if s.SuggestMode != "popular" {
		freq = 0
	}
	if s.MinDocFreq >= 1 {
		freq = max(freq, int(java.ToInt(float64(s.MinDocFreq))))
	} else {
		freq = max(freq, int(s.MinDocFreq*float32(docs))-1)
	}

	// Terms at two edits only count if those at one are too few.
	wanted := min(s.ShardSize, math.MaxInt32) * min(s.MaxInspections, math.MaxInt32)
	options := s.nearest(shard, word, 1, freq, wanted)
	if s.MaxEdits == 2 && len(options) < wanted {
		options = append(options, s.nearest(shard, word, 2, freq, wanted)...)
	}
	s.sort(options, java.CompareStrings)
	options = slices.Compact(options)
	return options[:min(len(options), s.ShardSize)]
}

// nearest returns up to wanted terms that more than freq documents have. It keeps the best so far as it
// takes terms in order, and like the server admits one only if its edits alone would score above the worst.
func (s *suggester) nearest(shard *plan.Shard, word string, edits, freq, wanted int) []Option {
	best, measure := []Option{}, distances[s.StringDistance]
	for _, term := range s.within(shard, word, edits) {
		if term.Text == word || term.Freq <= freq || len(best) == wanted && term.Score <= best[wanted-1].Score {
			continue
		}
		if measure != nil {
			term.Score = measure(word, term.Text)
		}
		if term.Score >= *s.Accuracy {
			best = slices.Insert(best, sort.Search(len(best), func(i int) bool { return best[i].Score < term.Score }), term)
			best = best[:min(len(best), wanted)]
		}
	}
	return best
}

// within returns the shard's terms within some edits of a word, in order, with the scores of their edits.
func (s *suggester) within(shard *plan.Shard, word string, edits int) (terms []Option) {
	length := utf8.RuneCountInString(word)
	fuzzy := automaton.Fuzzy(word, edits, min(max(*s.PrefixLength, edits-1), length), true)
	shard.Each(func(seg *plan.Segment) {
		if field := seg.Field(s.Field); field != nil {
			for cursor, needed := range fuzzy.Near(field.Terms(), shard.CheckContext) {
				score := 1 - float32(needed)/float32(min(length, utf8.RuneCount(cursor.Term())))
				terms = append(terms, Option{string(cursor.Term()), score, cursor.Docs()})
			}
		}
	})
	return merge(terms)
}
