package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot"
)

// survey is the first reading of all tables, which finds their layouts and the types of their columns.
type survey struct {
	*settings
	columns []*column
	byName  map[columnKey]*column
	headers map[string]bool // that have been reported
}

type columnKey struct {
	name      string
	delimiter byte
}

func (r *Reader) typeTables(ctx context.Context) error {
	if r.tablesTyped {
		return nil
	}
	r.tablesTyped = true
	s := survey{settings: &r.settings, byName: map[columnKey]*column{}, headers: map[string]bool{}}
	for _, src := range r.sources {
		if err := s.visit(ctx, src, &r.done); err != nil {
			return src.blame(err)
		}
	}
	return settle(s.columns, &r.settings)
}

func (s *survey) visit(ctx context.Context, src *source, progress *atomic.Int64) error {
	if src.format == formatUnknown { // a pipe that nobody has looked into
		if _, err := src.open(ctx, s.settings, progress); err != nil {
			return err
		}
	}
	if !src.needsSurvey() {
		return nil
	}
	if src.pipe {
		if err := src.spoolTo(s.TempDir); err != nil {
			return err
		}
	}
	defer src.release()
	text, err := src.open(ctx, s.settings, progress)
	if err != nil {
		return err
	}
	if src.declared != nil {
		return ignoreEOF(s.readHeadless(src.table, text))
	}
	src.table = &table{layout: detectLayout(wholeLines(text), src.format == formatTSV, s.settings)}
	return ignoreEOF(s.read(src.table, text))
}

// wholeLines returns the head of text without the line that it cuts, unless that is the only one.
func wholeLines(text *window) []byte {
	head := text.head()
	if end := bytes.LastIndexAny(head, "\r\n"); end > 0 && len(head) == headBytes {
		return head[:end]
	}
	return head
}

// readTop reads the titles and the header, and returns the rows below.
func (s *survey) readTop(t *table, text *window) (tableRows, error) {
	excerpt := func(row []byte) string { return fmt.Sprintf("%.80q", bytes.TrimRight(row, " "+string(t.delimiter))) }
	place, shapes := text.place, t.shapes
	t.shapes = nil // They point into the head, which is about to be passed.
	if s.HeaderRow != 0 && len(trimStart(text.head())) > 0 && (len(shapes) == 0 || shapes[0].line != t.headerLine) {
		return tableRows{}, fmt.Errorf("--header-row %d: no row starts on that line, within the first %d KiB", s.HeaderRow, headBytes>>10)
	}
	if titleMayBeHeader(shapes, t.titles) {
		place.Line = shapes[0].line
		return tableRows{}, errorAt(place, "%s may be the header, or a title above the header %s: pass --header-row %d or --header-row %d",
			excerpt(shapes[0].raw), excerpt(shapes[t.titles].raw), place.Line, t.headerLine)
	}
	var titles []witness
	rows, header, err := t.rows(text, func(title *snapshot.Record) {
		titles = append(titles, witness{title.Place, excerpt(title.Source)})
	})
	if err != nil {
		return rows, err
	}
	for _, title := range titles {
		s.note(title.place, "skipped a title, %s, above the header %s; --header-row names another", title.text, excerpt(header.Source))
	}
	if err := t.readHeader(&header, rows.cells); err != nil {
		return rows, err
	}
	s.assignColumns(t, header.Place)
	if key := strings.Join(t.names, "\n"); !s.headers[key] {
		s.headers[key] = true
		s.Header(header.Place, slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return name == "" }))
	}
	return rows, nil
}

