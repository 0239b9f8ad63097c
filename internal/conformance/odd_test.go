//go:build servers

package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/snapshot"
)

// oddValues is JSON at and beyond the edge of what some type of field takes.
var oddValues = append(strings.Fields(`
	null true false "true" "false" "TRUE" "" "\u0020" "null" "x" [] [[]] [null] {} [{}] {"a":1} [1,"x",2] ["",""]
	0 -0 -0.0 1 -1 1.0 1.5 -1.5 0.5 2.5 1e2 1E+2 1e-2 1.10 100000000000000000000 1e400 1e-400 0.1234567890123456789
	"0" "-0" "1" "+1" "01" "1." ".5" "1.5" "1e2" "\u00201" "1\u0020" "0x10" "1f" "1d" "1_000" "1,5" "١٢" "NaN" "Infinity" "-Infinity"
	127 128 -128 -129 127.9 "128" 32767 32768 -32769 2147483647 2147483648 -2147483649 2147483647.5
	9007199254740993 9223372036854775807 9223372036854775808 -9223372036854775808 -9223372036854775809
	"9223372036854775807" "9223372036854775807.5" 9.223372036854775807e18 18446744073709551615 18446744073709551616
	65504 65519 65520 2049 2051 5.96e-8 2.98e-8 3.4028235e38 3.4028236e38 1.4e-45 16777217 1.00000005960464477539062500001 4.9e-324
	"2020" "2020-02" "2020-02-29" "2021-02-29" "2020-2-9" "2020-02-29T24:00:00" "2020-02-29T23:59:60Z" "2020-02-29T01"
	"2020-02-29T01:02:03.123456789+05:30" "2020-02-29T01:02:03,5Z" "2020-02-29T01:02:03.1234567891Z" "2020-02-29\u002001:02:03"
	"1969-12-31T23:59:59.999Z" "0000-01-01" "-0001-01-01" "9999-12-31" "2262-04-11T23:47:16.854775807Z" "2262-04-12" "now"
	1582934400000 1582934400000.5 "1582934400000.123456" -1582934400000
	"1.2.3.4" "1.2.3" "01.2.3.4" "256.1.1.1" "1.2.3.4/8" "::" "::1" "::ffff:1.2.3.4" "::FFFF:102:304" "fe80::1%eth0" "1::2::3" "[::1]"
	"90,180" "-90,-180" "91,0" "0,181" "1,2,3" "1,2,3,4" "1,x" [1,2] [1,2,3] [1] [200,100] ["1","2"] [[1,2],[3,4]] "u4pruydqqvj" "u4pruydqqvjxx"
	{"lat":1,"lon":2} {"lat":1} {"lat":"x","lon":2} {"lat":1,"lon":2,"z":3} {"lat":-100,"lon":400} {"geohash":"u4pr"} "POINT(1\u00202)"
	"QQ==" "QQ" "QQ=" "QUJD\nQUJD" "-_-_" ["QUJD","QQ==","QUJD"]
	"\u0000" "a\u0000b" "\ud83d\ude00" "\ud83d" "a\ude00b" "\uffff" "\/\b\f\r"`),
	`"`+strings.Repeat("k", 32766)+`"`, `"`+strings.Repeat("é", 16384)+`"`)

// Every odd value goes to every type, alone in its document.
func TestOddValues(t *testing.T) {
	t.Parallel()
	for _, variant := range []string{"plain", "ignore_malformed", "coerce"} {
		t.Run(variant, func(t *testing.T) {
			run(t, func(t trial) {
				properties := object{}
				var docs []document
				for _, kind := range append(t.leafTypes(), "object", "nested") {
					m := object{"type": kind}
					number := slices.Contains(numberTypes, kind)
					switch {
					case variant == "coerce" && number:
						m["coerce"] = false
					case variant == "ignore_malformed" && (number || slices.Contains([]string{"date", "date_nanos", "ip", "geo_point"}, kind)):
						m["ignore_malformed"] = true
					case variant != "plain":
						continue
					}
					switch kind {
					case "object", "nested":
						m["dynamic"] = false
					case "scaled_float":
						m["scaling_factor"] = 100
						fallthrough
					default:
						m["store"] = true
					}
					properties[kind] = m
					for _, value := range oddValues {
						docs = append(docs, newDocument(someID(len(docs)), fmt.Sprintf(`{%q:%s,"after":1}`, kind, value)))
					}
				}
				t.checkOdd(docs, snapshot.Options{Config: []byte(encode(object{"mappings": object{"properties": properties}}))})
			})
		})
	}
}

