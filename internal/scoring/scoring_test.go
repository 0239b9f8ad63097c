package scoring_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
)

func lower(x *searchtest.Index, text string) plan.Node {
	q, err := query.Parse([]byte(text))
	fault.Check(err)
	return (&query.Env{Index: "test", Config: x.Config}).Lower(q)
}

func rank(x *searchtest.Index, node plan.Node, r plan.Ranking) ([]plan.Hit, int) {
	shard := x.Shard()
	defer shard.Close()
	return shard.Rank(node.Weigh(shard, 1, true), r)
}

// large has two windows in each of two segments, and deletes.
func large(t searchtest.Failer) *searchtest.Index {
	return searchtest.Once("scoring", func() *searchtest.Index {
		corpus := searchtest.Synthetic{Docs: 134000, Fields: []string{"title", "count", "sizes", "color", "place", "price"}}.Corpus()
		return searchtest.Build(t, corpus, searchtest.Options{Segments: 2, Deleted: func(doc int) bool { return doc%7 == 2 }})
	})
}

func drawQuery(t *rapid.T) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	var functions []string
	for range rapid.IntRange(0, 3).Draw(t, "functions") {
		functions = append(functions, "{"+pick("", `"filter":{"match":{"title":"of"}},`, `"filter":{"match":{"color":"red"}},`)+pick(
			`"weight":0.5`, `"weight":0`, `"weight":3,"random_score":{"seed":1,"field":"sizes"}`,
			`"field_value_factor":{"field":"count","modifier":"log1p"}`, `"field_value_factor":{"field":"sizes","modifier":"square","missing":1e5}`,
			`"weight":2,"gauss":{"sizes":{"origin":5,"scale":90},"multi_value_mode":"avg"}`, `"linear":{"count":{"origin":500,"scale":90}}`,
			`"exp":{"place":{"origin":"40,10","scale":"500km","offset":"90km"}}`, `"weight":0.1,"gauss":{"price":{"origin":20,"scale":3,"offset":1}}`,
			`"script_score":{"script":"doc['sizes'].empty ? _score : doc['count'].value / 9.0"}`)+"}")
	}
	return fmt.Sprintf(`{"function_score":{"query":%s,"functions":[%s],"score_mode":%q,"boost_mode":%q%s}}`,
		pick(`{"match":{"title":"the quick fox"}}`, `{"match":{"title":"brown"}}`, `{"match_all":{}}`, `{"exists":{"field":"place"}}`), strings.Join(functions, ","),
		pick("multiply", "sum", "avg", "first", "max", "min"), pick("multiply", "replace", "sum", "avg", "max", "min"),
		pick("", "", `,"min_score":1.2`, `,"max_boost":0.8`))
}

func TestBatchesAndPruningEqualScoringOneByOne(t *testing.T) {
	x := large(t)
	rapid.Check(t, func(t *rapid.T) {
		node, shard := lower(x, drawQuery(t)), x.Shard()
		defer shard.Close()
		weight := node.Weigh(shard, 1, true)
		var best []plan.Hit
		total := 0
		shard.Each(func(seg *plan.Segment) {
			scorer := weight.Open(seg)
			for in := range seg.Candidates(scorer) {
				hits, bound := scorer.Score(in, 0), scorer.Bound(int(in.Window))
				total += len(hits.Docs)
				for i, offset := range hits.Docs {
					doc, score := in.Base()+int(offset), hits.Scores[i]
					if score > bound || i%997 == 0 && !slices.Equal(scorer.Score(seg.Only(doc), 0).Scores, []float32{score}) {
						t.Fatalf("document %d scores %v in a batch, above the bound %v or unlike on its own", doc, score, bound)
					}
					if len(best) < 10 || score > best[9].Score {
						best = append(best, plan.Hit{Doc: seg.Base + doc, Score: score})
						slices.SortStableFunc(best, func(a, b plan.Hit) int { return cmp.Compare(b.Score, a.Score) })
						best = best[:min(len(best), 10)]
					}
				}
			}
		})
		if got, _ := rank(x, node, plan.Ranking{Size: 10}); !slices.Equal(got, best) {
			t.Fatalf("got %v, want %v", got, best)
		}
		if _, got := rank(x, node, plan.Ranking{CountTo: math.MaxInt}); got != total {
			t.Fatalf("counted %d, want %d", got, total)
		}
	})
}

