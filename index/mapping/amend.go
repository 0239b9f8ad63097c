package mapping

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// fixedSettings decide what the index holds, and where. The same goes for analysis and similarities.
var fixedSettings = []string{"codec", "mapping.coerce", "mapping.ignore_malformed"}

// futureRules are the parameters of the root that bear on no field that exists.
var futureRules = []string{"_meta", "dynamic_templates", "date_detection", "dynamic_date_formats", "numeric_detection"}

// Amend returns the config of an index that holds documents, with what a create-index body adds or changes.
// What the body leaves out stays as it is, and if that is everything, the result is c itself.
//
// The error names each change that the documents might contradict: one to a field, a fixed setting or an
// analyzer, or a new field for which they may have values that were not indexed.
func (c *Config) Amend(body []byte, opts Options) (*Config, error) {
	given, err := decodeConfig(body)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	return c.edit(c.Basis, opts, func(a *amendment, stored object) {
		p := newParams("config", given, &a.problems)
		a.settings(childObject(stored, "settings"), p.object("settings"), opts)
		a.mappings(stored, withoutTypeName(p.object("mappings")))
		for name, alias := range p.object("aliases") {
			childObject(stored, "aliases")[name] = alias
		}
		p.finish()
	})
}

// edit returns the config that a change to its decoded body gives, or c itself if that is the same.
func (c *Config) edit(basis Basis, opts Options, change func(a *amendment, stored object)) (*Config, error) {
	before, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	stored, err := decodeConfig(before)
	if err != nil {
		return nil, err
	}
	a := amendment{base: c, text: string(before)}
	if change(&a, stored); len(a.problems) > 0 {
		return nil, a.problems.err()
	}
	opts.Basis = basis
	next, err := ParseConfig([]byte(show(stored)), opts)
	if err == nil {
		err = c.CheckPassed(next)
	}
	if err != nil {
		return nil, err
	}
	if show(next) == a.text && next.Basis.HasSameFiles(c.Basis) {
		return c, nil
	}
	return next, nil
}

// amendment edits the decoded body of a config.
type amendment struct {
	base     *Config
	text     string // the body before any edit
	problems problems
	// asServer allows the changes that a server does, although older documents do not show them.
	asServer bool
}

func (a *amendment) differs(where string, stored, given any) {
	describe := func(v any) string {
		if v == nil {
			return "not set"
		}
		return show(v)
	}
	a.problems.add(where, "is %s in the index but %s here, and cannot change", describe(stored), describe(given))
}

func (a *amendment) settings(stored, members object, opts Options) {
	given, table := settings{}, a.base.Routing
	if given.flatten(members, &a.problems); opts.Shards != 0 {
		given["number_of_shards"] = strconv.Itoa(opts.Shards)
	}
	sizes := map[string]int{"number_of_shards": table.Shards(), "number_of_routing_shards": table.RoutingShards(), "routing_partition_size": table.PartitionSize()}
	components := map[string]bool{}
	for _, key := range sortedKeys(given) {
		was, value := a.base.Settings["index."+key], given[key]
		switch size, isSize := sizes[key]; {
		case isSize:
			if given.integer(key, 0) != size {
				a.differs(settingName(key), strconv.Itoa(size), value)
			}
			continue
		case componentOf(key) != "":
			components[componentOf(key)] = true
		case strings.HasPrefix(key, "sort."):
			if !slices.Equal(settings(a.base.Settings).list("index."+key), given.list(key)) {
				a.differs(settingName(key), was, value)
			}
			continue
		case slices.Contains(fixedSettings, key) && !reflect.DeepEqual(was, value):
			a.differs(settingName(key), was, value)
		}
		stored["index."+key] = value
	}
	for _, component := range sortedKeys(components) {
		a.component(component, given)
	}
}

// componentOf returns the start of a setting's key that names an analyzer, one of its parts or a similarity, if any.
func componentOf(key string) string {
	names := strings.Split(key, ".")
	switch names[0] {
	case "analysis":
		return strings.Join(names[:min(3, len(names))], ".")
	case "similarity":
		return strings.Join(names[:min(2, len(names))], ".")
	}
	return ""
}

