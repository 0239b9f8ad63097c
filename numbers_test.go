package shardsmith_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
)

type object = map[string]any

type property struct {
	Type       string
	Properties map[string]property
}

// typesOf returns the type of each field that is no object.
func typesOf(ix *shardsmith.Index) map[string]string {
	var config struct{ Mappings property }
	must(0, json.Unmarshal(must(ix.Config()), &config))
	types := map[string]string{}
	var collect func(string, property)
	collect = func(prefix string, parent property) {
		for name, p := range parent.Properties {
			if collect(prefix+name+".", p); p.Properties == nil {
				types[prefix+name] = p.Type
			}
		}
	}
	collect("", config.Mappings)
	return types
}

type (
	measures struct{ Weight, Hidden float64 }
	Absent   struct{ Missing float64 }
	tree     struct {
		Size float32
		Next *tree `json:",omitempty"`
	}
	ownJSON struct{ N float64 }
)

func (ownJSON) MarshalJSON() ([]byte, error) { return []byte(`{"N":1}`), nil }

func TestGoTypesDecideTheTypesOfNewNumbers(t *testing.T) {
	ix := openAt(t, "", &options{Config: `{"mappings": {"properties": {"Mapped": {"type": "integer"}}, "dynamic_templates": [
		{"t": {"match": "Small", "match_mapping_type": "double", "mapping": {"type": "half_float"}}}]}}`})
	must(ix.Put(t.Context(), "1", &struct {
		measures
		*Absent
		Hidden        int
		Renamed       *float64 `json:"name,omitempty"`
		Quoted        float64  `json:",string"`
		Skipped       float64  `json:"-"`
		Mapped, Small float64
		Hash          uint64
		When          time.Time
		List          []float64
		Trees         []tree
		ByNumber      map[int]float64
		Own           ownJSON
		Any           any
	}{
		Renamed: new(1e20), List: []float64{1, 2}, Trees: []tree{{}, {Next: &tree{}}}, ByNumber: map[int]float64{7: 1},
		Any: object{"f": 1.0, "i": 1, "a.b": 2.0, "mixed": []any{1.0, "a"}, "signs": []any{uint64(1), -1}, "raw": shardsmith.JSON(`1`)},
	}))
	must(ix.Put(t.Context(), "2", `{"Skipped": 1, "Missing": 1}`))
	must(ix.Update(t.Context(), "2", object{"merged": 1.0}))
	must(ix.Update(t.Context(), "3", object{}, shardsmith.Upsert(object{"upserted": 1.0})))
	want := map[string]string{"Mapped": "integer", "Small": "half_float", "Hash": "unsigned_long", "When": "date", "Quoted": "text", "Any.mixed": "text"}
	for _, path := range []string{"Weight", "name", "List", "Trees.Size", "Trees.Next.Size", "ByNumber.7", "Any.f", "Any.a.b", "merged", "upserted"} {
		want[path] = "double"
	}
	for _, path := range []string{"Hidden", "Own.N", "Any.i", "Any.signs", "Any.raw", "Skipped", "Missing"} {
		want[path] = "long"
	}
	if got := typesOf(ix); !maps.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestLaterNumbersAreNotCutToFitTheFirst(t *testing.T) {
	type item struct {
		Price, Rate float64
		Hash        uint64
	}
	ctx, path := t.Context(), t.TempDir()
	ix := openAt(t, path, nil)
	items := []item{{10, 0.5, 9}, {10.25, 1234567.88, math.MaxInt64 + 1}, {10.5, 1234567.89, math.MaxUint64}}
	var batch shardsmith.Batch
	for _, i := range []int{0, 2, 1} {
		batch.Put(fmt.Sprint(i), items[i])
	}
	must(ix.Bulk(ctx, &batch))
	must(0, ix.Close())
	ix = openAt(t, path, nil)
	wantCount(t, ix, "Price:>10.25 AND Rate:>1234567.88 AND Hash:>9223372036854775808", 1)
	for _, field := range []string{"Price", "Rate", "Hash"} {
		var got []item
		for hit, err := range shardsmith.All[item](ctx, ix, []byte(`{"sort": ["`+field+`"]}`)) {
			got = append(got, must(hit, err).Doc)
		}
		if !slices.Equal(got, items) {
			t.Errorf("by %s: %v", field, got)
		}
	}
	var response struct {
		Aggregations map[string]struct{ Value float64 }
	}
	must(0, json.Unmarshal(must(json.Marshal(must(ix.Search(ctx, []byte(`{"aggs": {"s": {"sum": {"field": "Price"}}}}`))))), &response))
	if sum := response.Aggregations["s"].Value; sum != 30.75 {
		t.Errorf("the sum is %v", sum)
	}
}

func TestNoFractionInJSONIsCutToFitAnEarlierInteger(t *testing.T) {
	ctx, path := t.Context(), t.TempDir()
	ix := openAt(t, path, nil)
	var batch shardsmith.Batch
	for i, doc := range []string{`{"price": 10, "stock": 3, "rate": 0.5}`, `{"price": 11}`, `{"price": 10.99}`} {
		batch.Put(fmt.Sprint(i), doc)
	}
	must(ix.Bulk(ctx, &batch))
	must(0, ix.Close())
	ix = openAt(t, path, &options{Config: `{"mappings": {"properties": {"other": {"type": "keyword"}}}}`})
	must(ix.Put(ctx, "3", `{"rate": 1234567.89, "stock": 4.0, "late": 1}`, shardsmith.Refresh()))
	wantCount(t, ix, "price:>10.5 OR rate:>1234567.88", 3)
	for _, field := range []string{"stock", "late"} {
		_, err := ix.Put(ctx, "4", `{"`+field+`": 1.5}`)
		expect.Error(t, err, field, "has a fraction")
	}
}
