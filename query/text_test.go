package query_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
)

// fables has the documents 0 to 3, in two segments.
func fables(t searchtest.Failer) *searchtest.Index {
	return searchtest.Once("fables", func() *searchtest.Index {
		return searchtest.Build(t, searchtest.Of(`{
			"settings": {"analysis": {
				"filter": {"both": {"type": "asciifolding", "preserve_original": true}},
				"analyzer": {"both": {"tokenizer": "standard", "filter": ["lowercase", "both"]}}}},
			"mappings": {"properties": {
				"a": {"type": "text"}, "b": {"type": "text"}, "stems": {"type": "text", "analyzer": "english"},
				"accents": {"type": "text", "analyzer": "both"}, "flat": {"type": "text", "index_options": "freqs"},
				"tag": {"type": "keyword", "fields": {"column": {"type": "keyword", "index": false}}},
				"year": {"type": "short"}, "day": {"type": "date"}}}}`,
			`{"a": "The quick brown fox", "b": "Aesop", "stems": "Foxes of the wood", "tag": "Wild Life", "year": 1484}`,
			`{"a": "The lazy dog", "b": "quick reading", "accents": "café", "year": 1668, "day": "2020-05-01T23:00:00Z"}`,
			`{"a": ["A quiet fox", "brown bread"], "b": "Aesop fox", "accents": "cafe", "tag": "wild"}`,
			`{"a": "Brown, quick", "year": 1919}`,
		), searchtest.Options{Segments: 2})
	})
}

func runOnFables(t searchtest.Failer, q query.Query) (shape string, docs []int, err error) {
	return runOn(fables(t), q)
}

// runOn returns the shape in which a query runs, and the documents that match.
func runOn(index *searchtest.Index, q query.Query) (shape string, docs []int, err error) {
	shard := index.Shard()
	defer shard.Close()
	err = fault.Try(func() {
		node := (&query.Env{Config: index.Config}).Lower(q)
		if s, ok := node.(*plan.Simplified); ok {
			node = s.For(shard)
		}
		hits, _ := shard.Rank(node.Weigh(shard, 1, true), plan.Ranking{Size: 10})
		for _, hit := range hits {
			docs = append(docs, hit.Doc)
		}
		shape = node.String()
	})
	slices.Sort(docs)
	return shape, docs, err
}

func runJSONOnFables(t searchtest.Failer, text string) (shape string, docs []int, err error) {
	q, err := query.Parse([]byte(text))
	if err != nil {
		return "", nil, err
	}
	return runOnFables(t, q)
}

func inA(text string) string {
	return fmt.Sprintf(`{"query_string": {"query": %q, "fields": ["a"]}}`, text)
}

func simplyInA(text string) string { return strings.Replace(inA(text), "query_", "simple_query_", 1) }

var textShapes = map[string]string{
	`{"match": {"a": "Quick, fox!"}}`:                                                 `a:quick a:fox`,
	`{"match": {"a": "fox dog fox"}}`:                                                 `(a:fox)^2.0 a:dog`,
	`{"match": {"a": 1.50}}`:                                                          `a:1.5`,
	`{"match": {"a": {"query": "x y", "operator": "AND", "boost": 2}}}`:               `(+a:x +a:y)^2.0`,
	`{"match": {"a": {"query": "x y z", "minimum_should_match": "67%"}}}`:             `(a:x a:y a:z)~2`,
	`{"match": {"a": {"query": "w x y z", "minimum_should_match": "2<-1 9<1"}}}`:      `(a:w a:x a:y a:z)~3`,
	`{"match": {"a": {"query": "x y", "minimum_should_match": "-25%"}}}`:              `+a:x +a:y`,
	`{"match": {"a": {"query": "x", "minimum_should_match": 2}}}`:                     `a:x`,
	`{"match": {"a": {"query": "Running", "analyzer": "english"}}}`:                   `a:run`,
	`{"match": {"stems": {"query": "the", "zero_terms_query": "all"}}}`:               `*:*`,
	`{"match": {"accents": "Café x"}}`:                                                `Synonym(accents:cafe accents:café) accents:x`,
	`{"match_phrase": {"stems": {"query": "the foxes of wood", "slop": 1}}}`:          `stems:"fox ? wood"~1`,
	`{"match_phrase_prefix": {"a": "the qu"}}`:                                        `a:"the (quick quiet)"`,
	`{"match_phrase_prefix": {"a": {"query": "qu", "max_expansions": 1}}}`:            `a:quick`,
	`{"multi_match": {"query": "x", "fields": ["a^2", "b"], "tie_breaker": 0.5}}`:     `((a:x)^2.0 | b:x)~0.5`,
	`{"multi_match": {"query": "x y", "fields": ["a", "b"], "type": "most_fields"}}`:  `a:x a:y b:x b:y`,
	`{"multi_match": {"query": "x y", "fields": ["a", "b"], "type": "cross_fields"}}`: `(a:x | b:x) (a:y | b:y)`,
	`{"multi_match": {"query": "x", "fields": ["a*^2", "a^3", "none"]}}`:              `((a:x)^6.0 | (accents:x)^2.0)`,
	`{"bool": {}}`: `*:*`,
	`{"bool": {"must_not": {"match": {"a": "x"}}}}`:                                                    `-a:x #*:*`,
	`{"bool": {"filter": {"match": {"a": "x"}}}}`:                                                      `(ConstantScore(a:x))^0.0`,
	`{"bool": {"must": {"match": {"a": "x y"}}, "filter": {"match": {"b": "z"}}}}`:                     `(a:x a:y #b:z)~1`,
	`{"bool": {"should": {"match": {"a": "x y"}}, "filter": {"match": {"a": "x"}}}}`:                   `+a:x a:y`,
	`{"query_string": {"query": "x", "fields": ["a^2", "a"]}}`:                                         `(a:x)^2.0`,
	`{"query_string": {"query": "accents:Café*", "analyze_wildcard": true, "rewrite": "top_terms_1"}}`: `(accents:cafe)^2.0`,
	inA(`x AND y OR z`):       `+a:x +a:y a:z`,
	inA(`x OR y AND NOT z`):   `+a:y -a:z a:x`,
	inA(`b:(x y)^2 "x y"~3`):  `(b:x b:y)^2.0 a:"x y"~3`,
	inA(`stems:the AND x`):    `a:x`,
	simplyInA(`x | y + z`):    `+(a:x a:y) +a:z`,
	simplyInA(`x -y`):         `a:x (-a:y *:*)`,
	simplyInA(`("x y"~2 + z`): `+a:"x y"~2 +a:z`,
}

