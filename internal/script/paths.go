package script

import "slices"

// state is the rows that reach a place in a script, and the variables that they have there.
type state struct {
	path  *symbol
	slots []*symbol
}

func (s *specialiser) exec(st statement) {
	if s.path == never {
		return
	}
	switch st := st.(type) {
	case block:
		for _, inner := range st {
			s.exec(inner)
		}
	case *evaluation:
		s.eval(st.x)
	case *returnStatement:
		result := s.eval(st.x)
		s.result, s.path = s.choose(s.path, result, s.result), never
	case *ifStatement:
		s.branch(s.eval(st.condition), func() *symbol { s.exec(st.yes); return nil }, func() *symbol { s.exec(st.no); return nil })
	case *loop:
		s.unroll(st)
	case *throwStatement:
		require(false)
	case jump:
		s.jumps[st] = s.join(s.split(always), s.jumps[st])
	}
}

// split takes the rows for which a condition holds out of the present state.
func (s *specialiser) split(condition *symbol) state {
	taken := state{s.choose(condition, s.path, never), slices.Clone(s.slots)}
	s.path = s.choose(condition, never, s.path)
	return taken
}

func (s *specialiser) join(a, b state) state {
	if a.path == never {
		return b
	}
	if b.path == never {
		return a
	}
	for i := range a.slots {
		a.slots[i] = s.choose(a.path, a.slots[i], b.slots[i])
	}
	return state{s.choose(a.path, always, b.path), a.slots}
}

// branch follows both ways from a condition, and joins their states and values.
func (s *specialiser) branch(condition *symbol, yes, no func() *symbol) *symbol {
	if s.work(); condition.isConstant() {
		if condition.truth() {
			return yes()
		}
		return no()
	}
	path := s.path
	yesStart := s.split(condition)
	noStart := s.state
	s.state = yesStart
	a := yes()
	yesEnd := s.state
	s.state = noStart
	b := no()
	unchanged := yesEnd.path == yesStart.path && s.path == noStart.path
	if s.state = s.join(yesEnd, s.state); unchanged {
		s.path = path
	}
	return s.choose(condition, a, b)
}

// unroll follows a loop for as long as constants decide, and for [vector.turns] in which rows may leave it.
func (s *specialiser) unroll(l *loop) {
	var over *symbol
	if l.over != nil {
		over = s.eval(l.over)
		require(over.isConstant() && listKinds.has(over.kind))
	}
	outer := s.jumps
	s.jumps[breaking] = state{never, s.slots}
	for turn, uncertain := 0, 0; s.path != never; turn++ {
		s.work()
		index, condition := &symbol{value: intOf(turn)}, always
		if over != nil {
			condition = s.apply(less, index, s.size(over))
		} else if l.condition != nil && (turn > 0 || !l.bodyFirst) {
			condition = s.eval(l.condition)
		}
		staying := s.split(condition)
		if s.jumps[breaking], s.state = s.join(s.state, s.jumps[breaking]), staying; s.path == never {
			break
		}
		if !condition.isConstant() {
			if uncertain++; uncertain > s.turns {
				s.stop(&s.overflowed)
				break
			}
		}
		if over != nil {
			s.slots[l.element.slot] = s.convert(s.load(over, index), l.element.t, true)
		}
		s.jumps[continuing] = state{never, s.slots}
		s.exec(l.body)
		if s.state = s.join(s.jumps[continuing], s.state); l.step != nil && s.path != never {
			s.eval(l.step)
		}
	}
	s.state, s.jumps = s.jumps[breaking], outer
}
