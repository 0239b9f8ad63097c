package segment

import "github.com/klauspost/compress/snappy"

// Stored values lie in chunks of about storedChunkSize bytes, each a block compressed with Snappy:
//
//	stored index  for each chunk: its number of documents, the block
//	chunk         for each document: a count of values; for each value its field's ID, its kind,
//	              and its bytes or zigzag number
const storedChunkSize = 32 << 10

func (k StoredKind) hasBytes() bool { return k <= StoredString }

func writeStored(w *blockWriter, src Source) (blockRef, error) {
	var index, chunk, compressed encoder
	docs := 0
	finishChunk := func() {
		compressed = snappy.Encode(compressed[:cap(compressed)], chunk)
		index.int(docs)
		index.ref(w.finish(&compressed))
		chunk, docs = chunk[:0], 0
	}
	err := src.Stored(0, src.Docs(), func(values []StoredValue) error {
		chunk.int(len(values))
		for _, v := range values {
			chunk.int(v.Field)
			if chunk.int(int(v.Kind)); v.Kind.hasBytes() {
				chunk.bytes(v.Bytes)
			} else {
				chunk.signed(v.Bits)
			}
		}
		if docs++; len(chunk) >= storedChunkSize {
			finishChunk()
		}
		return nil
	})
	if docs > 0 {
		finishChunk()
	}
	return w.finish(&index), err
}

func (s *nativeSegment) Stored(from, to int, visit func([]StoredValue) error) error {
	var buffer []byte
	var values []StoredValue
	index := s.block(s.storedIndex)
	for doc := 0; doc < to && from < to; {
		end, ref := doc+index.upTo(s.docs-doc), index.ref()
		if end <= from && !index.bad {
			doc = end
			continue
		}
		var err error
		if buffer, err = snappy.Decode(buffer[:cap(buffer)], s.block(ref).rest); err != nil {
			return s.corrupt("the stored values")
		}
		for chunk := (decoder{rest: buffer}); doc < min(end, to); doc++ {
			if values = chunk.storedValues(values[:0]); chunk.bad {
				return s.corrupt("the stored values")
			}
			if doc < from {
				continue
			}
			if err := visit(values); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) storedValues(dst []StoredValue) []StoredValue {
	for range d.count() {
		v := StoredValue{Field: d.int(), Kind: StoredKind(d.upTo(int(StoredFloat64)))}
		if v.Kind.hasBytes() {
			v.Bytes = d.bytes()
		} else {
			v.Bits = d.signed()
		}
		dst = append(dst, v)
	}
	return dst
}
