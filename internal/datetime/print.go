package datetime

import (
	"strconv"
	"strings"
	"sync"
	"time"
)

// Printer writes instants as the first alternative of a [Format] does.
type Printer struct {
	steps steps
	// places is how many digits of a second the unit of an epoch format takes.
	places int
	inUTC  bool // whatever the zone
}

// Printer returns the format's printer.
func (f *Format) Printer() Printer {
	name := alternatives(f.source)[0]
	switch _, builtIn := named[name]; {
	case name == "epoch_millis":
		return Printer{places: 3}
	case name == "epoch_second":
		return Printer{}
	case builtIn:
		return Printer{steps: printedSteps()[name], inUTC: name == "basic_date"}
	}
	return Printer{steps: f.layouts[0].steps}
}

// printedSteps holds what the built-in formats write, which is not always what they read.
var printedSteps = sync.OnceValue(func() map[string]steps {
	const (
		date, ordinal, weekDate = "uuuu-MM-dd", "uuuu-DDD", "YYYY-'W'ww-e"
		clock, basicClock       = "HH:mm:ss", "HHmmss"
		full                    = date + "'T'" + clock + ".SSSXXX"
	)
	patterns := map[string]string{
		"iso8601": full, rfc3339Name: full, "date_optional_time": full, "date_optional_time_nanos": full,
		"year": "u", "strict_year": "uuuu", "year_month": "uuuu-MM", "year_month_day": date, "date": date,
		"weekyear": "Y", "strict_weekyear": "YYYY", "weekyear_week": "YYYY-'W'ww", "weekyear_week_day": weekDate,
		"ordinal_date": ordinal, "week_date": weekDate,
		"basic_date": "uuuuMMdd", "basic_ordinal_date": "uuuuDDD", "basic_week_date": "YYYY'W'wwe",
	}
	for name, start := range map[string]string{
		"": clock, "t_": "'T'" + clock, "date_": date + "'T'" + clock,
		"ordinal_date_": ordinal + "'T'" + clock, "week_date_": weekDate + "'T'" + clock,
		"basic_": basicClock, "basic_t_": "'T'" + basicClock, "basic_date_": "uuuuMMdd'T'" + basicClock,
		"basic_ordinal_date_": "uuuuDDD'T'" + basicClock, "basic_week_date_": "YYYY'W'wwe'T'" + basicClock,
	} {
		patterns[name+"time"], patterns[name+"time_no_millis"] = start+".SSSXXX", start+"XXX"
	}
	for name, end := range map[string]string{
		"hour": "HH", "hour_minute": "HH:mm", "hour_minute_second": clock,
		"hour_minute_second_fraction": clock + ".SSS", "hour_minute_second_millis": clock + ".SSS",
	} {
		patterns[name], patterns["date_"+name] = end, date+"'T'"+end
	}
	patterns["strict_date_time_no_millis"] = patterns["date_time_no_millis"]
	patterns["date_time_no_millis"] = date + "'T'" + clock + "VV"
	patterns["strict_basic_week_date_time_no_millis"] = patterns["basic_week_date_time_no_millis"]
	patterns["basic_week_date_time_no_millis"] = "YYYY'W'wwe'T'HHmmssX"
	patterns["basic_week_date_time"] = "YYYY'W'wwe'T'HHmmss.SSSX"

	printed := map[string]steps{}
	for name := range named {
		pattern, found := patterns[name]
		if !found {
			pattern = patterns[strings.TrimPrefix(name, "strict_")]
		}
		printed[name], _ = compilePattern(pattern, rootLocale)
	}
	for _, name := range []string{"strict_date_optional_time_nanos", "strict_date_time", "ordinal_date_time", "strict_ordinal_date_time"} {
		printed[name][len(printed[name])-2].most = 9
	}
	return printed
})

// Append appends an instant as it is in its own zone, which is time.UTC or comes from [ParseZone].
func (p Printer) Append(dst []byte, t time.Time) []byte {
	if p.steps == nil {
		return appendEpoch(dst, instant{t.Unix(), int64(t.Nanosecond())}, p.places)
	}
	if p.inUTC {
		t = t.UTC()
	}
	var w wallClock
	w.set(t)
	return w.append(dst, p.steps)
}

