//go:build servers

package searches

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

// Groups of field types, for [gen.Field].
var (
	integerTypes = []string{"long", "integer", "short", "byte", "unsigned_long"}
	floatTypes   = []string{"double", "float", "half_float", "scaled_float"}
	numberTypes  = slices.Concat(integerTypes, floatTypes)
	dateTypes    = []string{"date", "date_nanos"}
)

// field is a leaf field or a multi-field that has a value in some document.
type field struct {
	Name, Type string
	// Scope is the path of the innermost nested object that holds it, if any.
	Scope string
	// Mapping has its parameters.
	Mapping obj
	// Multi says that some sampled document, with its nested ones, has several values; Sparse that some has none.
	Multi, Sparse bool

	values  [][]any // by index in the corpus's samples
	holders []int   // the samples that have values
}

// findFields lists the fields of the mapping, with their values in the sampled documents.
func (c *corpus) findFields(t *testing.T, docs [][]byte) {
	bySource := map[string][]*field{}
	var list func(properties any, prefix, scope, source string)
	list = func(properties any, prefix, scope, source string) {
		members, _ := properties.(obj)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			definition, path, scope, source := members[name].(obj), prefix+name, scope, source
			switch definition["type"] {
			case "nested":
				c.NestedPaths, scope = append(c.NestedPaths, path), path
			case nil, "object":
			default:
				if source == "" {
					source = path
				}
				f := &field{Name: path, Type: definition["type"].(string), Scope: scope, Mapping: definition, values: make([][]any, len(c.samples))}
				c.AllFields, bySource[source] = append(c.AllFields, f), append(bySource[source], f)
			}
			list(definition["properties"], path+".", scope, source)
			list(definition["fields"], path+".", scope, source)
		}
	}
	list(decodeJSON(t, encodeJSON(t, c.Ours.Config.Mapping)).(obj)["properties"], "", "", "")

	for sample, doc := range c.samples {
		for key, value := range decodeJSON(t, docs[doc]).(obj) {
			gatherValues(bySource, sample, key, value)
		}
	}
	for _, f := range c.AllFields {
		for sample, values := range f.values {
			f.Multi, f.Sparse = f.Multi || len(values) > 1, f.Sparse || len(values) == 0
			if len(values) > 0 {
				f.holders = append(f.holders, sample)
			}
		}
	}
	c.AllFields = slices.DeleteFunc(c.AllFields, func(f *field) bool { return len(f.holders) == 0 })
}

func gatherValues(bySource map[string][]*field, sample int, path string, value any) {
	switch v := value.(type) {
	case nil:
		return
	case []any:
		for _, element := range v {
			gatherValues(bySource, sample, path, element)
		}
		return
	case obj:
		for key, member := range v {
			gatherValues(bySource, sample, path+"."+key, member)
		}
	}
	for _, f := range bySource[path] {
		f.values[sample] = append(f.values[sample], value)
	}
}

// asFloat returns a decoded number, or 0 for anything else.
func asFloat(value any) float64 {
	number, _ := value.(json.Number)
	x, _ := number.Float64()
	return x
}
