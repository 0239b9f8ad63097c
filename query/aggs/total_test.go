package aggs

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestTotalsAreRoundedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		numbers, exact := make([]float64, random.IntN(300)), new(big.Float).SetPrec(500)
		for i := range numbers {
			numbers[i] = random.NormFloat64() * math.Pow10(random.IntN(8))
			exact.Add(exact, big.NewFloat(numbers[i]))
		}
		if want, _ := exact.Float64(); (total{}).plusAll(numbers).value() != want {
			t.Errorf("got %v, want %v", total{}.plusAll(numbers).value(), want)
		}
		var fast, plain lanes
		numbers = numbers[:len(numbers)&^7]
		fast.add(numbers)
		if plain.addPortable(numbers); fast != plain {
			t.Errorf("got %v, want %v", fast, plain)
		}
	})
}
