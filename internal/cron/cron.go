// Package cron answers: when does one of Elasticsearch's cron expressions fire?
//
// An expression has seconds, minutes, hours, the day of the month, the month, the day of the week from 1 for Sunday,
// and perhaps the year. One of the two days is "?". All times are in UTC.
//
// The library for this dialect, reugn/go-quartz 0.15.2, fires "0 0 0 31 * ?" on the first of a month, and does not return for some expressions.
package cron

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxBytes limits an expression.
const MaxBytes = 1024

// Expression is a set of times.
type Expression struct {
	seconds, minutes, hours, months, years values
	fitsDay                                func(day time.Time) bool
}

// values are in order, and there is at least one.
type values []int

func (v values) has(n int) bool {
	_, found := slices.BinarySearch(v, n)
	return found
}

// field is a place in an expression.
type field struct {
	name        string
	least, most int
	names       string // of its values, from the least on
}

var (
	second   = field{name: "second", most: 59}
	minute   = field{name: "minute", most: 59}
	hour     = field{name: "hour", most: 23}
	monthDay = field{name: "day of the month", least: 1, most: 31}
	month    = field{"month", 1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"}
	weekDay  = field{"day of the week", 1, 7, "SUN MON TUE WED THU FRI SAT"}
	year     = field{name: "year", least: 1970, most: 2199}
)

// Parse reads an expression, such as "0 30 1 * * ?".
func Parse(text string) (*Expression, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("it has more than %d bytes", MaxBytes)
	}
	parts := strings.Fields(strings.ToUpper(text))
	if len(parts) == 6 {
		parts = append(parts, "*")
	}
	if len(parts) != 7 {
		return nil, fmt.Errorf("it has %d fields, and needs second, minute, hour, day of the month, month, day of the week and perhaps year", len(parts))
	}
	var p parser
	e := &Expression{
		seconds: p.list(second, parts[0]), minutes: p.list(minute, parts[1]), hours: p.list(hour, parts[2]),
		months: p.list(month, parts[4]), years: p.list(year, parts[6]),
	}
	switch {
	case (parts[3] == "?") == (parts[5] == "?"):
		return nil, errors.New("either the day of the month or the day of the week must be ?")
	case parts[3] == "?":
		e.fitsDay = p.weekDays(parts[5])
	default:
		e.fitsDay = p.monthDays(parts[3])
	}
	if p.err != nil {
		return nil, p.err
	}
	return e, nil
}

// parser keeps the first error, and goes on with a harmless value.
type parser struct{ err error }

func (p *parser) number(f field, text string) int {
	if at := slices.Index(strings.Fields(f.names), text); at >= 0 {
		return f.least + at
	}
	n, err := strconv.ParseUint(text, 10, 16)
	if err == nil && int(n) >= f.least && int(n) <= f.most {
		return int(n)
	}
	if p.err == nil {
		p.err = fmt.Errorf("the %s must be from %d to %d, not [%s]", f.name, f.least, f.most, text)
	}
	return f.least
}

// list reads values, ranges and steps between commas. A range such as FRI-MON goes around the end.
func (p *parser) list(f field, text string) (all values) {
	size := f.most - f.least + 1
	for item := range strings.SplitSeq(text, ",") {
		span, every, steps := strings.Cut(item, "/")
		from, to, step := f.least, f.most, 1
		if steps {
			step = p.number(field{name: "step of the " + f.name, least: 1, most: f.most}, every)
		}
		switch first, last, isRange := strings.Cut(span, "-"); {
		case span == "*" || span == "" && steps:
		case isRange:
			from, to = p.number(f, first), p.number(f, last)
		case steps:
			from = p.number(f, span)
		default:
			from = p.number(f, span)
			to = from
		}
		if to < from && f == year && p.err == nil {
			p.err = fmt.Errorf("the years [%s] end before they begin", span)
		} else if to < from {
			to += size
		}
		for n := from; n <= to; n += step {
			all = append(all, f.least+(n-f.least)%size)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// monthDays also reads L for the last day, L-2 for two before that, and either or a number with W for the nearest weekday.
func (p *parser) monthDays(text string) func(time.Time) bool {
	text, onWeekday := strings.CutSuffix(text, "W")
	before, fromEnd := strings.CutPrefix(text, "L")
	if !onWeekday && !fromEnd {
		days := p.list(monthDay, text)
		return func(day time.Time) bool { return days.has(day.Day()) }
	}
	offset := 0
	if count, counts := strings.CutPrefix(before, "-"); fromEnd && counts {
		offset = -p.number(field{name: "distance from the last day", most: 30}, count)
	} else if text != "L" {
		offset = p.number(monthDay, text)
	}
	return func(day time.Time) bool {
		wanted, last := offset, lastDay(day)
		if fromEnd {
			wanted += last
		}
		if onWeekday && wanted >= 1 && wanted <= last {
			wanted = nearestWeekday(day.AddDate(0, 0, wanted-day.Day()), last)
		}
		return day.Day() == wanted
	}
}

func lastDay(t time.Time) int { return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day() }

// nearestWeekday stays within the month.
func nearestWeekday(t time.Time, last int) int {
	switch day, kind := t.Day(), t.Weekday(); {
	case kind == time.Saturday && day == 1:
		return 3
	case kind == time.Saturday:
		return day - 1
	case kind == time.Sunday && day == last:
		return day - 2
	case kind == time.Sunday:
		return day + 1
	default:
		return day
	}
}

// weekDays also reads 6L for a month's last Friday, 6#2 for its second, and L alone for Saturday.
func (p *parser) weekDays(text string) func(time.Time) bool {
	var days values
	fitsWeek := func(time.Time) bool { return true }
	if text == "L" {
		days = values{weekDay.most}
	} else if name, isLast := strings.CutSuffix(text, "L"); isLast {
		days, fitsWeek = values{p.number(weekDay, name)}, func(day time.Time) bool { return day.Day()+7 > lastDay(day) }
	} else if name, count, counts := strings.Cut(text, "#"); counts {
		week := p.number(field{name: "number after #", least: 1, most: 5}, count)
		days, fitsWeek = values{p.number(weekDay, name)}, func(day time.Time) bool { return (day.Day()+6)/7 == week }
	} else {
		days = p.list(weekDay, text)
	}
	return func(day time.Time) bool { return days.has(int(day.Weekday())+1) && fitsWeek(day) }
}

// Next returns the first of the times that is later than one, or zero if there is none.
func (e *Expression) Next(after time.Time) time.Time {
	day := after.UTC().Truncate(24 * time.Hour)
	if first := time.Date(e.years[0], 1, 1, 0, 0, 0, 0, time.UTC); day.Before(first) {
		day = first
	}
	for ; day.Year() <= e.years[len(e.years)-1]; day = day.Add(24 * time.Hour) {
		if !e.years.has(day.Year()) || !e.months.has(int(day.Month())) || !e.fitsDay(day) {
			continue
		}
		for _, h := range e.hours {
			for _, m := range e.minutes {
				for _, s := range e.seconds {
					if t := day.Add(time.Duration(3600*h+60*m+s) * time.Second); t.After(after) {
						return t
					}
				}
			}
		}
	}
	return time.Time{}
}
