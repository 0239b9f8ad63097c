package input

import (
	"runtime"

	"github.com/shardsmith/shardsmith/snapshot"
)

const (
	// A table is converted in blocks of about blockBytes, several at a time, unless a row makes one
	// larger than maxBlockBytes.
	blockBytes    = 64 << 10
	maxBlockBytes = 1 << 20
	maxBlocks     = 8
)

// markBlock notes the place of a row as the start of a block, if the last block is large enough.
func (t *table) markBlock(row snapshot.Place, size int64) {
	if n := len(t.blocks); n == 0 || row.Offset-t.blocks[n-1].offset >= size {
		t.blocks = append(t.blocks, rowStart{row.Offset, row.Line})
	}
}

type rowStart struct{ offset, line int64 }

// block is a run of whole rows on its way through a goroutine.
type block struct {
	text    []byte
	objects []byte
	records []snapshot.Record
	done    chan struct{}
}

// blockConverter converts the blocks that the first reading marked in parallel, and what lies
// outside of them row by row.
type blockConverter struct {
	serial  *rowConverter
	starts  []rowStart // of the blocks not yet begun, and the end of the last
	running []*block   // oldest first
	current *block
	taken   int // of current's records
}

func (s *blockConverter) next(rec *snapshot.Record) error {
	for s.current == nil || s.taken == len(s.current.records) {
		spare := s.current
		for len(s.running) < min(maxBlocks, 2*runtime.GOMAXPROCS(0)) && s.begin(spare) {
			spare = nil
		}
		if len(s.running) == 0 {
			return s.serial.next(rec)
		}
		s.current, s.taken = s.running[0], 0
		s.running = append(s.running[:0], s.running[1:]...)
		<-s.current.done
	}
	*rec = s.current.records[s.taken]
	s.taken++
	return nil
}

// begin starts to convert the block that the text is at, if any, in b's buffers unless b is nil.
func (s *blockConverter) begin(b *block) bool {
	text := s.serial.rows.text
	for len(s.starts) > 0 && s.starts[0].offset <= text.place.Offset {
		s.starts = s.starts[1:]
	}
	if len(s.starts) == 0 || text.overlong {
		return false
	}
	end := s.starts[0]
	size := end.offset - text.place.Offset
	if size > maxBlockBytes || !text.has(int(size)) {
		return false
	}
	if b == nil {
		b = &block{done: make(chan struct{}, 1)}
	}
	b.text = append(b.text[:0], text.data[:size]...)
	part := sample(b.text)
	part.place, part.limit = text.place, text.limit
	text.advance(int(size), int(end.line-text.place.Line))
	s.running = append(s.running, b)
	go b.convert(s.serial.rows.table.converter(part, s.serial.keys))
	return true
}

func (b *block) convert(rows *rowConverter) {
	b.records, b.objects = b.records[:0], b.objects[:0]
	for rec := new(snapshot.Record); rows.next(rec) == nil; {
		start := len(b.objects)
		b.objects = append(b.objects, rec.Source...)
		rec.Source = b.objects[start:]
		b.records = append(b.records, *rec)
	}
	b.done <- struct{}{}
}
