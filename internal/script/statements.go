package script

// flow says where a statement leads.
type flow uint8

const (
	onward flow = iota
	continuing
	breaking
	returning
)

type statement interface{ exec(*Machine) flow }

// place is an offset in the source.
type place int

type block []statement

func (b block) exec(m *Machine) flow {
	for _, s := range b {
		if f := s.exec(m); f != onward {
			return f
		}
	}
	return onward
}

type evaluation struct {
	place
	x node
}

func (s *evaluation) exec(m *Machine) flow {
	m.at = int(s.place)
	s.x.eval(m)
	return onward
}

type returnStatement struct {
	place
	x node
}

func (s *returnStatement) exec(m *Machine) flow {
	m.at = int(s.place)
	m.result = s.x.eval(m)
	return returning
}

type jump flow

func (s jump) exec(*Machine) flow { return flow(s) }

type ifStatement struct {
	place
	condition node
	yes, no   block
}

func (s *ifStatement) exec(m *Machine) flow {
	if m.at = int(s.place); s.condition.eval(m).truth() {
		return s.yes.exec(m)
	}
	return s.no.exec(m)
}

// loop is any of the loops. Each of its expressions may be nil.
type loop struct {
	place
	condition, step node
	bodyFirst       bool
	over            node
	element         *local
	body            block
	cost            int // of a turn
}

func (s *loop) exec(m *Machine) flow {
	var elements iterator
	if m.at = int(s.place); s.over != nil {
		elements = m.iterate(s.over.eval(m))
	}
	for unchecked := s.bodyFirst; ; unchecked = false {
		m.spend(s.cost)
		if s.over != nil {
			v, more := elements.next(m)
			if !more {
				return onward
			}
			m.slots[s.element.slot] = convert(v, s.element.t, true)
		} else if !unchecked && s.condition != nil && !s.condition.eval(m).truth() {
			return onward
		}
		switch s.body.exec(m) {
		case breaking:
			return onward
		case returning:
			return returning
		}
		if m.at = int(s.place); s.step != nil {
			s.step.eval(m)
		}
	}
}
