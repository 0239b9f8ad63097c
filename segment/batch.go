package segment

import (
	"encoding/binary"
	"iter"
)

// Batch is a list of parsed documents, without pointers, as a [Builder] takes them.
// Batches and entries can be joined with append. The encoding is not for lasting storage.
type Batch []byte

// Entry is one root document of a [Batch], with those nested in it.
//
// It starts with its own length as a little-endian uint64. Sections follow, each after its uvarint
// length: the note, the source, and for each document its indexed and its stored [Values].
type Entry []byte

const entryHeader = 8

// Append adds d to the batch, with a note that only the caller reads.
func (b Batch) Append(d *Document, note []byte) Batch {
	start := len(b)
	b = append(b, make([]byte, entryHeader)...)
	b = appendSection(appendSection(b, note), d.root.source)
	for _, v := range d.ended {
		b = appendSection(appendSection(b, v.indexed), v.stored)
	}
	b = appendSection(appendSection(b, d.root.indexed), d.root.stored)
	binary.LittleEndian.PutUint64(b[start:], uint64(len(b)-start))
	return b
}

// Entries yields the batch's entries in order, with their indexes.
func (b Batch) Entries() iter.Seq2[int, Entry] {
	return func(yield func(int, Entry) bool) {
		for i, rest := 0, b; len(rest) > 0; i++ {
			entry := rest.EntryAt(0)
			if !yield(i, entry) {
				return
			}
			rest = rest[len(entry):]
		}
	}
}

// EntryAt returns the entry that starts at an offset.
func (b Batch) EntryAt(offset int) Entry {
	return Entry(b[offset:][:binary.LittleEndian.Uint64(b[offset:])])
}

// Note returns the note that the entry was appended with.
func (e Entry) Note() []byte {
	note, _ := sectionAt(e, entryHeader)
	return note
}

// Source returns the source that the entry's document was reset to.
func (e Entry) Source() []byte {
	source, _ := e.open()
	return source
}

// open returns the source, and the offset of the first document's sections.
func (e Entry) open() (source []byte, next int) {
	_, next = sectionAt(e, entryHeader)
	return sectionAt(e, next)
}

// root returns the source, and the indexed values of the root document.
func (e Entry) root() (source, indexed []byte) {
	source, next := e.open()
	for next < len(e) {
		indexed, next = sectionAt(e, next)
		_, next = sectionAt(e, next)
	}
	return source, indexed
}

func appendSection(dst, section []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(section))), section...)
}

func sectionAt(b []byte, i int) (section []byte, next int) {
	n, i := uvarintAt(b, i)
	return b[i : i+n], i + n
}
