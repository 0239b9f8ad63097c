package input

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot"
)

// metadataColumns name a document. They are strings whatever they look like.
var metadataColumns = []string{"_id", "_index", "_routing", "_type", "_mapping"}

// column gathers what the cells of one name can be, over all tables with the same delimiter.
type column struct {
	name      string
	delimiter byte
	kind      mapping.Kind
	fields    Fields
	declared  *cellType // if so, reading holds those that the user chose

	open   reading // the readings that every cell that is a value allows
	traits traits  // that any such cell has
	values int     // cells that have some reading
	texts  int     // cells that have none

	first, firstText, firstAmbiguous, firstShortYear witness
	// proof is the first cell that ruled a reading out, and objection the first that fits no reading left.
	proof, objection witness

	compact  compactDates
	accepted acceptedDates

	reading reading // the result: one reading, or none for strings
}

// witness is a cell that a message may quote.
type witness struct {
	place snapshot.Place
	text  string
}

func (w *witness) found() bool { return w.text != "" }

// offer makes cell the witness, unless there is one.
func (w *witness) offer(place *snapshot.Place, cell []byte) {
	if !w.found() {
		*w = witness{*place, fmt.Sprintf("%.60s", cell)}
	}
}

// kind returns what the mapping or the options demand of a column.
func (s *settings) kind(name string) mapping.Kind {
	if slices.Contains(metadataColumns, name) || slices.Contains(s.TextColumns, name) {
		return mapping.String
	}
	return s.Fields.Kind(name)
}

func newColumn(name string, delimiter byte, opts *settings) *column {
	c := &column{name: name, delimiter: delimiter, kind: opts.kind(name), fields: opts.Fields}
	c.open = c.wanted()
	return c
}

// wanted returns the readings that the mapping allows.
func (c *column) wanted() reading {
	switch c.kind {
	case mapping.Unmapped:
		return anyReading
	case mapping.Number:
		return anyNumber
	case mapping.Date:
		return anyDate
	case mapping.Boolean:
		return boolean
	}
	return 0
}

// settled reports whether more cells could change nothing, not even a note.
func (c *column) settled() bool {
	if c.declared != nil {
		return true
	}
	if c.kind == mapping.Unmapped {
		return c.texts > 16 && c.texts > c.values
	}
	return c.kind != mapping.Number && c.kind != mapping.Date
}

// observe takes in a trimmed cell that is not empty.
func (c *column) observe(cell []byte, place *snapshot.Place) {
	if c.kind == mapping.Date && c.fields.AcceptsDate(c.name, cell) {
		c.accepted.observe(cell, place)
		c.compact.observe(cell, place)
		return
	}
	if c.first.found() && c.open&anyNumber != 0 && isSmallInteger(cell) { // It tells nothing new.
		c.values++
		return
	}
	v := classify(cell, c.wanted())
	if v.readings == 0 {
		c.texts++
		c.firstText.offer(place, cell)
		return
	}
	c.values++
	c.first.offer(place, cell)
	if fresh := v.traits &^ c.traits; fresh != 0 {
		if c.traits |= fresh; fresh&ambiguous != 0 {
			c.firstAmbiguous.offer(place, cell)
		}
		if fresh&shortYear != 0 {
			c.firstShortYear.offer(place, cell)
		}
	}
	switch left := c.open & v.readings; {
	case left == 0:
		c.objection.offer(place, cell)
	case left != c.open:
		if c.open = left; bits.OnesCount8(uint8(left&^yearFirst)) <= 1 {
			c.proof.offer(place, cell)
		}
	}
}

// candidates returns the readings that the cells leave, or none if they are strings. The year is
// first only where nothing else fits.
func (c *column) candidates() reading {
	switch {
	case c.kind == mapping.Boolean:
		return boolean
	case c.values == 0:
		return 0
	case c.kind != mapping.Unmapped:
	case c.texts > 0 || c.objection.found() || c.traits&long != 0 || c.traits&(codeLike|measured) == codeLike:
		return 0
	}
	if c.open == yearFirst {
		return yearFirst
	}
	return c.open &^ yearFirst
}

// doubtful reports whether an unmapped column may well be lists or codes that look like values,
// given the readings that the user chose.
func (c *column) doubtful(chosen reading) bool {
	switch vouched := chosen&c.open != 0; {
	case c.kind != mapping.Unmapped:
		return false
	case c.traits&serialLike != 0 || c.open == yearFirst:
		return !vouched
	case c.traits&(listLike|numberLike) != listLike:
		return false
	default: // Spreadsheets put semicolons between cells because commas are in their numbers.
		return c.traits&(measured|ambiguous) == 0 || !vouched && (c.delimiter != ';' || c.open != decimalComma)
	}
}

// class returns the readings of the column's JSON type: all for strings, and none if it is empty.
func (c *column) class(chosen reading) reading {
	class := c.open.class()
	switch {
	case c.values+c.texts == 0:
		return 0
	case c.candidates() == 0 || c.doubtful(chosen) || chosen&class != 0 && chosen&c.open == 0:
		return anyReading
	}
	return class
}

// say words a remark about one cell of the column.
func (c *column) say(w witness, format string, args ...any) error {
	return errorAt(w.place, "column %q: %q %s", c.name, w.text, fmt.Sprintf(format, args...))
}
