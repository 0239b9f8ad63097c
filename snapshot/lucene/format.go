package lucene

import "fmt"

// Format is a generation of Lucene's files. A release of Lucene reads its own and the earlier ones.
type Format int

// The formats, each named after the release that first wrote it.
const (
	Lucene912 Format = iota
	// Lucene101 packs postings into 32-bit words, and has skip indexes for doc values.
	Lucene101
	// Lucene102 adds bit sets for dense blocks of postings, and vectorized documents in the leaves of points.
	Lucene102
	// Lucene103 finds blocks of terms through a trie instead of a transducer.
	Lucene103
)

// formatNames is what the files of a format call themselves.
type formatNames struct {
	release         [3]byte
	codec           string // also the name of its postings format
	postingsVersion uint32
	termsPostings   string // the codec that the postings' header in the terms dictionary names
	termsVersion    uint32
	pointsVersion   uint32
	fieldsVersion   uint32
}

var formats = [...]formatNames{
	Lucene912: {[3]byte{9, 12, 0}, "Lucene912", 0, "Lucene90", 2, 0, 1},
	Lucene101: {[3]byte{10, 1, 0}, "Lucene101", 0, "Lucene90", 2, 0, 2},
	Lucene102: {[3]byte{10, 2, 0}, "Lucene101", 1, "Lucene90", 2, 1, 2},
	Lucene103: {[3]byte{10, 3, 0}, "Lucene103", 0, "Lucene103", 0, 1, 2},
}

func (f Format) names() *formatNames { return &formats[f] }

// Major returns 9 or 10.
func (f Format) Major() int { return int(f.names().release[0]) }

// String returns the release that the files claim to be written by, such as 10.3.0.
func (f Format) String() string {
	r := f.names().release
	return fmt.Sprintf("%d.%d.%d", r[0], r[1], r[2])
}
