package search_test

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/search"
)

func TestTermsJoinIntegersWithFractions(t *testing.T) {
	var indices []*search.Index
	for kind, values := range map[string]string{"long": "[-3,10]", "unsigned_long": "[10,18446744073709551615]", "double": "[10,1.5]"} {
		corpus := searchtest.Of(`{"mappings":{"properties":{"n":{"type":"`+kind+`"}}}}`, `{"n":`+values+`}`)
		indices = append(indices, indexOf(kind, searchtest.Build(t, corpus, searchtest.Options{})))
	}
	got, err := answer(t.Context(), `{"size":0,"aggs":{"a":{"terms":{"field":"n"}}}}`, indices...)
	const want = `[{"key":10.0,"doc_count":3},{"key":-3.0,"doc_count":1},{"key":1.5,"doc_count":1},{"key":1.8446744073709552E19,"doc_count":1}]`
	if err != nil || !strings.Contains(got, want) {
		t.Errorf("got %s, %v", got, err)
	}
}
