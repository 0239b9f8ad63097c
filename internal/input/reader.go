// Package input answers: how do users' files become records?
//
// It lists files and folders, undoes compression and text encodings, tells NDJSON, JSON arrays,
// bulk requests, CSV and Parquet apart, and cuts them into records. JSON is only split: checking it is left
// to the builder's many workers. Tables are read twice, first to type their columns.
package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/snapshot"
)

// Reader reads the records of several inputs, one input after another.
type Reader struct {
	settings
	sources     []*source
	total       int64
	done        atomic.Int64
	tablesTyped bool
	noted       map[string]bool
}

// splitter cuts one input into records.
type splitter interface {
	// next sets the zeroed rec to the next record, or returns io.EOF.
	next(rec *snapshot.Record) error
}

// Open lists the inputs and checks that every file can be read. A path is a file, a pipe, "-" for
// Options.Stdin, a URL, or a folder, which stands for the files below it in sorted order, without those
// whose names start with "_" or "." or end with ".rejects.ndjson", and without Options.Exclude.
func Open(ctx context.Context, paths []string, opts Options) (*Reader, error) {
	settings, err := opts.parse()
	if err != nil {
		return nil, err
	}
	r := &Reader{settings: settings, noted: map[string]bool{}}
	if r.sources, err = list(ctx, paths, &r.settings); err != nil {
		return nil, err
	}
	if err := r.checkFiles(ctx); err != nil {
		return nil, err
	}
	for _, src := range r.sources {
		if r.total += src.size; src.needsSurvey() {
			r.total += src.size
		}
	}
	if r.HasPipe() {
		r.total = 0
	}
	return r, nil
}

// HasPipe reports whether some input can be read only once.
func (r *Reader) HasPipe() bool {
	return slices.ContainsFunc(r.sources, func(src *source) bool { return src.pipe })
}

// Again returns all records from the start, without notes, while [Reader.Records] is under way. No input may be a pipe.
func (r *Reader) Again(ctx context.Context) iter.Seq2[snapshot.Record, error] {
	twin := &Reader{settings: r.settings, tablesTyped: r.tablesTyped, noted: map[string]bool{}}
	twin.Note, twin.decoder = func(string) {}, new(decoder)
	for _, src := range r.sources {
		twin.sources = append(twin.sources, src.unopened())
	}
	return twin.Records(ctx)
}

// maxRequests is how many remote files are checked at once.
const maxRequests = 16

// checkFiles finds the format of each file.
func (r *Reader) checkFiles(ctx context.Context) error {
	faults := make([]error, len(r.sources))
	check := func(i int, opts settings) {
		src := r.sources[i]
		defer src.release()
		if _, err := src.open(ctx, &opts, new(atomic.Int64)); err != nil {
			faults[i] = src.blame(err)
		}
	}
	var remote errgroup.Group
	remote.SetLimit(maxRequests)
	for i, src := range r.sources {
		switch opts := r.settings; {
		case src.pipe || ctx.Err() != nil:
		case location.IsURL(src.path):
			opts.decoder = new(decoder)
			remote.Go(func() error { check(i, opts); return nil })
		default:
			check(i, opts)
		}
	}
	_ = remote.Wait()
	for _, src := range r.sources {
		for _, note := range src.notes {
			r.noteOnce(src.name, note)
		}
		src.notes = nil
	}
	return cmp.Or(context.Cause(ctx), errors.Join(faults...))
}

// Records returns the records in input order; it can be ranged over once. A record's Source is
// valid until the next record. An error ends the sequence, whereas input that spoils only one
// record comes as a record with Err set.
func (r *Reader) Records(ctx context.Context) iter.Seq2[snapshot.Record, error] {
	return func(yield func(snapshot.Record, error) bool) {
		defer r.release()
		if err := r.readAll(ctx, yield); err != nil && !errors.Is(err, errStopped) {
			yield(snapshot.Record{}, err)
		}
	}
}

