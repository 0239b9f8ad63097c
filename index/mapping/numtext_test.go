package mapping

import (
	"math"
	"math/big"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	decimal := rapid.StringMatching(`[-+]?([0-9]{1,20}|922337203685477580[0-9]|1844674407370955161[0-9])(\.[0-9]{0,12})?([eE][-+]?[0-9]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		text := decimal.Draw(t, "text")
		wantInt, intErr := strconv.ParseInt(text, 10, 64)
		if got, ok := parseInt([]byte(text)); ok != (intErr == nil) || ok && got != wantInt {
			t.Fatalf("parseInt: %d, %v", got, ok)
		}
		wantFloat, _ := strconv.ParseFloat(text, 64)
		if got, err := parseJavaFloat([]byte(text), 64); err != nil || math.Float64bits(got) != math.Float64bits(wantFloat) {
			t.Fatalf("parseJavaFloat: %v, %v", got, err)
		}
		exact, _ := new(big.Rat).SetString(text)
		whole := new(big.Int).Quo(exact.Abs(exact).Num(), exact.Denom())
		if _, got, err := truncateDecimal(text); (err == nil) != whole.IsUint64() || err == nil && got != whole.Uint64() {
			t.Fatalf("truncateDecimal: %d, %v", got, err)
		}
	})
}

func TestHalfBitsRoundsToNearestEven(t *testing.T) {
	value := func(bits uint16) float64 {
		if bits < 1<<10 {
			return math.Ldexp(float64(bits), -24)
		}
		return math.Ldexp(float64(1<<10|bits&1023), int(bits>>10)-25)
	}
	for bits := range uint16(0x7BFF) {
		tie := (value(bits) + value(bits+1)) / 2
		if halfBits(value(bits)) != bits || halfBits(-tie) != 0x8000|(bits+1)&^1 || halfBits(math.Nextafter(tie, 0)) != bits {
			t.Fatalf("wrong near %#x", bits)
		}
	}
}
