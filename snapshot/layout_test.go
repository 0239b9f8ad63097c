package snapshot

import (
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func TestWhichFieldsHaveSkipIndexes(t *testing.T) {
	opts := Options{Target: "opensearch-3.3", Config: []byte(`{"mappings":{"properties":{"@timestamp":{"type":"date","skip_list":false},
		"asked":{"type":"long","skip_list":true},"day":{"type":"date"},"n":{"type":"long"},"o.@timestamp":{"type":"date"}}}}`)}
	config, err := opts.ParseConfig()
	expect.Success(t, err)
	for sortedBy, want := range map[string][]string{"": {"@timestamp", "asked"}, "n": {"@timestamp", "asked"}, "day": {"@timestamp", "asked", "day"}} {
		if got := skipIndexed(config.Mapping, sortedBy); !slices.Equal(got, want) {
			t.Errorf("sorted by %q: got %q, want %q", sortedBy, got, want)
		}
	}
}

func TestSkipListNeedsItsServer(t *testing.T) {
	const field = `{"type":"long","skip_list":true}`
	for _, mappings := range []string{`{"properties":{"n":` + field + `}}`, `{"dynamic_templates":[{"all":{"match":"*","mapping":` + field + `}}]}`} {
		for target, refusal := range map[repository.Target]string{"": "opensearch-3.3", "opensearch-3.2": "opensearch-3.3", "elasticsearch-9.1": "skip_list", "opensearch-3.5": "", "native": ""} {
			opts := Options{Index: "x", Target: target, Config: []byte(`{"mappings":` + mappings + `}`)}
			if _, err := Build(t.Context(), store.NewFolder(t.TempDir()), lines(`{"n":1}`), opts); refusal == "" {
				expect.Success(t, err)
			} else {
				expect.Error(t, err, refusal)
			}
		}
	}
}

func TestASortedIndexNeedsAFormatThatItsServerRestores(t *testing.T) {
	opts := Options{Config: []byte(`{"settings":{"sort.field":"n"},"mappings":{"properties":{"n":{"type":"long"}}}}`)}
	for target, refused := range map[repository.Target]bool{"opensearch-3.2": false, "opensearch-3.3": true, "opensearch-3.4.0": true, "opensearch-3.5": false} {
		opts.Target = target
		if _, err := opts.ParseConfig(); refused {
			expect.Error(t, err, "give the target opensearch-3.1")
		} else {
			expect.Success(t, err)
		}
	}
}

func TestARepositoryHoldsSeveralVersions(t *testing.T) {
	st, _ := buildInto(t, Options{}, `{"a":1}`)
	_, err := Build(t.Context(), st, lines(`{"a":2}`), Options{Index: "x", Target: "opensearch-3.5"})
	expect.Success(t, err)
	if report, err := repository.Verify(t.Context(), st, "", nil); err != nil || report.Documents != 2 {
		t.Errorf("%+v, %v", report, err)
	}
}
