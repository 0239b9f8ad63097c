package input

import (
	"bytes"
	"strconv"
)

// number is a cell cut into the parts of a number. Its slices point into the cell.
type number struct {
	sign     byte   // 0, '+' or '-'
	whole    []byte // with the marks between its groups
	mark     []byte // between groups of three digits, if any
	fraction []byte
	exponent []byte // from the letter on
}

// groupMarks stand between thousands under either decimal mark: spaces and Swiss apostrophes.
var groupMarks = [...]string{" ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"}

const minusSign = "\u2212"

func countDigits(b []byte) int {
	for i, c := range b {
		if !isDigit(c) {
			return i
		}
	}
	return len(b)
}

// isSmallInteger reports whether cell is digits that are a 64-bit integer in JSON as they stand.
func isSmallInteger(cell []byte) bool {
	return len(cell) <= 18 && countDigits(cell) == len(cell) && (cell[0] != '0' || len(cell) == 1)
}

// parse reports whether cell, which is not empty, is a number under one reading. Digits with a
// leading zero are a code, not a number.
func (n *number) parse(cell []byte, r reading) bool {
	decimal, thousands := byte('.'), byte(',')
	if r == decimalComma {
		decimal, thousands = thousands, decimal
	}
	*n = number{}
	if cell[0] == '-' || cell[0] == '+' {
		n.sign, cell = cell[0], cell[1:]
	} else if hasPrefix(cell, minusSign) {
		n.sign, cell = '-', cell[len(minusSign):]
	}
	end := countDigits(cell)
	if end > 1 && cell[0] == '0' {
		return false
	}
	if 0 < end && end <= 3 && end < len(cell) && cell[0] != '0' && cell[end] != decimal {
		n.mark = groupMark(cell[end:], thousands)
		for len(n.mark) > 0 && bytes.HasPrefix(cell[end:], n.mark) {
			if end += len(n.mark); countDigits(cell[end:]) != 3 {
				return false
			}
			end += 3
		}
	}
	n.whole, cell = cell[:end], cell[end:]
	if len(cell) > 0 && cell[0] == decimal {
		end = 1 + countDigits(cell[1:])
		if n.fraction, cell = cell[1:end], cell[end:]; end == 1 || len(n.whole) == 0 && r == decimalComma {
			return false
		}
	}
	if len(n.whole)+len(n.fraction) == 0 {
		return false
	}
	n.exponent = cell
	return len(cell) == 0 && len(n.whole) < 300 || n.mark == nil && n.hasSoundExponent()
}

func groupMark(rest []byte, thousands byte) []byte {
	if rest[0] == thousands {
		return rest[:1]
	}
	for _, mark := range groupMarks {
		if hasPrefix(rest, mark) {
			return rest[:len(mark)]
		}
	}
	return nil
}

// hasSoundExponent reports whether the exponent is well-formed and keeps the number within a double.
func (n *number) hasSoundExponent() bool {
	if len(n.exponent) < 2 || n.exponent[0]|0x20 != 'e' {
		return false
	}
	digits := n.exponent[1:]
	if digits[0] == '+' || digits[0] == '-' {
		digits = digits[1:]
	}
	if len(digits) == 0 || len(digits) > 3 || countDigits(digits) != len(digits) {
		return false
	}
	if len(digits) < 3 && len(n.whole) < 200 {
		return true
	}
	_, err := strconv.ParseFloat(string(n.appendJSON(nil)), 64)
	return err == nil
}

// appendJSON writes the number with the digits that it has: nothing passes through a float.
func (n *number) appendJSON(out []byte) []byte {
	if n.sign == '-' {
		out = append(out, '-')
	}
	for _, c := range n.whole {
		if isDigit(c) {
			out = append(out, c)
		}
	}
	if len(n.whole) == 0 {
		out = append(out, '0')
	}
	if len(n.fraction) > 0 {
		out = append(append(out, '.'), n.fraction...)
	}
	return append(out, n.exponent...)
}

func classifyNumber(cell []byte) verdict {
	if isSmallInteger(cell) {
		return verdict{readings: anyNumber}
	}
	var point, comma number
	switch byPoint, byComma := point.parse(cell, decimalPoint), comma.parse(cell, decimalComma); {
	case byPoint && byComma && len(point.fraction) != len(comma.fraction):
		if len(point.fraction) > 0 {
			return verdict{anyNumber, ambiguous | measured}
		}
		return verdict{anyNumber, ambiguous | undotted}
	case byPoint && byComma:
		return verdict{anyNumber, point.traits()}
	case byPoint:
		return verdict{decimalPoint, point.traits()}
	case byComma && comma.mark == nil && len(comma.exponent) == 0 && (len(comma.fraction) == 1 || comma.fraction[0] != '0'):
		return verdict{decimalComma, comma.traits() | listLike}
	case byComma && comma.mark == nil:
		return verdict{decimalComma, comma.traits() | numberLike}
	case byComma:
		return verdict{decimalComma, comma.traits()}
	}
	return verdict{}
}

func (n *number) traits() (t traits) {
	if len(n.fraction) > 0 || n.sign == '-' {
		t |= measured
	}
	if n.sign == '+' || len(n.exponent) > 0 && isDigit(n.exponent[1]) {
		t |= codeLike
	}
	if len(n.fraction)+len(n.exponent) == 0 && len(n.whole) > 18 {
		var digits [32]byte
		if _, err := strconv.ParseInt(string(n.appendJSON(digits[:0])), 10, 64); err != nil {
			t |= long
		}
	}
	switch {
	case n.mark == nil:
	case len(n.fraction) == 0 && n.sign != '-' && n.hasListLikeGroups():
		t |= listLike
	default:
		t |= numberLike
	}
	return t
}

// hasListLikeGroups reports whether the groups could be a list of codes, a telephone number or an
// IP address.
func (n *number) hasListLikeGroups() bool {
	if len(n.mark) > 1 || n.mark[0] == '\'' {
		return false
	}
	if n.mark[0] == ' ' {
		return countDigits(n.whole) == 3 || n.sign == '+'
	}
	isAddress := n.mark[0] == '.' && bytes.Count(n.whole, n.mark) == 3
	return (isAddress || countDigits(n.whole) == 3) && !bytes.Contains(n.whole, []byte{n.mark[0], '0'})
}