func small(t *testing.T) *searchtest.Index {
	return searchtest.Build(t, searchtest.Of(`{"mappings":{"properties":{"n":{"type":"long"},"day":{"type":"date"},"tag":{"type":"keyword"},
		"at":{"type":"geo_point"},"text":{"type":"text"}}}}`,
		`{"n":[9,4],"day":"2020-01-01","tag":["b","a"],"at":"0,0"}`, `{"n":16,"day":"2020-01-11","tag":"c","at":"0,1"}`, `{}`), searchtest.Options{})
}

func TestScores(t *testing.T) {
	x := small(t)
	for text, want := range map[string]string{
		`{"function_score":{"field_value_factor":{"field":"n","modifier":"sqrt","missing":1}}}`:                            "[{1 4} {0 2} {2 1}]",
		`{"function_score":{"exp":{"day":{"origin":"2020-01-01","scale":"5d"}}}}`:                                          "[{0 1} {2 1} {1 0.25}]",
		`{"function_score":{"linear":{"n":{"origin":0,"scale":10},"multi_value_mode":"max"},"boost":2}}`:                   "[{2 2} {0 1.1} {1 0.4}]",
		`{"function_score":{"gauss":{"at":{"origin":[1,0],"scale":"1km","offset":"1m"}},"min_score":0.5}}`:                 "[{1 1} {2 1}]",
		`{"script_score":{"query":{"match_all":{}},"script":"doc['tag'].size() + _score","min_score":2}}`:                  "[{0 3} {1 2}]",
		`{"script":{"script":{"source":"doc['_id'].value == params.id","params":{"id":"1"}}}}`:                             "[{1 1}]",
		`{"function_score":{"field_value_factor":{"field":"n"}}}`:                                                          "a document has no value for [n]",
		`{"function_score":{"field_value_factor":{"field":"n","missing":-1}}}`:                                             "must not be negative",
		`{"function_score":{"field_value_factor":{"field":"tag"}}}`:                                                        "needs numbers",
		`{"function_score":{"gauss":{"day":{"scale":"1w"}}}}`:                                                              "[gauss] on [day] has a bad [scale]",
		`{"function_score":{"weight":2,"random_score":{}}}`:                                                                "cannot stand beside [weight]",
		`{"script_score":{"query":{"match_all":{}},"script":"Math.sqrt(-1)"}}`:                                             "gives the score NaN",
		`{"script_score":{"query":{"match_all":{}},"script":"doc['n'].value"}}`:                                            "column 1: a document has no value for [n]",
		`{"script":{"script":"doc['text'].empty"}}`:                                                                        "need doc values",
		`{"script":{"script":{"source":"true","lang":"expression"}}}`:                                                      "only painless is supported",
		`{"bool":{"must":[{"script":{"script":"?"}},{"function_score":{"query":{"term":{"none":1}},"exp":{"none":{}}}}]}}`: "[] <nil>",
		`{"script":{"script":{"id":"mine"}}}`:                                                                              "names a stored script",
		`{"function_score":{"functions":[{"weight":2},{"weight":6,"filter":{"match":{"tag":"c"}}}],"score_mode":"sum"}}`:   "[{1 8} {0 2} {2 2}]",
	} {
		var hits []plan.Hit
		err := fault.Try(func() { hits, _ = rank(x, lower(x, text), plan.Ranking{Size: 3}) })
		if got := fmt.Sprint(hits, err); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestRunnerSpreadsListsAndMapsValues(t *testing.T) {
	x := small(t)
	shard := x.Shard()
	defer shard.Close()
	shard.Each(func(seg *plan.Segment) {
		env, all := query.Env{Config: x.Config}, seg.Span(0).All()
		doubles := env.Script(query.Script{Source: "doc['n'].size() == 1 ? 0.5 : doc['n']"}, script.Aggregation).Open(seg)
		texts := env.Script(query.Script{Source: "doc['tag']"}, script.Aggregation).Open(seg)
		mapped := []int64{1, 2, 3}
		env.Script(query.Script{Source: "_value + doc['n'][-1]"}, script.Aggregation).Open(seg).MapLongs(all.Span, []uint16{0, 0, 1}, mapped)
		field := env.Script(query.Script{Source: "[params._source.n, doc['day'].value]"}, script.Field).Open(seg).AppendField(nil, 0)
		got := fmt.Sprint(fmt.Sprint(doubles.Doubles(all, nil)), "; ", fmt.Sprint(texts.Strings(all, nil)), "; ", mapped, "; ", string(field))
		if want := `[0 0 1] [4 9 0.5]; [0 0 1] [a b c]; [10 11 19]; [[9,4],"2020-01-01T00:00:00.000Z"]`; got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	})
}

func FuzzQuery(f *testing.F) {
	f.Add(`{"function_score":{"functions":[{"gauss":{"days":{"origin":"now-1d","scale":"9d"}},"weight":2},{"random_score":{"seed":"a","field":"tags"}}]}}`)
	f.Add(`{"function_score":{"exp":{"place":{"origin":"1,2","scale":"9km"},"multi_value_mode":"sum"},"boost_mode":"avg","min_score":0.1}}`)
	f.Add(`{"function_score":{"field_value_factor":{"field":"huge","missing":1,"modifier":"ln"},"max_boost":3}}`)
	f.Add(`{"script_score":{"query":{"script":{"script":"doc['active'].empty"}},"script":{"source":"params.a[0]","params":{"a":[1]}}}}`)
	x := searchtest.Synthetic{Docs: 40}.Index(f)
	f.Fuzz(func(t *testing.T, text string) {
		_ = fault.Try(func() {
			hits, _ := rank(x, lower(x, text), plan.Ranking{Size: 3})
			if slices.ContainsFunc(hits, func(hit plan.Hit) bool { return hit.Score < 0 }) {
				t.Errorf("a score is negative: %v", hits)
			}
		})
	})
}

func BenchmarkQuery(b *testing.B) {
	const docs = 100000
	x := searchtest.Synthetic{Docs: docs, Fields: []string{"title", "count", "time", "place", "color", "user", "serial"}}.Index(b)
	for _, c := range []struct{ name, text string }{
		{"weights", `{"function_score":{"functions":[{"filter":{"match":{"color":"red"}},"weight":2},{"filter":{"match":{"title":"of"}},"weight":3}]}}`},
		{"factor", `{"function_score":{"field_value_factor":{"field":"count","modifier":"log1p"}}}`},
		{"factor_of_match", `{"function_score":{"query":{"match":{"title":"the fox"}},"field_value_factor":{"field":"count","modifier":"log1p"}}}`},
		{"gauss_date", `{"function_score":{"gauss":{"time":{"origin":"2021-01-01","scale":"100d"}}}}`},
		{"exp_geo", `{"function_score":{"query":{"exists":{"field":"place"}},"exp":{"place":{"origin":"10,20","scale":"1000km"}}}}`},
		{"random", `{"function_score":{"random_score":{"seed":1,"field":"serial"}}}`},
		{"random_keyword", `{"function_score":{"random_score":{"seed":1,"field":"user"}}}`},
		{"script_score", `{"script_score":{"query":{"match_all":{}},"script":"_score * Math.log(2 + doc['count'].value)"}}`},
		{"script_score_few", `{"script_score":{"query":{"match":{"title":"` + searchtest.Word(900) + `"}},"script":"_score * Math.log(2 + doc['count'].value)"}}`},
		{"script", `{"script":{"script":"doc['count'].value % 3 == 1"}}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			total := 0
			for b.Loop() {
				_, total = rank(x, lower(x, c.text), plan.Ranking{Size: 10, CountTo: math.MaxInt})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*total), "ns/match")
		})
	}
}