// component checks that an analyzer, say, is as it was, or has a name that nothing can have referred to.
func (a *amendment) component(component string, given settings) {
	parameters := func(all map[string]any) (found map[string]any) {
		for key, value := range all {
			if key = strings.TrimPrefix(key, "index."); componentOf(key) == component {
				if found == nil {
					found = map[string]any{}
				}
				found[strings.TrimPrefix(key, component+".")] = value
			}
		}
		return found
	}
	was, now := parameters(a.base.Settings), parameters(given)
	name := component[strings.LastIndexByte(component, '.')+1:]
	switch {
	case was != nil && !reflect.DeepEqual(was, now):
		a.differs(settingName(component), was, now)
	case was == nil && (strings.HasPrefix(name, "default") || name == "standard" || a.mentions(name)):
		a.problems.add(settingName(component), "cannot be added, as the index may already use the name %q", name)
	}
}

// mentions reports whether a string of the config is a name, or a list with commas that has it.
func (a *amendment) mentions(name string) bool {
	return regexp.MustCompile(`[",]\s*` + regexp.QuoteMeta(name) + `\s*[",]`).MatchString(a.text)
}

func (a *amendment) mappings(stored, given object) {
	first := len(a.problems)
	expandDots(given, "", &a.problems)
	a.problems[first:].blameDefinition()
	a.object("", childObject(stored, "mappings"), given, false)
}

// object amends the root or an object. unindexed says that its parent stores unknown members without mapping them.
func (a *amendment) object(path string, stored, given object, unindexed bool) {
	where := fieldName(path)
	if path == "" {
		where = "mappings"
	}
	if mode, set := scalarText(stored["dynamic"]); set {
		unindexed = mode == "false"
	}
	for _, key := range sortedKeys(given) {
		switch {
		case key == "properties" || key == "type" && path != "":
		case path == "" && slices.Contains(futureRules, key):
			stored[key] = given[key]
		case key == "dynamic" && (a.asServer || !unindexed):
			if stored[key] = given[key]; path != "" && typeName(stored) == "" {
				stored["type"] = objectType.name // which a lone "enabled" had implied
			}
		case a.asServer && stored[key] == nil && !slices.Contains(fixedForObjects, key):
			stored[key] = given[key] // to be refused as unknown
		case !a.same(stored, given, key):
			a.differs(where+": "+key, stored[key], given[key])
		}
	}
	enabled, _ := scalarText(stored["enabled"])
	a.members(path, "properties", stored, given, unindexed || enabled == "false")
}

// members amends an object's properties, or a field's multi-fields.
func (a *amendment) members(parent, key string, stored, given object, unindexed bool) {
	members := newParams(fieldName(parent), given, &a.problems).object(key)
	for _, name := range sortedKeys(members) {
		existing, _ := stored[key].(object)
		was, _ := existing[name].(object)
		now, _ := members[name].(object)
		switch path := joinPath(parent, name); {
		case was == nil && unindexed && !a.asServer:
			a.problems.add(fieldName(path), "cannot be added, as the index may hold documents whose values for it were not indexed")
		case was == nil:
			childObject(stored, key)[name] = members[name]
		case typeName(was) != typeName(now):
			a.differs(fieldName(path)+": type", typeName(was), typeName(now))
		case definesObject(was):
			a.object(path, was, now, unindexed)
		default:
			a.field(path, was, now)
		}
	}
}

func (a *amendment) field(path string, stored, given object) {
	both := maps.Clone(stored)
	maps.Copy(both, given)
	for _, key := range sortedKeys(both) {
		switch {
		case a.asServer && slices.Contains(updatable, key):
			if stored[key] = given[key]; given[key] == nil {
				delete(stored, key)
			}
		case key != "fields" && !a.same(stored, given, key):
			a.differs(fieldName(path)+": "+key, stored[key], given[key])
		}
	}
	a.members(path, "fields", stored, given, true)
}

// same reports whether two definitions agree in a parameter. For a server, a default need not be spelt out.
func (a *amendment) same(stored, given object, key string) bool {
	if !a.asServer {
		return sameValue(stored[key], given[key])
	}
	isLost := key == "index" && typeName(stored) == "geo_point" && a.base.Mapping.dialect == OpenSearch // see compiler.field
	return isLost || sameValue(stated(stored, key), stated(given, key))
}

// sameValue compares decoded JSON, in which a scalar may be quoted or not.
func sameValue(a, b any) bool {
	x, isScalar := scalarText(a)
	y, isToo := scalarText(b)
	return isScalar && isToo && x == y || show(a) == show(b)
}
