package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

// Split is a stretch of one input, with all that was decided from the whole input. It survives
// encoding/json, so that another process can read it with [OpenSplits].
type Split struct {
	Input    string    `json:"input"`             // as in the Place of its records
	Location string    `json:"location"`          // the file's absolute path or URL
	Size     int64     `json:"size"`              // of the whole file
	Modified time.Time `json:"modified,omitzero"` // of the file, if its store tells
	Span
	Reading decisions `json:"reading"`
}

// Span holds the records of an input whose Place.Offset is at least Start and less than End.
type Span struct {
	Start int64 `json:"start,omitempty"`
	End   int64 `json:"end,omitempty"`  // 0 for the end of the input
	Line  int64 `json:"line,omitempty"` // at Start. If it is unknown, it is 0, here and in the records.
	Bytes int64 `json:"bytes"`          // as they are stored
}

func (s Span) end() int64 { return cmp.Or(s.End, math.MaxInt64) }

// decisions say how an input is read.
type decisions struct {
	Format   format      `json:"format"`
	Encoding string      `json:"encoding,omitempty"`
	Mark     int64       `json:"mark,omitempty"` // the length of the byte-order mark
	Hits     bool        `json:"hits,omitempty"` // known only if the input was cut
	Binary   string      `json:"binary,omitempty"`
	Members  []member    `json:"members,omitempty"`
	Table    *typedTable `json:"table,omitempty"`
}

// Splits cuts the inputs into splits of about size stored bytes, in input order. Together they have
// exactly the records that [Reader.Records] has, which may still be called afterwards. It reads all
// tables, to type their columns, and of other files only a little at each cut. What is compressed,
// not UTF-8, or JSON without lines of whole objects stays in one piece. Pipes are refused.
func (r *Reader) Splits(ctx context.Context, size int64) ([]Split, error) {
	if size < 1 {
		return nil, errors.New("the size of a split must be at least 1")
	}
	for _, src := range r.sources {
		if src.pipe {
			return nil, src.blame(errors.New("a pipe cannot be shared among tasks: save it as a file"))
		}
	}
	if err := r.typeTables(ctx); err != nil {
		return nil, err
	}
	var splits []Split
	for _, src := range r.sources {
		spans, err := r.cut(ctx, src, size)
		if err != nil {
			return nil, src.blame(err)
		}
		reading := decisions{Format: src.format, Encoding: r.Encoding, Binary: r.Binary, Members: src.members, Mark: src.mark, Hits: src.hits, Table: src.table.typed()}
		for _, span := range spans {
			splits = append(splits, Split{
				Input: src.name, Location: src.location, Size: src.size, Modified: src.modified, Span: span, Reading: reading,
			})
		}
	}
	return splits, nil
}

// OpenSplits returns a reader of the records of splits. Of opts only Note counts, and Fields, which
// has to be the mapping with which the splits were made.
// A file whose size has changed since is an error.
func OpenSplits(ctx context.Context, splits []Split, opts Options) (*Reader, error) {
	opts = Options{Fields: opts.Fields, Note: opts.Note}
	if len(splits) > 0 {
		opts.Encoding, opts.Binary = splits[0].Reading.Encoding, splits[0].Reading.Binary
	}
	settings, err := opts.parse()
	if err != nil {
		return nil, err
	}
	r := &Reader{settings: settings, tablesTyped: true, noted: map[string]bool{}}
	for _, split := range splits {
		src, err := r.sourceOf(ctx, split)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", split.Location, withoutPath(err))
		}
		r.sources, r.total = append(r.sources, src), r.total+split.Bytes
	}
	return r, nil
}

func (r *Reader) sourceOf(ctx context.Context, split Split) (*source, error) {
	reading := split.Reading
	table, err := reading.Table.restore(r.Fields)
	src := &source{
		name: split.Input, path: split.Location, size: split.Size, span: split.Span, members: reading.Members,
		format: reading.Format, mark: reading.Mark, hits: reading.Hits, table: table,
	}
	if err != nil || src.format <= formatJSON || src.format >= formatCount || src.isTable() != (src.table != nil) || reading.Encoding != r.Encoding {
		return nil, errors.New("the split is damaged, or comes from another plan")
	}
	file, err := stat(ctx, src.path)
	if err != nil {
		return nil, err
	}
	if file.Size != split.Size {
		return nil, fmt.Errorf("the file has changed since it was cut into splits: it had %d bytes, and has %d", split.Size, file.Size)
	}
	return src, nil
}
