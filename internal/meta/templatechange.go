package meta

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
)

// This file adds and removes templates. The state is of no use after an error.

// PutTemplate stores a legacy template. With create it must be new. The warning may be empty.
func (s *State) PutTemplate(name string, t *Template, create bool) (warning string, err error) {
	if create && s.Templates[name] != nil {
		return "", failure.Invalid("index_template [%s] already exists", name)
	}
	if err := s.checkTemplate(name, t.Patterns, stack{layers: []*Layer{&t.Layer}}); err != nil {
		return "", err
	}
	if rivals := s.composableOverlaps(t.Patterns, nil); rivals != nil {
		warning = fmt.Sprintf("legacy template [%s] is ignored for indices that also fit the composable templates %v", name, rivals)
	}
	keepTemplate(&s.Templates, name, t)
	return warning, nil
}

// PutIndexTemplate stores a composable template. With create it must be new. The warning may be empty.
func (s *State) PutIndexTemplate(name string, t *IndexTemplate, create bool) (warning string, err error) {
	if create && s.IndexTemplates[name] != nil {
		return "", failure.Invalid("index template [%s] already exists", name)
	}
	missing := slices.DeleteFunc(slices.Clone(t.ComposedOf), func(component string) bool {
		return s.ComponentTemplates[component] != nil || slices.Contains(t.Optional, component)
	})
	if len(missing) > 0 {
		return "", invalidTemplate(name, "index template [%s] specifies component templates [%s] that do not exist", name, strings.Join(missing, ", "))
	}
	if err := s.checkTemplate(name, t.Patterns, s.stackOf(t)); err != nil {
		return "", err
	}
	isRival := func(other string) bool { return other != name && s.IndexTemplates[other].priority() == t.priority() }
	if rivals := s.composableOverlaps(t.Patterns, isRival); rivals != nil {
		return "", failure.Invalid("index template [%s] has index patterns [%s] matching patterns from existing templates %v "+
			"that have the same priority [%d]: use a different priority", name, strings.Join(t.Patterns, ", "), rivals, t.priority())
	}
	if rivals := s.legacyOverlaps(t.Patterns); rivals != nil {
		warning = fmt.Sprintf("index template [%s] takes precedence over the legacy templates %v", name, rivals)
	}
	return warning, s.keepingStreams(func() error {
		keepTemplate(&s.IndexTemplates, name, t)
		return nil
	})
}

// PutComponentTemplate stores a component, unless that would spoil a template that uses it. With create it must be new.
func (s *State) PutComponentTemplate(name string, t *ComponentTemplate, create bool) error {
	if create && s.ComponentTemplates[name] != nil {
		return failure.Invalid("component template [%s] already exists", name)
	}
	if err := s.checkTemplate(name, nil, stack{layers: []*Layer{t.Layer}}); err != nil {
		return err
	}
	keepTemplate(&s.ComponentTemplates, name, t)
	for _, user := range slices.Sorted(maps.Keys(s.IndexTemplates)) {
		if whole := s.IndexTemplates[user]; slices.Contains(whole.ComposedOf, name) {
			if err := s.checkTemplate(user, whole.Patterns, s.stackOf(whole)); err != nil {
				e := failure.Invalid("updating component template [%s] results in invalid composable template [%s]: %v", name, user, err)
				e.Cause = failure.Of(err)
				return e
			}
		}
	}
	return nil
}

// DeleteTemplates removes the legacy templates whose names fit patterns.
func (s *State) DeleteTemplates(patterns []string) error {
	return removeTemplates(s.Templates, patterns)
}

// DeleteIndexTemplates removes the composable templates whose names fit patterns, unless a data stream needs one.
func (s *State) DeleteIndexTemplates(patterns []string) error {
	return s.keepingStreams(func() error { return removeTemplates(s.IndexTemplates, patterns) })
}

// DeleteComponentTemplates removes the components whose names fit patterns, unless a template needs one.
func (s *State) DeleteComponentTemplates(patterns []string) error {
	used, users := map[string]bool{}, map[string]bool{}
	for user, t := range s.IndexTemplates {
		for _, name := range t.ComposedOf {
			if fitsAny(patterns, name) && !slices.Contains(t.Optional, name) {
				used[name], users[user] = true, true
			}
		}
	}
	if len(used) > 0 {
		list := func(set map[string]bool) string { return strings.Join(slices.Sorted(maps.Keys(set)), ", ") }
		return failure.Invalid("component templates [%s] cannot be removed as they are still in use by index templates [%s]", list(used), list(users))
	}
	return removeTemplates(s.ComponentTemplates, patterns)
}

// TemplateNames returns in order the names of those templates that fit patterns, or of all if there is no pattern.
func TemplateNames[T any](templates map[string]T, patterns []string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(templates)), func(name string) bool {
		return len(patterns) > 0 && !fitsAny(patterns, name)
	})
}

func keepTemplate[T any](templates *map[string]T, name string, t T) {
	if *templates == nil {
		*templates = map[string]T{}
	}
	(*templates)[name] = t
}

func removeTemplates[T any](templates map[string]T, patterns []string) error {
	for _, pattern := range patterns {
		before := len(templates)
		maps.DeleteFunc(templates, func(name string, _ T) bool { return names.Fits(pattern, name) })
		if len(templates) == before && pattern != "*" {
			return failure.New(http.StatusNotFound, "index_template_missing_exception", "index_template [%s] missing", pattern)
		}
	}
	return nil
}

// Overlap is another template that some of the same indices fit.
type Overlap struct {
	Name     string   `json:"name"`
	Patterns []string `json:"index_patterns"`
}

func (o Overlap) String() string { return o.Name + " => [" + strings.Join(o.Patterns, ", ") + "]" }

func (s *State) legacyOverlaps(patterns []string) (found []Overlap) {
	for _, name := range TemplateNames(s.Templates, nil) {
		if t := s.Templates[name]; overlap(patterns, t.Patterns) {
			found = append(found, Overlap{name, t.Patterns})
		}
	}
	return found
}

// composableOverlaps looks at the templates whose names pass a test, unless that is nil.
func (s *State) composableOverlaps(patterns []string, counts func(name string) bool) (found []Overlap) {
	for _, name := range TemplateNames(s.IndexTemplates, nil) {
		if t := s.IndexTemplates[name]; (counts == nil || counts(name)) && overlap(patterns, t.Patterns) {
			found = append(found, Overlap{name, t.Patterns})
		}
	}
	return found
}
