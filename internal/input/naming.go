package input

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/names"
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

// IndexName returns a valid index name made from the name of the first input without its
// extensions, patterns and key=value folders, or "" for standard input and for a name that has nothing to use.
func IndexName(paths []string) string {
	if len(paths) == 0 || paths[0] == "-" {
		return ""
	}
	path, err := absolutePath(paths[0])
	if err != nil {
		return ""
	}
	for ok := true; ok && (isPartition(filepath.Base(path)) || strings.ContainsAny(filepath.Base(path), "*?")); {
		path, ok = parent(path)
	}
	name := filepath.Base(path)
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() && strings.HasPrefix(path, "/dev/") {
		return ""
	}
	if err != nil && !strings.HasSuffix(path, "/") || err == nil && !info.IsDir() {
		name, _ = splitExtension(name)
	}
	return names.IndexAfter(name)
}

// splitExtension returns a file's name without its extension, and that in lower case. The
// extension of a compression is dropped.
func splitExtension(name string) (stem, ext string) {
	ext = filepath.Ext(name)
	stem, ext = strings.TrimSuffix(name, ext), strings.ToLower(ext)
	if slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, ext) {
		return splitExtension(stem)
	}
	return stem, ext
}
