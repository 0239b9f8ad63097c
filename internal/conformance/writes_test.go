//go:build servers

package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/model"
	"github.com/shardsmith/shardsmith/routing"
)

// twins is a live index and the server's, which take the same writes.
type twins struct {
	trial
	ours   *shardsmith.Index
	theirs string
}

func (t trial) twins(config string) twins {
	if t.server.Product != "opensearch" {
		t.Skip("a live index follows OpenSearch")
	}
	ours, err := shardsmith.InMemory(&shardsmith.Options{Config: config})
	expect.Success(t, err)
	t.Cleanup(func() { expect.Success(t, ours.Close()) })
	return twins{t, ours, t.create([]byte(strings.Replace(config, `"mappings": {`, `"mappings": {`+exactNumbers, 1)))}
}

// exactNumbers has the server type new numbers as the library does.
const exactNumbers = `"dynamic_templates": [{"long": {"match_mapping_type": "long", "mapping": {"type": "long", "coerce": false}}},
	{"double": {"match_mapping_type": "double", "mapping": {"type": "double"}}}],`

func TestWritesHaveTheServersResults(t *testing.T) {
	eachSeed(t, 1, 10, func(t trial, r *rand.Rand) {
		const shards, ids = 2, 12
		p := t.twins(fmt.Sprintf(`{"settings": {"number_of_shards": %d, "number_of_replicas": 0}, "mappings": %s}`, shards, model.Mappings))
		table, err := routing.NewTable(shards, 0, 0)
		expect.Success(t, err)
		models := [shards]*model.Shard{model.NewShard(), model.NewShard()}
		generator := model.Generator{Choose: r.IntN, IDs: ids, Routings: []string{"", "", "a"}, Shard: func(id, routing string) *model.Shard {
			return models[table.Shard([]byte(id), []byte(routing))]
		}}
		for range 8 {
			var actions []index.Action
			for range 5 + r.IntN(150) {
				// The server spends a sequence number on refusing a term that is too long, and we do not.
				if a := generator.Action(); len(bulkLines(a)) < 32766 {
					actions = append(actions, a)
					generator.Shard(a.ID, a.Routing).Write(a)
				}
			}
			p.write(actions...)
			p.compareDocuments()
		}
		p.compareMappings()
	})
}

func TestUpdatesAndNewFieldsAreTheServers(t *testing.T) {
	run(t, func(t trial) {
		p := t.twins(`{"settings": {"number_of_replicas": 0}, "mappings": {"properties": {"any": {"type": "object", "enabled": false}}}}`)
		actions := []index.Action{{ID: "1", Source: []byte(`{"z":1,"any":{"x":1.5,"zero":0,"list":[{"b":1,"a":2}]},"m":{"k":"v"}}`)}}
		for _, body := range []string{
			`{"doc": {"any": {"x": 15e-1, "zero": -0, "list": [{"a": 2, "b": 1}]}, "m": {}}}`,
			`{"doc": {"any": {"zero": 0.0}}}`, `{"doc": {"any": {"zero": -0.0}}}`, `{"doc": {"m": null}}`, `{"doc": {}, "detect_noop": false}`,
			`{"doc": {"any": {"z": 1, "b": [{"c": 1, "p": 2}], "q": {"é": 1, "to": 2, "be": 3}, "a": 9007199254740993}}}`,
			`{"doc": {"any": {"x":0,"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"p":8,"r":9,"s":10,"t":11,"u":12,"A":13}}}`,
			`{"doc": {"day": "2020-01-02", "ratio": 0.5, "flag": true, "words": ["a b"], "none": null, "deep": {"er": {"n": 1}}, "dot.ted": 1}}`,
			`{"doc": {"day": "soon"}}`, `{"doc": {"flag": 2}}`, `{"doc": {"deep": 1}}`, `{"doc": {"z": 2.5}}`, `{"doc": {"z": 2.0, "ratio": "0.25", "words": 3}}`,
			`{"doc": {"fresh": 1, "z": "text"}}`, `{"doc": {"_id": "2"}}`,
			`{"script": "ctx._source.any = [ctx._version * 1000000000, ctx._id, ctx._routing, ctx.op, ctx._now > 0].toString()"}`,
			`{"script": "ctx._source.any.was = [ctx._version * 1000000000, ctx._id, ctx._routing, ctx.op, ctx._now > 0]"}`,
			`{"script": "ctx.op = 'create'"}`, `{"script": "ctx.op = 'other'"}`, `{"script": "ctx._id = '2'; ctx._version = 99"}`, `{"script": "1 +"}`,
			`{"script": "ctx.op = 'delete'"}`, `{"script": "ctx.op = 'index'", "upsert": {}, "scripted_upsert": true}`,
			`{"script": "1 +", "upsert": {"z": 3}}`,
		} {
			parsed, err := update.Parse([]byte(body))
			expect.Success(t, err)
			actions = append(actions, index.Action{Verb: index.Update, ID: "1", Change: &parsed.Request})
		}
		for _, a := range actions {
			p.write(a)
			if ours, err := p.ours.Get(t.Context(), "1"); err == nil {
				// The order of keys counts here.
				var theirs json.RawMessage
				t.do("GET", "/"+p.theirs+"/_source/1", nil, &theirs)
				if got := compact(ours.Source); got != compact(theirs) {
					t.Fatalf("%s\n  ours: %s\nserver: %s", bulkLines(a), got, theirs)
				}
			}
		}
		p.compareMappings()
	})
}

