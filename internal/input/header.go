package input

import (
	"regexp"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot"
)

// headerDoubt finds out whether a table lacks a header, so that its first row of data stands in for one.
type headerDoubt struct {
	header  snapshot.Place
	again   witness // the first cell that has its column's name
	repeats int
}

func (h *headerDoubt) observe(t *table, cells [][]byte, place *snapshot.Place) {
	for i, cell := range cells {
		if name := t.names[i]; len(cell) >= len(name) && name != "" && string(trimCell(cell)) == name {
			h.again.offer(place, cell)
			h.repeats++
		}
	}
}

// addressPattern matches a URL or an e-mail address.
var addressPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+://\S+|[^@\s]+@[^@\s]+\.\pL+)$`) })

// err weighs the evidence, once all rows have been seen.
func (h *headerDoubt) err(t *table) error {
	if slices.ContainsFunc(t.columns, (*column).provesHeader) {
		return nil
	}
	refuse := func(cause string, args ...any) error {
		return errorAt(h.header, "this row has to name the columns, but seems to be data, as "+cause+": add a header, or pass --header-row %d if it is one, or list the columns with --columns",
			append(args, h.header.Line)...)
	}
	// A list of words may well hold the one that names it.
	if h.repeats > 1 || h.repeats == 1 && t.needed > 1 {
		return refuse("%q is in its column again on line %d", h.again.text, h.again.place.Line)
	}
	for _, c := range t.columns {
		if c != nil && c.isNamedLikeItsCells() {
			return refuse("%.60q is like %q below it", c.name, c.first.text+c.firstText.text)
		}
	}
	return nil
}

// provesHeader reports whether the user knows the column's name, or that is a word above values.
func (c *column) provesHeader() bool {
	return c != nil && (c.kind != mapping.Unmapped || c.values > 0 && c.texts == 0 && !isValue([]byte(c.name)))
}

// isNamedLikeItsCells makes an exception for years, which often name columns of numbers.
func (c *column) isNamedLikeItsCells() bool {
	name := []byte(c.name)
	if c.values == 0 {
		return addressPattern().Match(name) && addressPattern().MatchString(c.firstText.text)
	}
	return c.texts == 0 && classify(name, anyReading).readings&c.open != 0 && (!isYear(name) || isYear([]byte(c.first.text)))
}
