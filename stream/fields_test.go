package stream

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/feed"
)

// recordOf reads KEY=VALUE, or KEY for a null, and headers of the form NAME=VALUE.
func recordOf(entry string, headers ...string) Record {
	key, value, found := strings.Cut(entry, "=")
	r := Record{Key: []byte(key)}
	if found {
		r.Value = []byte(value)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, "=")
		r.Headers = append(r.Headers, Header{name, []byte(value)})
	}
	return r
}

func TestFieldMapper(t *testing.T) {
	all := FieldMapper{IDField: "o.id", IndexField: "x", RoutingField: "t", VersionField: "v"}
	for _, c := range []struct {
		mapper FieldMapper
		record Record
		want   string
	}{
		{FieldMapper{}, recordOf(`k={"_id":1,"_index":"i","_routing":"r","_type":"u","n":2}`), `i/1@r {"n":2,"type":"u"}`},
		{FieldMapper{}, recordOf(`k={}`), `/k@ {}`},
		{FieldMapper{}, recordOf(`"k"={}`), `/k@ {}`},
		{FieldMapper{}, recordOf(`"k"`), `/k@ delete`},
		{FieldMapper{}, recordOf(`{"_id":"k"}={"n":1}`), `/k@ {"n":1}`},
		{FieldMapper{}, recordOf(`{"_id":"k","_routing":"r"}`), `/k@r delete`},
		{FieldMapper{}, recordOf(`{"a":1}={}`), `/{"a":1}@ {}`},
		{FieldMapper{}, recordOf(`{"a":1}`), `/{"a":1}@ delete`},
		{FieldMapper{}, recordOf(`k`, "_id=h", "_routing=r", "_index=i"), `i/h@r delete`},
		{FieldMapper{}, recordOf(``), "the delete has no id"},
		{FieldMapper{}, recordOf("\x00\x07"), "is not text"},
		{FieldMapper{}, recordOf(`k=`), "error"},
		{FieldMapper{}, recordOf(`k=[]`), "must be an object"},
		{all, recordOf(`k={"o":{"id":1},"x":"i","t":"r","v":3}`), `i/1@r v3 {"o":{"id":1},"x":"i","t":"r","v":3}`},
		{all, recordOf(`k={"x":"i","t":"r","v":3}`), `i: error field "o.id", which holds the id, is missing`},
		{all, recordOf(`{"o":{"id":1},"x":"i","t":"r","v":3}`), `i/1@r v3 delete`},
		{all, recordOf(`k`, "x=i", "t=r", "v=1970-01-01T00:00:01Z"), `i/k@r v1000 delete`},
		{all, recordOf(`k`, "x=i", "t=r"), `i/k@r delete`},
		{all, recordOf(`k`, "x=i", "t=r", "v=-1"), `i: error the version "-1"`},
		{all, recordOf(`k`, "x=i"), `i: error the delete cannot be routed`},
	} {
		var doc Document
		err := c.mapper.Map(&c.record, &doc)
		got := fmt.Sprintf("%s/%s@%s ", doc.Index, doc.ID, doc.Routing)
		if doc.HasVersion {
			got += fmt.Sprintf("v%d ", doc.Version)
		}
		if got += string(doc.Source); doc.Delete {
			got += "delete"
		}
		if err != nil {
			got = fmt.Sprintf("%s: error %v", doc.Index, err)
		}
		if got != c.want && (err == nil || !strings.Contains(got, c.want)) {
			t.Errorf("%s=%s: got %s, want %s", c.record.Key, c.record.Value, got, c.want)
		}
	}
}

func TestEachIndexHasItsOwnRoutingField(t *testing.T) {
	record := recordOf(`k={"tenant":"acme","region":"eu"}`)
	for routing, want := range map[feed.Routing]string{{}: "", {Field: "region"}: "eu", {Carried: true}: "acme"} {
		doc := Document{routing: &routing}
		if err := (FieldMapper{RoutingField: "tenant"}).Map(&record, &doc); err != nil || string(doc.Routing) != want {
			t.Errorf("%+v: got %q, %v", routing, doc.Routing, err)
		}
	}
}

func TestAGeneratedIDFollowsFromThePlace(t *testing.T) {
	ids := map[string]bool{}
	for _, r := range []Record{{Offset: 1}, {Offset: 1}, {Offset: 2}, {Partition: 1, Offset: 1}} {
		var doc Document
		if r.Value = []byte("{}"); (FieldMapper{}).Map(&r, &doc) == nil {
			ids[string(doc.ID)] = true
		}
	}
	if len(ids) != 3 {
		t.Errorf("got %v", ids)
	}
}

func FuzzFieldMapper(f *testing.F) {
	f.Add([]byte(`{"id":1}`), []byte(`{"id":1,"v":2}`), "3")
	f.Fuzz(func(t *testing.T, key, value []byte, version string) {
		for _, value := range [][]byte{value, nil} {
			var doc Document
			record := Record{Key: key, Value: value, Headers: []Header{{"v", []byte(version)}}}
			if (FieldMapper{VersionField: "v"}).Map(&record, &doc) == nil && (doc.Version < 0 || !doc.Delete && (!doc.HasVersion || len(doc.Source) < 2)) {
				t.Errorf("%+v", doc)
			}
		}
	})
}

func BenchmarkFieldMapper(b *testing.B) {
	record := recordOf(`k={"id":123456,"tenant":"acme","title":"a pair of walking boots","tags":["shoes","outdoor"],"total":129.5}`)
	mapper := FieldMapper{IDField: "id", RoutingField: "tenant"}
	var doc Document
	b.ReportAllocs()
	for b.Loop() {
		if doc.reset(); mapper.Map(&record, &doc) != nil {
			b.Fatal("refused")
		}
	}
}
