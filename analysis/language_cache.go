package analysis

import (
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/shardsmith/shardsmith/analysis/internal/language"
)

// wordEditor applies an algorithm to terms, and remembers its results as a [stemCache] does. These may differ from
// their terms anywhere, and many scripts need two or three bytes for a letter, so its entries are wider.
type wordEditor struct {
	algorithm language.Algorithm
	id        uint16
}

// editorIDs numbers the algorithms in use from 1, so that all analyzers with the same one share its entries.
var editorIDs struct {
	sync.Mutex
	byName map[string]uint16
}

// newWordEditor takes a name that no other algorithm has.
func newWordEditor(name string, algorithm language.Algorithm) *wordEditor {
	editorIDs.Lock()
	defer editorIDs.Unlock()
	if editorIDs.byName == nil {
		editorIDs.byName = map[string]uint16{}
	}
	if editorIDs.byName[name] == 0 {
		editorIDs.byName[name] = uint16(len(editorIDs.byName) + 1)
	}
	return &wordEditor{algorithm, editorIDs.byName[name]}
}

const (
	wordCacheBits = 13
	// cacheAfter is how many terms a [Tokens] sees before a cache is worth its memory.
	cacheAfter = 256
)

// cachedWord fills one cache line.
type cachedWord struct {
	term                     [4]uint64
	editor                   uint16
	termLength, resultLength uint8
	result                   [28]byte
}

type wordWorkspace struct {
	word   language.Word
	cache  *[1 << wordCacheBits]cachedWord
	missed int
}

// edit replaces the term of token i.
func (e *wordEditor) edit(t *Tokens, w *wordWorkspace, i int) {
	term := t.Term(i)
	if w.cache == nil || len(term) > 32 {
		if w.missed++; w.missed == cacheAfter && w.cache == nil {
			w.cache = new([1 << wordCacheBits]cachedWord)
		}
		t.SetTerm(i, e.compute(t, w, term))
		return
	}
	load := func(at int) uint64 {
		return binary.LittleEndian.Uint64(term[at:at+8]) & lowBytes(max(len(term)-at, 0))
	}
	k0, k1, k2, k3 := load(0), load(8), uint64(0), uint64(0)
	if len(term) > 16 {
		k2, k3 = load(16), load(24)
	}
	mixed := (k0+uint64(e.id))*goldenHash ^ k1 ^ bits.RotateLeft64(k2, 21) ^ bits.RotateLeft64(k3, 42)
	c := &w.cache[(mixed^mixed>>32)*goldenHash>>(64-wordCacheBits)]
	if (c.term[0]^k0)|(c.term[1]^k1)|(c.term[2]^k2)|(c.term[3]^k3) == 0 && c.editor == e.id && int(c.termLength) == len(term) {
		t.SetTerm(i, c.result[:c.resultLength])
		return
	}
	result := e.compute(t, w, term)
	if len(result) <= len(c.result) {
		c.term, c.editor, c.termLength = [4]uint64{k0, k1, k2, k3}, e.id, uint8(len(term))
		c.resultLength = uint8(copy(c.result[:], result))
	}
	t.SetTerm(i, result)
}

func (e *wordEditor) compute(t *Tokens, w *wordWorkspace, term []byte) []byte {
	t.spare = w.word.Append(t.spare[:0], term, e.algorithm)
	return t.spare
}
