package analysis

import (
	"bytes"
	"math"

	"github.com/shardsmith/shardsmith/internal/java"
)

func init() {
	builtin.Tokenizers["path_hierarchy"] = newPathTokenizer
	builtin.Tokenizers["PathHierarchy"] = newPathTokenizer
}

// pathTokenizer makes a token of a path and each of its ancestors, or in reverse of each of its tails.
type pathTokenizer struct {
	delimiter, replacement []byte
	skip                   int
	reverse                bool
	step                   uint32 // between positions; before Lucene 10 all tokens share one
}

func newPathTokenizer(p *Params) Tokenizer {
	character := func(key, fallback string) []byte {
		value := p.String(key, fallback)
		if java.Length(value) != 1 {
			p.Refuse("%s must be a one char value", key)
			value = fallback
		}
		return []byte(value)
	}
	k := pathTokenizer{delimiter: character("delimiter", "/"), skip: p.Int("skip", 0, 0, math.MaxInt32), reverse: p.Bool("reverse", false)}
	k.replacement = character("replacement", string(k.delimiter))
	p.Int("buffer_size", 1024, 0, math.MaxInt32) // It has no effect on the tokens.
	if p.env.Lucene >= 10 {
		k.step = 1
	}
	return k
}

// pathCut is a place between two parts of a path, in the text and after the replacement of delimiters.
type pathCut struct{ inText, inTerm uint32 }

func (k pathTokenizer) Tokenize(t *Tokens, text []byte) {
	if len(text) == 0 {
		return
	}
	own := workspace[[]pathCut](t)
	cuts, path := append((*own)[:0], pathCut{}), t.spare[:0]
	cut := func(at int) {
		if at > int(cuts[len(cuts)-1].inText) {
			cuts = append(cuts, pathCut{uint32(at), uint32(len(path))})
		}
	}
	for at := 0; ; {
		part, _, found := bytes.Cut(text[at:], k.delimiter)
		if path, at = append(path, part...), at+len(part); !found {
			break
		}
		if !k.reverse {
			cut(at)
		}
		if path, at = append(path, k.replacement...), at+len(k.delimiter); k.reverse {
			cut(at)
		}
	}
	cut(len(text))
	*own, t.spare = cuts, path
	for i := range max(len(cuts)-1-k.skip, 0) {
		from, to := cuts[k.skip], cuts[k.skip+1+i]
		if k.reverse {
			from, to = cuts[i], cuts[len(cuts)-1-k.skip]
		}
		t.Emit(Token{Term: path[from.inTerm:to.inTerm], Position: uint32(i) * k.step, Offsets: Span{from.inText, to.inText}})
	}
}
