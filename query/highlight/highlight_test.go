package highlight_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/highlight"
)

func fixture(t searchtest.Failer) *searchtest.Index {
	return searchtest.Once("highlight", func() *searchtest.Index {
		return searchtest.Build(t, searchtest.Of(`{
			"settings": {"highlight.max_analyzed_offset": 5000},
			"mappings": {"properties": {
				"text": {"type": "text", "fields": {"english": {"type": "text", "analyzer": "english"}}},
				"tag": {"type": "keyword"}, "n": {"type": "long"}}}}`), searchtest.Options{})
	})
}

func prepare(x *searchtest.Index, search, options string) (h *highlight.Highlighter, err error) {
	defer fault.Catch(&err)
	q, err := query.Parse([]byte(search))
	fault.Check(err)
	o, err := highlight.Parse([]byte(options))
	fault.Check(err)
	env := &query.Env{Config: x.Config}
	return o.Prepare(env, env.Lower(q), x.Shard()), nil
}

// run highlights a hit that has the same values in every field.
func run(t searchtest.Failer, search, options string, values ...string) (results []highlight.Result, err error) {
	h, err := prepare(fixture(t), search, options)
	if err == nil {
		err = fault.Try(func() { results = h.Highlight(func(string) []string { return values }) })
	}
	return results, err
}

func TestFragments(t *testing.T) {
	const story = "The fox sleeps. A quick brown fox jumps over the lazy dog. Nothing else. Brown is the fox, and a fox is quick."
	const fox = `{"match": {"text": "fox"}}`
	for _, c := range []struct{ name, search, options, values, want string }{
		{"sentences", fox, `"fragment_size": 0`, story,
			"The [fox] sleeps.|A quick brown [fox] jumps over the lazy dog.|Brown is the [fox], and a [fox] is quick."},
		{"sentences that fit together", fox, `"fragment_size": 60`, story,
			"The [fox] sleeps. A quick brown [fox] jumps over the lazy dog.|Brown is the [fox], and a [fox] is quick."},
		{"part of a long sentence", `{"match": {"text": "lazy"}}`, `"fragment_size": 12`, story, "jumps over the [lazy]"},
		{"best first", fox, `"fragment_size": 0, "order": "score", "number_of_fragments": 2`, story,
			"Brown is the [fox], and a [fox] is quick.|The [fox] sleeps."},
		{"words", fox, `"boundary_scanner": "word"`, "a fox-hole or fox", "[fox]-hole|[fox]"},
		{"phrase", `{"match_phrase": {"text": "brown fox"}}`, ``, "fox, brown, brown fox", "fox, brown, [brown] [fox]"},
		{"slop", `{"match_phrase": {"text": {"query": "a b", "slop": 1}}}`, ``, "a x x b x a", "a x x [b] x [a]"},
		{"phrase across values", `{"match_phrase": {"text": "a b"}}`, ``, "x a|b y|a b", "[a] [b]"},
		{"phrase prefix", `{"match_phrase_prefix": {"text": "lazy d"}}`, ``, "lazy dog, dark lazy cat", "[lazy] [dog], dark lazy cat"},
		{"patterns", `{"bool": {"should": [{"prefix": {"text": "ju"}}, {"fuzzy": {"text": "dag"}}], "must_not": {"term": {"text": "fox"}}}}`, ``,
			"fox jumps dog", "fox [jumps] [dog]"},
		{"open range", `{"query_string": {"query": "tag:[* TO *]"}}`, `"require_field_match": false`, "a fox", "[a] [fox]"},
		{"other field", `{"term": {"tag": "fox"}}`, ``, "fox", ""},
		{"any field", `{"term": {"tag": "fox"}}`, `"require_field_match": false`, "a fox", "a [fox]"},
		{"own query", fox, `"highlight_query": {"term": {"text": "a"}}`, "a fox", "[a] fox"},
		{"matched fields", `{"match": {"text.english": "jump"}}`, `"matched_fields": ["text.english"]`, "it jumped", "it [jumped]"},
		{"no match", fox, `"no_match_size": 6`, "|one three five", "one three"},
		{"whole values", fox, `"number_of_fragments": 0, "fragment_size": 1`, "One. Fox.|none|fox", "One. [Fox].|[fox]"},
		{"UTF-16 units", fox, `"max_analyzer_offset": 7`, "😀 fox fox fox", "😀 [fox] [fox] fox"},
		{"plain", fox, `"type": "plain", "fragment_size": 20, "number_of_fragments": 2`, story, "The [fox] sleeps. A| quick brown [fox] jumps"},
	} {
		options := `{"pre_tags": "[", "post_tags": "]", "fields": {"text": {` + c.options + `}}}`
		results, err := run(t, c.search, options, strings.Split(c.values, "|")...)
		var got []string
		for _, result := range results {
			for _, f := range result.Fragments {
				got = append(got, f.Marked)
			}
		}
		if err != nil || strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q (%v), want %q", c.name, got, err, c.want)
		}
	}
}

