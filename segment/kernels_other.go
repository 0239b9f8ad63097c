//go:build !amd64 || purego

package segment

import "github.com/shardsmith/shardsmith/analysis"

func splitNarrow(list []uint32, positionBits uint, base uint32, docs, freqs, positions []uint32) int {
	return splitOccurrences(list, positionBits, base, docs, freqs, positions)
}

func lookUp(slots []termSlot, text []byte, spans []analysis.Span, ids []uint32, missed *[lookupBatch]uint8) int {
	return lookUpPortable(slots, text, spans, ids, missed)
}
