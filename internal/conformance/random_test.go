//go:build servers

package conformance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/snapshot"
)

var numberTypes = []string{"byte", "short", "integer", "long", "half_float", "float", "double", "scaled_float", "unsigned_long"}

// leafTypes returns the types of field that both the builder and the server know.
func (t trial) leafTypes() []string {
	types := append([]string{"text", "keyword", "boolean", "date", "date_nanos", "ip", "geo_point", "binary"}, numberTypes...)
	return slices.DeleteFunc(types, func(kind string) bool {
		return kind == "scaled_float" && !t.hasModule("mapper-extras") || kind == "unsigned_long" && t.server.Product != "opensearch"
	})
}

// generator makes up a create-index body, and documents for it.
type generator struct {
	*rand.Rand
	product                string
	types                  []string
	deck                   []string // types yet to be dealt, so that every one comes up
	analyzers, normalizers []string
	fields                 int
}

// member returns members for a JSON object, each of them a key, a colon and a value.
type member func() []string

func TestRandomMappings(t *testing.T) {
	eachSeed(t, 8, 60, func(t trial, r *rand.Rand) {
		g := &generator{Rand: r, product: t.server.Product, types: t.leafTypes()}
		settings := object{"number_of_replicas": 0, "number_of_shards": pick(r, 1, 1, 2), "analysis": g.analysis(t.hasModule("analysis-common"))}
		g.sometimes(settings, "codec", "default", "best_compression")
		g.sometimes(settings, "mapping.ignore_malformed", true, false)
		g.sometimes(settings, "mapping.coerce", true, false)
		g.sometimes(settings, "mapping.nested_objects.limit", 12, 30)

		mappings, members := g.object(0, "true")
		mappings["dynamic_templates"] = g.templates()
		g.sometimes(mappings, "date_detection", true, false)
		g.sometimes(mappings, "numeric_detection", true, false)
		g.sometimes(mappings, "dynamic_date_formats", []string{"dd/MMM/yyyy:HH:mm:ss Z", "strict_date_optional_time"})
		properties := mappings["properties"].(object)
		properties["all_text"], properties["all_keywords"] = g.leaf("text"), g.leaf("keyword")

		docs := make([]document, 400)
		for n := range docs {
			docs[n] = newDocument(someID(n), g.braces(members()))
		}
		t.checkOdd(docs, snapshot.Options{Config: []byte(encode(object{"settings": settings, "mappings": mappings})), Workers: 1 + r.IntN(4)})
	})
}

// sometimes may set a parameter to one of the choices.
func (g *generator) sometimes(params object, name string, choices ...any) {
	if oneIn(g.Rand, 3) {
		params[name] = pick(g.Rand, choices...)
	}
}

func (g *generator) braces(members []string) string {
	g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return "{" + strings.Join(members, pick(g.Rand, ",", ",", " ,\t")) + "}"
}

// analysis defines analyzers and normalizers. Most parts are in the server's module analysis-common.
func (g *generator) analysis(common bool) object {
	g.analyzers, g.normalizers = []string{"standard", "simple", "whitespace", "stop", "keyword", "short"}, []string{"lowercase"}
	analyzers := object{"short": object{"type": "standard", "max_token_length": 3 + g.IntN(5), "stopwords": "_english_"}}
	analysis := object{"analyzer": analyzers}
	if !common {
		return analysis
	}
	some := func(names ...string) []string {
		return repeat(g.IntN(4), func() string { return pick(g.Rand, names...) })
	}
	for _, name := range []string{"first", "second", "third", pick(g.Rand, "default", "fourth")} {
		analyzers[name] = object{
			"tokenizer": pick(g.Rand, "standard", "standard", "whitespace", "letter", "lowercase", "keyword"),
			"filter": some("lowercase", "uppercase", "trim", "stop", "porter_stem", "stemmer", "asciifolding",
				"both_forms", "own_stop", "possessive", "protected"),
		}
		g.analyzers = append(g.analyzers, name)
	}
	analysis["filter"] = object{
		"both_forms": object{"type": "asciifolding", "preserve_original": true},
		"own_stop":   object{"type": "stop", "stopwords": []string{"aa", "ab", "café", "THE"}, "ignore_case": oneIn(g.Rand, 2)},
		"possessive": object{"type": "stemmer", "language": "possessive_english"},
		"protected":  object{"type": "keyword_marker", "keywords": []string{"running", "ponies"}},
	}
	analysis["normalizer"] = object{"own": object{"filter": some("lowercase", "uppercase", "asciifolding", "trim")}}
	g.analyzers, g.normalizers = append(g.analyzers, "english"), append(g.normalizers, "own")
	return analysis
}

