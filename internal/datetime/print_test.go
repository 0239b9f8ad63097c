package datetime

import (
	"bytes"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func mustZone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := ParseZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestPrinting(t *testing.T) {
	at := time.Date(2021, 1, 3, 0, 5, 9, 120_400_000, time.UTC)
	for _, c := range []struct {
		format, zone string
		at           time.Time
		want         string
	}{
		{"strict_date_optional_time||epoch_millis", "", at, "2021-01-03T00:05:09.120Z"},
		{"strict_date_optional_time_nanos", "Asia/Kathmandu", at, "2021-01-03T05:50:09.1204+05:45"},
		{"week_date", "", at, "2020-W53-7"},
		{"date_time_no_millis", "-8", at, "2021-01-02T16:05:09-08:00"},
		{"EEE, d MMM yy hh:mm a Z VV", "Europe/Paris", at, "Sun, 3 Jan 21 01:05 AM +0100 Europe/Paris"},
		{"epoch_millis", "", at, "1609632309120.4"},
		{"epoch_millis", "", time.Unix(0, -1_500_000), "-1.5"},
		{"epoch_second", "", at, "1609632309.1204"},
		{"strict_date", "", at.AddDate(10000, 0, 0), "+12021-01-03"},
		{"strict_date", "", at.AddDate(-2030, 0, 0), "-0009-01-03"},
	} {
		f, err := Compile(c.format, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := string(f.Printer().Append(nil, c.at.In(mustZone(t, c.zone)))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.format, got, c.want)
		}
	}
}

func TestBuiltInFormatsReadWhatTheyPrint(t *testing.T) {
	at := time.Date(2021, 11, 23, 14, 35, 49, 123e6, time.UTC)
	for name := range named {
		f, _ := Compile(name, "")
		text := f.Printer().Append(nil, at)
		read, err := f.Parse(text)
		if again := f.Printer().Append(nil, read); err != nil || !bytes.Equal(text, again) {
			t.Errorf("%s prints %s, and then %s (%v)", name, text, again, err)
		}
	}
}

func TestBadZonesAreRefused(t *testing.T) {
	for _, name := range []string{"europe/paris", "+19:00", "+1:00", "01:00", "Local", "../UTC"} {
		if _, err := ParseZone(name); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

func TestRoundingAtChangesOfTheClock(t *testing.T) {
	for _, c := range []struct {
		Rounding
		zone, at, want string
	}{
		{Rounding{Unit: Day}, "America/Sao_Paulo", "2018-11-04T12:00:00-02:00", "2018-11-04T01:00:00-02:00"},
		{Rounding{Unit: Day}, "America/Havana", "2020-11-01T00:30:00-05:00", "2020-11-01T00:00:00-04:00"},
		{Rounding{Unit: Hour}, "Europe/Paris", "2021-10-31T02:30:00+01:00", "2021-10-31T02:00:00+01:00"},
		{Rounding{Unit: Hour}, "Australia/Lord_Howe", "2020-10-04T02:45:00+11:00", "2020-10-04T01:00:00+10:30"},
		{Rounding{Unit: Year}, "Europe/Paris", "2096-12-31T12:00:00+01:00", "2096-01-01T00:00:00+01:00"},
		{Rounding{Unit: Week, Offset: 1000}, "", "1969-12-29T00:00:00Z", "1969-12-22T00:00:01Z"},
		{Rounding{Interval: 2 * 3_600_000}, "Europe/Paris", "2021-03-28T03:30:00+02:00", "2021-03-28T03:00:00+02:00"},
	} {
		c.Zone = mustZone(t, c.zone)
		at, _ := time.Parse(time.RFC3339, c.at)
		key, _ := c.Round(at.UnixMilli())
		if got := time.UnixMilli(key).In(c.Zone).Format(time.RFC3339); got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.at, c.zone, got, c.want)
		}
	}
}

func TestRoundingHoldsUntilItSays(t *testing.T) {
	zones := []string{"", "+05:30", "Europe/Paris", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia", "America/Havana"}
	rapid.Check(t, func(rt *rapid.T) {
		r := Rounding{
			Unit: Unit(rapid.IntRange(0, int(Year)).Draw(rt, "unit")), Interval: rapid.Int64Range(1, 1000).Draw(rt, "interval") * 600_000,
			Zone: mustZone(t, rapid.SampledFrom(zones).Draw(rt, "zone")),
		}
		at := rapid.Int64Range(0, 4e12).Draw(rt, "time")
		if change := periodAt(at, r.Zone).end; change != math.MaxInt64 {
			at = change + rapid.Int64Range(-200, 200).Draw(rt, "minutes")*60_000
		}
		key, until := r.Round(at)
		last, _ := r.Round(until - 1)
		if own, _ := r.Round(key); key > at || until <= at || last != key || own != key || r.Next(key) <= key {
			rt.Fatalf("%d has the key %d until %d, which has %d; the key's own is %d", at, key, until, last, own)
		}
	})
}
