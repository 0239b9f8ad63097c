package input

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/snapshot"
)

// maxProbeLine is the longest line beside which JSON is cut.
const maxProbeLine = 1 << 20

// cut divides a source into spans of about size stored bytes.
func (r *Reader) cut(ctx context.Context, src *source, size int64) (_ []Span, err error) {
	var starts []rowStart
	switch {
	case src.format == formatParquet:
		return joinGroups(src.groups, size), nil
	case !src.plain || src.size <= size || src.format == formatArray:
	case src.isTable() && !src.needsSurvey():
		starts, err = src.probe(ctx, size, func(_, _ []byte) bool { return true })
	case src.isTable():
		starts = src.table.blocks[min(1, len(src.table.blocks)):]
	default:
		if err = r.decideHits(ctx, src); err == nil {
			starts, err = src.probe(ctx, size, isBetweenRecords)
		}
	}
	spans := []Span{{Line: 1}}
	for _, start := range starts {
		if last := &spans[len(spans)-1]; start.offset-last.Start >= size {
			last.End, last.Bytes = start.offset, start.offset-last.Start
			spans = append(spans, Span{Start: start.offset, Line: start.line})
		}
	}
	spans[len(spans)-1].Bytes = src.size - spans[len(spans)-1].Start
	return spans, err
}

// decideHits reads up to the first sound record, which tells whether the source holds search hits.
func (r *Reader) decideHits(ctx context.Context, src *source) error {
	if src.format != formatMixed {
		return nil
	}
	defer src.release()
	text, err := src.open(ctx, &r.settings, new(atomic.Int64))
	if err != nil {
		return err
	}
	hits := hitSplitter{records: &bulkSplitter{objects: objectSplitter{text: text}}}
	for !hits.decided && err == nil {
		err = hits.next(new(snapshot.Record))
	}
	src.hits = hits.hits
	return ignoreEOF(err)
}

// isBetweenRecords reports whether a record starts between two lines, whatever precedes them. An
// object of several lines cannot hold two whole objects without a comma between, and only a bulk
// action needs the line after it.
func isBetweenRecords(before, after []byte) bool {
	var a action
	return hasPrefix(before, "{") && hasPrefix(after, "{") && json.Valid(before) && json.Valid(after) && !a.parse(before)
}

// probe returns the starts of lines, at least size bytes apart, where canCut allows a cut.
func (s *source) probe(ctx context.Context, size int64, canCut func(before, after []byte) bool) (starts []rowStart, err error) {
	lines := bufio.NewReaderSize(nil, maxProbeLine)
	for from := size; from < s.size-s.mark; {
		offset, found, err := s.nextCut(ctx, lines, from, canCut)
		if err != nil {
			return starts, ignoreEOF(err)
		}
		if found {
			starts = append(starts, rowStart{offset: offset})
		}
		from = offset + size
	}
	return starts, nil
}

// nextCut looks at a few lines from an offset on, and returns where it has stopped.
func (s *source) nextCut(ctx context.Context, lines *bufio.Reader, from int64, canCut func(before, after []byte) bool) (offset int64, found bool, err error) {
	stored, err := openAt(ctx, s.path, s.mark+from)
	if err != nil {
		return 0, false, err
	}
	defer func() { _ = stored.Close() }()
	lines.Reset(smallReads{stored})
	var before []byte // empty unless it is a whole line
	whole := false
	for offset = from; offset-from < 4*maxProbeLine; {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return 0, false, err
		}
		if err == nil && len(before) > 0 && canCut(before, line) {
			return offset, true, nil
		}
		if before = before[:0]; whole && err == nil {
			before = append(before, line...)
		}
		offset, whole = offset+int64(len(line)), err == nil
	}
	return offset, false, nil
}

// smallReads keeps a large buffer from being filled for the sake of a few lines.
type smallReads struct{ io.Reader }

func (s smallReads) Read(p []byte) (int, error) { return s.Reader.Read(p[:min(len(p), 16<<10)]) }
