package mapping_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
)

func TestValuesOfRangesCountsAndSubfields(t *testing.T) {
	const stored = `"index":false,"doc_values":false,"store":true`
	for _, c := range []struct{ definition, value, want string }{
		{`"type":"integer_range",` + stored, `{"gt":1,"lte":"5"}`, "f#(1 : 5]"},
		{`"type":"long_range",` + stored, `{"lt":null}`, "f#[-9223372036854775808 : 9223372036854775807)"},
		{`"type":"float_range",` + stored, `{"gt":0.1}`, "f#(0.1 : Infinity]"},
		{`"type":"date_range",` + stored, `{"gte":"1970-01-01||+1s","lt":2000}`, "f#[1000 : 946684800000)"},
		{`"type":"ip_range",` + stored, `"10.1.2.3/15"`, "f#[10.0.0.0 : 10.1.255.255]"},
		{`"type":"integer_range"`, `{"gt":-1,"lt":2}`, `f=\x80\x00\x00\x00\x80\x00\x00\x01`},
		{`"type":"float_range"`, `{"gt":-0.0,"lte":1e-45}`, `f=\x80\x00\x00\x01\x80\x00\x00\x01`},
		{`"type":"integer_range"`, `{"gt":5,"lt":6}`, "starts after its end"},
		{`"type":"integer_range"`, `{"gt":2147483647}`, "out of range"},
		{`"type":"integer_range","ignore_malformed":true`, `{"gte":"x"}`, "_ignored:f"},
		{`"type":"integer_range","ignore_malformed":true`, `{"from":1}`, `"from" is unknown`},
		{`"type":"date_range"`, `{"gte":"now"}`, "relative to now"},
		{`"type":"token_count","analyzer":"stop"`, `"the fox and"`, "f=3"},
		{`"type":"token_count","analyzer":"stop","enable_position_increments":false`, `"the fox and"`, "f=1"},
		{`"type":"token_count","analyzer":"stop","null_value":7`, `null`, "f=7"},
		{`"type":"constant_keyword","value":"a"`, `"b"`, `the only value of this field is "a"`},
		{`"type":"alias","path":"_id"`, `1`, "an alias cannot be given a value"},
		{`"type":"text","index_prefixes":{"max_chars":3}`, `"Quick"`, "f._index_prefix:qui"},
		{`"type":"text","analyzer":"stop","index_phrases":true`, `"fox of old"`, "f._index_phrase:fox _"},
		{`"type":"search_as_you_type"`, `"a b c"`, "f._3gram:a b c"},
		{`"type":"search_as_you_type"`, `"a b c"`, "f._index_prefix:b c"},
	} {
		b := build(t, mustMapping(t, `{"properties":{"f":{`+c.definition+`}}}`), []string{`{"f":` + c.value + `}`})
		if got := fmt.Sprint(b.facts(t), b.errs); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s: got %s, want %s", c.definition, c.value, got, c.want)
		}
	}
}

func TestWrongDefinitionsOfAliasesAndSubfields(t *testing.T) {
	for definition, want := range map[string]string{
		`"type":"alias"`:                                                  `needs a "path"`,
		`"type":"alias","path":"f"`:                                       "is an alias itself",
		`"type":"alias","path":"in"`:                                      "must be a field",
		`"type":"alias","path":"in.n"`:                                    "same nested object",
		`"type":"constant_keyword","value":1`:                             "as a string",
		`"type":"token_count"`:                                            `"analyzer" must be given`,
		`"type":"long_range","copy_to":"g"`:                               `"copy_to" is unknown`,
		`"type":"match_only_text","norms":true`:                           `cannot have "norms"`,
		`"type":"match_only_text","index_prefixes":{}`:                    `"index_prefixes" is unknown`,
		`"type":"search_as_you_type","max_shingle_size":5`:                "from 2 to 4",
		`"type":"text","index_prefixes":{"max_chars":20}`:                 `"max_chars" <= 19`,
		`"type":"text","index_phrases":true,"index":false`:                "needs indexed positions",
		`"type":"search_as_you_type","fields":{"_2gram":{"type":"text"}}`: "own subfields",
	} {
		_, err := mapping.ParseConfig([]byte(`{"mappings":{"properties":{"in":{"type":"nested","properties":{"n":{"type":"long"}}},"f":{`+definition+`}}}}`), mapping.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", definition, err, want)
		}
	}
	_, err := mapping.ParseConfig([]byte(`{"mappings":{"properties":{"f":{"type":"match_only_text"}}}}`), mapping.Options{Dialect: mapping.Elasticsearch})
	if err == nil || !strings.Contains(err.Error(), "the type match_only_text is not supported for Elasticsearch") {
		t.Errorf("got %v", err)
	}
}

// A table's cell such as 007 would otherwise be stored as the number 7.
func TestATokenCountTakesText(t *testing.T) {
	config, err := mapping.ParseConfig([]byte(`{"mappings":{"properties":{"f":{"type":"token_count","analyzer":"standard"}}}}`), mapping.Options{})
	if err != nil || config.Mapping.Kind("f") != mapping.String || config.Mapping.Field("f").Kind != mapping.Number {
		t.Errorf("documents do not give it text, or searches no number: %v", err)
	}
}
