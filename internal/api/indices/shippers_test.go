package indices_test

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/server/servertest"
)

// shippersTemplate has each kind of setting and field that the templates of Filebeat and Logstash have.
var shippersTemplate = strings.Join(strings.Fields(`{
	"settings": {"index": {"refresh_interval": "5s", "lifecycle": {"name": "beat"}, "mapping": {"total_fields": {"limit": 12500}},
		"max_docvalue_fields_search": 200, "query": {"default_field": ["message", "url.full", "tags", "fields.*"]}}},
	"mappings": {"_meta": {"beat": "filebeat"}, "date_detection": false,
		"dynamic_templates": [
			{"labels": {"path_match": "labels.*", "match_mapping_type": "string", "mapping": {"type": "keyword"}}},
			{"ratios": {"path_match": "ratios.*", "match_mapping_type": "*", "mapping": {"type": "scaled_float", "scaling_factor": 1000}}},
			{"strings": {"match_mapping_type": "string", "mapping": {"type": "keyword", "ignore_above": 1024}}}],
		"properties": {
			"@timestamp": {"type": "date"}, "message": {"type": "match_only_text"}, "note": {"type": "text", "norms": false},
			"data_stream": {"properties": {"dataset": {"type": "constant_keyword"}}},
			"tags": {"type": "keyword", "ignore_above": 1024, "synthetic_source_keep": "none", "time_series_dimension": true},
			"url": {"properties": {"full": {"type": "wildcard", "fields": {"text": {"type": "match_only_text"}}}}},
			"labels": {"type": "object"}, "raw": {"type": "object", "enabled": false}, "details": {"type": "flattened"},
			"pod": {"properties": {"labels": {"properties": {"*": {"type": "object"}}}}},
			"original": {"type": "keyword", "index": false, "doc_values": false}, "tag": {"type": "alias", "path": "tags"},
			"bytes": {"type": "long", "meta": {"unit": "byte", "metric_type": "counter"}, "time_series_metric": "counter"},
			"sections": {"type": "nested", "properties": {"entropy": {"type": "half_float"}}},
			"geoip": {"dynamic": true, "properties": {"ip": {"type": "ip"}, "location": {"type": "geo_point"}}}}}}`), " ")

func TestWhatShippersAskFor(t *testing.T) {
	n := servertest.New(t)
	play(t, n, `
		GET / => 200 version.build_flavor=default
		GET /_license?human=false => 200 license.status=active license.type=basic
		GET /_xpack => 200 features.data_streams.enabled=true features.ilm.available=true features.ilm.enabled=true
		GET /_cluster/health => 200
		GET /_ilm/policy/beat => 404
		PUT /_ilm/policy/beat {"policy": {"phases": {"hot": {"actions": {"rollover": {"max_primary_shard_size": "50gb", "max_age": "30d"}}}}}}
		HEAD /_index_template/beat-8.19.0 => 404
		PUT /_index_template/beat-8.19.0 {"index_patterns": ["beat-8.19.0"], "data_stream": {}, "priority": 150, "template": `+shippersTemplate+`}
		GET /_data_stream/beat-8.19.0 => 404
		PUT /_data_stream/beat-8.19.0
		GET /_data_stream/beat-8.19.0 => 200 data_streams.0.ilm_policy=beat
		PUT /_index_template/stash {"index_patterns": "stash-*", "version": 1, "priority": 200, "_meta": {}, "template": `+shippersTemplate+`}
		HEAD /stash => 404
		PUT /%3Cstash-%7Bnow%2Fd%7D-000001%3E {"aliases": {"stash": {"is_write_index": true}}}
		POST /system/events {"message": "m"} => 201
		POST /system/search {} => 400`)
	const event = `{"@timestamp":"2020-01-02T03:04:05.678Z","message":"Some words","data_stream":{"dataset":"generic"},"url":{"full":"/a"},` +
		`"details":{"a":{"b":1}},"labels":{"c":"d"},"ratios":{"e":0.5},"pod":{"labels":{"app":"f"}},"log":{"offset":0}}`
	for name, action := range map[string]string{
		"beat-8.19.0": `{"create":{"_index":"%s"}}`, "stash": `{"index":{"_id":null,"_index":"%s","routing":null}}`,
		"logs-generic-default": `{"create":{"_id":null,"_index":"%s","routing":null}}`, "fluent-bit": `{"create":{"_index":"%s","_type":"_doc"}}`,
	} {
		r := n.Must("POST", "/_bulk?refresh&timeout=60s&filter_path=errors,items.*.error,items.*.status", strings.Replace(action, "%s", name, 1)+"\n"+event+"\n")
		if r.Get("errors") != "false" {
			t.Errorf("%s: %s", name, r.Body)
		}
		play(t, n, "GET /"+name+"/_count?q=words+AND+data_stream.dataset:generic => 200 count=1")
	}
}
