package input

import (
	"bytes"
	"errors"

	"github.com/shardsmith/shardsmith/internal/input/internal/words"
	"github.com/shardsmith/shardsmith/snapshot"
)

var (
	errUnclosedQuote = errors.New("a quoted cell has no closing quote")
	errStrayQuote    = errors.New(`a quoted cell goes on after its closing quote: a quote inside a cell is written "", or pass --quotes none`)
)

// quoting is what the user says of a table's quotes, if anything.
type quoting uint8

const (
	quotesEnclose quoting = iota + 1
	quotesAreText
)

// dialect is how a table's rows are cut into cells.
type dialect struct {
	delimiter byte
	quotes    quoting
	spaced    bool // spaces follow each delimiter and belong to no cell
}

// rowSplitter cuts text into rows of cells. It replaces encoding/csv, which is slower
// (see BenchmarkRows), has no limit on a row's size and does not know lone carriage returns.
type rowSplitter struct {
	dialect
	text    *window
	cells   [][]byte // of the last row; none if it is over the limit
	unended bool     // the last row has no line end

	stops     [256]bool // the bytes that end an unquoted cell
	unescaped []byte    // holds the cells that had doubled quotes
}

func newRowSplitter(text *window, d dialect) *rowSplitter {
	s := &rowSplitter{dialect: d, text: text}
	s.stops['\n'], s.stops['\r'], s.stops[d.delimiter] = true, true, true
	return s
}

// next sets rec to the raw text of the next row, and cells to its cells. A row with misplaced
// quotes has Err set and ends with the line on which the faulty cell starts.
func (s *rowSplitter) next(rec *snapshot.Record) error {
	w := s.text
	if w.overlong {
		w.skipLine()
	}
	if !w.has(1) {
		return w.err
	}
	end, lines, fault := s.cut(w.data, w.ended())
	for end < 0 {
		if !w.more() && !w.ended() {
			if w.err != nil {
				return w.err
			}
			if !bytes.ContainsAny(w.data, "\r\n") {
				w.refuseLine(rec)
				s.cells = nil
				return nil
			}
			return errorAt(w.place, "the row is larger than the limit of %d MiB, or a quoted cell has no closing quote; if quotes are text, pass --quotes none", w.limit>>20)
		}
		end, lines, fault = s.cut(w.data, w.ended())
	}
	rec.Source, rec.Place, rec.Err = w.data[:end], w.place, fault
	if s.unended = end == len(w.data); end > w.limit {
		s.cells = nil
	}
	w.advance(end+lineEndLength(w.data[end:]), lines+1)
	w.checkSize(rec)
	return nil
}

// cut splits the first row of data. It returns where that ends, or -1 if more data is needed to
// tell, and the number of line ends inside it.
func (s *rowSplitter) cut(data []byte, atEnd bool) (end, lines int, fault error) {
	cells := s.cells[:0]
	s.unescaped = s.unescaped[:0]
	for at := 0; ; at++ {
		for s.spaced && at < len(data) && data[at] == ' ' {
			at++
		}
		start, unquoted := at, true
		if fault == nil && at < len(data) && data[at] == '"' && s.quotes != quotesAreText {
			cell, n, err := s.unquote(data[at:])
			switch {
			case err == nil:
				cells, unquoted = append(cells, cell), false
				lines += countLines(cell)
				at += n
			case errors.Is(err, errUnclosedQuote) && !atEnd:
				return -1, 0, nil
			case s.delimiter != '\t' || s.quotes == quotesEnclose: // Many writers of TSV know no quoting, so there it is text.
				fault = err
			}
		}
		if unquoted {
			at = words.IndexStop(data, at, s.delimiter)
			cells = append(cells, data[start:at])
		}
		if at < len(data) && data[at] == s.delimiter {
			continue
		}
		s.cells = cells
		if !atEnd && (at == len(data) || at == len(data)-1 && data[at] == '\r') {
			return -1, 0, nil
		}
		return at, lines, fault
	}
}

// unquote returns the text of the quoted cell that data starts with, and the cell's length.
func (s *rowSplitter) unquote(data []byte) (cell []byte, n int, err error) {
	start := len(s.unescaped)
	for at := 1; ; {
		quote := bytes.IndexByte(data[at:], '"')
		if quote < 0 {
			return nil, 0, errUnclosedQuote
		}
		cell, n = data[at:at+quote], at+quote+1
		if n < len(data) && data[n] == '"' {
			s.unescaped, at = append(s.unescaped, data[at:n]...), n+1
			continue
		}
		for n < len(data) && data[n] == ' ' && !s.stops[' '] {
			n++
		}
		if n < len(data) && !s.stops[data[n]] {
			return nil, 0, errStrayQuote
		}
		if at > 1 {
			s.unescaped = append(s.unescaped, cell...)
			cell = s.unescaped[start:]
		}
		return cell, n, nil
	}
}

func countLines(text []byte) int {
	if words.IndexStop(text, 0, '\n') == len(text) {
		return 0
	}
	lines := bytes.Count(text, []byte{'\n'})
	if lines == 0 {
		return bytes.Count(text, []byte{'\r'})
	}
	return lines
}

// lineEndLength returns the length of the line end that rest starts with, unless it is empty.
func lineEndLength(rest []byte) int {
	if hasPrefix(rest, "\r\n") {
		return 2
	}
	return min(len(rest), 1)
}

// trimCell cuts white space of any kind from both ends.
func trimCell(cell []byte) []byte {
	if len(cell) == 0 || cell[0]-'!' < 0x5f && cell[len(cell)-1]-'!' < 0x5f {
		return cell
	}
	return bytes.TrimSpace(cell)
}

func allBlank(cells [][]byte) bool {
	for _, cell := range cells {
		if len(trimCell(cell)) > 0 {
			return false
		}
	}
	return true
}
