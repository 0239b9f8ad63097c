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

// idProbe is the hash by which filters and buffers know an id.
type idProbe uint64

func probeOf(idTerm []byte) idProbe { return idProbe(maphash.Bytes(idSeed, idTerm)) }

func (p idProbe) bits() uint64 { return 1<<(p&63) | 1<<(p>>6&63) | 1<<(p>>12&63) | 1<<(p>>18&63) }

func newIDFilter(ids *native.Terms) idFilter {
	f := make(idFilter, ids.Len()/4+1)
	for c := ids.Cursor(); c.Next(); {
		p := probeOf(c.Term())
		*f.word(p) |= p.bits()
	}
	return f
}

func (f idFilter) word(p idProbe) *uint64 {
	i, _ := bits.Mul64(uint64(p), uint64(len(f)))
	return &f[i]
}

func (f idFilter) mayHave(p idProbe) bool { return p.bits()&^*f.word(p) == 0 }
