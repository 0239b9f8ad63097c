package input

import "bytes"

// reading is a set of ways to read a cell as something else than a string.
type reading uint8

const (
	decimalPoint reading = 1 << iota // 1,234.5
	decimalComma                     // 1.234,5
	dayFirst                         // 31/01/2024
	monthFirst                       // 01/31/2024
	yearFirst                        // 24/01/31
	boolean

	anyNumber  = decimalPoint | decimalComma
	anyDate    = dayFirst | monthFirst | yearFirst
	anyReading = anyNumber | anyDate | boolean
)

// class returns all readings that give the same JSON type as those in r, or none if they differ.
func (r reading) class() reading {
	for _, class := range [...]reading{anyNumber, anyDate, boolean} {
		if r != 0 && r&^class == 0 {
			return class
		}
	}
	return 0
}

// traits say how far a cell's spelling can be trusted. They are gathered over a column.
type traits uint16

const (
	ambiguous  traits = 1 << iota // its readings give different values
	undotted                      // it is ambiguous, and written with other marks than dots
	long                          // an integer that does not fit 64 bits
	codeLike                      // +4930123 or 12E3
	measured                      // it has a fraction or a minus, as no code has
	listLike                      // 1,2 or 100,200,300 or 10.100.200.100
	numberLike                    // it has a comma or groups as no list has: 3,05 or 1,000,000
	shortYear                     // a date without a century
	serialLike                    // 01.02.03 or 10-11-12
)

// verdict is what one cell can be.
type verdict struct {
	readings reading
	traits   traits
}

// classify tries the wanted readings on a trimmed cell that is not empty.
func classify(cell []byte, wanted reading) verdict {
	if wanted&anyNumber != 0 && cell[0]|0x20-'a' >= 26 {
		if v := classifyNumber(cell); v.readings != 0 {
			return v
		}
	}
	if wanted&boolean != 0 && parseBoolean(cell) != "" {
		return verdict{readings: boolean}
	}
	if wanted&anyDate != 0 {
		return classifyDate(cell)
	}
	return verdict{}
}

// parseBoolean returns "true", "false", or "" for any other cell.
func parseBoolean(cell []byte) string {
	switch {
	case len(cell) == 4 && bytes.EqualFold(cell, []byte("true")):
		return "true"
	case len(cell) == 5 && bytes.EqualFold(cell, []byte("false")):
		return "false"
	}
	return ""
}
