package javaregex

import "slices"

type op uint8

const (
	opAccept op = iota
	opChar
	opRun    // of characters
	opFork   // go on, or else at to
	opJump   // to to
	opOpen   // note the place in register
	opClose  // capture from there
	opPin    // make that capture the last word, if the loop at to is past its least
	opEnter  // a loop, with register counting its rounds
	opDecide // between another round and to
	opRound  // count it, and note its start in the next register
	opAgain  // return to the decision at to
	opAssert
	opRefer
	opApart // match what follows by itself, and go on at to
)

type instruction struct {
	op           op
	to, register int
	class        *class
	*node
	rigid bool // a loop's rounds cannot be matched in a second way
	memo  int  // the number, from 1, of a loop that remembers where it has failed
}

// maxMemos bounds the memory for loops, of four bytes for each of them and each unit of text.
const maxMemos = 8

type compiler struct {
	*Regexp
	mayRemember bool
	loops       int // around the present node
}

func (re *Regexp) compile(root *node, hasReferences bool) {
	re.registers = 2 * (re.groups + 1)
	c := compiler{Regexp: re, mayRemember: !hasReferences}
	c.node(root)
	c.emit(instruction{op: opAccept})
	if first, mayBeEmpty := root.firsts(); !mayBeEmpty {
		re.first = newClass(first.tidy())
	}
	re.anchored = re.program[0].op == opAssert && re.program[0].place == textStart
}

func (c *compiler) emit(in instruction) (at int) {
	c.program = append(c.program, in)
	return len(c.program) - 1
}

// land points an instruction at the next one to be emitted.
func (c *compiler) land(from int) { c.program[from].to = len(c.program) }

func (c *compiler) node(n *node) {
	switch n.kind {
	case oneOf:
		c.emit(instruction{op: opChar, class: newClass(n.set)})
	case sequence:
		for _, part := range n.parts {
			c.node(part)
		}
	case choice:
		var jumps []int
		for _, part := range n.parts[:len(n.parts)-1] {
			fork := c.emit(instruction{op: opFork})
			c.node(part)
			jumps = append(jumps, c.emit(instruction{op: opJump}))
			c.land(fork)
		}
		c.node(n.parts[len(n.parts)-1])
		for _, jump := range jumps {
			c.land(jump)
		}
	case group:
		if n.number == 0 {
			c.node(n.parts[0])
			return
		}
		register := c.registers
		c.registers++
		c.emit(instruction{op: opOpen, register: register})
		c.node(n.parts[0])
		c.emit(instruction{op: opClose, register: register, node: n})
	case repeat:
		c.repeat(n, n.parts[0])
	case assertion:
		c.emit(instruction{op: opAssert, node: n})
	case reference:
		c.emit(instruction{op: opRefer, node: n})
	default:
		mayRemember := c.mayRemember
		c.mayRemember = mayRemember && n.kind != behind
		apart := c.emit(instruction{op: opApart, node: n})
		c.node(n.parts[0])
		c.emit(instruction{op: opAccept, node: n})
		c.land(apart)
		c.mayRemember = mayRemember
	}
}

// repeat follows Java in which rounds are matched by themselves, since what those capture outlasts a failure.
func (c *compiler) repeat(n, body *node) {
	optional := n.isOptional()
	switch {
	case body.kind == oneOf:
		c.emit(instruction{op: opRun, class: newClass(body.set), node: n})
	case n.greed == possessive:
		apart := c.emit(instruction{op: opApart, node: wrap(atomic)})
		c.loop(n, wrap(atomic, body), true)
		c.emit(instruction{op: opAccept})
		c.land(apart)
	case body.kind != group && optional:
		c.loop(n, wrap(atomic, body), false)
	case body.kind != group:
		c.loop(n, wrap(atomic, body), true)
	case !optional && body.isRigid():
		c.loop(n, &node{kind: group, number: body.number, parts: []*node{wrap(atomic, body.parts[0])}}, true)
	default:
		c.loop(n, body, false)
	}
}

func (c *compiler) loop(n, body *node, rigid bool) {
	in := instruction{node: n, register: c.registers, rigid: rigid}
	c.registers += 2
	if c.mayRemember && !rigid && c.loops == 0 && n.most == unbounded && n.greed == greedy && c.memos < maxMemos {
		c.memos++
		in.memo = c.memos
	}
	emit := func(op op, to int) int {
		in.op, in.to = op, to
		return c.emit(in)
	}
	emit(opEnter, 0)
	decide := emit(opDecide, 0)
	emit(opRound, 0)
	c.loops++
	c.node(body)
	c.loops--
	emit(opAgain, decide)
	c.land(decide)
	if rigid && body.number > 0 && n.greed == greedy && c.loops > 0 { // Java's first such capture wins over later ones.
		c.emit(instruction{op: opPin, to: decide, node: body})
	}
}

func (n *node) isOptional() bool { return n.least == 0 && n.most == 1 }

// isRigid reports whether Java sees only one way for the node to match.
func (n *node) isRigid() bool {
	switch {
	case n.kind == ahead || n.kind == behind:
		return true
	case n.kind == choice:
		return n.number == lineBreak
	case n.kind == repeat && n.least != n.most:
		return false
	}
	return !slices.ContainsFunc(n.parts, func(part *node) bool { return !part.isRigid() })
}

// lengths returns the least and the most characters of a match.
func (n *node) lengths() (least, most int) {
	switch n.kind {
	case oneOf:
		return 1, 1
	case assertion, ahead, behind:
		return 0, 0
	case reference:
		return 0, unbounded
	}
	for i, part := range n.parts {
		short, long := part.lengths()
		if n.kind == choice && i > 0 {
			least, most = min(least, short), max(most, long)
		} else {
			least, most = least+short, most+long
		}
	}
	if least, most = min(least, unbounded), min(most, unbounded); n.kind == repeat {
		if body := n.parts[0]; body.kind == group && n.greed != possessive && !n.isOptional() && !body.isRigid() {
			return 0, unbounded // Java does not work it out.
		}
		return min(least*n.least, unbounded), min(most*n.most, unbounded)
	}
	return least, most
}

// maxFirsts bounds the spans that firsts gathers.
const maxFirsts = 1 << 12

// firsts returns untidy spans that hold the first character of any match that is not empty.
func (n *node) firsts() (first set, mayBeEmpty bool) {
	switch n.kind {
	case oneOf:
		return slices.Clone(n.set), false
	case assertion:
		return nil, true
	case reference, ahead, behind:
		return slices.Clone(everything), true
	}
	mayBeEmpty = n.kind != choice
	for _, part := range n.parts {
		more, empty := part.firsts()
		if first = append(first, more...); len(first) > maxFirsts {
			first = slices.Clone(everything)
		}
		if n.kind == choice {
			mayBeEmpty = mayBeEmpty || empty
		} else if mayBeEmpty = empty; !empty {
			break
		}
	}
	return first, mayBeEmpty || n.kind == repeat && n.least == 0
}
