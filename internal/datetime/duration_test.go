package datetime

import "testing"

func TestParseMillis(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "90m": 5400000, "2D": 172800000, "2500micros": 2, "5": -1, "1.5h": -1, "1M": -1, "-1s": -1, "": -1} {
		if got, err := ParseMillis(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q gives %d and %v", text, got, err)
		}
	}
}
