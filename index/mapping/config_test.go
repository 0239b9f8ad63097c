package mapping_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/index/mapping"
)

func field(definition string) string { return `{"mappings":{"properties":{"f":` + definition + `}}}` }
func setting(members string) string  { return `{"settings":{` + members + `}}` }
func template(body string) string    { return `{"mappings":{"dynamic_templates":[{"t":` + body + `}]}}` }

// invalidConfigs are refused by the servers too. Each has a part of our message.
func sortedBy(definition string) string {
	return `{"settings":{"sort.field":"f"},` + field(definition)[1:]
}

var invalidConfigs = map[string]string{
	`{"mapings":{}}`:                                                      `"mapings" is unknown`,
	"{\n\"mappings\":{},\"mappings\":{}}":                                 `line 2: invalid JSON at byte 17: duplicate key`,
	`{"aliases":{"a b":{}}}`:                                              `alias name "a b"`,
	`{"aliases":{"a":{"routing":"1,2"}}}`:                                 `single value`,
	`{"mappings":{"properties":{"_id":{"type":"keyword"}}}}`:              `metadata field`,
	`{"mappings":{"dynamic":"runtime"}}`:                                  `"runtime" is not supported`,
	`{"mappings":{"dynamic_date_formats":["epoch_millis"]}}`:              `cannot be detected`,
	`{"mappings":{"properties":{"a":{"type":"ip"},"a.b":{"type":"ip"}}}}`: `field "a.b": is defined twice, or lies within`,
	setting(`"number_of_shard":1`):                                        `setting "index.number_of_shard": is unknown`,
	setting(`"number_of_shards":0`):                                       `must be an integer from 1`,
	setting(`"number_of_shards":3,"number_of_routing_shards":4`):          `settings: `,
	setting(`"refresh_interval":5`):                                       `a time such as 30s`,
	setting(`"auto_expand_replicas":"2-1"`):                               `a range`,
	setting(`"similarity.s.type":"BM25","similarity.s.b":2`):              `"b" must be from 0 to 1`,
	field(`{}`):                                                                                     `"type" is missing`,
	field(`{"type":"string"}`):                                                                      `the type "string" is unknown`,
	field(`{"type":"long","ignore_above":1}`):                                                       `"ignore_above" is unknown or not supported for the type long`,
	field(`{"type":"long","index":"no"}`):                                                           `must be true or false`,
	field(`{"type":"byte","null_value":300}`):                                                       `null_value 300: is out of range`,
	field(`{"type":"long","null_value":1.5}`):                                                       `has a fraction`,
	field(`{"type":"geo_point","null_value":"100,0"}`):                                              `latitude`,
	field(`{"type":"scaled_float"}`):                                                                `scaling_factor`,
	field(`{"type":"date","format":"nonsense"}`):                                                    `nonsense`,
	field(`{"type":"text","search_analyzer":"nope"}`):                                               `nope`,
	setting(`"sort.order":"asc"`):                                                                   `has 1 values, and index.sort.field has 0`,
	setting(`"sort.field":"f","sort.mode":"avg"`):                                                   `must be min or max`,
	setting(`"similarity.s.type":"DFI"`):                                                            `"independence_measure" is missing`,
	sortedBy(`{"type":"half_float"}`):                                                               `cannot be sorted by the type half_float`,
	sortedBy(`{"type":"long","doc_values":false}`):                                                  `docvalues not found`,
	field(`{"type":"text","similarity":"nope"}`):                                                    `nope`,
	field(`{"type":"keyword","normalizer":"nope"}`):                                                 `nope`,
	field(`{"type":"keyword","index_options":"positions"}`):                                         `"positions" is not supported`,
	field(`{"type":"keyword","meta":{"a":1}}`):                                                      `"meta"`,
	field(`{"type":"text","index_options":"docs","position_increment_gap":1}`):                      `needs indexed positions`,
	field(`{"type":"text","fields":{"k":{"type":"keyword","copy_to":"x"}}}`):                        `multi-field`,
	field(`{"type":"text","copy_to":"f.k","fields":{"k":{"type":"keyword"}}}`):                      `multi-field`,
	field(`{"properties":{"a":{"type":"text","copy_to":"f"}}}`):                                     `the target is an object`,
	field(`{"properties":{"a":{"type":"text","copy_to":"f.n.b"},"n":{"type":"nested"}}}`):           `nested object "f.n"`,
	template(`{"match":"*"}`):                                                                       `"mapping" is missing`,
	`{"settings":{"mapping.total_fields.limit":1},"mappings":{"properties":{"a.b":{"type":"ip"}}}}`: `more than 1 fields`,
	`{"settings":{"mapping.depth.limit":1},"mappings":{"properties":{"a.b":{"type":"ip"}}}}`:        `more than 1 deep`,
}

