package input

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/input/internal/parquet"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot"
)

var errParquet = errors.New("a Parquet file is read only as a file, not compressed again, and with no other --format")

// isNamedParquet reports whether the options or its name call the source Parquet.
func (s *source) isNamedParquet(opts *settings) bool {
	_, ext := splitExtension(s.name)
	// Hive leaves files of no bytes for its empty buckets.
	return opts.format == formatParquet && (s.size > 0 || s.pipe) || opts.format == formatUnknown && ext == ".parquet"
}

func (s *source) openParquet(ctx context.Context, opts *settings, count *atomic.Int64) error {
	stored, err := s.openRandom(ctx)
	if err != nil {
		return err
	}
	s.parquet, err = parquet.Open(countingReaderAt{stored, count}, s.size, parquet.Options{BinaryIsText: opts.binaryIsText, MaxRowBytes: opts.maxRecord})
	if err != nil {
		return err
	}
	s.groups, s.notes = s.groups[:0], s.parquet.Notes
	for _, group := range s.parquet.Groups {
		s.groups = append(s.groups, Span{Start: group.FirstRow, Line: group.FirstRow + 1, Bytes: group.Bytes})
	}
	return nil
}

// joinGroups makes spans of at least size bytes from a Parquet file's row groups.
func joinGroups(groups []Span, size int64) []Span {
	spans := []Span{{Line: 1}}
	for _, group := range groups {
		if last := &spans[len(spans)-1]; last.Bytes < size {
			last.Bytes += group.Bytes
		} else {
			last.End = group.Start
			spans = append(spans, group)
		}
	}
	return spans
}

// parquetSplitter yields the rows of a Parquet file. A row's number stands for its line and its offset.
type parquetSplitter struct {
	name    string
	note    func(file, note string)
	batches chan *parquet.Batch
	err     error // once batches is closed
	current *parquet.Batch
	taken   int
}

// parquetRows decodes the open source's span ahead, until the source is released.
func (r *Reader) parquetRows(src *source) *parquetSplitter {
	s := &parquetSplitter{name: src.name, note: r.noteOnce, batches: make(chan *parquet.Batch)}
	ctx, file := src.ctx, src.parquet
	groups := slices.DeleteFunc(file.Groups, func(g parquet.Group) bool { return g.FirstRow < src.span.Start || g.FirstRow >= src.span.end() })
	go func() {
		defer close(s.batches)
		s.err = file.Read(ctx, groups, func(b *parquet.Batch) error { return parallel.Send(ctx, s.batches, b) })
	}()
	return s
}

func (s *parquetSplitter) next(rec *snapshot.Record) error {
	for s.current == nil || s.taken == len(s.current.Rows) {
		if s.current != nil {
			s.current.Release()
		}
		if s.current, s.taken = <-s.batches, 0; s.current == nil {
			return cmp.Or(s.err, io.EOF)
		}
		for _, note := range s.current.Notes {
			s.note(s.name, note)
		}
	}
	row, number := s.current.Rows[s.taken], s.current.First+int64(s.taken)
	rec.Source, rec.Err, rec.Place = row.JSON, row.Err, snapshot.Place{Input: s.name, Line: number + 1, Offset: number}
	s.taken++
	return nil
}

// noteOnce tells a note of the first file to which it applies.
func (r *Reader) noteOnce(file, note string) {
	if !r.noted[note] {
		r.noted[note] = true
		r.Note(file + ": " + note)
	}
}

type countingReaderAt struct {
	io.ReaderAt
	count *atomic.Int64
}

func (c countingReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, offset)
	c.count.Add(int64(n))
	return n, err
}
