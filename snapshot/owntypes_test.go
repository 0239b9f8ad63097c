package snapshot_test

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

func TestOnlyANativeBuildTakesFlattenedAndWildcard(t *testing.T) {
	for _, name := range []string{"flattened", "wildcard"} {
		definition := `{"type":"` + name + `"}`
		for _, mappings := range []string{`{"properties":{"f":` + definition + `}}`, `{"dynamic_templates":[{"t":{"match":"f","mapping":` + definition + `}}]}`} {
			for _, target := range []repository.Target{"", repository.OpenSearch, repository.Elasticsearch, repository.Native} {
				_, err := (&snapshot.Options{Target: target, Config: []byte(`{"mappings":` + mappings + `}`)}).ParseConfig()
				if refused := err != nil && strings.Contains(err.Error(), "the type "+name+" is not supported"); refused == (target == repository.Native) {
					t.Errorf("%s for %q: %v", mappings, target, err)
				}
			}
		}
	}
}
