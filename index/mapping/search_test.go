package mapping_test

import (
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
)

func ExampleMapping_Field() {
	config, err := mapping.ParseConfig([]byte(`{"mappings": {"properties": {"price": {"type": "scaled_float", "scaling_factor": 100}}}}`), mapping.Options{})
	if err != nil {
		log.Fatal(err)
	}
	price := config.Mapping.Field("price")
	column, err := price.Column("2.499")
	fmt.Println(price.Type, column, price.Value(column), err)
	// Output: scaled_float 250 2.5 <nil>
}

func TestFieldsDescribeTheMapping(t *testing.T) {
	config, err := mapping.ParseConfig([]byte(`{
		"settings": {"max_result_window": 7, "similarity": {"usual": {"type": "BM25", "k1": 1.2}, "flat": {"type": "BM25", "b": 0}}},
		"mappings": {"properties": {"all": {"type": "text", "similarity": "flat"}, "n": {"type": "nested", "properties": {
			"t": {"type": "text", "copy_to": "all", "similarity": "usual", "search_analyzer": "simple", "fields": {"k": {"type": "keyword"}}}}}}}}`), mapping.Options{})
	if err != nil {
		t.Fatal(err)
	}
	m := config.Mapping
	all, text, keyword := m.Field("all"), m.Field("n.t"), m.Field("n.t.k")
	if !slices.Equal(m.Fields("n.*"), []*mapping.Field{text, keyword}) || keyword.Parent != "n.t" || keyword.Scope != "n" ||
		!slices.Equal(all.CopiedFrom, []string{"n.t"}) || all.Similarity.Name != "flat" || text.Similarity != nil ||
		text.SearchAnalyzer == text.Analyzer || text.QuoteAnalyzer != text.SearchAnalyzer || m.SearchSettings().MaxRescoreWindow != 7 {
		t.Errorf("got %+v, %+v and %+v", all, text, keyword)
	}
}

func TestColumnsGiveTheirValuesBack(t *testing.T) {
	for typ, values := range map[string][]json.Number{
		"long": {"-9223372036854775808", "9007199254740993"}, "unsigned_long": {"0", "18446744073709551615"},
		"double": {"-0.1", "1e+300"}, "float": {"-2.5", "0.125"}, "half_float": {"-65504", "5.960464477539063e-08", "1.5"},
	} {
		config, err := mapping.ParseConfig([]byte(`{"mappings": {"properties": {"f": {"type": "`+typ+`"}}}}`), mapping.Options{})
		if err != nil {
			t.Fatal(err)
		}
		f := config.Mapping.Field("f")
		for _, value := range values {
			if column, err := f.Column(value); err != nil || fmt.Sprint(f.Value(column)) != string(value) {
				t.Errorf("the %s %s comes back as %v, %v", typ, value, f.Value(column), err)
			}
		}
	}
}
