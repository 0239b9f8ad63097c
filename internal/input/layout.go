package input

import (
	"bytes"
	"errors"
	"regexp"
	"slices"

	"github.com/shardsmith/shardsmith/snapshot"
)

const (
	sampleRows   = 200
	maxTitleRows = 30
	maxNameWords = 3 // more make a title, not the name of a column
)

// layout is how a table is written.
type layout struct {
	dialect
	sepLine    bool    // the first line only names the delimiter
	headerLine int64   // 0 if the text has no rows
	shapes     []shape // of the first rows
	titles     int     // how many of those stand above the header
}

var sepPattern = regexp.MustCompile(`^(?i)"?sep=([^\r\n"[:^ascii:]])"?[,;\t|]*(\r|\n|$)`)

// detectLayout tries each delimiter on the head of a table, and takes the one that makes the best table.
func detectLayout(head []byte, isTSV bool, opts *settings) layout {
	// In a tie the first wins: commas are the likeliest to be part of the cells.
	candidates := []byte{'\t', ';', '|', ','}
	sep := sepPattern.FindSubmatch(head)
	if opts.delimiter != 0 {
		candidates = []byte{opts.delimiter}
	} else if sep != nil {
		candidates = sep[1]
	}
	var best layout
	var bestScore []int
	for i, candidate := range candidates {
		l := layout{dialect: dialect{delimiter: candidate, quotes: opts.quotes, spaced: candidate != ' '}, sepLine: sep != nil, headerLine: int64(opts.HeaderRow)}
		rows := l.describe(head)
		if l.spaced = l.spaced && isSpaced(rows, candidate); !l.spaced {
			rows = l.describe(head)
		}
		if len(rows) == 0 {
			return l
		}
		if l.shapes = rows; opts.HeaderRow == 0 {
			l.titles = countTitles(rows)
			l.headerLine = rows[l.titles].line
		}
		score := rate(rows, l.titles)
		if isTSV && candidate != '\t' && l.titles > 0 && opts.delimiter == 0 {
			continue
		}
		if i == 0 || slices.Compare(score, bestScore) > 0 {
			best, bestScore = l, score
		}
	}
	return best
}

// checkIsTable refuses text that nothing but its layout calls a table, unless that is plainly one.
func (l layout) checkIsTable() error {
	const advice = "; if it is a table, pass --format csv or name it *.csv, and otherwise leave it out"
	if len(l.shapes) == 0 {
		return nil
	}
	table, fitting := l.shapes[l.titles:], 0
	for _, row := range table {
		if row.width >= table[0].reach && row.reach <= table[0].width {
			fitting++
		}
	}
	switch {
	case table[0].reach == 1:
		return errors.New("this text is neither JSON nor a table of several columns" + advice)
	case 4*fitting < 3*len(table) || l.titles > len(table):
		return errors.New("this text is neither JSON nor a table with rows of one width" + advice)
	}
	return nil
}

// titleMayBeHeader reports whether the first title could as well name the columns, and the header
// be a row of data.
func titleMayBeHeader(rows []shape, titles int) bool {
	if titles == 0 {
		return false
	}
	first, header, data := rows[0], rows[titles], rows[titles+1:]
	isRemark := first.startsWithLabel || hasPrefix(first.raw, "# ") || bytes.Contains(first.raw, []byte(": "))
	isRemark = isRemark && !hasPrefix(header.raw, "# ") // The header may be one more.
	if first.values > 0 || isRemark || len(bytes.Fields(first.raw)) > maxNameWords*first.filled ||
		slices.ContainsFunc(rows[1:titles+1], func(row shape) bool { return row.afterBlank }) {
		return false
	}
	alike := 0
	for _, row := range data {
		if row.values == header.values && row.hasYear == header.hasYear {
			alike++
		}
	}
	return 2*alike >= len(data)
}

// rate says how well rows make a table. Of two results, the first difference decides.
func rate(rows []shape, titles int) []int {
	header, table := rows[titles], rows[titles:]
	agreeing := count(table, header.width)
	// A header of values suggests that the delimiter is a decimal comma or part of a text.
	names := min(header.width, 2+header.filled-header.values)
	switch {
	case header.width == 1: // A lone column needs a delimiter that leaves its cells whole.
		return []int{1, agreeing}
	case len(table) > 1 && table[1].width == header.width && 4*agreeing >= 3*len(table):
		return []int{3, -titles, agreeing, names}
	case titles == 0 || header.width > 2:
		return []int{2, agreeing, names}
	}
	return nil
}

// shape is what tells a title, a header and a row of data apart.
type shape struct {
	line                  int64
	raw                   []byte
	width, filled, values int  // cells: all, those not empty, and numbers, dates or booleans
	reach                 int  // cells up to the last that is not empty
	startsEmpty           bool // its first cell is empty
	startsWithValue       bool
	startsWithLabel       bool // as in "Exported:"
	afterBlank            bool
	hasYear               bool
}

