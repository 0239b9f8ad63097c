package geo

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestDistances(t *testing.T) {
	if got := Arc(0, 0, 0, 90); math.Abs(got-earthRadius*math.Pi/2) > 1e-6 {
		t.Errorf("a quarter of the equator is %v", got)
	}
	if arc, plane := Arc(50, 8, 50.01, 8.01), Plane(50, 8, 50.01, 8.01); math.Abs(arc-plane) > 1e-3 {
		t.Errorf("the arc is %v, and the plane %v", arc, plane)
	}
	for angle := -7.0; angle < 7; angle += 0.0007 {
		if math.Abs(cos(angle)-math.Cos(angle)) > 2e-15 {
			t.Fatalf("cos(%v) is %v", angle, cos(angle))
		}
	}
}

func TestCircleHoldsJustThePointsWithinItsRadius(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lat, lon := rapid.Float64Range(-90, 90).Draw(t, "lat"), rapid.Float64Range(-180, 180).Draw(t, "lon")
		reach := rapid.SampledFrom([]float64{1e-5, 0.01, 3, 100}).Draw(t, "reach")
		c := NewCircle(lat, lon, reach*radians*earthRadius).(*circle)
		least, most := c.Band()
		for i := range 41 * 41 {
			v := Encode(max(-90, min(lat+reach*float64(i/41-20)/18, 90)), math.Remainder(lon+reach*float64(i%41-20)/9, 360))
			got := least <= v && v <= most && c.Keep([]uint16{0}, []int64{v}) == 1
			if got != (c.origin.Versine(Decode(v)) <= c.versine) {
				t.Fatalf("point %d is on the wrong side", i)
			}
		}
	})
}

func FuzzParseDistance(f *testing.F) {
	for text, want := range map[string]float64{"1.5km": 1500, "2nmi": 3704, "3 mi": 4828.032, "7": 70, "1e3mm": 1, "km": 0, "1parsec": 0} {
		if got, err := ParseDistance(text, 10); got != want || (err != nil) != (want == 0) {
			f.Errorf("%q: got %v, %v", text, got, err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if metres, _ := ParseDistance(text, 1); math.IsNaN(metres) || math.IsInf(metres, 0) {
			t.Errorf("%q is %v", text, metres)
		}
	})
}
