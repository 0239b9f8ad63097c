package cron_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/cron"
	"github.com/shardsmith/shardsmith/internal/expect"
)

// start is a Saturday.
var start = time.Date(2027, 1, 30, 12, 0, 0, 0, time.UTC)

func TestNext(t *testing.T) {
	for text, want := range map[string]string{
		"0 30 1 * * ?":             "27-01-31 01:30:00, 27-02-01 01:30:00",
		"0 0 12 * * ? *":           "27-01-31 12:00:00",
		"5/20 * * * * ?":           "27-01-30 12:00:05, 27-01-30 12:00:25, 27-01-30 12:00:45, 27-01-30 12:01:05",
		"0 /45 */12 * * ?":         "27-01-30 12:45:00, 27-01-31 00:00:00",
		"0 0 22-2/2 * * ?":         "27-01-30 22:00:00, 27-01-31 00:00:00, 27-01-31 02:00:00, 27-01-31 22:00:00",
		"0 0 0 31 * ?":             "27-01-31 00:00:00, 27-03-31 00:00:00, 27-05-31 00:00:00",
		"0 0 0 29 feb ?":           "28-02-29 00:00:00, 32-02-29 00:00:00",
		"0 0 0 30 2 ?":             "never",
		"0 0 0 ? * 1":              "27-01-31 00:00:00, 27-02-07 00:00:00",
		"0 0 0 ? * FRI-MON":        "27-01-31 00:00:00, 27-02-01 00:00:00, 27-02-05 00:00:00",
		"0 0 0 ? * L":              "27-02-06 00:00:00",
		"0 0 0 ? * 6L":             "27-02-26 00:00:00, 27-03-26 00:00:00, 27-04-30 00:00:00",
		"0 0 0 ? * MON#5":          "27-03-29 00:00:00, 27-05-31 00:00:00",
		"0 0 0 ? 2 2#5 2027":       "never",
		"0 0 0 L * ?":              "27-01-31 00:00:00, 27-02-28 00:00:00",
		"0 0 0 L-30 * ?":           "27-03-01 00:00:00, 27-05-01 00:00:00",
		"0 0 0 LW * ?":             "27-02-26 00:00:00, 27-03-31 00:00:00",
		"0 0 0 1W 5,8 ?":           "27-05-03 00:00:00, 27-08-02 00:00:00",
		"0 0 0 15W * ?":            "27-02-15 00:00:00, 27-03-15 00:00:00, 27-04-15 00:00:00, 27-05-14 00:00:00",
		"1 2 3 4 JUL ? 2026,2030":  "30-07-04 03:02:01, never",
		"0 0 0 1 1,6-7 ? 2028/100": "28-01-01 00:00:00, 28-06-01 00:00:00",
	} {
		e, err := cron.Parse(text)
		expect.Success(t, err)
		at := start
		for want := range strings.SplitSeq(want, ", ") {
			got := "never"
			if at = e.Next(at); !at.IsZero() {
				got = at.Format("06-01-02 15:04:05")
			}
			if got != want {
				t.Errorf("%s: got %s, want %s", text, got, want)
			}
		}
	}
}

func TestErrorsNameTheField(t *testing.T) {
	for text, want := range map[string]string{
		"30 1 * * *": "5 fields", "* * * * * *": "must be ?", "0 0 0 ? * ?": "must be ?", "60 0 0 * * ?": "second", "0 ? 0 * * ?": "minute",
		"0 0 */0 * * ?": "step of the hour", "0 0 0 0 * ?": "day of the month", "0 0 0 L,1 * ?": "day of the month", "0 0 0 W * ?": "day of the month",
		"0 0 0 1 13 ?": "month", "0 0 0 ? * 0": "day of the week", "0 0 0 ? * 2#6": "after #", "0 0 0 * * ? 2030-2020": "years", "0 0 0 * * ? 3000": "year",
		strings.Repeat("0,", cron.MaxBytes): "bytes",
	} {
		_, err := cron.Parse(text)
		expect.Error(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0 30 1 * * ?", "0/5 1-2,7 22-2/2 L-3W JAN-MAR ? 2030", "0 0 0 ? * 6#3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := cron.Parse(text); err == nil {
			if next := e.Next(start); !next.IsZero() && (!next.After(start) || !e.Next(next.Add(-time.Nanosecond)).Equal(next)) {
				t.Errorf("%q fires at %v", text, next)
			}
		}
	})
}

func Example() {
	lastFriday, _ := cron.Parse("0 30 1 ? * 6L")
	fmt.Println(lastFriday.Next(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)))
	// Output: 2027-01-29 01:30:00 +0000 UTC
}
