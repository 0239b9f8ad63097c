package plan

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
)

// NewPhrase returns the node for one or more words.
func NewPhrase(field string, words []Word, slop int, repeats bool) Node {
	if len(words) > 1 {
		return &Phrase{Field: field, Words: words, Slop: slop, Repeats: repeats}
	}
	terms := make([]Term, len(words[0].Terms))
	b := &Bool{Should: make([]Node, len(terms))}
	for i, term := range words[0].Terms {
		terms[i] = Term{Field: field, Term: term}
		b.Should[i] = &terms[i]
	}
	return b
}

// PhrasePrefix is a [Phrase] whose last word holds prefixes. It may be the only one.
type PhrasePrefix struct {
	Field   string
	Words   []Word
	Slop    int
	Repeats bool
	// MaxExpansions is how many terms the prefixes stand for: the first that are met, segment by segment.
	MaxExpansions int
}

// Expand implements [Expander].
func (p *PhrasePrefix) Expand(shard *Shard) Node {
	words := slices.Clone(p.Words)
	last := &words[len(words)-1]
	found := map[string][]byte{}
	for _, prefix := range last.Terms {
		if len(found) <= p.MaxExpansions {
			p.complete(shard, prefix, found)
		}
	}
	if len(found) == 0 {
		return None{}
	}
	last.Terms = slices.SortedFunc(maps.Values(found), bytes.Compare)
	return NewPhrase(p.Field, words, p.Slop, p.Repeats)
}

// complete adds terms that start with prefix: one, if there is any, and more until there are enough.
func (p *PhrasePrefix) complete(shard *Shard, prefix []byte, found map[string][]byte) {
	enough := false
	shard.Each(func(seg *Segment) {
		field := seg.Field(p.Field)
		if field == nil || enough {
			return
		}
		c := field.Terms().Cursor()
		for more := c.Seek(prefix); more && !enough && bytes.HasPrefix(c.Term(), prefix); more = c.Next() {
			if found[string(c.Term())] == nil {
				found[string(c.Term())] = append([]byte{}, c.Term()...)
			}
			if enough = len(found) >= p.MaxExpansions; len(found)%1024 == 0 {
				shard.CheckContext()
			}
		}
	})
}

// Weigh implements [Node].
func (p *PhrasePrefix) Weigh(shard *Shard, boost float32, scored bool) Weight {
	return p.Expand(shard).Weigh(shard, boost, scored)
}

func (p *PhrasePrefix) String() string {
	return fmt.Sprintf("%s* (%d)", NewPhrase(p.Field, p.Words, p.Slop, p.Repeats), p.MaxExpansions)
}
