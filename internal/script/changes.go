package script

import (
	"math/bits"
	"slices"
)

// defineChanges defines what makes or changes a collection.
func (c *catalog) defineChanges() {
	c.defineConstructors()
	c.defineListChanges()
	c.defineMapChanges()
	const mutable kinds = 1<<listKind | setKinds | 1<<valuesKind
	collection, growable := c.on(mutable), c.on(1<<listKind|1<<setKind)
	growable("boolean add(def)", func(m *Machine, a []value) value { return boolOf(m.add(a[0], a[1])) })
	growable("boolean addAll(Collection)", func(m *Machine, a []value) value { return boolOf(m.add(a[0], m.elements(a[1])...)) })
	collection("boolean removeIf(lambda)", func(m *Machine, a []value) value {
		return boolOf(m.removeIf(a[0], func(v value) bool { return convert(m.invoke(a[1], v), boolType, false).truth() }))
	})
	collection("boolean removeAll(Collection)", func(m *Machine, a []value) value {
		return boolOf(m.removeIf(a[0], func(v value) bool { return m.contains(a[1], v) }))
	})
	collection("boolean retainAll(Collection)", func(m *Machine, a []value) value {
		return boolOf(m.removeIf(a[0], func(v value) bool { return !m.contains(a[1], v) }))
	})
	c.on(mutable|1<<mapKind)("void clear()", func(m *Machine, a []value) value {
		m.removeIf(a[0], func(value) bool { return true })
		return value{}
	})
	c.on(1<<setKind)("boolean remove(def)", func(m *Machine, a []value) value { return boolOf(m.remove(a[0].dict(), a[1]) != nil) })
	c.on(mutable|listKinds|1<<mapKind)("void forEach(lambda)", func(m *Machine, a []value) value {
		elements := m.iterate(a[0])
		for v, more := elements.next(m); more; v, more = elements.next(m) {
			if a[0].kind == mapKind {
				m.invoke(a[1], v.ref.(*entry).key, v.ref.(*entry).value)
			} else {
				m.invoke(a[1], v)
			}
		}
		return value{}
	})
}

func (c *catalog) defineConstructors() {
	c.static("ArrayList new ArrayList()", func(m *Machine, _ []value) value { return m.newList(nil) })
	c.static("ArrayList new ArrayList(Collection)", func(m *Machine, a []value) value { return m.newList(slices.Clone(m.elements(a[0]))) })
	c.static("HashMap new HashMap()", func(m *Machine, _ []value) value { return value{kind: mapKind, ref: m.newDict()} })
	c.static("HashSet new HashSet()", func(m *Machine, _ []value) value { return value{kind: setKind, ref: m.newDict()} })
	c.static("HashMap new HashMap(Map)", func(m *Machine, a []value) value {
		d := m.newDict()
		if size := m.size(a[0]); size > 0 {
			d.buckets = bucketsFor(size)
		}
		m.putAll(d, a[0])
		return value{kind: mapKind, ref: d}
	})
	c.static("HashSet new HashSet(Collection)", func(m *Machine, a []value) value {
		set := value{kind: setKind, ref: m.newDict()}
		set.dict().buckets = max(16, bucketsFor(m.size(a[0])))
		m.add(set, m.elements(a[0])...)
		return set
	})
}

// bucketsFor returns the least power of two that size entries fill to at most three quarters.
func bucketsFor(size int) uint32 { return 1 << bits.Len32(uint32(max(size*4+2, 3)/3-1)) }

func (c *catalog) defineListChanges() {
	sequence := c.on(1 << listKind)
	sequence("void add(int,def)", func(m *Machine, a []value) value {
		m.insert(a[0].list(), checkIndex(a[1].int(), m.size(a[0])+1), a[2])
		return value{}
	})
	sequence("def set(int,def)", func(m *Machine, a []value) value {
		checkIndex(a[1].int(), m.size(a[0]))
		return m.store(a[0], a[1], a[2])
	})
	sequence("def remove(int)", func(m *Machine, a []value) value {
		l, i, old := a[0].list(), a[1].int(), m.element(a[0], a[1].int())
		l.resize()
		m.spend(len(l.items) - i)
		l.items = slices.Delete(l.items, i, i+1)
		return old
	})
	sequence("void sort(lambda)", func(m *Machine, a []value) value { return m.sort(a[0], a[1]) })
	c.static("void Collections.sort(List)", func(m *Machine, a []value) value { return m.sort(a[0], value{}) })
	c.static("void Collections.reverse(List)", func(m *Machine, a []value) value {
		m.spend(m.size(a[0]))
		slices.Reverse(writable(a[0]).items)
		return value{}
	})
}

func (c *catalog) defineMapChanges() {
	dictionary := c.on(1 << mapKind)
	dictionary("def put(def,def)", func(m *Machine, a []value) value { return m.put(a[0].dict(), a[1], a[2]) })
	dictionary("def putIfAbsent(def,def)", func(m *Machine, a []value) value {
		if e := m.find(a[0].dict(), a[1]); e != nil && !e.value.isNull() {
			return e.value
		}
		return m.put(a[0].dict(), a[1], a[2])
	})
	dictionary("void putAll(Map)", func(m *Machine, a []value) value {
		m.putAll(a[0].dict(), a[1])
		return value{}
	})
	dictionary("def remove(def)", func(m *Machine, a []value) value {
		if e := m.remove(a[0].dict(), a[1]); e != nil {
			return e.value
		}
		return value{}
	})
	c.on(1<<entryKind)("def setValue(def)", func(_ *Machine, a []value) (old value) {
		e := a[0].ref.(*entry)
		e.owner.checkWritable()
		old, e.value = e.value, a[1]
		return old
	})
}

// add adds to a list or a set, and reports whether that grew.
func (m *Machine) add(collection value, items ...value) bool {
	size := m.size(collection)
	switch {
	case collection.kind == listKind:
		m.insert(collection.list(), size, items...)
	case collection.bits != 0:
		fail("cannot add to the keys of a map")
	default:
		for _, item := range items {
			m.put(collection.dict(), item, value{})
		}
	}
	return m.size(collection) > size
}

func (m *Machine) putAll(d *dict, from value) {
	for _, v := range m.elements(from) {
		m.put(d, v.ref.(*entry).key, v.ref.(*entry).value)
	}
}

func (m *Machine) remove(d *dict, key value) *entry {
	e := m.find(d, key)
	if e != nil {
		d.remove(e)
	}
	return e
}

func writable(v value) *list {
	if v.kind != listKind {
		fail("cannot change %s", v.kind)
	}
	v.list().checkWritable()
	return v.list()
}

// sort sorts a list by a lambda, or by compareTo if that is null.
func (m *Machine) sort(v, order value) value {
	l := writable(v)
	items := slices.Clone(m.elements(v))
	slices.SortStableFunc(items, func(x, y value) int {
		if m.spend(4); order.isNull() {
			return m.compareTo(x, y)
		}
		return convert(m.invoke(order, x, y), intType, false).int()
	})
	l.items = items
	l.changes++
	return value{}
}
