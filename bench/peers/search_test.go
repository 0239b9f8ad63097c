package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/query/search"
)

func testTokenizer(t *testing.T, analyzer string) *tokenizer {
	config, err := mapping.ParseConfig(fmt.Appendf(nil,
		`{"mappings":{"properties":{"text":{"type":"text","analyzer":%q,"position_increment_gap":2}}}}`, analyzer), mapping.Options{})
	if err != nil {
		t.Fatal(err)
	}
	tokens, err := newTokenizer(config)
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

func TestTokensKeepTheirPositions(t *testing.T) {
	for analyzer, want := range map[string]string{"english": " cat  dog   50", "keyword": "The%20cats%20and%20dogs   50%25"} {
		got, err := testTokenizer(t, analyzer).appendRecord(nil, []byte(`{"a":"b","text":["The cats and dogs",null,"50%"]}`))
		if string(got) != want {
			t.Errorf("%s gives %q, %v", analyzer, got, err)
		}
	}
}

func TestQueriesAreReadAndDerived(t *testing.T) {
	c := &corpus{records: 50}
	for i := range c.records {
		c.text = fmt.Appendf(c.text, `{"text":"the w%d of x%d and y%d are in z%d"}`+"\n", i, i%3, i%7, i%11)
	}
	derive := func() []classQuery {
		d := deriver{tokenizer: testTokenizer(t, "standard"), rng: rand.New(rand.NewPCG(1, 2))}
		if err := d.read([]byte(`{"query":"+\"The Who\" uk -e-mail","tags":["mixed","other"]}`)); err != nil {
			t.Fatal(err)
		}
		if err := d.derive(c); err != nil {
			t.Fatal(err)
		}
		return d.queries
	}
	queries := derive()
	if got := queries[0].line(); got != "+the who\t?uk\t-e\t-mail\n" {
		t.Errorf("the libraries get %q", got)
	}
	sizes := map[string]int{}
	for name, members := range byClass(queries) {
		sizes[name] = len(members)
	}
	if want := map[string]int{"mixed": leastQueries, "term": ownQueries, "long": ownQueries}; !reflect.DeepEqual(sizes, want) {
		t.Errorf("the classes are %v", sizes)
	}
	if !reflect.DeepEqual(queries, derive()) {
		t.Error("the queries change from run to run")
	}
}

func TestAnswersAgree(t *testing.T) {
	ours := answer{5, []int{7, 3, 4}, []float32{2, 1, 1}}
	for _, c := range []struct {
		theirs       answer
		count, score bool
	}{
		{ours, true, true},
		{answer{6, ours.docs, ours.scores}, false, false},
		{answer{5, []int{7, 4, 3}, ours.scores}, true, false},
		{answer{5, []int{7, 4, 3}, []float32{2, 1.0000001, 1}}, true, true},
		{answer{5, []int{3, 7, 4}, []float32{2, 1.0000001, 1}}, true, false},
		{answer{5, ours.docs, []float32{2, 1.001, 1}}, true, false},
	} {
		if ours.agrees(c.theirs, false) != c.count || ours.agrees(c.theirs, true) != c.score {
			t.Errorf("%v is misjudged", c.theirs)
		}
	}
}

func TestResponsesDiffer(t *testing.T) {
	decode := func(text string) (value any) {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	ours := decode(`{"a":[1432500000000,0.5]}`)
	for theirs, same := range map[string]bool{
		`{"a":[1432500000000,0.50000001]}`: true, `{"a":[1432500000001,0.5]}`: false, `{"a":[1432500000000,0.501]}`: false,
		`{"a":[1432500000000]}`: false, `{}`: false, `{"a":"b"}`: false,
	} {
		if err := differ("", ours, decode(theirs), scoreError); (err == nil) != same {
			t.Errorf("%s: %v", theirs, err)
		}
	}
}

func TestRequestsParse(t *testing.T) {
	for _, corpus := range []string{"logs", "places", "text", "nested"} {
		cases, err := readRequests(corpus)
		if err != nil || len(cases) == 0 {
			t.Fatal(corpus, err)
		}
		for _, c := range cases {
			if _, err := search.Parse(c.Body); err != nil {
				t.Errorf("%s: %v", c.Case, err)
			}
		}
	}
}

func TestATenthIsDeleted(t *testing.T) {
	deleted := 0
	for doc := range 10_000 {
		if shapes["segments"].deleted(doc) {
			deleted++
		}
	}
	if deleted < 900 || deleted > 1100 {
		t.Errorf("%d of 10,000 documents are deleted", deleted)
	}
}
