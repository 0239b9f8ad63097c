//go:build servers

package searches

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/shardsmith/shardsmith/internal/searchtest"
)

func init() {
	ownCorpora["stored"] = storedCorpus
	shapes["stored"] = shapes["nested"]
}

// storedFields has the mappings and the spellings of values that matter to what a hit returns.
var storedFields = []struct{ name, mapping, values string }{
	{"text", `"type":"text","store":true,"fielddata":true,"copy_to":"all"`, `"the quick fox";"the \"lazy\" dog\n";"Ünï \u00e9 😀";12.50;true`},
	{"all", `"type":"text"`, `"the end"`},
	{"key", `"type":"keyword","store":true,"null_value":"none","ignore_above":6,"fields":{"low":{"type":"keyword","normalizer":"lowercase"}}`, `"One";"two";"far too long";7;null;""`},
	{"unindexed", `"type":"keyword","index":false`, `"a";"b";"c"`},
	{"long", `"type":"long","store":true,"null_value":-1`, `9007199254740993;-9223372036854775807;"12";3.7;null;""`},
	{"short", `"type":"short","store":true,"ignore_malformed":true`, `1;2;-300;"bad"`},
	{"huge", `"type":"unsigned_long","store":true`, `0;5;18446744073709551614;9223372036854775808`},
	{"float", `"type":"float","store":true`, `1.1;-0.0;0;1e20;"2.5"`},
	{"half", `"type":"half_float","store":true`, `1.1;-7.77;1000.3`},
	{"double", `"type":"double","store":true,"index":false`, `1.10;-0.0;1e-7;3`},
	{"scaled", `"type":"scaled_float","scaling_factor":10,"store":true`, `1.15;-0.3;7`},
	{"date", `"type":"date","store":true,"format":"yyyy-MM-dd||epoch_millis"`, `"2020-02-29";1600000000123;"1999-12-31"`},
	{"nanos", `"type":"date_nanos","store":true`, `"2020-02-29T01:02:03.123456789Z";"2021-01-01";1600000000123`},
	{"flag", `"type":"boolean","store":true`, `true;false;"true";""`},
	{"ip", `"type":"ip","store":true`, `"10.0.0.1";"2001:DB8:0::1";"::ffff:1.2.3.4"`},
	{"point", `"type":"geo_point","store":true`, `{"lat":1.5,"lon":2.25};[-70.1,40];"3.5,-4";"POINT (5 6)"`},
	{"blob", `"type":"binary","store":true,"doc_values":true`, `"YQ==";"YWJj";"/w8="`},
	{"box", `"properties":{"in":{"properties":{"n":{"type":"integer"},"k":{"type":"keyword"}}},"k":{"type":"keyword"}}`,
		`{};{"in":{}};{"in":{"n":1,"k":"x"},"k":"y"};{"in.n":2,"k":[]};{"in":[{"n":[3,[4],5]},{},{"k":null}]}`},
	{"part", `"type":"nested","properties":{"note":{"type":"text","store":true},"n":{"type":"integer","store":true},` +
		`"box":{"properties":{"bit":{"type":"nested","properties":{"k":{"type":"keyword"},"n":{"type":"long"}}}}}}`,
		`{};{"note":"the first part","n":[4,1]};{"note":"the other","box":{"bit":[{"k":"a","n":1},{"k":"b","n":2}]}};{"n":2,"box":{"bit":{"k":"c"}}}`},
}

func storedCorpus() searchtest.Corpus {
	random := rand.New(rand.NewPCG(1, 1))
	var properties, docs []string
	for _, f := range storedFields {
		properties = append(properties, fmt.Sprintf("%q:{%s}", f.name, f.mapping))
	}
	for range 150 {
		var members []string
		for _, f := range storedFields {
			values := strings.Split(f.values, ";")
			value := func() string { return values[random.IntN(len(values))] }
			switch random.IntN(4) {
			case 0:
				members = append(members, fmt.Sprintf("%q: [%s, %s,%s]", f.name, value(), value(), value()))
			case 1, 2:
				members = append(members, fmt.Sprintf("%q: %s", f.name, value()))
			}
		}
		docs = append(docs, "{"+strings.Join(members, ", ")+"}")
	}
	return searchtest.Of(`{"mappings":{"properties":{`+strings.Join(properties, ",")+`}}}`, docs...)
}
