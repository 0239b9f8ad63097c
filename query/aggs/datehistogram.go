package aggs

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func (a DateHistogram) lower(l *lowering) opener {
	a.check(l, a.Aggs)
	rounding, s := a.rounding(l, a.TimeZone), a.resolveSteps(l, instants)
	unshifted := rounding
	unshifted.Offset = 0
	extended, hard := a.Layout.resolve(l, func(parameter string, given any) int64 {
		if text, isText := given.(string); isText {
			return s.format.ParseInt(text, l.Now())
		}
		return java.ToLong(s.number(l, parameter, given))
	}, func(bound int64) int64 {
		key, _ := unshifted.Round(roundable(bound))
		return key
	})
	extended[0].Number += rounding.Offset // but the server leaves the hard bounds as they are
	extended[1].Number += rounding.Offset
	return func(c *Collector, in *rows, children []*node) pass {
		if s.holdsRanges() {
			return a.pass(newGrouping(c, dateRangeReader(c, s, rounding, hard), in), s.shape, extended, admitAll, children)
		}
		r := dateReader(s.open(c, in), rounding, in)
		keyOf := r.key
		return a.pass(newGrouping(c, r, in), s.shape, extended, func(code int64) bool {
			k := keyOf(code)
			return !isBelow(k, hard[0]) && (hard[1].Null || isBelow(k, hard[1]))
		}, children)
	}
}

func (a DateHistogram) reducer(r *reduction, parts []*Part) reducer {
	rounding := a.rounding(&lowering{name: parts[0].Name}, a.TimeZone)
	return a.Layout.reducer(r, parts, a.Aggs, integers, func(bound int64) int64 { return bound }, rounding.Next)
}

var calendarUnits = map[string]datetime.Unit{
	"second": datetime.Second, "1s": datetime.Second, "minute": datetime.Minute, "1m": datetime.Minute,
	"hour": datetime.Hour, "1h": datetime.Hour, "day": datetime.Day, "1d": datetime.Day,
	"week": datetime.Week, "1w": datetime.Week, "month": datetime.Month, "1M": datetime.Month,
	"quarter": datetime.Quarter, "1q": datetime.Quarter, "year": datetime.Year, "1y": datetime.Year,
}

func (p Period) rounding(l *lowering, zone string) datetime.Rounding {
	r := datetime.Rounding{Unit: calendarUnits[p.Calendar], Zone: fieldformat.Zone(zone)}
	switch {
	case (p.Calendar == "") == (p.Fixed == ""):
		l.refuse("needs either a [calendar_interval] or a [fixed_interval]")
	case p.Fixed != "":
		if r.Interval = l.duration("fixed_interval", p.Fixed); r.Interval <= 0 {
			l.refuse("needs a [fixed_interval] of at least 1ms")
		}
	case r.Unit == 0:
		l.refuse(`has the [calendar_interval] %q, which is not one unit such as "day" or "1M"`, p.Calendar)
	}
	if p.Offset != "" {
		r.Offset = l.duration("offset", p.Offset)
	}
	return r
}

// duration returns the milliseconds of a text such as "90m".
func (l *lowering) duration(parameter, text string) int64 {
	if d, ok := datetime.ParseDuration(text); ok {
		if millis := d.In(time.Millisecond); -1<<53 < millis && millis < 1<<53 {
			return millis
		}
	}
	l.refuse(`has the [%s] %.100q, which is not a whole number of "ms", "s", "m", "h" or "d"`, parameter, text)
	return 0
}

func roundable(t int64) int64 {
	if t < -datetime.MaxRounded || t > datetime.MaxRounded {
		fault.Refuse(fault.IllegalArgument, "a date histogram cannot hold %d, which is over 36 million years from 1970", t)
	}
	return t
}

