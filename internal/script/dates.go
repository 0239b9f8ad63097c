package script

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/datetime"
)

// utc is the zone of the dates of documents, and of any whose ref is nil.
var utc = time.FixedZone("Z", 0)

func timeOf(kind Kind, t time.Time, zone any) value {
	if year := t.Year(); year < -maxYear || year > maxYear {
		fail("dates beyond the year %d are not supported", maxYear)
	}
	return value{kind: kind, bits: t.UnixMilli(), nanos: int32(t.Nanosecond() % 1e6), ref: zone}
}

// maxYear keeps milliseconds within 64 bits.
const maxYear = 292_000_000

func (v value) zone() *time.Location {
	if zone, ok := v.ref.(*time.Location); ok {
		return zone
	}
	return utc
}

func (v value) time() time.Time {
	if v.isNull() {
		fail("a date is needed, not null")
	}
	return time.UnixMilli(v.bits).Add(time.Duration(v.nanos)).In(v.zone())
}

func appendDay(dst []byte, t time.Time) []byte {
	if t.Year() > 9999 {
		dst = append(dst, '+')
	}
	return t.AppendFormat(dst, "2006-01-02T15:04")
}

func appendTime(dst []byte, v value) []byte {
	t := v.time()
	if dst = appendDay(dst, t); v.kind == instantKind || t.Second() != 0 || t.Nanosecond() != 0 {
		dst = t.AppendFormat(dst, ":05")
	}
	fraction := fmt.Sprintf(".%09d", t.Nanosecond())
	for strings.HasSuffix(fraction, "000") {
		fraction = fraction[:len(fraction)-3]
	}
	dst = t.AppendFormat(append(dst, strings.TrimSuffix(fraction, ".")...), "Z07:00")
	if name := v.zone().String(); name != "Z" && !strings.ContainsAny(name[:1], "+-") {
		dst = fmt.Appendf(dst, "[%s]", name)
	}
	return dst
}

func (m *Machine) zoneNamed(name string) value {
	if zone, found := m.zones[name]; found {
		return zone
	}
	location, err := datetime.ParseZone(name)
	if err != nil || name == "" {
		fail("%.60q is not a time zone", name)
	}
	zone := value{kind: zoneKind}
	switch at := time.Unix(0, 0).In(location); {
	case name == "UTC" || name == "GMT":
		zone.ref = time.FixedZone(name, 0)
	case name != "Z" && !strings.ContainsAny(name[:1], "+-"):
		zone.ref = location
	case at.Format("Z07:00") != "Z":
		_, offset := at.Zone()
		zone.ref = time.FixedZone(at.Format("Z07:00"), offset)
	}
	if m.allocate(entryBytes); m.zones == nil {
		m.zones = map[string]value{}
	}
	m.zones[name] = zone
	return zone
}

func weekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

// clock gives an update its _now. A search has no clock, so that its results can be cached.
const clock = "System.currentTimeMillis"

func (c *catalog) defineDates() {
	date, instant := c.on(1<<Date), c.on(1<<instantKind)
	for name, get := range map[string]func(time.Time) int{
		"Year": time.Time.Year, "MonthValue": func(t time.Time) int { return int(t.Month()) }, "DayOfMonth": time.Time.Day,
		"DayOfYear": time.Time.YearDay, "Hour": time.Time.Hour, "Minute": time.Time.Minute, "Second": time.Time.Second,
	} {
		date("int get"+name+"()", func(_ *Machine, a []value) value { return intOf(get(a[0].time())) })
	}
	c.on(1<<Date|1<<instantKind)("int getNano()", func(_ *Machine, a []value) value { return intOf(a[0].time().Nanosecond()) })
	date("DayOfWeek getDayOfWeek()", func(_ *Machine, a []value) value { return value{kind: weekdayKind, bits: int64(weekday(a[0].time()))} })
	date("Month getMonth()", func(_ *Machine, a []value) value { return value{kind: monthKind, bits: int64(a[0].time().Month())} })
	c.on(1<<weekdayKind|1<<monthKind)("int getValue()", func(_ *Machine, a []value) value { return intOf(a[0].int()) })

	millis := func(_ *Machine, a []value) value { return longOf(a[0].bits) }
	seconds := func(_ *Machine, a []value) value { return longOf(a[0].time().Unix()) }
	date("long toEpochSecond()", seconds)
	instant("long toEpochMilli()", millis)
	instant("long getEpochSecond()", seconds)
	date("Instant toInstant()", func(_ *Machine, a []value) value { return value{kind: instantKind, bits: a[0].bits, nanos: a[0].nanos} })
	c.static("long "+clock+"()", func(m *Machine, _ []value) value { return longOf(m.now) })
	c.static("Instant Instant.ofEpochMilli(long)", func(_ *Machine, a []value) value { return value{kind: instantKind, bits: a[0].bits} })
	for name, sign := range map[string]int{"isBefore": -1, "isAfter": 1} {
		run := func(_ *Machine, a []value) value { return boolOf(a[0].time().Compare(a[1].time()) == sign) }
		date("boolean "+name+"(ZonedDateTime)", run)
		instant("boolean "+name+"(Instant)", run)
	}

	inZone := func(_ *Machine, a []value) value {
		if a[1].isNull() {
			fail("a zone is needed, not null")
		}
		return timeOf(Date, a[0].time(), a[1].ref)
	}
	date("ZonedDateTime withZoneSameInstant(ZoneId)", inZone)
	instant("ZonedDateTime atZone(ZoneId)", inZone)
	c.static("ZonedDateTime ZonedDateTime.ofInstant(Instant,ZoneId)", inZone)
	c.static("ZoneId ZoneId.of(String)", func(m *Machine, a []value) value { return m.zoneNamed(m.read(a[0])) })
	c.static("ZonedDateTime ZonedDateTime.parse(String)", func(m *Machine, a []value) value {
		t := parseTime(m.read(a[0]))
		return timeOf(Date, t, m.zoneNamed(t.Format("Z07:00")).ref)
	})
	c.static("Instant Instant.parse(String)", func(m *Machine, a []value) value { return timeOf(instantKind, parseTime(m.read(a[0])), nil) })
}

func parseTime(text string) time.Time {
	t, err := time.Parse(time.RFC3339Nano, text)
	withoutSeconds, otherErr := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil && otherErr != nil {
		fail("%.60q is not a date such as 2020-01-31T12:00:00Z", text)
	}
	return cmp.Or(t, withoutSeconds)
}