var unsupportedConfigs = map[string]string{
	setting(`"sort.field":"f"`):                                                     `unknown index sort field:[f]`,
	setting(`"default_pipeline":"p"`):                                               `no ingest pipeline`,
	setting(`"codec":"zstd"`):                                                       `"zstd"`,
	setting(`"index":{"priority":1},"priority":2`):                                  `given twice`,
	setting(`"number_of_shards":3,"routing_partition_size":2`):                      `"_routing"`,
	field(`{"type":"completion"}`):                                                  `"completion"`,
	field(`{"type":"keyword","index_options":"offsets"}`):                           `"offsets"`,
	field(`{"type":"text","term_vector":"yes"}`):                                    `"term_vector"`,
	field(`{"type":"geo_point","fields":{}}`):                                       `"fields"`,
	`{"mappings":{"_source":{"mode":"synthetic"}}}`:                                 `"mode"`,
	template(`{"match":"*","mapping":{"type":"completion"}}`):                       `dynamic template "t": the type "completion"`,
	template(`{"match":"*","mapping":{"term_vector":"yes"}}`):                       `"term_vector"`,
	template(`{"match":"a(?=b","match_pattern":"regex","mapping":{"type":"long"}}`): `regular expression`,
	template(`{"match":"\\X","match_pattern":"regex","mapping":{"type":"long"}}`):   `regular expression`,
}

// fullConfig has the parameters that pass through, and several spellings.
const fullConfig = `{
	"settings":{"index":{"number_of_shards":4,"routing_partition_size":2,"uuid":"x","version":{"created":"1"}},
		"index.codec":"best_compression","refresh_interval":-1,"query":{"default_field":["t"]},"priority":null,
		"similarity":{"flat":{"type":"BM25","b":0}},
		"analysis":{"analyzer":{"mine":{"tokenizer":"standard","filter":["lowercase"]}}}},
	"mappings":{"_routing":{"required":true},"_meta":{"n":12345678901234567890},"properties":{
		"t":{"type":"text","analyzer":"mine","search_analyzer":"simple","similarity":"flat","fielddata":true,"term_vector":"no",
			"fielddata_frequency_filter":{"min":0.1},"eager_global_ordinals":true,"meta":{"unit":"words"}},
		"o.d":{"type":"date","format":"dd.MM.yyyy"},"o":{"dynamic":"false","properties":{"k":{"type":"keyword","split_queries_on_whitespace":true}}}}},
	"aliases":{"plain":{},"mine":{"filter":{"term":{"o.k":"a"}},"routing":7,"is_write_index":"true"}}}`

func TestRefusals(t *testing.T) {
	for _, configs := range []map[string]string{invalidConfigs, unsupportedConfigs} {
		for config, want := range configs {
			if _, err := mapping.ParseConfig([]byte(config), mapping.Options{}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", config, err, want)
			}
		}
	}
}

