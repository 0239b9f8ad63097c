package script

import (
	"cmp"
	"slices"
)

// What a run is charged for a list's element, a map's entry and an empty collection.
const elementBytes, entryBytes, collectionBytes = 32, 160, 64

// shape is what lists and dicts have in common.
type shape struct {
	frozen  bool // as params are, which many runs share
	changes int  // counts the changes of size, which end a loop over the collection with an error
}

func (s *shape) checkWritable() {
	if s.frozen {
		fail("params cannot be changed here: change a copy, such as new ArrayList(params.list)")
	}
}

func (s *shape) resize() {
	s.checkWritable()
	s.changes++
}

type list struct {
	shape
	items []value
}

// dict is a map or a set. It yields its entries in the order of Java's HashMap, unless it is linked.
type dict struct {
	shape
	entries map[value]*entry
	buckets uint32
	linked  bool
}

type entry struct {
	key, value value
	hash       uint32
	age        int
	owner      *dict
}

func (m *Machine) newList(items []value) value {
	m.allocate(collectionBytes + elementBytes*len(items))
	return value{kind: listKind, ref: &list{items: items}}
}

func (m *Machine) insert(l *list, at int, items ...value) {
	l.resize()
	m.allocate(elementBytes * len(items))
	m.spend(len(l.items) - at)
	l.items = slices.Insert(l.items, at, items...)
}

func (m *Machine) newDict() *dict {
	m.allocate(collectionBytes)
	return &dict{entries: map[value]*entry{}, buckets: 16}
}

func (m *Machine) find(d *dict, key value) *entry {
	m.spendOn(key)
	return d.entries[key]
}

// put returns the value that it replaces.
func (m *Machine) put(d *dict, key, v value) (old value) {
	if e := m.find(d, key); e != nil {
		d.checkWritable()
		old, e.value = e.value, v
		return old
	}
	d.resize()
	m.allocate(entryBytes)
	hash := uint32(hashCode(key))
	if d.entries[key] = (&entry{key, v, hash ^ hash>>16, d.changes, d}); len(d.entries) > int(d.buckets/4*3) {
		d.buckets *= 2
	}
	return old
}

func (d *dict) remove(e *entry) {
	d.resize()
	delete(d.entries, e.key)
}

func (m *Machine) ordered(d *dict) []*entry {
	m.spend(16 * len(d.entries))
	entries, mask := make([]*entry, 0, len(d.entries)), d.buckets-1
	if d.linked {
		mask = 0
	}
	for _, e := range d.entries {
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.hash&mask, b.hash&mask), a.age-b.age) })
	return entries
}

// as returns the entry as an element of a view of its dict.
func (e *entry) as(view Kind) value {
	switch view {
	case setKind:
		return e.key
	case valuesKind:
		return e.value
	}
	return value{kind: entryKind, ref: e}
}

func isCollection(v value) bool { return (listKinds | setKinds | 1<<valuesKind).has(v.kind) }

func (m *Machine) size(v value) int {
	switch c := v.ref.(type) {
	case *list:
		return len(c.items)
	case *column:
		return len(m.valuesOf(c))
	case *dict:
		return len(c.entries)
	}
	fail("%s has no size", v.kind)
	return 0
}

// elements returns, read-only, those of a collection or the entries of a map.
func (m *Machine) elements(v value) []value {
	m.spend(m.size(v))
	if v.kind == listKind {
		return v.list().items
	}
	items := make([]value, 0, m.size(v))
	if c, ok := v.ref.(*column); ok {
		for _, bits := range m.valuesOf(c) {
			items = append(items, c.value(bits))
		}
		return items
	}
	for _, e := range m.ordered(v.dict()) {
		items = append(items, e.as(v.kind))
	}
	return items
}

type iterator struct {
	over           value
	entries        []*entry
	shape          *shape
	changes, index int
}

func (m *Machine) iterate(v value) iterator {
	switch c := v.ref.(type) {
	case *list:
		return iterator{over: v, shape: &c.shape, changes: c.changes}
	case *dict:
		return iterator{over: v, shape: &c.shape, changes: c.changes, entries: m.ordered(c)}
	}
	return iterator{over: v}
}

func (it *iterator) next(m *Machine) (v value, more bool) {
	end := len(it.entries)
	if it.entries == nil {
		end = m.size(it.over)
	}
	if it.index == end {
		return v, false
	}
	if it.shape != nil && it.shape.changes != it.changes {
		fail("the collection changed during a loop over it")
	}
	if it.index++; it.entries != nil {
		return it.entries[it.index-1].as(it.over.kind), true
	}
	return m.element(it.over, it.index-1), true
}

func checkIndex(i, length int) int {
	if i < 0 || i >= length {
		fail("the index %d is out of bounds for the length %d", i, length)
	}
	return i
}

// element returns one of a list or of a document's values.
func (m *Machine) element(v value, i int) value {
	if v.kind == listKind {
		return v.list().items[checkIndex(i, len(v.list().items))]
	}
	c := v.ref.(*column)
	values := m.valuesOf(c)
	if len(values) == 0 {
		fail("a document has no value for [%s]: check doc['%[1]s'].size() first", c.name)
	}
	return c.value(values[checkIndex(i, len(values))])
}

// position reads a key in brackets as an index, which counts from the end if it is negative.
func (m *Machine) position(container, key value) int {
	i := convert(key, intType, false).int()
	if i < 0 {
		i += m.size(container)
	}
	return i
}

func (m *Machine) load(container, key value) value {
	switch container.kind {
	case listKind, columnKind:
		return m.element(container, m.position(container, key))
	case docKind:
		m.spendOn(key)
		return value{kind: columnKind, ref: m.column(key.text())}
	case mapKind:
		if e := m.find(container.dict(), key); e != nil {
			return e.value
		}
		if container.dict() == m.params && key == stringOf("_source") && m.documents != nil {
			return m.sourceOfRow()
		}
		return value{}
	}
	fail("cannot index %s", container.kind)
	return key
}

func (m *Machine) store(container, key, v value) (old value) {
	switch c := container.ref.(type) {
	case *list:
		c.checkWritable()
		i := checkIndex(m.position(container, key), len(c.items))
		old, c.items[i] = c.items[i], v
		return old
	case *dict:
		if container.kind == mapKind {
			return m.put(c, key, v)
		}
	}
	fail("cannot assign to a part of %s", container.kind)
	return old
}

// removeIf reports whether it removed any element of a list or of a view.
func (m *Machine) removeIf(v value, unwanted func(value) bool) bool {
	var doomed []bool
	elements := m.iterate(v)
	for element, more := elements.next(m); more; element, more = elements.next(m) {
		m.spend(1)
		doomed = append(doomed, unwanted(element))
	}
	if elements.shape.changes != elements.changes {
		fail("the collection changed during a loop over it")
	}
	if !slices.Contains(doomed, true) {
		return false
	}
	if l, ok := v.ref.(*list); ok {
		l.resize()
		kept := l.items[:0]
		for i, item := range l.items {
			if !doomed[i] {
				kept = append(kept, item)
			}
		}
		l.items = kept
	}
	for i, e := range elements.entries {
		if doomed[i] {
			e.owner.remove(e)
		}
	}
	return true
}
