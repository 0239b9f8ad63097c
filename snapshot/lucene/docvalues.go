package lucene

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// Doc values are arrays in .dvd, described in .dvm by an entry for each field: its number int32,
// a type byte, its skip index if it has one, and
//
//	0 NUMERIC         document set, numbers
//	1 BINARY          offset and length of the bytes int64, document set, documents int32,
//	                  shortest and longest length int32, addresses if those differ
//	3 SORTED_SET      0 and a NUMERIC entry of ordinals, or 1 and a SORTED_NUMERIC one; then terms
//	4 SORTED_NUMERIC  document set, numbers, documents int32, addresses if any has several values
//
// Addresses say where each document's values start, and where the last one's end: their offset
// int64, block shift vint, a monotonic array, and their length int64.
const addressShift = 16

func (w *writer) createDocValues() *packer {
	const suffix = "Lucene90_0"
	return &packer{
		meta: w.create(suffix, "dvm", "Lucene90DocValuesMetadata", 0),
		data: w.create(suffix, "dvd", "Lucene90DocValuesData", 0),
	}
}

var docValuesTypes = [...]byte{segment.IntColumn: 0, segment.BinaryColumn: 1, segment.TermsColumn: 3, segment.IntsColumn: 4}

func (p *packer) writeDocValues(f *segment.Field, c column, skipIndex bool) {
	if f.Ranges != segment.NoRanges {
		c = c.packedRanges(f.Ranges)
	}
	p.meta.putInt32(f.ID)
	p.meta.putByte(docValuesTypes[docValuesKind(f)])
	if skipIndex {
		p.writeSkipIndex(c)
	}
	switch docValuesKind(f) {
	case segment.IntColumn:
		p.writeNumeric(c)
	case segment.BinaryColumn:
		p.writeBinary(c)
	case segment.TermsColumn:
		p.writeSortedSet(c.withoutRepeats())
	case segment.IntsColumn:
		p.writeSortedNumeric(c)
	}
	p.meta.drain()
}

func (p *packer) writeNumeric(c column) {
	p.writeDocSet(c.Docs, c.docCount, c.segmentDocs)
	p.writeNumbers(c.Values)
}

func (p *packer) writeSortedNumeric(c column) {
	var starts []int64
	if c.multiValued() {
		c.Docs, starts = c.groupByDoc()
	}
	p.writeNumeric(c)
	p.meta.putInt32(c.docCount)
	if starts != nil {
		p.writeAddresses(starts)
	}
}

func (p *packer) writeSortedSet(c column) {
	if c.multiValued() {
		p.meta.putByte(1)
		p.writeSortedNumeric(c)
	} else {
		p.meta.putByte(0)
		p.writeNumeric(c)
	}
	p.writeDictionary(&c.Terms, c.mem)
}

func (p *packer) writeBinary(c column) {
	start := p.data.offset()
	starts := scratch.Make[int64](c.mem, len(c.Values)+1)
	shortest, longest := math.MaxInt32, 0
	for i, v := range c.Values {
		value := c.Terms.Term(int(v))
		p.data.write(value)
		starts[i+1] = p.data.offset() - start
		shortest, longest = min(shortest, len(value)), max(longest, len(value))
	}
	p.meta.putExtent(p.data, start)
	p.writeDocSet(c.Docs, c.docCount, c.segmentDocs)
	p.meta.putInt32(c.docCount)
	p.meta.putInt32(shortest)
	p.meta.putInt32(longest)
	if shortest < longest {
		p.writeAddresses(starts)
	}
}

func (p *packer) writeAddresses(starts []int64) {
	start := p.data.offset()
	p.meta.putInt64(start)
	p.meta.putVint(addressShift)
	p.writeMonotonic(starts, addressShift)
	p.meta.putInt64(p.data.offset() - start)
}

// groupByDoc returns the distinct documents, and where the values of each start and the last's end.
func (c column) groupByDoc() (docs []uint32, starts []int64) {
	docs, starts = scratch.Make[uint32](c.mem, c.docCount), scratch.Make[int64](c.mem, c.docCount+1)
	group, previous := 0, c.Docs[0]
	for i, doc := range c.Docs {
		group += oneIf(doc != previous)
		docs[group], starts[group+1], previous = doc, int64(i+1), doc
	}
	return docs, starts
}

// withoutRepeats returns the column with each value at most once in a document.
func (c column) withoutRepeats() column {
	if !c.multiValued() {
		return c
	}
	isRepeat := func(i int) int { return oneIf(c.Docs[i] == c.Docs[i-1]) & oneIf(c.Values[i] == c.Values[i-1]) }
	n := len(c.Values)
	for i := 1; i < len(c.Values); i++ {
		n -= isRepeat(i)
	}
	if n == len(c.Values) {
		return c
	}
	docs, values := scratch.Make[uint32](c.mem, n), scratch.Make[int64](c.mem, n)
	docs[0], values[0] = c.Docs[0], c.Values[0]
	for i, last := 1, 0; i < len(c.Values); i++ {
		last += 1 - isRepeat(i)
		docs[last], values[last] = c.Docs[i], c.Values[i]
	}
	c.Docs, c.Values = docs, values
	return c
}
