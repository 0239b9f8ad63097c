package fieldformat

import (
	"math"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
)

func TestDecimalPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern string
		number  float64
		want    string
	}{
		{"0.00", 1.005, "1.00"}, {"0", 2.5, "2"}, {"0", -0.1, "-0"}, {"#,##0.0#", 1234567.891, "1,234,567.89"},
		{"#.##", 0.5, "0.5"}, {".##", 0.5, ".5"}, {"#", 0, "0"}, {"0000", 12, "0012"}, {"0.#%", 0.256, "25.6%"},
		{"$0.00;(#)", -3, "(3.00)"}, {"'#'0' o''clock'", 5, "#5 o'clock"}, {"0", math.Inf(-1), "-∞"},
		{"0", 5040847628214204416, "5040847628214204400"},
	} {
		f := Spec{Kind: Decimal, Pattern: c.pattern}.Compile()
		if got := string(f.AppendFloat(nil, c.number)); got != c.want {
			t.Errorf("%v as %s: got %s, want %s", c.number, c.pattern, got, c.want)
		}
	}
}

func TestIntegersStayExact(t *testing.T) {
	f := Spec{Kind: Decimal, Pattern: "#,###"}.Compile()
	if got := string(f.AppendInt(nil, math.MinInt64+1)); got != "-9,223,372,036,854,775,807" {
		t.Error(got)
	}
}

func TestFormatsReadWhatTheyWrite(t *testing.T) {
	for spec, n := range map[Spec]int64{
		{}: math.MaxInt64 - 1, {Kind: Unsigned}: -2, {Kind: Boolean}: 1,
		{Kind: Decimal, Pattern: "$#,##0.00;(#)"}: -12345, {Kind: Date, Zone: "Asia/Tokyo"}: 1e12 + 1,
	} {
		f := spec.Compile()
		if text := string(f.AppendInt(nil, n)); f.ParseInt(text, time.Time{}) != n {
			t.Errorf("%v does not read %d from %s", spec, n, text)
		}
	}
	for kind, text := range map[Kind]string{IP: "10.0.0.1", Binary: "AQI", Raw: "é"} {
		if f := (Spec{Kind: kind}).Compile(); string(f.AppendTerm(nil, f.ParseTerm(text))) != text {
			t.Errorf("%s does not survive", text)
		}
	}
}

func TestUnsupportedPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{"0.0E0", "¤0", "0#", "yyyy", "0.0.0", "#,", "'0"} {
		if err := fault.Try(func() { Spec{Kind: Decimal, Pattern: pattern}.Compile() }); err == nil {
			t.Errorf("%s is accepted", pattern)
		}
	}
}

func FuzzDecimalPattern(f *testing.F) {
	f.Add("$#,##0.00;(#)", -1234.5)
	f.Add("'%'.#‰", 1e-9)
	f.Fuzz(func(t *testing.T, pattern string, number float64) {
		_ = fault.Try(func() {
			format := Spec{Kind: Decimal, Pattern: pattern}.Compile()
			text := format.AppendFloat(nil, number)
			if len(text) == 0 {
				t.Error("nothing is written")
			}
			format.ParseFloat(string(text), time.Time{})
		})
	})
}
