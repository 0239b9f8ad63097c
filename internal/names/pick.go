package names

import "strings"

// Picks reports whether a list of patterns leaves a name chosen. Each in turn adds the names that fit it, or
// takes them away if it starts with a minus. _all is like *.
func Picks(patterns []string, name string) (picked bool) {
	for _, pattern := range patterns {
		if pattern, excludes := strings.CutPrefix(pattern, "-"); pattern == "_all" || Fits(pattern, name) {
			picked = !excludes
		}
	}
	return picked
}
