//go:build servers

package searches

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
)

func init() {
	ownCorpora["graphs"] = func() searchtest.Corpus {
		return graphCorpus(graphFields, "searched second gappy freqs stacks parts starts twice pairs shingles")
	}
	ownCorpora["graphsubfields"] = func() searchtest.Corpus { return graphCorpus(graphSubfields, "searched second gappy stacks typed") }
	shape := shapes["synthetic3"]
	shape.Shards = 1
	shapes["graphs"], shapes["graphsubfields"] = shape, shape
}

const graphFields = `
		"searched": {"type": "text", "analyzer": "standard", "search_analyzer": "paths"},
		"second": {"type": "text", "analyzer": "flattened", "search_analyzer": "paths"},
		"gappy": {"type": "text", "analyzer": "stop", "search_analyzer": "gappy"},
		"freqs": {"type": "text", "analyzer": "standard", "search_analyzer": "gappy", "index_options": "freqs"},
		"stacks": {"type": "text", "analyzer": "stacks"},
		"parts": {"type": "text", "analyzer": "parts"},
		"starts": {"type": "text", "analyzer": "starts"},
		"twice": {"type": "text", "analyzer": "twice", "fields": {"once": {"type": "text", "analyzer": "twice", "search_analyzer": "standard"}}},
		"pairs": {"type": "text", "analyzer": "pairs"},
		"shingles": {"type": "text", "analyzer": "shingles"}`

const graphSubfields = `
		"searched": {"type": "text", "analyzer": "standard", "search_analyzer": "paths", "index_phrases": true},
		"second": {"type": "text", "analyzer": "flattened", "search_analyzer": "paths", "index_prefixes": {}},
		"gappy": {"type": "text", "analyzer": "stop", "search_analyzer": "gappy", "index_phrases": true, "index_prefixes": {"min_chars": 3}},
		"stacks": {"type": "text", "analyzer": "stacks", "index_phrases": true},
		"typed": {"type": "search_as_you_type", "analyzer": "standard", "search_analyzer": "paths"}`

// graphCorpus has fields whose queries are graphs of tokens, and fields with several tokens at a position.
func graphCorpus(fields, names string) searchtest.Corpus {
	const rules = `["ny, new york, big apple", "tv, telly", "york city => nyc", "dog, hound of hell", "top of the hill, summit"]`
	c := searchtest.Of(`{"settings": {"analysis": {
		"filter": {
			"paths": {"type": "synonym_graph", "synonyms": ` + rules + `},
			"stacks": {"type": "synonym", "synonyms": ` + rules + `},
			"parts": {"type": "word_delimiter_graph", "catenate_words": true, "preserve_original": true},
			"starts": {"type": "edge_ngram", "min_gram": 2, "max_gram": 4},
			"pairs": {"type": "common_grams", "common_words": ["the", "of"]}},
		"analyzer": {
			"paths": {"tokenizer": "standard", "filter": ["lowercase", "paths"]},
			"gappy": {"tokenizer": "standard", "filter": ["lowercase", "paths", "stop"]},
			"flattened": {"tokenizer": "standard", "filter": ["lowercase", "paths", "flatten_graph"]},
			"stacks": {"tokenizer": "standard", "filter": ["lowercase", "stacks"]},
			"parts": {"tokenizer": "whitespace", "filter": ["parts", "lowercase"]},
			"starts": {"tokenizer": "standard", "filter": ["lowercase", "starts"]},
			"twice": {"tokenizer": "standard", "filter": ["lowercase", "keyword_repeat", "porter_stem"]},
			"pairs": {"tokenizer": "standard", "filter": ["lowercase", "pairs"]},
			"shingles": {"tokenizer": "standard", "filter": ["lowercase", "stop", "shingle"]}}}},
	"mappings": {"properties": {` + fields + `}}}`)
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Split("ny|new york|the|big apple|city|dog|tv|of|wi-fi|WiFi|new|telly|nyc|dogs|hound of hell|top of the hill|summit|wi fi|apple|news", "|")
	text := func(most int) string {
		picked := make([]string, 1+random.IntN(most))
		for i := range picked {
			picked[i] = words[min(random.IntN(len(words)), random.IntN(len(words)))]
		}
		return strings.Join(picked, " ")
	}
	for range 300 {
		doc := obj{}
		for _, name := range strings.Fields(names) {
			doc[name] = []any{nil, text(4), text(20), []string{text(6), text(6)}}[random.IntN(4)]
		}
		source, _ := json.Marshal(doc)
		c.Docs = append(c.Docs, source)
	}
	return c
}

