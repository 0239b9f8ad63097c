package mapping_test

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

// scenario is a config, and documents of which a server accepts some. Here the servers say which;
// the tests that run without one hold their own expectations.
type scenario struct {
	name, config string
	docs         []string
}

func lines(text string) []string {
	var out []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			out = append(out, line)
		}
	}
	return out
}

var oddValues = append(strings.Fields(`
	null true false [] {} {"a":1} [null] [[1],[2,[3]]] [1,"x",2] ["b","a","b"] [3,1,3]
	0 -0 0.0 -0.0 1 -1 1.0 1.5 -1.5 2.5 -2.5 1.235 0.1 1e2 1E-2 1e-50 1e39 1e309 1e-400 6e-8 2.98e-8 6.1e-5 2049 2051
	127 127.9 128 -128 -128.9 -129 32767 32767.9 32768 -32768.9 65504 65519.9 65520 16777217
	2147483647 2147483647.5 2147483648 -2147483648 -2147483648.5 -2147483649 9007199254740993 9007199254740993.0
	9223372036854775807 9223372036854775808 -9223372036854775808 -9223372036854775809 9223372036854775807.0 9.3e18
	18446744073709551615 18446744073709551616 -0.5 1420070400001 1420070400001.5
	"" "x" "1" "+1" "-1" "01" "-0" "1.5" "-1.5" "1." ".5" "." "1e2" "1e" "1d" "1.5F" "0x1p3" "0x10" "1_0" "1,5" "NaN" "Infinity" "inf"
	"127.9" "128" "32767.9" "2147483647.5" "9007199254740993" "9007199254740993.9" "9223372036854775807.9" "9223372036854775808"
	"-9223372036854775808.9" "18446744073709551615" "1e19" "1e-3" "true" "false" "TRUE" "T"
	"2015-01-01" "2015-01-01T12:10:30.123456789+02:00" "1969-12-31T23:59:59.9999Z" "2015/01/02" "2015-02-30"
	"2262-04-11T23:47:16.854775807Z" "2262-04-11T23:47:16.854775808Z"
	"1.2.3.4" "01.2.3.4" "1.2.3" "256.1.1.1" "::" "::1" "::ffff:1.2.3.4" "::1.2.3.4" "2001:DB8::1" "fe80::1%eth0" "fe80::1%" "1.2.3.4%x"
	"1:2:3:4:5:6:7::" "1:2:3:4:5:6:7:8:9" "1::2::3" "[::1]" "1.2.3.4/8"
	"YQ==" "YQ" "YR==" "YQ==Yg==" "YWJj\nYWJj" "YW\nJj" "-_-_" "+/+/" ["Yg==","YQ==","Yg==",""]
	"Éa" "abcd" "ab😀" "a😀" "a\ud83d\ude00" "\ud83d" "a\u0000b"
	[1.5,2.5] [1,2,3] [1,2,3,4] [1] [180,90] [-180,-90] [181,0] [10,100] [400,-200] [[1,2],[3,4]] ["1,2",{"lat":3,"lon":4},[5,6]]
	["1,2","bad!","3,4"] [[1,2],null] [1e-4,1e-10]
	"1,2" "1,2,3" "1,2,3,4" "1,2," "1," ",1" "1,,2" "91,0" "NaN,0" "1,2,x" "u4pruydqqvj" "u4pruydqqvjzz!" "U4" "zzzzzzzzzzzz"
	{"lat":1,"lon":2} {"lon":"2","lat":"1"} {"lat":1} {"lat":1,"lon":null} {"lat":1,"lon":2,"x":3} {"lat":true,"lon":2} {"geohash":"u4p"}
	{"type":"Point","coordinates":[1,2]} {"coordinates":[1,2,3],"type":"point"} {"type":"Line","coordinates":[1,2]} {"type":"Point"}`),
	`" "`, `" 1"`, `"1 "`, `" 1.5 "`, `"Two words"`, `["a b","","c"]`, `" 1 , 2 "`, `" YQ== "`,
	`"POINT (1 2)"`, `" point(1.5  -2 3) "`, `"POINT (1)"`, `"POINT (1,2)"`, `"POINT (200 2)"`)

// valueScenario gives every odd value to every type, with each of some parameters.
func valueScenario(name, settings string, dialect mapping.Dialect, parameters func(typ string) []string) scenario {
	types := strings.Fields("text keyword long integer short byte double float half_float date date_nanos boolean ip geo_point binary")
	if dialect == mapping.OpenSearch { // the test distribution of Elasticsearch lacks these
		types = append(types, "scaled_float", "unsigned_long")
	}
	s := scenario{name: name}
	var fields []string
	for _, typ := range types {
		for i, extra := range parameters(typ) {
			if typ == "scaled_float" {
				extra += `,"scaling_factor":100`
			}
			if typ == "keyword" && dialect == mapping.Elasticsearch {
				extra = strings.ReplaceAll(extra, "freqs", "docs")
			}
			field := fmt.Sprintf("%s%d", typ, i)
			fields = append(fields, fmt.Sprintf(`%q:{"type":%q%s}`, field, typ, extra))
			for j, v := range oddValues {
				if !isDisputed(dialect, typ, settings+extra, v) && (oracle.Full() || (j+len(fields))%4 == 0) {
					s.docs = append(s.docs, fmt.Sprintf(`{%q:%s}`, field, v))
				}
			}
		}
	}
	s.config = `{"settings":{` + settings + `},"mappings":{"properties":{` + strings.Join(fields, ",") + `}}}`
	return s
}

