package postings

import (
	"math"

	"github.com/shardsmith/shardsmith/segment"
)

// The parameters of BM25.
const (
	K1 float32 = 1.2
	B  float32 = 0.75
)

// Yields has, for each encoded length of text, what one occurrence adds to a posting's impact.
// BM25 scores a posting as weight - weight/(1 + impact).
type Yields [256]float32

// NewYields returns the yields in a field of a mean length.
func NewYields(meanLength float32) *Yields { return NewYieldsWith(K1, B, meanLength) }

// NewYieldsWith is [NewYields] with other parameters.
func NewYieldsWith(k1, b, meanLength float32) *Yields {
	var y Yields
	for code := range y {
		y[code] = yield(k1, b, byte(code), meanLength)
	}
	return &y
}

// Yield returns one entry of [Yields].
func Yield(length byte, meanLength float32) float32 { return yield(K1, B, length, meanLength) }

func yield(k1, b float32, length byte, meanLength float32) float32 {
	return 1 / (k1 * (1 - b + b*float32(segment.DecodeLength(length))/meanLength))
}

// MeanLength returns the length of text that a field's score bounds assume. Readers need the same value.
func MeanLength(norms []byte) float32 {
	var docs, tokens float64
	for i := 0; i < len(norms); i += 1 + len(norms)>>16 {
		if norms[i] != 0 {
			docs, tokens = docs+1, tokens+float64(segment.DecodeLength(norms[i]))
		}
	}
	return float32(max(tokens, 1) / max(docs, 1))
}

// A Level bounds impacts from above. There are 16 levels to an octave, from 1/16 on, and the last has no limit.
type Level = uint8

const (
	noLimit    Level = math.MaxUint8
	levelShift       = 19
	levelZero        = 123 << 23 >> levelShift // the high bits of 1/16
)

// LevelOf returns the least level that bounds an impact, which is not negative.
func LevelOf(impact float32) Level { return levelOfBits(math.Float32bits(impact)) }

func levelOfBits(impact uint32) Level {
	return Level(min(max(int(impact>>levelShift)-levelZero, 0), int(noLimit)))
}

// Ceiling returns an impact above all those of a level.
func Ceiling(level Level) float32 {
	if level == noLimit {
		return float32(math.Inf(1))
	}
	return math.Float32frombits((levelZero + 1 + uint32(level)) << levelShift)
}
