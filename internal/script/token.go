package script

import "github.com/shardsmith/shardsmith/internal/java"

// Token is what a script of the context [Analysis] is asked about.
type Token struct {
	Term    []byte
	Type    string
	Keyword bool
	// Step is the distance from the position of the token before. Start and End are offsets in UTF-16 units.
	Position, Step, Length, Start, End int
}

var tokenType = &typ{name: "Token", holds: 1 << tokenKind}

// Accepts runs a script of the context [Analysis].
func (m *Machine) Accepts(token *Token) (accepts bool) {
	m.slots[tokenSlot] = value{kind: tokenKind, ref: token}
	m.guard(func() { accepts = m.run().truth() })
	return accepts
}

// A term is a CharSequence and no String, so it equals none.
func (c *catalog) defineTokens() {
	method := func(declaration string, get func(*Token) value) {
		c.on(1<<tokenKind)(declaration, func(_ *Machine, a []value) value { return get(a[0].ref.(*Token)) })
	}
	method("CharSequence getTerm()", func(t *Token) value { return value{kind: termKind, ref: t} })
	method("String getType()", func(t *Token) value { return stringOf(t.Type) })
	method("boolean isKeyword()", func(t *Token) value { return boolOf(t.Keyword) })
	method("int getPosition()", func(t *Token) value { return intOf(t.Position) })
	method("int getPositionIncrement()", func(t *Token) value { return intOf(t.Step) })
	method("int getPositionLength()", func(t *Token) value { return intOf(t.Length) })
	method("int getStartOffset()", func(t *Token) value { return intOf(t.Start) })
	method("int getEndOffset()", func(t *Token) value { return intOf(t.End) })

	term := func(m *Machine, v value) []byte {
		m.spend(len(v.ref.(*Token).Term))
		return v.ref.(*Token).Term
	}
	c.on(1<<termKind)("int length()", func(m *Machine, a []value) value { return intOf(java.Length(string(term(m, a[0])))) })
	charAt := c.methods[signature{"charAt", 1}][String]
	c.on(1<<termKind)("char charAt(int)", func(m *Machine, a []value) value {
		return charAt.run(m, []value{stringOf(string(term(m, a[0]))), a[1]})
	})
}
