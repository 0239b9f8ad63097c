package snapshot

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// TestASortedBuild has repeated ids, unmapped fields, and a record that only the second pass rejects, which has beaten another.
func TestASortedBuild(t *testing.T) {
	type record struct {
		id, rank int
		source   string
	}
	const config = `{"settings":{"sort.field":"rank","sort.order":"desc"},"mappings":{"properties":{"rank":{"type":"integer"},
		"text":{"type":"text","position_increment_gap":2000000000},"padding":{"type":"object","enabled":false}}}}`
	rng, padding := rand.New(rand.NewPCG(1, 1)), strings.Repeat(".", 4000)
	var input, want []string
	var winners []record
	for n := range 1500 {
		r := record{id: rng.IntN(1200), rank: rng.IntN(100)}
		r.source = fmt.Sprintf(`{"rank":%d,"padding":%q%s}`, r.rank, padding, []string{"", `,"new":1`}[n%2])
		input = append(input, fmt.Sprintf(`{"_id":%d,%s`, r.id, r.source[1:]))
		winners = append(slices.DeleteFunc(winners, func(old record) bool { return old.id == r.id }), r)
	}
	input = append(input, fmt.Sprintf(`{"_id":%d,"rank":50,"text":["a","b","c"]}`, winners[0].id))
	slices.SortStableFunc(winners, func(a, b record) int { return b.rank - a.rank })
	for _, r := range winners {
		want = append(want, fmt.Sprintf("%d  1 %s", r.id, r.source))
	}
	for _, memory := range []int64{MinMemory, 0} {
		got, err := contents(t, lines(input...), Options{Index: "test", Config: []byte(config), Memory: memory, MaxErrors: 1, TempDir: t.TempDir()})
		expect.Success(t, err)
		if !slices.Equal(got["test/0"], want) {
			t.Errorf("with a budget of %d, got %.30q, want %.30q", memory, got["test/0"], want)
		}
	}
}

func TestASortedJobEqualsTheLocalBuild(t *testing.T) {
	var sources []string
	for n := range 60 {
		sources = append(sources, fmt.Sprintf(`{"_id":%d,"key":"k%d","new":%d}`, n%50, n*7%11, n))
	}
	records := recordsOf(sources...)
	opts := Options{Index: "test", Shards: 2, Config: []byte(`{"settings":{"sort.field":"key"},"mappings":{"properties":{"key":{"type":"keyword"}}}}`)}
	j := startJob(t, slices.Collect(slices.Chunk(records, 25)), opts, 2)
	got, err := j.commit(j.reduceAll(j.mapAll()))
	expect.Success(t, err)
	if diff := cmp.Diff(buildLocally(t, records, opts), got); diff != "" {
		t.Error(diff)
	}
}

func TestNestedFieldsInASortedIndexNeedANewTarget(t *testing.T) {
	for _, mappings := range []string{
		`"properties":{"n":{"type":"long"},"o":{"type":"nested"}}`,
		`"properties":{"n":{"type":"long"}},"dynamic_templates":[{"t":{"match":"o","mapping":{"type":"nested"}}}]`,
	} {
		opts := Options{Index: "test", Config: []byte(`{"settings":{"sort.field":"n"},"mappings":{` + mappings + `}}`)}
		input := lines(`{"_id":1,"n":2,"o":[{"a":1},{"a":2}]}`, `{"_id":2,"n":1,"o":{"a":3}}`)
		_, err := contents(t, input, opts)
		expect.Error(t, err, "cannot have nested fields when index sort is activated", "OpenSearch 3.5")
		opts.Target = "opensearch-3.5"
		got, err := contents(t, input, opts)
		if expect.Success(t, err); len(got["test/0"]) != 2 || got["test/0"][0][0] != '2' {
			t.Errorf("got %q", got)
		}
	}
}
