package hits

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/internal/sieve"
	"github.com/shardsmith/shardsmith/query"
)

// fetchPlan is a [Fetch] resolved against an index.
type fetchPlan struct {
	env  query.Env
	main plan.Node

	source                    *sieve.Filter // nil if none is returned
	stored, docValues, fields []fieldPlan
	scripts                   []*scoring.Script
	names                     []query.NamedNode
	inner                     []innerPlan

	// allFields are the places in fields. If they are many, fieldsUnder has them by the first name of their path, or under "" if they are not read from the source.
	allFields   []int
	fieldsUnder map[string][]int
}

// fieldPlan is a field, and the format of its values.
type fieldPlan struct {
	*mapping.Field
	format *fieldformat.Format
	wkt    bool // says that points are well-known text, and not GeoJSON
}

var wholeSource = new(sieve.Filter)

func (p *fetchPlan) lowerFetch(env *query.Env, main plan.Node, f *Fetch) {
	p.env, p.main = *env, main
	m := env.Config.Mapping
	p.lowerSource(f)
	if !f.omitsStored() {
		p.lowerStored(m, f.StoredFields)
	} else if p.source != nil || len(f.Fields) > 0 {
		fault.Refuse(fault.IllegalArgument, "[stored_fields] cannot be %s beside [_source] or [fields]", NoFields)
	}
	p.lowerDocValues(m, f.DocValueFields)
	p.lowerFields(m, f.Fields)
	if limit := m.SearchSettings().MaxScriptFields; len(f.ScriptFields) > limit {
		fault.Refuse(fault.IllegalArgument, "there are %d [script_fields], and may be at most %d (index.max_script_fields)", len(f.ScriptFields), limit)
	}
	for _, field := range f.ScriptFields {
		p.scripts = append(p.scripts, env.Script(field.Script, script.Field))
	}
}

func (p *fetchPlan) lowerSource(f *Fetch) {
	switch named := slices.Contains(f.StoredFields, "_source"); {
	case f.Source != nil && (named || !f.Source.Disabled):
		p.source = f.Source.patterns()
	case named || f.Source == nil && f.StoredFields == nil && len(f.ScriptFields) == 0:
		p.source = wholeSource
	}
	if p.source != nil && p.source.Filters() && !p.env.Config.Mapping.StoresSource() {
		fault.Refuse(fault.IllegalArgument, "[_source] cannot be filtered, as the index [%s] keeps none", p.env.Index)
	}
}

func (p *fetchPlan) lowerStored(m *mapping.Mapping, patterns []string) {
	planned := map[string]bool{}
	for _, pattern := range patterns {
		p.env.CheckContext()
		if pattern == NoFields {
			fault.Refuse(fault.IllegalArgument, "[stored_fields] cannot have other fields beside %s", NoFields)
		}
		for _, field := range m.Fields(pattern) {
			if field.IsObject() && field.Path == pattern {
				fault.Refuse(fault.IllegalArgument, "[stored_fields] names [%s], which is an object", pattern)
			}
			if field.Stored && !field.Metadata && !planned[field.Name] {
				p.stored, planned[field.Name] = append(p.stored, planField(field, "")), true
			}
		}
	}
}

// lowerFields plans each field once, with the last format that it is given.
func (p *fetchPlan) lowerFields(m *mapping.Mapping, fields []Field) {
	places := map[string]int{}
	for _, wanted := range fields {
		p.env.CheckContext()
		for _, field := range m.Fields(wanted.Pattern) {
			if field.IsObject() || field.Metadata {
				continue
			}
			if at, planned := places[field.Name]; planned {
				p.fields[at] = planSourceField(field, wanted.Format)
			} else {
				places[field.Name], p.fields = len(p.fields), append(p.fields, planSourceField(field, wanted.Format))
			}
		}
	}
	const many = 64
	if len(p.fields) > many {
		p.fieldsUnder = make(map[string][]int, len(p.fields))
	}
	for at, field := range p.fields {
		if p.allFields = append(p.allFields, at); p.fieldsUnder == nil {
			continue
		}
		top, _, _ := strings.Cut(field.Path, ".")
		if field.Type == "token_count" {
			top = ""
		}
		p.fieldsUnder[top] = append(p.fieldsUnder[top], at)
	}
}

func (p *fetchPlan) lowerDocValues(m *mapping.Mapping, fields []Field) {
	for _, wanted := range fields {
		p.env.CheckContext()
		if wanted.Format == "use_field_mapping" {
			wanted.Format = ""
		}
		for _, field := range m.Fields(wanted.Pattern) {
			if !field.IsObject() {
				basisOf(field, "be among [docvalue_fields]")
				p.docValues = append(p.docValues, planField(field, wanted.Format))
			}
		}
		if limit := m.SearchSettings().MaxDocValueFields; len(p.docValues) > limit {
			fault.Refuse(fault.IllegalArgument, "there are more than %d [docvalue_fields] (index.max_docvalue_fields_search)", limit)
		}
	}
}

func planField(field *mapping.Field, format string) fieldPlan {
	return fieldPlan{Field: field, format: fieldformat.Of(field, format, "").Compile()}
}

// planSourceField plans a field whose values are read from the source.
func planSourceField(field *mapping.Field, format string) fieldPlan {
	switch {
	case field.Type == "geo_point" && (format == "wkt" || format == "geojson"):
		return fieldPlan{Field: field, wkt: format == "wkt"}
	case field.Type == "date_range":
		return fieldPlan{Field: field, format: planField(field.Ends, format).format}
	case format != "" && field.Kind != mapping.Date && field.Type != "token_count":
		fault.Refuse(fault.IllegalArgument, "the field [%s] of the type [%s] cannot have the [format] %q in [fields]", field.Path, field.Type, format)
	}
	return planField(field, format)
}
