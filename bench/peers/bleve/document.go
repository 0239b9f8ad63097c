package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"time"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/token/lowercase"
	"github.com/blevesearch/bleve/v2/analysis/tokenizer/unicode"
	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/geo"
	index "github.com/blevesearch/bleve_index_api"
)

const sourceField = "_source"

// property is a field of the mapping, as fields.go writes it.
type property struct {
	Name, Path, Type string
	Index            bool
	DocValues        bool `json:"doc_values"`
	IgnoreAbove      int  `json:"ignore_above"`
	Children, Multi  []property
}

// standard is the server's standard analyzer. bleve's own would drop stop words.
var standard = &analysis.DefaultAnalyzer{
	Tokenizer:    unicode.NewUnicodeTokenizer(),
	TokenFilters: []analysis.TokenFilter{lowercase.NewLowerCaseFilter()},
}

// newDocument makes the fields itself, which spares bleve the reflection of its mappings.
func newDocument(w write, properties []property) *document.Document {
	var object map[string]any
	check(json.Unmarshal(w.source, &object))
	doc := document.NewDocument(w.id)
	doc.AddField(document.NewTextFieldWithIndexingOptions(sourceField, nil, w.source, index.StoreField))
	addObject(doc, object, properties)
	return doc
}

func addObject(doc *document.Document, object map[string]any, properties []property) {
	for i := range properties {
		properties[i].add(doc, object[properties[i].Name])
	}
}

func (p *property) add(doc *document.Document, value any) {
	if values, ok := value.([]any); ok {
		for _, v := range values {
			p.add(doc, v)
		}
	} else if object, ok := value.(map[string]any); ok && p.Type == "object" {
		addObject(doc, object, p.Children)
	} else if value != nil {
		if f := p.field(value); f != nil {
			doc.AddField(f)
		}
		for i := range p.Multi {
			p.Multi[i].add(doc, value)
		}
	}
}

// field returns nil for a value that the mapping ignores.
func (p *property) field(value any) document.Field {
	options := index.SkipFreqNorm
	if p.Index {
		options |= index.IndexField
	}
	if p.DocValues {
		options |= index.DocValues
	}
	switch p.Type {
	case "text":
		return document.NewTextFieldCustom(p.Path, nil, []byte(text(value)), index.IndexField|index.IncludeTermVectors, standard)
	case "keyword", "boolean":
		if len(text(value)) > p.IgnoreAbove {
			return nil
		}
		return document.NewTextFieldWithIndexingOptions(p.Path, nil, []byte(text(value)), options)
	case "date":
		return must(document.NewDateTimeFieldWithIndexingOptions(p.Path, nil, instant(value), time.RFC3339, options))
	case "ip":
		return document.NewIPFieldWithIndexingOptions(p.Path, nil, net.ParseIP(text(value)), options)
	case "geo_point":
		lon, lat, _ := geo.ExtractGeoPoint(value)
		return document.NewGeoPointFieldWithIndexingOptions(p.Path, nil, lon, lat, options)
	}
	number, ok := value.(float64)
	if !ok {
		log.Fatalf("%s: %v is not a number", p.Path, value)
	}
	return document.NewNumericFieldWithIndexingOptions(p.Path, nil, number, options)
}

func text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return fmt.Sprint(value)
}

func instant(value any) time.Time {
	if millis, ok := value.(float64); ok {
		return time.UnixMilli(int64(millis))
	}
	if len(text(value)) == len(time.DateOnly) {
		return must(time.Parse(time.DateOnly, text(value)))
	}
	return must(time.Parse(time.RFC3339, text(value)))
}
