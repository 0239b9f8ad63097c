package shardsmith_test

import (
	"math"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/query"
)

func TestAWholeFloatStaysAFloatInAScript(t *testing.T) {
	ix, err := shardsmith.InMemory(nil)
	expect.Success(t, err)
	defer func() { expect.Success(t, ix.Close()) }()
	type part struct{ W float32 }
	_, err = ix.Put(t.Context(), "1", struct {
		Price, Large, Doubled float64
		Count                 int
		Parts                 []part
		Loose                 map[string]any
	}{10, 1e9, 3, 10, []part{{0.5}, {2}}, map[string]any{"year": 1965.0}})
	expect.Success(t, err)
	const script = "def s = ctx._source; s.Price /= 4; s.Doubled *= 2; s.Count /= 4; s.Parts[1].W += 0.5"
	_, err = ix.Update(t.Context(), "1", query.Script{Source: script})
	expect.Success(t, err)
	const want = `{"Price":2.5,"Large":1000000000,"Doubled":6,"Count":2,"Parts":[{"W":0.5},{"W":2.5}],"Loose":{"year":1965}}`
	if got, err := ix.Get(t.Context(), "1"); err != nil || string(got.Source) != want {
		t.Errorf("got %s and %v", got.Source, err)
	}
}

func TestAUintIsUnsignedOnlyIfItHasToBe(t *testing.T) {
	ix, err := shardsmith.InMemory(nil)
	expect.Success(t, err)
	defer func() { expect.Success(t, ix.Close()) }()
	_, err = ix.Put(t.Context(), "1", struct{ Small, Big uint }{1, math.MaxUint})
	expect.Success(t, err)
	_, err = ix.Put(t.Context(), "2", `{"Small":-1,"Big":95}`, shardsmith.Refresh())
	expect.Success(t, err)
	if n, err := ix.Count(t.Context(), "Big:>100"); n != 1 || err != nil {
		t.Errorf("%d match: %v", n, err)
	}
}
