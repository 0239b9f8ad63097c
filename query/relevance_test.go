package query_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
)

// The Cranfield collection has questions, and judgments of how well documents answer them.
func TestRelevanceEqualsOpenSearchs(t *testing.T) {
	const depth, want = 10, "0.3587"
	lines := func(name string) []string {
		text, err := os.ReadFile(oracle.Shared(t, "corpora/"+name))
		if err != nil {
			t.Fatal(err)
		}
		return slices.Collect(strings.Lines(string(text)))
	}
	grades := map[string]map[string]int{}
	for _, line := range lines("relevance.qrels.txt") {
		var question, doc string
		var grade int
		if _, err := fmt.Sscanf(line, "%s 0 %s %d", &question, &doc, &grade); err != nil {
			t.Fatal(err)
		}
		if grades[question] == nil {
			grades[question] = map[string]int{}
		}
		grades[question][doc] = grade
	}
	gain := func(grades []int) (sum float64) {
		for rank, grade := range grades[:min(depth, len(grades))] {
			sum += float64(grade) / math.Log2(float64(rank+2))
		}
		return sum
	}

	index, questions, total := searchtest.Whole(t, "relevance"), lines("relevance.queries.ndjson"), 0.0
	for _, line := range questions {
		var question struct {
			ID    string `json:"_id"`
			Query string
		}
		if err := json.Unmarshal([]byte(line), &question); err != nil {
			t.Fatal(err)
		}
		shard := index.Shard()
		node := (&query.Env{Config: index.Config}).Lower(query.Match{Field: "text", Text: question.Query})
		hits, _ := shard.Rank(node.Weigh(shard, 1, true), plan.Ranking{Size: depth})
		var found []int
		for _, hit := range hits {
			found = append(found, grades[question.ID][index.ID(hit.Doc)])
		}
		shard.Close()
		ideal := slices.Sorted(maps.Values(grades[question.ID]))
		slices.Reverse(ideal)
		total += gain(found) / gain(ideal)
	}
	if got := fmt.Sprintf("%.4f", total/float64(len(questions))); got != want {
		t.Errorf("the mean nDCG@%d is %s, want %s", depth, got, want)
	}
}
