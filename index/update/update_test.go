package update_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// An empty source stands for none.
var updates = []struct {
	source, body string
	verdict      update.Verdict
	want         string
}{
	{`{"z":9007199254740993, "x":1.50,"s":"\u00e9","o":{"b":[1, 2],"a":1}}`, `{"doc":{"o":{"a":2}}}`, update.Write,
		`{"z":9007199254740993,"x":1.50,"s":"\u00e9","o":{"b":[1, 2],"a":2}}`},
	{`{"a":[1,2],"b":{"c":1},"d":1}`, `{"doc":{"a":[3],"b":null,"d":{}}}`, update.Write, `{"a":[3],"b":null,"d":{}}`},
	{`{"m":1}`, `{"doc":{"z":1,"b":[{"c":1,"p":2}],"q":3,"a":4}}`, update.Write, `{"m":1,"q":3,"a":4,"b":[{"p":2,"c":1}],"z":1}`},
	{`{}`, `{"doc":{"a":null}}`, update.Write, `{"a":null}`},
	{`{"a":1}`, `{"doc":{"a":1.0}}`, update.Write, `{"a":1.0}`},
	{`{"a":0.0}`, `{"doc":{"a":-0.0}}`, update.Write, `{"a":-0.0}`},
	{`{"a":9007199254740993}`, `{"doc":{"a":9007199254740992}}`, update.Write, `{"a":9007199254740992}`},
	{`{"a":[[1],2]}`, `{"doc":{"a":[[1,2]]}}`, update.Write, `{"a":[[1,2]]}`},
	{`{"a": 1.50,"é":"é","z":0}`, `{"doc":{"a":15e-1,"\u00e9":"\u00e9","z":-0}}`, update.Keep, `{"a": 1.50,"é":"é","z":0}`},
	{`{"a":[{"x":1,"y":2}],"o":{"k":1}}`, `{"doc":{"a":[{"y":2,"x":1}],"o":{}}}`, update.Keep, `{"a":[{"x":1,"y":2}],"o":{"k":1}}`},
	{`{"a":1}`, `{"doc":{},"detect_noop":false}`, update.Write, `{"a":1}`},
	{`{"a":1}`, `{"doc":{"b":2},"upsert":{"c":3}}`, update.Write, `{"a":1,"b":2}`},
	{``, `{"doc":{"b":2}}`, update.Missing, ``},
	{``, `{"doc":{"b":2},"upsert":{"c":3},"scripted_upsert":true}`, update.Write, `{"c":3}`},
	{``, `{"doc":{"b":2},"upsert":{"c":3},"doc_as_upsert":true}`, update.Write, `{"b":2}`},
	{``, `{"script":"not compiled","upsert":{"c":3}}`, update.Write, `{"c":3}`},
	{``, `{"script":"ctx._source.c++","scripted_upsert":true}`, update.Missing, ``},
	{``, `{"script":"ctx._source.c = [ctx.op, ctx._id, ctx._now]","upsert":{},"scripted_upsert":true}`, update.Write, `{"c":["create",null,946684800000]}`},
	{``, `{"script":"ctx.op = 'index'","upsert":{},"scripted_upsert":true}`, update.Keep, ``},
	{``, `{"script":"ctx.op = 'delete'","upsert":{},"scripted_upsert":true}`, update.Keep, ``},
	{`{"n":9007199254740993}`, `{"script":{"source":"ctx._source.n += params.by","params":{"by":2}}}`, update.Write, `{"n":9007199254740995}`},
	{`{}`, `{"script":"ctx._source.c = [ctx.op, ctx._index, ctx._id, ctx._routing, ctx._version, ctx._now]"}`, update.Write,
		`{"c":["index","jobs","7",null,3,946684800000]}`},
	{`{}`, `{"script":"ctx._source.long = ctx._version instanceof Long"}`, update.Write, `{"long":true}`},
	{`{"a":1}`, `{"script":"ctx.op = 'index'"}`, update.Write, `{"a":1}`},
	{`{"a":1}`, `{"script":"ctx.op = 'delete'"}`, update.Delete, ``},
	{`{"a":1}`, `{"script":"ctx._source.a = 2; ctx.op = 'none'"}`, update.Keep, `{"a":1}`},
	{`{"a":1}`, `{"script":"ctx.op = 'noop'"}`, update.Keep, `{"a":1}`},
	{`{"a":1}`, `{"script":"ctx.op = 'create'"}`, update.Keep, `{"a":1}`},
}

func target(source string) update.Target {
	t := update.Target{Index: "jobs", ID: "7", Version: 3}
	if source != "" {
		t.Source = []byte(source)
	}
	return t
}

func TestUpdates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range updates {
			body, err := update.Parse([]byte(c.body))
			expect.Success(t, err)
			if verdict, got, err := body.Apply(t.Context(), target(c.source)); verdict != c.verdict || string(got) != c.want || err != nil {
				t.Errorf("%s on %s: got %d %s %v, want %d %s", c.body, c.source, verdict, got, err, c.verdict, c.want)
			}
		}
	})
}

func isRefusal(err error) bool {
	_, is := errors.AsType[*search.Error](err)
	return is
}