// isDisputed reports the odd values on which a product's versions differ, or that derail its parser.
func isDisputed(dialect mapping.Dialect, typ, parameters, v string) bool {
	if dialect == mapping.Elasticsearch && (v == `"\ud83d"` ||
		typ == "geo_point" && (v == `[1]` || v == `[1,"x",2]` || v == `[1,2,3,4]` || v == `"NaN,0"`)) {
		return true
	}
	if strings.Contains(v, ",{") && typ != "geo_point" {
		return true
	}
	if !strings.Contains(parameters, "ignore_malformed") {
		return false
	}
	number, _ := strconv.ParseFloat(v, 64)
	switch {
	case typ == "binary":
		return true
	case typ == "unsigned_long" && (strings.Contains(v, "-") || number >= 1<<64):
		return true
	}
	return strings.Contains(v, "{") && typ != "geo_point" && !strings.Contains(parameters, "mapping.ignore_malformed")
}

func variedParameters(typ string) []string {
	const stored, unlisted, lenient = `,"store":true`, `,"doc_values":false`, `,"ignore_malformed":true`
	switch typ {
	case "text":
		return []string{stored, `,"norms":false,"index_options":"freqs"`, `,"index":false` + stored, `,"position_increment_gap":3`}
	case "keyword":
		return []string{stored, unlisted + `,"ignore_above":3,"null_value":"N"`, unlisted + stored + `,"normalizer":"lowercase","norms":true,"index_options":"freqs"`}
	case "binary":
		return []string{"", stored, `,"doc_values":true`}
	case "boolean":
		return []string{stored, unlisted + `,"null_value":"true"`, unlisted + `,"index":false`}
	case "date", "date_nanos":
		return []string{stored, lenient + unlisted + `,"null_value":"2000/01/01","format":"yyyy/MM/dd||epoch_second"`}
	case "ip":
		return []string{stored, lenient + unlisted + `,"null_value":"::2"`}
	case "geo_point":
		return []string{stored, lenient + stored + `,"null_value":[7,8]`, unlisted + `,"ignore_z_value":false`}
	}
	return []string{stored, `,"coerce":false,"null_value":"7"`, lenient + unlisted + `,"null_value":7`}
}

