//go:build servers

package searches

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
)

func init() {
	features.Add(10, func(g *gen) obj {
		if f := g.Field("text", "keyword"); f != nil {
			return obj{"highlight": genHighlight(g, f, "unified")}
		}
		return nil
	})
	ownCorpora["punctuation"] = punctuationCorpus
}

// punctuationCorpus has texts that try the rules for sentences and words, under several analyzers.
func punctuationCorpus() searchtest.Corpus {
	c := searchtest.Of(`{
		"settings": {"analysis": {
			"filter": {"both": {"type": "asciifolding", "preserve_original": true}},
			"analyzer": {"both": {"tokenizer": "standard", "filter": ["lowercase", "both"]}}}},
		"mappings": {"properties": {
			"text": {"type": "text", "copy_to": "all", "fields": {
				"spaced": {"type": "text", "analyzer": "whitespace"},
				"english": {"type": "text", "analyzer": "english", "position_increment_gap": 1},
				"both": {"type": "text", "analyzer": "both"}}},
			"name": {"type": "text", "store": true, "analyzer": "stop"},
			"label": {"type": "keyword", "normalizer": "lowercase", "ignore_above": 12, "copy_to": "all"},
			"all": {"type": "text"}}}}`)
	pieces := strings.Split("fox|Fox|dogs|The|the|a|B|café|Éa|e\u0301e|1|23|.|.|.|. |. |.  | | | | | | | |, |!|?|(|)|\"|'|“|”|-|_|:|$|%|#|<b>|&|/|"+
		"\n|\r\n|\u00a0|\u00ad|।|。|漢字|かな|カー|😀|𝒜|👍🏽|ไทย", "|")
	random := rand.New(rand.NewPCG(1, 2))
	values := func(most int) (list []string) {
		for range 1 + random.IntN(3)*random.IntN(2) {
			var text strings.Builder
			for range random.IntN(most) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			list = append(list, text.String())
		}
		return list
	}
	for range 1500 {
		doc, _ := json.Marshal(obj{"text": values(120), "name": values(12), "label": values(5)})
		c.Docs = append(c.Docs, doc)
	}
	return c
}

func genHighlightSettings(g *gen, p float64, kind string) obj {
	s := obj{}
	g.Maybe(2*p, s, "fragment_size", 0, 1, 10, 18, 30, 50, 150, 400)
	g.Maybe(2*p, s, "number_of_fragments", 0, 1, 2, 3, 10)
	g.Maybe(p, s, "order", "score", "score", "none")
	g.Maybe(p, s, "require_field_match", false, false, true)
	g.Maybe(p/2, s, "no_match_size", 0, 1, 7, 40, 1000)
	if g.Chance(p) {
		s["pre_tags"], s["post_tags"] = pick(g, []string{"["}, []string{"<b>", "<i>"}, []string{""}), pick[any](g, "]", []string{"</b>", "</i>"})
	}
	if kind == "plain" {
		return g.Maybe(p, s, "fragmenter", "simple", "span")
	}
	g.Maybe(p/2, s, "max_analyzer_offset", 1, 25, 200)
	g.Maybe(p/4, s, "boundary_scanner_locale", "en-US", "de")
	return g.Maybe(p/2, s, "boundary_scanner", "word", "sentence")
}

// genHighlight returns options that name f, and maybe other fields.
func genHighlight(g *gen, f *field, kind string) obj {
	options, own := genHighlightSettings(g, 0.25, kind), genHighlightSettings(g, 0.1, kind)
	fields := obj{pick(g, f.Name, f.Name, f.Name, f.Name[:1]+"*", "*"): own}
	if g.Chance(0.3) {
		fields[g.Field("text", "keyword").Name] = genHighlightSettings(g, 0.1, kind)
	}
	if g.Chance(0.1) {
		pick(g, options, own)["highlight_query"] = genHighlightQuery(g, f, 1)
	}
	if other := g.Field("text"); kind == "unified" && other != nil && f.Type == "text" && g.Chance(0.08) {
		own["matched_fields"] = []string{other.Name}
	}
	if options["pre_tags"] == nil {
		g.Maybe(0.1, options, "tags_schema", "styled", "default")
	}
	options["fields"] = pick[any](g, fields, fields, []obj{{f.Name: own}, {"absent": obj{}}})
	// The server's plain highlighter forgets to encode a field without a match.
	if kind == "unified" || !strings.Contains(fmt.Sprint(options), "no_match_size") {
		g.Maybe(0.2, options, "encoder", "html", "default")
	}
	if kind != "unified" {
		options["type"] = kind
	}
	return options
}