// leaf returns the mapping of a field, with some of the parameters that its type takes.
func (g *generator) leaf(kind string) object {
	m := object{"type": kind}
	flags := []string{"store", "index", "doc_values", "ignore_malformed"}
	switch kind {
	case "text":
		flags = []string{"store", "index", "norms"}
		g.sometimes(m, "index_options", "docs", "freqs", "positions")
		if m["index_options"] == nil {
			g.sometimes(m, "position_increment_gap", 0, 1, 1000)
		}
		if !oneIn(g.Rand, 4) {
			m["analyzer"] = pick(g.Rand, g.analyzers...)
		}
	case "keyword":
		flags = []string{"store", "index", "doc_values", "norms"}
		if g.sometimes(m, "index_options", "docs", "freqs"); m["index_options"] == "freqs" && g.product == "elasticsearch" {
			flags = flags[:3] // the builder refuses norms here
		}
		g.sometimes(m, "ignore_above", 0, 4, 7, 256)
		g.sometimes(m, "normalizer", pick(g.Rand, g.normalizers...))
	case "boolean":
		flags = flags[:3]
	case "binary":
		flags = []string{"store", "doc_values"}
	case "date", "date_nanos":
		if format := pick(g.Rand, sortedKeys(dateFormats)...); format != "" {
			m["format"] = format
		}
	case "geo_point":
		flags = append(flags, "ignore_z_value")
	case "scaled_float":
		m["scaling_factor"] = pick(g.Rand, 1, 100, 0.25, 1e6)
	}
	if slices.Contains(numberTypes, kind) {
		flags = append(flags, "coerce")
	}
	for _, flag := range flags {
		g.sometimes(m, flag, true, false)
	}
	if m["index"] == false { // then the server refuses what is about postings
		delete(m, "index_options")
		delete(m, "position_increment_gap")
	}
	if kind != "text" && kind != "binary" {
		value := randomValue(g.Rand, object{"type": kind, "format": m["format"]})
		g.sometimes(m, "null_value", json.RawMessage(value))
	}
	return m
}

// field returns the mapping of a leaf that may pass its values on to other fields.
func (g *generator) field() object {
	if len(g.deck) == 0 {
		g.deck = append([]string{"text", "text", "text", "keyword"}, g.types...)
		g.Shuffle(len(g.deck), func(i, j int) { g.deck[i], g.deck[j] = g.deck[j], g.deck[i] })
	}
	kind := g.deck[0]
	g.deck = g.deck[1:]
	m := g.leaf(kind)
	if kind == "geo_point" || kind == "binary" { // a server passes on stale text in place of base64 that it has decoded
		return m
	}
	g.sometimes(m, "copy_to", "all_text", "all_keywords", []string{"all_keywords", "all_text"})
	lenient := g.leaf(pick(g.Rand, "long", "float", "date", "ip"))
	if slices.Contains(numberTypes, kind) {
		// A server's JSON parser derives a second type of number from the first, or fails to.
		lenient = g.leaf(pick(g.Rand, "date", "ip"))
	}
	lenient["ignore_malformed"] = true
	g.sometimes(m, "fields", object{"raw": g.leaf("keyword")}, object{"words": g.leaf("text"), "lenient": lenient})
	return m
}

// values wraps single values in what any field takes: arrays, nulls, and now and then something odd.
func (g *generator) values(one func() string) string {
	switch n := g.IntN(1000); {
	case n < 3:
		return pick(g.Rand, oddValues...)
	case n < 50:
		return "null"
	case n < 200:
		return array(repeat(g.IntN(4), one))
	case n < 220:
		return array([]string{one(), "null", array(repeat(2, one))})
	}
	return one()
}

