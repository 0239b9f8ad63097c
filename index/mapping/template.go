package mapping

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/javaregex"
	"github.com/shardsmith/shardsmith/internal/names"
)

const (
	namePlaceholder = "{name}"
	// defaultIgnoreAbove belongs to the keyword multi-field that strings get by default.
	defaultIgnoreAbove = json.Number("256")
)

// shape is what is known of an unmapped field's values when its definition is chosen.
type shape struct {
	jsonType string           // what match_mapping_type is compared with
	typeName string           // the type that it gets by default
	format   *datetime.Format // of dates
}

var (
	stringShape   = shape{jsonType: "string", typeName: "text"}
	longShape     = shape{jsonType: "long", typeName: "long"}
	unsignedShape = shape{jsonType: "long", typeName: "unsigned_long"}
	floatShape    = shape{jsonType: "double", typeName: "float"}
	doubleShape   = shape{jsonType: "double", typeName: "double"}
	booleanShape  = shape{jsonType: "boolean", typeName: "boolean"}
	objectShape   = shape{jsonType: "object", typeName: "object"}
)

func dateShape(format *datetime.Format) shape { return shape{"date", "date", format} }

// template is a dynamic template.
type template struct {
	jsonType   string // or "*"
	conditions []func(path, name string) (bool, error)
	failure    error // of a condition; such a template defines no field
	definition object
}

// maxTemplates bounds the work for each new field. Shippers bring some hundred.
const maxTemplates = 10_000

func (c *compiler) templates(root *params) (templates []*template) {
	list := read(root, "dynamic_templates", nil, "an array", func(v any) ([]any, bool) {
		list, ok := v.([]any)
		return list, ok
	})
	if len(list) > maxTemplates {
		root.refuse("dynamic_templates: there are more than %d", maxTemplates)
		return nil
	}
	for _, entry := range list {
		named, _ := entry.(object)
		if len(named) != 1 {
			root.refuse("a dynamic template must be an object with one member, its name, not %s", show(entry))
			continue
		}
		name := sortedKeys(named)[0]
		body := newParams("dynamic_templates", named, c.problems).object(name)
		templates = append(templates, c.readTemplate(newParams(fmt.Sprintf("dynamic template %q", name), body, c.problems)))
	}
	return templates
}

func (c *compiler) readTemplate(p *params) *template {
	if c.dialect == OpenSearch && !p.has("match") && !p.has("path_match") && !p.has("match_mapping_type") {
		p.refuse("needs match, path_match or match_mapping_type")
	}
	t := &template{jsonType: p.oneOf("match_mapping_type", "*", "string", "long", "double", "boolean", "date", "object", "binary")}
	isRegex := p.oneOf("match_pattern", "simple", "regex") == "regex"
	for _, key := range []string{"match", "unmatch", "path_match", "path_unmatch"} {
		if !p.has(key) {
			continue
		}
		pattern := p.text(key, "")
		test := func(text string) (bool, error) { return names.Fits(pattern, text), nil } //nolint:unparam // a regular expression can fail
		if isRegex {
			test = compileRegex(p, key, pattern)
		}
		onPath, want := strings.HasPrefix(key, "path_"), !strings.HasSuffix(key, "unmatch")
		t.conditions = append(t.conditions, func(path, name string) (bool, error) {
			if onPath {
				name = path
			}
			matches, err := test(name)
			return matches == want, err
		})
	}
	if !p.has("mapping") {
		p.refuse(`"mapping" is missing`)
	} else if t.definition = p.object("mapping"); t.definition != nil {
		c.tryTemplate(t, p.where)
	}
	p.finish()
	return t
}

func compileRegex(p *params, key, pattern string) func(string) (bool, error) {
	re, err := javaregex.Compile(pattern, 0)
	if err != nil {
		p.refuse("%s: %v", key, err)
		return func(string) (bool, error) { return false, nil }
	}
	return re.MatchesWhole
}

// tryTemplate reports a template's problems unless it suits one of the shapes that it can match.
func (c *compiler) tryTemplate(t *template, where string) {
	var fewest problems
	shapes := []shape{stringShape, longShape, floatShape, booleanShape, dateShape(datetime.Default), objectShape, {"binary", "binary", nil}}
	for _, s := range shapes {
		if t.jsonType != "*" && t.jsonType != s.jsonType || s == objectShape && t.jsonType == "*" && t.isOpenEnded() && t.definition["enabled"] == nil {
			continue
		}
		var found problems
		trial := compiler{environment: c.environment, problems: &found, template: where}
		trial.node(&node{typ: objectType}, namePlaceholder, t.define(namePlaceholder, s, c.dialect, &found))
		if len(found) == 0 {
			return
		}
		if fewest == nil || len(found) < len(fewest) {
			fewest = found
		}
	}
	*c.problems = append(*c.problems, fewest...)
}

// isOpenEnded reports whether the template leaves the type to the values.
func (t *template) isOpenEnded() bool {
	name, ok := t.definition["type"].(string)
	return !ok || strings.Contains(name, "{")
}

// makesPoint reports whether an object of that name would become a geo_point. If so, an array
// does too, instead of being typed by its elements.
func (r *rootRules) makesPoint(parent *node, name string) bool {
	isPoint := func(t *template) bool { return t != nil && t.definition["type"] == "geo_point" }
	return slices.ContainsFunc(r.templates, isPoint) && isPoint(r.templateFor(joinPath(parent.path, name), objectShape))
}

// templateFor returns the first template that matches, or nil.
func (r *rootRules) templateFor(path string, s shape) *template {
	_, name := splitPath(path)
	for _, t := range r.templates {
		var err error
		fails := func(condition func(path, name string) (bool, error)) (fails bool) {
			var holds bool
			holds, err = condition(path, name)
			return !holds || err != nil
		}
		if (t.jsonType == "*" || t.jsonType == s.jsonType) && !slices.ContainsFunc(t.conditions, fails) {
			return t
		} else if err != nil {
			return &template{failure: err}
		}
	}
	return nil
}

// define returns the definition of a new field. A nil template gives the default.
func (t *template) define(path string, s shape, dialect Dialect, problems *problems) object {
	_, name := splitPath(path)
	definition := object{}
	if t != nil && t.failure != nil {
		problems.add(path, "%w", t.failure)
	} else if t != nil {
		fill := strings.NewReplacer(namePlaceholder, name, "{dynamic_type}", s.typeName, "{dynamicType}", s.typeName)
		definition = rewrite(t.definition, fill.Replace).(object)
		expandDots(definition, path, problems)
	} else if s == stringShape {
		definition["fields"] = object{"keyword": object{"type": "keyword", "ignore_above": defaultIgnoreAbove}}
	}
	if definition["type"] == nil {
		definition["type"] = s.typeName
	}
	typ := typeNamed(typeName(definition))
	switch {
	case typ == nil:
	case typ.kind == Date && definition["format"] == nil && s.format != nil && s.format.String() != datetime.Default.String():
		definition["format"] = s.format.String()
		if dialect == OpenSearch && definition["print_format"] == nil {
			definition["print_format"], _, _ = strings.Cut(s.format.String(), "||")
		}
	case typ == objectType && t != nil && t.isOpenEnded():
		// One template for all types also meets objects, which overlook the parameters of fields.
		for key := range definition {
			if !slices.Contains([]string{"type", "properties", "dynamic", "enabled"}, key) {
				delete(definition, key)
			}
		}
	}
	return definition
}
