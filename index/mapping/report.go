package mapping

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/java"
)

// This file writes definitions as a server reports them: without defaults, and with one spelling for each value.

// Report returns the mapping in the form of a server's reply. It is read-only.
func (m *Mapping) Report() json.RawMessage { return m.report() }

func (m *Mapping) newReport() json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(report(m.root.definition, true)) // it has been decoded from JSON
	return bytes.TrimSpace(text.Bytes())
}

// Report returns the field's definition, decoded, as [Mapping.Report] has it, and if asked to, with the parameters that it leaves out.
func (f *Field) Report(withDefaults bool) map[string]any {
	if f.IsAlias() {
		return report(f.alias, false)
	}
	if f.Metadata {
		return object{}
	}
	reported := report(f.node.definition, false)
	if !withDefaults {
		return reported
	}
	all := defaultParameters(f.node.definition)
	maps.Copy(all, reported)
	if f.SearchAnalyzer != nil {
		all["search_analyzer"] = f.SearchAnalysis()
	}
	return all
}

func report(definition object, isRoot bool) object {
	reported := object{}
	for key, value := range definition {
		if members, _ := value.(object); key == "properties" || key == "fields" {
			for name, member := range members {
				inner, _ := member.(object)
				childObject(reported, key)[name] = report(inner, false)
			}
		} else if value = stated(definition, key); value != nil {
			reported[key] = value
		}
	}
	if typeName(definition) == typingType.name {
		reported["doc_values"], reported["max_shingle_size"] = false, cmp.Or(reported["max_shingle_size"], defaultParameters(definition)["max_shingle_size"])
	}
	switch {
	case isRoot:
	case typeName(definition) == objectType.name && reported["properties"] == nil:
		reported["type"] = objectType.name
	case typeName(definition) == objectType.name:
		delete(reported, "type")
	case reported["analyzer"] == nil && (reported["search_analyzer"] != nil || reported["search_quote_analyzer"] != nil):
		reported["analyzer"] = "default"
	}
	return reported
}

// stated returns a parameter of a definition in its usual spelling, or nil if it is absent or has its default.
func stated(definition object, key string) any {
	value := respell(key, definition[key])
	if value == nil || sameValue(value, defaultParameters(definition)[key]) {
		return nil
	}
	return value
}

var flagParameters = []string{
	"coerce", "date_detection", "doc_values", "eager_global_ordinals", "enable_position_increments", "enabled", "fielddata", "ignore_malformed", "ignore_z_value",
	"include_in_parent", "include_in_root", "index", "index_phrases", "norms", "numeric_detection", "required", "split_queries_on_whitespace", "store",
}

// respell leaves a value that is wrong as it is.
func respell(key string, value any) any {
	text, isScalar := scalarText(value)
	switch members, isObject := value.(object); {
	case isObject && (key == "_source" || key == "_routing"):
		respelt := object{}
		for name, member := range members {
			respelt[name] = respell(name, member)
		}
		if len(respelt) == 0 {
			return nil
		}
		return respelt
	case isObject && key == "index_prefixes":
		respelt := object{"min_chars": json.Number("2"), "max_chars": json.Number("5")}
		for name, member := range members {
			respelt[name] = respell(name, member)
		}
		return respelt
	case !isScalar:
	case slices.Contains(flagParameters, key) && (text == "true" || text == "false"):
		return text == "true"
	case key == "dynamic":
		return text
	case key == "copy_to":
		return []any{text}
	case slices.Contains([]string{"ignore_above", "position_increment_gap", "max_shingle_size", "min_chars", "max_chars"}, key):
		if n, err := strconv.Atoi(text); err == nil {
			return json.Number(strconv.Itoa(n))
		}
	case key == "scaling_factor":
		if f, err := parseJavaFloat([]byte(text), 64); err == nil && isFinite(f) {
			return json.Number(java.AppendDouble(nil, f))
		}
	}
	return value
}

// defaultParameters leaves out those that follow the index's settings or other parameters, which count as stated whatever their value.
func defaultParameters(definition object) object {
	typ := typeNamed(typeName(definition))
	if typ == nil || typ.class == objectClass {
		return object{
			"enabled": true, "include_in_parent": false, "include_in_root": false,
			"_source": object{"enabled": true}, "_routing": object{"required": false},
		}
	}
	if typ.class == aliasClass || typ.class == constantClass {
		return object{}
	}
	all := object{"store": false, "meta": object{}, "copy_to": []any{}, "doc_values": typ.class != textClass && typ.class != binaryClass}
	if typ.class != binaryClass {
		all["index"] = true
	}
	switch {
	case typ.class == textClass:
		maps.Copy(all, object{
			"analyzer": "default", "index_options": "positions", "norms": true, "term_vector": "no",
			"index_phrases": false, "fielddata": false, "eager_global_ordinals": false,
		})
		switch typ {
		case matchOnlyType:
			all["index_options"], all["norms"] = "docs", false
		case typingType:
			all["max_shingle_size"] = json.Number("3")
		}
	case typ == tokenCountType:
		all["enable_position_increments"] = true
	case typ == wildcardType:
		return object{"meta": object{}, "copy_to": []any{}, "ignore_above": json.Number(strconv.Itoa(math.MaxInt32))}
	case typ == flattenedType:
		return object{
			"meta": object{}, "index": true, "doc_values": true, "index_options": "docs", "eager_global_ordinals": false, "split_queries_on_whitespace": false,
			"ignore_above": json.Number(strconv.Itoa(math.MaxInt32)), "depth_limit": json.Number(strconv.Itoa(defaultDepthLimit)),
		}
	case typ.class == keywordClass:
		maps.Copy(all, object{
			"index_options": "docs", "norms": false, "eager_global_ordinals": false, "split_queries_on_whitespace": false,
			"ignore_above": json.Number(strconv.Itoa(math.MaxInt32)),
		})
	case typ.kind == Date || typ.name == "date_range":
		all["format"] = datetime.Default.String()
	}
	return all
}
