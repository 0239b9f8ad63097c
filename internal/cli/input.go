package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/input"
	"github.com/shardsmith/shardsmith/snapshot"
)

// inputFlags are the arguments and flags of every command that reads users' files.
type inputFlags struct {
	Inputs []string `arg:"" name:"input" help:"Files, folders, s3:// or hdfs:// URLs of NDJSON, JSON arrays, bulk requests, CSV, TSV or Parquet, or - for standard input."`

	Format    string `group:"Reading" placeholder:"ndjson|json|bulk|csv|tsv|parquet" help:"The format of all inputs (default: by name and content)."`
	Encoding  string `group:"Reading" placeholder:"NAME" help:"The text's encoding, such as windows-1252 (default: UTF-8, or what a BOM says)."`
	Delimiter string `group:"Reading" placeholder:"tab|comma|semicolon|pipe|space|CHAR" help:"What stands between cells."`
	Decimal   string `group:"Reading" placeholder:"point|comma" help:"The decimal mark in cells."`
	Quotes    string `group:"Reading" placeholder:"csv|none" help:"Whether quotes enclose cells, or are text."`
	HeaderRow int    `group:"Reading" placeholder:"N" help:"The line of each table's header, from 1."`
	DateOrder string `group:"Reading" placeholder:"dmy|mdy|ymd" help:"The order of dates such as 01/02/03 in cells."`
	Columns   string `group:"Reading" placeholder:"LIST" help:"The columns of tables without a header, such as id:long,name:chararray (default: from .pig_schema)."`
	Binary    string `group:"Reading" placeholder:"base64|text" help:"What Parquet's bytes without a type become (default: base64)."`
}

// openInputs opens the inputs. Of opts, the command sets Fields, TextColumns, Exclude and TempDir;
// empty names in the lists do not count.
func (f *inputFlags) openInputs(ctx context.Context, c *console, opts input.Options) (*input.Reader, error) {
	isEmpty := func(name string) bool { return name == "" }
	opts.TextColumns, opts.Exclude = slices.DeleteFunc(opts.TextColumns, isEmpty), slices.DeleteFunc(opts.Exclude, isEmpty)
	opts.Format, opts.Encoding, opts.Delimiter, opts.Decimal = f.Format, f.Encoding, f.Delimiter, f.Decimal
	opts.DateOrder, opts.Quotes, opts.HeaderRow = f.DateOrder, f.Quotes, f.HeaderRow
	opts.Columns, opts.Binary = f.Columns, f.Binary
	opts.Stdin = c.stdin
	opts.Note = func(note string) { c.notef("%s", note) }
	opts.Header = func(at snapshot.Place, names []string) { c.notef("%s: taken as the header: %s", at, listOf(names)) }
	if err := opts.Check(); err != nil {
		return nil, usageError{err}
	}
	reader, err := input.Open(ctx, f.Inputs, opts)
	for _, name := range f.Inputs {
		if advice := pathAdvice(name, err); advice != "" && strings.HasPrefix(err.Error(), name+": ") {
			return nil, fmt.Errorf("the input %w\n%s", err, advice)
		}
	}
	return reader, err
}

// listOf quotes the first few names.
func listOf(names []string) string {
	const most = 40
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