func (s *survey) read(t *table, text *window) error {
	rows, err := s.readTop(t, text)
	if err != nil {
		return err
	}
	quotes := quoteDoubt{settled: t.quotes != 0}
	var short shortRows
	header := headerDoubt{header: t.headerPlace}
	var rec snapshot.Record
	var totals heldRow // if it turns out to be the last
	repeats, validUTF8 := 0, true
	for n := 0; ; n++ {
		if err := rows.next(&rec); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		t.markBlock(rec.Place, s.blockBytes)
		quotes.observe(t, &rec)
		if short.observe(rows, &rec); len(short.held) == maxHeldRows {
			s.observeAll(t, short.release())
		}
		if errors.Is(rec.Err, errRepeatedHead) {
			if repeats++; repeats == 1 {
				s.note(rec.Place, "skipped a row that repeats the header, and any more of its kind")
			}
		}
		if rec.Err != nil {
			validUTF8 = validUTF8 && !errors.Is(rec.Err, errNotUTF8)
			continue
		}
		header.observe(t, rows.cells, &rec.Place)
		if totals.cells != nil {
			s.observe(t, totals.cells, &totals.place)
			totals.cells = nil
		}
		if n > 0 && totalsLabel(rows.cells) >= 0 {
			totals = hold(rows.cells, rec.Place)
			continue
		}
		s.observe(t, rows.cells, &rec.Place)
	}
	t.validUTF8 = validUTF8
	s.observeAll(t, short.release())
	if t.trimmed = !short.refuted; t.trimmed {
		s.note(short.first, "%d rows, from this one on, have fewer cells than the header; no row ends with an empty cell, so the last cells are taken to be empty", short.count)
	}
	if totals.cells != nil {
		s.judgeTotals(t, totals.cells, totals.place)
	}
	if s.HeaderRow != 0 {
		return quotes.err()
	}
	return cmp.Or(quotes.err(), header.err(t))
}

func (s *survey) observeAll(t *table, rows []heldRow) {
	for _, row := range rows {
		s.observe(t, row.cells, &row.place)
	}
}

func (s *survey) assignColumns(t *table, header snapshot.Place) {
	t.columns = make([]*column, len(t.names))
	for i, name := range t.names {
		if name == "" {
			continue
		}
		t.columns[i] = s.column(name, t.delimiter)
		lower := strings.ToLower(name)
		if t.columns[i].kind == mapping.Unmapped && s.kind(lower) != mapping.Unmapped && !slices.Contains(t.names, lower) {
			s.note(header, "column %q is not the field %q: names are case-sensitive", name, lower)
		}
	}
	if i := slices.IndexFunc(t.names, func(name string) bool { return isValue([]byte(name)) }); i >= 0 {
		s.note(header, "this row is taken for the header, although %q looks like a value", t.names[i])
	}
}

func (s *survey) column(name string, delimiter byte) *column {
	key := columnKey{name, delimiter}
	if s.byName[key] == nil {
		s.byName[key] = newColumn(name, delimiter, s.settings)
		s.columns = append(s.columns, s.byName[key])
	}
	return s.byName[key]
}

func (s *survey) observe(t *table, cells [][]byte, place *snapshot.Place) {
	for i, c := range t.columns[:len(cells)] {
		if c != nil && c.settled() {
			continue
		}
		cell := trimCell(cells[i])
		if len(cell) == 0 {
			continue
		}
		if c == nil {
			name := t.spareName(i)
			s.note(*place, "column %d has values but no name, so it is called %q", i+1, name)
			c = s.column(name, t.delimiter)
			t.columns[i] = c
		}
		c.observe(cell, place)
	}
}

var totalsWords = []string{"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totale", "totaal"}

// totalsLabel returns the index of the cell that calls the row a total, if only numbers follow it.
func totalsLabel(cells [][]byte) int {
	label := slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
	word := bytes.TrimSuffix(trimCell(cells[label]), []byte{':'})
	if !slices.ContainsFunc(totalsWords, func(w string) bool { return len(w) == len(word) && strings.EqualFold(w, string(word)) }) {
		return -1
	}
	for _, cell := range cells[label+1:] {
		if cell = trimCell(cell); len(cell) > 0 && classifyNumber(cell).readings == 0 {
			return -1
		}
	}
	if allBlank(cells[label+1:]) {
		return -1
	}
	return label
}

// judgeTotals decides on a last row that calls itself a total. A firm may have that name too, so
// the row is refused only if it is also unlike the others.
func (s *survey) judgeTotals(t *table, cells [][]byte, place snapshot.Place) {
	c := t.columns[totalsLabel(cells)]
	hasGaps := slices.ContainsFunc(cells[:t.needed], func(cell []byte) bool { return len(cell) == 0 })
	if hasGaps || c == nil || c.values > 0 && c.texts == 0 {
		t.totals = place.Line
		return
	}
	s.note(place, "the last row may be a row of totals, but becomes a document like the others")
	s.observe(t, cells, &place)
}

func (s *survey) note(place snapshot.Place, format string, args ...any) {
	s.Note(errorAt(place, format, args...).Error())
}
