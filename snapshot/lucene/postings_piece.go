package lucene

import (
	"encoding/binary"
	"sync"
	"unsafe"

	"github.com/shardsmith/shardsmith/segment"
)

// postingsPieceBytes is the size at which a worker hands its output on.
const postingsPieceBytes = 256 << 10

// postingsPiece is a stretch of the postings files, and the terms whose postings end in it.
type postingsPiece struct {
	field         *postingsField
	endsField     bool
	doc, pos, pay []byte
	text          []byte // the terms, back to back
	terms         []pieceTerm
}

// pieceTerm counts its offsets from the start of its piece. They are negative if it began earlier.
type pieceTerm struct {
	termPostings
	length int
}

const pieceTermBytes = int(unsafe.Sizeof(pieceTerm{}))

var postingsPieces = sync.Pool{New: func() any {
	const room = postingsPieceBytes * 9 / 8
	return &postingsPiece{
		doc: make([]byte, 0, room), pos: make([]byte, 0, room),
		text: make([]byte, 0, room/8), terms: make([]pieceTerm, 0, room/pieceTermBytes),
	}
}}

func newPostingsPiece(f *postingsField) *postingsPiece {
	p := postingsPieces.Get().(*postingsPiece)
	p.field = f
	return p
}

func (p *postingsPiece) size() int {
	return len(p.doc) + len(p.pos) + len(p.pay) + len(p.text) + len(p.terms)*pieceTermBytes
}

func (p *postingsPiece) recycle() {
	*p = postingsPiece{doc: p.doc[:0], pos: p.pos[:0], pay: p.pay[:0], text: p.text[:0], terms: p.terms[:0]}
	postingsPieces.Put(p)
}

// termPostings is what the dictionary records about a term.
type termPostings struct {
	docs    uint32
	onlyDoc uint32 // the document, if there is just one; the .doc file then has nothing
	total   int64  // the number of occurrences

	docStart, posStart, payStart int64
	posTail                      int64 // the size of the term's whole blocks of positions
}

// appendPointers appends where the term's postings are, relative to those of the term before it in
// its block of the dictionary. For the first, prev is zero.
//
//	vlong  docStart's increase << 1, then onlyDoc as a vint if there is one; or, if both
//	       terms have only one document, the zigzag difference between those << 1 | 1
//	vlong  posStart's increase, if the field has positions
//	vlong  payStart's increase, if it has offsets
//	vlong  posTail, if the term has more than a block of positions
func (t *termPostings) appendPointers(dst []byte, prev *termPostings, f *segment.Field) []byte {
	if t.docs == 1 && prev.docs == 1 && t.docStart == prev.docStart {
		step := int64(t.onlyDoc) - int64(prev.onlyDoc)
		dst = binary.AppendUvarint(dst, uint64(step<<1^step>>63)<<1|1)
	} else {
		dst = binary.AppendUvarint(dst, uint64(t.docStart-prev.docStart)<<1)
		if t.docs == 1 {
			dst = binary.AppendUvarint(dst, uint64(t.onlyDoc))
		}
	}
	if f.Postings == segment.Positions {
		dst = binary.AppendUvarint(dst, uint64(t.posStart-prev.posStart))
		if f.Offsets {
			dst = binary.AppendUvarint(dst, uint64(t.payStart-prev.payStart))
		}
		if t.total > postingsBlock {
			dst = binary.AppendUvarint(dst, uint64(t.posTail))
		}
	}
	return dst
}