func TestAPhraseThatEndsInAnIndexedPrefix(t *testing.T) {
	x := searchtest.Build(t, searchtest.Of(`{"mappings": {"properties": {"text": {"type": "text", "index_prefixes": {}}}}}`), searchtest.Options{})
	h, err := prepare(x, `{"match_phrase_prefix": {"text": "lazy do"}}`, `{"fields": {"text": {}}}`)
	if err != nil {
		t.Fatal(err)
	}
	got := h.Highlight(func(string) []string { return []string{"lazy dog, lazy cat"} })
	if len(got) != 1 || got[0].Fragments[0].Marked != "<em>lazy</em> <em>dog</em>, lazy cat" {
		t.Errorf("got %v", got)
	}
}

func TestPatternsOfFieldsAndEncoding(t *testing.T) {
	got, err := run(t, `{"multi_match": {"query": "<b>", "fields": ["text", "tag"]}}`, `{"encoder": "html", "fields": {"*": {}, "n": {}}}`, "<b>")
	if want := "[{tag [{<em>&lt;b&gt;</em> <b> [{0 3}] 0 0}]} {text [{&lt;<em>b</em>&gt; <b> [{1 2}] 0 0}]}]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v (%v), want %s", got, err, want)
	}
}

func TestFragmentsSayWhereTheyAre(t *testing.T) {
	values := []string{"none", "Ça va. A <fox>.", "x\x00é fox"}
	for _, highlighter := range []string{"unified", "plain"} {
		results, err := run(t, `{"match": {"text": "fox"}}`, `{"type": "`+highlighter+`", "fragment_size": 6, "fields": {"text": {}}}`, values...)
		if err != nil {
			t.Fatal(err)
		}
		var got [][3]int
		for _, f := range results[0].Fragments {
			got = append(got, [3]int{f.Value, f.Offset + f.Matches[0].Start, f.Offset + f.Matches[0].End})
		}
		if want := [][3]int{{1, 11, 14}, {2, 5, 8}}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", highlighter, got, want)
		}
		if html := results[0].Fragments[0].HTML(); !strings.Contains(html, "<mark>fox</mark>&gt;") {
			t.Errorf("%s: got %s", highlighter, html)
		}
	}
}

func TestRefusals(t *testing.T) {
	for options, want := range map[string]string{
		`{"type": "fvh"}`:                                     "fvh",
		`{"phrase_limit": 1}`:                                 "phrase_limit",
		`{"boundary_scanner": "chars"}`:                       "chars",
		`{"boundary_scanner_locale": "th-TH"}`:                "Thai",
		`{"fields": {"text": {"colour": 1}}}`:                 "colour",
		`{"pre_tags": ["a"]}`:                                 "post_tags",
		`{"pre_tags": [], "post_tags": []}`:                   "empty",
		`{"fields": {"text": {"fragment_size": -2}}}`:         "negative",
		`{"fields": {"text": {"max_analyzer_offset": 5001}}}`: "from 0 to 5000",
		`{"fields": {"text": {"matched_fields": ["n"]}}}`:     "matched_fields",
		`{"fields": {"n": {"no_match_size": 5}}}`:             "[long]",
		`{"fields": {"text": {}}}`:                            "more than 5000",
	} {
		_, err := run(t, `{"match": {"text": "fox"}}`, options, strings.Repeat("fox ", 2000))
		if _, typed := errors.AsType[*query.Error](err); !typed || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %s", options, err, want)
		}
	}
}

func FuzzFragmentsArePartsOfTheText(f *testing.F) {
	f.Add(`"fragment_size": 5`, "a fox", "A fox.:1 😀 a\x00fox. B")
	f.Add(`"type": "plain", "fragment_size": 4, "no_match_size": 3`, "a b", "a b a, b 漢字")
	f.Add(`"boundary_scanner": "word", "order": "score", "max_analyzer_offset": 4`, "x", " x\u2029")
	f.Fuzz(func(t *testing.T, options, words, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		search := fmt.Sprintf(`{"bool": {"should": [{"match_phrase_prefix": {"text": %q}}, {"match": {"text.english": %[1]q}}, {"prefix": {"tag": %[1]q}}]}}`, words)
		results, err := run(t, search, `{"fields": {"*": {`+options+`}}}`, text, words)
		if _, typed := errors.AsType[*query.Error](err); err != nil && !typed {
			t.Fatal(err)
		}
		for _, result := range results {
			for _, fragment := range result.Fragments {
				bounds := []int{0}
				for _, m := range fragment.Matches {
					bounds = append(bounds, m.Start, m.End)
				}
				if !slices.IsSorted(append(bounds, len(fragment.Text))) || !strings.HasPrefix([]string{text, words}[fragment.Value][fragment.Offset:], fragment.Text) ||
					utf8.ValidString(words+options) && !utf8.ValidString(fragment.Marked) {
					t.Fatalf("%s: %+v", result.Field, fragment)
				}
			}
		}
	})
}
