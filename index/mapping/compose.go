package mapping

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Composition lays create-index bodies over each other, as index templates do. Its zero value is the empty body.
//
// A later body replaces settings, aliases, fields and dynamic templates by name, and adds to objects and to _meta.
// A setting that is null takes back an earlier value. Only the shape is checked: [ParseConfig] does the rest.
type Composition struct {
	// LaterRulesFirst tries a later body's dynamic templates before the earlier ones, as legacy templates do.
	LaterRulesFirst bool

	settings, mappings, aliases, unknown object
}

// Add lays one more body over the others. After an error the composition is of no use.
func (c *Composition) Add(body []byte) error {
	members, err := decodeConfig(body)
	if err != nil {
		return fmt.Errorf("config: %w", err)
	}
	if c.settings == nil {
		c.settings, c.mappings, c.aliases, c.unknown = object{}, object{}, object{}, object{}
	}
	var problems problems
	p := newParams("config", members, &problems)
	given, flat := p.object("settings"), settings{}
	c.reset("", given)
	flat.flatten(given, &problems)
	maps.Copy(c.settings, flat.prefixed())
	maps.Copy(c.aliases, p.object("aliases"))
	definition := withoutTypeName(p.object("mappings"))
	expandDots(definition, "", &problems)
	c.overlayRoot(definition, &problems)
	maps.Copy(c.unknown, p.unread)
	return problems.err()
}

// Settings returns the settings so far as [Config.Settings] has them, and nil for each that has been taken back.
func (c *Composition) Settings() map[string]any { return c.settings }

// Body returns the create-index body.
func (c *Composition) Body() []byte {
	body := object{"settings": c.settings, "mappings": c.mappings, "aliases": c.aliases}
	maps.DeleteFunc(body, func(_ string, part any) bool { return len(part.(object)) == 0 })
	maps.Copy(body, c.unknown)
	return []byte(show(body))
}

func (c *Composition) reset(prefix string, members object) {
	for name, value := range members {
		if inner, ok := value.(object); ok {
			c.reset(prefix+name+".", inner)
		} else if value == nil {
			c.settings["index."+strings.TrimPrefix(prefix+name, "index.")] = nil
		}
	}
}

func (c *Composition) overlayRoot(upper object, problems *problems) {
	const rules = "dynamic_templates"
	below, isList := c.mappings[rules].([]any)
	if above, isToo := upper[rules].([]any); isList && isToo {
		upper[rules] = c.overlayRules(below, above)
	}
	if meta, given := upper["_meta"]; given {
		upper["_meta"] = overlayValue(c.mappings["_meta"], meta)
	}
	overlayObject("", c.mappings, upper, problems)
}

func (c *Composition) overlayRules(below, above []any) []any {
	name := func(rule any) string {
		named, _ := rule.(object)
		return strings.Join(sortedKeys(named), ",")
	}
	places := map[string]int{}
	for i, rule := range below {
		places[name(rule)] = i
	}
	var added []any
	replaced := map[string]bool{}
	for _, rule := range above {
		if at, known := places[name(rule)]; known && !c.LaterRulesFirst {
			below[at] = rule
		} else {
			added, replaced[name(rule)] = append(added, rule), true
		}
	}
	if c.LaterRulesFirst {
		return append(added, slices.DeleteFunc(below, func(rule any) bool { return replaced[name(rule)] })...)
	}
	return append(below, added...)
}

func overlayValue(lower, upper any) any {
	below, isObject := lower.(object)
	above, isToo := upper.(object)
	if !isObject || !isToo {
		return upper
	}
	for key, value := range above {
		below[key] = overlayValue(below[key], value)
	}
	return below
}

// overlayObject edits lower. Both have had their dots expanded.
func overlayObject(path string, lower, upper object, problems *problems) {
	for key, value := range upper {
		below, hasFields := lower[key].(object)
		above, hasToo := value.(object)
		if key != "properties" || !hasFields || !hasToo {
			lower[key] = value
			continue
		}
		for _, name := range sortedKeys(above) {
			was, _ := below[name].(object)
			now, _ := above[name].(object)
			switch {
			case was == nil || !definesObject(was) && !definesObject(now):
				below[name] = above[name]
			case definesObject(was) && definesObject(now):
				overlayObject(joinPath(path, name), was, now, problems)
			default:
				problems.add(fieldName(joinPath(path, name)), "is an object in one template or request, and a field in another")
			}
		}
	}
}
