package lucene

import (
	"bytes"
	"encoding/binary"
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
	out                                         *output
	suffixWriter                                suffixWriter
	suffixes, lengths, counts, pointers, floors []byte
}

// write writes entries that share a prefix as one block or several. The address is valid until the next call.
func (w *termBlockWriter) write(entries []termEntry, text []byte, prefix int, f *segment.Field) termAddress {
	address, more := termAddress{offset: w.out.offset()}, uint64(0)
	w.floors = w.floors[:0]
	for rest := entries; len(rest) > 0; {
		n := termBlockSize(rest, text, prefix)
		distance := w.out.offset() - address.offset
		if hasTerms := w.writeBlock(rest[:n], text, prefix, f, n == len(rest)); distance == 0 {
			address.hasTerms = hasTerms
		} else {
			w.floors = binary.AppendUvarint(append(w.floors, text[rest[0].from+prefix]), uint64(distance)<<1|uint64(oneIf(hasTerms)))
			more++
		}
		rest = rest[n:]
	}
	if more > 0 {
		var count [binary.MaxVarintLen64]byte
		w.floors = slices.Insert(w.floors, 0, binary.AppendUvarint(count[:0], more)...)
		address.floors = w.floors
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

func (w *termBlockWriter) writeBlock(entries []termEntry, text []byte, prefix int, f *segment.Field, last bool) (hasTerms bool) {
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
			if f.Postings >= segment.Freqs {
				counts = binary.AppendUvarint(counts, uint64(e.total)-uint64(e.docs))
			}
		}
		pointers, prev = e.appendPointers(pointers, prev, f), &e.termPostings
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
