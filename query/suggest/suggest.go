// Package suggest answers: which indexed terms might a misspelt word stand for?
//
// It is the term suggester of a search. Each shard finds its own suggestions, and [Request.Reduce] joins them.
package suggest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// MaxWords limits the words of all texts of a request.
const MaxWords = 10000

// Request is a search's "suggest" section: suggesters by name.
type Request map[string]Term

// Term suggests terms of a field for each word of a text. A zero or nil option has the server's default.
type Term struct {
	Text, Field string
	// Analyzer replaces the field's search analyzer.
	Analyzer string
	// Size is the number of suggestions for a word, 5 by default. ShardSize is that of each shard.
	Size, ShardSize int
	// Sort is "score" or "frequency".
	Sort string
	// SuggestMode is "missing", for words that the shard lacks; "popular", for terms that are more
	// frequent than the word; or "always".
	SuggestMode string
	// MaxEdits is 1 or 2, and 2 by default.
	MaxEdits int
	// PrefixLength is how many characters must be the same, 1 by default.
	PrefixLength *int
	// MinWordLength is the length from which a word gets suggestions, 4 by default.
	MinWordLength int
	// MaxInspections, 5 by default, times ShardSize is how many of the nearest terms are sorted.
	MaxInspections int
	// MinDocFreq is the number of documents that a suggestion must exceed, or below 1 their share.
	MinDocFreq float32
	// MaxTermFreq is the number or share of documents above which a word is taken as right, 0.01 by default.
	MaxTermFreq *float32
	// Accuracy is the least score, 0.5 by default.
	Accuracy *float32
	// StringDistance is "internal", "damerau_levenshtein", "levenshtein", "jaro_winkler" or "ngram".
	StringDistance string
}

// Result has the entries of each suggester. As JSON, it is a response's "suggest" section.
type Result map[string][]Entry

// Entry is a word of the text, and the suggestions for it.
type Entry struct {
	Text string `json:"text"`
	// Offset and Length count UTF-16 code units.
	Offset  int      `json:"offset"`
	Length  int      `json:"length"`
	Options []Option `json:"options"`
}

// Option is a suggested term.
type Option struct {
	Text  string  `json:"text"`
	Score float32 `json:"score"`
	// Freq is the number of documents that have the term.
	Freq int `json:"freq"`
}

// Plan is a request that has been resolved against one index. It is safe for concurrent use.
type Plan struct{ suggesters map[string]*suggester }

// Lower resolves the request against an index. It raises what is wrong with it.
func (r Request) Lower(env *query.Env) *Plan {
	p, words := &Plan{map[string]*suggester{}}, 0
	for _, name := range slices.Sorted(maps.Keys(r)) {
		env.CheckContext()
		p.suggesters[name] = newSuggester(name, r[name], env.Config.Mapping)
		if words += max(1, len(p.suggesters[name].words)); words > MaxWords {
			fault.Refuse(fault.IllegalArgument, "the texts of [suggest] have more than %d words", MaxWords)
		}
	}
	return p
}

// Run returns one shard's suggestions, which are plain data.
func (p *Plan) Run(shard *plan.Shard) Result {
	result := Result{}
	for name, s := range p.suggesters {
		entries := append([]Entry{}, s.words...)
		for i := range entries {
			shard.CheckContext()
			entries[i].Options = s.suggest(shard, entries[i].Text)
		}
		result[name] = entries
	}
	return result
}

// Reduce joins the results of shards. It raises an error if their indices have cut a text differently.
func (r Request) Reduce(partials []Result) Result {
	result := Result{}
	for name, t := range r {
		entries := []Entry{}
		for i, partial := range partials {
			if i == 0 {
				entries = append(entries, partial[name]...)
			} else if !slices.EqualFunc(entries, partial[name], func(a, b Entry) bool { return a.Text == b.Text }) {
				fault.Refuse(fault.IllegalArgument, "the indices analyse the text of the suggester [%s] differently", name)
			}
		}
		for i := range entries {
			var options []Option
			for _, partial := range partials {
				options = append(options, partial[name][i].Options...)
			}
			if len(partials) > 1 {
				options = merge(options)
				t.sort(options, strings.Compare)
			}
			entries[i].Options = append([]Option{}, options[:min(len(options), t.size())]...)
		}
		result[name] = entries
	}
	return result
}

func (t *Term) size() int { return cmp.Or(t.Size, 5) }

// merge returns one option for each text, in order, with the sum of its frequencies.
func merge(options []Option) []Option {
	slices.SortFunc(options, func(a, b Option) int { return strings.Compare(a.Text, b.Text) })
	merged := options[:0]
	for _, option := range options {
		if last := len(merged) - 1; last >= 0 && merged[last].Text == option.Text {
			merged[last].Freq += option.Freq
		} else {
			merged = append(merged, option)
		}
	}
	return merged
}

func (t *Term) sort(options []Option, compareTexts func(a, b string) int) {
	slices.SortFunc(options, func(a, b Option) int {
		first, second := cmp.Compare(b.Score, a.Score), cmp.Compare(b.Freq, a.Freq)
		if t.Sort == "frequency" {
			first, second = second, first
		}
		if order := cmp.Or(first, second); order != 0 {
			return order
		}
		return compareTexts(a.Text, b.Text)
	})
}
