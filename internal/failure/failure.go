// Package failure answers: which status, type and shape does the server give to an error?
package failure

import (
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
)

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
func New(status int, errorType, format string, args ...any) *Error {
	return &Error{Status: status, Type: errorType, Reason: fmt.Sprintf(format, args...)}
}

// Invalid returns an illegal_argument_exception.
func Invalid(format string, args ...any) *Error {
	return New(http.StatusBadRequest, fault.IllegalArgument, format, args...)
}

const validation = "action_request_validation_exception"

// Validation returns an action_request_validation_exception that lists problems.
func Validation(problems ...string) *Error {
	var list strings.Builder
	for i, problem := range problems {
		fmt.Fprintf(&list, "%d: %s;", i+1, problem)
	}
	return New(http.StatusBadRequest, validation, "Validation Failed: %s", &list)
}

// IndexNotFound returns an index_not_found_exception.
func IndexNotFound(name string) *Error {
	e := New(http.StatusNotFound, "index_not_found_exception", "no such index [%s]", name)
	e.Details = map[string]any{"index": name, "index_uuid": "_na_", "resource.type": "index_or_alias", "resource.id": name}
	return e
}

// Busy returns the error of a passing shortage, whose status is 429.
func Busy(format string, args ...any) *Error {
	return New(http.StatusTooManyRequests, "es_rejected_execution_exception", format, args...)
}

// With returns a copy that has one more detail.
func (e *Error) With(key string, value any) *Error {
	more := *e
	more.Details = make(map[string]any, len(e.Details)+1)
	maps.Copy(more.Details, e.Details)
	more.Details[key] = value
	return &more
}
