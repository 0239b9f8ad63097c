package datetime

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

var mathNow = time.Date(2021, 3, 31, 15, 4, 5, 678_900_000, time.UTC)

func TestParseMath(t *testing.T) {
	for _, c := range []struct{ text, zone, down, up string }{
		{"now", "", "2021-03-31T15:04:05.678Z", ""},
		{"now-1M/d", "", "2021-02-28T00:00:00Z", "2021-02-28T23:59:59.999Z"},
		{"now/w+h", "+02:00", "2021-03-28T23:00:00Z", "2021-04-04T22:59:59.999Z"},
		{"now/h", "+05:30", "2021-03-31T14:30:00Z", "2021-03-31T15:29:59.999Z"},
		{"2020-02-29||+1y", "", "2021-02-28T00:00:00Z", ""},
		{"2020-06", "", "2020-06-01T00:00:00Z", "2020-06-01T23:59:59.999999999Z"},
		{"2020-06-01T10:00+01:00", "-08:00", "2020-06-01T09:00:00Z", "2020-06-01T09:00:59.999999999Z"},
		{"2021-03-14||/d", "America/New_York", "2021-03-14T05:00:00Z", "2021-03-15T03:59:59.999Z"},
		{"2021-03-13T02:30||+1d", "America/New_York", "2021-03-14T07:30:00Z", ""},
		{"1600000000000", "", "2020-09-13T12:26:40Z", "2020-09-13T12:26:40.000999999Z"},
	} {
		zone, _ := ParseZone(c.zone)
		for roundUp, want := range map[bool]string{false: c.down, true: cmp.Or(c.up, c.down)} {
			if got, err := Default.ParseMath(c.text, Math{mathNow, zone, roundUp}); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%s in %q, up %v: got %v, %v; want %s", c.text, c.zone, roundUp, got, err, want)
			}
		}
	}
	if got, err := Default.ParseMath("2020-02-30", Math{RoundUp: true}); err != nil || got.Day() != 29 {
		t.Errorf("an upper bound past its month's end is %v, %v", got, err)
	}
	for text, want := range map[string]string{
		"": "is not a date", "now*2d": "expected +, - or /", "now+1": "units", "now/2d": "single unit",
		"now+99999999999d": "too large", "now+2000000000y": "out of range",
	} {
		if _, err := Default.ParseMath(text, Math{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseMath(f *testing.F) {
	f.Add("now-3M+2w")
	f.Add("2020-01-31T10||+1M/d")
	f.Fuzz(func(t *testing.T, text string) {
		at, err := Default.ParseMath(text, Math{Now: mathNow})
		if err != nil || !strings.HasPrefix(text, "now") || at.Equal(earliest) || at.Equal(latest) {
			return
		}
		if day, err := Default.ParseMath(text+"/d", Math{Now: mathNow}); err != nil || day.After(at) || at.Sub(day) >= 24*time.Hour {
			t.Errorf("%q is %v, and its day starts at %v, %v", text, at, day, err)
		}
	})
}
