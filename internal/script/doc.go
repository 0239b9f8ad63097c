package script

import (
	"time"

	"github.com/shardsmith/shardsmith/internal/geo"
)

// Documents gives a [Machine] the documents of its present batch, each of which is a row.
type Documents interface {
	// Has reports whether the mapping has a field.
	Has(field string) bool
	// Column opens a field, or raises why scripts cannot read it.
	Column(field string) Column
	// Source returns the JSON of a row, or nil if it has none.
	Source(row int) []byte
}

// Column is a field's values.
type Column struct {
	Kind Kind
	// Nanos says that dates are nanoseconds since 1970, and not milliseconds.
	Nanos bool
	// Read returns the batch's values: those of a row are values[starts[row]:starts[row+1]]. If each row
	// has one, starts is nil. A double is its bits, a point is encoded, and a string is an ordinal.
	Read func() (starts []int32, values []int64)
	// Term returns the string of an ordinal, and Ordinal that of a string, or -1. Ordinal is nil if a
	// string may have several.
	Term    func(ordinal int64) string
	Ordinal func(term string) int64
}

type column struct {
	Column
	name   string
	batch  int // that starts and values belong to
	starts []int32
	values []int64
	// recent has strings by the low bits of their ordinals, so that frequent ones are made once.
	recent *[256]recentTerm
}

type recentTerm struct {
	ordinal int64
	text    any
}

func (m *Machine) column(name string) *column {
	c := m.columns[name]
	if c == nil {
		if c = (&column{Column: m.documents.Column(name), name: name}); m.columns == nil {
			m.columns = map[string]*column{}
		}
		m.columns[name], m.opened = c, append(m.opened, c)
	}
	return c
}

// namedColumn returns the column of one of [Program.fields].
func (m *Machine) namedColumn(number int) *column {
	if m.named[number] == nil {
		m.named[number] = m.column(m.program.fields[number])
	}
	return m.named[number]
}

func (m *Machine) fetch(c *column) {
	if c.batch != m.batch {
		c.starts, c.values = c.Read()
		c.batch = m.batch
	}
}

// valuesOf returns the values of the present row.
func (m *Machine) valuesOf(c *column) []int64 {
	m.fetch(c)
	return c.row(m.row)
}

func (c *column) row(row int) []int64 {
	if c.starts == nil {
		return c.values[row : row+1]
	}
	return c.values[c.starts[row]:c.starts[row+1]]
}

func (c *column) value(bits int64) value {
	switch {
	case c.Nanos:
		return timeOf(Date, time.Unix(0, bits), nil)
	case c.Kind != String:
		return value{kind: c.Kind, bits: bits}
	case c.recent == nil:
		c.recent = new([256]recentTerm)
	}
	term := &c.recent[uint8(bits)]
	if term.text == nil || term.ordinal != bits {
		*term = recentTerm{bits, c.Term(bits)}
	}
	return value{kind: String, ref: term.text}
}

// sourceOfRow returns params._source, which each run reads anew and may change.
func (m *Machine) sourceOfRow() value {
	if m.program.context == Filter {
		return value{}
	}
	if m.source.isNull() {
		if m.source = (value{kind: mapKind, ref: m.newDict()}); m.documents != nil {
			if text := m.documents.Source(m.row); text != nil {
				m.source = m.fromJSON(text, false)
			}
		}
	}
	return m.source
}

func (c *catalog) defineFields() {
	c.on(1<<docKind)("boolean containsKey(def)", func(m *Machine, a []value) value { return boolOf(m.documents.Has(m.read(a[1]))) })
	field := c.on(1 << columnKind)
	field("def getValue()", func(m *Machine, a []value) value { return m.element(a[0], 0) })

	// A field of points has the methods of its first.
	point := func(m *Machine, v value) (lat, lon float64) {
		if v.kind == columnKind {
			v = m.element(v, 0)
		}
		return geo.Decode(convert(v, types["GeoPoint"], false).bits)
	}
	both := c.on(1<<columnKind | 1<<Point)
	both("double getLat()", func(m *Machine, a []value) value {
		lat, _ := point(m, a[0])
		return doubleOf(lat)
	})
	both("double getLon()", func(m *Machine, a []value) value {
		_, lon := point(m, a[0])
		return doubleOf(lon)
	})
	for name, measure := range map[string]func(lat1, lon1, lat2, lon2 float64) float64{"arcDistance": geo.Arc, "planeDistance": geo.Plane} {
		distance := func(m *Machine, a []value) value {
			lat, lon := point(m, a[0])
			return doubleOf(measure(lat, lon, a[1].float(), a[2].float()))
		}
		field("double "+name+"(double,double)", distance)
		field("double "+name+"WithDefault(double,double,double)", func(m *Machine, a []value) value {
			if m.size(a[0]) == 0 {
				return a[3]
			}
			return distance(m, a)
		})
	}
}
