package analysis

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
)

// Params holds the settings of one component while its factory reads them. A wrong value is noted
// and reads as the fallback, and a setting that the factory never reads is refused, so that
// [NewRegistry] can report every problem at once.
type Params struct {
	subject  string // such as `filter "my_stop"`
	unread   map[string]any
	problems []error
	env      *Environment
	parts    *parts
	byName   bool // a type is used without a definition, for which the server has defaults of its own
}

// child returns the settings of another component in the same registry.
func (p *Params) child(subject string, values map[string]any) *Params {
	return &Params{subject: subject, unread: maps.Clone(values), env: p.env, parts: p.parts}
}

// Environment returns what the registry was given, with defaults filled in.
func (p *Params) Environment() Environment { return *p.env }

// Refuse notes a problem with the component.
func (p *Params) Refuse(format string, args ...any) {
	p.problems = append(p.problems, fmt.Errorf("%s: %w", p.subject, fmt.Errorf(format, args...)))
}

// Has reports whether the setting is present, not null and still unread.
func (p *Params) Has(key string) bool { return p.unread[key] != nil }

func (p *Params) take(key string) any {
	value := p.unread[key]
	delete(p.unread, key)
	return value
}

// scalar reads a setting as the text that the server would store.
func (p *Params) scalar(key string) (string, bool) {
	value := p.take(key)
	if value == nil {
		return "", false
	}
	return p.text(key, value)
}

func (p *Params) text(key string, value any) (string, bool) {
	switch value.(type) {
	case string, bool, json.Number, int, int64, float64:
		return fmt.Sprint(value), true
	}
	p.Refuse("%s must be a string, number or boolean, not %v", key, value)
	return "", false
}

// String reads a setting that is text.
func (p *Params) String(key, fallback string) string {
	if text, ok := p.scalar(key); ok {
		return text
	}
	return fallback
}

// Bool reads a setting that is true or false.
func (p *Params) Bool(key string, fallback bool) bool {
	text := p.String(key, strconv.FormatBool(fallback))
	if text != "true" && text != "false" {
		p.Refuse("%s must be true or false, not %q", key, text)
		return fallback
	}
	return text == "true"
}

// Int reads a setting that is an integer from least to most.
func (p *Params) Int(key string, fallback, least, most int) int {
	text := p.String(key, strconv.Itoa(fallback))
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		p.Refuse("%s must be an integer from %d to %d, not %q", key, least, most, text)
		return fallback
	}
	return n
}

// List reads a setting that is an array, or one string with commas between its items.
func (p *Params) List(key string, fallback []string) []string {
	var items []string
	switch value := p.take(key).(type) {
	case nil:
		return fallback
	case []string:
		items = slices.Clone(value)
	case []any:
		for _, item := range value {
			if text, ok := p.text(key, item); ok {
				items = append(items, text)
			}
		}
	default:
		text, _ := p.text(key, value)
		// The server drops empty items at the end, and then trims as Java's String.trim does.
		if text = strings.TrimRight(text, ","); text != "" {
			for item := range strings.SplitSeq(text, ",") {
				items = append(items, java.Trim(item))
			}
		}
	}
	return items
}

// finish returns every problem, the unread settings among them.
func (p *Params) finish() []error {
	for _, key := range slices.Sorted(maps.Keys(p.unread)) {
		if p.Has(key) {
			p.Refuse("parameter %q is not supported", key)
		}
	}
	return p.problems
}
