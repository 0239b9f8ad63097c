package input

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot"
)

// usualDelimiters end with Hive's.
const usualDelimiters = "\t,;|\x01"

// declaration names the columns of tables that have no header.
type declaration struct {
	columns   []*cellType
	delimiter byte // if it is known
}

// declare lays out the source as a table of its declared columns. Those without a type get theirs from the survey.
func (s *source) declare(head []byte, opts *settings) *table {
	t := &table{headless: true, needed: len(s.declared.columns), layout: layout{dialect: dialect{quotes: opts.quotes}}}
	_, ext := splitExtension(s.name)
	if isCSV := ext == ".csv" || opts.format == formatCSV && !isPart(s.name); t.quotes == 0 && !isCSV {
		t.quotes = quotesAreText
	}
	if t.delimiter = cmp.Or(opts.delimiter, s.declared.delimiter); t.delimiter == 0 {
		t.chooseDelimiter(head, ext == ".csv" || opts.format == formatCSV)
	}
	if t.spaced = t.quotes != quotesAreText && t.delimiter != ' '; t.spaced {
		t.spaced = isSpaced(t.describe(head), t.delimiter)
	}
	width := t.widthOf(t.describe(head))
	t.names, t.columns = make([]string, width), make([]*column, width)
	for i, f := range s.declared.columns {
		if t.names[i] = f.Name; f.Type == "" {
			continue
		}
		t.columns[i] = &column{name: f.Name, kind: opts.kind(f.Name), fields: opts.Fields, declared: f, reading: opts.readings}
		if slices.Contains([]string{"keyword", "ip", "binary", "geo_point", "date_nanos"}, f.Type) && opts.kind(f.Name) == mapping.Unmapped {
			s.notes = append(s.notes, fmt.Sprintf("the type %s says only how the cells of %q are read; to make the field one, name it in --config", f.Type, f.Name))
		}
	}
	return t
}

// chooseDelimiter takes the one that gives most of the first rows the declared width.
func (t *table) chooseDelimiter(head []byte, isCSV bool) {
	best := byte('\t')
	if isCSV {
		best = ','
	}
	fitting := func(delimiter byte) int {
		t.delimiter = delimiter
		rows := t.describe(head)
		return count(rows, t.widthOf(rows))
	}
	if most := fitting(best); t.needed > 1 {
		for _, candidate := range []byte(usualDelimiters) {
			if n := fitting(candidate); n > most {
				best, most = candidate, n
			}
		}
	}
	t.delimiter = best
}

// widthOf returns how many cells rows should have: one more than declared, if all end with a delimiter.
// That is not allowed to single rows, in which a delimiter inside a cell may have shifted the others.
func (t *table) widthOf(rows []shape) int {
	if len(rows) == 0 || slices.ContainsFunc(rows, func(row shape) bool { return row.width != t.needed+1 || row.reach > t.needed }) {
		return t.needed
	}
	return t.needed + 1
}

// needsSurvey reports whether the source is a table that must be read beforehand, for the types of
// its columns or for the starts of its rows.
func (s *source) needsSurvey() bool {
	return s.isTable() && (s.declared == nil || s.table.quotes != quotesAreText || hasUntyped(s.declared.columns))
}

// readHeadless shows the columns without a type their cells.
func (s *survey) readHeadless(t *table, text *window) error {
	for i, c := range t.columns[:t.needed] {
		if c == nil {
			t.columns[i] = s.column(t.names[i], t.delimiter)
		}
	}
	rows := tableRows{newRowSplitter(text, t.dialect), t}
	var rec snapshot.Record
	for {
		if err := rows.next(&rec); err != nil {
			return err
		}
		if t.markBlock(rec.Place, s.blockBytes); rec.Err == nil {
			s.observe(t, rows.cells, &rec.Place)
		}
	}
}

// checkHeadless empties the cells that are null, and refuses a row of another width. A row that names
// the columns is a header after all.
func (r tableRows) checkHeadless(rec *snapshot.Record) error {
	if n := len(r.cells); n != len(r.table.names) || !allBlank(r.cells[r.table.needed:]) {
		return fmt.Errorf("the row has %d cells, not the %d of the column list: check the list and --delimiter (%q), which no cell may hold without --quotes csv, nor a line break",
			n, len(r.table.names), r.delimiter)
	}
	if r.isHeader() || rec.Place.Offset == 0 && len(r.cells) == 1 && string(r.cells[0]) == r.table.names[0] {
		return errRepeatedHead
	}
	for i, cell := range r.cells {
		if string(cell) == `\N` {
			r.cells[i] = cell[:0]
		}
	}
	return nil
}
