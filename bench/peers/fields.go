package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// field is a property of a mapping, in the form that the Lucene and tantivy peers read.
type field struct {
	Name        string  `json:"name"`
	Path        string  `json:"path"`
	Type        string  `json:"type"`
	Analyzer    string  `json:"analyzer"`
	Format      string  `json:"format"`
	Index       bool    `json:"index"`
	DocValues   bool    `json:"doc_values"`
	IgnoreAbove int     `json:"ignore_above"`
	Children    []field `json:"children"`
	Multi       []field `json:"multi"`
}

// properties are those of a mapping, by name.
type properties map[string]json.RawMessage

// peerParameters lists the types that the library peers index, each with the parameters they honour.
var peerParameters = map[string][]string{
	"object": {"properties", "dynamic"}, "nested": {"properties", "dynamic"},
	"text": {"fields", "analyzer"}, "keyword": {"fields", "index", "doc_values", "ignore_above"}, "date": {"fields", "format"},
	"long": {"fields"}, "integer": {"fields"}, "short": {"fields"}, "byte": {"fields"}, "double": {"fields"}, "float": {"fields"},
	"boolean": {"fields"}, "ip": {"fields"}, "geo_point": nil,
}

var peerAnalyzers = []string{"standard", "english", "simple", "stop", "whitespace", "keyword"}

// peerFields reads a create-index body. The error matches [errors.ErrUnsupported] if it asks for
// work that the library peers would not do.
func peerFields(config []byte) ([]field, error) {
	var body struct {
		Mappings struct{ Properties properties }
	}
	if err := json.Unmarshal(config, &body); err != nil {
		return nil, err
	}
	return body.Mappings.Properties.fields("")
}

func (p properties) fields(prefix string) ([]field, error) {
	fields := []field{}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		f, err := readField(name, prefix+name, p[name])
		if err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func readField(name, path string, definition []byte) (f field, err error) {
	f = field{
		Name: name, Path: path, Type: "object", Analyzer: "standard", Format: "strict_date_optional_time||epoch_millis",
		Index: true, DocValues: true, IgnoreAbove: math.MaxInt32,
	}
	var parameters properties
	var inner struct{ Properties, Fields properties }
	if err := cmp.Or(json.Unmarshal(definition, &f), json.Unmarshal(definition, &inner), json.Unmarshal(definition, &parameters)); err != nil {
		return f, fmt.Errorf("%s: %w", path, err)
	}
	unsupported := func(what string) error { return fmt.Errorf("%s: %s: %w", path, what, errors.ErrUnsupported) }
	allowed, ok := peerParameters[f.Type]
	switch {
	case !ok:
		return f, unsupported("type " + f.Type)
	case !slices.Contains(peerAnalyzers, f.Analyzer):
		return f, unsupported("analyzer " + f.Analyzer)
	case !f.Index && !f.DocValues:
		return f, unsupported("neither index nor doc_values")
	}
	for parameter := range parameters {
		if parameter != "type" && !slices.Contains(allowed, parameter) {
			return f, unsupported("parameter " + parameter)
		}
	}
	if f.Children, err = inner.Properties.fields(path + "."); err == nil {
		f.Multi, err = inner.Fields.fields(path + ".")
	}
	return f, err
}