func appendEpoch(dst []byte, t instant, places int) []byte {
	if places > 0 && t.seconds < 0 { // only seconds count their fraction forwards
		dst, t = append(dst, '-'), t.negated()
	}
	units, rest := t.seconds, t.nanos
	for range places {
		units, rest = units*10+rest/1e8, rest%1e8*10
	}
	if dst = strconv.AppendInt(dst, units, 10); rest != 0 {
		dst = appendFraction(append(dst, '.'), int(rest), 1, 9)
	}
	return dst
}

// wallClock is the fields of an instant in a zone.
type wallClock struct {
	values [fieldCount]int
	zone   *time.Location
}

func (w *wallClock) set(t time.Time) {
	v := &w.values
	y, m, d := t.Date()
	v[year], v[yearOfEra], v[month], v[day], v[dayOfYear] = y, max(y, 1-y), int(m), d, t.YearDay()
	v[weekYear], v[week] = t.ISOWeek()
	v[weekday] = (int(t.Weekday())+6)%7 + 1
	v[hour], v[minute], v[second] = t.Clock()
	v[halfDay], v[hourFrom1] = v[hour]/12+1, (v[hour]+23)%24+1
	v[halfDayHour], v[halfDayHourFrom1] = v[hour]%12, (v[hour]+11)%12+1
	v[nano], w.zone = t.Nanosecond(), t.Location()
	_, v[offset] = t.Zone()
}

func (w *wallClock) append(dst []byte, row steps) []byte {
	for i := range row {
		s := &row[i]
		switch value := w.values[s.field]; s.kind {
		case literalStep:
			dst = append(dst, s.text...)
		case numberStep:
			dst = s.appendNumber(dst, value)
		case fractionStep:
			dst = appendFraction(dst, value, s.least, s.most)
		case nameStep:
			name := s.names[value-1]
			dst = append(dst, name[:min(len(name), s.most)]...)
		case offsetStep:
			dst = appendOffset(dst, value, s.shape, s.text)
		case zoneStep:
			if w.zone == time.UTC {
				dst = append(dst, 'Z')
			} else {
				dst = append(dst, w.zone.String()...)
			}
		case optionalStep:
			dst = w.append(dst, s.inner)
		}
	}
	return dst
}

func (s *step) appendNumber(dst []byte, value int) []byte {
	size := max(value, -value)
	switch {
	case s.base != 0:
		size %= 100
	case value < 0:
		dst = append(dst, '-')
	case s.sign == plusIfWide && digitCount(size) > s.least:
		dst = append(dst, '+')
	}
	return appendPadded(dst, size, s.least)
}

func digitCount(n int) (count int) {
	for count = 1; n >= 10; n /= 10 {
		count++
	}
	return count
}

func appendPadded(dst []byte, n, width int) []byte {
	for range width - digitCount(n) {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

func appendFraction(dst []byte, billionths, least, most int) []byte {
	start := len(dst)
	dst = appendPadded(dst, billionths, 9)
	count := 9
	for count > least && dst[start+count-1] == '0' {
		count--
	}
	return dst[:start+min(count, most)]
}

func appendOffset(dst []byte, seconds int, shape offsetShape, utc string) []byte {
	size := max(seconds, -seconds)
	if shape&allowsSeconds == 0 {
		size -= size % 60
	}
	switch {
	case size == 0:
		return append(dst, utc...)
	case seconds < 0:
		dst = append(dst, '-')
	default:
		dst = append(dst, '+')
	}
	dst = appendPadded(dst, size/3600, 2)
	part := func(value int) {
		if shape&withColons != 0 {
			dst = append(dst, ':')
		}
		dst = appendPadded(dst, value, 2)
	}
	if shape&needsMinutes != 0 || size%3600 != 0 {
		part(size / 60 % 60)
	}
	if size%60 != 0 {
		part(size % 60)
	}
	return dst
}
