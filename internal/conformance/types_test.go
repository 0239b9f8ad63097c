//go:build servers

package conformance

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/snapshot"
)

// oddTypeValues are given to each of some fields, to see which the server takes.
var oddTypeValues = map[string][]string{
	"ints longs floats doubles lenient unindexed": {
		`null`, `{}`, `[]`, `5`, `"5"`, `true`, `{"gte":null,"lt":null}`, `{"gt":null}`, `{"gte":5,"lte":5}`, `{"gt":5,"lt":5}`, `{"gte":6,"lte":5}`,
		`{"gte":"1","lte":"2.5"}`, `{"gte":1.5}`, `{"gt":-0.0}`, `{"lt":0}`, `{"gte":0.0,"lte":-0.0}`, `{"gte":"x"}`, `{"gte":""}`, `{"gte":true}`, `{"from":1}`,
		`{"gte":3000000000}`, `{"gte":"3000000000"}`, `{"lte":1e40}`, `{"gte":1,"gt":2}`, `[{"gte":1,"lte":2},{"lte":2,"gte":1},null]`, `{"gte":[1]}`,
	},
	"dates": {`{"gte":"2020-01-01||+1M/d","lte":"2021"}`, `{"gte":"now"}`, `{"gt":5,"lt":"1700000000000"}`, `{"gte":"soon"}`, `{"gt":"2020-01-01||/M","lte":"2020-03-01T10"}`, `{"gt":null,"lt":null}`, `{"lte":"1969-12-31T23:59:59.9999Z"}`},
	"ips": {
		`"10.1.2.3/8"`, `"::/0"`, `"0.0.0.0/0"`, `"10.0.0.1"`, `"10.0.0.0/33"`, `"::ffff:10.0.0.0/104"`, `{"gt":"10.0.0.255","lt":"ffff::"}`, `{"gte":"x"}`, `{}`,
	},
	"kind to.n to.kind title log": {`null`, `"Book"`, `"book"`, `["Book","Book"]`, `[]`, `1`, `{}`, `""`},
	"body spaced":                 {`null`, `["of the",null,"","fox of"]`, `12.50`},
	"span_1":                      {`{"gte":1,"lt":9}`},
}

var moduleTypes = regexp.MustCompile(`\{"type":"(unsigned_long|constant_keyword|token_count|match_only_text|search_as_you_type)"[^{}]*\}`)

// withoutModules leaves out what Elasticsearch's core lacks.
func withoutModules(config string) string {
	return strings.NewReplacer(`"ignore_malformed":true,`, "", `"filter":{"both":{"type":"asciifolding","preserve_original":true}},`, "", `"both",`, "").
		Replace(moduleTypes.ReplaceAllString(config, `{"type":"keyword"}`))
}

func TestRangesAliasesAndKindsOfText(t *testing.T) {
	run(t, func(t trial) {
		count := 600
		if oracle.Full() {
			count = 70_000
		}
		corpus := searchtest.Types(count)
		var docs []document
		add := func(source string) { docs = append(docs, newDocument(fmt.Sprint(len(docs)), source)) }
		for _, doc := range corpus.Docs {
			add(string(doc))
		}
		for _, names := range sortedKeys(oddTypeValues) {
			for name := range strings.FieldsSeq(names) {
				for _, value := range oddTypeValues[names] {
					add(fmt.Sprintf(`{%q:%s}`, name, value))
				}
			}
		}
		config := strings.Replace(string(corpus.Body), `"mappings":{"properties":{`, `"mappings":{
			"dynamic_templates":[{"spans":{"match":"span_*","mapping":{"type":"long_range"}}}],
			"properties":{"spaced":{"type":"text","position_increment_gap":7,"index_prefixes":{},"index_phrases":true},
			"lenient":{"type":"integer_range","ignore_malformed":true,"coerce":false},`, 1)
		if t.server.Product == "elasticsearch" {
			config = withoutModules(config)
		}
		t.checkOdd(docs, snapshot.Options{Config: []byte(config)})
	})
}
