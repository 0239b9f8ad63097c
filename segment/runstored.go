package segment

import "sort"

// storedBatches reads stored values from the very batches that a builder was given.
type storedBatches struct {
	batches []storedBatch
	size    int64
}

type storedBatch struct {
	Batch
	skip     func(index int) bool
	firstDoc uint32
}

func (s *storedBatches) add(batch storedBatch) { s.batches = append(s.batches, batch) }

func (s *storedBatches) StoredSize() int64 { return s.size }

func (s *storedBatches) Stored(from, to int, visit func([]StoredValue) error) error {
	if from >= to {
		return nil
	}
	first := sort.Search(len(s.batches), func(i int) bool { return int(s.batches[i].firstDoc) > from }) - 1
	doc := int(s.batches[first].firstDoc)
	var values []StoredValue
	for _, batch := range s.batches[first:] {
		for i, entry := range batch.Entries() {
			if batch.skip != nil && batch.skip(i) {
				continue
			}
			for source, next := entry.open(); next < len(entry); doc++ {
				if doc == to {
					return nil
				}
				var stored []byte
				_, next = sectionAt(entry, next)
				if stored, next = sectionAt(entry, next); doc >= from {
					values = appendStoredValues(values[:0], stored, source)
					if err := visit(values); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func appendStoredValues(dst []StoredValue, encoded, source []byte) []StoredValue {
	var v value
	for i := 0; i < len(encoded); {
		i = v.decode(encoded, i, source)
		dst = append(dst, StoredValue{v.field, StoredKind(v.role - roleStored), v.bytes, v.number})
	}
	return dst
}
