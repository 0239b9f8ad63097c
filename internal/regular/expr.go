package regular

import (
	"slices"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// This file holds regular expressions and their derivatives (Brzozowski, 1964): the derivative by a
// character accepts what may follow that character. Each distinct derivative is a state of a DFA.

// The limits on a pattern.
const (
	// MaxLength is the most bytes.
	MaxLength = 1 << 16
	// DefaultStates is the default of "max_determinized_states".
	DefaultStates = 10_000
	// maxWork bounds the steps of making a DFA, and so its time and memory, whatever states are allowed.
	maxWork = 4 << 20
)

// expr is an index of a builder's nodes. Expressions of the same shape are equal.
type expr int32

// The expressions that every builder starts with.
const (
	nothing expr = iota
	emptyText
	anyChar
	anyText
)

type operator int32

const (
	constant   operator = iota
	chars               // from least to most
	sequence            // a, which is no sequence, and then b
	either              // a, which is no either, or b, whose members are all above a
	both                // a and b
	complement          // of a
	repetition          // of a, from least to most times
)

const unbounded = -1

type shape struct {
	op          operator
	a, b        expr
	least, most int32
}

type node struct {
	shape
	acceptsEmpty bool
	derivatives  []expr // by class, and one too high, so that 0 is unknown
}

type builder struct {
	pattern      string
	nodes        []node
	known        map[shape]expr
	firsts       []rune
	work, states int // that are still allowed
	stack        []expr
}

func newBuilder(pattern string, states int) *builder {
	if len(pattern) > MaxLength {
		fault.Refuse(fault.IllegalArgument, "the pattern %.40q... is longer than the limit of %d bytes", pattern, MaxLength)
	}
	// The server allows ten steps for each state, and none are needed for plain characters.
	b := &builder{pattern: pattern, known: map[shape]expr{}, work: maxWork, states: 10*min(states, maxWork) + len(pattern) + 2}
	b.nodes = append(make([]node, 0, 32), node{}, node{acceptsEmpty: true})
	b.repeat(b.chars(0, utf8.MaxRune), 0, unbounded)
	return b
}

func (b *builder) spend(work int) {
	if b.work -= work; b.work < 0 || b.states < 0 {
		fault.Refuse("too_complex_to_determinize_exception",
			"the pattern %.100q is too complex: it needs more states than max_determinized_states, or than any setting allows", b.pattern)
	}
}

// countState charges a state once for each place in the pattern that it stands for.
func (b *builder) countState(e expr) {
	for b.states--; b.nodes[e].op == either; e = b.nodes[e].b {
		b.states--
	}
	b.spend(0)
}

func (b *builder) intern(s shape, acceptsEmpty bool) expr {
	b.spend(1)
	e, known := b.known[s]
	if !known {
		b.spend(4)
		e = expr(len(b.nodes))
		b.known[s], b.nodes = e, append(b.nodes, node{shape: s, acceptsEmpty: acceptsEmpty})
	}
	return e
}

func (b *builder) chars(least, most rune) expr {
	return b.intern(shape{op: chars, least: least, most: most}, false)
}

func (b *builder) char(c rune) expr { return b.chars(c, c) }

// then returns x followed by y.
func (b *builder) then(x, y expr) expr {
	switch n := b.nodes[x].shape; {
	case x == nothing || y == emptyText:
		return x
	case y == nothing || x == emptyText || x == anyText && (y == x || b.nodes[y].op == sequence && b.nodes[y].a == x):
		return y
	case n.op == sequence:
		return b.then(n.a, b.then(n.b, y))
	}
	return b.intern(shape{op: sequence, a: x, b: y}, b.nodes[x].acceptsEmpty && b.nodes[y].acceptsEmpty)
}

// sequence returns the parts one after another.
func (b *builder) sequence(parts ...expr) expr {
	e := emptyText
	for _, part := range slices.Backward(parts) {
		e = b.then(part, e)
	}
	return e
}

// or returns what any of the choices accepts.
func (b *builder) or(choices ...expr) expr {
	mark := len(b.stack)
	for _, e := range choices {
		b.push(e, emptyText)
	}
	return b.popEither(mark)
}

// push stacks each of e's choices, followed by tail.
func (b *builder) push(e, tail expr) {
	for ; b.nodes[e].op == either; e = b.nodes[e].b {
		b.push(b.nodes[e].a, tail)
	}
	b.spend(1)
	if e == emptyText && tail != emptyText {
		b.push(tail, emptyText)
	} else if e != nothing {
		b.stack = append(b.stack, b.then(e, tail))
	}
}

// popEither joins the choices that have been stacked since a mark.
func (b *builder) popEither(mark int) expr {
	choices := b.stack[mark:]
	b.stack = b.stack[:mark]
	slices.Sort(choices)
	joined := nothing
	for _, e := range slices.Backward(slices.Compact(choices)) {
		switch {
		case e == anyText:
			return e
		case joined == nothing:
			joined = e
		default:
			joined = b.intern(shape{op: either, a: e, b: joined}, b.nodes[e].acceptsEmpty || b.nodes[joined].acceptsEmpty)
		}
	}
	return joined
}

func (b *builder) and(x, y expr) expr {
	switch x, y = min(x, y), max(x, y); {
	case x == nothing || x == y || y == anyText:
		return x
	case x == anyText:
		return y
	}
	return b.intern(shape{op: both, a: x, b: y}, b.nodes[x].acceptsEmpty && b.nodes[y].acceptsEmpty)
}

func (b *builder) not(e expr) expr {
	switch e {
	case nothing:
		return anyText
	case anyText:
		return nothing
	}
	return b.intern(shape{op: complement, a: e}, !b.nodes[e].acceptsEmpty)
}

func (b *builder) repeat(e expr, least, most int32) expr {
	if b.nodes[e].acceptsEmpty {
		least = 0
	}
	switch n := b.nodes[e].shape; {
	case most == 0 || e == emptyText:
		return emptyText
	case least == 1 && most == 1, n.op == repetition && n.least == 0 && n.most == unbounded:
		return e
	}
	return b.intern(shape{op: repetition, a: e, least: least, most: most}, least == 0)
}

// classify splits the characters into ranges that the expressions treat alike, and returns their starts.
func (b *builder) classify() []rune {
	for _, n := range b.nodes {
		if n.op == chars {
			b.firsts = append(b.firsts, n.least, n.most+1)
		}
	}
	slices.Sort(b.firsts)
	b.firsts = slices.Compact(b.firsts)
	b.firsts = b.firsts[:len(b.firsts)-1] // the last is past all characters
	return b.firsts
}

// derive returns the derivative of e by a class of characters.
func (b *builder) derive(e expr, class int) expr {
	b.spend(1)
	n, mark := b.nodes[e], len(b.stack)
	switch c := b.firsts[class]; {
	case n.op == chars && n.least <= c && c <= n.most:
		return emptyText
	case n.op == chars || n.op == constant:
		return nothing
	case n.op == sequence && b.nodes[n.a].op == chars:
		return b.then(b.derive(n.a, class), n.b)
	case n.op == either:
		for ; b.nodes[e].op == either; e = b.nodes[e].b {
			b.push(b.derive(b.nodes[e].a, class), emptyText)
		}
		b.push(b.derive(e, class), emptyText)
		return b.popEither(mark)
	case n.derivatives == nil:
		b.spend(len(b.firsts) / 4)
		n.derivatives = make([]expr, len(b.firsts))
		b.nodes[e].derivatives = n.derivatives
	}
	if n.derivatives[class] == 0 {
		n.derivatives[class] = 1 + b.deriveCompound(n.shape, class)
	}
	return n.derivatives[class] - 1
}

func (b *builder) deriveCompound(n shape, class int) expr {
	first, mark := b.derive(n.a, class), len(b.stack)
	switch n.op {
	case both:
		return b.and(first, b.derive(n.b, class))
	case complement:
		return b.not(first)
	case repetition:
		if first != nothing {
			b.push(first, b.repeat(n.a, max(n.least-1, 0), max(n.most-1, unbounded)))
		}
	default:
		if b.push(first, n.b); b.nodes[n.a].acceptsEmpty {
			b.push(b.derive(n.b, class), emptyText)
		}
	}
	return b.popEither(mark)
}
