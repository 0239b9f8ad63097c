package lucene

import (
	"encoding/binary"
	"math"

	"github.com/shardsmith/shardsmith/segment"
)

// In the .pos file, a term has its position deltas in patched blocks of 128, and the rest as vints.
//
// In the .doc file, it has groups of 32 blocks of 128 documents, then the remaining blocks, then a
// tail. Headers let a reader skip a group or a block. Sizes count the bytes that follow them, int16
// is little-endian, and brackets mark what only fields with frequencies have.
//
//	group   vint distance from the last document before the group to its own last, vlong size,
//	        [int16 size of header, int16 size of impacts, impacts, positions], 32 blocks
//	block   vlong size of header, short distance as above, short size,
//	        [vlong size of impacts, impacts, positions], documents, [patched frequencies]
//	tail    gaps, [each << 1, | 1 if the frequency is 1], as group vints; [other frequencies as vints]
//
// "Positions", if the field has them, says where those after the group or block start: a vlong for how
// far their block lies from that of the group's or block's first, and a byte for their index in it.
// With offsets, a vlong follows for the same distance in the .pay file, and a 0 for the bytes of payloads.
// A "short" is 15 low bits in an int16, whose top bit says that the rest follows as a vlong.
const (
	postingsBlock = 128
	postingsGroup = 32 * postingsBlock
)

// postingsBatch is how many documents or positions are gathered before blocks are cut from them.
const postingsBatch = 2048

// postingsEncoder turns ranges of terms into pieces.
type postingsEncoder struct {
	field *postingsField
	piece *postingsPiece
	emit  func(*postingsPiece) error
	// limits covers all that the encoder has written.
	limits impactLimits

	// The current term.
	term               termPostings
	unwritten          segment.Postings
	blockEnd, groupEnd postingsMark
	group              []byte // the blocks since groupEnd
	groupImpacts       impactTable
	offsets            []segment.Offset // the end of unwritten's that is in no block yet
	paySize            int64            // of the whole blocks of offsets

	// Working space.
	norms         [postingsBlock]uint8
	found         [256]impact
	packer        postingsPacker
	impacts, body []byte
}

// postingsMark is a place in a term's postings, between blocks.
type postingsMark struct {
	doc uint32 // the document before it
	pos int64  // the size of the whole blocks of positions before it
	pay int64  // and that of their offsets
}

func (e *postingsEncoder) encode(r postingsRange, terms segment.TermCursor, emit func(*postingsPiece) error) error {
	e.field, e.piece, e.emit = r.field, newPostingsPiece(r.field), emit
	e.unwritten.WantOffsets = r.field.Offsets
	for terms.Next() {
		if err := e.encodeTerm(terms); err != nil {
			return err
		}
	}
	if err := terms.Err(); err != nil {
		return err
	}
	e.piece.endsField = r.to == nil
	return emit(e.piece)
}

func (e *postingsEncoder) encodeTerm(terms segment.TermCursor) error {
	e.term = termPostings{docStart: int64(len(e.piece.doc)), posStart: int64(len(e.piece.pos)), payStart: int64(len(e.piece.pay))}
	e.blockEnd = postingsMark{doc: math.MaxUint32} // gaps count from -1
	e.groupEnd, e.paySize = e.blockEnd, 0
	p := &e.unwritten
	p.Reset()
	for more := true; more; {
		if more = terms.Read(p); p.WantOffsets {
			if e.offsets = p.Offsets; len(p.Offsets) != len(p.Positions) {
				return errNoOffsets
			}
		}
		if len(p.Docs) >= postingsBlock && (!more || max(len(p.Docs), len(p.Positions)) >= postingsBatch) {
			e.writeBlocks()
			if err := e.emitIfFull(); err != nil {
				return err
			}
		}
	}
	if e.term.docs == 0 && len(p.Docs) == 0 {
		return nil
	}
	e.writeTail()
	text := terms.Term()
	e.piece.text = append(e.piece.text, text...)
	e.piece.terms = append(e.piece.terms, pieceTerm{e.term, len(text)})
	return e.emitIfFull()
}

func (e *postingsEncoder) emitIfFull() error {
	full := e.piece
	if full.size() < postingsPieceBytes {
		return nil
	}
	e.term.docStart -= int64(len(full.doc))
	e.term.posStart -= int64(len(full.pos))
	e.term.payStart -= int64(len(full.pay))
	e.piece = newPostingsPiece(e.field)
	return e.emit(full)
}

// writeBlocks writes all whole blocks of documents, and the whole blocks of their positions.
func (e *postingsEncoder) writeBlocks() {
	p := &e.unwritten
	docs, freqs, positions := p.Docs, p.Freqs, p.Positions
	e.field.mark(docs[:len(docs)/postingsBlock*postingsBlock])
	for ; len(docs) >= postingsBlock; docs = docs[postingsBlock:] {
		var blockFreqs *[postingsBlock]uint32
		if e.field.Postings >= segment.Freqs {
			blockFreqs, freqs = (*[postingsBlock]uint32)(freqs), freqs[postingsBlock:]
			due := e.term.total % postingsBlock
			added := int64(blockSum(blockFreqs))
			e.term.total += added
			if e.field.Postings == segment.Positions {
				positions = e.writePositions(positions, int(due+added))
			}
		}
		e.writeBlock((*[postingsBlock]uint32)(docs), blockFreqs)
		if e.term.docs += postingsBlock; e.term.docs%postingsGroup == 0 {
			e.writeGroup()
		}
	}
	p.Docs, p.Freqs = append(p.Docs[:0], docs...), append(p.Freqs[:0], freqs...)
	if p.Positions = append(p.Positions[:0], positions...); p.WantOffsets {
		p.Offsets = append(p.Offsets[:0], e.offsets...)
		e.offsets = p.Offsets
	}
}

