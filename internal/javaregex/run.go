package javaregex

import "unicode/utf16"

// A note is something to do on the way back from a failure.
type note struct {
	kind    noteKind
	a, b, c int32
}

type noteKind uint8

const (
	resume   noteKind = iota // instruction a at b
	restore                  // register a to b
	giveBack                 // a character of the run a, which has reached b and must reach c
	takeMore                 // a character for the run a, which has reached b with c of them
	leave                    // the loop a at b, where another round has failed
	pinned                   // group a is from b to c, unless there is a failure
)

func (m *Matcher) note(kind noteKind, a, b, c int) {
	if len(m.notes) >= maxNotes {
		m.steps = -1
	}
	m.notes = append(m.notes, note{kind, int32(a), int32(b), int32(c)})
}

func (m *Matcher) set(register, value int) {
	m.note(restore, register, m.registers[register], 0)
	m.registers[register] = value
}

// run returns where the program from pc on ends its first match from at, or -1. Unless that is -1 too, the match must end at goal.
func (m *Matcher) run(pc, at, goal int) int {
	program, text, base := m.re.program, m.text, len(m.notes)
	for m.steps--; m.steps >= 0; m.steps-- {
		in, ok := &program[pc], true
		switch pc++; in.op {
		case opAccept:
			if ok = goal < 0 || at == goal; ok {
				m.keep(base)
				return at
			}
		case opChar:
			width := in.class.width(text, at)
			at, ok = at+width, width > 0
		case opRun:
			at, ok = m.startRun(pc-1, at)
		case opFork:
			m.note(resume, in.to, at, 0)
		case opJump:
			pc = in.to
		case opOpen:
			m.set(in.register, at)
		case opClose:
			m.set(2*in.number, m.registers[in.register])
			m.set(2*in.number+1, at)
		case opPin:
			if loop := &program[in.to]; m.registers[loop.register] > loop.least {
				m.note(pinned, in.number, m.registers[2*in.number], m.registers[2*in.number+1])
			}
		case opEnter:
			m.set(in.register, 0)
		case opDecide:
			pc = m.decide(pc-1, at)
		case opRound:
			m.set(in.register, m.registers[in.register]+1)
			m.set(in.register+1, at)
		case opAgain:
			if empty := at == m.registers[in.register+1]; !empty || in.rigid {
				pc, ok = in.to, !empty || m.registers[in.register] <= in.least
			}
		case opAssert:
			ok = m.isAt(in.place, in.flags, at)
		case opRefer:
			at, ok = m.refer(in.node, at)
		case opApart:
			at, ok = m.apart(pc-1, at)
			pc = in.to
		}
		if !ok {
			if pc, at = m.backtrack(base); pc < 0 {
				return -1
			}
		}
	}
	return -1
}

// keep drops the notes of a match, which can then not be undone.
func (m *Matcher) keep(base int) {
	for i := len(m.notes) - 1; i >= base; i-- {
		if n := m.notes[i]; n.kind == pinned {
			m.registers[2*n.a], m.registers[2*n.a+1] = int(n.b), int(n.c)
		}
	}
	m.notes = m.notes[:base]
}

func (m *Matcher) startRun(pc, at int) (end int, ok bool) {
	in := &m.re.program[pc]
	least, count := in.class.run(m.text, at, in.least)
	if m.steps -= int64(count); count < in.least {
		return at, false
	}
	if in.greed == lazy {
		m.note(takeMore, pc, least, count)
		return least, true
	}
	end, count = in.class.run(m.text, least, in.most-in.least)
	if m.steps -= int64(count); count > 0 && in.greed == greedy {
		m.note(giveBack, pc, end, least)
	}
	return end, true
}

// decide returns the next instruction after the head of a loop.
func (m *Matcher) decide(pc, at int) int {
	in := &m.re.program[pc]
	rounds := m.registers[in.register]
	remembers := in.memo > 0 && rounds > 0 && at < maxRemembered
	switch {
	case rounds < in.least:
	case rounds >= in.most, remembers && *m.memo(in, at) == m.search:
		return in.to
	case in.greed == lazy:
		m.note(resume, pc+1, at, 0)
		return in.to
	case remembers:
		m.note(leave, pc, at, 0)
	default:
		m.note(resume, in.to, at, 0)
	}
	return pc + 1
}

func (m *Matcher) memo(loop *instruction, at int) *uint32 {
	return &m.failures[at*m.re.memos+loop.memo-1]
}

// backtrack returns the latest choice that is still open, or -1.
func (m *Matcher) backtrack(base int) (pc, at int) {
	for len(m.notes) > base {
		n := m.notes[len(m.notes)-1]
		m.notes = m.notes[:len(m.notes)-1]
		switch pc, at = int(n.a), int(n.b); n.kind {
		case resume:
			return pc, at
		case restore:
			m.registers[n.a] = at
		case leave:
			*m.memo(&m.re.program[pc], at) = m.search
			return m.re.program[pc].to, at
		case giveBack:
			if at--; at > int(n.c) && withinPair(m.text, at) {
				at--
			}
			if at > int(n.c) {
				m.note(giveBack, pc, at, int(n.c))
			}
			return pc + 1, at
		case takeMore:
			in := &m.re.program[pc]
			if width := in.class.width(m.text, at); width > 0 && int(n.c) < in.most {
				m.note(takeMore, pc, at+width, int(n.c)+1)
				return pc + 1, at + width
			}
		}
	}
	return -1, 0
}

// apart matches an atomic group or a lookaround.
func (m *Matcher) apart(pc, at int) (end int, ok bool) {
	in := &m.re.program[pc]
	if in.kind != behind {
		if end = m.run(pc+1, at, -1); in.kind == atomic {
			return end, end >= 0
		}
		return at, end >= 0 != in.negated
	}
	for length, from := 0, at; length <= in.most && from >= 0 && m.steps >= 0; length, m.steps = length+1, m.steps-1 {
		// Counting in code points, Java stops at the text's start and tries from there.
		if (length >= in.least || in.byPairs && from == 0) && m.run(pc+1, from, at) >= 0 {
			return at, !in.negated
		}
		if from--; in.byPairs && withinPair(m.text, from) {
			from--
		}
	}
	return at, in.negated
}

// refer matches what a group has captured.
func (m *Matcher) refer(n *node, at int) (end int, ok bool) {
	if n.number > m.re.groups || m.registers[2*n.number] < 0 {
		return at, false
	}
	from, to := m.Group(n.number)
	if end = at + to - from; end > len(m.text) {
		return at, false
	}
	for ; from < to; m.steps-- {
		a, b, width := rune(m.text[from]), rune(m.text[at]), 1
		if n.flags&CaseInsensitive != 0 {
			a, width = charAt(m.text[:to], from)
			if b, _ = charAt(m.text, at); n.flags&UnicodeCase != 0 || a < 0x80 && b < 0x80 {
				a, b = fold(a), fold(b)
			}
		}
		if from, at = from+width, at+width; a != b {
			return at, false
		}
	}
	return end, true
}

func withinPair(text []uint16, at int) bool {
	return at > 0 && at < len(text) && text[at]&0xFC00 == 0xDC00 && text[at-1]&0xFC00 == 0xD800
}

// charAt returns a code point, or a surrogate by itself, and its units.
func charAt(text []uint16, at int) (c rune, width int) {
	if withinPair(text, at+1) {
		return utf16.DecodeRune(rune(text[at]), rune(text[at+1])), 2
	}
	return rune(text[at]), 1
}
