package datetime

import (
	"errors"
	"fmt"
	"strings"
)

// maxOptionalDepth limits how deeply a pattern nests its optional sections.
const maxOptionalDepth = 32

// compilePattern reads a pattern of Java's DateTimeFormatter.
func compilePattern(pattern string, lang locale) (steps, error) {
	sections := []steps{nil} // the pattern and the optional sections that are open in it
	add := func(s steps) { sections[len(sections)-1] = append(sections[len(sections)-1], s...) }
	closeSection := func() {
		inner := sections[len(sections)-1]
		sections = sections[:len(sections)-1]
		add(optional(inner))
	}
	for rest := pattern; rest != ""; {
		c, size := rest[0], 1
		switch {
		case 'a' <= lower(c) && lower(c) <= 'z':
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			s, err := compileLetters(rest[:size], lang)
			if err != nil {
				return nil, err
			}
			add(s)
		case c == '\'':
			var text string
			if text, size = unquote(rest); size == 0 {
				return nil, errors.New("a quote is not closed")
			}
			add(literal(text))
		case c == '[':
			if sections = append(sections, nil); len(sections)-1 > maxOptionalDepth {
				return nil, fmt.Errorf("optional sections nest more than %d deep", maxOptionalDepth)
			}
		case c == ']' && len(sections) > 1:
			closeSection()
		case c == ']':
			return nil, errors.New(`"]" closes no optional section`)
		case c == '{' || c == '}' || c == '#':
			return nil, fmt.Errorf("%q is reserved: put it in single quotes", rest[:1])
		default:
			add(literal(rest[:1]))
		}
		rest = rest[size:]
	}
	for len(sections) > 1 {
		closeSection()
	}
	row := join(sections[0])
	return row, checkWeekFields(row.fields())
}

// unquote returns the quoted text that starts s and its size with the quotes, or 0 if it has no end.
func unquote(s string) (text string, size int) {
	for i := 1; i < len(s); i++ {
		switch {
		case strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == '\'' && i == 1:
			return "'", 2
		case s[i] == '\'':
			return strings.ReplaceAll(s[1:i], "''", "'"), i + 1
		}
	}
	return "", 0
}

func checkWeekFields(set fieldSet) error {
	switch {
	case set.has(weekYear) && (set.has(year) || set.has(yearOfEra)):
		return errors.New(`a week-based year ("Y") together with another year is not supported`)
	case set.has(week) && !set.has(weekYear):
		return errors.New(`a week ("w") without a week-based year ("Y") is not supported`)
	case set.has(weekday) && !set.has(day) && !set.has(dayOfYear) && !set.has(week):
		return errors.New("a day of the week without a day or a week is not supported")
	}
	return nil
}

var letterFields = map[byte]field{
	'u': year, 'y': yearOfEra, 'Y': weekYear, 'M': month, 'L': month, 'd': day,
	'H': hour, 'k': hourFrom1, 'K': halfDayHour, 'h': halfDayHourFrom1, 'm': minute, 's': second,
}

// offsetLetters is indexed by the count of "X" or "x", less one.
var offsetLetters = []struct {
	shape offsetShape
	zero  string
}{
	{0, "+00"}, {needsMinutes, "+0000"}, {withColons | needsMinutes, "+00:00"},
	{needsMinutes | allowsSeconds, "+0000"}, {fullOffset, "+00:00"},
}

// compileLetters reads a run of one letter.
func compileLetters(run string, lang locale) (steps, error) {
	c, n := run[0], len(run)
	f, plain := letterFields[c]
	isYear := c == 'u' || c == 'y' || c == 'Y'
	switch {
	case isYear && n == 2:
		s := fixed(f, 2)
		if s[0].base = 2000; c == 'Y' {
			s[0].base = 1999 // the week-based year of 2000-01-01
		}
		return s, nil
	case isYear && n < 4:
		return number(f, n, anyWidth, minusOnly), nil
	case isYear && n <= anyWidth:
		return number(f, n, anyWidth, plusIfWide), nil
	case plain && n == 1:
		return free(f), nil
	case plain && n == 2:
		return fixed(f, 2), nil
	case run == "D":
		return free(dayOfYear), nil
	case c == 'D' && n <= 3:
		return number(dayOfYear, n, 3, unsigned), nil
	case c == 'w' && n <= 2:
		return number(week, n, 2, unsigned), nil
	case c == 'e' && n <= 2 && lang == rootLocale:
		return fixed(weekday, n), nil
	case c == 'S' && n <= 9:
		return fraction(n, n), nil
	case c == 'n' && n < anyWidth:
		return number(nano, n, anyWidth, unsigned), nil
	case c == 'M' && n <= 4:
		return compileNames(run, month, monthNames, lang)
	case c == 'E' && n <= 4:
		return compileNames(run, weekday, weekdayNames, lang)
	case run == "a":
		return compileNames(run, halfDay, halfDayNames, lang)
	case c == 'X' && n <= 5, run == "ZZZZZ":
		return utcOffset(offsetLetters[n-1].shape, "Z"), nil
	case c == 'x' && n <= 5:
		return utcOffset(offsetLetters[n-1].shape, offsetLetters[n-1].zero), nil
	case c == 'Z' && n <= 3:
		return utcOffset(needsMinutes, "+0000"), nil
	case run == "VV":
		return zone, nil
	case c == 'z' || c == 'v':
		return nil, fmt.Errorf(`%q is not supported, as zone abbreviations differ between Java versions: use "VV", "XXX" or a quoted text`, run)
	}
	return nil, fmt.Errorf("it is not a built-in name, and %q is not supported in a pattern", run)
}

func compileNames(run string, f field, names []string, lang locale) (steps, error) {
	s := step{kind: nameStep, field: f, names: names, most: 3}
	switch {
	case lang == otherLocale:
		return nil, fmt.Errorf(`%q is supported only in the locales "en" and "en-US"`, run)
	case len(run) == 4 && lang == rootLocale:
		return nil, fmt.Errorf(`%q needs "locale": "en": without one, some servers read full names and others short ones`, run)
	case len(run) == 4:
		s.most = len("September")
	}
	return steps{s}, nil
}
