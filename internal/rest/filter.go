package rest

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// maxFilterSteps limits the names in all paths of one filter_path.
const maxFilterSteps = 1024

// pathFilter is the parameter filter_path: first the paths with a minus are removed, then only the others are kept.
type pathFilter struct{ exclude, include paths }

// paths has the steps of several paths, one after the other.
type paths struct {
	excludes bool
	steps    []step
	// live is a stack with a run for each open level: the steps that its keys may match, in rising order.
	live []int
}

// step is one name of a path. It may have wildcards, and ** stands for one level or more.
type step struct {
	pattern    string
	last, wild bool
}

func (s *step) fits(key []byte) bool {
	if !s.wild {
		return s.pattern == string(key)
	}
	return s.pattern == "*" || names.Fits(s.pattern, string(key))
}

// parseFilter returns nil if the text has no path.
func parseFilter(text string) (f *pathFilter, err error) {
	for path := range strings.SplitSeq(text, ",") {
		path, excludes := strings.CutPrefix(strings.TrimSpace(path), "-")
		if path == "" {
			continue
		}
		if f == nil {
			f = &pathFilter{exclude: paths{excludes: true}}
		}
		if excludes {
			f.exclude.add(path)
		} else {
			f.include.add(path)
		}
		if len(f.exclude.steps)+len(f.include.steps) > maxFilterSteps {
			return nil, failure.Invalid("filter_path has more than %d names", maxFilterSteps)
		}
	}
	return f, nil
}

// add splits a path at each dot that follows no backslash.
func (p *paths) add(path string) {
	p.live = append(p.live, len(p.steps))
	start := 0
	for i := range len(path) + 1 {
		if last := i == len(path); last || path[i] == '.' && (i == 0 || path[i-1] != '\\') {
			p.steps, start = append(p.steps, step{strings.ReplaceAll(path[start:i], `\.`, "."), last, strings.Contains(path[start:i], "*")}), i+1
		}
	}
}

// apply appends what is left of a JSON text.
func (f *pathFilter) apply(dst, src []byte) []byte {
	if f.exclude.steps != nil && f.include.steps != nil {
		src = f.exclude.apply(nil, src)
	} else if f.exclude.steps != nil {
		return f.exclude.apply(dst, src)
	}
	return f.include.apply(dst, src)
}

func (p *paths) apply(dst, src []byte) []byte {
	dst, _, _ = p.value(dst, src, skipSpace(src, 0), 0)
	return dst
}

// value appends what is left of the value at offset i, for which the steps p.live[from:] are live.
// It returns the offset after the value, and whether its parent is to keep it.
func (p *paths) value(dst, src []byte, i, from int) (_ []byte, end int, keep bool) {
	if i == len(src) || src[i] != '{' && src[i] != '[' {
		end = valueEnd(src, i)
		return append(dst, src[i:end]...), end, p.excludes
	}
	open := src[i]
	dst = append(dst, open)
	empty := len(dst)
	for i = skipSpace(src, i+1); i < len(src) && !closes(src[i]); {
		before := len(dst)
		if before > empty {
			dst = append(dst, ',')
		}
		if open == '[' {
			dst, i, keep = p.value(dst, src, i, from)
		} else {
			dst, i, keep = p.member(dst, src, i, from)
		}
		if !keep {
			dst = dst[:before]
		}
		if i = skipSpace(src, i); i < len(src) && src[i] == ',' {
			i = skipSpace(src, i+1)
		}
	}
	const toClosing = '}' - '{' // the same for square brackets
	return append(dst, open+toClosing), min(i+1, len(src)), p.excludes || len(dst) > empty
}

// member is [paths.value] for a key with its value.
func (p *paths) member(dst, src []byte, i, from int) (_ []byte, end int, keep bool) {
	if src[i] != '"' {
		return dst, len(src), false
	}
	key := src[i:stringEnd(src, i)]
	i = skipSpace(src, min(skipSpace(src, i+len(key))+1, len(src)))
	dst = append(append(dst, key...), ':')
	top := len(p.live)
	if matched := p.advance(key, from); matched || len(p.live) == top {
		if end, keep = valueEnd(src, i), matched != p.excludes; keep {
			dst = append(dst, src[i:end]...)
		}
	} else {
		dst, end, keep = p.value(dst, src, i, top)
	}
	p.live = p.live[:top]
	return dst, end, keep
}

// advance pushes the steps that are live below a quoted key, unless it reports that a path ends there.
func (p *paths) advance(quoted []byte, from int) (matched bool) {
	key := quoted[1:max(1, len(quoted)-1)]
	if slices.Contains(key, '\\') {
		var unescaped string
		_ = json.Unmarshal(quoted, &unescaped)
		key = []byte(unescaped)
	}
	top := len(p.live)
	push := func(at int) {
		if len(p.live) == top || p.live[len(p.live)-1] < at {
			p.live = append(p.live, at)
		}
	}
	for _, at := range p.live[from:top] {
		s := &p.steps[at]
		if !s.fits(key) {
			continue
		}
		if s.last {
			return true
		}
		if s.pattern == "**" {
			push(at)
		}
		push(at + 1)
	}
	return false
}
