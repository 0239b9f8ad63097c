package mapping_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	should "github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/segment"
)

var onNode = mapping.Options{Node: true}

func nodeConfig(t testing.TB, body string) *mapping.Config {
	t.Helper()
	config, err := mapping.ParseConfig([]byte(body), onNode)
	should.Success(t, err)
	return config
}

func properties(text string) string { return `{"properties": {` + text + `}}` }

func TestUpdateMapping(t *testing.T) {
	config := nodeConfig(t, amendable)
	for _, same := range []string{
		`{}`, `{"_source": {"enabled": "true"}, "_routing": {}, "enabled": true}`,
		properties(`"title": {"type": "text", "analyzer": "english", "index": "true", "norms": true}, "off": {"enabled": "false"}`),
	} {
		if got, err := config.UpdateMapping([]byte(same), onNode); got != config {
			t.Errorf("%s is a change (%v)", same, err)
		}
	}
	for body, want := range map[string]string{
		properties(`"a.b": {"type": "long", "fields": {"x": {"type": "keyword"}}}`):                            `"b":{"fields":{"x":{"type":"keyword"}},"type":"long"}`,
		properties(`"a.b": {"type": "long", "coerce": false, "copy_to": "title"}`):                             `"b":{"coerce":false,"copy_to":["title"],"type":"long"}`,
		properties(`"loose": {"type": "object", "dynamic": true}`):                                             `"loose":{"dynamic":"true","properties"`,
		properties(`"loose.x": {"type": "ip"}`):                                                                `"x":{"type":"ip"}`,
		properties(`"off": {"type": "object", "dynamic": "strict"}`):                                           `"off":{"dynamic":"strict","enabled":false,"type":"object"}`,
		properties(`"title": {"type": "text", "analyzer": "english", "search_analyzer": "mine"}`):              `"search_analyzer":"mine"`,
		properties(`"title": {"type": "text", "analyzer": "english", "fields": {"raw": {"type": "keyword"}}}`): `"raw":{"type":"keyword"}`,
	} {
		got, err := config.UpdateMapping([]byte(body), onNode)
		should.Success(t, err)
		if text := toJSON(t, got.Mapping.Report()); !strings.Contains(text, want) || got.Mapping.Field("title.raw") == nil {
			t.Errorf("%s: got %s", body, text)
		}
	}
	for body, want := range map[string]string{
		properties(`"title": {"type": "text"}`):                                        `"title": analyzer`,
		properties(`"title": {"type": "text", "analyzer": "english", "norms": false}`): `"title": norms`,
		properties(`"a.b": {"type": "integer"}`):                                       `"a.b": type`,
		properties(`"a.b": {"type": "long", "doc_values": false}`):                     `"a.b": doc_values`,
		properties(`"a": {"type": "nested"}`):                                          `"a": type`,
		properties(`"off": {"enabled": true}`):                                         `"off": enabled`,
		`{"_routing": {"required": true}}`:                                             `_routing`,
		`{"_doc": {}}`:                                                                 `Types cannot`,
	} {
		_, err := config.UpdateMapping([]byte(body), onNode)
		if should.Error(t, err, want); errors.Is(err, mapping.ErrDefinition) {
			t.Errorf("%s is wrong in itself: %v", body, err)
		}
	}
	for _, body := range []string{`[]`, `{"colour": 1}`, properties(`"": {"type": "ip"}`), properties(`"a.b": {"type": "long", "ignore_above": 1}`)} {
		if _, err := config.UpdateMapping([]byte(body), onNode); !errors.Is(err, mapping.ErrDefinition) {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestReport(t *testing.T) {
	for definition, want := range map[string]string{
		`{"type": "keyword", "index": "true", "store": "true", "ignore_above": "7", "meta": {}}`: `{"ignore_above":7,"store":true,"type":"keyword"}`,
		`{"type": "scaled_float", "scaling_factor": 100, "coerce": true}`:                        `{"coerce":true,"scaling_factor":100.0,"type":"scaled_float"}`,
		`{"type": "text", "search_analyzer": "simple"}`:                                          `{"analyzer":"default","search_analyzer":"simple","type":"text"}`,
		`{"type": "object", "dynamic": false, "properties": {"a": {"type": "ip"}}}`:              `{"dynamic":"false","properties":{"a":{"type":"ip"}}}`,
		`{"properties": {}}`:                           `{"type":"object"}`,
		`{"type": "nested", "include_in_root": false}`: `{"type":"nested"}`,
	} {
		if got := toJSON(t, nodeConfig(t, field(definition)).Mapping.Report()); got != `{"properties":{"f":`+want+`}}` {
			t.Errorf("%s: got %s, want %s", definition, got, want)
		}
	}
}

// FuzzUpdateMapping checks that fields keep their structures, and that an update and a report can both be sent again.
func FuzzUpdateMapping(f *testing.F) {
	config := nodeConfig(f, amendable)
	f.Add(properties(`"at": {"type": "geo_point", "index": false}, "n": {"type": "scaled_float", "scaling_factor": "10", "copy_to": "title"}`))
	f.Add(`{"dynamic": false, "_meta": {"a": 1}, "properties": {"off": {"dynamic": true, "properties": {}}, "t": {"type": "text", "doc_values": false}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		next, err := config.UpdateMapping([]byte(body), onNode)
		if err != nil {
			return
		}
		for _, was := range config.Mapping.Fields("*") {
			if now := next.Mapping.Field(was.Path); now == nil || now.Type != was.Type || now.Indexed != was.Indexed || now.DocValues != was.DocValues {
				t.Errorf("%s has changed", was.Path)
			}
		}
		report := toJSON(t, next.Mapping.Report())
		for _, repeat := range []string{body, report} {
			again, err := next.UpdateMapping([]byte(repeat), onNode)
			if should.Success(t, err); toJSON(t, again.Mapping.Report()) != report {
				t.Errorf("%s changes %s", repeat, report)
			}
		}
	})
}

func TestUpdateSettings(t *testing.T) {
	config := nodeConfig(t, setting(`"number_of_shards": 2, "number_of_replicas": 3, "codec": "zlib", "max_result_window": 5, "max_terms_count": 6`))
	update := func(body string) (*mapping.Config, error) {
		changes, err := mapping.ParseSettingChanges([]byte(body))
		should.Success(t, err)
		return config.UpdateSettings(changes, onNode)
	}
	for body, want := range map[string]string{
		`{"index": {"*": null}}`: `{"index.codec":"zlib","index.number_of_replicas":"1","index.number_of_shards":"2"}`,
		`{"settings": {"max_*": null, "codec": null, "blocks": {"read": true}}}`: `{"index.blocks.read":"true","index.number_of_replicas":"3","index.number_of_shards":"2"}`,
	} {
		got, err := update(body)
		if should.Success(t, err); toJSON(t, got.Settings) != want || got.Mapping.SearchSettings().MaxResultWindow != 10_000 {
			t.Errorf("%s: got %v", body, got.Settings)
		}
	}
	for body, want := range map[string]string{
		`{"number_of_shards": 2}`: "final", `{"uuid": "x"}`: "final", `{"colour": null}`: "unknown", `{"max_*": 1}`: "unknown", `{"hidden": 1}`: "true, false",
	} {
		_, err := update(body)
		should.Error(t, err, want)
	}
}

func TestDefaultSettingsAreValid(t *testing.T) {
	config := nodeConfig(t, ``)
	spelt := nodeConfig(t, `{"settings":`+toJSON(t, config.DefaultSettings())+`}`)
	if toJSON(t, spelt.Mapping.SearchSettings()) != toJSON(t, config.Mapping.SearchSettings()) || spelt.Routing != config.Routing || len(spelt.DefaultSettings()) > 0 {
		t.Errorf("the defaults change the index: %v", spelt.Settings)
	}
}

func TestOnlyANodeTakesWhatOnlyItObeys(t *testing.T) {
	for _, body := range []string{setting(`"blocks.read_only": true`), `{"mappings": {"dynamic": "false_allow_templates"}}`} {
		nodeConfig(t, body)
		if _, err := mapping.ParseConfig([]byte(body), mapping.Options{}); err == nil {
			t.Errorf("a build takes %s", body)
		}
	}
}

func TestFalseAllowTemplates(t *testing.T) {
	p := nodeConfig(t, `{"mappings": {"dynamic": "false_allow_templates",
		"dynamic_templates": [{"t": {"match": "foo*", "match_mapping_type": "string", "mapping": {"type": "keyword"}}}]}}`).Mapping.NewParser()
	should.Success(t, p.Scan([]byte(`{"foo": "a", "foo2": 1, "foo3": ["a"], "bar": "b", "o": {"foo": "c"}, "none": null}`)))
	grown, err := p.ParseAlone(mapping.Meta{ID: []byte("1")}, nil, new(segment.Document))
	should.Success(t, err)
	var report map[string]any
	should.Success(t, json.Unmarshal(grown.Report(), &report))
	if got := toJSON(t, report["properties"]); got != `{"foo":{"type":"keyword"}}` {
		t.Errorf("got %s", got)
	}
}
