package input

import "github.com/shardsmith/shardsmith/index/mapping"

// typedTable is all that the second reading of a table needs of the first, as a split carries it.
type typedTable struct {
	Delimiter  byte           `json:"delimiter"`
	Quotes     quoting        `json:"quotes,omitempty"`
	Headless   bool           `json:"headless,omitempty"`
	Spaced     bool           `json:"spaced,omitempty"`
	SepLine    bool           `json:"sep_line,omitempty"`
	HeaderLine int64          `json:"header_line,omitempty"`
	ValidUTF8  bool           `json:"valid_utf8,omitempty"`
	Trimmed    bool           `json:"trimmed,omitempty"`
	Totals     int64          `json:"totals,omitempty"`
	Columns    []*typedColumn `json:"columns"` // nil for one without a name or values
}

type typedColumn struct {
	Name     string       `json:"name"`
	Spare    bool         `json:"spare,omitempty"` // the header does not name it
	Kind     mapping.Kind `json:"kind,omitempty"`
	Reading  reading      `json:"reading,omitempty"`
	Declared *cellType    `json:"declared,omitempty"`
	Compact  bool         `json:"compact,omitempty"`
}

func (t *table) typed() *typedTable {
	if t == nil {
		return nil
	}
	typed := &typedTable{
		Delimiter: t.delimiter, Quotes: t.quotes, Spaced: t.spaced, SepLine: t.sepLine, HeaderLine: t.headerLine,
		Headless: t.headless, ValidUTF8: t.validUTF8, Trimmed: t.trimmed, Totals: t.totals, Columns: make([]*typedColumn, len(t.columns)),
	}
	for i, c := range t.columns {
		if c != nil {
			typed.Columns[i] = &typedColumn{Name: c.name, Spare: t.names[i] == "", Kind: c.kind, Reading: c.reading, Compact: c.compact.convert, Declared: c.declared}
		}
	}
	return typed
}

func (typed *typedTable) restore(fields Fields) (*table, error) {
	if typed == nil {
		return nil, nil
	}
	t := &table{
		layout:   layout{dialect: dialect{typed.Delimiter, typed.Quotes, typed.Spaced}, sepLine: typed.SepLine, headerLine: typed.HeaderLine},
		headless: typed.Headless, validUTF8: typed.ValidUTF8, trimmed: typed.Trimmed, totals: typed.Totals,
		names: make([]string, len(typed.Columns)), columns: make([]*column, len(typed.Columns)),
	}
	for i, c := range typed.Columns {
		if c == nil {
			continue
		}
		t.columns[i] = &column{name: c.Name, kind: c.Kind, fields: fields, reading: c.Reading, compact: compactDates{convert: c.Compact}, declared: c.Declared}
		if c.Declared != nil {
			if err := resolveTypes([]*cellType{c.Declared}, true, 0); err != nil {
				return nil, err
			}
		}
		if !c.Spare {
			t.names[i], t.needed = c.Name, i+1
		}
	}
	return t, nil
}
