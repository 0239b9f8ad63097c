package index

import (
	"hash/maphash"
	"math/bits"

	"github.com/shardsmith/shardsmith/segment/native"
)

// idFilter is a Bloom filter of a segment's ids, in which each has four bits of one word. With two
// bytes for an id, it lets one in two hundred of the others pass.
type idFilter []uint64

var idSeed = maphash.MakeSeed()

// idProbe is an id as filters know it.
type idProbe struct{ hash, bits uint64 }

func probeOf(idTerm []byte) idProbe {
	h := maphash.Bytes(idSeed, idTerm)
	return idProbe{h, 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)}
}

func newIDFilter(ids *native.Terms) idFilter {
	f := make(idFilter, ids.Len()/4+1)
	for c := ids.Cursor(); c.Next(); {
		p := probeOf(c.Term())
		*f.word(p) |= p.bits
	}
	return f
}

func (f idFilter) word(p idProbe) *uint64 {
	i, _ := bits.Mul64(p.hash, uint64(len(f)))
	return &f[i]
}

func (f idFilter) mayHave(p idProbe) bool { return *f.word(p)&p.bits == p.bits }
