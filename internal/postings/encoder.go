package postings

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sort"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

const (
	// A chunk ends with the window in which it reaches one of these sizes.
	chunkPostings, chunkPositions = 8 << 10, 64 << 10
	// maxSurplus lets one load read two running surpluses.
	maxSurplus = 1<<28 - 1
)

var errTooManyOccurrences = errors.New("a term occurs more than 268 million times in 65,536 documents")

// Encoder encodes the terms of a field, one after another. It serves one goroutine.
type Encoder struct {
	detail segment.Detail
	norms  []byte
	yields *Yields
	mean   float32

	pending segment.Postings
	midTerm bool // a part of the current term has been appended
	drained bool // the cursor has no more of it
	docs    int
	tokens  int64

	numbers []uint32
}

// Reset starts a field. norms has a byte for each document, or is nil if the field has no norms.
func (e *Encoder) Reset(detail segment.Detail, norms []byte, meanLength float32) {
	if e.detail, e.norms, e.midTerm = detail, norms, false; meanLength != e.mean {
		e.yields, e.mean = nil, meanLength
	}
}

// Counts returns the [List.Docs] and [List.Tokens] of the term that has just been completed.
func (e *Encoder) Counts() (docs int, tokens int64) { return e.docs, e.tokens }

// Append appends to dst the next part of the cursor's current term, which is at most about a window's
// postings. It is called until it reports that no more remain. A term without postings appends nothing.
// It raises an error if the term passes a limit.
func (e *Encoder) Append(dst []byte, terms segment.TermCursor) (out []byte, more bool) {
	p := &e.pending
	if !e.midTerm {
		p.Reset()
		e.docs, e.tokens, e.drained = 0, 0, false
	}
	full := 0 // how many postings were pending when the chunk reached its size
	for {
		if full == 0 && (len(p.Docs) >= chunkPostings || len(p.Positions) >= chunkPositions) {
			full = min(len(p.Docs), chunkPostings)
		}
		if e.drained || full > 0 && p.Docs[len(p.Docs)-1]>>16 > p.Docs[full-1]>>16 {
			break
		}
		e.drained = !terms.Read(p)
	}
	part := *p
	if full > 0 {
		part.Docs = p.Docs[:windowEnd(p.Docs, full-1)]
	}
	tokens := len(part.Docs)
	if e.detail >= segment.Freqs {
		part.Freqs, tokens = p.Freqs[:len(part.Docs)], 0
		for _, freq := range part.Freqs {
			tokens += int(freq)
		}
	}
	if e.detail == segment.Positions {
		part.Positions = p.Positions[:tokens]
	}
	e.docs, e.tokens = e.docs+len(part.Docs), e.tokens+int64(tokens)
	if e.midTerm = len(part.Docs) < len(p.Docs); !e.midTerm && isShort(e.docs, e.tokens) {
		return appendShort(dst, e.detail, &part), false
	}
	if tokens-len(part.Docs) > maxSurplus {
		fault.Raise(errTooManyOccurrences)
	}
	if dst = e.appendChunk(dst, part); e.midTerm {
		p.Docs = slices.Delete(p.Docs, 0, len(part.Docs))
		p.Freqs = slices.Delete(p.Freqs, 0, len(part.Freqs))
		p.Positions = slices.Delete(p.Positions, 0, len(part.Positions))
	}
	return dst, e.midTerm
}

// windowEnd returns the index that follows the window of docs[i].
func windowEnd(docs []uint32, i int) int {
	last, rest := docs[i]|(window.Size-1), docs[i:min(i+window.Size, len(docs))]
	return i + sort.Search(len(rest), func(j int) bool { return rest[j] > last })
}

// appendChunk overwrites the positions of p.
func (e *Encoder) appendChunk(dst []byte, p segment.Postings) []byte {
	header := len(dst)
	dst = append(dst, make([]byte, headerSize)...)
	for from, to := 0, 0; from < len(p.Docs); from = to {
		to = windowEnd(p.Docs, from)
		dst = append(binary.LittleEndian.AppendUint32(dst, p.Docs[from]>>16|uint32(to-from-1)<<16), noLimit)
	}
	documents := len(dst)
	for entry, from := header+headerSize, 0; entry < documents; entry += entrySize {
		to := from + int(binary.LittleEndian.Uint16(dst[entry+2:])) + 1
		if dst = e.appendWindow(dst, p.Docs[from:to]); e.norms != nil && e.detail >= segment.Freqs {
			var level Level
			dst, level = e.appendLevels(dst, p.Docs[from:to], p.Freqs[from:to])
			dst[entry+4] = level
		}
		from = to
	}
	binary.LittleEndian.PutUint32(dst[header:], uint32(len(p.Docs)))
	binary.LittleEndian.PutUint32(dst[header+4:], uint32(len(dst)-documents))
	binary.LittleEndian.PutUint16(dst[header+12:], uint16((documents-header-headerSize)/entrySize))
	if e.detail == segment.Docs {
		return dst
	}

	surpluses, anchors, widest := e.findSurpluses(p.Freqs)
	surplus, surplusWidth := surpluses[len(p.Docs)], uint(bits.Len32(widest))
	binary.LittleEndian.PutUint32(dst[header+8:], surplus)
	dst[header+14] = byte(surplusWidth)
	dst = appendPacked(dst, surpluses, surplusWidth)
	if e.detail == segment.Positions {
		positionWidth := uint(bits.Len32(addUp(p.Positions, surpluses) | 1))
		dst[header+15] = byte(positionWidth)
		dst = appendPacked(appendPacked(dst, anchors, uint(bits.Len32(surplus))), p.Positions, positionWidth)
	}
	return dst
}

