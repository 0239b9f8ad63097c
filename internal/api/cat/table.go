package cat

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/rest"
)

// table is ready to print. An empty cell is nil.
type table struct {
	headings []string
	right    []bool
	rows     [][]*string
}

func fill[T any](columns []Column[T], rows []T, u units) *table {
	t := &table{}
	for _, c := range columns {
		t.headings, t.right = append(t.headings, c.Name), append(t.right, c.Style&Right != 0)
	}
	for _, row := range rows {
		cells := make([]*string, len(columns))
		for i, c := range columns {
			if value := c.Value(row); value != nil {
				cells[i] = new(u.format(value))
			}
		}
		t.rows = append(t.rows, cells)
	}
	return t
}

func help[T any](columns []Column[T]) rest.Text {
	t := &table{right: make([]bool, 5)}
	for _, c := range columns {
		t.rows = append(t.rows, []*string{&c.Name, new("|"), &c.Aliases, new("|"), &c.Help})
	}
	return t.text(false)
}

func (t *table) text(withHeadings bool) rest.Text {
	var lines [][]string
	if withHeadings {
		lines = append(lines, t.headings)
	}
	for _, row := range t.rows {
		line := make([]string, len(row))
		for i, cell := range row {
			if cell != nil {
				line[i] = *cell
			}
		}
		lines = append(lines, line)
	}
	widths := make([]int, len(t.right))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for _, line := range lines {
		for i, cell := range line {
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			if i > 0 {
				out.WriteByte(' ')
			}
			if t.right[i] {
				out.WriteString(padding)
			}
			out.WriteString(cell)
			if !t.right[i] && i < len(line)-1 {
				out.WriteString(padding)
			}
		}
		out.WriteByte('\n')
	}
	return rest.Text(out.String())
}

// AppendJSON appends an object for each row, whose members are in the order of the columns.
func (t *table) AppendJSON(dst []byte) []byte {
	quote := func(text *string) {
		quoted, _ := json.Marshal(text) // a string cannot fail
		dst = append(dst, quoted...)
	}
	dst = append(dst, '[')
	for n, row := range t.rows {
		if n > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, '{')
		for i, cell := range row {
			if i > 0 {
				dst = append(dst, ',')
			}
			quote(&t.headings[i])
			dst = append(dst, ':')
			quote(cell)
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}
