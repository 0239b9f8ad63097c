package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/snapshot"
)

// maxColumns is as many as a spreadsheet has.
const maxColumns = 16384

var (
	errNotUTF8      = errors.New("the row is " + notUTF8)
	errShort        = errors.New("the row has too few cells")
	errRepeatedHead = errors.New("the row repeats the header")
)

// table is what the first reading of a CSV or TSV input found.
type table struct {
	layout
	headless    bool // its columns are declared
	headerPlace snapshot.Place
	names       []string   // of the header's cells; empty for a column without one
	columns     []*column  // likewise
	needed      int        // how many cells a row must have: up to the last named one
	validUTF8   bool       // all of it, so the second reading need not check
	blocks      []rowStart // where the second reading may cut the text
	trimmed     bool       // its writer left out the empty cells at the ends of rows
	totals      int64      // the line of a row of totals at its end
}

// tableRows yields the rows of data of a table.
type tableRows struct {
	*rowSplitter
	table *table
}

// rows passes the titles and the header, which it leaves in the result's cells, and tells
// onTitle of the former.
func (t *table) rows(text *window, onTitle func(*snapshot.Record)) (tableRows, snapshot.Record, error) {
	rows := tableRows{newRowSplitter(text, t.dialect), t}
	for {
		var rec snapshot.Record
		if err := rows.rowSplitter.next(&rec); err != nil {
			return rows, rec, err
		}
		switch {
		case t.sepLine && rec.Place.Line == 1 || rec.Err == nil && allBlank(rows.cells):
		case rec.Place.Line < t.headerLine:
			onTitle(&rec)
		default:
			return rows, rec, nil
		}
	}
}

// readHeader takes the names of the columns from the header's cells.
func (t *table) readHeader(header *snapshot.Record, cells [][]byte) error {
	switch first := trimCell(cells[0]); {
	case header.Err != nil:
		return errorAt(header.Place, "in the header, %w", header.Err)
	case !utf8.Valid(header.Source):
		return errorAt(header.Place, "the header is %s", notUTF8)
	case len(cells) > maxColumns:
		return errorAt(header.Place, "the header has %d columns, and the limit is %d", len(cells), maxColumns)
	case isValue(first) && !isYear(first):
		return errorAt(header.Place, "the first row starts with the value %.60q, but has to name the columns: add a header, or list them with --columns", first)
	}
	t.headerPlace = header.Place
	places := map[string]int{}
	for i, cell := range cells {
		name := headerName(cell)
		if before, ok := places[name]; ok && name != "" {
			return errorAt(header.Place, "columns %d and %d are both named %q: rename one", before+1, i+1, name)
		}
		places[name], t.names = i, append(t.names, name)
		if name != "" {
			t.needed = i + 1
		}
	}
	return nil
}

// spareName returns the name of column i, for which the header has none.
func (t *table) spareName(i int) string {
	name := fmt.Sprintf("column_%d", i+1)
	for slices.Contains(t.names, name) {
		name += "_"
	}
	return name
}

func isYear(cell []byte) bool {
	return len(cell) == 4 && countDigits(cell) == 4 && 1900 <= atoi(cell) && atoi(cell) < 2100
}

// headerName trims a header's cell and unwraps its lines.
func headerName(cell []byte) string {
	lines := strings.FieldsFunc(strings.TrimPrefix(string(cell), byteOrderMark), func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.TrimSpace(strings.Join(lines, " "))
}

// next sets rec to the raw text of the next row that is not empty. Unless Err is set, cells has no
// more cells than the header.
func (r tableRows) next(rec *snapshot.Record) error {
	for {
		if err := r.rowSplitter.next(rec); err != nil || rec.Err != nil {
			return err
		}
		if !allBlank(r.cells) {
			break
		}
	}
	width := len(r.table.names)
	switch n := len(r.cells); {
	case !r.table.validUTF8 && !utf8.Valid(rec.Source):
		rec.Err = errNotUTF8
	case r.table.headless:
		rec.Err = r.checkHeadless(rec)
	case n < r.table.needed:
		if !r.table.trimmed || !r.mayBeTrimmed() {
			rec.Err = fmt.Errorf("%w: %d of the header's %d", errShort, n, r.table.needed)
		}
	case n > width && !allBlank(r.cells[width:]):
		rec.Err = fmt.Errorf("the row has %d cells, but the header has %d: a cell that holds %q needs quotes around it", n, width, r.delimiter)
	default:
		if r.cells = r.cells[:min(n, width)]; r.isHeader() {
			rec.Err = errRepeatedHead
		}
	}
	return nil
}

// isHeader reports whether the row repeats the header, as in files that were joined. In a table
// of one column that may be chance.
func (r tableRows) isHeader() bool {
	last := r.table.needed - 1
	if last < 1 || string(trimCell(r.cells[last])) != r.table.names[last] {
		return false
	}
	first := bytes.Trim(bytes.TrimPrefix(r.cells[0], []byte(byteOrderMark)), `"`)
	return headerName(first) == r.table.names[0] && slices.EqualFunc(r.cells[1:last], r.table.names[1:last],
		func(cell []byte, name string) bool { return headerName(cell) == name })
}
