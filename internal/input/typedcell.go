package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/input/internal/words"
)

var (
	errAmbiguousDate = errors.New("can be read with the day or the month first: pass --date-order")
	errBrackets      = errors.New("does not have the declared fields in balanced brackets; Pig does not escape the commas and brackets in their strings")
)

// appendDeclared writes a cell as its declared type. One that does not fit is written as a string, with an error.
func (c *column) appendDeclared(out, cell []byte) ([]byte, error) {
	if c.kind == mapping.String && c.declared.kind < tupleCell {
		return words.AppendString(out, cell), nil
	}
	typed, err := c.appendTyped(out, cell, c.declared)
	if err != nil {
		return words.AppendString(out, cell), fmt.Errorf("column %q: %w", c.name, err)
	}
	return typed, nil
}

func (c *column) appendTyped(out, cell []byte, t *cellType) (_ []byte, err error) {
	if t.kind != textCell {
		cell = trimCell(cell)
	}
	if len(cell) == 0 {
		return append(out, "null"...), nil
	}
	fits := true
	switch t.kind {
	case textCell:
		out = words.AppendString(out, cell)
	case integerCell, decimalCell:
		out, fits = c.appendNumber(out, cell, t)
	case booleanCell:
		value := parseBoolean(cell)
		out, fits = append(out, value...), value != ""
	case dateCell:
		out, fits, err = c.appendDeclaredDate(out, cell)
	case tupleCell, bagCell, mapCell:
		if out, err = c.appendContainer(out, cell, t); !errors.Is(err, errBrackets) {
			return out, err
		}
		return nil, fmt.Errorf("the %s %.60q %v", t.Type, cell, err) //nolint:errorlint // Outer containers are not to blame.
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%.60q %w", cell, err)
	case !fits && cell[0] == '"':
		return nil, fmt.Errorf("%.60q is not of the type %s; if quotes enclose cells, pass --quotes csv", cell, t.Type)
	case !fits && t.kind <= decimalCell && c.reading&anyNumber == 0 && bytes.IndexByte(cell, ',') >= 0:
		return nil, fmt.Errorf("%.60q is not of the type %s; if the comma is part of a number, pass --decimal", cell, t.Type)
	case !fits:
		return nil, fmt.Errorf("%.60q is not of the type %s", cell, t.Type)
	}
	return out, nil
}

// appendNumber takes marks between thousands only where --decimal says which they are.
func (c *column) appendNumber(out, cell []byte, t *cellType) (_ []byte, fits bool) {
	if t.kind == decimalCell && string(cell) == "NaN" {
		return append(out, "null"...), true
	}
	for len(cell) > 1 && cell[0] == '0' && isDigit(cell[1]) {
		cell = cell[1:]
	}
	var n number
	if chosen := c.reading & anyNumber; !n.parse(cell, chosen) || chosen == 0 && len(n.whole) != countDigits(n.whole) {
		return out, false
	}
	if t.kind == integerCell && len(bytes.TrimLeft(n.fraction, "0")) == 0 {
		n.fraction = nil
	}
	start, isWhole := len(out), len(n.fraction)+len(n.exponent) == 0
	out = n.appendJSON(out)
	switch {
	case t.kind == decimalCell && isWhole: // lest the field is inferred to hold integers
		return append(out, ".0"...), true
	case t.kind == decimalCell:
		return out, true
	case t.bits == 0 || !isWhole:
		return out, isWhole
	}
	_, err := strconv.ParseInt(string(out[start:]), 10, t.bits)
	return out, err == nil
}

func (c *column) appendDeclaredDate(out, cell []byte) (_ []byte, fits bool, err error) {
	var d date
	if c.kind == mapping.Date && !isCompact(cell) && c.fields.AcceptsDate(c.name, cell) {
		if chosen := c.reading & anyDate; chosen != 0 && hasOpenOrder(cell) {
			err = orderClash(c.orderOfFormat(string(cell)), chosen, "--date-order")
		}
		return words.AppendString(out, cell), true, err
	}
	if len(cell) > len("2006-") && cell[len("2006")] == '-' {
		if _, isISO := datetime.Default.Match(cell); isISO {
			return words.AppendString(out, cell), true, nil
		}
	}
	order := c.reading & anyDate
	if !d.parseCompact(cell) {
		v := classifyDate(cell)
		if order == 0 && v.traits&ambiguous != 0 {
			return out, false, errAmbiguousDate
		}
		if order == 0 {
			order = v.readings & -v.readings
		}
		if v.readings&order == 0 || !d.parse(cell) {
			return out, false, nil
		}
	}
	day, _ := d.day(order)
	iso := d.appendISO(append(out, '"'), day)
	if c.kind == mapping.Date && !c.fields.AcceptsDate(c.name, iso[len(out)+1:]) {
		return words.AppendString(out, cell), true, nil
	}
	return append(iso, '"'), true, nil
}

