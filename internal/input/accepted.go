package input

import (
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot"
)

// acceptedDates has those cells of a date field which its format takes as they are, but perhaps not as they are meant.
type acceptedDates struct {
	dayNumber, seconds, openOrder witness
	// proven has the orders that some of them need.
	proven reading
}

func (a *acceptedDates) observe(cell []byte, place *snapshot.Place) {
	switch digits := countDigits(cell); {
	case digits == len("45293"):
		a.dayNumber.offer(place, cell)
	case digits == len("1706691900"):
		a.seconds.offer(place, cell)
	case digits <= 2 && (a.proven == 0 || !a.openOrder.found()):
		if v := classifyDate(cell); v.traits&ambiguous != 0 {
			a.openOrder.offer(place, cell)
		} else if order := v.readings &^ yearFirst; order == dayFirst || order == monthFirst {
			a.proven |= order
		}
	}
}

// hasOpenOrder reports whether a cell is a date whose day could be its month.
func hasOpenOrder(cell []byte) bool {
	return countDigits(cell) <= 2 && classifyDate(cell).traits&ambiguous != 0
}

// judgeAccepted notes such cells, and fails if the format has another order than the user or the column's other cells.
func (c *column) judgeAccepted(chosen reading, note func(string)) error {
	const onlyAsMillis = "99999999999999999" // too many seconds
	seen := &c.accepted
	if seen.dayNumber.found() {
		note(c.say(seen.dayNumber, "goes to the mapping as it is; if it is a spreadsheet's day number, format the column as dates and save again").Error())
	}
	if seen.seconds.found() && c.fields.AcceptsDate(c.name, []byte(onlyAsMillis)) {
		note(c.say(seen.seconds, "is read as milliseconds since 1970; if it is seconds, give the field the format epoch_second").Error())
	}
	if !seen.openOrder.found() {
		return nil
	}
	order := c.orderOfFormat(seen.openOrder.text)
	by := "--date-order"
	if chosen == 0 && (c.open&order == 0 && seen.proven&order == 0 || c.traits&ambiguous != 0) {
		chosen, by = c.reading, fmt.Sprintf("%q at %v", c.tellingCell().text, c.tellingCell().place)
	}
	if err := orderClash(order, chosen, by); err != nil {
		return c.say(seen.openOrder, "%v", err)
	}
	return nil
}

// orderOfFormat returns how the field's format reads a cell with an open order, or 0 if that does not show.
func (c *column) orderOfFormat(cell string) reading {
	end := func(number int) int { return number + countDigits([]byte(cell[number:])) }
	mayBeDay := func(number int) bool {
		return c.fields.AcceptsDate(c.name, []byte(cell[:number]+"13"+cell[end(number):]))
	}
	first := strings.IndexAny(cell, "0123456789")
	switch leads := mayBeDay(first); {
	case leads == mayBeDay(end(first)+1):
		return 0
	case leads:
		return dayFirst
	}
	return monthFirst
}

func orderClash(ofFormat, meant reading, by string) error {
	if ofFormat == 0 || meant != ofFormat.rival() {
		return nil
	}
	return fmt.Errorf("has %s by the field's format, but %s by %s: change the one that is wrong",
		conventions[ofFormat].phrase, conventions[meant].phrase, by)
}
