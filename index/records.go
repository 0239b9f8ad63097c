package index

import "iter"

// record is the latest write to an id.
type record struct {
	id string
	stamp
	at      instant
	deleted bool
	// shadows says that a document from before the buffer has the id, and goes when the buffer is sealed.
	shadows bool
	routing string
	place
}

// recordBytes estimates what a record takes, with its share of the table.
const recordBytes = 128

// records is a hash table of them. Writers bring the hashes, which keeps that work outside the shard's lock.
type records struct {
	// slots has the low half of a hash, and below that a record's number from 1 up, or else is 0.
	slots []uint64
	pages []*[pageRecords]record // which never move
	count int
}

const pageRecords, leastSlots = 64, 32

func (t *records) at(i int) *record { return &t.pages[i/pageRecords][i%pageRecords] }

func (t *records) first(hash uint32) int { return int(uint64(hash) * uint64(len(t.slots)) >> 32) }

// approach starts to load the slot of a hash, and returns a number that is of no use but to be kept.
func (t *records) approach(hash uint32) uint64 {
	if t.count == 0 {
		return 0
	}
	return t.slots[t.first(hash)]
}

// find returns the record of an id, or nil.
func (t *records) find(id string, hash uint32) *record {
	for i := t.first(hash); t.count > 0 && t.slots[i] != 0; i = (i + 1) & (len(t.slots) - 1) {
		if slot := t.slots[i]; uint32(slot>>32) == hash {
			if r := t.at(int(uint32(slot)) - 1); r.id == id {
				return r
			}
		}
	}
	return nil
}

// add returns an empty record for an id that has none.
func (t *records) add(hash uint32) *record {
	if 2*t.count >= len(t.slots) {
		old := t.slots
		t.slots = make([]uint64, max(4*len(old), leastSlots))
		for _, slot := range old {
			if slot != 0 {
				t.insert(slot)
			}
		}
	}
	if t.count == len(t.pages)*pageRecords {
		t.pages = append(t.pages, new([pageRecords]record))
	}
	t.count++
	t.insert(uint64(hash)<<32 | uint64(t.count))
	return t.at(t.count - 1)
}

func (t *records) insert(slot uint64) {
	i := t.first(uint32(slot >> 32))
	for t.slots[i] != 0 {
		i = (i + 1) & (len(t.slots) - 1)
	}
	t.slots[i] = slot
}

func (t *records) all() iter.Seq[*record] {
	return func(yield func(*record) bool) {
		for i := 0; i < t.count && yield(t.at(i)); i++ {
		}
	}
}

// reset empties the table. It keeps the memory unless most of that was unused, and so is slow to clear.
func (t *records) reset() {
	if len(t.slots) > 32*t.count+leastSlots {
		*t = records{}
		return
	}
	clear(t.slots)
	for r := range t.all() {
		*r = record{}
	}
	t.count = 0
}