func scenarios(dialect mapping.Dialect) []scenario {
	long := strings.Repeat("x", 32766)
	return []scenario{
		valueScenario("values", "", dialect, variedParameters),
		valueScenario("unindexed", "", dialect, func(typ string) []string {
			if typ == "binary" {
				return nil
			}
			return []string{`,"index":false`, `,"index":false,"doc_values":false,"store":true`}
		}),
		valueScenario("lenient", `"mapping.ignore_malformed":true,"mapping.coerce":false`, dialect, func(string) []string { return []string{`,"store":true`} }),
		{"structure", `{"settings":{"mapping.depth.limit":5,"mapping.nested_objects.limit":6},"mappings":{"dynamic":false,"properties":{
			"k":{"type":"keyword","copy_to":["all","o.n"],"fields":{"t":{"type":"text"},"n":{"type":"long","ignore_malformed":true,"null_value":4}}},
			"all":{"type":"text","copy_to":"never","fields":{"k":{"type":"keyword"}}},
			"never":{"type":"keyword"}, "lost":{"type":"keyword","copy_to":"un.mapped"},
			"o.n":{"type":"integer","ignore_malformed":true},
			"o":{"properties":{"p.q":{"type":"keyword","doc_values":false},"off":{"enabled":false}}},
			"strict":{"dynamic":"strict","properties":{"a":{"type":"long"},"in":{"properties":{"b":{"type":"long"}}}}},
			"n":{"type":"nested","properties":{"a":{"type":"text","copy_to":["all","n.b"]},"b":{"type":"keyword","store":true},
				"m":{"type":"nested","include_in_root":true,"properties":{"c":{"type":"long","copy_to":"n.b"}}}}},
			"up":{"type":"nested","include_in_parent":true,"include_in_root":true,"properties":{"t":{"type":"text","store":true},
				"m":{"type":"nested","include_in_parent":true,"include_in_root":true,"properties":{"c":{"type":"long","doc_values":false}}},
				"o":{"properties":{"m":{"type":"nested","include_in_parent":true,"include_in_root":true,"properties":{"c":{"type":"long"}}}}}}}}}}`,
			append(lines(`
			{}
			{"k":["1","b",null]}
			{"k":"1","k":"2"}
			{"x":{"y":1,"\u0079":2}}
			{"\u006b":"escaped key"}
			{"lost":"a","all":"d"}
			{"o":{"n":1,"p":{"q":"a"}},"o.p.q":"b","o.p":{"q":"c"}}
			{"o":[{"n":1},null,[{"n":2}]]}
			{"o":1}
			{"o":""}
			{"o":null}
			{"o":{"off":1}}
			{"o":{"off":{"":[{"..":1}]}}}
			{"o.off.a.b":1}
			{"k":{"t":"a"}}
			{"k.t":"a"}
			{"k.x":null}
			{"k.":"a"}
			{".k":"a"}
			{"o..n":1}
			{"o. .n":1}
			{"":1}
			{".":1}
			{"x.y.z":1,"y":[1,{"a":2}]}
			{"k":[[[[["deep"]]]]]}
			{"_id":"1"}
			{"_source":{}}
			{"_seq_no":1}
			{"_ignored":"a"}
			{"_type":"a","o":{"_id":1}}
			{"strict":{"a":1,"in":{"b":2}}}
			{"strict":{"x":1}}
			{"strict":{"x":null}}
			{"strict":{"x":[]}}
			{"strict":{"x":{}}}
			{"strict":{"x.y":null}}
			{"strict":{"in.b":null}}
			{"strict":{"in":{"x":1}}}
			{"strict":{"in":{"x":null}}}
			{"strict.x":1}
			{"strict.x":null}
			{"n":[{"a":"one two","m":[{"c":1},{"c":2}],"b":"z"},{},null,{"a":["three"]}],"all":"last"}
			{"n":{"m":{"c":3}}}
			{"n":[{},{},{},{},{},{}]}
			{"n":[{},{},{},{},{},{},{}]}
			{"n":"x"}
			{"n.a":"dotted"}
			{"n":{"m.c":4}}
			{"up":[{"t":"a b","m":[{"c":1},{"c":2}]},{"t":"c","o":{"m":{"c":5}}}]}`),
				`{"never":"`+long+`"}`, `{"never":"`+long+`y"}`)},
		{"sourceless", `{"mappings":{"_source":{"enabled":false},"_meta":{"a":[1]},"properties":{"a":{"type":"keyword"}}}}`, []string{`{"a":"b"}`}},
		{"disabled", `{"mappings":{"enabled":false}}`, []string{`{"a":"b","":{"_seq_no":1}}`}},
		{"dynamic", ``, lines(`
			{"s":"text","i":1,"f":1.5,"b":true,"d":"2015-01-01T00:00:00Z","slash":"2015/01/02","year":"2015","e":"","x":"1e5"}
			{"none":null,"empty":[],"object":{},"dotted.a.b":[[1]],"list":[null,{"a":"b"}],"via.empty":[],"via2.null":null}
			{"mixed":[1,{"a":1}]}
			{"huge":1e999}
			{"o":{" ":1}}
			{"a.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p.q.r.s.t":1}
			{"z.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p.q.r.s.t.u":1}`)},
		{"detection", `{"mappings":{"numeric_detection":true,"dynamic_date_formats":["dd.MM.yyyy","yyyyMMdd","MM/yyyy"]}}`, lines(`
			{"i":"12","plus":"+3","f":"1.5","d":"01.02.2015","digits":"20150102","m":"03/2015","iso":"2015-01-01"}`)},
		{"templates", `{"mappings":{"dynamic_templates":[
			{"geo":{"match":"*_at","unmatch":"created*","mapping":{"type":"geo_point"}}},
			{"kids":{"match":"kids","match_mapping_type":"object","mapping":{"type":"nested","properties":{"age":{"type":"byte"}}}}},
			{"shut":{"match":"shut","mapping":{"type":"object","dynamic":"strict"}}},
			{"off":{"match":"raw*","mapping":{"type":"object","enabled":false}}},
			{"names":{"path_match":"name.*","path_unmatch":"*.middle","mapping":{"type":"text","copy_to":"full.name"}}},
			{"regex":{"match_pattern":"regex","match":"n_\\d+","mapping":{"type":"short"}}},
			{"analysed":{"match":"whitespace","mapping":{"type":"text","analyzer":"{name}"}}},
			{"dates":{"match_mapping_type":"date","mapping":{"type":"date_nanos"}}},
			{"rest":{"match":"*","match_mapping_type":"long","mapping":{"type":"{dynamic_type}","doc_values":false}}},
			{"stored":{"match":"kept*","mapping":{"store":true}}}]}}`, lines(`
			{"a_at":[1,2],"b_at":"1,2","c_at":{"lat":1,"lon":2},"created_at":"2015/01/02"}
			{"a_at":"3,4","b_at":[[1,2],[3,4]]}
			{"bad_at":"nowhere!"}
			{"kids":[{"age":3,"toy":"ball"},{"age":4}]}
			{"kids":{"age":300}}
			{"shut":{"a":1}}
			{"raw1":{"a":1},"raw2":5}
			{"name":{"first":"Ada","middle":"B","last":"Lovelace"}}
			{"n_1":5,"n_1x":6,"whitespace":"A-b c"}
			{"n_2":70000}
			{"old":"1960-01-01"}
			{"kept":"s","kept_f":1.5,"kept_o":{"a":true}}`)},
	}
}
