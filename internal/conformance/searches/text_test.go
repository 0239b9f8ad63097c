//go:build servers

package searches

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
)

func init() {
	queries.Add(20, genMatch)
	queries.Add(10, genPhrase)
	queries.Add(10, genMultiMatch)
	queries.Add(1, func(g *gen) obj { return obj{"match_all": boostedAndNamed(g, obj{})} })
	queries.AddCompound(30, genCompound)

	ownCorpora["analysed"] = analysedCorpus
	shape := shapes["synthetic3"]
	shape.Shards = 1
	shapes["analysed"] = shape
}

var textCorpora = []string{"analysed", "text", "movies", "multilingual", "relevance", "logs", "synthetic3"}

// compareQueries compares the best hits of generated queries, and sometimes their explanations.
func compareQueries(t *testing.T, n int, generate func(*gen) obj) {
	t.Helper()
	compare(t, textCorpora, n, func(g *gen) obj {
		q := generate(g)
		if q == nil {
			return nil
		}
		body := obj{"query": q, "_source": false}
		g.Maybe(0.5, body, "track_total_hits", true, false)
		if g.Chance(0.1) {
			body["explain"], body["size"] = true, 2
		}
		return body
	})
}

func TestMatchQueries(t *testing.T)      { compareQueries(t, 25, genMatch) }
func TestPhraseQueries(t *testing.T)     { compareQueries(t, 25, genPhrase) }
func TestMultiMatchQueries(t *testing.T) { compareQueries(t, 20, genMultiMatch) }
func TestCompoundQueries(t *testing.T)   { compareQueries(t, 25, genCompound) }

// Few words repeat in these phrases, and the choices of their last word overlap with the others.
func TestSloppyPhrasesOfRepeatedWords(t *testing.T) {
	compare(t, []string{"analysed"}, 100, func(g *gen) obj {
		words := make([]string, g.Between(2, 5))
		for i := range words {
			words[i] = pick(g, "the", "fox", "fox", "dog", "dog", "do", "a", "café", "cafe", "dogs")
		}
		o := obj{"query": strings.Join(words, " "), "slop": pick(g, 1, 2, 4, 9, 30)}
		kind := pick(g, "match_phrase", "match_phrase_prefix")
		return obj{"query": obj{kind: obj{pick(g, "plain", "second", "accents"): o}}, "_source": false, "size": 100}
	})
}

func TestClausesAreCountedAsOnTheServer(t *testing.T) {
	words := func(from, n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprint("w", from+i)
		}
		return "fox " + strings.Join(list[1:], " ")
	}
	match := func(text string) obj { return obj{"match": obj{"plain": text}} }
	eachCorpus(t, []string{"analysed"}, func(t *testing.T, c *corpus) {
		var bodies []obj
		for _, n := range []int{1024, 1025, 1026} {
			for _, q := range []obj{
				match(words(0, n)),
				match(strings.Repeat("fox ", n)),
				{"match_phrase": obj{"plain": words(0, n)}},
				{"dis_max": obj{"queries": []any{match(words(0, 500)), match(words(500, n-500))}}},
				{"multi_match": obj{"query": words(0, n/2), "fields": []any{"plain", "stopped"}}},
				{"query_string": obj{"query": strings.ReplaceAll(words(0, n), " ", " OR "), "default_field": "plain"}},
			} {
				bodies = append(bodies, obj{"query": q, "_source": false})
			}
		}
		if tally := c.Compare(t, bodies...); tally.Matching == 0 || tally.Refused == 0 {
			t.Errorf("the searches are not on both sides of the limit: %+v", tally)
		}
	})
}

