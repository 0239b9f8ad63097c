package script

import (
	"slices"
	"strings"
	"sync"
)

// function is a static function or a method. Its arguments start with the receiver, if there is one.
type function struct {
	parameters []*typ // without the receiver
	result     *typ
	run        body
	name       string
	// pure says that the function changes nothing, and takes nothing from the document but its arguments.
	pure bool
	// unary, if set, is the same function of one double.
	unary func(float64) float64
}

type body func(m *Machine, a []value) value

type signature struct {
	name      string
	arguments int
}

// methods has the methods of one signature, by the kind of the receiver.
type methods [kindCount]*function

var noMethods methods

// of returns a method that values of a type have, or nil.
func (ms *methods) of(t *typ) *function {
	if t.holds == 0 {
		return nil
	}
	return ms[t.holds.first()]
}

// catalog is all that scripts can call.
type catalog struct {
	statics   map[signature]*function
	methods   map[signature]*methods
	constants map[string]value
	pure      bool // of what is being defined
}

var library = sync.OnceValue(func() *catalog {
	c := &catalog{statics: map[signature]*function{}, methods: map[signature]*methods{}, constants: map[string]value{}}
	c.defineChanges()
	c.pure = true
	c.defineObjects()
	c.defineNumbers()
	c.defineMath()
	c.defineStrings()
	c.defineCollections()
	c.defineDates()
	c.defineFields()
	c.defineScoring()
	c.defineTokens()
	return c
})

func typeNamed(name string) *typ {
	for _, t := range []*typ{types[name], voidType, lambdaType, columnType} {
		if t != nil && t.name == name {
			return t
		}
	}
	panic("script: no type " + name)
}

// define reads a declaration such as "int indexOf(String,int)".
func (c *catalog) define(declaration string, run body) (signature, *function) {
	result, rest, _ := strings.Cut(declaration, " ")
	name, parameters, _ := strings.Cut(strings.TrimSuffix(rest, ")"), "(")
	f := &function{result: typeNamed(result), run: run, name: name, pure: c.pure}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ',' }) {
		f.parameters = append(f.parameters, typeNamed(parameter))
	}
	return signature{name, len(f.parameters)}, f
}

func (c *catalog) static(declaration string, run body) *function {
	key, f := c.define(declaration, run)
	c.statics[key] = f
	return f
}

// on returns a function that defines methods for some kinds of receiver.
func (c *catalog) on(receivers kinds) func(declaration string, run body) {
	return func(declaration string, run body) {
		key, f := c.define(declaration, run)
		if c.methods[key] == nil {
			c.methods[key] = new(methods)
		}
		for k := nullKind + 1; k < kindCount; k++ {
			if receivers.has(k) {
				c.methods[key][k] = f
			}
		}
	}
}

func (c *catalog) defineObjects() {
	toString := func(m *Machine, a []value) value { return m.newString(m.toString(a[0])) }
	equals := func(m *Machine, a []value) value { return boolOf(m.equals(a[0], a[1], 0)) }
	object := c.on(allKinds)
	object("String toString()", toString)
	object("boolean equals(def)", equals)
	object("int hashCode()", func(m *Machine, a []value) value {
		m.spendOn(a[0])
		return intOf(int(hashCode(a[0])))
	})
	c.on(numberKinds|1<<Bool|1<<charKind|1<<String)("int compareTo(def)", func(m *Machine, a []value) value {
		if a[0].kind.isNumeric() {
			a[1] = convert(a[1], primitives[a[0].kind], false)
		}
		return intOf(m.compareTo(a[0], a[1]))
	})
	c.static("String String.valueOf(def)", toString)
	c.static("boolean Objects.equals(def,def)", equals)
}

func (c *catalog) defineCollections() {
	collections := types["Collection"].holds
	sized, collection, sequence, dictionary := c.on(collections|1<<mapKind), c.on(collections), c.on(listKinds), c.on(1<<mapKind)
	size := func(m *Machine, a []value) value { return intOf(m.size(a[0])) }
	sized("int size()", size)
	sized("boolean isEmpty()", func(m *Machine, a []value) value { return boolOf(m.size(a[0]) == 0) })
	collection("boolean contains(def)", func(m *Machine, a []value) value { return boolOf(m.contains(a[0], a[1])) })
	collection("boolean containsAll(Collection)", func(m *Machine, a []value) value {
		return boolOf(!slices.ContainsFunc(m.elements(a[1]), func(v value) bool { return !m.contains(a[0], v) }))
	})
	sequence("int getLength()", size)
	sequence("def get(int)", func(m *Machine, a []value) value { return m.element(a[0], a[1].int()) })
	sequence("int indexOf(def)", func(m *Machine, a []value) value { return intOf(m.indexOf(a[0], a[1])) })

	c.on(mapType.holds)("def get(def)", func(m *Machine, a []value) value { return m.load(a[0], a[1]) })
	dictionary("boolean containsKey(def)", func(m *Machine, a []value) value { return boolOf(m.find(a[0].dict(), a[1]) != nil) })
	dictionary("boolean containsValue(def)", func(m *Machine, a []value) value {
		return boolOf(m.contains(value{kind: valuesKind, ref: a[0].ref}, a[1]))
	})
	dictionary("def getOrDefault(def,def)", func(m *Machine, a []value) value {
		if e := m.find(a[0].dict(), a[1]); e != nil {
			return e.value
		}
		return a[2]
	})
	for declaration, view := range map[string]Kind{"Set keySet()": setKind, "Collection values()": valuesKind, "Set entrySet()": entriesKind} {
		dictionary(declaration, func(_ *Machine, a []value) value { return value{kind: view, bits: 1, ref: a[0].ref} })
	}
	c.on(1<<entryKind)("def getKey()", func(_ *Machine, a []value) value { return a[0].ref.(*entry).key })
	c.on(1<<entryKind)("def getValue()", func(_ *Machine, a []value) value { return a[0].ref.(*entry).value })
	for declaration, sign := range map[string]int{"def Collections.max(Collection)": 1, "def Collections.min(Collection)": -1} {
		c.static(declaration, func(m *Machine, a []value) value {
			checkIndex(0, m.size(a[0]))
			return slices.MaxFunc(m.elements(a[0]), func(x, y value) int { return sign * m.compareTo(x, y) })
		})
	}
}

func (m *Machine) indexOf(collection, wanted value) int {
	if c, ok := collection.ref.(*column); ok { // without a copy of its values
		return slices.IndexFunc(m.valuesOf(c), func(bits int64) bool { return m.equals(c.value(bits), wanted, 0) })
	}
	return slices.IndexFunc(m.elements(collection), func(v value) bool { return m.equals(v, wanted, 0) })
}

func (m *Machine) contains(collection, wanted value) bool {
	if collection.kind == setKind {
		return m.find(collection.dict(), wanted) != nil
	}
	return m.indexOf(collection, wanted) >= 0
}
