package sieve

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/names"
)

// Filter chooses paths. Its zero value keeps all.
type Filter struct{ includes, excludes patterns }

// NewFilter takes patterns of paths, in which * stands for any characters. Without includes, all is included.
func NewFilter(includes, excludes []string) Filter {
	return Filter{newPatterns(includes), newPatterns(excludes)}
}

// Filters reports whether there is any pattern.
func (f *Filter) Filters() bool { return !f.includes.empty() || !f.excludes.empty() }

// Keeps reports whether a value at a path is chosen, unless it is an object.
func (f *Filter) Keeps(path string) bool {
	return !f.excludes.cover(path, 0) && (f.includes.empty() || f.includes.cover(path, 0))
}

// patterns has those that are tried one by one. Of a long list, the paths without a * are looked up instead.
type patterns struct {
	tried            []string
	paths, ancestors map[string]bool
}

func newPatterns(list []string) patterns {
	const few = 8
	if len(list) <= few {
		return patterns{tried: list}
	}
	p := patterns{paths: make(map[string]bool, len(list)), ancestors: map[string]bool{}}
	for _, pattern := range list {
		if strings.Contains(pattern, "*") || strings.Count(pattern, ".") > few { // which would take long to hash
			p.tried = append(p.tried, pattern)
			continue
		}
		p.paths[pattern] = true
		for end := range len(pattern) {
			if pattern[end] == '.' {
				p.ancestors[pattern[:end]] = true
			}
		}
	}
	return p
}

func (p *patterns) empty() bool { return len(p.tried)+len(p.paths) == 0 }

// cover reports whether a pattern fits a path, or the path up to one of its dots from an offset on.
func (p *patterns) cover(path string, from int) bool {
	for end := from; end <= len(path) && !p.empty(); end++ {
		if end < len(path) && path[end] != '.' {
			continue
		}
		if p.paths[path[:end]] || slices.ContainsFunc(p.tried, func(pattern string) bool { return names.Fits(pattern, path[:end]) }) {
			return true
		}
	}
	return false
}

// reach reports whether a pattern may fit a path below this one.
func (p *patterns) reach(path string) bool {
	return p.ancestors[path] || slices.ContainsFunc(p.tried, func(pattern string) bool {
		head, _, wild := strings.Cut(pattern, "*")
		rest, longer := strings.CutPrefix(head, path)
		return longer && strings.HasPrefix(rest, ".") || wild && strings.HasPrefix(path, head)
	})
}
