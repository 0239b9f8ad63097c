package lucene

import (
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/shardsmith/shardsmith/segment"
)

// The terms dictionary is a tree of blocks in the .tim file. A block holds entries that share a prefix:
// terms, and blocks with longer prefixes, which come before it. The .tip file maps prefixes to blocks.
// The .tmd file has the postings' own header, a vint count of fields, and for each
//
//	vint field number, vlong terms, before Lucene 10.3 the root block's address,
//	vlong occurrences if the field has frequencies, vlong postings, vint documents,
//	first and last term (vint size, bytes), where its index is and how to enter it
//
// It ends with the lengths of the .tip and .tim files as little-endian int64.

// A prefix gets a block once minTermsBlock entries share it. Over maxTermsBlock, it gets several.
const (
	minTermsBlock = 25
	maxTermsBlock = 48
)

// termsWriter writes the dictionary of one field after another, from terms in ascending order.
// It holds only the entries that are in no block yet.
type termsWriter struct {
	blocks          termBlockWriter
	index           termsIndex
	indexFile, meta *output
	fields          int
	fieldsMeta      []byte

	// The current field, if it has had a term.
	field                  *segment.Field
	terms, postings, total int64
	first, last            []byte

	entries  []termEntry
	text     []byte       // the entries' terms and prefixes, back to back
	children []indexKey   // one for each entry that is a block
	open     []termPrefix // the prefixes of the last term at which entries branch, shortest first
}

// termEntry is a term or, if it has no documents, a block that starts at docStart.
type termEntry struct {
	termPostings
	from, to int // its place in the text
}

func (e *termEntry) isBlock() bool { return e.docs == 0 }

// termPrefix says that all entries from first on share a prefix.
type termPrefix struct{ length, first int }

func (w *writer) newTermsWriter(suffix string, postingsHeader []byte) *termsWriter {
	version := w.Format.names().termsVersion
	t := &termsWriter{meta: w.create(suffix, "tmd", "BlockTreeTermsMeta", version)}
	t.meta.write(postingsHeader)
	t.blocks.out = w.create(suffix, "tim", "BlockTreeTermsDict", version)
	t.indexFile = w.create(suffix, "tip", "BlockTreeTermsIndex", version)
	t.index = newTermsIndex(w.Format, t.indexFile)
	return t
}

// add appends a term to the current field, or starts f if there is none.
func (t *termsWriter) add(f *segment.Field, term []byte, p *termPostings) {
	if t.field == nil {
		t.field, t.terms, t.postings, t.total = f, 0, 0, 0
		t.first = append(t.first[:0], term...)
		t.entries, t.text, t.children = t.entries[:0], t.text[:0], t.children[:0]
		t.open = append(t.open[:0], termPrefix{})
		t.index.start()
	} else {
		t.closePrefixes(sharedTermPrefix(t.lastTerm(), term))
	}
	t.terms++
	t.postings += int64(p.docs)
	t.total += p.total
	t.entries = append(t.entries, termEntry{*p, len(t.text), len(t.text) + len(term)})
	t.text = append(t.text, term...)
}

func (t *termsWriter) lastTerm() []byte { return t.text[t.entries[len(t.entries)-1].from:] }

// closePrefixes prepares for a term that shares only so many bytes with the last.
func (t *termsWriter) closePrefixes(shared int) {
	first := len(t.entries) - 1
	top := len(t.open) - 1
	for ; t.open[top].length > shared; top-- {
		first = t.open[top].first
		if len(t.entries)-first >= minTermsBlock {
			t.fold(t.open[top])
		}
	}
	t.open = t.open[:top+1]
	if t.open[top].length < shared {
		t.open = append(t.open, termPrefix{shared, first})
	}
}

// fold writes the entries that share a prefix, and leaves one entry for them all.
func (t *termsWriter) fold(prefix termPrefix) {
	entries := t.entries[prefix.first:]
	start := t.blocks.out.offset()
	address := t.blocks.write(entries, t.text, prefix.length, t.field)

	kept := len(t.children)
	for i := len(entries) - 1; i >= 0; i-- {
		if e := &entries[i]; e.isBlock() {
			kept--
			t.children[kept].text = t.text[e.from:e.to]
		}
	}
	key := t.index.join(address, t.children[kept:], prefix.length)
	t.children = append(t.children[:kept], key)

	from := entries[0].from
	t.text = t.text[:from+prefix.length]
	t.entries = append(t.entries[:prefix.first], termEntry{termPostings{docStart: start}, from, len(t.text)})
}

// endField finishes the current field, and reports whether there was one.
func (t *termsWriter) endField(docs int) bool {
	if t.field == nil {
		return false
	}
	t.last = append(t.last[:0], t.lastTerm()...)
	t.closePrefixes(0)
	t.fold(termPrefix{})
	root := t.children[0]

	meta := binary.AppendUvarint(t.fieldsMeta, uint64(t.field.ID))
	meta = binary.AppendUvarint(meta, uint64(t.terms))
	meta = t.index.appendRoot(meta, root)
	if t.field.Postings >= segment.Freqs {
		meta = binary.AppendUvarint(meta, uint64(t.total))
	}
	meta = binary.AppendUvarint(meta, uint64(t.postings))
	meta = binary.AppendUvarint(meta, uint64(docs))
	meta = appendTermBytes(appendTermBytes(meta, t.first), t.last)
	t.fieldsMeta = t.index.finish(meta, root)
	t.fields++
	t.field = nil
	return true
}

func (t *termsWriter) err() error { return cmp.Or(t.blocks.out.err, t.indexFile.err) }

func (t *termsWriter) close() error {
	t.meta.putVint(t.fields)
	t.meta.write(t.fieldsMeta)
	t.meta.putInt64(t.indexFile.offset() + footerSize)
	t.meta.putInt64(t.blocks.out.offset() + footerSize)
	return closeOutputs(t.blocks.out, t.indexFile, t.meta)
}

// appendTermBytes appends b after its size.
func appendTermBytes(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// sharedTermPrefix returns the length of the longest prefix of both a and b.
func sharedTermPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i+8 <= n; i += 8 {
		if diff := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}