// analysedCorpus has few words, so that they repeat, in fields of every kind of analysis.
// Its keywords differ in their normalizer. If they did not, the server's cross_fields would split the
// text for both or for neither, by the hash codes of their names.
func analysedCorpus() searchtest.Corpus {
	c := searchtest.Of(`{"settings": {"analysis": {
		"filter": {"both": {"type": "asciifolding", "preserve_original": true}, "few": {"type": "stop", "stopwords": ["the", "fox"]}},
		"normalizer": {"folded": {"filter": ["lowercase", "asciifolding"]}, "lower": {"filter": ["lowercase"]}},
		"analyzer": {
			"both": {"tokenizer": "standard", "filter": ["lowercase", "stop", "both"]},
			"gappy": {"tokenizer": "whitespace", "filter": ["few", "uppercase"], "position_increment_gap": 2},
			"letters": {"tokenizer": "lowercase"}}}},
	"mappings": {"properties": {
		"plain": {"type": "text", "fields": {"exact": {"type": "text", "analyzer": "whitespace"}}},
		"second": {"type": "text", "position_increment_gap": 0},
		"named": {"type": "text", "analyzer": "standard"},
		"stopped": {"type": "text", "analyzer": "english", "fields": {"exact": {"type": "text", "analyzer": "simple"}}},
		"quoted": {"type": "text", "analyzer": "standard", "search_analyzer": "stop", "search_quote_analyzer": "standard"},
		"accents": {"type": "text", "analyzer": "both"},
		"gappy": {"type": "text", "analyzer": "gappy"},
		"letters": {"type": "text", "analyzer": "letters"},
		"freqs": {"type": "text", "index_options": "freqs", "analyzer": "both"},
		"docs": {"type": "text", "index_options": "docs"},
		"flat": {"type": "text", "norms": false},
		"unindexed": {"type": "text", "index": false},
		"key": {"type": "keyword"},
		"folded": {"type": "keyword", "normalizer": "folded"},
		"split": {"type": "keyword", "normalizer": "lower", "split_queries_on_whitespace": true},
		"unsplit": {"type": "keyword", "normalizer": "lowercase", "split_queries_on_whitespace": true},
		"number": {"type": "integer"}, "flag": {"type": "boolean"}, "day": {"type": "date"}}}}`)
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the fox a dog Fox café cafe of runs running Straße dogs cat's résumé resume 7 do quick quack")
	text := func(most int) string {
		picked := make([]string, 1+random.IntN(most))
		for i := range picked {
			picked[i] = words[min(random.IntN(len(words)), random.IntN(len(words)))]
		}
		return strings.Join(picked, " ")
	}
	for range 600 {
		doc := obj{"number": random.IntN(10), "flag": random.IntN(2) == 0, "day": fmt.Sprintf("2020-01-%02d", 1+random.IntN(28))}
		for _, name := range strings.Fields("plain second named stopped quoted accents gappy letters freqs docs flat unindexed") {
			doc[name] = []any{nil, text(4), text(30), []string{text(6), text(6)}}[random.IntN(4)]
		}
		doc["key"], doc["folded"], doc["unsplit"], doc["split"] = text(2), text(2), text(2), []string{text(1), text(1)}
		source, _ := json.Marshal(doc)
		c.Docs = append(c.Docs, source)
	}
	return c
}

func boostedAndNamed(g *gen, o obj) obj {
	g.Maybe(0.25, o, "boost", 0, 0.3, 1, 1.7, 2, 11.1)
	return g.Maybe(0.1, o, "_name", fmt.Sprint("name", g.Uint32()))
}

// textField is mostly of the type text, but may be of any that takes a value.
func textField(g *gen) *field {
	if g.Chance(0.8) {
		return g.Field("text")
	}
	return g.Field(slices.Concat(numberTypes, dateTypes, []string{"keyword", "boolean", "ip"})...)
}

// textFor returns something to search a field for.
func textFor(g *gen, f *field) string {
	switch {
	case f.Type != "text" && g.Chance(0.9):
		return g.Text(f)
	case g.Chance(0.04):
		return pick(g, "", " ", "the", "the of", "?!", "zzzzz")
	case g.Chance(0.05):
		return strings.Join(g.Words(f, g.Between(10, 80)), " ")
	case g.Chance(0.5):
		return strings.Join(wordsInRow(g, f, g.Between(1, 5)), pick(g, " ", " ", ", "))
	}
	return strings.Join(g.Words(f, g.Between(1, 5)), " ")
}

// wordsInRow is like [gen.Phrase], but mostly keeps the punctuation, across which terms may reach.
func wordsInRow(g *gen, f *field, n int) []string {
	words := strings.Fields(g.Text(f))
	if n = min(n, len(words)); n == 0 || g.Chance(0.3) {
		return slices.Clone(g.Phrase(f, max(n, 1)))
	}
	return words[g.IntN(len(words)-n+1):][:n]
}

