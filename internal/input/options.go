package input

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot"
)

// Options say how to read the inputs. Each may be left out.
type Options struct {
	Format    string // ndjson, json, bulk, csv, tsv or parquet
	Encoding  string // a WHATWG label such as windows-1252; a byte-order mark wins over it
	Delimiter string // between cells: one ASCII character, or tab, comma, semicolon, pipe or space
	Decimal   string // the decimal mark in cells: point or comma
	DateOrder string // of dates such as 01/02/03 in cells: dmy, mdy or ymd
	Quotes    string // in tables: csv if they enclose cells, none if they are text
	HeaderRow int    // the line of each table's header, from 1
	Columns   string // of tables without a header, such as id:long,name:chararray
	Binary    string // what Parquet's bytes without a type become: base64 or text

	Exclude []string // files and folders that are skipped where a folder holds them

	Stdin   io.Reader // the input named "-"
	TempDir string    // where a table that comes through a pipe waits for its second reading

	Fields      Fields       // the explicit mapping, which types the columns that it names
	TextColumns []string     // columns whose cells stay strings, untouched
	Note        func(string) // is told what was skipped or assumed
	// Header is told the names that a table's columns get, unless an earlier table had the same.
	Header func(at snapshot.Place, names []string)
}

// Fields is what tables need to know of a mapping. It is called from several goroutines.
type Fields interface {
	// Kind returns the kind of value that the field at path takes.
	Kind(path string) mapping.Kind
	// AcceptsDate reports whether the field at path takes text as a date.
	AcceptsDate(path string, text []byte) bool
}

// settings are Options, checked and parsed. Zero values leave the choice to the input.
type settings struct {
	Options
	format       format
	encoding     encoding.Encoding // nil for UTF-8
	delimiter    byte
	quotes       quoting
	readings     reading // those that the user chose
	declared     *declaration
	binaryIsText bool
	maxRecord    int
	blockBytes   int64
	decoder      *decoder // of all files
}

var (
	formatNames = map[string]format{
		"ndjson": formatLines, "jsonl": formatLines, "json": formatJSON, "bulk": formatBulk,
		"csv": formatCSV, "tsv": formatTSV, "parquet": formatParquet,
	}
	delimiterNames = map[string]byte{"tab": '\t', `\t`: '\t', "comma": ',', "semicolon": ';', "pipe": '|', "space": ' ', `\u0001`: 1, `\001`: 1, "^a": 1}
	binaryNames    = map[string]bool{"base64": false, "text": true}
	decimalNames   = map[string]reading{"point": decimalPoint, "dot": decimalPoint, ".": decimalPoint, "comma": decimalComma, ",": decimalComma}
	dateOrderNames = map[string]reading{"dmy": dayFirst, "mdy": monthFirst, "ymd": yearFirst}
	quotingNames   = map[string]quoting{"csv": quotesEnclose, "none": quotesAreText}
)

// Check reports a fault in the values of the options, without looking at any input.
func (o *Options) Check() error {
	_, err := o.parse()
	return err
}

func (o Options) parse() (s settings, err error) {
	if o.Note == nil {
		o.Note = func(string) {}
	}
	if o.Header == nil {
		o.Header = func(snapshot.Place, []string) {}
	}
	if o.Fields == nil {
		o.Fields = noFields{}
	}
	s = settings{Options: o, maxRecord: maxRecordBytes, blockBytes: blockBytes, decoder: new(decoder)}
	s.format = choose(&err, "--format", o.Format, formatNames, "ndjson, json, bulk, csv, tsv or parquet")
	s.readings = choose(&err, "--decimal", o.Decimal, decimalNames, "point or comma") |
		choose(&err, "--date-order", o.DateOrder, dateOrderNames, "dmy, mdy or ymd")
	s.quotes = choose(&err, "--quotes", o.Quotes, quotingNames, "csv or none")
	s.binaryIsText = choose(&err, "--binary", o.Binary, binaryNames, "base64 or text")
	if o.Columns != "" {
		columns, err := parseColumns(o.Columns)
		if err != nil {
			return s, fmt.Errorf("--columns: %w", err)
		}
		if s.declared = (&declaration{columns: columns}); o.HeaderRow != 0 {
			return s, errors.New("--columns is for tables without a header, so it cannot go with --header-row")
		}
	}
	if o.HeaderRow < 0 {
		return s, fmt.Errorf("--header-row %d is not a line: the first is 1", o.HeaderRow)
	}
	if d := o.Delimiter; len(d) == 1 && canDelimit(d[0]) {
		s.delimiter = d[0]
	} else {
		s.delimiter = choose(&err, "--delimiter", d, delimiterNames,
			"one ASCII character other than a quote, or tab, comma, semicolon, pipe or space")
	}
	if o.Encoding != "" {
		if s.encoding, _ = htmlindex.Get(o.Encoding); s.encoding == nil || s.encoding == encoding.Replacement {
			return s, fmt.Errorf("--encoding %q is unknown: use a name such as utf-8, utf-16le, windows-1252, latin1 or shift_jis", o.Encoding)
		}
		if s.encoding == unicode.UTF8 {
			s.encoding = nil // its decoder would hide invalid bytes
		}
	}
	return s, err
}

// choose looks up the value of a flag, and sets *err if there is no such choice.
func choose[T any](err *error, flag, value string, choices map[string]T, help string) T {
	choice, ok := choices[strings.ToLower(value)]
	if !ok && value != "" {
		*err = fmt.Errorf("%s %q is unknown: use %s", flag, value, help)
	}
	return choice
}

func canDelimit(c byte) bool { return c > 0 && c < 0x80 && c != '"' && c != '\n' && c != '\r' }

type noFields struct{}

func (noFields) Kind(string) mapping.Kind        { return mapping.Unmapped }
func (noFields) AcceptsDate(string, []byte) bool { return false }
