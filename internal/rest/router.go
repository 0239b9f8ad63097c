package rest

import (
	"fmt"
	"slices"
	"strings"
)

// maxVariables is the most that one path has.
const maxVariables = 4

// endpoint is a route under one of its paths.
type endpoint struct {
	*Route
	variables []string
	takes     map[string]bool // the query parameters
}

// branch is the paths that start with the same segments. They are matched while still escaped, so that a value may hold a slash.
type branch struct {
	literals  map[string]*branch
	variable  *branch
	endpoints map[string]*endpoint // by method
}

// add enters a route under all its paths.
func (b *branch) add(route *Route) error {
	takes := map[string]bool{}
	for name := range strings.FieldsSeq(commonParams + route.Params) {
		takes[name] = true
	}
	// A link can make a browser send this, and that must not change anything.
	if route.Body != NoBody && !route.Changes {
		takes["source"], takes["source_content_type"] = true, true
	}
	for _, line := range route.Paths {
		methods, path, _ := strings.Cut(line, " ")
		e, at := &endpoint{Route: route, takes: takes}, b
		for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
			if segment[0] == '{' {
				name := strings.Trim(segment, "{}")
				e.variables, takes[name] = append(e.variables, name), true
			}
			at = at.child(segment)
		}
		if !strings.HasPrefix(path, "/") || len(e.variables) > maxVariables {
			return fmt.Errorf("the route %s has the bad path %q", route.Name, line)
		}
		for method := range strings.SplitSeq(methods, ",") {
			if other := at.endpoints[method]; other != nil {
				return fmt.Errorf("the routes %s and %s both have %s %s", other.Name, route.Name, method, path)
			}
			at.endpoints[method] = e
		}
	}
	return nil
}

func newBranch() *branch {
	return &branch{literals: map[string]*branch{}, endpoints: map[string]*endpoint{}}
}

func (b *branch) child(segment string) *branch {
	if segment[0] == '{' {
		if b.variable == nil {
			b.variable = newBranch()
		}
		return b.variable
	}
	if b.literals[segment] == nil {
		b.literals[segment] = newBranch()
	}
	return b.literals[segment]
}

// find returns the endpoint of an escaped path, or nil, and the values of its variables.
func (b *branch) find(method, path string) (e *endpoint, values [maxVariables]string) {
	e = b.descend(method, strings.TrimRight(path, "/"), values[:])
	return e, values
}

// descend matches the rest of a path, which is empty or starts with a slash. It tries a literal segment first.
func (b *branch) descend(method, path string, values []string) *endpoint {
	if path == "" {
		return b.endpoints[method]
	}
	segment, _, _ := strings.Cut(path[1:], "/")
	rest := path[1+len(segment):]
	if next := b.literals[segment]; next != nil {
		if e := next.descend(method, rest, values); e != nil {
			return e
		}
	}
	if b.variable == nil || segment == "" {
		return nil
	}
	values[0] = segment
	return b.variable.descend(method, rest, values[1:])
}

// methods returns those that a path has.
func (b *branch) methods(path string) []string {
	return slices.DeleteFunc([]string{"GET", "POST", "PUT", "DELETE", "HEAD"}, func(method string) bool {
		e, _ := b.find(method, path)
		return e == nil
	})
}