var (
	untyped       = &cellType{}
	pigBrackets   = map[cellKind]string{tupleCell: "()", bagCell: "{}", mapCell: "[]"}
	jsonArray     = [2]byte{'[', ']'}
	jsonObject    = [2]byte{'{', '}'}
	bracketLevels = [256]int8{'(': 1, '{': 1, '[': 1, ')': -1, '}': -1, ']': -1}
)

// appendContainer reads a tuple (a,b), a bag {(a,b),(c,d)} or a map [k#v,l#w]. A tuple is an object
// if its fields have names, else an array; in a bag, one of a single field without a name is that value.
func (c *column) appendContainer(out, cell []byte, t *cellType) (_ []byte, err error) {
	if pair := pigBrackets[t.kind]; len(cell) < 2 || cell[0] != pair[0] || cell[len(cell)-1] != pair[1] {
		return nil, errBrackets
	}
	rest, start, brackets := cell[1:len(cell)-1], len(out), jsonArray
	isNamed := len(t.Fields) > 0 && t.Fields[0].Name != ""
	if t.kind == mapCell || t.kind == tupleCell && isNamed {
		brackets = jsonObject
	}
	n := 0
	for more := len(rest) > 0; more && err == nil; n++ {
		item := rest
		if more = false; t.kind != tupleCell || len(t.Fields) != 1 { // A lone field may hold anything.
			item, rest, more = cutItem(rest)
		}
		switch {
		case t.kind == bagCell:
			out, err = c.appendBagged(append(out, ','), item, t)
		case t.kind == mapCell:
			out, err = c.appendEntry(append(out, ','), item, t)
		case len(t.Fields) == 0:
			out, err = c.appendTyped(append(out, ','), item, untyped)
		case n == len(t.Fields):
			err = errBrackets
		case !isNamed:
			out, err = c.appendTyped(append(out, ','), item, t.Fields[n])
		case len(item) > 0:
			out, err = c.appendTyped(words.AppendKey(out, t.Fields[n].Name), item, t.Fields[n])
		}
	}
	switch {
	case err != nil:
		return nil, err
	case t.kind == tupleCell && n > 0 && n < len(t.Fields):
		return nil, errBrackets
	case len(out) == start:
		return append(out, brackets[:]...), nil
	}
	out[start] = brackets[0]
	return append(out, brackets[1]), nil
}

func (c *column) appendBagged(out, item []byte, bag *cellType) ([]byte, error) {
	start := len(out)
	out, err := c.appendContainer(out, item, &cellType{kind: tupleCell, Fields: bag.Fields})
	if err != nil || len(bag.Fields) != 1 || bag.Fields[0].Name != "" {
		return out, err
	}
	if out = slices.Delete(out[:len(out)-1], start, start+1); len(out) == start {
		out = append(out, "null"...)
	}
	return out, nil
}

func (c *column) appendEntry(out, item []byte, t *cellType) ([]byte, error) {
	key, value, found := bytes.Cut(item, []byte{'#'})
	if !found {
		return nil, errBrackets
	}
	valueType := untyped
	if len(t.Fields) > 0 {
		valueType = t.Fields[0]
	}
	return c.appendTyped(append(words.AppendString(out, key), ':'), value, valueType)
}

// cutItem cuts text at its first comma outside of brackets.
func cutItem(text []byte) (item, rest []byte, more bool) {
	level := 0
	for i, c := range text {
		if level += int(bracketLevels[c]); c == ',' && level == 0 {
			return text[:i], text[i+1:], true
		}
	}
	return text, nil, false
}
