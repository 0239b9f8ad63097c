package input

import (
	"bytes"
	"errors"

	"github.com/shardsmith/shardsmith/internal/input/internal/words"
	"github.com/shardsmith/shardsmith/snapshot"
)

// quoteDoubt finds out whether a table's quotes may be text, as in 12" or "Weird Al, so that what
// looks like a cell of several lines is several rows.
type quoteDoubt struct {
	settled bool           // by the user, or by a row that is whole only thanks to its quotes
	first   snapshot.Place // of a row that has both readings
}

func (q *quoteDoubt) observe(t *table, row *snapshot.Record) {
	if q.settled || bytes.IndexByte(row.Source, '"') < 0 {
		return
	}
	lines := 0
	for rest := row.Source; len(rest) > 0; {
		end := words.IndexStop(rest, 0, '\n')
		if end > 0 {
			if n := bytes.Count(rest[:end], []byte{t.delimiter}) + 1; n < t.needed || n > len(t.names) {
				q.settled = row.Err == nil && (lines > 0 || end < len(rest) || t.isCutByQuotes(rest))
				return
			}
			lines++
		}
		rest = rest[min(end+1, len(rest)):]
	}
	if lines > 1 && q.first.Line == 0 {
		q.first = row.Place
	}
}

// isCutByQuotes reports whether a line has more than empty cells beyond the header's, if its
// quotes are text.
func (t *table) isCutByQuotes(line []byte) bool {
	delimiter := string(t.delimiter)
	return bytes.Count(bytes.TrimRight(line, " "+delimiter), []byte(delimiter)) >= len(t.names)
}

func (q *quoteDoubt) err() error {
	if q.settled || q.first.Line == 0 {
		return nil
	}
	return errorAt(q.first, "a quote here may open a cell of several lines, or be text, as each line is a whole row: "+
		"pass --quotes csv for one row, or --quotes none for several")
}

// maxHeldRows is how many short rows may wait for the verdict on them.
const maxHeldRows = 64

// shortRows finds out whether a table's short rows only lack empty cells at their ends. That is so
// if there are several, no row ends with an empty cell, and they are not the pieces of whole rows.
type shortRows struct {
	refuted       bool
	count, pieces int
	run, runGaps  int       // short rows in succession, and the delimiters in them
	held          []heldRow // not yet shown to the columns, which bad rows must not type
	first         snapshot.Place
}

type heldRow struct {
	cells [][]byte
	place snapshot.Place
}

func hold(cells [][]byte, place snapshot.Place) heldRow {
	row := heldRow{place: place}
	for _, cell := range cells {
		row.cells = append(row.cells, bytes.Clone(cell))
	}
	return row
}

// mayBeTrimmed tells a short row from the end of a truncated file, a footer and a row of totals.
func (r tableRows) mayBeTrimmed() bool {
	return !r.unended && len(r.cells) > 1 && totalsLabel(r.cells) < 0
}

func (s *shortRows) observe(rows tableRows, row *snapshot.Record) {
	short := row.Err != nil && errors.Is(row.Err, errShort)
	if s.refuted || row.Err != nil && !short {
		return
	}
	s.refuted = len(rows.cells[min(len(rows.cells), max(1, rows.table.needed))-1]) == 0
	if !short {
		s.run, s.runGaps = 0, 0
		return
	}
	s.run, s.runGaps = s.run+1, s.runGaps+len(rows.cells)-1
	if s.runGaps == len(rows.table.names)-1 { // A line break without quotes has cut a row.
		s.pieces, s.run, s.runGaps = s.pieces+s.run, 0, 0
	}
	if rows.mayBeTrimmed() {
		if s.count++; s.count == 1 {
			s.first = row.Place
		}
		s.held = append(s.held, hold(rows.cells, row.Place))
	}
}

// release returns the held rows if they are trimmed ones. If not, that verdict is final.
func (s *shortRows) release() (rows []heldRow) {
	if s.refuted = s.refuted || s.count < 2 || 2*s.pieces > s.count; !s.refuted {
		rows = s.held
	}
	s.held = nil
	return rows
}
