package script

import "github.com/shardsmith/shardsmith/internal/fault"

// exceptions has the classes that a script may throw, with the server's names for them.
var exceptions = map[string]string{
	"Exception": "exception", "RuntimeException": "runtime_exception", "IllegalArgumentException": fault.IllegalArgument,
	"IllegalStateException": "illegal_state_exception", "UnsupportedOperationException": "unsupported_operation_exception",
	"ArithmeticException": "arithmetic_exception", "NumberFormatException": "number_format_exception",
	"NullPointerException": "null_pointer_exception", "IndexOutOfBoundsException": "index_out_of_bounds_exception",
}

// throwStatement ends the script, since nothing can catch. Its message may be nil.
type throwStatement struct {
	place
	class   string
	message node
}

func (p *parser) throw(at place) statement {
	p.expect("new")
	s := &throwStatement{place: at, class: p.take().text}
	if exceptions[s.class] == "" {
		fail("the exception [%.40s] is unknown or not supported", s.class)
	}
	if p.expect("("); !p.accept(")") {
		s.message = p.coerce(p.expression(), stringType, false)
		p.expect(")")
	}
	return s
}

func (s *throwStatement) exec(m *Machine) flow {
	thrown := &fault.Error{Type: exceptions[s.class]}
	if m.at = int(s.place); s.message != nil {
		if message := s.message.eval(m); !message.isNull() {
			thrown.Reason = m.read(message)
		}
	}
	fault.Raise(&fault.Error{Type: fault.Script, Reason: "it throws " + s.class + ": " + thrown.Reason, Thrown: thrown})
	return returning
}
