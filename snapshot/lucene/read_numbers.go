package lucene

// numbers is an array that writeNumbers wrote.
type numbers struct {
	data                      file
	count, base, step         int64
	table                     []int64
	width, blockShift         int // no blocks if the shift is 0
	offset, offsetOfJumpTable int64
	offsetOfDocs              int64 // -1 if all documents have a number, and -2 if none has
	holders                   *docSet
}

// numbers finds the doc values of a field that has at most one number in a document. It may be nil.
func (f segmentFiles) numbers(fields *fieldInfos, field *fieldInfo) (n numbers) {
	holders := newDocSet(f.Docs)
	if field == nil || !field.hasNumbers {
		return numbers{holders: holders.finish()}
	}
	open, stem := f.of(field.generation), f.fileName(field.generation, "")
	if field.format != "" {
		stem += "_" + field.format + "_" + field.part
	}
	in := open.whole(stem+".dvm").header("Lucene90DocValuesMetadata", 0)
	in.seekNumbers(fields, field.number)
	n = in.numeric()
	switch n.data = open.file(stem + ".dvd"); {
	case n.offsetOfDocs == -1:
		holders.addRange(0, f.Docs)
	case n.offsetOfDocs >= 0:
		holders.read(n.data, n.offsetOfDocs, n.count)
	}
	n.holders = holders.finish()
	in.require(int64(holders.count()) == n.count)
	return n
}

// seekNumbers skips the entries of a .dvm file up to that of a field.
func (in *input) seekNumbers(fields *fieldInfos, wanted int) {
	const numeric, binary, sorted, sortedSet, sortedNumeric, skipIndexBytes = 0, 1, 2, 3, 4, 40
	for {
		field := in.int32()
		in.require(field != endOfFields)
		kind := in.byte()
		if fields.skipIndexed[field] {
			in.take(skipIndexBytes)
		}
		switch {
		case field == wanted:
			in.require(kind == numeric)
			return
		case kind == numeric:
			in.numeric()
		case kind == binary:
			in.take(extentBytes + docSetBytes)
			if docs, shortest, longest := in.int32(), in.int32(), in.int32(); shortest < longest {
				in.skipAddresses(docs)
			}
		case kind == sorted || kind == sortedSet:
			if kind == sorted || in.byte() == 0 {
				in.numeric()
			} else {
				in.skipSortedNumeric()
			}
			in.skipDictionary()
		case kind == sortedNumeric:
			in.skipSortedNumeric()
		default:
			in.support(false, "it has doc values of type %d", kind)
		}
	}
}

const (
	extentBytes = 8 + 8
	docSetBytes = extentBytes + 2 + 1
)

func (in *input) numeric() numbers {
	n := numbers{offsetOfDocs: in.int64()}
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
	values := in.numeric().count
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

// readFor sets dst[i] to the number of document first+i, if that has one.
func (n *numbers) readFor(dst []int64, first int, buffer *[]byte) {
	from := n.holders.rank(first)
	left := n.holders.rank(first+len(dst)) - from
	n.read(dst[:left], from, buffer)
	for i := len(dst) - 1; left > 0 && left <= i; i-- {
		if n.holders.has(first + i) {
			left--
			dst[i] = dst[left]
		}
	}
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
		in.requirePacked(skipped+count, width)
		for i := range dst[:count] {
			if width == 0 && i > 0 {
				dst[i] = dst[0]
			} else if v := in.unpack(skipped+i, width); n.table == nil {
				dst[i] = base + int64(v)*n.step
			} else {
				in.require(v < uint64(len(n.table)))
				dst[i] = n.table[v]
			}
		}
		dst, from, *buffer = dst[count:], from+count, in.rest
	}
}
