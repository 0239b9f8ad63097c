package shardsmith_test

import (
	"math"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/query"
)

type cents float64

func (cents) MarshalJSON() ([]byte, error) { return []byte("100"), nil }

func TestAWholeFloatStaysAFloat(t *testing.T) {
	type part struct{ W float32 }
	doc := struct {
		Price, Huge float64
		Count       int
		Parts       []part
		List        []float64
		Quoted      float64 `json:",string"`
		Own         cents
		Loose       map[string]any
		Big         uint
	}{10, 1e21, 3, []part{{0.5}, {2}}, []float64{0.5, -1, 2}, 4, 1, map[string]any{"year": 1965.0}, math.MaxUint}
	ix, err := shardsmith.InMemory(nil)
	expect.Success(t, err)
	defer func() { expect.Success(t, ix.Close()) }()
	var batch shardsmith.Batch
	for _, id := range []string{"1", "2"} {
		batch.Put(id, doc)
	}
	_, err = ix.Bulk(t.Context(), &batch, shardsmith.Refresh())
	expect.Success(t, err)
	const want = `{"Price":10.0,"Huge":1e+21,"Count":3,"Parts":[{"W":0.5},{"W":2.0}],"List":[0.5,-1.0,2.0],"Quoted":"4","Own":100,"Loose":{"year":1965},"Big":18446744073709551615}`
	for _, id := range []string{"1", "2"} {
		if got, err := ix.Get(t.Context(), id); err != nil || string(got.Source) != want {
			t.Errorf("got %s and %v", got.Source, err)
		}
	}
	_, err = ix.Update(t.Context(), "1", query.Script{Source: "ctx._source.Price /= 4.0"}, shardsmith.Refresh())
	expect.Success(t, err)
	for text, want := range map[string]int{"Price:2.5": 1, "Big:>9223372036854775807": 2} {
		if n, err := ix.Count(t.Context(), text); n != want || err != nil {
			t.Errorf("%s matches %d: %v", text, n, err)
		}
	}
}
