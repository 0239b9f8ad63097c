package snapshot

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func TestTheManifestRecordsTheLineage(t *testing.T) {
	position := &repository.StreamPosition{Offsets: map[int32]int64{0: 7}}
	inferred := map[string]string{"a": "object", "a.b": "text"}
	for _, want := range []repository.Lineage{
		{Inferred: inferred},
		{Inferred: inferred, Stream: position, Versions: "offset"},
		{Inferred: inferred, Stream: position, Versions: "field:v", RoutingField: "v"},
	} {
		st := store.NewFolder(t.TempDir())
		opts := Options{Index: "x", Config: []byte(`{"mappings":{"properties":{"v":{"type":"long"}}}}`), Stream: want.Stream}
		if want.Versions == "field:v" {
			opts.VersionField, opts.RoutingField = "v", "v"
		}
		_, err := Build(t.Context(), st, lines(`{"_id":"1","v":3,"a":{"b":"some words"}}`), opts)
		expect.Success(t, err)
		m, err := repository.Find(t.Context(), st, "", "")
		expect.Success(t, err)
		if diff := cmp.Diff(want, m.Indices[0].Lineage); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBuiltVersionsStayBelowAllOffsets(t *testing.T) {
	got, err := contents(t, lines(`{"_id":"a","_version":9,"n":1}`, `{"_id":"a","_version":8,"n":2}`),
		Options{Index: "x", Stream: &repository.StreamPosition{Offsets: map[int32]int64{0: 0}}})
	expect.Success(t, err)
	if diff := cmp.Diff(map[string][]string{"x/0": {`a  1 {"n":1}`}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestABuildForAStreamMakesUpNoID(t *testing.T) {
	_, err := contents(t, lines(`{"id":"a"}`), Options{Index: "x", Stream: &repository.StreamPosition{Offsets: map[int32]int64{0: 0}}})
	expect.Error(t, err, "has no id")
}
