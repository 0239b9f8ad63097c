//go:build !purego

package segment

import (
	"golang.org/x/sys/cpu"

	"github.com/shardsmith/shardsmith/analysis"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// setLanes lists, for each mask of eight lanes, those that it has.
//
//nolint:unused // the linter reads no assembly
var setLanes = func() (table [256][8]byte) {
	for mask := range table {
		n := 0
		for lane := range byte(8) {
			table[mask][n] = lane
			n += mask >> lane & 1
		}
	}
	return table
}()

// splitNarrow is splitOccurrences, given vectorSlack more room than that needs.
func splitNarrow(list []uint32, positionBits uint, base uint32, docs, freqs, positions []uint32) int {
	if !hasAVX2 || len(list) == 0 {
		return splitOccurrences(list, positionBits, base, docs, freqs, positions)
	}
	return splitAVX2(&list[0], len(list), positionBits, base, &docs[0], &freqs[0], &positions[0])
}

//go:noescape
func splitAVX2(list *uint32, n int, positionBits uint, base uint32, docs, freqs, positions *uint32) int

// lookUp is lookUpPortable, for at least one span.
func lookUp(slots []termSlot, text []byte, spans []analysis.Span, ids []uint32, missed *[lookupBatch]uint8) int {
	if !hasAVX2 || len(text) < 12 {
		return lookUpPortable(slots, text, spans, ids, missed)
	}
	return lookUpBMI2(&slots[0], len(slots)-1, &text[0], len(text)-12, &spans[0], len(spans), &ids[:len(spans)][0], missed)
}

//go:noescape
func lookUpBMI2(slots *termSlot, mask int, text *byte, lastStart int, spans *analysis.Span, n int, ids *uint32, missed *[lookupBatch]uint8) int