func (e *Encoder) appendWindow(dst []byte, docs []uint32) []byte {
	at := len(dst)
	if len(docs) < denseFrom {
		dst = slices.Grow(dst, 2*len(docs))[:at+2*len(docs)]
		offsets := uint16s(dst[at:], len(docs))
		for i, doc := range docs {
			offsets[i] = uint16(doc)
		}
		return dst
	}
	dst = append(dst, make([]byte, bitmapSize)...)
	bitmap := (*window.Bits)(unsafe.Pointer(&dst[at]))
	word, index := uint64(0), uint16(0)
	for _, doc := range docs { // the word stays in a register, so no store waits for the one before
		if uint16(doc)>>6 != index {
			word = 0
		}
		word |= 1 << (doc & 63)
		index = uint16(doc) >> 6
		bitmap[index] = word
	}
	if before := 0; e.detail >= segment.Freqs {
		for _, word := range bitmap {
			dst = binary.LittleEndian.AppendUint16(dst, uint16(before))
			before += bits.OnesCount64(word)
		}
	}
	return dst
}

// appendLevels appends the levels of a window's postings, if it should have any, and returns the greatest.
func (e *Encoder) appendLevels(dst []byte, docs, freqs []uint32) (out []byte, greatest Level) {
	if e.yields == nil {
		e.yields = NewYields(e.mean)
	}
	if len(docs) < levelsFrom {
		var impacts [blockSize]uint32
		return dst, levelOfBits(e.findImpacts(&impacts, docs, freqs))
	}
	at, n := len(dst), blocks(len(docs))
	dst = slices.Grow(dst, levelsSize(len(docs)))[:at+levelsSize(len(docs))]
	for block := range n {
		var impacts [blockSize]uint32
		from := block * blockSize
		level := levelOfBits(e.findImpacts(&impacts, docs[from:min(from+blockSize, len(docs))], freqs[from:]))
		dst[at+block], greatest = level, max(greatest, level)
		top, drops := levelZero+uint32(level), (*[blockSize / 2]byte)(dst[at+n+block*blockSize/2:])
		for i := range drops {
			drops[i] = byte(min((top-impacts[i]>>levelShift)/2, 15) | min((top-impacts[i+len(drops)]>>levelShift)/2, 15)<<4)
		}
	}
	if greatest == noLimit {
		return dst[:at], greatest
	}
	return dst, greatest
}

// findImpacts writes the bits of each posting's impact, and returns the greatest.
func (e *Encoder) findImpacts(impacts *[blockSize]uint32, docs, freqs []uint32) (greatest uint32) {
	norms, yields := e.norms, e.yields
	for i, freq := range freqs[:len(docs)] {
		impact := math.Float32bits(float32(freq) * yields[norms[docs[i]]])
		impacts[i%blockSize], greatest = impact, max(greatest, impact)
	}
	return greatest
}

func blocks(postings int) int     { return (postings + blockSize - 1) / blockSize }
func levelsSize(postings int) int { return blocks(postings) * (1 + blockSize/2) }

func groups(postings int) int { return (postings + groupSize - 1) / groupSize }

// findSurpluses returns the surplus before each posting and after the last, that before each group,
// and all bits of the groups' own.
func (e *Encoder) findSurpluses(freqs []uint32) (surpluses, anchors []uint32, widest uint32) {
	n := len(freqs)
	e.numbers = slices.Grow(e.numbers[:0], n+1+groups(n))
	surpluses, anchors = e.numbers[:n+1], e.numbers[n+1:n+1+groups(n)]
	sum := uint32(0)
	for i, freq := range freqs {
		surpluses[i] = sum
		sum += freq - 1
	}
	surpluses[n] = sum
	for g := range anchors {
		anchors[g] = surpluses[g*groupSize]
		widest |= surpluses[min((g+1)*groupSize, n)] - anchors[g]
	}
	return surpluses, anchors, widest
}

// addUp turns the distances between each document's positions into positions, and returns all their bits.
func addUp(positions, surpluses []uint32) (all uint32) {
	const first = 1 << 31 // above any position; marking them spares a branch that cannot be predicted
	for i, surplus := range surpluses[:len(surpluses)-1] {
		positions[i+int(surplus)] |= first
	}
	position := uint32(0)
	for i, gap := range positions {
		position = position&^uint32(int32(gap)>>31) + gap&^first
		positions[i] = position
		all |= position
	}
	return all
}
