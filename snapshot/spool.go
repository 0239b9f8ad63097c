package snapshot

import (
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// shard is one shard of a build: first its spool, and in the end its receipt.
type shard struct {
	index  *index
	number int
	// Keys and runs have their own memory, because they are done with sooner.
	mem, keyMem, runMem *scratch.Arena

	spool         []spoolPart // in input order
	size, records int         // of the spool
	waiting       spoolPart   // what comes after that
	sorted        []spoolPart // takes over the spool's entries, if an index sort moves them

	superseded int64
	rejected   int // by the second pass
	receipt    repository.Receipt
}

// spoolPart is some records of a shard: an entry and a key for each.
type spoolPart struct {
	batch segment.Batch
	keys  []key
	first int // the number in the shard of its first record
	// numbers has that of each record, in a part of a sorted spool. That has no keys.
	numbers []uint32
}

func (p *spoolPart) number(entry int) int {
	if p.numbers != nil {
		return int(p.numbers[entry])
	}
	return p.first + entry
}

func sizeOf(spool []spoolPart) (bytes int) {
	for _, part := range spool {
		bytes += len(part.batch)
	}
	return bytes
}

// keep copies a part into the shard's memory.
func (s *shard) keep(part spoolPart) spoolPart {
	return spoolPart{batch: scratch.Keep(s.mem, part.batch), keys: scratch.Keep(s.keyMem, part.keys)}
}

// push appends a kept part to the spool.
func (s *shard) push(kept spoolPart) {
	kept.first = s.records
	s.spool, s.size, s.records = append(s.spool, kept), s.size+len(kept.batch), s.records+len(kept.keys)
}

func (p *spoolPart) reset() { p.batch, p.keys = p.batch[:0], p.keys[:0] }
