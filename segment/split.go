package segment

import "bytes"

// splitSamples is how many samples stand for one range. More make the ranges of a merge more even.
const splitSamples = 8

// Split returns ascending terms that cut a field into ranges of about size occurrences each, to be
// read in parallel. A single term is never cut, so a range can be much larger.
func Split(src Source, f *Field, size int) [][]byte {
	step := max(size/splitSamples, 1)
	samples := src.Sample(f, step, step)
	var cuts [][]byte
	for i := splitSamples - 1; i < len(samples); i += splitSamples {
		if term := samples[i]; len(term) > 0 && (cuts == nil || !bytes.Equal(term, cuts[len(cuts)-1])) {
			cuts = append(cuts, term)
		}
	}
	return cuts
}

// TermWeight is how many occurrences take as long to read and write as one more term does.
const TermWeight = 8
