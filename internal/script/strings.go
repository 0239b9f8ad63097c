package script

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/shardsmith/shardsmith/internal/java"
)

// Strings are UTF-8, and their lengths and indexes count UTF-16 code units, as Java's do.

// read returns a string that is about to be read as a whole.
func (m *Machine) read(v value) string {
	m.spendOn(v)
	return v.text()
}

// offsetOf returns the offset in bytes of an index.
func offsetOf(s string, index int) int {
	units := 0
	for offset, r := range s {
		if units == index {
			return offset
		}
		if units += utf16.RuneLen(r); units == index+1 && r > 0xFFFF {
			fail("splitting a surrogate pair is not supported")
		}
	}
	if units != index {
		checkIndex(index, units)
	}
	return len(s)
}

// indexAt turns an offset in bytes, or -1, into an index.
func indexAt(s string, offset int) value {
	if offset < 0 {
		return intOf(-1)
	}
	return intOf(java.Length(s[:offset]))
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

func foldCase(s string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
}

func (c *catalog) defineStrings() {
	method := c.on(1 << String)
	method("int length()", func(m *Machine, a []value) value { return intOf(java.Length(m.read(a[0]))) })
	method("boolean isEmpty()", func(_ *Machine, a []value) value { return boolOf(a[0].text() == "") })
	method("char charAt(int)", func(m *Machine, a []value) value {
		index := a[1].int()
		for _, r := range m.read(a[0]) {
			var buffer [2]uint16
			units := utf16.AppendRune(buffer[:0], r)
			if 0 <= index && index < len(units) {
				return value{kind: charKind, bits: int64(units[index])}
			}
			index -= len(units)
		}
		return intOf(checkIndex(a[1].int(), java.Length(a[0].text())))
	})
	for name, test := range map[string]func(s, part string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix} {
		method("boolean "+name+"(String)", func(m *Machine, a []value) value { return boolOf(test(m.read(a[0]), m.read(a[1]))) })
	}
	method("boolean equalsIgnoreCase(String)", func(m *Machine, a []value) value {
		return boolOf(!a[1].isNull() && foldCase(m.read(a[0])) == foldCase(m.read(a[1])))
	})
	for name, find := range map[string]func(s, part string) int{"indexOf": strings.Index, "lastIndexOf": strings.LastIndex} {
		method("int "+name+"(String)", func(m *Machine, a []value) value { return indexAt(a[0].text(), find(m.read(a[0]), m.read(a[1]))) })
	}
	method("int indexOf(String,int)", func(m *Machine, a []value) value {
		s := m.read(a[0])
		from := offsetOf(s, min(max(a[2].int(), 0), java.Length(s)))
		if found := strings.Index(s[from:], m.read(a[1])); found >= 0 {
			return indexAt(s, from+found)
		}
		return intOf(-1)
	})
	c.defineStringMakers()
}

func (c *catalog) defineStringMakers() {
	method := c.on(1 << String)
	method("String substring(int)", func(m *Machine, a []value) value {
		return m.newString(m.read(a[0])[offsetOf(a[0].text(), a[1].int()):])
	})
	method("String substring(int,int)", func(m *Machine, a []value) value {
		s := m.read(a[0])
		s = s[:offsetOf(s, a[2].int())]
		return m.newString(s[offsetOf(s, a[1].int()):])
	})
	method("String trim()", func(m *Machine, a []value) value { return m.newString(java.Trim(m.read(a[0]))) })
	method("String concat(String)", func(m *Machine, a []value) value { return m.newString(a[0].text() + a[1].text()) })
	method("String toLowerCase()", func(m *Machine, a []value) value {
		if s := a[0].text(); strings.Contains(s, "İ") || strings.Contains(s, "Σ") { // the only two that need more than a table
			return m.newString(cases.Lower(language.Und).String(s))
		}
		return m.newString(strings.ToLower(a[0].text()))
	})
	method("String toUpperCase()", func(m *Machine, a []value) value {
		if s := a[0].text(); !isASCII(s) {
			return m.newString(cases.Upper(language.Und).String(s))
		}
		return m.newString(strings.ToUpper(a[0].text()))
	})
	method("String replace(String,String)", func(m *Machine, a []value) value {
		s, old, with := m.read(a[0]), m.read(a[1]), a[2].text()
		m.checkRoom(strings.Count(s, old) * len(with))
		return m.newString(strings.ReplaceAll(s, old, with))
	})
	c.static("String String.join(String,Collection)", func(m *Machine, a []value) value {
		var joined []byte
		for i, part := range m.elements(a[1]) {
			if i > 0 {
				joined = append(joined, a[0].text()...)
			}
			joined = m.appendText(joined, convert(part, stringType, false), 0)
		}
		return m.newString(string(joined))
	})
}
