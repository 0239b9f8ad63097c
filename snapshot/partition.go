package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/segment"
)

// A block of records and its parsed form fit the cache of one core.
const (
	blockSize    = 128 << 10
	blockRecords = 1024
)

var (
	errRecordTooLarge = fmt.Errorf("the record is larger than %d MiB", MaxRecordBytes>>20)
	// errTooManyFields ends the reading early. Settling the mapping then fails, and names the field.
	errTooManyFields = errors.New("too many fields")
)

// firstPass says what the first pass is for.
type firstPass int

const (
	spooling       firstPass = iota // a local build
	checking                        // a dry run, which spools only the records that the settled mapping has yet to check
	scanning                        // a job's plan, which keeps no record, and parses only those that may change it
	routingAll                      // a job's mapper, which has no need to observe
	routingChecked                  // the same, but it trusts the scan with the records that have unmapped fields
)

// block is a stretch of the input, on its way from the reader through a worker to the spools.
type block struct {
	first   int64 // the ordinal of its first record
	input   int   // the number of its records' input
	sources []byte
	records []Record

	parsed     spoolPart
	shards     []*shard  // of each parsed record
	kept       spoolPart // parsed, in their shard's memory, if all have the same
	rejections []Rejection
	digest     digest
	overflowed bool   // an index has more fields than it may
	done       func() // ends the block's admission
}

// partition parses records on every worker, and spools each to its shard.
func (b *build) partition(ctx context.Context, records iter.Seq2[Record, error], spooler *spooler) error {
	parsers := make([]*recordParser, b.workers)
	blocks := sync.Pool{New: func() any {
		return &block{records: make([]Record, 0, blockRecords), parsed: spoolPart{batch: make(segment.Batch, 0, 2*blockSize)}}
	}}
	err := parallel.Stream(ctx, b.workers,
		func(ctx context.Context, submit func(*block) error) error {
			return b.cutBlocks(records, &blocks, func(blk *block) (err error) {
				if blk.done, err = b.admit(ctx, len(blk.sources)); err != nil {
					return err
				}
				return submit(blk)
			})
		},
		func(worker int, blk *block) {
			if parsers[worker] == nil {
				parsers[worker] = b.newRecordParser(worker)
			}
			if parsers[worker].parseBlock(blk); b.swells(len(blk.sources)) {
				parsers[worker] = nil
			}
		},
		func(blk *block) error {
			defer blk.done()
			if err := b.reject(blk.rejections); err != nil {
				return err
			}
			if blk.overflowed {
				return errTooManyFields
			}
			if spooler.add(blk); b.hashes {
				b.digest = chain(b.digest, blk.digest)
			}
			b.advance(Progress{Records: int64(len(blk.records))})
			if cap(blk.sources) <= blockSize {
				blocks.Put(blk)
			}
			return nil
		})
	spooler.flush()
	return err
}

// cutBlocks copies records into blocks.
func (b *build) cutBlocks(records iter.Seq2[Record, error], blocks *sync.Pool, submit func(*block) error) (err error) {
	var blk *block
	ordinal := b.firstOrdinal
	for record, readErr := range records {
		if err = readErr; err != nil {
			break
		}
		newInput := len(b.inputs) == 0 || record.Place.Input != b.inputs[len(b.inputs)-1]
		if newInput {
			b.inputs = append(b.inputs, record.Place.Input)
		}
		if blk != nil && (newInput || len(blk.records) == blockRecords || len(blk.sources)+len(record.Source) > blockSize) {
			if err := submit(blk); err != nil {
				return err
			}
			blk = nil
		}
		if blk == nil {
			blk = blocks.Get().(*block)
			blk.first, blk.input, blk.records, blk.sources = ordinal, b.firstInput+len(b.inputs)-1, blk.records[:0], blk.sources[:0]
			if size := max(len(record.Source), blockSize); size > cap(blk.sources) {
				blk.sources = make([]byte, 0, size)
			}
		}
		if record.Place == (Place{}) {
			record.Place.Line, record.Place.Offset = ordinal+1, ordinal
		}
		if record.Version != nil {
			record.Version = new(*record.Version)
		}
		start := len(blk.sources)
		blk.sources = append(blk.sources, record.Source...)
		record.Source = blk.sources[start:]
		blk.records = append(blk.records, record)
		ordinal++
	}
	if blk != nil {
		err = errors.Join(err, submit(blk))
	}
	return err
}

func (p *recordParser) parseBlock(blk *block) {
	blk.parsed.reset()
	blk.shards, blk.kept, blk.rejections = blk.shards[:0], spoolPart{}, nil
	if p.hashes {
		p.hashed = blk.hash(p.hashed)
	}
	oneShard := p.pass == spooling
	for i := range blk.records {
		record := &blk.records[i]
		s, err := p.parse(record, blk.input, blk.first+int64(i))
		switch {
		case err != nil:
			rejected := *record
			if rejected.Source = bytes.Clone(record.Source); p.generatedID {
				rejected.ID = string(p.note.id)
			}
			blk.rejections = append(blk.rejections, Rejection{rejected, err})
		case s != nil:
			p.encodedNote = p.note.append(p.encodedNote[:0])
			blk.parsed.batch = blk.parsed.batch.Append(&p.doc, p.encodedNote)
			blk.parsed.keys, blk.shards = append(blk.parsed.keys, p.note.key()), append(blk.shards, s)
			oneShard = oneShard && s == blk.shards[0]
		}
	}
	blk.overflowed = p.overflowed
	if oneShard && len(blk.parsed.batch) >= blockSize/8 {
		blk.kept = blk.shards[0].keep(blk.parsed)
	}
}
