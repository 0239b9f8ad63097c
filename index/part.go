package index

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// part is a segment with the deletes of one point in time. It does not change once a reader has it.
type part struct {
	*sealed
	// live has the roots that are not deleted, or is nil if all documents are such. Parts share the windows that are equal.
	live                []*window.Bits
	deadRoots, deadDocs int
	deletesFile         string // if a commit has written one; guarded by committing
}

func wholePart(s *sealed) *part { return &part{sealed: s, live: s.roots} }

func (p *part) isLive(root int) bool { return p.live == nil || has(p.live, root) }

var fullWindow = func() *window.Bits {
	b := new(window.Bits)
	b.AddRange(0, window.Size)
	return b
}()

// window returns a window of live. It is read-only.
func (p *part) window(w int) *window.Bits {
	if p.live != nil {
		return p.live[w]
	}
	docs := window.SpanOf(w, p.Docs()).Len()
	if docs == window.Size {
		return fullWindow
	}
	b := new(window.Bits)
	b.AddRange(0, docs)
	return b
}

// without returns the part without some of its live roots. It copies only the windows that change.
func (p *part) without(roots []int) *part {
	if len(roots) == 0 {
		return p
	}
	next := &part{sealed: p.sealed, live: slices.Clone(p.live), deadRoots: p.deadRoots + len(roots), deadDocs: p.deadDocs}
	if p.live == nil {
		next.live = make([]*window.Bits, window.Count(p.Docs()))
		for w := range next.live {
			next.live[w] = p.window(w)
		}
	}
	for _, root := range roots {
		w := root / window.Size
		if shared := next.live[w]; shared == fullWindow || p.live != nil && shared == p.live[w] {
			next.live[w] = new(*shared)
		}
		next.live[w][root%window.Size/64] &^= 1 << (root % 64)
		next.deadDocs += root + 1 - p.firstNested(root)
	}
	return next
}

// deadSince yields in order the roots that were live in an earlier part of the same segment, and are not in this.
func (p *part) deadSince(earlier *part) iter.Seq[int] {
	return func(yield func(int) bool) {
		for w := 0; p.deadRoots > earlier.deadRoots && w < len(p.live); w++ {
			was, is := earlier.window(w), p.live[w]
			for i := range (window.SpanOf(w, p.Docs()).Len() + 63) / 64 {
				for word := was[i] &^ is[i]; word != 0; word &= word - 1 {
					if !yield(w*window.Size + i*64 + bits.TrailingZeros64(word)) {
						return
					}
				}
			}
		}
	}
}

func (p *part) dead() iter.Seq[int] { return p.deadSince(wholePart(p.sealed)) }

// joined returns the live documents of parts as one segment, and the set of those that it leaves out.
func joined(parts []*part, schema segment.Schema, mem *segment.Arena) (segment.Source, segment.DocSet) {
	sources, docs := make([]segment.Source, len(parts)), 0
	for i, p := range parts {
		sources[i], docs = p.Source(schema), docs+p.Docs()
	}
	dropped, base := segment.NewDocSet(docs, mem), 0
	for _, p := range parts {
		for root := range p.dead() {
			for doc := p.firstNested(root); doc <= root; doc++ {
				dropped.Add(base + doc)
			}
		}
		base += p.Docs()
	}
	return segment.Merge(sources, dropped, mem), dropped
}

// A file of deletes has a uvarint for each deleted root, in order: how many documents lie between it and the one before.
var deletesFormat = vfs.Format{Magic: "SDEL", Version: 1}

func (p *part) encodeDeletes() []byte {
	content, next := make([]byte, 0, p.deadRoots+8), 0
	for root := range p.dead() {
		content, next = binary.AppendUvarint(content, uint64(root-next)), root+1
	}
	return deletesFormat.Encode(content)
}

// withDeletes returns a whole part without the roots that a file names.
func (p *part) withDeletes(content []byte) (_ *part, ok bool) {
	var roots []int
	for next := 0; len(content) > 0; next++ {
		gap, size := binary.Uvarint(content)
		if size <= 0 || gap >= uint64(p.Docs()-next) || !p.isLive(next+int(gap)) {
			return nil, false
		}
		next, content = next+int(gap), content[size:]
		roots = append(roots, next)
	}
	return p.without(roots), true
}