// Unfinished is the last line in the output of an export that has failed. It is an error and not a bad
// record, so whatever reads that output fails too.
const Unfinished = `{"the export has failed, so this input is not whole`

var objectsInArray = regexp.MustCompile(`\[\s*\{`)

var errStopped = errors.New("the caller wants no more records")

func (r *Reader) readAll(ctx context.Context, yield func(snapshot.Record, error) bool) error {
	// Tables come first, so that an ambiguous column stops a build before its long part.
	if slices.ContainsFunc(r.sources, (*source).isTable) {
		if err := r.typeTables(ctx); err != nil {
			return err
		}
	}
	for _, src := range r.sources {
		if err := r.read(ctx, src, yield); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) read(ctx context.Context, src *source, yield func(snapshot.Record, error) bool) error {
	defer src.close()
	text, err := src.open(ctx, &r.settings, &r.done)
	if err != nil {
		return src.blame(err)
	}
	if src.isTable() && !r.tablesTyped {
		if err := r.typeTables(ctx); err != nil {
			return err
		}
		return r.read(ctx, src, yield)
	}
	records, err := r.split(src, text)
	if err != nil {
		return src.blame(err)
	}
	if len(src.members) > 0 {
		records = &memberAdder{records: records, members: src.members}
	}
	var rec snapshot.Record
	wraps := len(r.sources) == 1 && src.format == formatMixed && src.span.Start == 0
	for end, hasLines, first := src.span.end(), src.hasLines(), true; ; first = false {
		rec = snapshot.Record{}
		if err := records.next(&rec); errors.Is(err, io.EOF) || rec.Place.Offset >= end {
			if wraps && !first && err != nil {
				r.noteOnce(src.name, "it is one JSON object, and so one document. To index the objects of an array in it, pipe it through jq -c '.KEY[]'")
			}
			return nil
		} else if err != nil {
			return src.blame(err)
		}
		if wraps = wraps && first && !rec.Hit && objectsInArray.Match(rec.Source); !hasLines {
			rec.Place.Line = 0
		}
		if rec.Err != nil && bytes.HasSuffix(rec.Source, []byte(Unfinished)) {
			return src.blame(errorAt(rec.Place, "the export that wrote this input has failed, so it is not whole"))
		}
		if !yield(rec, nil) {
			return errStopped
		}
	}
}

func (r *Reader) split(src *source, text *window) (splitter, error) {
	switch src.format {
	case formatCSV, formatTSV:
		return src.table.records(text)
	case formatParquet:
		return r.parquetRows(src), nil
	case formatArray:
		return &hitSplitter{records: &arraySplitter{text: text}}, nil
	case formatBulk:
		return &bulkSplitter{objects: objectSplitter{text: text}, strict: true}, nil
	case formatMixed:
		return &hitSplitter{records: &bulkSplitter{objects: objectSplitter{text: text}}, decided: src.span.Start > 0, hits: src.hits}, nil
	default:
		return &objectSplitter{text: text}, nil
	}
}

// Progress returns how many bytes of the inputs, as they are stored, have been read, and how many
// there are, or 0 if that is unknown. Tables that are read twice count twice.
// It may be called from any goroutine.
func (r *Reader) Progress() (done, total int64) {
	if done = r.done.Load(); r.total > 0 {
		done = min(done, r.total) // A split is read a little past its end.
	}
	return done, r.total
}

// Close closes the open inputs and removes temporary files. It leaves Options.Stdin open.
func (r *Reader) Close() error {
	r.release()
	return nil
}

func (r *Reader) release() {
	for _, src := range r.sources {
		src.close()
	}
	r.decoder = new(decoder)
}

// placeError is a fatal fault at a known line.
type placeError struct {
	place snapshot.Place
	cause error
}

func (e *placeError) Error() string { return fmt.Sprintf("%v: %v", e.place, e.cause) }
func (e *placeError) Unwrap() error { return e.cause }

func errorAt(place snapshot.Place, format string, args ...any) error {
	return &placeError{place, fmt.Errorf(format, args...)}
}
