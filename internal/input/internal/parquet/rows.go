package parquet

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	pq "github.com/parquet-go/parquet-go"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// Up to maxWorkers row groups are decoded at once. Each has aheadBytes of stored data, a page and
	// a dictionary of each column, and a few batches of about batchBytes.
	maxWorkers = 4
	aheadBytes = 16 << 20
	batchBytes = 256 << 10
)

// Batch is a run of rows.
type Batch struct {
	First int64 // the number of its first row in the file, from 0
	Rows  []Row
	Notes []string

	text []byte
}

// Row is a JSON object. If Err is set, a value in it is not what the file has, or fits no field.
type Row struct {
	JSON []byte
	Err  error
}

var batches = sync.Pool{New: func() any { return &Batch{text: make([]byte, 0, batchBytes+batchBytes/8)} }}

// Release lets the batch's memory be used again.
func (b *Batch) Release() {
	if cap(b.text) <= 4*batchBytes {
		batches.Put(b)
	}
}

// Read hands the rows of some of the file's groups to consume, in order, on another goroutine.
func (f *File) Read(ctx context.Context, groups []Group, consume func(*Batch) error) error {
	var buffers [maxWorkers][]byte
	return parallel.Ordered(ctx, min(maxWorkers, runtime.GOMAXPROCS(0)), len(groups), func(worker, task int, emit func(*Batch) error) error {
		group := &groups[task]
		if err := f.readGroup(group, &buffers[worker], emit); err != nil {
			return fmt.Errorf("in rows %d to %d: %w", group.FirstRow+1, group.FirstRow+group.Rows, err)
		}
		return nil
	}, consume)
}

func (f *File) readGroup(group *Group, buffer *[]byte, emit func(*Batch) error) (err error) {
	defer fault.Contain(&err, decoder)
	a := assembler{columns: make([]column, len(f.leaves)), hadNaN: make([]bool, len(f.leaves))}
	readers := f.chunkReaders(group, buffer)
	for i, chunk := range f.file.RowGroups()[group.index].ColumnChunks() {
		c := &a.columns[i]
		c.node, c.pages = f.leaves[i], chunk.(*pq.FileColumnChunk).PagesFrom(readers[i])
		defer func() { c.release(); _ = c.pages.Close() }()
	}
	for row := int64(0); row < group.Rows; {
		b := batches.Get().(*Batch)
		b.First, b.Rows, b.Notes, a.batch = group.FirstRow+row, b.Rows[:0], nil, b
		text := b.text[:0]
		for ; row < group.Rows && len(text) < batchBytes; row++ {
			start := len(text)
			a.fault, a.limit = nil, start+f.opts.MaxRowBytes
			if text = a.append(text, f.root); f.counter != nil && bytes.HasSuffix(text[start:], []byte("}")) {
				text = f.counter.addTo(text, group.FirstRow+row)
			}
			b.Rows = append(b.Rows, Row{text[start:len(text):len(text)], a.fault})
		}
		b.text = text
		for i := range a.columns {
			if c := &a.columns[i]; c.repetition() != 0 || row == group.Rows && c.more() {
				return c.blame(errRagged)
			}
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// chunkReaders returns a reader for each column. A small group takes one request, and the columns of
// a large one share the buffer by their sizes.
func (f *File) chunkReaders(group *Group, buffer *[]byte) []*readAhead {
	whole := group.chunks[0]
	for _, chunk := range group.chunks {
		whole = extent{min(whole.start, chunk.start), max(whole.end, chunk.end)}
	}
	size := int(min(whole.end-whole.start, f.ahead))
	*buffer = slices.Grow((*buffer)[:0], size)
	free := (*buffer)[:0:size]
	if whole.end-whole.start <= f.ahead {
		shared := &readAhead{stored: f.stored, end: whole.end, buf: free}
		fault.Check(shared.fill(whole.start))
		return slices.Repeat([]*readAhead{shared}, len(group.chunks))
	}
	readers := make([]*readAhead, len(group.chunks))
	for i, chunk := range group.chunks {
		// Half is shared evenly, so that small columns need few requests too.
		share := (1/float64(len(readers)) + float64(chunk.end-chunk.start)/float64(max(1, group.Bytes))) / 2
		n := min(int(share*float64(size)), cap(free))
		readers[i], free = &readAhead{stored: f.stored, end: chunk.end, buf: free[:0:n]}, free[n:n]
	}
	return readers
}
