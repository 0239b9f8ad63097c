package mapping

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// This file tells which indices make the same of a search, so that one can stand for the others.

// Watched returns the same config, but its mapping tells a function of each path or pattern that it is asked for.
func (c *Config) Watched(asked func(pattern string)) *Config {
	config, m := *c, *c.Mapping
	config.Mapping, m.asked = &m, asked
	return &config
}

// Likeness is a digest of what a search can learn about a config.
type Likeness [sha256.Size]byte

// LikenessAt covers the settings that searches heed, and the fields at some paths. A pattern stands for all fields.
func (c *Config) LikenessAt(paths []string) (likeness Likeness) {
	digest, m := sha256.New(), c.Mapping
	settings := maps.Clone(c.Settings)
	maps.DeleteFunc(settings, func(key string, _ any) bool { return componentOf(strings.TrimPrefix(key, "index.")) == "" })
	_, _ = fmt.Fprintln(digest, m.dialect, m.nested > 0, show(m.search), show(settings), show(m.root.definition["_source"]))
	if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "*") }) {
		_, _ = fmt.Fprint(digest, m.likeness())
	} else {
		for _, path := range paths {
			m.writeWay(digest, path)
		}
	}
	digest.Sum(likeness[:0])
	return likeness
}

func (m *Mapping) newLikeness() Likeness {
	return sha256.Sum256([]byte(show(m.root.definition["properties"])))
}

// writeWay describes the field at a path, if any, and those that lead to it.
func (m *Mapping) writeWay(w io.Writer, path string) {
	for ; path != ""; path, _ = splitPath(path) {
		switch n := m.nodes[path]; {
		case n == nil:
		case n.isObject():
			_, _ = fmt.Fprintf(w, "%q %s %v %v\n", path, n.typ.name, n.inParent, n.inRoot)
		default:
			_, _ = fmt.Fprintf(w, "%q %s\n", path, show(n.definition))
			m.writeWay(w, n.target)
		}
	}
}