// writePositions writes the whole blocks among the first n positions, and returns all that follow them.
func (e *postingsEncoder) writePositions(positions []uint32, n int) []uint32 {
	for ; n >= postingsBlock; n -= postingsBlock {
		e.piece.pos = e.packer.appendPatched(e.piece.pos, (*[postingsBlock]uint32)(positions))
		if positions = positions[postingsBlock:]; e.field.Offsets {
			e.piece.pay, e.offsets = e.packer.appendOffsets(e.piece.pay, e.offsets), e.offsets[postingsBlock:]
			e.paySize = int64(len(e.piece.pay)) - e.term.payStart
		}
	}
	e.term.posTail = int64(len(e.piece.pos)) - e.term.posStart
	return positions
}

func (e *postingsEncoder) writeBlock(docs, freqs *[postingsBlock]uint32) {
	body := e.body[:0]
	if freqs != nil {
		e.field.normsOf(&e.norms, docs)
		count := blockImpacts(&e.found, &e.norms, freqs)
		for _, found := range e.found[:count] {
			e.groupImpacts.add(uint8(found.norm), found.freq)
		}
		e.encodeImpacts(0, count)
		body = append(binary.AppendUvarint(body, uint64(len(e.impacts))), e.impacts...)
		body = e.appendPositionsSkip(body, e.blockEnd)
	}
	skipBytes := len(body)
	body = e.packer.appendDocs(body, docs, e.blockEnd.doc)
	if freqs != nil {
		body = e.packer.appendPatched(body, freqs)
	}
	end := postingsMark{docs[postingsBlock-1], e.term.posTail, e.paySize}
	var space [16]byte
	sizes := appendPostingsShort(appendPostingsShort(space[:0], end.doc-e.blockEnd.doc), uint32(len(body)))
	e.group = binary.AppendUvarint(e.group, uint64(len(sizes)+skipBytes))
	e.group = append(append(e.group, sizes...), body...)
	e.body, e.blockEnd = body, end
}

func (e *postingsEncoder) writeGroup() {
	header := e.body[:0]
	if e.field.Postings >= segment.Freqs {
		e.encodeImpacts(1, e.groupImpacts.list(&e.found))
		header = e.appendPositionsSkip(append(append(header, 0, 0, 0, 0), e.impacts...), e.groupEnd)
		binary.LittleEndian.PutUint16(header, uint16(len(header)-2))
		binary.LittleEndian.PutUint16(header[2:], uint16(len(e.impacts)))
	}
	doc := binary.AppendUvarint(e.piece.doc, uint64(e.blockEnd.doc-e.groupEnd.doc))
	doc = binary.AppendUvarint(doc, uint64(len(header)+len(e.group)))
	e.piece.doc = append(append(doc, header...), e.group...)
	e.group, e.groupEnd, e.groupImpacts = e.group[:0], e.blockEnd, impactTable{}
}

// encodeImpacts sets e.impacts to the first count that were found for a block (level 0) or a group (1).
func (e *postingsEncoder) encodeImpacts(level, count int) {
	e.impacts = appendImpacts(e.impacts[:0], e.found[:count])
	e.limits[level].include(impactLimit{count, len(e.impacts)})
}

func (e *postingsEncoder) appendPositionsSkip(dst []byte, from postingsMark) []byte {
	if e.field.Postings != segment.Positions {
		return dst
	}
	dst = append(binary.AppendUvarint(dst, uint64(e.term.posTail-from.pos)), byte(e.term.total%postingsBlock))
	if e.field.Offsets {
		dst = append(binary.AppendUvarint(dst, uint64(e.paySize-from.pay)), 0)
	}
	return dst
}

func appendPostingsShort(dst []byte, v uint32) []byte {
	if v < 1<<15 {
		return binary.LittleEndian.AppendUint16(dst, uint16(v))
	}
	return binary.AppendUvarint(binary.LittleEndian.AppendUint16(dst, uint16(v)|1<<15), uint64(v>>15))
}

// writeTail finishes a term that has less than a block of documents left.
func (e *postingsEncoder) writeTail() {
	p, piece := &e.unwritten, e.piece
	if len(e.group) > 0 {
		piece.doc = append(piece.doc, e.group...)
		e.group, e.groupImpacts = e.group[:0], impactTable{}
	}
	e.field.mark(p.Docs)
	e.term.docs += uint32(len(p.Docs))
	switch e.field.Postings {
	case segment.Docs:
		e.term.total = int64(e.term.docs)
	case segment.Freqs:
		for _, freq := range p.Freqs {
			e.term.total += int64(freq)
		}
	default:
		e.term.total += int64(len(p.Positions)) - e.term.total%postingsBlock
		if rest := e.writePositions(p.Positions, len(p.Positions)); e.field.Offsets {
			piece.pos = appendOffsetsTail(piece.pos, rest, e.offsets)
		} else {
			piece.pos = appendPostingsVints(piece.pos, rest)
		}
	}
	switch {
	case e.term.docs == 1:
		e.term.onlyDoc = p.Docs[0]
	case e.field.Postings == segment.Docs:
		piece.doc = appendDocsTail(piece.doc, p.Docs, e.blockEnd.doc)
	default:
		piece.doc = appendFreqsTail(piece.doc, p.Docs, p.Freqs, e.blockEnd.doc)
	}
}
