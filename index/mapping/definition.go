package mapping

import "strings"

// This file edits definitions: the decoded JSON that describes a field, or a whole mapping.

// typeName returns the type that a definition names or implies, or "" if there is none.
func typeName(definition object) string {
	if name, ok := definition["type"]; ok {
		text, _ := scalarText(name)
		return text
	}
	if definition["properties"] != nil || len(definition) == 1 && definition["enabled"] != nil {
		return "object"
	}
	return ""
}

func definesObject(definition object) bool {
	name := typeName(definition)
	return name == "object" || name == "nested"
}

// childObject returns a member that is an object, and adds it if need be. It returns nil if the
// member is something else.
func childObject(parent object, key string) object {
	if _, ok := parent[key]; !ok {
		parent[key] = object{}
	}
	child, _ := parent[key].(object)
	return child
}

// expandDots rewrites the dotted names among an object's properties as objects within objects.
func expandDots(definition object, path string, problems *problems) {
	properties, ok := definition["properties"].(object)
	if !ok {
		return
	}
	definition["properties"] = object{}
	for _, key := range sortedKeys(properties) { // "a" comes before "a.b"
		name, err := checkKey(key)
		child, isObject := properties[key].(object)
		switch {
		case err != nil:
			problems.add(fieldName(joinPath(path, key)), "%w", err)
		case !isObject:
			problems.add(fieldName(joinPath(path, key)), "must be defined by an object, not %s", show(properties[key]))
		default:
			expandDots(child, joinPath(path, name), problems)
			if !insert(definition, name, child) {
				problems.add(fieldName(joinPath(path, name)), "is defined twice, or lies within a field that is not an object")
			}
		}
	}
}

// insert puts a field's definition at a dotted path under parent, with any objects that lead to it.
// It reports false if something is in the way.
func insert(parent object, path string, definition object) bool {
	properties := childObject(parent, "properties")
	if properties == nil {
		return false
	}
	name, rest, dotted := strings.Cut(path, ".")
	if dotted {
		definition = object{"properties": object{rest: definition}}
		expandDots(definition, "", new(problems))
	}
	existing, taken := properties[name].(object)
	if !taken {
		properties[name] = definition
		return true
	}
	return definesObject(existing) && definesObject(definition) && mergeObjects(existing, definition)
}

func mergeObjects(into, from object) bool {
	for _, key := range sortedKeys(from) {
		if properties, ok := from[key].(object); ok && key == "properties" {
			for _, name := range sortedKeys(properties) {
				if child, ok := properties[name].(object); !ok || !insert(into, name, child) {
					return false
				}
			}
		} else if old, ok := into[key]; ok && show(old) != show(from[key]) {
			return false
		} else {
			into[key] = from[key]
		}
	}
	return true
}

// mapAsKeyword adds a keyword field, unless something is mapped at its path.
func mapAsKeyword(root object, key string, problems *problems) {
	path, err := checkKey(key)
	if err != nil {
		problems.add(fieldName(key), "%w", err)
		return
	}
	existing := root
	for name := range strings.SplitSeq(path, ".") {
		properties, _ := existing["properties"].(object)
		existing, _ = properties[name].(object)
	}
	if existing == nil && !insert(root, path, object{"type": "keyword"}) {
		problems.add(fieldName(path), "lies within a field that is not an object")
	}
}
