package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/input/internal/parquet"
)

// source is one input. A file can be opened again and again, a pipe only once unless it is spooled.
type source struct {
	path     string // as the user wrote it
	location string // absolute
	name     string // the last depth segments of location; generated ids depend on it
	depth    int
	size     int64
	modified time.Time
	pipe     bool
	stdin    io.Reader
	members  []member     // that its folders give
	declared *declaration // its columns, if it is a table without a header
	span     Span         // of it that is read

	format format   // known once it has been opened
	plain  bool     // its text is its stored bytes, after the mark
	mark   int64    // the length of its byte-order mark
	hits   bool     // it holds search hits; known only once it is cut
	table  *table   // if it is one, once its columns are typed
	groups []Span   // if it is Parquet
	notes  []string // on its columns
	spool  *os.File // the text of a pipe that holds a table

	text    *window // while it is open
	parquet *parquet.File
	file    io.Closer
	ctx     context.Context
	stop    context.CancelFunc // ends the goroutines that feed text
}

func (s *source) isTable() bool { return s.format == formatCSV || s.format == formatTSV }

func (s *source) hasLines() bool { return s.span.Start == 0 || s.span.Line > 0 }

// open returns the source's text, which stays the same until release, and detects its format.
// Parquet has no text. It adds the bytes that it reads, as they are stored, to count.
func (s *source) open(ctx context.Context, opts *settings, count *atomic.Int64) (*window, error) {
	if s.text != nil {
		return s.text, nil
	}
	s.ctx, s.stop = context.WithCancel(ctx)
	if s.format == formatParquet || s.format == formatUnknown && s.isNamedParquet(opts) {
		s.format = formatParquet
		return nil, s.openParquet(s.ctx, opts, count)
	}
	text, err := s.stream(s.ctx, opts, count)
	if errors.Is(err, errParquet) && s.plain && !s.pipe && opts.format == formatUnknown {
		s.release()
		s.format = formatParquet
		return s.open(ctx, opts, count)
	} else if err != nil {
		return nil, err
	}
	s.text = newWindow(s.ctx, s.name, text, opts.maxRecord)
	s.text.place.Offset, s.text.place.Line = s.span.Start, max(1, s.span.Line)
	if s.format == formatUnknown {
		if s.format, err = detect(s.text, s.declared != nil, opts); s.isTable() && s.declared != nil {
			s.table = s.declare(wholeLines(s.text), opts)
		}
	}
	return s.text, err
}

func (s *source) stream(ctx context.Context, opts *settings, count *atomic.Int64) (_ io.Reader, err error) {
	if s.spool != nil {
		_, err := s.spool.Seek(0, io.SeekStart)
		return s.spool, err
	}
	stored := s.stdin
	if stored == nil {
		from := s.span.Start
		if from > 0 {
			from += s.mark
		}
		file, err := openAt(ctx, s.path, from)
		if err != nil {
			return nil, err
		}
		if s.file, stored = file, file; from > 0 {
			return countingReader{stored, count}, nil
		}
	}
	d := opts.decoder
	if s.pipe { // It may stay open while files are read, and nobody can wait for a read of it to end.
		stored, d = readAhead(ctx, new(sync.WaitGroup), stored), new(decoder)
	}
	text, err := d.decode(ctx, countingReader{stored, count}, opts.encoding)
	s.plain, s.mark = text.plain, text.mark
	return text.Reader, err
}

// spoolTo moves the text of an open pipe to a temporary file, from which open then reads.
func (s *source) spoolTo(dir string) (err error) {
	defer s.release()
	if s.spool, err = os.CreateTemp(dir, "shardsmith-input-*"); err != nil {
		return fmt.Errorf("keeping the table for its second reading: %w", err)
	}
	_ = os.Remove(s.spool.Name()) // Where open files can be removed, a kill leaves nothing behind.
	for s.text.has(1) {
		n, err := s.spool.Write(s.text.data)
		if err != nil {
			return fmt.Errorf("keeping the table for its second reading: %w", err)
		}
		s.text.advance(n, 0)
	}
	return s.text.failure()
}

// unopened returns a file's source for another reader.
func (s *source) unopened() *source {
	twin := *s
	twin.notes, twin.text, twin.parquet, twin.file, twin.ctx, twin.stop = nil, nil, nil, nil, nil, nil
	return &twin
}

// release undoes open.
func (s *source) release() {
	if s.stop != nil {
		s.stop()
	}
	if s.file != nil {
		_ = s.file.Close() // It was only read.
	}
	s.text, s.parquet, s.file, s.ctx, s.stop = nil, nil, nil, nil, nil
}

// close releases the source for good.
func (s *source) close() {
	s.release()
	if s.spool != nil {
		_ = s.spool.Close()
		_ = os.Remove(s.spool.Name())
		s.spool = nil
	}
}

// blame makes err name the source, unless it does.
func (s *source) blame(err error) error {
	if e, placed := errors.AsType[*placeError](err); placed {
		if !s.hasLines() {
			e.place.Line = 0
		}
		return err
	}
	return fmt.Errorf("%s: %w", s.path, withoutPath(err))
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count.Add(int64(n))
	return n, err
}
