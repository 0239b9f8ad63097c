package input

import (
	"errors"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/input/internal/words"
	"github.com/shardsmith/shardsmith/snapshot"
)

var errTotals = errors.New("the last row looks like a row of totals: remove it, or set it aside with --max-errors")

// rowConverter is the second reading of a table, which turns its rows into JSON objects.
type rowConverter struct {
	rows tableRows
	keys [][]byte // for each column, a comma, its name and a colon
	out  []byte
}

func (t *table) records(text *window) (_ splitter, err error) {
	if text.place.Offset == 0 && !t.headless {
		_, _, err = t.rows(text, func(*snapshot.Record) {})
	}
	keys := make([][]byte, len(t.columns))
	for i, c := range t.columns {
		if c != nil {
			keys[i] = words.AppendKey(nil, c.name)
		}
	}
	return &blockConverter{serial: t.converter(text, keys), starts: t.blocks}, ignoreEOF(err)
}

func (t *table) converter(text *window, keys [][]byte) *rowConverter {
	return &rowConverter{rows: tableRows{newRowSplitter(text, t.dialect), t}, keys: keys, out: make([]byte, 0, 1<<10)}
}

// next converts bad rows too, so that a file of rejected records can be loaded again.
func (s *rowConverter) next(rec *snapshot.Record) error {
	t := s.rows.table
	err := s.rows.next(rec)
	for err == nil && errors.Is(rec.Err, errRepeatedHead) {
		err = s.rows.next(rec)
	}
	if err != nil || len(s.rows.cells) == 0 {
		return err
	}
	out := s.out[:0]
	for i, cell := range s.rows.cells {
		if i >= len(t.columns) || t.columns[i] == nil {
			if len(trimCell(cell)) > 0 {
				out = words.AppendString(words.AppendKey(out, t.spareName(i)), cell)
			}
			continue
		}
		c := t.columns[i]
		trimmed := cell
		if c.kind != mapping.String && (c.declared == nil || c.declared.kind != textCell) {
			trimmed = trimCell(cell)
		}
		if len(trimmed) == 0 {
			continue
		}
		if out = append(out, s.keys[i]...); c.declared == nil {
			out = c.appendCell(out, cell, trimmed)
		} else if out, err = c.appendDeclared(out, cell); rec.Err == nil {
			rec.Err = err
		}
	}
	if len(out) == 0 { // All cells are null, or the file has changed since its first reading.
		out = append(out, ',')
	}
	out[0] = '{'
	s.out = append(out, '}')
	rec.Source = s.out
	if rec.Place.Line == t.totals {
		rec.Err = errTotals
	}
	s.rows.text.checkSize(rec)
	return nil
}

// appendCell writes a cell that is not blank.
func (c *column) appendCell(out, cell, trimmed []byte) []byte {
	switch {
	case c.reading != 0 || c.compact.convert:
		return c.appendValue(out, trimmed)
	case c.kind == mapping.Unmapped || c.kind == mapping.String:
		return words.AppendString(out, cell)
	}
	return words.AppendString(out, trimmed)
}

// appendValue writes a trimmed cell under the column's reading. A cell that does not fit stays a
// string, for the mapping to coerce or refuse.
func (c *column) appendValue(out, cell []byte) []byte {
	switch {
	case c.reading&anyNumber != 0:
		if isSmallInteger(cell) {
			return append(out, cell...)
		}
		var n number
		if n.parse(cell, c.reading) {
			return n.appendJSON(out)
		}
	case c.reading == boolean:
		if value := parseBoolean(cell); value != "" {
			return append(out, value...)
		}
	default:
		return c.appendDate(out, cell)
	}
	return words.AppendString(out, cell)
}

func (c *column) appendDate(out, cell []byte) []byte {
	mapped := c.kind == mapping.Date
	var d date
	if compact := c.compact.convert && d.parseCompact(cell); !compact && (mapped && c.fields.AcceptsDate(c.name, cell) || !d.parse(cell)) {
		return words.AppendString(out, cell)
	}
	if day, ok := d.day(c.reading); ok {
		iso := d.appendISO(append(out, '"'), day)
		if !mapped || c.fields.AcceptsDate(c.name, iso[len(out)+1:]) {
			return append(iso, '"')
		}
	}
	return words.AppendString(out, cell)
}
