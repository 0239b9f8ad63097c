package rest

import (
	"maps"
	"slices"
	"strings"
)

// Settings returns settings whose keys are flat as objects within objects, unless the request has flat_settings.
func (r *Request) Settings(flat map[string]any) map[string]any {
	root := make(map[string]any, len(flat))
	if r.Bool("flat_settings", false) {
		maps.Copy(root, flat)
		return root
	}
	for _, key := range slices.Sorted(maps.Keys(flat)) {
		parent, rest := root, key
		for {
			name, below, dotted := strings.Cut(rest, ".")
			if dotted && parent[name] == nil {
				parent[name] = map[string]any{}
			}
			child, isObject := parent[name].(map[string]any)
			if !dotted || !isObject { // where a shorter key has a value, the rest keeps its dots
				break
			}
			parent, rest = child, below
		}
		parent[rest] = flat[key]
	}
	return root
}
