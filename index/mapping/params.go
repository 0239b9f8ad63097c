package mapping

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// object is a decoded JSON object, whose numbers are of the type [json.Number].
type object = map[string]any

// params reads the members of one object of a config. It notes what is wrong with them, and in the
// end refuses those that nothing has read.
type params struct {
	where    string
	unread   object
	problems *problems
}

func newParams(where string, members object, problems *problems) *params {
	return &params{where, maps.Clone(members), problems}
}

func (p *params) refuse(format string, args ...any) { p.problems.add(p.where, format, args...) }

func (p *params) has(key string) bool {
	_, ok := p.unread[key]
	return ok
}

func (p *params) take(key string) (any, bool) {
	v, ok := p.unread[key]
	delete(p.unread, key)
	return v, ok
}

// read converts a member, or returns fallback if it is absent or not what is wanted.
func read[T any](p *params, key string, fallback T, want string, convert func(any) (T, bool)) T {
	v, ok := p.take(key)
	if !ok {
		return fallback
	}
	result, ok := convert(v)
	if !ok {
		p.refuse("%q must be %s, not %s", key, want, show(v))
		return fallback
	}
	return result
}

func (p *params) text(key, fallback string) string {
	return read(p, key, fallback, "a string", scalarText)
}

func (p *params) flag(key string, fallback bool) bool {
	return read(p, key, fallback, "true or false", func(v any) (bool, bool) {
		text, _ := scalarText(v)
		return text == "true", text == "true" || text == "false"
	})
}

func (p *params) count(key string, fallback int) int {
	return read(p, key, fallback, "an integer from 0 to 2147483647", func(v any) (int, bool) {
		text, _ := scalarText(v)
		n, err := strconv.ParseInt(text, 10, 32)
		return int(n), err == nil && n >= 0
	})
}

func (p *params) number(key string) float64 {
	return read(p, key, 0, "a number", func(v any) (float64, bool) {
		text, _ := scalarText(v)
		f, err := parseJavaFloat([]byte(text), 64)
		return f, err == nil && isFinite(f)
	})
}

func (p *params) object(key string) object {
	return read(p, key, nil, "an object", func(v any) (object, bool) {
		o, ok := v.(object)
		return o, ok
	})
}

// texts reads an array of strings, or a single one.
func (p *params) texts(key string) []string {
	return read(p, key, nil, "a string or an array of strings", func(v any) ([]string, bool) {
		if text, ok := scalarText(v); ok {
			return []string{text}, true
		}
		return scalarTexts(v)
	})
}

// oneOf reads a member that may only have the given values, of which the first is the default.
func (p *params) oneOf(key string, supported ...string) string {
	text := p.text(key, supported[0])
	if !slices.Contains(supported, text) {
		p.refuse("%q: %q is not supported, only %s", key, text, strings.Join(supported, ", "))
		return supported[0]
	}
	return text
}

// finish refuses the unread members.
func (p *params) finish() {
	for _, key := range sortedKeys(p.unread) {
		p.refuse("%q is unknown or not supported%s", key, misplaced[[2]string{p.where, key}])
	}
}

// misplaced has advice for the keys that are often put one level too high or too low, by place and key.
var misplaced = map[[2]string]string{
	{"config", "properties"}: `: it goes inside "mappings"`,
	{"mappings", "mappings"}: `: leave out that level`,
}

func scalarText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case json.Number:
		return string(v), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

func scalarTexts(v any) ([]string, bool) {
	list, ok := v.([]any)
	texts := make([]string, len(list))
	for i := 0; ok && i < len(list); i++ {
		texts[i], ok = scalarText(list[i])
	}
	return texts, ok
}

// show returns decoded JSON as text again.
func show(v any) string {
	text, _ := json.Marshal(v) // what was decoded can be encoded
	return string(text)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// rewrite copies decoded JSON, passing its keys and strings through edit.
func rewrite(v any, edit func(string) string) any {
	switch v := v.(type) {
	case object:
		out := make(object, len(v))
		for _, key := range sortedKeys(v) {
			out[edit(key)] = rewrite(v[key], edit)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, element := range v {
			out[i] = rewrite(element, edit)
		}
		return out
	case string:
		return edit(v)
	}
	return v
}

func clone(o object) object { return rewrite(o, func(s string) string { return s }).(object) }