// describe returns the shapes of the first rows that are not empty, from the header on if its line is known.
func (l layout) describe(head []byte) (shapes []shape) {
	rows := newRowSplitter(sample(head), l.dialect)
	var rec snapshot.Record
	afterBlank := false
	for len(shapes) < sampleRows && rows.next(&rec) == nil {
		if l.sepLine && rec.Place.Line == 1 || rec.Place.Line < l.headerLine {
			continue
		}
		if allBlank(rows.cells) {
			afterBlank = true
			continue
		}
		first := trimCell(rows.cells[0])
		s := shape{
			line: rec.Place.Line, raw: rec.Source, width: len(rows.cells), afterBlank: afterBlank,
			startsEmpty: len(first) == 0, startsWithValue: isValue(first), startsWithLabel: bytes.HasSuffix(first, []byte(":")),
		}
		for i, cell := range rows.cells {
			if cell = trimCell(cell); len(cell) > 0 {
				s.filled, s.reach = s.filled+1, i+1
			}
			if isValue(cell) {
				s.values++
				s.hasYear = s.hasYear || isYear(cell)
			}
		}
		if rec.Err != nil {
			s.width, s.filled, s.reach = 1, 1, 1
		}
		shapes, afterBlank = append(shapes, s), false
	}
	return shapes
}

func isValue(cell []byte) bool { return len(cell) > 0 && classify(cell, anyReading).readings != 0 }

func count(rows []shape, width int) (n int) {
	for _, row := range rows {
		if row.width == width {
			n++
		}
	}
	return n
}

// isSpaced reports whether all rows of the usual width have a space after each delimiter, except
// perhaps before a quote.
func isSpaced(rows []shape, delimiter byte) (spaced bool) {
	width := usualWidth(rows)
	for _, row := range rows {
		if row.width != width || row.filled < 2 {
			continue
		}
		spaces := bytes.Count(row.raw, []byte{delimiter, ' '})
		if spaces+bytes.Count(row.raw, []byte{delimiter, '"'}) < row.filled-1 {
			return false
		}
		spaced = spaced || spaces >= row.filled-1 && bytes.IndexByte(row.raw, '"') < 0 || bytes.Count(row.raw, []byte{delimiter, ' ', '"'}) == width-1
	}
	return spaced
}

// usualWidth returns the most frequent width, or that of a few wider rows at the end, which titles
// may outnumber.
func usualWidth(rows []shape) (width int) {
	most := 0
	for i, row := range rows {
		n := count(rows[i:], row.width)
		if i+n == len(rows) && i <= maxTitleRows && (n >= min(3, i+1) || n == 2 && row.afterBlank) && row.width > width {
			return row.width
		}
		if n > most || n == most && row.width > width {
			width, most = row.width, n
		}
	}
	return width
}

// countTitles returns how many rows stand above the header. In doubt the first row is the header.
func countTitles(rows []shape) int {
	width, used := usualWidth(rows), 0
	for _, row := range rows {
		if row.width == width {
			used = max(used, row.filled)
		}
	}
	// namesAbove reports whether row i has only names, and the next has values.
	namesAbove := func(i int) bool { return i+1 < len(rows) && rows[i].values == 0 && rows[i+1].values > 0 }
	isTitle := func(i int) bool {
		row := rows[i]
		switch {
		case i+1 == len(rows):
			return false
		case row.width != width && rows[i+1].afterBlank && rows[i+1].values == 0:
			return true
		case row.filled >= used:
			return used == 2 && row.startsWithLabel && row.values+rows[i+1].values > 0 && !namesAbove(i)
		case row.startsEmpty && row.filled == used-1: // above a column of row numbers
			return namesAbove(i + 1)
		}
		return row.filled == 1 || row.filled <= used/2 || row.values > 0 || row.startsWithLabel || namesAbove(i+1)
	}
	if !isTitle(0) {
		return 0
	}
	last := min(maxTitleRows, len(rows)-1)
	// Above a narrow table, details such as "Exported,2024-01-31" are as wide as the header.
	for i := 1; i < last && rows[i-1].filled <= 2; i++ {
		if rows[i].afterBlank && rows[i].filled >= used && namesAbove(i) {
			return i
		}
	}
	for i := 1; i <= last; i++ {
		if isTitle(i) {
			continue
		}
		row, setOff := rows[i], rows[i].afterBlank
		if row.values == 0 && (i < last || setOff) {
			return i
		}
		// Years may name columns, but not the first one.
		if !row.startsWithValue && i < last && rows[i+1].values >= row.values && (setOff || rows[0].filled == 1) {
			return i
		}
		break
	}
	return 0
}
