package script

import (
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/internal/fault"
)

const (
	// minVectorRows is the size of batch from which specialising pays.
	minVectorRows = 16
	// lanes is how many rows an instruction takes at a time, so that registers stay in the nearest cache.
	lanes = 256
	// maxTurns is the most turns of a loop that a vector has, if their number depends on the row.
	maxTurns = 16
)

// vector is a script as a list of loops over rows.
type vector struct {
	registers    []*register
	instructions []instruction
	output       *register
	// turns is how many a loop has. A row that needs more makes the vector overflow.
	turns      int
	overflowed bool
	// makesStrings says that it is slower than a [recall] that works.
	makesStrings bool

	batch    *Batch
	from, to int // the rows in the registers
}

// register has the bits of a value for each of some rows.
type register struct {
	lanes []int64
	// fill computes the lanes. It reports false if a row that matters needs the interpreter.
	fill       instruction
	isConstant bool
	scheduled  bool
	operands   []*register
}

type instruction func() bool

type vectorKey struct{ input, output Kind }

var registerMemory = sync.Pool{New: func() any { return new([]int64) }}

// runVector returns for how many rows it has put the result into out. It stops short of any error,
// and leaves that to the interpreter.
func (m *Machine) runVector(b *Batch, kind Kind, out []int64) (done int) {
	key := vectorKey{b.Kind, kind}
	v, known := m.vectors[key]
	if !known {
		v = m.specialise(key, 1)
	}
	for v != nil && (!v.makesStrings || !m.recalls(b)) {
		if done = v.run(m, b, out, done); !v.overflowed {
			break
		}
		if v.turns == maxTurns {
			v = nil
		} else {
			v = m.specialise(key, 2*v.turns)
		}
	}
	if m.vectors == nil {
		m.vectors = map[vectorKey]*vector{}
	}
	m.vectors[key] = v
	return done
}

// run is runVector, for the rows from done on.
func (v *vector) run(m *Machine, b *Batch, out []int64, done int) int {
	memory := registerMemory.Get().(*[]int64)
	defer registerMemory.Put(memory)
	*memory = slices.Grow((*memory)[:0], lanes*len(v.registers))
	v.batch = b
	err := fault.Try(func() {
		for width := 0; done < b.Rows; done = v.to {
			v.from, v.to = done, min(done+lanes, b.Rows)
			if width != v.to-v.from {
				width = v.to - v.from
				v.layOut(*memory, width)
			}
			m.reset()
			for _, run := range v.instructions {
				if !run() {
					return
				}
			}
			copy(out[done:], v.output.lanes)
		}
	})
	if !isScriptError(err) {
		fault.Check(err)
	}
	return done
}

func (v *vector) layOut(memory []int64, width int) {
	for i, r := range v.registers {
		if r.lanes = memory[i*width : (i+1)*width]; r.isConstant {
			r.fill()
		}
	}
}

// define returns a symbol that fill computes from the lanes of up to three operands, if it is ever needed.
func (s *specialiser) define(kind Kind, fill func(out, a, b, c []int64) bool, operands ...*symbol) *symbol {
	s.work()
	r, none := new(register), new(register)
	in := [3]*register{none, none, none}
	for i, operand := range operands {
		r.operands = append(r.operands, s.anyRegister(operand))
		if i < len(in) {
			in[i] = r.operands[i]
		}
	}
	r.fill = func() bool { return fill(r.lanes, in[0].lanes, in[1].lanes, in[2].lanes) }
	return &symbol{value: value{kind: kind}, register: r}
}

func (s *specialiser) anyRegister(x *symbol) *register {
	require(x.condition == nil)
	if x.register != nil {
		return x.register
	}
	r := &register{isConstant: true}
	r.fill = func() bool {
		for i := range r.lanes {
			r.lanes[i] = x.bits
		}
		return true
	}
	return r
}

// registerOf has the vector compute a symbol. Those that can fail are computed even if nothing uses them.
func (s *specialiser) registerOf(x *symbol) *register {
	r := s.anyRegister(x)
	s.schedule(r)
	return r
}

func (v *vector) schedule(r *register) {
	if r.scheduled {
		return
	}
	for _, operand := range r.operands {
		v.schedule(operand)
	}
	if r.scheduled, v.registers = true, append(v.registers, r); !r.isConstant {
		v.instructions = append(v.instructions, r.fill)
	}
}

func (s *specialiser) scores() *symbol {
	v := s.vector
	return s.define(Double, func(out, _, _, _ []int64) bool {
		if clear(out); v.batch.Scores != nil {
			for i, score := range v.batch.Scores[v.from:v.to] {
				out[i] = toBits(float64(score))
			}
		}
		return true
	})
}

func (s *specialiser) inputs(kind Kind) *symbol {
	v := s.vector
	return s.define(kind, func(out, _, _, _ []int64) bool { return copy(out, v.batch.Numbers[v.from:v.to]) > 0 })
}

// stop ends the vector if any row reaches the present place, and then notes that in cause.
func (s *specialiser) stop(cause *bool) {
	s.registerOf(s.define(Bool, func(_, reached, _, _ []int64) bool {
		*cause = slices.Contains(reached, 1)
		return !*cause
	}, s.path))
}

// nth returns one of each row's values of a field.
func (s *specialiser) nth(c *column, n int32) *symbol {
	require(!c.Nanos)
	v, m := s.vector, s.m
	x := s.define(c.Kind, func(out, reached, _, _ []int64) bool {
		if m.fetch(c); c.starts == nil {
			copy(out, c.values[v.from:v.to])
			return n == 0 || !slices.Contains(reached, 1)
		}
		starts := c.starts[v.from : v.to+1]
		for i := range out {
			if out[i] = 0; n < starts[i+1]-starts[i] {
				out[i] = c.values[starts[i]+n]
			} else if reached[i] != 0 {
				return false
			}
		}
		return true
	}, s.path)
	if s.registerOf(x); c.Kind == String {
		x.terms = c
	}
	return x
}

func (s *specialiser) count(c *column) *symbol {
	v, m := s.vector, s.m
	return s.define(intKind, func(out, _, _, _ []int64) bool {
		m.fetch(c)
		for i := range out {
			if out[i] = 1; c.starts != nil {
				out[i] = int64(c.starts[v.from+i+1] - c.starts[v.from+i])
			}
		}
		return true
	})
}
