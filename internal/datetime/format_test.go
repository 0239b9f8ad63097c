package datetime

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func ExampleCompile() {
	f, _ := Compile("dd/MMM/yyyy:HH:mm:ss Z||epoch_second", "")
	fmt.Println(f.Parse([]byte("17/May/2015:10:05:03 +0200")))
	_, err := f.Parse([]byte("yesterday"))
	fmt.Println(err)
	// Output:
	// 2015-05-17 08:05:03 +0000 UTC <nil>
	// "yesterday" is not a date in the format "dd/MMM/yyyy:HH:mm:ss Z||epoch_second"
}

var examples = []struct{ format, text, want string }{
	{Default.source, "2015-05-17T10:05:03.123456789-01:30", "2015-05-17T11:35:03.123456789Z"},
	{Default.source, "2015-05-17T10:05:03,5+0100", "2015-05-17T09:05:03.5Z"},
	{Default.source, "2015", "2015-01-01T00:00:00Z"},
	{Default.source, "20150", "1970-01-01T00:00:20.15Z"},
	{Default.source, "1431857103123.000456", "2015-05-17T10:05:03.123000456Z"},
	{Default.source, "2021-03-28T02:30:00Europe/Paris", "2021-03-28T01:30:00Z"},
	{Default.source, "2021-10-31T02:30:00Europe/Paris", "2021-10-31T00:30:00Z"},
	{Default.source, "1935-01-31T00:00:00Europe/Oslo", ""},
	{Default.source, "2015-02-29", ""},
	{Default.source, "2015-05-17 10:05:03", ""},
	{Default.source, "", ""},
	{"epoch_millis", "-1.5", "1969-12-31T23:59:59.9985Z"},
	{"epoch_second", "1.000000001", "1970-01-01T00:00:01.000000001Z"},
	{"epoch_second", "9223372036854776", "292278994-08-17T07:12:55.807Z"},
	{"strict_date", "2015-13-32", "2016-02-01T00:00:00Z"},
	{"week_date", "2020-W53-7", "2021-01-03T00:00:00Z"},
	{"week_date", "2021-W53-1", ""},
	{"uuuu-MM-dd||uuuu-dd-MM", "2015-17-05", "2015-05-17T00:00:00Z"},
	{"yyyy-MM-dd||yyyy-dd-MM", "2015-17-05", ""},
	{"yyyyMMddHHmmssSSS", "20150517100503123", "2015-05-17T10:05:03.123Z"},
	{"EEEE, MMMM d, yy h:mm a@en", "Sunday, May 17, 15 12:05 AM", "2015-05-17T00:05:00Z"},
	{"YYYY-MM-dd", "2015-05-17", "2014-12-29T00:00:00Z"},
}

func TestExamples(t *testing.T) {
	for _, c := range examples {
		f, _, err := compileWithLocale(c.format)
		if err != nil {
			t.Fatal(err)
		}
		text, got := []byte(c.text), ""
		if at, err := f.Parse(text); err == nil {
			got = at.Format(time.RFC3339Nano)
		}
		if got != c.want {
			t.Errorf("%s: %q gives %q, want %q", c.format, c.text, got, c.want)
		}
		if n := testing.AllocsPerRun(3, func() { f.Match(text) }); n != 0 {
			t.Errorf("%s: %q takes %v allocations", c.format, c.text, n)
		}
	}
}

func TestRefusals(t *testing.T) {
	for format, want := range map[string]string{
		"": "empty", "yyyy||": "empty", "dateOptionalTime": "not a built-in name", "yyyy QQ": `"QQ"`, "HH zzz": `"zzz"`,
		"d MMM@de": `"MMM"`, "d MMMM": `"locale"`, "YYYY@en": "week-based", "yyyy@klingon": "klingon", "yyyy ww": `"w"`,
		"yyyy'T": "quote", "yyyy]": `"]"`, "{yyyy}": "reserved", "rfc3339_lenient||date": "alternatives",
		strings.Repeat("[", maxOptionalDepth+1): "nest",
	} {
		if _, _, err := compileWithLocale(format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want an error with %s", format, err, want)
		}
	}
}

