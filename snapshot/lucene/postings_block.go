package lucene

// These are the loops over a whole block in plain Go. Some processors have faster twins.

// blockUnionGo returns the bits that are set in any value.
func blockUnionGo(values *[postingsBlock]uint32) (union uint32) {
	for i := 0; i < postingsBlock; i += 4 {
		union |= values[i] | values[i+1] | values[i+2] | values[i+3]
	}
	return union
}

func blockSumGo(values *[postingsBlock]uint32) (sum uint64) {
	for _, v := range values {
		sum += uint64(v)
	}
	return sum
}

// blockGapsGo sets each gap to the distance of a document from the one before it.
func blockGapsGo(gaps, docs *[postingsBlock]uint32, prev uint32) {
	for i, doc := range docs {
		gaps[i], prev = doc-prev, doc
	}
}

// blockAboveGo returns a bit for each value, set if it exceeds limit. All must be below 1<<31.
func blockAboveGo(values *[postingsBlock]uint32, limit uint32) (low, high uint64) {
	for i := 63; i >= 0; i-- {
		low = low<<1 | uint64((limit-values[i])>>31)
		high = high<<1 | uint64((limit-values[64+i])>>31)
	}
	return low, high
}

// blockToLanesGo fills the first 2*lane words with one masked value in each lane.
func blockToLanesGo(words *[postingsBlock / 2]uint64, values *[postingsBlock]uint32, lane int, mask uint32) {
	for i := range 2 * lane {
		var word uint64
		for j := i; j < postingsBlock; j += 2 * lane {
			word = word<<(lane&63) | uint64(values[j]&mask)
		}
		words[i] = word
	}
}

// blockToNarrowLanesGo is like [blockToLanesGo] for words of 32 bits, two of which make one of words.
func blockToNarrowLanesGo(words *[postingsBlock / 2]uint64, values *[postingsBlock]uint32, lane int, mask uint32) {
	for i := range 2 * lane {
		var word uint64
		for j := 2 * i; j < postingsBlock-1; j += 4 * lane {
			word = word<<(lane&63) | uint64(values[j]&mask) | uint64(values[j+1]&mask)<<32
		}
		words[i] = word
	}
}

// blockImpactsGo writes the block's impacts to out and returns their number.
func blockImpactsGo(out *[256]impact, norms *[postingsBlock]uint8, freqs *[postingsBlock]uint32) int {
	var table impactTable
	for i, norm := range norms {
		table.add(norm, freqs[i])
	}
	return table.list(out)
}
