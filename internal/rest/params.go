package rest

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// commonParams are those that every API takes.
const commonParams = " pretty human error_trace filter_path format timeout master_timeout cluster_manager_timeout "

// readParams decodes the query, and then the variables of the path.
func (r *Request) readParams(e *endpoint, path, query string, values []string) error {
	var unknown []string
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		name, err := decode(name, url.QueryUnescape)
		if err != nil {
			return err
		}
		if value, err = decode(value, url.QueryUnescape); err != nil {
			return err
		}
		if !e.takes[name] {
			unknown = append(unknown, name)
		}
		r.params = append(r.params, param{name, value})
	}
	if unknown != nil {
		return unrecognized(path, unknown, e.takes)
	}
	for i, name := range e.variables {
		value, err := decode(values[i], url.PathUnescape)
		if err != nil {
			return err
		}
		r.params = append(r.params, param{name, value})
	}
	return nil
}

func decode(escaped string, unescape func(string) (string, error)) (string, error) {
	text, err := unescape(escaped)
	if err != nil || !utf8.ValidString(text) {
		return "", failure.Invalid("[%.200s] in the URL is not percent-encoded UTF-8", escaped)
	}
	return text, nil
}

// checkCommonParams raises the error of a wrong value that the API itself may never read.
func (r *Request) checkCommonParams() {
	for _, p := range r.params {
		switch p.name {
		case "human", "error_trace", "local", "flat_settings":
			r.Bool(p.name, false)
		case "timeout", "master_timeout", "cluster_manager_timeout":
			r.Duration(p.name, 0)
		}
	}
}

func unrecognized(path string, unknown []string, known map[string]bool) error {
	const shown = 20
	slices.Sort(unknown)
	unknown = slices.Compact(unknown)
	unknown = unknown[:min(len(unknown), shown)]
	for i, name := range unknown {
		unknown[i] = "[" + name + "]" + Suggestion(name, known)
	}
	plural := ""
	if len(unknown) > 1 {
		plural = "s"
	}
	return failure.Invalid("request [%s] contains unrecognized parameter%s: %s", path, plural, strings.Join(unknown, ", "))
}

// Suggestion returns " -> did you mean [name]?" for the known names that are more than half like a wrong one, or else "".
func Suggestion(wrong string, known map[string]bool) string {
	unlikeness := map[string]float64{}
	for name := range known {
		if len(wrong) < 2*len(name) {
			if share := float64(names.Edits(wrong, name)) / float64(max(len(wrong), len(name))); share < 0.5 {
				unlikeness[name] = share
			}
		}
	}
	near := slices.SortedFunc(maps.Keys(unlikeness), func(a, b string) int {
		return cmp.Or(cmp.Compare(unlikeness[a], unlikeness[b]), cmp.Compare(a, b))
	})
	switch len(near) {
	case 0:
		return ""
	case 1:
		return " -> did you mean [" + near[0] + "]?"
	}
	return " -> did you mean any of [" + strings.Join(near, ", ") + "]?"
}
