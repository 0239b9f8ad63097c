// Package failure answers: which status, type and shape does the server give to an error?
package failure

// Error is an error as a client sees it. It is plain data.
type Error struct {
	Status int
	// Type is such as "index_not_found_exception".
	Type, Reason string
	// Details are further members, such as "index".
	Details map[string]any
	// Cause, unless nil, is its "caused_by".
	Cause *Error
	// Root, unless nil, is its "root_cause" in place of itself.
	Root *Error
}

func (e *Error) Error() string { return e.Reason }

// New returns an error with a formatted reason.
func New(status int, errorType, format string, args ...any) *Error { panic("unwritten") }

// Invalid returns an illegal_argument_exception.
func Invalid(format string, args ...any) *Error { panic("unwritten") }

// Validation returns an action_request_validation_exception that lists problems.
func Validation(problems ...string) *Error { panic("unwritten") }

// IndexNotFound returns an index_not_found_exception.
func IndexNotFound(name string) *Error { panic("unwritten") }

// Busy returns the error of a passing shortage, whose status is 429.
func Busy(format string, args ...any) *Error { panic("unwritten") }

// With returns a copy that has one more detail.
func (e *Error) With(key string, value any) *Error { panic("unwritten") }

// Of translates any error of the library, such as a conflict, a bad document or a bad search. One that it does not know is a 500.
func Of(err error) *Error { panic("unwritten") }

// AppendJSON appends the error as an item of a bulk has it.
func (e *Error) AppendJSON(dst []byte) []byte { panic("unwritten") }

// MarshalJSON is [Error.AppendJSON].
func (e *Error) MarshalJSON() ([]byte, error) { panic("unwritten") }

// AppendResponse appends a whole response: the error with its root cause, and the status.
func (e *Error) AppendResponse(dst []byte) []byte { panic("unwritten") }