func TestTextShapes(t *testing.T) {
	for text, want := range textShapes {
		if got, _, err := runJSONOnFables(t, text); err != nil || got != want {
			t.Errorf("%s runs as %s (%v), want %s", text, got, err, want)
		}
	}
}

var textMatches = map[string][]int{
	`{"match": {"tag": "Wild Life"}}`:                                                                 {0},
	`{"match": {"year": "1668"}}`:                                                                     {1},
	`{"match": {"year": {"query": "x", "lenient": true}}}`:                                            nil,
	`{"bool": {"must": [{"match": {"year": "x"}}, {"term": {"none": 1}}]}}`:                           nil,
	`{"match": {"none": "x"}}`:                                                                        nil,
	`{"match": {"accents": "café"}}`:                                                                  {1, 2},
	`{"match": {"a": {"query": "lzay", "fuzziness": "AUTO"}}}`:                                        {1},
	`{"match_phrase": {"a": "fox brown"}}`:                                                            nil,
	`{"match_phrase": {"a": {"query": "quick brown", "slop": 2}}}`:                                    {0, 3},
	`{"match_bool_prefix": {"a": "lazy qui"}}`:                                                        {0, 1, 2, 3},
	`{"match_bool_prefix": {"a": "lazy qui "}}`:                                                       {1},
	`{"multi_match": {"query": "1919"}}`:                                                              {3},
	`{"multi_match": {"query": "aesop quick", "operator": "and"}}`:                                    nil,
	`{"multi_match": {"query": "aesop quick", "operator": "and", "type": "cross_fields"}}`:            {0},
	`{"bool": {"must_not": {"match": {"a": "fox"}}}}`:                                                 {1, 3},
	`{"bool": {"must_not": {"match": {"a": "fox"}}, "adjust_pure_negative": false}}`:                  nil,
	`{"query_string": {"query": "day:2020-05-02", "time_zone": "+02:00"}}`:                            {1},
	`{"query_string": {"query": "dog (", "escape": true}}`:                                            {1},
	`{"simple_query_string": {"query": "x-Café*", "fields": ["accents"], "analyze_wildcard": true}}`:  {1, 2},
	`{"query_string": {"query": "tag.column:w?ld", "lenient": true}}`:                                 nil,
	`{"query_string": {"query": "tag.column:w?ld", "analyzer": "keyword", "analyze_wildcard": true}}`: nil,
	inA(`tag.column:wi*`):       {2},
	inA(`year:>=1668`):          {1, 3},
	inA(`year:{1484 TO 1919}`):  {1},
	inA(`_exists_:tag`):         {0, 2},
	inA(`LA* OR QU?ET`):         {1, 2},
	inA(`/BR.AD/ dgo~`):         {1, 2},
	inA(`-fox`):                 {1, 3},
	inA(`b\*:reading`):          {1},
	inA(` `):                    nil,
	simplyInA(`*`):              {0, 1, 2, 3},
	simplyInA(`laz* | quiat~1`): {1, 2},
}

func TestTextMatches(t *testing.T) {
	for text, want := range textMatches {
		if _, got, err := runJSONOnFables(t, text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s matches %v (%v), want %v", text, got, err, want)
		}
	}
}

func checkRefusal(t *testing.T, what any, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*query.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200s gives the error %.200v, want %q", fmt.Sprint(what), err, want)
	}
}

func TestTextRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{"matc": {}}`: `[matc] is an unknown or unsupported type of query`,
		`{"bool": {"must": [{"match_all": {}}, {"match": {"a": {"query": "x", "cutoff_frequency": 1}}}]}}`: `[bool.must[1].match.a.cutoff_frequency] is unknown`,
		`{"match": {"a": {}}}`:                                                   `[match.a] must have [query]`,
		`{"match": {"a": "x", "b": "y"}}`:                                        `has both "a" and "b"`,
		`{"match": {"a": {"query": "x", "analyzer": "klingon"}}}`:                `"klingon" is not defined`,
		`{"match": {"a": {"query": "x", "fuzziness": "some", "lenient": true}}}`: `fuzziness`,
		`{"match": {"year": "x"}}`:                                               `year`,
		`{"match_all": {"boost": -1}}`:                                           `[match_all.boost] must not be negative`,
		`{"match_phrase": {"flat": "x y"}}`:                                      `[flat] is indexed without them`,
		`{"match_phrase_prefix": {"tag": "x"}}`:                                  `[tag] is of the type [keyword]`,
		`{"bool": {"minimum_should_match": "2<"}}`:                               `[bool.minimum_should_match] must be a number`,
		`{"boosting": {"positive": {"match_all": {}}}}`:                          `must have [negative]`,
		`{"dis_max": {"queries": [{"match_all": {}}], "tie_breaker": 2}}`:        `from 0 to 1`,
		`{"multi_match": {"query": "x", "fields": ["a^b"]}}`:                     `[multi_match.fields[0]] must have a number`,
		`{"multi_match": {"query": "x", "type": "phrase", "fuzziness": 1}}`:      `takes no [fuzziness]`,
		`{"query_string": {"query": "*x", "allow_leading_wildcard": false}}`:     `starts with a wildcard`,
		`{"query_string": {"query": "x", "time_zone": "Mars/Olympus"}}`:          `Mars/Olympus`,
		`{"query_string": {"query": "x*", "rewrite": "best"}}`:                   `best`,
		`{"query_string": {"query": "/(a|b)*a(a|b){30}/"}}`:                      `complex`,
		`{"query_string": {"query": "/` + strings.Repeat("a", 1001) + `/"}}`:     `1000`,
		`{"simple_query_string": {"query": "x", "flags": "AND|XOR"}}`:            `[XOR]`,
		inA(`tag.column:w?ld`):                                                   `needs an indexed field`,
		inA(`x AND (y`):                                                          `column 7`,
		inA(strings.Repeat("x", 32001)):                                          `the limit is 32000`,
		inA(strings.Repeat("(", 300)):                                            `nested too deeply`,
		simplyInA(strings.Repeat("(", 300)):                                      `nested too deeply`,
		simplyInA(strings.Repeat("x|y+", 200)):                                   `nested too deeply`,
		inA(strings.Repeat("x ", 1025)):                                          `too many clauses`,
	} {
		_, _, err := runJSONOnFables(t, text)
		checkRefusal(t, text, err, want)
	}
}

func TestImpossibleTypedQueries(t *testing.T) {
	cycle := &query.ConstantScore{}
	cycle.Filter = cycle
	var doubling query.Query = query.MatchAll{}
	for range 60 {
		doubling = query.Bool{Should: []query.Query{doubling, doubling}}
	}
	var words strings.Builder
	for i := range 600 {
		fmt.Fprint(&words, " w", i)
	}
	for i, c := range []struct {
		query.Query
		want string
	}{
		{query.Bool{Must: []query.Query{nil}}, "nil"},
		{query.Boost{By: 2}, "nil"},
		{(*query.Match)(nil), "nil"},
		{query.Boosting{Positive: query.MatchAll{}}, "nil"},
		{query.Boost{Query: query.MatchAll{}, By: float32(math.NaN())}, "finite"},
		{query.Match{Text: "x"}, "field is empty"},
		{query.Match{Field: "a", Text: "\xff"}, "UTF-8"},
		{query.Match{Field: "a", Operator: 7}, "operator"},
		{query.Match{Field: "a", MinimumShouldMatch: "many"}, "many"},
		{query.MatchPhrase{Field: "a", Slop: -1}, "slop"},
		{query.MultiMatch{Type: 9}, "type"},
		{query.MultiMatch{Fields: []string{"a", "b"}, Text: words.String()}, "too many clauses"},
		{query.QueryString{Fields: []string{"a"}, DefaultField: "b"}, "both"},
		{cycle, "nested too deeply"},
		{doubling, "too many clauses"},
	} {
		_, _, err := runOnFables(t, c.Query)
		checkRefusal(t, i, err, c.want)
	}
}

// FuzzTextQueries checks that a query either runs or is refused.
func FuzzTextQueries(f *testing.F) {
	for text := range textShapes {
		f.Add(text)
	}
	for text := range textMatches {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, text := range []string{text, inA(text), simplyInA(text)} {
			if _, _, err := runJSONOnFables(t, text); err != nil {
				checkRefusal(t, text, err, "")
			}
		}
	})
}
