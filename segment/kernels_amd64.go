//go:build !purego

package segment

import (
	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/simd"
)

// splitNarrow is splitOccurrences, given vectorSlack more room than that needs.
func splitNarrow(list []uint32, positionBits uint, base uint32, docs, freqs, positions []uint32) int {
	if !simd.Enabled || len(list) == 0 {
		return splitOccurrences(list, positionBits, base, docs, freqs, positions)
	}
	return splitAVX2(&list[0], len(list), positionBits, base, &docs[0], &freqs[0], &positions[0])
}

//go:noescape
func splitAVX2(list *uint32, n int, positionBits uint, base uint32, docs, freqs, positions *uint32) int

// lookUp is lookUpPortable, for at least one span.
func lookUp(slots []termSlot, text []byte, spans []analysis.Span, ids []uint32, missed *[lookupBatch]uint8) int {
	if !simd.Enabled || len(text) < 12 {
		return lookUpPortable(slots, text, spans, ids, missed)
	}
	return lookUpBMI2(&slots[0], len(slots)-1, &text[0], len(text)-12, &spans[0], len(spans), &ids[:len(spans)][0], missed)
}

//go:noescape
func lookUpBMI2(slots *termSlot, mask int, text *byte, lastStart int, spans *analysis.Span, n int, ids *uint32, missed *[lookupBatch]uint8) int
