package input

import (
	"bytes"
	"errors"

	"github.com/shardsmith/shardsmith/snapshot"
)

var (
	errNotObject = errors.New("the record is not a JSON object")
	errUnclosed  = errors.New("invalid JSON: the object is not closed, or a string in it has no closing quote")
)

const (
	// pieceBytes bounds the search for a line's end, which may lie many objects away.
	pieceBytes = 1 << 10
	// maxOpenObjects bounds how far a run of truncated lines is taken for one deep object.
	maxOpenObjects = 1000
)

// objectSplitter cuts JSON objects that follow one another: one a line, or pretty-printed, or with
// nothing between them. A broken object spoils only its own lines.
type objectSplitter struct {
	text     *window
	lineWise bool // the last object had a line to itself
	glued    bool // some object had another on its line
}

func (s *objectSplitter) next(rec *snapshot.Record) error {
	w := s.text
	if w.overlong {
		w.skipLine()
	}
	start := w.place
	if (len(w.data) == 0 || w.data[0] != '{') && !w.skipSpace() {
		return w.err
	}
	if s.lineWise && w.data[0] == '{' {
		// The usual case needs no look inside: a line in braces, before one that opens another.
		if end := w.lineEnd(0); w.has(end+2) && w.data[end+1] == '{' {
			if line := trimEnd(w.data[:end]); line[len(line)-1] == '}' {
				rec.Source, rec.Place = line, w.place
				w.advance(end+1, 1)
				w.checkSize(rec)
				return nil
			}
		}
	}
	indent := 0
	if w.place.Line == start.Line {
		indent = int(w.place.Offset - start.Offset)
	}
	return s.nextWithCare(rec, indent)
}

func (s *objectSplitter) nextWithCare(rec *snapshot.Record, indent int) error {
	w := s.text
	var end int
	if w.data[0] != '{' {
		end, rec.Err = w.lineEnd(0), errNotObject
	} else if end = s.objectEnd(); end < 0 {
		end, rec.Err = s.brokenEnd(indent), errUnclosed
	} else {
		oneLine := bytes.IndexByte(w.data[:end], '\n') < 0
		after := end
		for w.has(after+1) && isSpace(w.data[after]) && w.data[after] != '\n' {
			after++
		}
		if after < len(w.data) && w.data[after] == '{' && (!s.lineWise || !oneLine) {
			s.lineWise, s.glued = false, true
			w.take(rec, after)
			return nil
		}
		// Anything else on the line stays with the record, for the builder to refuse.
		end, s.lineWise = w.lineEnd(after), oneLine
	}
	if end < len(w.data) {
		w.take(rec, end+1)
		return nil
	}
	if err := w.failure(); err != nil {
		return err
	}
	if w.ended() {
		w.take(rec, end)
		return nil
	}
	if s.glued || bytes.IndexByte(w.data, '\n') >= 0 { // The next line need not start a record.
		return errorAt(w.place, "the record is larger than the limit of %d MiB, or is not closed", w.limit>>20)
	}
	w.refuseLine(rec)
	return nil
}

// objectEnd returns the length of the object that the text starts with, or -1 as soon as its
// lines show that it is broken.
func (s *objectSplitter) objectEnd() int {
	w := s.text
	n := objectNesting()
	var last byte // before the piece, white space aside
	for at, startsLine := 0, false; w.has(at + 1); {
		piece := w.data[at:min(len(w.data), at+pieceBytes)]
		lineEnd := bytes.IndexByte(piece, '\n')
		if lineEnd >= 0 {
			piece = piece[:lineEnd+1]
		}
		if startsLine && hasPrefix(trimStart(piece), "{") {
			if last != ':' && last != '[' && last != ',' || n.depth > maxOpenObjects {
				break
			}
		}
		if end := n.feed(piece); end >= 0 {
			return at + end
		}
		if lineEnd >= 0 && n.inString {
			break
		}
		if filled := trimEnd(piece); len(filled) > 0 {
			last, startsLine = filled[len(filled)-1], false
		}
		at, startsLine = at+len(piece), startsLine || lineEnd >= 0
	}
	return -1
}

// brokenEnd returns where the last line of a broken object ends. Lines that look like the inside
// of a pretty-printed object count as its own, lest an object nested in it pass for a document.
func (s *objectSplitter) brokenEnd(indent int) int {
	w := s.text
	first := w.lineEnd(0)
	end := first
	pretty := len(trimEnd(w.data[:end])) == 1
	for at := end; w.has(at + 2); {
		next := w.lineEnd(at + 1)
		line := w.data[at+1 : next]
		at = next
		filled := trimStart(line)
		if len(filled) == 0 {
			continue
		}
		if len(line)-len(filled) <= indent {
			if filled[0] == '{' || !pretty && bytes.IndexByte([]byte(`}]",`), filled[0]) < 0 {
				break
			}
		} else if !pretty && filled[0] == '{' && filled[len(trimEnd(filled))-1] == '}' && end == first {
			break // NDJSON with a stray indent
		}
		end = next
	}
	return end
}