func TestOddDocuments(t *testing.T) {
	run(t, func(t trial) {
		var docs []document
		for _, source := range []string{
			`{}`, ` { "k" : "spaced" } `, `{"\u006b":"escaped key"}`, `{"k":"a","k":"b"}`, `{"off":{"x":1,"x":2}}`,
			`[]`, `"text"`, `{"k":"a"`, `{"k":"a"}}`, `{"k":"a"} {"k":"b"}`, `{"k":"a",}`, `{'k':'a'}`, `{k:"a"}`,
			`{"i":01}`, `{"i":+1}`, `{"i":1.}`, `{"i":NaN}`, `{"k":"\x"}`, "{\"k\":\"a\tb\"}", "{\"k\":\"\xff\"}",
			`{"":1}`, `{" ":1}`, `{".":1}`, `{"a..b":1}`, `{".a":1}`, `{"o":{"":1}}`, `{"off":{"":1,"a..b":2}}`,
			`{"o.k":"a","o":{"k":"b"}}`, `{"o":[{"k":"a"},[{"k":"b"}],null]}`, `{"k.sub":"a"}`, `{"k":{"sub":"a"}}`, `{"o":"a"}`,
			`{"n.k":"a","n.i":1}`, `{"n":[{},{"k":"a"}]}`, `{"n":[{},{},{},{}]}`, `{"n":{"n":[{"k":"a"},{"k":"b"}]}}`, `{"n.n.k":"a"}`,
			`{"n.off.x":1}`, `{"n.off":1}`, `{"n":[{"b":["QQ==","Qg=="]},{}]}`, `{"n":[{"b":"QQ=="},{"b":"Qg=="}]}`,
			`{"off":1}`, `{"off":[1,{"a":[]}]}`, `{"off.x":1}`, `{"strict":{"x":1}}`, `{"strict":{"x":null}}`, `{"strict":{"x":[]}}`, `{"strict.x.y":1}`,
			`{"_source":1}`, `{"_seq_no":1}`, `{"_field_names":"a"}`, `{"_ignored":"a"}`, `{"_nested_path":"n"}`, `{"o":{"_id":"a"}}`, `{"_own":1}`,
			`{"copied":"to a new field"}`, `{"empty":{}}`, `{"nothing":[]}`, `{"none":null}`,
			`{"d1":{"d2":{"d3":1}}}`, `{"e1":{"e2":{"e3":{"e4":{"e5":1}}}}}`, `{"f1.f2.f3.f4.f5":1}`,
		} {
			docs = append(docs, newDocument(someID(len(docs)), source))
		}
		for _, id := range []string{strings.Repeat("i", 512), strings.Repeat("é", 256), " ", "\x00", "AA", "AB", "_w", "-1", "1.0", "00"} {
			docs = append(docs, newDocument(id, `{"k":"odd id"}`))
		}
		t.checkOdd(docs, snapshot.Options{Config: []byte(`{
			"settings":{"mapping.depth.limit":4,"mapping.nested_objects.limit":3},
			"mappings":{"properties":{
				"k":{"type":"keyword","fields":{"sub":{"type":"text"}}},"i":{"type":"integer"},
				"copied":{"type":"keyword","copy_to":["made.up","k"]},
				"o":{"properties":{"k":{"type":"keyword","doc_values":false}}},
				"n":{"type":"nested","include_in_parent":true,"properties":{
					"n":{"type":"nested"},"off":{"enabled":false},"b":{"type":"binary","doc_values":true}}},
				"off":{"enabled":false},"strict":{"type":"object","dynamic":"strict"}}}}`)})
	})
}

// An object and a multi-field count as fields.
func TestFieldLimit(t *testing.T) {
	run(t, func(t trial) {
		opts := snapshot.Options{Config: []byte(`{"settings":{"mapping.total_fields.limit":4}}`)}
		docs := []document{newDocument("1", `{"o":{"words":"a b"}}`), newDocument("2", `{"fourth":4}`), newDocument("3", `{"fifth":5}`)}
		t.check(docs[:2], opts)
		if refusals := t.load(t.create(opts.Config), docs); refusals[1] != "" || refusals[2] == "" {
			t.Errorf("the server's limit is elsewhere: %q", refusals)
		}
		if _, err := t.tryBuild(docs, opts); !strings.Contains(fmt.Sprint(err), `"fifth"`) {
			t.Errorf("a build of one field too many gave %v", err)
		}
	})
}
