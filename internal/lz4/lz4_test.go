package lz4

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	reference "github.com/pierrec/lz4/v4"
	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/simd"
)

func ExampleCompressor() {
	var c Compressor
	dict := []byte("the quick brown fox jumps over")
	blocks, sizes := c.AppendBlocks(nil, dict, []byte("a quick brown fox jumps high"), 8<<10)
	fmt.Printf("%q %d\n", blocks, sizes)
	// Output: "\x1fa\x1c\x00\x03P high" [11]
}

func appendPortably(c *Compressor, dst, dict, src []byte, blockSize int) []byte {
	defer func(was bool) { simd.Enabled = was }(simd.Enabled)
	simd.Enabled = false
	dst, _ = c.AppendBlocks(dst, dict, src, blockSize)
	return dst
}

func checkBlocks(t interface{ Fatalf(string, ...any) }, c *Compressor, dict, src []byte, blockSize int) {
	const before = "before"
	portable := appendPortably(c, []byte(before), dict, src, blockSize)
	blocks, sizes := c.AppendBlocks([]byte(before), dict, src, blockSize)
	blocks, ok := bytes.CutPrefix(blocks, []byte(before))
	if !ok || !bytes.Equal(blocks, portable[len(before):]) {
		t.Fatalf("the portable code wrote other blocks")
	}
	for _, size := range sizes {
		block, want := blocks[:size], src[:min(blockSize, len(src))]
		got := make([]byte, len(want))
		if n, err := reference.UncompressBlockWithDict(block, got, dict); err != nil || !bytes.Equal(got[:n], want) {
			t.Fatalf("a block reads back wrong: %v", err)
		}
		if !bytes.HasSuffix(block, want[max(len(want)-lastLiterals, 0):]) {
			t.Fatalf("a block does not end with literals")
		}
		blocks, src = blocks[size:], src[len(want):]
	}
	if len(blocks) > 0 || len(src) > 0 {
		t.Fatalf("%d compressed and %d plain bytes are left over", len(blocks), len(src))
	}
}

func checkBlock(t *testing.T, c *Compressor, dict, src []byte) {
	checkBlocks(t, c, dict, src, len(src))
}

// patchwork returns noise mixed with copies of what came before, in runs of any length.
func patchwork(r *rand.Rand, n int) []byte {
	alphabet, longest := 1+r.IntN(256), 2+r.IntN(10)
	b := []byte{0}
	for len(b) < n {
		isNoise, distance := r.IntN(2) == 0, 1+r.IntN(min(len(b), 1<<r.IntN(18)))
		for range 1 + r.IntN(1<<r.IntN(longest)) {
			if isNoise {
				b = append(b, byte(r.IntN(alphabet)))
			} else {
				b = append(b, b[len(b)-distance])
			}
		}
	}
	return b[:n]
}

func TestBlocksReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var c Compressor
		for range 10 {
			data := patchwork(r, r.IntN(1<<r.IntN(19)))
			dict := data[:r.IntN(len(data)+1)>>r.IntN(12)]
			rest := data[len(dict):]
			checkBlocks(t, &c, dict, rest, 1+len(rest)/(1+r.IntN(12)))
		}
	})
}

func TestEverySmallSizeAndTheWindowsEdge(t *testing.T) {
	noise := make([]byte, 1<<17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var c Compressor
	for _, data := range [][]byte{noise, make([]byte, 1<<17)} {
		for n := range 600 {
			checkBlock(t, &c, nil, data[:n])
			checkBlock(t, &c, nil, append(data[:n:n], data[:n]...))
		}
		for n := -20; n < 20; n++ {
			checkBlock(t, &c, nil, data[:1<<14+n])
			checkBlock(t, &c, nil, slices.Concat(data[:1<<16+n], data[:100]))
		}
	}
}

func FuzzAppend(f *testing.F) {
	f.Add([]byte("a dictionary"), []byte("a dictionary, a dictionary, and more"))
	f.Fuzz(func(t *testing.T, dict, src []byte) {
		var c Compressor
		checkBlock(t, &c, dict, src)
	})
}

// BenchmarkBlocks compresses blocks of 8 KiB, ten to a dictionary of 4 KiB, which pierrec/lz4 cannot use.
func BenchmarkBlocks(b *testing.B) {
	const chunk, dict, block = 84 << 10, 4 << 10, 8 << 10
	corpora := map[string][]byte{"generated": patchwork(rand.New(rand.NewPCG(1, 0)), 12*chunk)}
	if os.Getenv("SHARED_DATA") != "" {
		for _, name := range []string{"text", "logs"} {
			corpora[name] = bytes.Join(oracle.Corpus(b, name, 5000), nil)[:12*chunk]
		}
	}
	var c Compressor
	var other reference.Compressor
	out := make([]byte, 2*chunk)
	for corpus, data := range corpora {
		for name, compress := range map[string]func(dict, src []byte) int{
			"default": func(dict, src []byte) int {
				compressed, _ := c.AppendBlocks(out[:0], dict, src, block)
				return len(compressed)
			},
			"portable": func(dict, src []byte) int { return len(appendPortably(&c, out[:0], dict, src, block)) },
			"pierrec": func(_, src []byte) (size int) {
				for src := range slices.Chunk(src, block) {
					n, _ := other.CompressBlock(src, out)
					size += n
				}
				return size
			},
		} {
			b.Run(corpus+"/"+name, func(b *testing.B) {
				best, size := time.Duration(math.MaxInt64), 0
				for b.Loop() {
					start := time.Now()
					size = 0
					for chunk := range slices.Chunk(data, chunk) {
						size += compress(nil, chunk[:dict]) + compress(chunk[:dict], chunk[dict:])
					}
					best = min(best, time.Since(start))
				}
				b.ReportMetric(float64(best)/float64(len(data)), "best-ns/byte")
				b.ReportMetric(float64(size)/float64(len(data)), "ratio")
			})
		}
	}
}
