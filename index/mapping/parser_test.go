package mapping_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
)

// expect checks the facts of one document, with | between nested ones, or if want starts with !
// a part of its error.
func expect(t *testing.T, m *mapping.Mapping, doc, want string) {
	t.Helper()
	b := build(t, m, []string{doc})
	if part, ok := strings.CutPrefix(want, "!"); ok {
		if !strings.Contains(fmt.Sprint(b.errs[0]), part) {
			t.Errorf("%.100s: got error %v, want %s", doc, b.errs[0], part)
		}
	} else if got := strings.Join(b.facts(t), " | "); got != want || b.errs[0] != nil {
		t.Errorf("%.100s: got %s, %v; want %s", doc, got, b.errs[0], want)
	}
}

func TestValues(t *testing.T) {
	for _, c := range [][3]string{
		{`"text","store":true`, `"A b"`, `f:a f:b f#A b`},
		{`"text","norms":false`, `12`, `_field_names:f f:12`},
		{`"text"`, `{}`, `!field "f" (text): value {}: expected a string`},
		{`"keyword"`, `["",1.50,true,null]`, `f: f:1.50 f:true f= f=1.50 f=true`},
		{`"keyword","ignore_above":3,"index":false`, `["a😀","ab😀","ééé"]`, `f=a😀 f=ééé`},
		{`"keyword","normalizer":"lowercase","null_value":"NONE","index":false`, `null`, `f=none`},
		{`"keyword"`, `"` + strings.Repeat("x", 32767) + `"`, `!more than 32766 bytes`},
		{`"long"`, `[9007199254740993,"9007199254740995.9",-1.9,""]`, `f=-1 f=9007199254740993 f=9007199254740995`},
		{`"long"`, `9223372036854775808`, `!out of range`},
		{`"byte"`, `128`, `!field "f" (byte): value 128: is out of range`},
		{`"integer","coerce":false`, `1.5`, `!has a fraction`},
		{`"integer","coerce":false`, `"1"`, `!is a string`},
		{`"integer","ignore_malformed":true`, `["x",2]`, `_ignored:f f=2 _ignored#f`},
		{`"unsigned_long","index":false,"store":true`, `18446744073709551615`, `f=-1 f#18446744073709551615`},
		{`"double"`, `-1.5`, `f=-4609434218613702657`},
		{`"float"`, `-1.5`, `f=-1069547521`},
		{`"float"`, `1e39`, `!out of range`},
		{`"half_float"`, `[-1.5,65504,6e-8]`, `f=-15873 f=1 f=31743`},
		{`"scaled_float","scaling_factor":100`, `[1.235,-0.005]`, `f=0 f=124`},
		{`"boolean","store":true`, `["",true]`, `f:F f:T f=0 f=1 f#F f#T`},
		{`"boolean"`, `1`, `!expected true or false`},
		{`"date"`, `["1970-01-02",-5]`, `f=-5 f=86400000`},
		{`"date","format":"dd.MM.yyyy"`, `"1970-01-02"`, `!not a date of the format "dd.MM.yyyy"`},
		{`"date_nanos"`, `"1970-01-01T00:00:01.000000002Z"`, `f=1000000002`},
		{`"date_nanos"`, `"1969-12-31"`, `!outside the range`},
		{`"ip"`, `"65.66.67.68"`, `f=` + strings.Repeat(`\x00`, 10) + `\xff\xffABCD`},
		{`"ip"`, `"1.2.3"`, `!not an IP address`},
		{`"binary","doc_values":true`, `["Yg==","YQ==","Yg=="]`, `f=\x02\x01a\x01b`},
		{`"binary","store":true`, `"YQ"`, `!base64`},
		{`"geo_point","store":true`, `[[90,45],"45,90",{"lon":90,"lat":45},"POINT (90 45)",{"type":"Point","coordinates":[90,45]},"y"]`,
			`f=4611686019501129728 f#45.0, 90.0`},
		{`"geo_point"`, `"91,0"`, `!latitude must be`},
		{`"geo_point"`, `"POINT EMPTY"`, `!is not a point`},
		{`"geo_point","ignore_malformed":true,"store":true`, `"135,-90"`, `f=4611686019501129728 f#45.0, 90.0`},
		{`"geo_point","index":false,"doc_values":false`, `"0,0"`, `_field_names:f f=0`},
	} {
		expect(t, mustMapping(t, `{"properties":{"f":{"type":`+c[0]+`}}}`), `{"f":`+c[1]+`}`, c[2])
	}
}

