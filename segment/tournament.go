package segment

import (
	"bytes"
	"math/bits"
)

// tournament finds the lowest of the current terms of several sorted lists, and among equal terms
// that of the first list. It is a tree of losers over keys that decide most matches without a branch.
type tournament struct {
	terms [][]byte  // by list
	nodes []termKey // nodes[0] is the winner
}

// termKey sorts as its term and then its list do. It holds the term's first keyedBytes bytes, one
// byte for its length up to keyedBytes+1, and the list's number.
type termKey struct{ high, low uint64 }

const (
	keyedBytes = 12
	listBits   = 24
	listMask   = 1<<listBits - 1
)

// newTournament starts with the first term of each of n lists. A list without one reports false.
func newTournament(n int, first func(list int) ([]byte, bool)) tournament {
	t := tournament{terms: make([][]byte, n), nodes: make([]termKey, max(n, 1))}
	var play func(node int) termKey
	play = func(node int) termKey {
		if node >= n {
			term, ok := first(node - n)
			return t.key(node-n, term, ok)
		}
		a, b := play(2*node), play(2*node+1)
		if t.before(b, a) == 1 {
			a, b = b, a
		}
		t.nodes[node] = b
		return a
	}
	if t.nodes[0] = endKey; n > 0 {
		t.nodes[0] = play(1)
	}
	return t
}

// endKey stands for a list that has no more terms.
var endKey = termKey{^uint64(0), ^uint64(0)}

func (t *tournament) key(list int, term []byte, ok bool) termKey {
	if !ok {
		return endKey
	}
	t.terms[list] = term
	rest := prefix(term[min(len(term), 8):]) >> 32 << 32
	return termKey{prefix(term), rest | uint64(min(len(term), keyedBytes+1))<<listBits | uint64(list)}
}

// sameStart reports whether two keys differ in their list alone.
func (k termKey) sameStart(other termKey) bool {
	return (k.high^other.high)|(k.low^other.low)>>listBits == 0
}

// cut reports whether the key holds only the start of its term.
func (k termKey) cut() bool { return byte(k.low>>listBits) == keyedBytes+1 }

// before returns 1 if a sorts before b, and otherwise 0.
func (t *tournament) before(a, b termKey) uint64 {
	if a.cut() && a.sameStart(b) {
		if order := bytes.Compare(t.terms[a.low&listMask], t.terms[b.low&listMask]); order != 0 {
			return uint64(order) >> 63
		}
	}
	return a.below(b)
}

func (k termKey) below(other termKey) uint64 {
	_, borrow := bits.Sub64(k.low, other.low, 0)
	_, borrow = bits.Sub64(k.high, other.high, borrow)
	return borrow
}

func (t *tournament) done() bool { return t.nodes[0] == endKey }

// list returns the list that holds the lowest term.
func (t *tournament) list() int { return int(t.nodes[0].low & listMask) }

// term returns the lowest term.
func (t *tournament) term() []byte { return t.terms[t.list()] }

// advance replaces the lowest term with the next of its list, or ends that list if ok is false.
// Given the term that it replaces, it reports whether the new lowest term is the same.
func (t *tournament) advance(replaced, next []byte, ok bool) (same bool) {
	old, list := t.nodes[0], t.list()
	winner := t.key(list, next, ok)
	for node := (list + len(t.terms)) / 2; node > 0; node /= 2 {
		rival := &t.nodes[node]
		swap := -rival.below(winner)
		if winner.cut() {
			swap = -t.before(*rival, winner)
		}
		high, low := (rival.high^winner.high)&swap, (rival.low^winner.low)&swap
		*rival, winner = termKey{rival.high ^ high, rival.low ^ low}, termKey{winner.high ^ high, winner.low ^ low}
	}
	t.nodes[0] = winner
	return old.sameStart(winner) && (!old.cut() || bytes.Equal(replaced, t.term()))
}