// genHighlightQuery returns a query that mostly seeks in f.
func genHighlightQuery(g *gen, f *field, depth int) obj {
	word := []rune(g.Word(f))
	if f.Type == "keyword" && g.Chance(0.7) {
		word = []rune(g.Text(f) + pick(g, "", "", "", "x"))
	}
	start := string(word[:min(len(word), g.Between(1, 4))])
	phrase := func() string { return strings.Join(g.Phrase(f, g.Between(2, 4)), " ") }
	inner := func() obj { return genHighlightQuery(g, pick(g, f, f, g.Field("text", "keyword")), depth+1) }
	switch kind := g.IntN(16); {
	case kind < 3 && depth < 2:
		return obj{"bool": g.Maybe(0.2, obj{"should": []obj{inner(), inner()}}, pick(g, "must", "filter", "must_not"), inner())}
	case kind == 3 && depth < 2:
		return obj{"dis_max": obj{"queries": []obj{inner(), inner()}, "boost": 2}}
	case kind == 4:
		return obj{"prefix": obj{f.Name: start}}
	case kind == 5:
		return obj{"wildcard": obj{f.Name: pick(g, start+"*", "*"+start+"*", start+"?", string(word))}}
	case kind == 6 && f.Type == "text":
		return obj{"regexp": obj{f.Name: pick(g, start+".*", start+"[a-m]+", string(word))}}
	case kind == 7:
		return obj{"fuzzy": obj{f.Name: string(word)}}
	case kind == 8:
		return obj{"terms": obj{f.Name: append(g.Words(f, g.IntN(3)), string(word))}}
	case f.Type == "keyword":
		return obj{"term": obj{f.Name: g.Text(f)}}
	case kind == 9 || kind == 10:
		return obj{"match_phrase": obj{f.Name: g.Maybe(0.5, obj{"query": phrase()}, "slop", 1, 2, 6)}}
	case kind == 11:
		return obj{"match_phrase": obj{f.Name: obj{"query": strings.Join(g.Words(f, g.Between(2, 3)), " "), "slop": pick(g, 5, 30, 200)}}}
	case kind == 12:
		text := []rune(phrase())
		return obj{"match_phrase_prefix": obj{f.Name: g.Maybe(0.3, obj{"query": string(text[:max(len(text)-g.IntN(4), 1)])}, "slop", 1, 3)}}
	}
	return obj{"match": obj{f.Name: g.Maybe(0.2, obj{"query": strings.Join(g.Words(f, g.Between(1, 5)), " ")}, "boost", 0.5, 3)}}
}

func compareHighlights(t *testing.T, kind string, n int, query func(*gen, *field) obj) {
	compare(t, []string{"text", "movies", "multilingual", "logs", "relevance", "synthetic", "punctuation"}, n, func(g *gen) obj {
		f := pick(g, g.Field("text"), g.Field("text"), g.Field("text", "keyword"))
		options := genHighlight(g, f, kind)
		body := obj{"query": query(g, f), "highlight": options, "_source": false, "sort": "_doc", "size": 8}
		text := fmt.Sprint(body)
		if strings.Contains(text, "case_insensitive:true") && strings.Contains(text, "value:]") {
			return nil // The server misses an empty keyword if it ignores case.
		}
		// The server's span fragmenter carries the end of a phrase over to the next value, and to the next hit.
		if kind == "plain" && strings.Contains(text, "match_phrase") {
			if strings.Contains(text, "fragmenter:span") || g.Chance(0.5) {
				if body["size"] = 1; slices.ContainsFunc(g.Fields("text"), func(f *field) bool { return f.Multi }) {
					return nil
				}
			} else {
				options["fragmenter"] = "simple"
			}
		}
		return body
	})
}

func TestUnifiedHighlighter(t *testing.T) {
	compareHighlights(t, "unified", 60, func(g *gen, f *field) obj { return genHighlightQuery(g, f, 0) })
}

func TestPlainHighlighter(t *testing.T) {
	compareHighlights(t, "plain", 30, func(g *gen, f *field) obj { return genHighlightQuery(g, f, 0) })
}

// The server's plain highlighter fails on some queries of numbers and doc values, so it is not tried here.
func TestHighlightingOfAnyQuery(t *testing.T) {
	compareHighlights(t, "unified", 30, func(g *gen, f *field) obj {
		return pick(g, g.Query(), obj{"bool": obj{"should": []obj{g.Query(), genHighlightQuery(g, f, 1)}}})
	})
}
