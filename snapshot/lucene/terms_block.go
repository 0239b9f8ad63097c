package lucene

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/segment"
)

// termBlockWriter writes the blocks of the .tim file. A block is
//
//	vint   entries << 1, | 1 in the last block of its prefix
//	       the entries' suffixes; see [suffixWriter]
//	vint   size of lengths << 1, | 1 if all its bytes are equal and only one is written
//	       lengths: a vint for each suffix. Unless all entries are terms it is << 1, and for a
//	       block it is | 1 and followed by the distance back to that as a vlong
//	vint   size of counts
//	       counts: for a term, vint documents << 1 and, with frequencies, vlong occurrences less
//	       documents; but for a run of terms that occur once, vint (its length - 1) << 1 | 1
//	vint   size of pointers
//	       pointers: see [termPostings.appendPointers]
type termBlockWriter struct {
	out                                     *output
	suffixWriter                            suffixWriter
	suffixes, lengths, counts, pointers, at []byte
}

// write writes entries that share a prefix as one block or several, and returns their address:
//
//	the first block's offset << 2, | 2 if it has terms, | 1 if more follow, as a vlong with its high
//	bits first; then, if more follow, a vint count, and for each the byte after the prefix in its
//	first entry and a vlong of its distance from the first block << 1, | 1 if it has terms
func (w *termBlockWriter) write(entries []termEntry, text []byte, prefix int, detail segment.Detail) []byte {
	start := w.out.offset()
	var head, more uint64
	w.at = w.at[:0]
	for rest := entries; len(rest) > 0; {
		n := termBlockSize(rest, text, prefix)
		offset := w.out.offset()
		var hasTerms uint64
		if w.writeBlock(rest[:n], text, prefix, detail, n == len(rest)) {
			hasTerms = 1
		}
		if offset == start {
			head = uint64(start)<<2 | hasTerms<<1
		} else {
			w.at = binary.AppendUvarint(append(w.at, text[rest[0].from+prefix]), uint64(offset-start)<<1|hasTerms)
			head |= 1
			more++
		}
		rest = rest[n:]
	}
	address := make([]byte, 0, binary.MaxVarintLen64+len(w.at))
	for shift := (bits.Len64(head) - 1) / 7 * 7; shift > 0; shift -= 7 {
		address = append(address, byte(head>>shift)|0x80)
	}
	address = append(address, byte(head)&0x7f)
	if more > 0 {
		address = append(binary.AppendUvarint(address, more), w.at...)
	}
	return address
}

// termBlockSize returns how many entries go into the next block. Blocks of one prefix can only part
// where the byte after the prefix changes.
func termBlockSize(entries []termEntry, text []byte, prefix int) int {
	if len(entries) <= maxTermsBlock {
		return len(entries)
	}
	n := minTermsBlock
	for n < len(entries) && text[entries[n].from+prefix] == text[entries[n-1].from+prefix] {
		n++
	}
	return n
}

func (w *termBlockWriter) writeBlock(entries []termEntry, text []byte, prefix int, detail segment.Detail, last bool) (hasTerms bool) {
	out := w.out.buf
	start := w.out.offset()
	leaf := !slices.ContainsFunc(entries, func(e termEntry) bool { return e.isBlock() })
	suffixes, lengths, counts, pointers := w.suffixes[:0], w.lengths[:0], w.counts[:0], w.pointers[:0]
	prev, once := &termPostings{}, 0
	for i := range entries {
		e := &entries[i]
		suffix := text[e.from+prefix : e.to]
		suffixes = append(suffixes, suffix...)
		length := uint64(len(suffix))
		if e.isBlock() {
			lengths = binary.AppendUvarint(binary.AppendUvarint(lengths, length<<1|1), uint64(start-e.docStart))
			continue
		}
		if !leaf {
			length <<= 1
		}
		lengths = binary.AppendUvarint(lengths, length)
		if e.total == 1 {
			once++
		} else {
			counts, once = binary.AppendUvarint(appendRareTerms(counts, once), uint64(e.docs)<<1), 0
			if detail >= segment.Freqs {
				counts = binary.AppendUvarint(counts, uint64(e.total)-uint64(e.docs))
			}
		}
		pointers, prev = e.appendPointers(pointers, prev, detail), &e.termPostings
	}
	counts = appendRareTerms(counts, once)

	size := uint64(len(entries)) << 1
	if last {
		size |= 1
	}
	out = w.suffixWriter.append(binary.AppendUvarint(out, size), suffixes, len(entries), prefix, leaf)
	if bytes.Equal(lengths[1:], lengths[:len(lengths)-1]) {
		out = append(binary.AppendUvarint(out, uint64(len(lengths))<<1|1), lengths[0])
	} else {
		out = append(binary.AppendUvarint(out, uint64(len(lengths))<<1), lengths...)
	}
	w.out.buf = appendTermBytes(appendTermBytes(out, counts), pointers)
	w.out.drain()
	w.suffixes, w.lengths, w.counts, w.pointers = suffixes, lengths, counts, pointers
	return len(pointers) > 0
}

// appendRareTerms appends the counts of a run of n terms that occur once.
func appendRareTerms(counts []byte, n int) []byte {
	if n == 0 {
		return counts
	}
	return binary.AppendUvarint(counts, uint64(n-1)<<1|1)
}
