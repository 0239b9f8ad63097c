package mapping

import (
	"errors"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// SyntaxError says that a document is not valid JSON, or passes a limit on JSON.
type SyntaxError = jsonscan.Error

// FieldError says that a document cannot be indexed because of one field.
type FieldError struct {
	Field string // its dotted path
	Type  string // its type, if it has one
	Value string // the start of the value as JSON, if a value is to blame
	Err   error
}

func (e *FieldError) Error() string {
	text := fmt.Sprintf("field %.300q", e.Field)
	if e.Type != "" {
		text += " (" + e.Type + ")"
	}
	if e.Value != "" {
		text += ": value " + e.Value
	}
	return text + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *FieldError) Unwrap() error { return e.Err }

// StrictError is the cause of a [FieldError] whose field is new, where the mapping allows none.
type StrictError struct {
	Templates bool // a dynamic template would have allowed it
}

func (e StrictError) Error() string {
	if e.Templates {
		return `is not in the mapping, and "dynamic" is strict_allow_templates and no template matches`
	}
	return `is not in the mapping, and "dynamic" is strict`
}

// NanosRangeError is the cause of a [FieldError] whose date is too early or too late for date_nanos.
type NanosRangeError struct {
	Date  string
	Early bool
}

func (NanosRangeError) Error() string { return errNanosRange.Error() }

func fieldErrorf(path, format string, args ...any) error {
	return &FieldError{Field: path, Err: fmt.Errorf(format, args...)}
}

// reject blames a value of the field n.
func (n *node) reject(v value, cause error) error {
	const shown = 80 // characters
	text := fmt.Sprintf("%.*s", shown, v.text)
	cut := len(text) < len(v.text)
	if v.kind == jsonscan.String {
		text = fmt.Sprintf("%q", text)
	} else {
		text = strings.Join(strings.Fields(text), " ") // keeps the message on one line
	}
	if cut {
		text += "..."
	}
	return &FieldError{Field: n.path, Type: n.typ.name, Value: text, Err: cause}
}

// problems collects everything that is wrong with a config.
type problems []error

func (p *problems) add(where, format string, args ...any) {
	*p = append(*p, fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...)))
}

// ErrDefinition matches the error about a config whose mappings are wrong in themselves.
var ErrDefinition = errors.New("the mappings are invalid")

type definitionError struct{ error }

func (e definitionError) Unwrap() error        { return e.error }
func (e definitionError) Is(target error) bool { return target == ErrDefinition }

func (p problems) blameDefinition() {
	for i, err := range p {
		p[i] = definitionError{err}
	}
}

func (p problems) err() error { return errors.Join(p...) }