func TestAllProblemsAreListed(t *testing.T) {
	_, err := mapping.ParseConfig([]byte(`{"extra":1,"aliases":{"_a":{}},
		"settings":{"codec":"a","analysis":{"tokenizer":{"k":{"type":"nope"}}}},
		"mappings":{"properties":{"a":{"type":"join"},"b":{"type":"text","term_vector":"yes","boost":2}}}}`), mapping.Options{})
	if joined, ok := err.(interface{ Unwrap() []error }); !ok || len(joined.Unwrap()) != 7 {
		t.Errorf("want 7 problems, got:\n%v", err)
	}
}

func TestConfig(t *testing.T) {
	config, err := mapping.ParseConfig([]byte(`{"pasted":`+fullConfig+`}`), mapping.Options{Shards: 6, Keywords: []string{"t", "o.kind"}})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]any{
		"index.number_of_shards": "6", "index.number_of_replicas": "1", "index.routing_partition_size": "2", "index.number_of_routing_shards": "6",
		"index.codec": "best_compression", "index.refresh_interval": "-1", "index.query.default_field": []string{"t"},
		"index.similarity.flat.type": "BM25", "index.similarity.flat.b": "0",
		"index.analysis.analyzer.mine.tokenizer": "standard", "index.analysis.analyzer.mine.filter": []string{"lowercase"},
	}
	if diff := cmp.Diff(want, config.Settings); diff != "" {
		t.Error(diff)
	}
	m := config.Mapping
	got := fmt.Sprintln(config.BestCompression, config.Routing.Shards(), m.HasNested(), m.Kind("o.kind") == mapping.String, m.Kind("o") == mapping.Other,
		m.AcceptsDate("o.d", []byte("31.01.2015")), m.AcceptsDate("o.d", []byte("2015-01-31")), toJSON(t, config.Aliases["mine"]))
	if want := `true 6 false true true true false {"filter":{"term":{"o.k":"a"}},"index_routing":"7","search_routing":"7","is_write_index":true}` + "\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if text := toJSON(t, m); !strings.Contains(text, "12345678901234567890") || !strings.Contains(text, `"type":"text"`) {
		t.Errorf("the mapping is %s", text)
	}
}

// FuzzParseConfig checks that an accepted config survives being written and read again.
func FuzzParseConfig(f *testing.F) {
	f.Add(fullConfig)
	for _, c := range scenarios(mapping.OpenSearch) {
		f.Add(c.config)
	}
	for config := range invalidConfigs {
		f.Add(config)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if config, err := mapping.ParseConfig([]byte(body), mapping.Options{}); err == nil {
			text := toJSON(t, config)
			if again := toJSON(t, mustConfig(t, text, mapping.OpenSearch)); again != text {
				t.Errorf("%s became %s", text, again)
			}
		}
	})
}

func TestAliases(t *testing.T) {
	for body, want := range map[string]string{
		`{}`:                                         `{}`,
		`{"filter":{},"routing":null}`:               `{}`,
		`{"routing":1,"index_routing":"2"}`:          `{"index_routing":"2","search_routing":"1"}`,
		`{"is_write_index":"false"}`:                 `{"is_write_index":false}`,
		`{"filter":{"term":{"n":9007199254740993}}}`: `{"filter":{"term":{"n":9007199254740993}}}`,
		`{"is_hidden":1}`:                            "is_hidden",
		`{"routing":[1]}`:                            "routing",
		`{"filter":"x"}`:                             "filter",
		`{"size":1}`:                                 "size",
	} {
		config, err := mapping.ParseConfig([]byte(`{"aliases":{"X":`+body+`}}`), mapping.Options{})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && toJSON(t, config.Aliases["X"]) != want {
			t.Errorf("%s: got %v, %v; want %s", body, config, err, want)
		}
	}
}

func TestDynamicTemplatesAreLimited(t *testing.T) {
	for count, refused := range map[int]bool{10_000: false, 10_001: true} {
		list := strings.Repeat(`,{"t":{"match":"a","mapping":{}}}`, count)[1:]
		_, err := mapping.ParseConfig([]byte(`{"mappings":{"dynamic_templates":[`+list+`]}}`), mapping.Options{})
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "more than 10000") {
			t.Errorf("%d: %v", count, err)
		}
	}
}
