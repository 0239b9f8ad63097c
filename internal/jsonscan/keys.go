package jsonscan

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"
)

// Hash is a quick hash of a key, whose high bits are the best.
func Hash(key string) uint32 {
	const odd = 0x9E3779B97F4A7C15
	b := unsafe.Slice(unsafe.StringData(key), len(key))
	n := len(b)
	h := uint64(n)
	switch {
	case n >= 8:
		for i := 0; i < n-8; i += 8 {
			h = bits.RotateLeft64((h^load(b, i))*odd, 29)
		}
		h ^= load(b, n-8)
	case n >= 4:
		h += uint64(binary.LittleEndian.Uint32(b))<<4 + uint64(binary.LittleEndian.Uint32(b[n-4:]))<<32
	case n > 0:
		h |= uint64(b[0])<<8 | uint64(b[n/2])<<16 | uint64(b[n-1])<<24
	}
	return uint32(h * odd >> 32)
}

// recentKey is a short key that an earlier text had at some place on the tape. Texts in a row
// mostly have the same keys, and then one comparison checks a key and gives its hash.
type recentKey struct {
	words, masks [2]uint64 // of the key with its quotes and colon
	length, hash uint32
}

const recentBytes = 16

func (k *recentKey) isAt(src []byte, i int) bool {
	return i <= len(src)-recentBytes && k.length > 0 &&
		(load(src, i)&k.masks[0]^k.words[0])|(load(src, i+8)&k.masks[1]^k.words[1]) == 0
}

func (k *recentKey) set(src []byte, i, length int, hash uint32) {
	if size := length + len(`"":`); size <= recentBytes && i <= len(src)-recentBytes {
		k.length, k.hash = uint32(length), hash
		k.masks[0], k.masks[1] = 1<<uint(8*size)-1, 1<<uint(8*max(size-8, 0))-1
		k.words[0], k.words[1] = load(src, i)&k.masks[0], load(src, i+8)&k.masks[1]
	}
}

// keyFilter is a Bloom filter of key hashes, with two bits for each.
type keyFilter uint64

func keyBits(hash uint32) keyFilter { return 1<<(hash>>26) | 1<<(hash>>20&63) }

func (f *keyFilter) add(hash uint32)         { *f |= keyBits(hash) }
func (f keyFilter) mayHold(hash uint32) bool { return keyBits(hash)&^f == 0 }

// fewKeys is the size up to which an object's repeated keys are found by searching it.
const fewKeys = 48

// search looks for a key among the members from first up to end.
func (t *Tape) search(first, end int, hash uint32, key string) (index int, found bool) {
	for i := first; i < end; i = t.Next(i) {
		if v := &t.values[i]; v.keyHash == hash && !v.removed && string(t.Key(i)) == key {
			return i, true
		}
	}
	return 0, false
}

// seed keeps the time for a large object linear, whatever its keys are.
var seed = maphash.MakeSeed()

// distinctKeys checks the keys of a large object, whose members end the tape.
func (t *Tape) distinctKeys(first, count int) bool {
	size := 2 << bits.Len(uint(count))
	t.slotted = first
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
	for i := first; i < len(t.values); i = t.Next(i) {
		slot := t.slotOf(view(t.Key(i)), t.KeyHash(i))
		if *slot != 0 {
			t.repeated(i)
			return false
		}
		*slot = uint32(i)
	}
	return true
}

// slotOf returns the slot that has the index of a key's member, or else the empty one where that belongs.
func (t *Tape) slotOf(key string, hash uint32) *uint32 {
	mask := len(t.slots) - 1
	for slot := int(maphash.String(seed, key)) & mask; ; slot = (slot + 1) & mask {
		if i := int(t.slots[slot]); i == 0 || t.KeyHash(i) == hash && string(t.Key(i)) == key {
			return &t.slots[slot]
		}
	}
}

func (t *Tape) repeated(member int) int {
	return t.fail(int(t.values[member].keyStart)-1, "duplicate key %.100q", t.Key(member))
}
