package input

import (
	"errors"

	"github.com/shardsmith/shardsmith/index/mapping"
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
	if text.place.Offset == 0 {
		_, _, err = t.rows(text, func(*snapshot.Record) {})
	}
	keys := make([][]byte, len(t.columns))
	for i, c := range t.columns {
		if c != nil {
			keys[i] = appendKey(nil, c.name)
		}
	}
	return &blockConverter{serial: t.converter(text, keys), starts: t.blocks}, ignoreEOF(err)
}

func appendKey(out []byte, name string) []byte {
	return append(appendString(append(out, ','), []byte(name)), ':')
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
				out = appendString(appendKey(out, t.spareName(i)), cell)
			}
			continue
		}
		c := t.columns[i]
		trimmed := cell
		if c.kind != mapping.String {
			trimmed = trimCell(cell)
		}
		if len(trimmed) == 0 {
			continue
		}
		out = append(out, s.keys[i]...)
		switch {
		case c.reading != 0 || c.compact.convert:
			out = c.appendValue(out, trimmed)
		case c.kind == mapping.Unmapped:
			out = appendString(out, cell)
		default:
			out = appendString(out, trimmed)
		}
	}
	if len(out) == 0 { // The file has changed since its first reading.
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
	return appendString(out, cell)
}

func (c *column) appendDate(out, cell []byte) []byte {
	mapped := c.kind == mapping.Date
	var d date
	if compact := c.compact.convert && d.parseCompact(cell); !compact && (mapped && c.fields.AcceptsDate(c.name, cell) || !d.parse(cell)) {
		return appendString(out, cell)
	}
	if day, ok := d.day(c.reading); ok {
		iso := d.appendISO(append(out, '"'), day)
		if !mapped || c.fields.AcceptsDate(c.name, iso[len(out)+1:]) {
			return append(iso, '"')
		}
	}
	return appendString(out, cell)
}

// escapes has the letter after the backslash for each byte that JSON escapes.
var escapes = func() (e [256]byte) {
	for c := range ' ' {
		e[c] = 'u'
	}
	e['"'], e['\\'], e['\n'], e['\r'], e['\t'] = '"', '\\', 'n', 'r', 't'
	return e
}()

// appendString writes text as a JSON string. Bytes that are not valid UTF-8 stay as they are.
func appendString(out, text []byte) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	if out, ok := appendVerbatim(out, text); ok {
		return append(out, '"')
	}
	start := 0
	for i, c := range text {
		if escapes[c] == 0 {
			continue
		}
		out, start = append(append(out, text[start:i]...), '\\', escapes[c]), i+1
		if escapes[c] == 'u' {
			out = append(out, '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}
