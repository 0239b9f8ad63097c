package cat

import (
	"testing"
	"time"
)

func TestValuesPrintAsOnTheServer(t *testing.T) {
	for _, c := range []struct {
		units units
		value any
		want  string
	}{
		{value: Bytes(0), want: "0b"},
		{value: Bytes(1023), want: "1023b"},
		{value: Bytes(1024), want: "1kb"},
		{value: Bytes(2047), want: "1.9kb"},
		{value: Bytes(3 << 29), want: "1.5gb"},
		{value: Bytes(1<<63 - 1), want: "8191.9pb"},
		{units{size: 1 << 10}, Bytes(2047), "1"},
		{value: time.Duration(0), want: "0s"},
		{value: 90 * time.Second, want: "1.5m"},
		{value: 1500 * time.Nanosecond, want: "1.5micros"},
		{units{time: time.Second}, 90 * time.Second, "90"},
		{value: Percent(100), want: "100.0%"},
		{value: Decimal(0.5), want: "0.50"},
	} {
		if got := c.units.format(c.value); got != c.want {
			t.Errorf("%#v prints as %s, not %s", c.value, got, c.want)
		}
	}
}

func TestCellsSortByValue(t *testing.T) {
	for _, pair := range [][2]any{{nil, 0}, {nil, ""}, {9, 10}, {Bytes(900), Bytes(1 << 20)}, {Percent(9), Percent(10)}, {"10", "9"}, {false, true}} {
		if compare(pair[0], pair[1]) >= 0 || compare(pair[1], pair[0]) <= 0 || compare(pair[0], pair[0]) != 0 {
			t.Errorf("%v does not come before %v", pair[0], pair[1])
		}
	}
}