// object returns the mapping of an object, and what makes its members.
func (g *generator) object(depth int, dynamic string) (object, member) {
	properties := object{}
	m := object{"properties": properties}
	if oneIn(g.Rand, 3) {
		dynamic = pick(g.Rand, "true", "false", "strict")
		m["dynamic"] = dynamic
	}
	var parts []member
	for range []int{14, 4, 2, 2}[depth] {
		g.fields++
		name, leaf, rarity := fmt.Sprint(pick(g.Rand, "f", "É", "a b", "@"), g.fields), g.field(), pick(g.Rand, 1, 1, 2, 20)
		properties[name] = leaf
		parts = append(parts, g.member(name, rarity, func() string { return g.values(func() string { return randomValue(g.Rand, leaf) }) }))
	}
	for range []int{3, g.IntN(3), g.IntN(2), 0}[depth] {
		g.fields++
		name := fmt.Sprint("o", g.fields)
		inner, members := g.object(depth+1, dynamic)
		properties[name] = inner
		parts = append(parts, g.child(name, inner, members))
	}
	unmapped := g.unmapped()
	return m, func() (members []string) {
		for _, part := range parts {
			members = append(members, part()...)
		}
		if dynamic != "strict" && oneIn(g.Rand, 1+3*depth) || oneIn(g.Rand, 200) {
			members = append(members, pick(g.Rand, unmapped...)()...)
		}
		return members
	}
}

func (g *generator) member(name string, rarity int, value func() string) member {
	return func() []string {
		if !oneIn(g.Rand, rarity) {
			return nil
		}
		return []string{encode(name) + ":" + value()}
	}
}

// child chooses the type of an inner object, and returns what writes it: in braces, or as dotted keys.
func (g *generator) child(name string, mapping object, members member) member {
	if oneIn(g.Rand, 2) {
		mapping["type"] = "nested"
		g.sometimes(mapping, pick(g.Rand, "include_in_parent", "include_in_root"), true)
	} else if oneIn(g.Rand, 8) {
		mapping["enabled"] = false
	}
	braced := g.member(name, 2, func() string { return g.values(func() string { return g.braces(members()) }) })
	return func() []string {
		if !oneIn(g.Rand, 8) || mapping["type"] == "nested" && !oneIn(g.Rand, 10) { // only Elasticsearch takes that
			return braced()
		}
		dotted := members()
		for i, m := range dotted {
			dotted[i] = `"` + name + "." + m[1:]
		}
		return dotted
	}
}

// unmapped returns members for fields that are left to templates and to inference.
func (g *generator) unmapped() (members []member) {
	r := g.Rand
	add := func(name string, one func() string) {
		members = append(members, g.member(name, 1, func() string { return pick(r, one(), one(), array(repeat(g.IntN(3), one)), "null") }))
	}
	add("new_integer", func() string { return randomInteger(r, 64) })
	add("new_float", func() string { return randomFloat(r, 5) })
	add("new_number", func() string { return pick(r, randomInteger(r, 16), randomFloat(r, 5)) })
	add("new_flag", func() string { return pick(r, "true", "false") })
	add("new_text", func() string { return encode("x " + randomText(r)) })
	add("new_digits", func() string { return encode(randomInteger(r, 32)) })
	add("new_date", func() string { return randomDate(r, "strict_date_optional_time_nanos") })
	add("new_stamp", func() string { return randomDate(r, "dd/MMM/yyyy:HH:mm:ss Z") })
	add("new_date_or_text", func() string { return pick(r, `"2020-01-02"`, `"2021-03-04"`, `"soon"`) })
	add("new_address", func() string { return randomIP(r) })
	add("new_group", func() string { return fmt.Sprintf(`{"size":%d,"in.side":{"label":"x %s"}}`, g.IntN(9), prose(r, 1)) })
	add("new.dotted", func() string { return randomInteger(r, 8) })
	return members
}

// templates returns some dynamic templates for the fields of [generator.unmapped].
func (g *generator) templates() []object {
	chosen := []object{}
	for i, template := range []object{
		{"match": "*_address", "mapping": g.leaf("ip")},
		{"match": "new_group", "match_mapping_type": "object", "mapping": object{"type": "nested"}},
		{"path_match": "*.side.*", "path_unmatch": "o*", "mapping": g.leaf("keyword")},
		{"match_pattern": "regex", "match": "^new_(te|di).*$", "mapping": g.leaf("text")},
		{"match_mapping_type": "string", "unmatch": "*_text", "mapping": g.leaf("keyword")},
		{"match_mapping_type": "long", "match": "*integer", "mapping": object{"type": "{dynamic_type}", "store": true, "copy_to": "all_keywords"}},
		{"match": "new_fl*", "mapping": object{"doc_values": false, "fields": object{"{name}": g.leaf("keyword")}}},
	} {
		if oneIn(g.Rand, 2) {
			chosen = append(chosen, object{fmt.Sprint("template", i): template})
		}
	}
	return chosen
}