func TestBadUpdatesAreRefused(t *testing.T) {
	for body, want := range map[string]string{
		`{}`:                                    "script or doc is missing",
		`[]`:                                    "must be an object",
		`{"doc":{},"script":"1"}`:               "both script and doc",
		`{"script":"1","doc_as_upsert":true}`:   "doc must be specified",
		`{"doc":null}`:                          "[doc] must be an object, not null",
		`{"doc":{},"upsert":[]}`:                "[upsert] must be an object, not an array",
		`{"doc":{"a":1,"a":2}}`:                 "invalid JSON",
		`{"doc":{},"fields":[]}`:                "[fields] is unknown",
		`{"doc":{},"if_seq_no":-1}`:             "[if_seq_no] must be an integer",
		`{"script":{"id":"stored"}}`:            "stored script",
		`{"script":"ctx._source.b.c = 1"}`:      "line 1",
		`{"script":"ctx._source = 1"}`:          "must be a map",
		`{"script":"ctx.op = null"}`:            "String",
		`{"script":"ctx._source.a = ctx"}`:      "self-referencing",
		`{"script":"ctx._source.a = doc['a']"}`: "doc",
	} {
		b, err := update.Parse([]byte(body))
		if err == nil {
			_, _, err = b.Apply(t.Context(), target(`{"a":1}`))
		}
		if !isRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
	expect.Error(t, (*update.Request)(nil).Validate(), "script or doc is missing")
	expect.Error(t, (&update.Request{Doc: []byte(`{"a":`)}).Validate(), "[doc]", "invalid JSON")
}

func TestParseReadsWhatIsNotTheChange(t *testing.T) {
	got, err := update.Parse([]byte(`{"doc":{},"if_seq_no":9007199254740993,"if_primary_term":"2","_source":["a"]}`))
	expect.Success(t, err)
	want := &update.Body{
		Request: update.Request{Doc: []byte("{}")}, Source: &hits.SourceFilter{Includes: []string{"a"}},
		IfSeqNo: new(int64(9007199254740993)), IfPrimaryTerm: new(int64(2)),
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAScriptEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	cancel(cause)
	r := update.Request{Script: &query.Script{Source: "for (long i = 0; i >= 0; i++) { ctx._source.n = i }"}}
	if _, _, err := r.Apply(ctx, target("{}")); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

type object = map[string]any

func anyObject(t *rapid.T, depth int) object {
	return rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "<", "", "{"}), anyValue(depth)).Draw(t, "object")
}

func anyValue(depth int) *rapid.Generator[any] {
	return rapid.Custom(func(t *rapid.T) any {
		switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
		case kind == 0 && depth > 0:
			return anyObject(t, depth-1)
		case kind == 1 && depth > 0:
			return append([]any{}, rapid.SliceOfN(anyValue(depth-1), 0, 2).Draw(t, "array")...)
		}
		return rapid.SampledFrom([]any{nil, 1.0, "\"{", true}).Draw(t, "scalar")
	})
}

func mergeMaps(into, change object) {
	for key, value := range change {
		old, _ := into[key].(object)
		if inner, isObject := value.(object); isObject && old != nil {
			mergeMaps(old, inner)
		} else {
			into[key] = value
		}
	}
}

func TestMergingBytesEqualsMergingMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := anyObject(t, 3)
		for range 5 {
			change := anyObject(t, 3)
			before, _ := json.MarshalIndent(doc, "", " ")
			text, _ := json.Marshal(change)
			mergeMaps(doc, change)
			want, _ := json.MarshalIndent(doc, "", " ")
			r := update.Request{Doc: text}
			verdict, source, err := r.Apply(context.Background(), update.Target{Source: before})
			var got object
			if err != nil || json.Unmarshal(source, &got) != nil || !reflect.DeepEqual(got, doc) || (verdict == update.Keep) != bytes.Equal(before, want) {
				t.Fatalf("%s into %s: got %d %s %v", text, before, verdict, source, err)
			}
			if verdict, _, _ = r.Apply(context.Background(), update.Target{Source: source}); verdict != update.Keep {
				t.Fatalf("%s changes %s a second time", text, source)
			}
		}
	})
}

func FuzzUpdate(f *testing.F) {
	for _, c := range updates {
		f.Add(c.source, c.body)
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		body, err := update.Parse([]byte(text))
		if err != nil {
			if !isRefusal(err) {
				t.Fatal(err)
			}
			return
		}
		verdict, result, err := body.Apply(t.Context(), target(source))
		if err != nil && !isRefusal(err) {
			t.Fatal(err)
		}
		if verdict == update.Write && body.Script == nil {
			expect.Success(t, new(jsonscan.Tape).Scan(result))
		}
	})
}

func BenchmarkApply(b *testing.B) {
	job := target(`{"state":"ready","attempts":0,"queue":"mail","due":1700000000000,"payload":{"to":"a@example.com","text":"` + strings.Repeat("word ", 40) + `"}}`)
	for name, r := range map[string]update.Request{
		"doc":    {Doc: []byte(`{"state":"running","worker":7}`)},
		"script": {Script: &query.Script{Source: "ctx._source.attempts++; ctx._source.state = params.state", Params: object{"state": "running"}}},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := r.Apply(b.Context(), job); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func ExampleRequest_Apply() {
	r := update.Request{Doc: []byte(`{"job":{"state":"done"}}`)}
	_, source, _ := r.Apply(context.Background(), update.Target{Source: []byte(`{"job":{"id":7,"state":"ready"},"price":1.50}`)})
	fmt.Println(string(source))
	// Output: {"job":{"id":7,"state":"done"},"price":1.50}
}