func TestForElasticsearch(t *testing.T) {
	for _, c := range []struct {
		format, text string
		millis       int64
	}{{Default.source, "-78175", -78175}, {"epoch_second", "-1.25", -1250}} {
		f, _ := Compile(c.format, "")
		f, err := f.ForElasticsearch()
		if err != nil {
			t.Fatal(err)
		}
		if at, ok := f.Match([]byte(c.text)); !ok || at.UnixMilli() != c.millis {
			t.Errorf("%s: %q gives %v, %v", c.format, c.text, at, ok)
		}
	}
	seconds, _ := Compile("epoch_second", "")
	seconds, _ = seconds.ForElasticsearch()
	for text, want := range map[string]bool{"-1.000": false, "-1.": true, "-1.01": true, "9223372036854775": true, "9223372036854776": false} {
		if _, ok := seconds.Match([]byte(text)); ok != want {
			t.Errorf("epoch_second: %q matches: %t", text, ok)
		}
	}
	for _, format := range []string{rfc3339Name, "date||YYYY-MM-dd", "yyyy-MM-dd e"} {
		f, _ := Compile(format, "")
		if _, err := f.ForElasticsearch(); err == nil {
			t.Errorf("%s was accepted", format)
		}
	}
}

func TestCalendarAgreesWithGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		days := rapid.Int64Range(-365*maxYear, 365*maxYear).Draw(t, "days")
		date := time.Unix(days*secondsPerDay, 0).UTC()
		got, ok := calendarDate(date.Year(), int(date.Month()), date.Day())
		if !ok || got != days || weekdayOf(days)%7 != int(date.Weekday()) {
			t.Fatalf("%v: day %d, %v, weekday %d", date, got, ok, weekdayOf(days))
		}
	})
}

func TestLeadingNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := append([]byte(rapid.StringMatching(`[0-9]{0,21}`).Draw(t, "digits")), rapid.SliceOf(rapid.Byte()).Draw(t, "rest")...)
		got, count := leadingNumber(text)
		if want, wantCount := readDigits(text, anyWidth); got != want || count != wantCount {
			t.Fatalf("%q gives %d in %d digits", text, got, count)
		}
	})
}

// checkShortcuts compares the ISO shortcuts with the steps that they stand in for.
func checkShortcuts(t *testing.T, f *Format, text []byte) {
	for _, l := range f.layouts {
		if l.steps == nil || l.shortcut == noShortcut || len(text) == 0 {
			continue
		}
		got, result := l.shortcut.read(text)
		if want, wantResult := l.read(text); result != undecided && (got != want || result != wantResult) {
			t.Fatalf("%v: %q: the shortcut gives %v %d, the steps %v %d", f, text, got, result, want, wantResult)
		}
	}
}

func TestShortcutsAgreeWithSteps(t *testing.T) {
	for i, format := range everyFormat() {
		f, _, err := compileWithLocale(format)
		if err != nil {
			t.Fatal(err)
		}
		samples := newSampler(uint64(i))
		for n := 0; n < 20_000 && f.layouts[0].shortcut != noShortcut; n++ {
			checkShortcuts(t, f, []byte(samples.sample(f)))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range examples {
		f.Add(c.format, []byte(c.text))
	}
	f.Fuzz(func(t *testing.T, format string, text []byte) {
		checkShortcuts(t, Default, text)
		compiled, _, err := compileWithLocale(format)
		if err != nil {
			return
		}
		if at, ok := compiled.Match(text); ok && !time.UnixMilli(at.UnixMilli()).Equal(at.Truncate(time.Millisecond)) {
			t.Fatalf("%v does not fit milliseconds", at)
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	for _, c := range []struct{ name, format, text string }{
		{"iso", Default.source, "2015-05-17T10:05:03Z"},
		{"iso-millis-offset", Default.source, "2015-05-17T10:05:03.123+02:00"},
		{"epoch-millis", Default.source, "1431857103123"},
		{"no-date", Default.source, "GET /index.html"},
		{"pattern", "dd/MMM/yyyy:HH:mm:ss Z", "17/May/2015:10:05:03 +0200"},
	} {
		f, _ := Compile(c.format, "")
		text := []byte(c.text)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				f.Match(text)
			}
		})
	}
}
