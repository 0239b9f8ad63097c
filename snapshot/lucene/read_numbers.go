package lucene

// numbers is an array that writeNumbers wrote.
type numbers struct {
	data                      file
	count, base, step         int64
	table                     []int64
	width, blockShift         int // no blocks if the shift is 0
	offset, offsetOfJumpTable int64
	offsetOfDocs              int64 // negative if all documents have a number, or none
}

// openNumbers finds the versions, the sequence numbers and the primary terms among the doc values.
func (r *Reader) openNumbers(open Opener, stem string) {
	const numeric, binary, sortedSet, sortedNumeric = 0, 1, 3, 4
	in, data := open.whole(stem+".dvm").header("Lucene90DocValuesMetadata", 0), open.file(stem+".dvd")
	for field := in.int32(); field != endOfFields; field = in.int32() {
		switch kind := in.byte(); kind {
		case numeric:
			if n := in.numeric(data); field == r.fields["_version"] {
				r.versions = n
			} else if field == r.fields["_seq_no"] {
				r.seqNos = n
			} else if field == r.fields["_primary_term"] {
				r.primaryTerms = n
			}
		case binary:
			in.take(extentBytes + docSetBytes)
			if docs, shortest, longest := in.int32(), in.int32(), in.int32(); shortest < longest {
				in.skipAddresses(docs)
			}
		case sortedSet:
			if in.byte() == 0 {
				in.numeric(data)
			} else {
				in.skipSortedNumeric()
			}
			in.skipDictionary()
		case sortedNumeric:
			in.skipSortedNumeric()
		default:
			in.support(false, "it has doc values of type %d", kind)
		}
	}
	in.support(r.versions.count == int64(r.docs), "some documents have no _version")
	in.support(r.seqNos.count == int64(r.docs), "some documents have no _seq_no")
	if terms := &r.primaryTerms; terms.offsetOfDocs >= 0 {
		r.roots = readDocSet(data, terms.offsetOfDocs, terms.count)
	}
}

const (
	extentBytes = 8 + 8
	docSetBytes = extentBytes + 2 + 1
)

func (in *input) numeric(data file) numbers {
	n := numbers{data: data, offsetOfDocs: in.int64()}
	in.take(docSetBytes - 8)
	n.count = in.int64()
	tableSize := in.int32()
	in.require(tableSize <= maxTableSize && tableSize > -32)
	n.blockShift = max(-2-tableSize, 0)
	for range tableSize {
		n.table = append(n.table, in.int64())
	}
	n.width, n.base, n.step, n.offset = in.byte(), in.int64(), in.int64(), in.int64()
	in.int64()
	n.offsetOfJumpTable = in.int64()
	return n
}

func (in *input) skipSortedNumeric() {
	values := in.numeric(file{}).count
	if docs := in.int32(); int64(docs) != values {
		in.skipAddresses(docs)
	}
}

func (in *input) skipAddresses(docs int) {
	in.int64()
	in.monotonic(int64(docs)+1, in.vint())
	in.int64()
}

func (in *input) skipDictionary() {
	terms, shift := int64(in.vint()), in.int32()
	in.monotonic((terms+dictionaryBlockTerms-1)/dictionaryBlockTerms, shift)
	in.take(4 + 4 + 2*extentBytes)
	in.require(in.int32() == dictionaryIndexShift)
	in.monotonic((terms+1<<dictionaryIndexShift-1)>>dictionaryIndexShift+1, shift)
	in.take(2 * extentBytes)
}

// read fills dst with the numbers from one on.
func (n *numbers) read(dst []int64, from int, buffer *[]byte) {
	for len(dst) > 0 {
		width, base, offset, first, count := n.width, n.base, n.offset, from, len(dst)
		if n.blockShift > 0 {
			const headBytes = 1 + 8
			offset = n.data.read(*buffer, n.offsetOfJumpTable+8*int64(from>>n.blockShift), 8).int64()
			head := n.data.read(*buffer, offset, headBytes)
			width, base, offset = head.byte(), head.int64(), offset+headBytes+4
			first = from % (1 << n.blockShift)
			count = min(count, 1<<n.blockShift-first)
		}
		skipped := first % 8 // so as to start at a whole byte
		in := n.data.read(*buffer, offset+int64(first/8)*int64(width), int64((skipped+count)*width+7)/8)
		for i := range dst[:count] {
			if v := in.unpack(skipped+i, width); n.table == nil {
				dst[i] = base + int64(v)*n.step
			} else {
				in.require(v < uint64(len(n.table)))
				dst[i] = n.table[v]
			}
		}
		dst, from, *buffer = dst[count:], from+count, in.rest
	}
}
