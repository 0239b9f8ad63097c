package model_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/model"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/query/search"
)

type object = model.Object

func TestMain(m *testing.M) {
	// The command line is read later, and wins.
	switch build, _ := debug.ReadBuildInfo(); {
	case oracle.Full():
		_ = flag.Set("rapid.checks", "300")
	case build != nil && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}):
		_ = flag.Set("rapid.checks", "3")
	default:
		oracle.SampleProperties(20)
	}
	os.Exit(m.Run())
}

// ctx is that of every call. A test's own would not suit the bubbles in which time is simulated.
var ctx = context.Background()

func must(t rapid.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func choose(t *rapid.T) func(int) int {
	// Rapid favours small numbers, and the multiplier spreads them.
	return func(n int) int { return int(rapid.Uint32().Draw(t, "choice") * 2654435761 >> 8 % uint32(n)) }
}

// canonical returns JSON with its keys in order.
func canonical(source []byte) string { return string(model.Encode(model.Decode(source))) }

func describeAction(a index.Action) string {
	text := fmt.Sprintf("%s %q@%q %.200s if %v, version %d of kind %d", [...]string{"put", "create", "update", "delete"}[a.Verb],
		a.ID, a.Routing, a.Source, a.If, a.Version, a.Versioning)
	if c := a.Change; c != nil {
		text += fmt.Sprintf(", doc %.200s, script %v, upsert %.200s, %v", c.Doc, c.Script, c.Upsert, []bool{c.DocAsUpsert, c.ScriptedUpsert, c.AlwaysWrite})
	}
	return text
}

func describeResult(r index.Result) string {
	switch {
	case r.Err == nil:
		return fmt.Sprint(r.Outcome, r.Version, r.Revision, canonical(r.Source))
	case errors.Is(r.Err, index.ErrConflict):
		return "conflict"
	case errors.Is(r.Err, index.ErrNotFound):
		return "missing"
	}
	return "refused"
}

func checkResults(t rapid.TB, actions []index.Action, got, want []index.Result) {
	for i, a := range actions {
		if describeResult(got[i]) != describeResult(want[i]) {
			t.Fatalf("%s\n got %s (%.300v)\nwant %s", describeAction(a), describeResult(got[i]), got[i].Err, describeResult(want[i]))
		}
	}
}

func describeDocument(d index.Document) string {
	return fmt.Sprintf("%q@%q %d %v %s", d.ID, d.Routing, d.Version, d.Revision, canonical(d.Source))
}

func checkGet(t rapid.TB, want *model.Shard, id string, got index.Document, err error) {
	if doc, exists := want.Docs[id]; !exists && !errors.Is(err, index.ErrNotFound) || exists && (err != nil || describeDocument(got) != describeDocument(doc)) {
		t.Fatalf("get %q\n got %s (%v)\nwant %s", id, describeDocument(got), err, describeDocument(doc))
	}
}

func documents(shards ...*model.Shard) (docs []index.Document) {
	for _, s := range shards {
		docs = slices.AppendSeq(docs, maps.Values(s.Docs))
	}
	return docs
}

type searcher interface {
	Search(ctx context.Context, request any, opts ...shardsmith.Option) (*search.Response, error)
}

// ask returns the reply to a search, whose body lacks its braces.
func ask(t rapid.TB, s searcher, body string) object {
	request, err := search.Parse([]byte(`{"size": 5000, "version": true, "seq_no_primary_term": true, ` + body + "}"))
	must(t, err)
	response, err := s.Search(ctx, request)
	must(t, err)
	return model.Decode(response.AppendJSON(nil))
}

// at follows a dotted path, and gives nil where there is none.
func at(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		o, _ := value.(object)
		value = o[key]
	}
	return value
}

func list(value any, path string) []any {
	elements, _ := at(value, path).([]any)
	return elements
}

func documentOf(hit any) index.Document {
	routing, _ := at(hit, "_routing").(string)
	return index.Document{
		ID: at(hit, "_id").(string), Routing: routing, Version: model.Int(at(hit, "_version")), Source: model.Encode(at(hit, "_source")),
		Revision: index.Revision{SeqNo: model.Int(at(hit, "_seq_no")), PrimaryTerm: model.Int(at(hit, "_primary_term"))},
	}
}

// queries has what each matches.
var queries = []struct {
	query   string
	matches func(source object) bool
}{
	{`{"match_all": {}}`, func(object) bool { return true }},
	{`{"term": {"tag": "red"}}`, func(s object) bool { return s["tag"] == "red" }},
	{`{"match": {"text": "green"}}`, func(s object) bool { return strings.Contains(fmt.Sprint(s["text"]), "green") }},
	{`{"range": {"n": {"gt": 9007199254740992}}}`, func(s object) bool { return model.Int(s["n"]) > 1<<53 }},
	{`{"exists": {"field": "d1"}}`, func(s object) bool { return s["d1"] != nil }},
	{`{"bool": {"must_not": {"term": {"o.s0.keyword": "red"}}}}`, func(s object) bool { return at(s, "o.s0") != "red" }},
	{`{"nested": {"path": "kids", "query": {"bool": {"filter": [{"term": {"kids.tag": "red"}}, {"range": {"kids.age": {"lt": 2}}}]}}}}`, func(s object) bool {
		return slices.ContainsFunc(list(s, "kids"), func(kid any) bool { return at(kid, "tag") == "red" && model.Int(at(kid, "age")) < 2 })
	}},
}

// checkSearches compares the hits, their count and some aggregations of each query.
func checkSearches(t rapid.TB, what string, s searcher, docs []index.Document) {
	sources := make([]object, len(docs))
	for i, doc := range docs {
		sources[i] = model.Decode(doc.Source)
	}
	for _, q := range queries {
		reply := ask(t, s, `"query": `+q.query+`, "aggs": {"tags": {"terms": {"field": "tag", "missing": "none"}}, "kids": {"nested": {"path": "kids"}}}`)
		got := map[string]int64{"total": model.Int(at(reply, "hits.total.value")), "kids": model.Int(at(reply, "aggregations.kids.doc_count"))}
		for _, hit := range list(reply, "hits.hits") {
			got[describeDocument(documentOf(hit))]++
		}
		for _, bucket := range list(reply, "aggregations.tags.buckets") {
			got[fmt.Sprint("tag ", at(bucket, "key"))] = model.Int(at(bucket, "doc_count"))
		}
		want := map[string]int64{"total": 0, "kids": 0}
		for i, source := range sources {
			if tag := source["tag"]; q.matches(source) {
				if tag == nil {
					tag = "none"
				}
				want[describeDocument(docs[i])]++
				want[fmt.Sprint("tag ", tag)]++
				want["total"]++
				want["kids"] += int64(len(list(source, "kids")))
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("%s, %s\n got %v\nwant %v", what, q.query, got, want)
		}
	}
}
