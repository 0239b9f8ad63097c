// Package fault answers: how does an error leave a deep or hot call, and reach the user as a value?
//
// Readers of requests and of segments call [Raise] instead of returning errors. Every entry point of
// the public API, and every goroutine that it starts, defers [Catch].
package fault

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// Error says that a request is wrong, passes a limit, or asks for something that is not supported.
type Error struct {
	// Type is the name that Elasticsearch gives to such an error.
	Type   string
	Reason string
	// Thrown, unless nil, is the exception with which a script has ended itself.
	Thrown *Error
}

func (e *Error) Error() string { return e.Reason }

// Common values of [Error.Type].
const (
	Parsing         = "parsing_exception"
	IllegalArgument = "illegal_argument_exception"
	QueryShard      = "query_shard_exception" // the request does not suit the mapping
	Script          = "script_exception"
	TooManyClauses  = "too_many_clauses"
	TooManyBuckets  = "too_many_buckets_exception"
)

type raised struct{ error }

// Raise ends the work up to the nearest [Catch], which reports err.
func Raise(err error) { panic(raised{err}) }

// Check raises err unless it is nil.
func Check(err error) {
	if err != nil {
		Raise(err)
	}
}

// Refuse raises an [*Error].
func Refuse(errorType, format string, args ...any) {
	Raise(&Error{Type: errorType, Reason: fmt.Sprintf(format, args...)})
}

// Catch, when deferred, stores what was raised in *err. Other panics pass through.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case raised:
		*err = r.error
	default:
		panic(r)
	}
}

// Blame, when deferred, raises blame(e) in place of a run-time error e, such as an index out of range
// or a fault in mapped memory.
func Blame(blame func(runtime.Error) error) {
	switch r := recover().(type) {
	case nil:
	case runtime.Error:
		Raise(blame(r))
	default:
		panic(r)
	}
}

// Try runs work, and returns what it raised.
func Try(work func()) (err error) {
	defer Catch(&err)
	work()
	return nil
}

// Contain, when deferred around users' code, stores its panic in *err. what names that code.
func Contain(err *error, what string) {
	switch r := recover().(type) {
	case nil:
	case raised:
		*err = r.error
	default:
		*err = &Panic{what, r, debug.Stack()}
	}
}

// Panic is a panic that has become an error.
type Panic struct {
	// In names the code that panicked, or the work that called it.
	In    string
	Value any
	Stack []byte
}

func (p *Panic) Error() string { return fmt.Sprintf("%s panicked: %v", p.In, p.Value) }
