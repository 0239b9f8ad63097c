// Package parquet answers: which JSON objects are the rows of a Parquet file?
//
// parquet-go decodes the footer and the pages. Rows are put together here, from each page's levels and
// values straight into JSON, since the library's rows cost a copy of every value and know no legacy lists.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// footerBytes is read at once from the end of a file, in the hope that it holds the footer.
const footerBytes = 64 << 10

// decoder names what damage can make panic.
const decoder = "the Parquet data is damaged: its decoder"

// Options say how values are read.
type Options struct {
	BinaryIsText bool // bytes without a logical type are strings, not base64
	MaxRowBytes  int
}

// File is a Parquet file whose footer has been read.
type File struct {
	Groups []Group
	Notes  []string // what users should know of its columns

	opts    Options
	ahead   int64 // bytes of a row group that are buffered
	stored  io.ReaderAt
	file    *pq.File
	root    *node
	leaves  []*node
	counter *counter // or nil
}

// Group is a row group.
type Group struct {
	FirstRow, Rows int64
	Bytes          int64 // as it is stored

	index  int
	chunks []extent
}

type extent struct{ start, end int64 }

// Open reads a file's footer, and refuses what cannot be read.
func Open(stored io.ReaderAt, size int64, opts Options) (_ *File, err error) {
	defer fault.Contain(&err, decoder)
	f := &File{opts: opts, ahead: aheadBytes, stored: stored}
	tail := &readAhead{stored: stored, end: size, buf: make([]byte, 0, footerBytes)}
	if err := checkMagic(tail, size); err != nil {
		return nil, err
	}
	f.file, err = pq.OpenFile(tail, size, pq.SkipMagicBytes(true), pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("the Parquet footer cannot be read: %w", err)
	}
	meta := f.file.Metadata()
	schema := schemaReader{File: f, elements: meta.Schema, julian: isJulian(f.file)}
	f.root = schema.root()
	var row int64
	for i, rows := range meta.RowGroups {
		group := Group{FirstRow: row, Rows: rows.NumRows, index: i}
		if row += rows.NumRows; row < group.FirstRow || rows.NumRows > 0 && len(f.leaves) == 0 {
			return nil, fmt.Errorf("row group %d has %d rows and %d columns", i+1, rows.NumRows, len(f.leaves))
		}
		if rows.NumRows == 0 {
			continue
		}
		for c := range rows.Columns {
			chunk, err := locate(&rows.Columns[c], size)
			if err != nil {
				return nil, f.leaves[c].blame(err)
			}
			group.chunks, group.Bytes = append(group.chunks, chunk), group.Bytes+chunk.end-chunk.start
		}
		f.Groups = append(f.Groups, group)
	}
	if row != meta.NumRows && meta.NumRows != 0 { // Some old writers leave it out.
		return nil, fmt.Errorf("the Parquet footer counts %d rows, but its row groups have %d", meta.NumRows, row)
	}
	f.counter = f.readCounter(row)
	return f, nil
}

func checkMagic(tail *readAhead, size int64) error {
	var magic [4]byte
	if size >= 3*int64(len(magic)) {
		if err := tail.fill(max(0, size-footerBytes)); err != nil {
			return err
		}
		copy(magic[:], tail.buf[len(tail.buf)-len(magic):])
	}
	switch string(magic[:]) {
	case "PAR1":
		return nil
	case "PARE":
		return errors.New("encrypted Parquet is not supported")
	}
	return errors.New("the file does not end as Parquet does: it is truncated, still being written, compressed as a whole, or of another format")
}

func locate(chunk *format.ColumnChunk, size int64) (extent, error) {
	meta := &chunk.MetaData
	start := meta.DataPageOffset
	if meta.DictionaryPageOffset > 0 && meta.DictionaryPageOffset < start {
		start = meta.DictionaryPageOffset
	}
	switch {
	case chunk.FilePath != "":
		return extent{}, errors.New("its values are in another file, as in a _metadata summary: name the files of data")
	case meta.Codec == format.LZO:
		return extent{}, errors.New("LZO compression is not supported")
	case start < 0 || meta.TotalCompressedSize < 0 || meta.TotalCompressedSize > size-start:
		return extent{}, errors.New("its values lie outside of the file")
	}
	return extent{start, start + meta.TotalCompressedSize}, nil
}

// isJulian reports whether the writer says that it counted old days in the Julian calendar.
func isJulian(f *pq.File) bool {
	version, _ := f.Lookup("org.apache.spark.version")
	_, legacy := f.Lookup("org.apache.spark.legacyDateTime")
	return legacy || strings.HasPrefix(version, "2.")
}

// readAhead reads a stretch of a file in large requests.
type readAhead struct {
	stored     io.ReaderAt
	start, end int64 // of buf, and of the stretch
	buf        []byte
}

func (r *readAhead) fill(offset int64) error {
	r.start, r.buf = offset, r.buf[:min(int64(cap(r.buf)), r.end-offset)]
	n, err := r.stored.ReadAt(r.buf, offset)
	if n == len(r.buf) {
		return nil
	}
	if r.buf = r.buf[:0]; errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	end := offset + int64(len(p))
	if offset < r.start || end > r.start+int64(len(r.buf)) {
		if len(p) > cap(r.buf) || end > r.end {
			return r.stored.ReadAt(p, offset)
		}
		if err := r.fill(offset); err != nil {
			return 0, err
		}
	}
	return copy(p, r.buf[offset-r.start:]), nil
}
