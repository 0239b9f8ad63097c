package searchtest_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
)

func TestLiveDocumentsAreTheRootsThatAreNotDeleted(t *testing.T) {
	deleted := func(doc int) bool { return doc%7 == 0 }
	x := searchtest.Build(t, searchtest.Synthetic{Docs: 300, Nested: true}.Corpus(), searchtest.Options{Shards: 2, Segments: 3, Deleted: deleted})
	var got, want []int
	for shard, views := range x.Shards {
		origins := x.Origins[shard]
		for _, view := range views {
			for doc := range view.Docs() {
				if view.Live[0].Has(uint16(doc)) {
					got = append(got, origins[doc])
				}
			}
			origins = origins[view.Docs():]
		}
		if len(views) != 3 || len(origins) != 0 || !slices.IsSorted(x.Origins[shard]) {
			t.Errorf("shard %d has %d segments, and the documents %v", shard, len(views), x.Origins[shard])
		}
	}
	for doc := range 300 {
		if !deleted(doc) {
			want = append(want, doc)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUnmappedFieldsAreInferred(t *testing.T) {
	x := searchtest.Build(t, searchtest.Of("", `{"n": 1}`, `{"_id": "b", "n": 1.5}`), searchtest.Options{})
	if x.Config.Mapping.Field("n").Type != "double" || x.ID(0) != "0" || x.ID(1) != "b" || x.Shards[0][0].Live != nil {
		t.Errorf("got %+v", x)
	}
}

func TestSyntheticFieldsDoNotDependOnEachOther(t *testing.T) {
	all := searchtest.Synthetic{Seed: 1, Docs: 50}.Corpus()
	for i, doc := range (searchtest.Synthetic{Seed: 1, Docs: 50, Fields: []string{"body"}}).Corpus().Docs {
		if _, body, _ := bytes.Cut(doc[:len(doc)-1], []byte(",")); !bytes.Contains(all.Docs[i], body) {
			t.Fatalf("%s is not in %s", body, all.Docs[i])
		}
	}
}
