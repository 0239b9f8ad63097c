package mapping_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	should "github.com/shardsmith/shardsmith/internal/expect"
)

const amendable = `{
	"settings": {"number_of_shards": 2, "analysis": {"analyzer": {"mine": {"tokenizer": "standard", "filter": ["lowercase"]}}}},
	"mappings": {"properties": {
		"title": {"type": "text", "analyzer": "english", "fields": {"raw": {"type": "keyword", "ignore_above": 10}}},
		"a.b": {"type": "long"}, "loose": {"dynamic": false, "properties": {"inner": {"type": "object"}}}, "off": {"enabled": false}}}}`

func TestAmend(t *testing.T) {
	config, err := mapping.ParseConfig([]byte(amendable), mapping.Options{})
	should.Success(t, err)
	fields := func(text string) string { return `{"mappings": {"properties": {` + text + `}}}` }
	analyzer := func(text string) string { return `{"settings": {"analysis": {"analyzer": {` + text + `}}}}` }
	for _, same := range []string{
		``, amendable, `{"settings": {"index": {"number_of_shards": "2", "routing_partition_size": 1}}}`,
		fields(`"title": {"type": "text", "analyzer": "english"}, "a": {"type": "object"}, "loose": {"dynamic": "false", "type": "object"}`),
	} {
		if got, err := config.Amend([]byte(same), mapping.Options{}); got != config {
			t.Errorf("%s is a change (%v)", same, err)
		}
	}
	for body, want := range map[string]string{
		fields(`"a.c": {"type": "ip"}`):               `"b":{"type":"long"},"c":{"type":"ip"}`,
		`{"mappings": {"dynamic": "strict"}}`:         `"dynamic":"strict"`,
		`{"mappings": {"date_detection": false}}`:     `"date_detection":false`,
		`{"settings": {"refresh_interval": "5s"}}`:    `"index.refresh_interval":"5s"`,
		analyzer(`"other": {"tokenizer": "keyword"}`): `other.tokenizer`,
	} {
		got, err := config.Amend([]byte(body), mapping.Options{})
		should.Success(t, err)
		if text, _ := json.Marshal(got); !strings.Contains(string(text), want) || got.Routing != config.Routing || got.Mapping.Field("title.raw") == nil {
			t.Errorf("%s: got %s", body, text)
		}
	}
	for body, want := range map[string]string{
		fields(`"title": {"type": "text"}`):                                     `"title": analyzer: is "english" in the index but not set here`,
		fields(`"a": {"type": "nested"}`):                                       `"a": type`,
		fields(`"a.b": {"type": "integer"}`):                                    `"a.b": type`,
		fields(`"loose.inner.x": {"type": "long"}`):                             `"loose.inner.x": cannot be added`,
		fields(`"off.x": {"type": "long"}`):                                     `"off.x": cannot be added`,
		fields(`"loose": {"type": "object", "dynamic": true}`):                  `"loose": dynamic`,
		fields(`"a.b": {"type": "long", "fields": {"x": {"type": "keyword"}}}`): `"a.b.x": cannot be added`,
		fields(`"new": {"type": "colour"}`):                                     `colour`,
		`{"mappings": {"_source": {"enabled": false}}}`:                         `_source`,
		`{"settings": {"number_of_routing_shards": 4}}`:                         `number_of_routing_shards`,
		`{"settings": {"mapping.coerce": false}}`:                               `mapping.coerce`,
		`{"settings": {"refresh_interval": "soon"}}`:                            `refresh_interval`,
		`{"colour": 1}`: `colour`,
		analyzer(`"mine": {"tokenizer": "standard"}`):    `analyzer.mine`,
		analyzer(`"english": {"tokenizer": "standard"}`): `already use the name "english"`,
		analyzer(`"default": {"tokenizer": "keyword"}`):  `already use the name "default"`,
	} {
		_, err := config.Amend([]byte(body), mapping.Options{})
		should.Error(t, err, want)
	}
}

func FuzzAmendKeepsFieldsAndSettles(f *testing.F) {
	config, err := mapping.ParseConfig([]byte(amendable), mapping.Options{})
	should.Success(f, err)
	f.Add(amendable)
	f.Add(`{"settings": {"gc_deletes": 0}, "mappings": {"properties": {"a": {"properties": {"c": {"type": "ip"}}}}}, "aliases": {"x": {}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		next, err := config.Amend([]byte(body), mapping.Options{})
		if err != nil {
			return
		}
		for _, field := range config.Mapping.Fields("*") {
			if now := next.Mapping.Field(field.Path); now == nil || now.Type != field.Type {
				t.Errorf("%s has changed", field.Path)
			}
		}
		if again, err := next.Amend([]byte(body), mapping.Options{}); again != next {
			t.Errorf("the same body is a change again (%v)", err)
		}
	})
}
