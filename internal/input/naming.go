package input

import (
	"path/filepath"
	"strings"
)

// segments cuts an absolute path or a URL at its slashes.
func segments(location string) []string { return strings.Split(filepath.ToSlash(location), "/") }

// nameAll gives each source the end of its location as its name: the part below its argument, so
// that generated ids do not depend on where the files lie. Different files that would share a name
// get as many more folders as tell them apart.
func nameAll(sources []*source) {
	for clash := true; clash; {
		clash = false
		owners := map[string]string{} // of each name a location, or "" if there are several
		for _, src := range sources {
			parts := segments(src.location)
			src.name = strings.Join(parts[max(0, len(parts)-src.depth):], "/")
			if owner, taken := owners[src.name]; !taken {
				owners[src.name] = src.location
			} else if owner != src.location {
				owners[src.name], clash = "", true
			}
		}
		for _, src := range sources {
			if owners[src.name] == "" {
				src.depth++
			}
		}
	}
}
