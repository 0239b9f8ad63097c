package meta

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/failure"
)

// ResolveName works out a name with date math, such as <logs-{now/d}> or <logs-{now/M{yyyy.MM|+02:00}}>.
// Any other name comes back as it is.
func ResolveName(name string, now time.Time) (string, error) {
	if !strings.HasPrefix(name, "<") || !strings.HasSuffix(name, ">") {
		return name, nil
	}
	resolved, err := fillDates(name[1:len(name)-1], now)
	if err != nil {
		return "", failure.New(http.StatusBadRequest, "parse_exception", "invalid dynamic name expression [%.300s]: %v", name, err)
	}
	return resolved, nil
}

// maxDateMath limits the bytes of an expression. A name has at most 255.
const maxDateMath = 4096

func fillDates(text string, now time.Time) (string, error) {
	if text == "" || len(text) > maxDateMath {
		return "", errors.New("it is empty, or too long")
	}
	// The text outside all braces, the math within the first, and the format within the second.
	var levels [3][]byte
	depth, escaped, closing := 0, false, false
	for _, c := range []byte(text) {
		switch {
		case closing && c != '}':
			return "", errors.New("nothing may follow a date's format")
		case escaped || c != '\\' && c != '{' && c != '}':
			levels[depth], escaped = append(levels[depth], c), false
		case c == '\\':
			escaped = true
		case c == '{' && depth < 2:
			depth++
		case c == '{' || depth == 0:
			return "", errors.New(`a brace that is part of the name needs a \ before it`)
		case depth == 2 && len(levels[2]) == 0:
			return "", errors.New("the date's format is missing")
		case depth == 2:
			depth, closing = 1, true
		default:
			name, err := appendDate(levels[0], string(levels[1]), string(levels[2]), now)
			if err != nil {
				return "", err
			}
			levels, depth, closing = [3][]byte{name}, 0, false
		}
	}
	if depth > 0 {
		return "", errors.New("a brace is not closed")
	}
	return string(levels[0]), nil
}

func appendDate(dst []byte, math, formatAndZone string, now time.Time) ([]byte, error) {
	pattern, zoneName, _ := strings.Cut(formatAndZone, "|")
	format, err := datetime.Compile(cmp.Or(pattern, "uuuu.MM.dd"), "")
	if err != nil {
		return nil, err
	}
	zone, err := datetime.ParseZone(zoneName)
	if err != nil {
		return nil, err
	}
	at, err := format.ParseMath(math, datetime.Math{Now: now, Zone: zone})
	if err != nil {
		return nil, err
	}
	return format.Printer().Append(dst, at.In(zone)), nil
}
