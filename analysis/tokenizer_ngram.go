package analysis

import (
	"math"
	"unicode/utf8"
)

func init() {
	for _, name := range []string{"ngram", "nGram", "edge_ngram", "edgeNGram"} {
		builtin.Tokenizers[name] = func(p *Params) Tokenizer { return newGramTokenizer(p, name) }
	}
}

// gramTokenizer makes a token of each row of least to most code points, within the runs of its class.
type gramTokenizer struct {
	least, most int
	edges       bool // only at the start of a run
	class       *charClass
}

func newGramTokenizer(p *Params, name string) Tokenizer {
	if modern, old := map[string]string{"nGram": "ngram", "edgeNGram": "edge_ngram"}[name]; old && p.env.Lucene >= 10 {
		p.Refuse("the target no longer has the name %s; use %s", name, modern)
	}
	k := gramTokenizer{p.Int("min_gram", 1, 1, math.MaxInt32), p.Int("max_gram", 2, 1, math.MaxInt32), name[0] == 'e', tokenChars(p)}
	if k.least > k.most {
		p.Refuse("min_gram must not be greater than max_gram")
	} else if limit := *p.env.MaxNgramDiff; !k.edges && !p.byName && k.most-k.least > limit {
		p.Refuse("The difference between max_gram and min_gram in NGram Tokenizer must be less than or equal to: [%d] but was [%d]. "+
			"This limit can be set by changing the [index.max_ngram_diff] index level setting.", limit, k.most-k.least)
	}
	return k
}

func (k gramTokenizer) Tokenize(t *Tokens, text []byte) {
	for at := 0; at < len(text) && t.err == nil; {
		start := k.class.pass(text, at, false)
		at = k.class.pass(text, start, true)
		k.cutRun(t, text[:at], start)
	}
}

// cutRun adds the grams of text[start:].
func (k gramTokenizer) cutRun(t *Tokens, text []byte, start int) {
	shortest := start
	for range k.least {
		if shortest == len(text) {
			return
		}
		shortest = nextChar(text, shortest)
	}
	for t.err == nil {
		for end, n := shortest, k.least; ; end, n = nextChar(text, end), n+1 {
			if t.addFrom(text, start, end); n >= k.most || end == len(text) {
				break
			}
		}
		if k.edges || shortest == len(text) {
			return
		}
		start, shortest = nextChar(text, start), nextChar(text, shortest)
	}
}

// nextChar returns where the code point at text[at] ends.
func nextChar(text []byte, at int) int {
	for at++; at < len(text) && !utf8.RuneStart(text[at]); {
		at++
	}
	return at
}
