package update

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// merger merges one JSON object into another without decoding either, so values keep their text.
type merger struct {
	old, change jsonscan.Tape
	// members is a stack, with the members of each object of the change that is being worked on.
	members []member
	out     []byte
	changed bool
}

type member struct {
	key    []byte
	at     int
	merged bool
	bucket uint32
}

var mergers = sync.Pool{New: func() any { return new(merger) }}

func newMerger() *merger { return mergers.Get().(*merger) }

func (m *merger) release() { mergers.Put(m) }

// merge writes the result to m.out, and reports whether it differs from the old object.
func (m *merger) merge() bool {
	m.out, m.members, m.changed = m.out[:0], m.members[:0], false
	m.mergeObjects(jsonscan.Root, jsonscan.Root)
	return m.changed
}

func (m *merger) mergeObjects(old, change int) {
	members := m.push(change)
	defer m.pop(members)
	m.out = append(m.out, '{')
	added := len(members)
	for o := old + 1; o < m.old.Next(old); o = m.old.Next(o) {
		m.writeKey(&m.old, o)
		c := find(members, m.old.Key(o))
		if c == nil {
			m.writeAsItIs(&m.old, o)
			continue
		}
		added--
		if c.merged = true; m.old.Kind(o) == jsonscan.Object && m.change.Kind(c.at) == jsonscan.Object {
			m.mergeObjects(o, c.at)
			continue
		}
		m.changed = m.changed || !m.equal(o, c.at)
		m.writeNew(c.at)
	}
	m.changed = m.changed || added > 0
	m.writeRest(members)
}

// push returns the members of an object of the change, sorted by key.
func (m *merger) push(object int) []member {
	start := len(m.members)
	for c := object + 1; c < m.change.Next(object); c = m.change.Next(c) {
		m.members = append(m.members, member{key: m.change.Key(c), at: c})
	}
	members := m.members[start:]
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	return members
}

func (m *merger) pop(members []member) { m.members = m.members[:len(m.members)-len(members)] }

func find(members []member, key []byte) *member {
	if i, found := slices.BinarySearchFunc(members, key, func(c member, key []byte) int { return bytes.Compare(c.key, key) }); found {
		return &members[i]
	}
	return nil
}

// writeRest ends an object with the members that it lacked, in the order of the HashMap into which the server reads them.
func (m *merger) writeRest(members []member) {
	buckets := uint32(16)
	for len(members) > int(buckets/4*3) {
		buckets *= 2
	}
	members = slices.DeleteFunc(members, func(c member) bool { return c.merged })
	for i := range members {
		hash := uint32(java.HashString(string(members[i].key)))
		members[i].bucket = (hash ^ hash>>16) % buckets
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(cmp.Compare(a.bucket, b.bucket), a.at-b.at) })
	for _, c := range members {
		m.writeKey(&m.change, c.at)
		m.writeNew(c.at)
	}
	m.out = append(m.out, '}')
}

// writeNew writes a value of the change.
func (m *merger) writeNew(at int) {
	switch m.change.Kind(at) {
	case jsonscan.Object:
		members := m.push(at)
		m.out = append(m.out, '{')
		m.writeRest(members)
		m.pop(members)
	case jsonscan.Array:
		m.out = append(m.out, '[')
		for c := at + 1; c < m.change.Next(at); c = m.change.Next(c) {
			if c > at+1 {
				m.out = append(m.out, ',')
			}
			m.writeNew(c)
		}
		m.out = append(m.out, ']')
	default:
		m.writeAsItIs(&m.change, at)
	}
}

func (m *merger) writeKey(tape *jsonscan.Tape, at int) {
	if m.out[len(m.out)-1] != '{' {
		m.out = append(m.out, ',')
	}
	key, _, _ := tape.Written(at)
	m.out = append(append(append(m.out, '"'), key...), '"', ':')
}

func (m *merger) writeAsItIs(tape *jsonscan.Tape, at int) {
	if _, text, _ := tape.Written(at); tape.Kind(at) == jsonscan.String {
		m.out = append(append(append(m.out, '"'), text...), '"')
	} else {
		m.out = append(m.out, text...)
	}
}

// equal compares values as Java does once it has read them: 1.5 equals 1.50, but 1 does not equal 1.0.
func (m *merger) equal(old, change int) bool {
	kind := m.old.Kind(old)
	if kind != m.change.Kind(change) || m.old.Next(old)-old != m.change.Next(change)-change {
		return false
	}
	switch kind {
	case jsonscan.Array:
		for o := old + 1; o < m.old.Next(old); o = m.old.Next(o) {
			if !m.equal(o, change+o-old) {
				return false
			}
		}
		return true
	case jsonscan.Object:
		members := m.push(change)
		defer m.pop(members)
		for o := old + 1; o < m.old.Next(old); o = m.old.Next(o) {
			if c := find(members, m.old.Key(o)); c == nil || !m.equal(o, c.at) {
				return false
			}
		}
		return true
	}
	a, b := m.old.Text(old), m.change.Text(change)
	return bytes.Equal(a, b) || kind == jsonscan.Fraction && bitsOf(a) == bitsOf(b) || kind == jsonscan.Integer && isZero(a) && isZero(b)
}

func bitsOf(number []byte) uint64 {
	f, _ := strconv.ParseFloat(string(number), 64) // what is out of range is infinite in Java too
	return math.Float64bits(f)
}

func isZero(integer []byte) bool { return string(integer) == "0" || string(integer) == "-0" }
