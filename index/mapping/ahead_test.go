package mapping_test

import (
	"cmp"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
)

// arrive takes documents as a live index does. It returns their errors and the last mapping, and how often that has grown.
func arrive(t failer, m *mapping.Mapping, docs []string, ahead bool) (outcome string, growths int) {
	var arrivals []mapping.Arrival
	for _, doc := range docs {
		arrivals = append(arrivals, mapping.Arrival{Source: []byte(doc), Meta: mapping.Meta{ID: []byte("1")}})
	}
	for len(arrivals) > 0 {
		p := m.NewParser()
		_ = p.Scan(arrivals[0].Source) // parsing then fails too
		grown, err := p.ParseAlone(arrivals[0].Meta, nil, new(segment.Document))
		switch {
		case grown == nil:
			outcome, arrivals = outcome+fmt.Sprintln(err), arrivals[1:]
		case ahead:
			m, growths = cmp.Or(m.GrownFor(arrivals), grown), growths+1
		default:
			m, growths = grown, growths+1
		}
	}
	return outcome + toJSON(t, m), growths
}

func TestGrowingAheadChangesNoOutcome(t *testing.T) {
	bases := append(dynamicMappings(t), mustConfig(t, `{"settings":{"mapping.total_fields.limit":7}}`, mapping.OpenSearch).Mapping)
	document := unmappedDocuments("a", "b", "c", "d", "e", "f", "g", "a.b", "c.a")
	rapid.Check(t, func(t *rapid.T) {
		base, docs := bases[rapid.IntRange(0, len(bases)-1).Draw(t, "base")], rapid.SliceOfN(document, 2, 12).Draw(t, "docs")
		want, _ := arrive(t, base, docs, false)
		if got, _ := arrive(t, base, docs, true); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestDatesOfTwoFormatsRetypeNoEarlierField(t *testing.T) {
	base, docs := dynamicMappings(t)[1], []string{`{"c.a":1}`, `{"a":["2015-01-01","2015/01/01"]}`}
	want, _ := arrive(t, base, docs, false)
	if got, _ := arrive(t, base, docs, true); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestABatchGrowsTheMappingOnce(t *testing.T) {
	var docs []string
	for i := range 300 {
		docs = append(docs, fmt.Sprintf(`{"n%d":1,"o":{"s%d":"x"},"none":null}`, i, i/2))
	}
	if _, growths := arrive(t, mustMapping(t, `{}`), docs, true); growths != 1 {
		t.Errorf("it has grown %d times", growths)
	}
}