func genGraphQuery(g *gen, f *field) obj {
	text := strings.Join(wordsInRow(g, f, g.Between(1, 5)), " ")
	o := obj{"query": text}
	kind := pick(g, "match", "match_phrase", "match_phrase", "match_phrase_prefix", "match_bool_prefix", "multi_match", "query_string", "simple_query_string")
	switch kind {
	case "match_phrase", "match_phrase_prefix":
		g.Maybe(0.3, o, "slop", 1, 3)
		if kind == "match_phrase_prefix" {
			o["query"] = cutShort(g, text+pick(g, "", " new"))
			g.Maybe(0.3, o, "max_expansions", 0, 1, 2)
		}
		return obj{kind: obj{f.Name: o}}
	case "match", "match_bool_prefix":
		if kind == "match" {
			g.Maybe(0.3, o, "auto_generate_synonyms_phrase_query", false)
		}
		return obj{kind: obj{f.Name: termOptions(g, o, true)}}
	case "multi_match":
		o["type"] = pick(g, "best_fields", "cross_fields", "cross_fields", "phrase", "phrase_prefix", "bool_prefix")
		g.Maybe(0.3, o, "operator", "and")
		if o["type"] == "phrase" {
			g.Maybe(0.5, o, "slop", 2)
		}
	default:
		o["query"] = pick(g, text, text, `"`+text+`"`, `"`+text+`"~2`, text+" -tv", "("+text+") ny*")
		g.Maybe(0.3, o, "default_operator", "and")
		g.Maybe(0.3, o, "analyze_wildcard", true)
	}
	o["fields"] = pick(g, []string{f.Name}, []string{"searched^2", "second"}, []string{f.Name, "stacks"})
	maybeMinimumShould(g, 0.2, o)
	return obj{kind: g.Maybe(0.3, o, "auto_generate_synonyms_phrase_query", false)}
}

func TestQueriesOverGraphs(t *testing.T) {
	compare(t, []string{"graphs"}, 250, func(g *gen) obj {
		return obj{"query": genGraphQuery(g, g.Field("text")), "_source": false, "size": 20}
	})
}

func TestGraphsOverSubfields(t *testing.T) {
	compare(t, []string{"graphsubfields"}, 150, func(g *gen) obj {
		f := *g.Field("text")
		if g.Chance(0.2) {
			f.Name = "typed"
		}
		return obj{"query": genGraphQuery(g, &f), "_source": false, "size": 20}
	})
}

func TestSloppyPhrasesWhereTermsRepeatAtAPosition(t *testing.T) {
	compare(t, []string{"graphs"}, 40, func(g *gen) obj {
		text := pick(g, "york ", "ny ", "") + pick(g, "dog dog", "ny ny", "new york new", "the ny the the") + pick(g, " tv", " city", "")
		return obj{"query": obj{"match_phrase": obj{pick(g, "twice.once", "twice"): obj{"query": text, "slop": g.Between(1, 6)}}}, "_source": false, "size": 50}
	})
}

func TestSloppyPhrasesOfChoicesThatOverlap(t *testing.T) {
	compare(t, []string{"graphs"}, 20, func(g *gen) obj {
		text := pick(g, "dog dog", "dog dog tv", "ny city ny new new")
		return obj{"query": obj{"match_phrase": obj{"stacks": obj{"query": text, "slop": g.Between(1, 6)}}}, "_source": false, "size": 50}
	})
}

func TestHighlightingOverGraphs(t *testing.T) {
	compare(t, []string{"graphs"}, 100, func(g *gen) obj {
		f := g.Field("text")
		options := obj{"fields": obj{f.Name: obj{}}, "type": pick(g, "unified", "unified", "plain"), "fragmenter": "simple"}
		q := genGraphQuery(g, f)
		// Of a phrase's terms at one position, the server marks whichever its heap has on top.
		if text := string(encodeJSON(t, q)); slices.Contains([]string{"stacks", "parts", "pairs", "shingles", "second"}, f.Name) &&
			(strings.Contains(text, "phrase\"") || strings.Contains(text, "_prefix") || strings.Contains(text, `\"`)) {
			return nil
		}
		if options["type"] == "plain" && strings.Contains(string(encodeJSON(t, q)), "max_expansions") { // which only the server's heeds
			return nil
		}
		return obj{"query": q, "highlight": options, "_source": false, "sort": "_doc", "size": 8}
	})
}
