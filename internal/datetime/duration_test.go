package datetime

import (
	"math"
	"testing"
	"time"
)

func TestParseMillis(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "90m": 5400000, "2D": 172800000, "2500micros": 2, "5": -1, "1.5h": -1, "1M": -1, "-1s": -1, "": -1} {
		if got, err := ParseMillis(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q gives %d and %v", text, got, err)
		}
	}
}

func TestDurationsHaveASignAndSaturate(t *testing.T) {
	for text, want := range map[string]int64{"-2 s": -2e9, "+3nanos": 3, "-0": 0, "200000d": math.MaxInt64, "-200000d": math.MinInt64} {
		if d, ok := ParseDuration(text); !ok || d.In(time.Nanosecond) != want {
			t.Errorf("%q gives %v and %v, want %d nanoseconds", text, d, ok, want)
		}
	}
}