// cutShort removes up to three characters from the end.
func cutShort(g *gen, text string) string {
	runes := []rune(text)
	return string(runes[:max(len(runes)-g.IntN(4), min(len(runes), 1))])
}

func maybeMinimumShould(g *gen, p float64, o obj) {
	g.Maybe(p, o, "minimum_should_match", 0, 1, 2, "2", 3, -1, "-2", "30%", "67%", "100%", "-25%", "-50%", "2<75%", "1<-1 3 < 50%")
}

func maybeAnalyzer(g *gen, o obj, key string) {
	g.Maybe(0.08, o, key, "standard", "english", "whitespace", "keyword", "simple", "stop")
	if g.Name == "analysed" {
		g.Maybe(0.05, o, key, "both", "gappy", "letters")
	}
}

// maybeFuzzyOptions sets the companions of fuzziness, two of whose keys start with lead.
func maybeFuzzyOptions(g *gen, o obj, lead string) {
	g.Maybe(0.3, o, lead+"prefix_length", 0, 1, 3)
	g.Maybe(0.3, o, lead+"max_expansions", 1, 3, 10)
	g.Maybe(0.2, o, "fuzzy_transpositions", false, true)
}

func termOptions(g *gen, o obj, fuzzy bool) obj {
	g.Maybe(0.3, o, "operator", "and", "AND", "or")
	maybeMinimumShould(g, 0.25, o)
	maybeAnalyzer(g, o, "analyzer")
	if fuzzy && g.Chance(0.15) {
		o["fuzziness"] = pick[any](g, 0, 1, "2", "AUTO", "auto:4,7")
		maybeFuzzyOptions(g, o, "")
		g.Maybe(0.3, o, "fuzzy_rewrite", "constant_score", "top_terms_5", "top_terms_boost_3", "top_terms_blended_freqs_4")
	}
	return boostedAndNamed(g, o)
}

func genMatch(g *gen) obj {
	f := textField(g)
	if f == nil {
		return nil
	}
	o := obj{"query": textFor(g, f)}
	switch {
	case g.Chance(0.01):
		return obj{"match": obj{"unmapped": "fox"}}
	case g.Chance(0.1):
		return obj{pick(g, "match", "match_phrase", "match_bool_prefix"): obj{f.Name: g.Value(f)}}
	case g.Chance(0.25):
		o["query"] = cutShort(g, o["query"].(string)) + pick(g, "", "", "", " ")
		return obj{"match_bool_prefix": obj{f.Name: termOptions(g, o, true)}}
	}
	g.Maybe(0.2, o, "lenient", true, true, false)
	g.Maybe(0.2, o, "zero_terms_query", "all", "none")
	g.Maybe(0.05, o, "auto_generate_synonyms_phrase_query", false)
	return obj{"match": obj{f.Name: termOptions(g, o, true)}}
}

// phraseFor returns words in a row, which need slop if they have been disturbed.
func phraseFor(g *gen, f *field) (text string, disturbed bool) {
	words := wordsInRow(g, f, g.Between(1, 6))
	for g.Chance(0.35) {
		i, j := g.IntN(len(words)), g.IntN(len(words))
		switch disturbed = true; {
		case g.Chance(0.3):
			words = slices.Insert(words, i, words[j])
		case g.Chance(0.5) && len(words) > 2:
			words = slices.Delete(words, i, i+1)
		default:
			words[i], words[j] = words[j], words[i]
		}
	}
	return strings.Join(words, " "), disturbed
}

func genPhrase(g *gen) obj {
	f := g.Field("text")
	if f == nil {
		return nil
	}
	text, disturbed := phraseFor(g, f)
	o := boostedAndNamed(g, obj{"query": text})
	if disturbed || g.Chance(0.3) {
		o["slop"] = pick(g, 1, 2, 3, 5, 10, 120)
	}
	maybeAnalyzer(g, o, "analyzer")
	g.Maybe(0.1, o, "zero_terms_query", "all", "none")
	if g.Chance(0.65) {
		return obj{"match_phrase": obj{f.Name: o}}
	}
	o["query"] = cutShort(g, text)
	return obj{"match_phrase_prefix": obj{f.Name: g.Maybe(0.4, o, "max_expansions", 0, 1, 3, 200)}}
}

