package lucene

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var allFormats = []Format{Lucene912, Lucene101, Lucene102, Lucene103}

// drawPostingsBlock draws values of one width, or equal ones, with a few outliers.
func drawPostingsBlock(t *rapid.T, label string) *[postingsBlock]uint32 {
	upTo := func() *rapid.Generator[uint32] {
		return rapid.Uint32Max(1<<rapid.IntRange(0, 31).Draw(t, label+" width") - 1)
	}
	usual := upTo()
	if rapid.Bool().Draw(t, label+" equal") {
		usual = rapid.Just(usual.Draw(t, label))
	}
	values := rapid.SliceOfN(usual, postingsBlock, postingsBlock).Draw(t, label)
	for _, v := range rapid.SliceOfN(upTo(), 0, 9).Draw(t, label+" outliers") {
		values[rapid.IntRange(0, postingsBlock-1).Draw(t, "index")] = v
	}
	return (*[postingsBlock]uint32)(values)
}

func TestBlockLoopsMatchPlainGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values, n := drawPostingsBlock(t, "values"), rapid.Uint32Max(1<<31-1).Draw(t, "n")
		if blockUnion(values) != blockUnionGo(values) || blockSum(values) != blockSumGo(values) {
			t.Error("the unions or the sums differ")
		}
		var gaps, wantGaps [postingsBlock]uint32
		blockGaps(&gaps, values, n)
		if blockGapsGo(&wantGaps, values, n); gaps != wantGaps {
			t.Errorf("gaps are %v, want %v", gaps, wantGaps)
		}
		for _, limit := range []uint32{n, values[n%postingsBlock]} {
			low, high := blockAbove(values, limit)
			if wantLow, wantHigh := blockAboveGo(values, limit); low != wantLow || high != wantHigh {
				t.Errorf("above %d are %x %x, want %x %x", limit, low, high, wantLow, wantHigh)
			}
		}
		for lane := 8; lane <= 32; lane *= 2 {
			var words, want [postingsBlock / 2]uint64
			mask := ^n >> (32 - lane)
			blockToLanes(&words, values, lane, mask)
			if blockToLanesGo(&want, values, lane, mask); words != want {
				t.Errorf("lanes of %d are %x, want %x", lane, words, want)
			}
			blockToNarrowLanes(&words, values, lane, mask)
			if blockToNarrowLanesGo(&want, values, lane, mask); words != want {
				t.Errorf("narrow lanes of %d are %x, want %x", lane, words, want)
			}
		}
	})
}

// unpackLanes reads a packed block a bit at a time.
func unpackLanes(format Format, packed []byte, lane, width int) (values [postingsBlock]uint32) {
	size := 32 << oneIf(format == Lucene912)
	words := postingsBlock * width / size
	for l := range size / lane {
		read := 0
		take := func(word, from, n int) { // counting bits from the lane's top
			for bit := from; bit < from+n; bit, read = bit+1, read+1 {
				v, at := &values[l*postingsBlock*lane/size+read/width], (word+1)*size-1-l*lane-bit
				*v = *v<<1 | uint32(packed[at/8]>>(at%8)&1)
			}
		}
		for i := range lane / width * words {
			take(i%words, i/words*width, width)
		}
		for word := range words {
			take(word, lane-lane%width, lane%width)
		}
	}
	return values
}

func TestPatchedBlocksReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packer := newPostingsPacker(rapid.SampledFrom(allFormats).Draw(t, "format"))
		values := drawPostingsBlock(t, "values")
		data := packer.appendPatched(nil, values)
		width, patches, data := int(data[0]&31), int(data[0]>>5), data[1:]
		var got [postingsBlock]uint32
		if width == 0 {
			shared, n := binary.Uvarint(data)
			got, data = [postingsBlock]uint32(slices.Repeat([]uint32{uint32(shared)}, postingsBlock)), data[n:]
		} else {
			got, data = unpackLanes(packer.format, data, laneFor(width, 8, 16), width), data[16*width:]
		}
		for patch := range slices.Chunk(data, 2) {
			got[patch[0]] |= uint32(patch[1]) << width
		}
		if got != *values || len(data) != 2*patches {
			t.Fatalf("read %v with %d patches in %d bytes", got, patches, len(data))
		}
		slices.Sort(got[:])
		if least := max(1, bits.Len32(got[127-maxPatches]), bits.Len32(got[127])-maxPatchBits); width > least {
			t.Errorf("the width is %d, but %d would do", width, least)
		}
	})
}

// unpackDocs reads the documents of a block that follow prev, and reports whether they were a bit set.
func unpackDocs(p *postingsPacker, data []byte, prev uint32) (docs []uint32, isSet bool) {
	head, data := int(int8(data[0])), data[1:]
	if head < 0 {
		for bit := range -head * 64 {
			if data[bit/8]>>(bit%8)&1 != 0 {
				docs = append(docs, prev+1+uint32(bit))
			}
		}
		return docs, true
	}
	gaps := [postingsBlock]uint32(slices.Repeat([]uint32{1}, postingsBlock))
	if head > 0 {
		gaps = unpackLanes(p.format, data, p.gapsLane(head), head)
	}
	for _, gap := range gaps {
		prev += gap
		docs = append(docs, prev)
	}
	return docs, false
}

func TestPackedDocsReadBack(t *testing.T) {
	for _, format := range allFormats {
		packer, sets := newPostingsPacker(format), 0
		for width := 1; width <= 31; width++ {
			for _, usual := range []int{1, min(width, 23)} {
				var docs [postingsBlock]uint32
				prev := uint32(width%2*1000 - 1)
				for i, doc := 0, prev; i < postingsBlock; i++ {
					if doc += max(1, uint32(i)*2654435761>>(32-usual)); i == width {
						doc += 1<<(width-1) - 1
					}
					docs[i] = doc
				}
				got, isSet := unpackDocs(&packer, packer.appendDocs(nil, &docs, prev), prev)
				if sets += oneIf(isSet); !slices.Equal(got, docs[:]) {
					t.Errorf("%v: gaps of %d to %d bits do not read back", format, usual, width)
				}
			}
		}
		if (sets > 0) != (format >= Lucene102) {
			t.Errorf("%v: %d blocks are bit sets", format, sets)
		}
	}
}

func TestPostingsVintsMatchStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := append(drawPostingsBlock(t, "values")[:], 127, 128, 1<<14-1, 1<<14, 1<<32-1)
		var want []byte
		for _, v := range values {
			want = binary.AppendUvarint(want, uint64(v))
		}
		if got := appendPostingsVints(nil, values); !slices.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	})
}

func TestImpactsAreTheUnbeatenPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		norms := (*[postingsBlock]uint8)(rapid.SliceOfN(rapid.Uint8Min(1), postingsBlock, postingsBlock).Draw(t, "norms"))
		freqs, pairs := drawPostingsBlock(t, "freqs"), map[impact]bool{}
		mask := rapid.SampledFrom([]uint32{7, 255, 1<<31 - 1}).Draw(t, "mask")
		for i := range freqs {
			freqs[i] = max(freqs[i]&mask, 1)
			pairs[impact{freqs[i], uint32(norms[i])}] = true
		}
		for a := range pairs {
			maps.DeleteFunc(pairs, func(b impact, _ bool) bool { return a != b && a.freq >= b.freq && a.norm <= b.norm })
		}
		want := slices.SortedFunc(maps.Keys(pairs), func(a, b impact) int { return cmp.Compare(a.norm, b.norm) })
		var fast, plain [256]impact
		for _, got := range [][]impact{fast[:blockImpacts(&fast, norms, freqs)], plain[:blockImpactsGo(&plain, norms, freqs)]} {
			if !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	})
}
