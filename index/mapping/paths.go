package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/names"
)

func fieldName(path string) string { return fmt.Sprintf("field %q", path) }

func joinPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// splitPath cuts a path at its last dot.
func splitPath(path string) (parent, name string) {
	dot := strings.LastIndexByte(path, '.')
	return path[:max(dot, 0)], path[dot+1:]
}

// isWithin reports whether path lies under the object at ancestor, which is "" for the root.
func isWithin(path, ancestor string) bool {
	return ancestor == "" || len(path) > len(ancestor) && path[len(ancestor)] == '.' && path[:len(ancestor)] == ancestor
}

var (
	errBlankName = errors.New("a field name, and each part of a dotted one, must not be empty or blank")
	errOnlyDots  = errors.New("a field name cannot contain only the character [.]")
)

// checkKey checks a key, and returns it without the trailing dots, which the server overlooks.
func checkKey(key string) (string, error) {
	if key != "" && strings.IndexByte(key, '.') < 0 {
		return key, nil
	}
	path := strings.TrimRight(key, ".")
	if path == "" && key != "" {
		return "", errOnlyDots
	}
	for name := range strings.SplitSeq(path, ".") {
		if java.IsBlank(name) {
			return "", errBlankName
		}
	}
	return path, nil
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return names.Fits(pattern, text) })
}

// view returns b as a string, which must not outlive it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// bytesOf returns s as bytes, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