func TestStructure(t *testing.T) {
	m := mustMapping(t, `{"dynamic":"strict","properties":{
		"all":{"type":"text"}, "k":{"type":"long","copy_to":"all","fields":{"t":{"type":"text"}}},
		"o.p":{"type":"keyword","doc_values":false}, "off":{"enabled":false}, "loose":{"type":"object","dynamic":false},
		"n":{"type":"nested","properties":{"a":{"type":"long","copy_to":"all"},
			"m":{"type":"nested","include_in_root":true,"properties":{"b":{"type":"long"}}}}}}}`)
	for doc, want := range map[string]string{
		`{"k":7}`:                          `all:7 k=7 k.t:7`,
		`{"o":[{"p":"a"}],"o.p":"b"}`:      `_field_names:o _field_names:o.p o.p:a o.p:b`,
		`{"off":1,"loose":{"x":[{}]}}`:     ``,
		`{"n":[{"m":{"b":1},"a":2},{}]}`:   `_nested_path:n.m n.m.b=1 | _nested_path:n n.a=2 | _nested_path:n | all:2 n.m.b=1`,
		`{"o":{"x":1}}`:                    `!field "o.x": is not in the mapping`,
		`{"o":1}`:                          `!expected an object`,
		`{"k.t":1}`:                        `!treats this field as an object`,
		`{"n.a":1}`:                        `!cannot lead into the nested object`,
		`{"_seq_no":1}`:                    `!metadata field`,
		`{"loose":{"a..b":1}}`:             `!must not be empty`,
		`{"k":1,"k":1}`:                    `!duplicate key "k"`,
		`[]`:                               `!must be an object, not an array`,
		`{"k":` + nestedArrays(21) + `}`:   `!arrays are more than 20 deep`,
		`{"n":[` + manyObjects(1e4) + `]}`: `!more than 10000 nested objects`,
	} {
		expect(t, m, doc, want)
	}
}