// fieldList returns names and patterns, which find f among others.
func fieldList(g *gen, f *field) []string {
	list := []string{f.Name}
	for range g.IntN(4) {
		other := cmp.Or(textField(g), f)
		if other.Type != "text" && other.Type != "keyword" && g.Chance(0.7) {
			continue
		}
		list = append(list, pick(g, other.Name, other.Name, other.Name, other.Name+"*", "*"+other.Name[1:], "unmapped"))
	}
	if g.Chance(0.05) {
		list = append(list, "*")
	}
	for i := range list {
		list[i] += pick(g, "", "", "", "^2", "^0.35", "^3.3")
	}
	return list
}

func genMultiMatch(g *gen) obj {
	f := textField(g)
	if f == nil {
		return nil
	}
	how := pick(g, "best_fields", "most_fields", "cross_fields", "cross_fields", "phrase", "phrase_prefix", "bool_prefix")
	o := termOptions(g, obj{"query": textFor(g, f), "type": how}, !strings.HasPrefix(how, "phrase") && how != "cross_fields")
	if strings.HasPrefix(how, "phrase") && f.Type == "text" {
		o["query"], _ = phraseFor(g, f)
		g.Maybe(0.5, o, "slop", 1, 4)
		g.Maybe(0.2, o, "max_expansions", 2, 9)
	}
	if strings.HasSuffix(how, "prefix") {
		o["query"] = cutShort(g, o["query"].(string))
	}
	if g.Chance(0.9) {
		o["fields"] = fieldList(g, f)
	}
	g.Maybe(0.4, o, "tie_breaker", 0, 0.3, 1)
	g.Maybe(0.7, o, "lenient", true, true, true, true, false)
	g.Maybe(0.1, o, "zero_terms_query", "all", "none")
	return obj{"multi_match": o}
}

func genCompound(g *gen) obj {
	// Clauses repeat, and are small bools, since those are what the server rewrites.
	var used []obj
	var clause func() obj
	clause = func() obj {
		q := obj{pick(g, "match_all", "match_all", "match_none"): obj{}}
		switch f := g.Field("text"); {
		case len(used) > 0 && g.Chance(0.15):
			return pick(g, used...)
		case g.Chance(0.15):
			q = obj{"bool": g.Maybe(0.2, obj{pick(g, "must", "should", "filter", "must_not"): []obj{clause(), clause()}[g.IntN(2):]}, "boost", 1.3)}
		case f != nil && g.Chance(0.5):
			o := g.Maybe(0.2, obj{"query": strings.Join(g.Words(f, g.Between(1, 3)), " ")}, "operator", "and")
			q = obj{"match": obj{f.Name: g.Maybe(0.2, o, "boost", 0.7, 3)}}
		case g.Chance(0.9):
			q = g.Query()
		}
		// The server overlooks a wrong clause beside a range of dates that misses a shard. We never do.
		if _, err := lowered(g.corpus, q); err != nil {
			return clause()
		}
		if text, _ := json.Marshal(q); !strings.Contains(string(text), `"inner_hits"`) { // whose names must differ
			used = append(used, q)
		}
		return q
	}
	clauses := func(most int) (list []obj) {
		for range g.Between(1, most) {
			list = append(list, clause())
		}
		return list
	}
	o := boostedAndNamed(g, obj{})
	switch g.IntN(9) {
	case 0:
		o["filter"] = clause()
		return obj{"constant_score": o}
	case 1:
		o["queries"] = clauses(4)
		return obj{"dis_max": g.Maybe(0.6, o, "tie_breaker", 0.1, 0.7, 1)}
	case 2:
		maps.Copy(o, obj{"positive": clause(), "negative": clause(), "negative_boost": pick(g, 0, 0.2, 0.9, 1, 2.5)})
		return obj{"boosting": o}
	}
	for _, part := range []struct {
		key    string
		chance float64
		most   int
	}{{"must", 0.45, 2}, {"should", 0.7, 5}, {"filter", 0.3, 2}, {"must_not", 0.2, 2}} {
		if g.Chance(part.chance) {
			list := clauses(part.most)
			o[part.key] = pick[any](g, list, list, list[0])
		}
	}
	maybeMinimumShould(g, 0.25, o)
	return obj{"bool": g.Maybe(0.1, o, "adjust_pure_negative", false, true)}
}
