package analysis

import (
	"errors"
	"fmt"
	"slices"
)

// traits says where the server uses a built-in filter in a special way, or we cannot use it.
type traits struct {
	// noSynonyms refuses synonyms after the filter. notInRules leaves it out when their rules are analysed.
	noSynonyms, notInRules bool
	// readsAhead marks a filter that looks beyond a token before it gives that.
	readsAhead bool
	// stacks marks a filter that puts several tokens at a position, of which two may be or become equal.
	stacks bool
	// varies marks one whose tokens at a position differ, unless a later filter makes them equal.
	varies bool
	// last refuses filters after it, whose changes the server would show and not index.
	last bool
	// flatQueries makes queries take all tokens for one position long.
	flatQueries bool
	// searchOnly, unless it is empty, says why no field can be indexed with the filter.
	searchOnly string
}

func traitsOf(f Filter) traits {
	if f, has := f.(interface{ traits() traits }); has {
		return f.traits()
	}
	return traits{}
}

// QueriesAreFlat reports whether a query disregards [Tokens.Lengths], as the server's do for shingles.
func (a *Analyzer) QueriesAreFlat() bool {
	return slices.ContainsFunc(a.filters, func(f Filter) bool { return traitsOf(f).flatQueries })
}

// MayRepeat reports whether a term may occur twice at one position.
func (a *Analyzer) MayRepeat() bool {
	if len(a.filters) == 0 {
		return false
	}
	earlier, last := a.filters[:len(a.filters)-1], a.filters[len(a.filters)-1]
	if _, unique := last.(uniqueFilter); unique {
		return false
	}
	return traitsOf(last).stacks || slices.ContainsFunc(earlier, func(f Filter) bool {
		own := traitsOf(f)
		return own.stacks || own.varies
	})
}

// CheckIndexing returns an error if the analyzer can be used only for searches.
func (a *Analyzer) CheckIndexing() error {
	for _, f := range a.filters {
		if reason := traitsOf(f).searchOnly; reason != "" {
			return errors.New(reason)
		}
	}
	return nil
}

// oneCharacter reads a setting that is one UTF-16 unit, or else empty if that is allowed.
func oneCharacter(p *Params, key, fallback string, mayBeEmpty bool) string {
	text := p.String(key, fallback)
	if n := unitCount([]byte(text)); n > 1 || n == 0 && !mayBeEmpty {
		p.Refuse("%s must be a single character, not %q", key, text)
		return fallback
	}
	return text
}

// wordSetOf reads the words under key or key_path, whose case counts unless key_case is set.
func wordSetOf(p *Params, key string) (set *wordSet, given bool) {
	words, given := p.Words(key)
	return newWordSet(words, p.Bool(key+"_case", false)), given
}

// checkOrder notes whether offsets go backwards.
func (t *Tokens) checkOrder() {
	var last uint32
	for i, at := range t.Offsets {
		if at.Start < last || at.End < at.Start {
			t.disorder = fmt.Errorf("offsets must not go backwards, and the token %.40q has %d to %d after one that starts at %d", t.Term(i), at.Start, at.End, last)
			return
		}
		last = at.Start
	}
}

// IndexErr returns [Tokens.Err], or else why the server would not index the tokens: their offsets go backwards,
// as they can after a word delimiter.
func (t *Tokens) IndexErr() error {
	if t.err != nil {
		return t.err
	}
	return t.disorder
}