func nestedArrays(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
func manyObjects(n int) string  { return strings.Repeat("{},", n) + "{}" }

func TestShortcutForStringsKeepsTheLimits(t *testing.T) {
	m := mustMapping(t, `{"properties":{"f":{"type":"text","fields":{"k":{"type":"keyword","ignore_above":2}}}}}`)
	for text, want := range map[string]string{"Ab": `f:ab f.k:Ab f.k=Ab`, "Éé": `f:éé f.k:Éé f.k=Éé`, "Abc": `f:abc`} {
		expect(t, m, `{"f":"`+text+`"}`, want)
	}
}

func TestElasticsearchDialect(t *testing.T) {
	m := mustConfig(t, `{"mappings":{"properties":{"o.p":{"type":"keyword","doc_values":false,"ignore_above":1},
		"n":{"type":"nested","properties":{"a":{"type":"long"}}}}}}`, mapping.Elasticsearch).Mapping
	expect(t, m, `{"o.p":["a","bc"]}`, `_field_names:o.p _ignored:o.p o.p:a _ignored#o.p`)
	expect(t, m, `{"n.a":1}`, `_nested_path:n n.a=1 | `)
}

func TestElasticsearchNanos(t *testing.T) {
	m := mustConfig(t, field(`{"type":"date_nanos"}`), mapping.Elasticsearch).Mapping
	expect(t, m, `{"f":"2020-02-29T01"}`, `!is not a date of the format "strict_date_optional_time_nanos||epoch_millis"`)
}

func TestElasticsearchStoresANullValueAsAHalf(t *testing.T) {
	m := mustConfig(t, field(`{"type":"half_float","index":false,"doc_values":false,"store":true,"null_value":2049}`), mapping.Elasticsearch).Mapping
	expect(t, m, `{"f":[null,2049]}`, fmt.Sprintf(`_field_names:f f#%d f#%d`, math.Float32bits(2048), math.Float32bits(2049)))
}

func TestElasticsearchPoints(t *testing.T) {
	m := mustConfig(t, field(`{"type":"geo_point","ignore_malformed":true}`), mapping.Elasticsearch).Mapping
	expect(t, m, `{"f":{"z":3,"lat":0,"lon":0}}`, `f=0`)
	expect(t, m, `{"f":[["1,2","3,4"],[0,0]]}`, `_ignored:f f=0 _ignored#f`)
	expect(t, m, `{"f":[0,0,3,4]}`, `_ignored:f f=0 _ignored#f`)
	expect(t, m, `{"f":[1]}`, `!starts as [lon, lat]`)
}

func TestDigitsOfOtherScripts(t *testing.T) {
	m := mustMapping(t, `{"properties":{"l":{"type":"long"},"i":{"type":"integer"}}}`)
	expect(t, m, `{"l":["-١٢","１9.५"]}`, `l=-12 l=19`)
	expect(t, m, `{"l":"𝟏"}`, `!is not a number`)
	expect(t, m, `{"i":"١٢"}`, `!is not a number`)
}

func TestUnsignedOutOfRange(t *testing.T) {
	m := mustMapping(t, `{"properties":{"f":{"type":"unsigned_long","ignore_malformed":true}}}`)
	expect(t, m, `{"f":"-1"}`, `_ignored:f _ignored#f`)
	expect(t, m, `{"f":-1}`, `!is out of range`)
	m = mustConfig(t, `{"settings":{"mapping.ignore_malformed":true},"mappings":{"properties":{"f":{"type":"unsigned_long"}}}}`, mapping.OpenSearch).Mapping
	expect(t, m, `{"f":-1}`, ``)
}

func TestInsideNested(t *testing.T) {
	m := mustMapping(t, `{"properties":{"n":{"type":"nested","include_in_parent":true,"properties":{
		"off":{"enabled":false},"b":{"type":"binary","doc_values":true}}}}}`)
	expect(t, m, `{"n.off.x":1}`, ``)
	expect(t, m, `{"n.off":1}`, `!cannot lead into the nested object`)
	expect(t, m, `{"n":[{"b":"QQ=="},{}]}`, `_nested_path:n n.b=\x01\x01A | _nested_path:n | n.b=\x01\x01A`)
	expect(t, m, `{"n":[{"b":"QQ=="},{"b":"QQ=="}]}`, `!cannot include the binary doc values`)
}

func TestNullWaitsForTheTemplates(t *testing.T) {
	m := mustMapping(t, `{"dynamic_templates":[{"t":{"match":"*","mapping":{"type":"keyword","null_value":"none"}}}]}`)
	if complete, err := parse(m.NewParser(), 0, `{"f":null}`, new(segment.Document)); complete || err != nil {
		t.Errorf("before inference: complete %t, %v", complete, err)
	}
	expect(t, m, `{"f":null}`, ``)
	if got := build(t, m, []string{`{"f":null,"g":null}`, `{"f":"a"}`}).facts(t)[0]; got != `f:none f=none` {
		t.Errorf("got %s", got)
	}
}

func TestDottedNullUnderStrict(t *testing.T) {
	const config = `{"mappings":{"dynamic":"strict","properties":{"open":{"dynamic":true,"properties":{}}}}}`
	docs := []string{`{"open.later":null}`, `{"open.never":null}`, `{"open.later":1}`}
	for dialect, rejects := range map[mapping.Dialect]bool{mapping.OpenSearch: true, mapping.Elasticsearch: false} {
		if errs := build(t, mustConfig(t, config, dialect).Mapping, docs).errs; errs[0] != nil || (errs[1] != nil) != rejects {
			t.Errorf("%v: %v", dialect, errs)
		}
	}
}

func TestMeta(t *testing.T) {
	p := mustMapping(t, `{"_routing":{"required":true}}`).NewParser()
	if err := p.Scan([]byte(`{}`)); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{{"1", "r", ""}, {"1", "", "_routing"}, {"", "r", "_id"}, {"\xff", "r", "_id"}, {strings.Repeat("é", 257), "r", "_id"}} {
		_, err := p.Parse(mapping.Meta{ID: []byte(c[0]), Routing: []byte(c[1])}, new(segment.Document))
		blamed := new(mapping.FieldError)
		if errors.As(err, &blamed); blamed.Field != c[2] {
			t.Errorf("%.9q: got %v, want an error for %q", c, err, c[2])
		}
	}
}

func TestIDs(t *testing.T) {
	for id, want := range map[string]string{
		"123": "\xfe\x12\x3f", "00": "\xfe\x00", "abcd": "\x69\xb7\x1d", "_w": "\xfd\xff", "ab": "\xffab", "doc-1": "\xffdoc-1",
	} {
		if got := string(mapping.AppendID([]byte("."), []byte(id))); got != "."+want {
			t.Errorf("%s: got %x, want %x", id, got[1:], want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.StringMatching(`[0-9]{1,5}|[-_AQw09]{1,8}|[a=é\n]{1,4}`).Draw(t, "id")
		if got := mapping.DecodeID(mapping.AppendID(nil, []byte(id))); got != id {
			t.Fatalf("got %q", got)
		}
	})
}

func TestEditing(t *testing.T) {
	const given = `{"_id":"a\"b", "a":{"b.c":7,"list":[{"x":1}]}, "_routing":null, "type":null, "_index":[1], "_version":3}`
	p, source := mustMapping(t, `{}`).NewParser(), []byte(given)
	if err := p.Scan(source); err != nil {
		t.Fatal(err)
	}
	var texts [][]byte
	var outcomes []string
	note := func(text []byte, found bool, err error) {
		texts, outcomes = append(texts, text), append(outcomes, fmt.Sprint(found, err != nil))
	}
	note(p.Take("_id"))
	note(p.Take("_id"))
	note(p.Take("_routing"))
	note(p.Take("_index"))
	note(nil, false, p.Put("type", []byte("x\n")))
	note(nil, false, p.Put("type", []byte("x\n")))
	note(nil, false, p.Put("type", []byte("y")))
	note(p.Lookup("a.b.c"))
	note(p.Lookup("a.list.x"))
	note(p.Take("_version"))
	want := []string{"true false", "false false", "false false", "false true", "false false", "false false", "false true", "true false", "false true", "true false"}
	if !slices.Equal(outcomes, want) {
		t.Errorf("found and failed: got %q, want %q", outcomes, want)
	}
	if got, want := string(p.Source()), `{"a":{"b.c":7,"list":[{"x":1}]}, "type":"x\n"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := fmt.Sprintf("%s", texts); got != `[a"b       7  3]` || string(source) != given {
		t.Errorf("the texts are %s, and the scanned bytes %s", got, source)
	}
}

// FuzzParse checks that no document makes the parser panic, and that a settled mapping is complete.
func FuzzParse(f *testing.F) {
	var mappings []*mapping.Mapping
	for i, c := range scenarios(mapping.OpenSearch) {
		mappings = append(mappings, mustConfig(f, c.config, mapping.OpenSearch).Mapping)
		for j := 0; j < len(c.docs); j += 1 + len(c.docs)/40 {
			f.Add(uint8(i), c.docs[j], c.docs[0])
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, first, second string) {
		if len(first)+len(second) < 500 { // too short to pass the limits on fields
			build(t, mappings[int(which)%len(mappings)], []string{first, second})
		}
	})
}
