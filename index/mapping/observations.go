package mapping

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// observations are an [Inference] as JSON, on its way to another process of the same program.
type observations struct {
	Fields     map[string]observedField `json:"fields,omitempty"`
	Overflowed bool                     `json:"overflowed,omitempty"`
}

type observedField struct {
	First    map[valueSort]Place `json:"first"`
	RuledOut uint64              `json:"ruled_out,omitempty"`
}

// MarshalJSON returns all that has been observed, for [Inference.JoinJSON].
func (in *Inference) MarshalJSON() ([]byte, error) {
	o := observations{map[string]observedField{}, in.overflowed}
	for path, e := range in.fields {
		field := observedField{map[valueSort]Place{}, e.ruledOut}
		for sort := range sorts {
			if e.sorts.has(sort) {
				field.First[sort] = e.first[sort]
			}
		}
		o.Fields[path] = field
	}
	return json.Marshal(o)
}

// JoinJSON is [Inference.Join] for an Inference that has been marshalled.
func (in *Inference) JoinJSON(data []byte) error {
	var o observations
	if err := json.Unmarshal(data, &o); err != nil {
		return err
	}
	other := in.base.NewInference()
	other.overflowed = o.Overflowed
	for path, field := range o.Fields {
		if seen := slices.Collect(maps.Keys(field.First)); len(seen) == 0 || slices.Max(seen) >= sorts {
			return fmt.Errorf("what was observed of the field %q is damaged", path)
		}
		for sort, at := range field.First {
			evidenceFor(other.fields, path).add(1<<sort, field.RuledOut, at)
		}
	}
	in.Join(other)
	return nil
}
