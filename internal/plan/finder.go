package plan

// Finder looks for a [Phrase] among tokens that are not in an index. It serves one goroutine.
type Finder struct {
	loose *loosePhrase
	words map[string][]int // by term
}

// Token is a term of a text, and its place there.
type Token struct {
	Term     []byte
	Position uint32
}

// Finder returns a new finder.
func (p *Phrase) Finder() *Finder {
	f := &Finder{newLoosePhrase(p), map[string][]int{}}
	for i, word := range p.Words {
		for _, term := range word.Terms {
			f.words[string(term)] = append(f.words[string(term)], i)
		}
	}
	return f
}

// Seeks reports whether a term is one of the phrase's.
func (f *Finder) Seeks(term []byte) bool { return f.words[string(term)] != nil }

// Finds reports whether tokens, which are in order of position, have the phrase.
func (f *Finder) Finds(shard *Shard, tokens []Token) bool {
	words := f.loose.words
	for i := range words {
		words[i].batch = words[i].batch[:0]
	}
	for _, t := range tokens {
		for _, i := range f.words[string(t.Term)] {
			words[i].batch = append(words[i].batch, t.Position)
		}
	}
	for i := range words {
		w := &words[i]
		if w.rest = w.batch; len(w.rest) < words[w.twin].needs {
			return false
		}
	}
	if f.loose.slop == 0 {
		return f.loose.exactFreq() > 0
	}
	return f.loose.sloppyFreq(shard, false) > 0
}