func compact(text []byte) string {
	var out bytes.Buffer
	_ = json.Compact(&out, text) // leaves nothing of bad JSON
	return out.String()
}

func bulkLines(a index.Action) string {
	meta, body := object{"_id": a.ID}, a.Source
	if a.Routing != "" {
		meta["routing"] = a.Routing
	}
	if a.If != nil {
		meta["if_seq_no"], meta["if_primary_term"] = a.If.SeqNo, a.If.PrimaryTerm
	}
	if a.Versioning != index.Internal {
		meta["version"], meta["version_type"] = a.Version, [...]string{index.External: "external", index.ExternalGTE: "external_gte"}[a.Versioning]
	}
	if c := a.Change; c != nil {
		meta["retry_on_conflict"] = a.Retries
		change := object{"doc_as_upsert": c.DocAsUpsert, "scripted_upsert": c.ScriptedUpsert, "detect_noop": !c.AlwaysWrite}
		if c.Upsert != nil {
			change["upsert"] = json.RawMessage(c.Upsert)
		}
		if c.Script == nil {
			change["doc"] = json.RawMessage(c.Doc)
		} else if change["script"] = c.Script.Source; c.Script.Params != nil {
			change["script"] = object{"source": c.Script.Source, "params": c.Script.Params}
		}
		body = model.Encode(change)
	}
	verb := [...]string{index.Put: "index", index.Create: "create", index.Update: "update", index.Delete: "delete"}[a.Verb]
	if a.Verb == index.Delete {
		return fmt.Sprintf("%s\n", model.Encode(object{verb: meta}))
	}
	return fmt.Sprintf("%s\n%s\n", model.Encode(object{verb: meta}), body)
}

// bulkItem is the server's result.
type bulkItem struct {
	Result      string
	Version     int64 `json:"_version"`
	SeqNo       int64 `json:"_seq_no"`
	PrimaryTerm int64 `json:"_primary_term"`
	Status      int
	Error       struct{ Type, Reason string }
}

func (item bulkItem) String() string {
	switch {
	case item.Error.Type == "":
		return fmt.Sprint(item.Result, " ", max(item.Version, 0), item.SeqNo, item.PrimaryTerm)
	case item.Status == 409:
		return item.Error.Reason
	}
	return fmt.Sprint(item.Status)
}

func describeResult(r index.Result) string {
	switch {
	case r.Err == nil:
		return fmt.Sprint(r.Outcome.String(), " ", r.Version, r.SeqNo, r.PrimaryTerm)
	case errors.Is(r.Err, index.ErrConflict):
		return r.Err.Error()
	case errors.Is(r.Err, index.ErrNotFound):
		return "404"
	}
	return "400"
}

func (p twins) write(actions ...index.Action) {
	var body bytes.Buffer
	for _, a := range actions {
		body.WriteString(bulkLines(a))
	}
	var reply struct{ Items []map[string]bulkItem }
	p.do("POST", "/"+p.theirs+"/_bulk", body.Bytes(), &reply)
	results, err := model.Write(p.Context(), p.ours, actions, shardsmith.Option{})
	expect.Success(p, err)
	for i, r := range results {
		for _, item := range reply.Items[i] {
			if describeResult(r) != item.String() {
				p.Fatalf("%.600s\n  ours: %s %.300v\nserver: %s %.300v", bulkLines(actions[i]), describeResult(r), r.Err, item, item.Error)
			}
		}
	}
}

func (p twins) compareDocuments() {
	const request = `{"size": 1000, "version": true, "seq_no_primary_term": true}`
	p.do("POST", "/"+p.theirs+"/_refresh", nil, nil)
	_, theirs := p.server.Try(p, "POST", "/"+p.theirs+"/_search", request)
	expect.Success(p, p.ours.Refresh(p.Context()))
	response, err := p.ours.Search(p.Context(), []byte(request))
	expect.Success(p, err)
	byID := func(reply []byte) object {
		docs := object{}
		for _, element := range model.Decode(reply)["hits"].(object)["hits"].([]any) {
			hit := element.(object)
			delete(hit, "_index")
			docs[fmt.Sprint(hit["_id"], "@", hit["_routing"])] = hit
		}
		return docs
	}
	if diff := diffJSON(byID(response.AppendJSON(nil)), byID(theirs)); diff != "" {
		p.Fatalf("the documents differ at %s", diff)
	}
}

func (p twins) compareMappings() {
	config, err := p.ours.Config()
	expect.Success(p, err)
	theirs := p.mapping(p.theirs)
	delete(theirs, "dynamic_templates")
	// The server puts our mapping in its own words.
	if diff := diffJSON(p.mapping(p.create(config)), theirs); diff != "" {
		p.Errorf("the mappings differ at %s", diff)
	}
}