// dateReader returns a reader of the buckets of r's instants.
func dateReader(r *reader, rounding datetime.Rounding, in *rows) *reader {
	const rowsPerStretch, mostStretches = 16, 1 << 17
	if t := newTimetable(rounding, r.least, r.most, min(in.size/rowsPerStretch+16, mostStretches)); t != nil {
		buckets := r.mapped(integers, t.find)
		buckets.least, buckets.most, buckets.table = 0, int64(len(t.keys)-1), t.keys
		buckets.column, buckets.shared = r.column, func(_ *plan.Segment, least, most int64) (int64, bool) {
			at := t.stretch(least)
			return int64(t.buckets[at]), most < t.ends[at]
		}
		return t.ordered(buckets)
	}
	var key, from, until int64 // the last stretch of time that was found
	round := func(t int64) int64 {
		if t < from || t >= until {
			key, until = rounding.Round(roundable(t))
			from = t
		}
		return key
	}
	buckets := &reader{kind: integers, least: math.MinInt64, most: math.MaxInt64, column: r.column}
	buckets.read = func(b *batch) values {
		v := r.read(b)
		for rest := v.codes; len(rest) > 0; {
			round(rest[0])
			rest = rest[replaceWhile(rest, from, until, key):]
		}
		return v
	}
	buckets.shared = func(_ *plan.Segment, least, most int64) (int64, bool) {
		if least < -datetime.MaxRounded || least > datetime.MaxRounded {
			return 0, false
		}
		key := round(least)
		return key, most < until
	}
	return buckets.sorted()
}

// replaceWhile puts key in place of the leading instants that lie in [from, until), and returns how many do.
func replaceWhile(instants []int64, from, until, key int64) int {
	for i, t := range instants {
		if uint64(t-from) >= uint64(until-from) {
			return i
		}
		instants[i] = key
	}
	return len(instants)
}

// timetable finds the buckets of instants without the calendar. It divides their range into
// stretches that each lie in one bucket.
type timetable struct {
	keys    []int64 // by bucket, ascending
	ends    []int64 // by stretch
	buckets []int32 // by stretch
	// grid has the first stretch for each 2^shift milliseconds from least on.
	grid  []int32
	least int64
	shift int
}

// newTimetable returns nil if there would be more than limit stretches.
func newTimetable(rounding datetime.Rounding, least, most int64, limit int) *timetable {
	if least > most || least < -datetime.MaxRounded || most > datetime.MaxRounded {
		return nil
	}
	start, _ := rounding.Round(least)
	expected := (most - least) / (rounding.Next(start) - start)
	if expected > int64(limit) {
		return nil
	}
	expected += expected/16 + 2
	t, keys := &timetable{least: least, ends: make([]int64, 0, expected)}, make([]int64, 0, expected)
	for at := least; at <= most; {
		if len(keys) > 2*limit { // a zone's changes add stretches
			return nil
		}
		key, until := rounding.Round(at)
		keys, t.ends, at = append(keys, key), append(t.ends, until), until
	}
	if t.keys = slices.Clone(keys); !slices.IsSorted(keys) {
		slices.Sort(t.keys)
	}
	t.keys, t.buckets = slices.Compact(t.keys), make([]int32, len(keys))
	bucket := 0
	for i, key := range keys {
		if bucket++; bucket == len(t.keys) || t.keys[bucket] != key { // it is nearly always the next
			bucket, _ = slices.BinarySearch(t.keys, key)
		}
		t.buckets[i] = int32(bucket)
	}
	t.shift = max(bits.Len64(uint64(most-least))-bits.Len(uint(len(keys)))-1, 0)
	t.grid = make([]int32, (most-least)>>t.shift+1)
	at := int32(0)
	for i := range t.grid {
		for t.ends[at] <= least+int64(i)<<t.shift {
			at++
		}
		t.grid[i] = at
	}
	return t
}

// stretch returns the stretch of an instant in the table's range.
func (t *timetable) stretch(instant int64) int {
	at := int(t.grid[(instant-t.least)>>(t.shift&63)])
	for at += bit(t.ends[at] <= instant); t.ends[at] <= instant; {
		at++
	}
	return at
}

// find replaces instants by their buckets.
func (t *timetable) find(instants []int64) {
	for i, instant := range instants {
		instants[i] = int64(t.buckets[t.stretch(instant)])
	}
}

// ordered keeps a document's buckets ascending even where a clock goes back to the day before.
func (t *timetable) ordered(r *reader) *reader {
	if slices.IsSorted(t.buckets) {
		return r
	}
	return r.sorted()
}
