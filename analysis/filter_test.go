package analysis

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// filtered returns the definition of an analyzer with a tokenizer and filters.
func filtered(tokenizer string, filters ...string) string {
	for i, f := range filters {
		if !strings.HasPrefix(f, "{") {
			filters[i] = `"` + f + `"`
		}
	}
	return fmt.Sprintf(`{"tokenizer": %q, "filter": [%s]}`, tokenizer, strings.Join(filters, ", "))
}

const (
	synonymList = `["a, b", "c d, e, f g h", "d e => i", "e f g => c, d d d d", "h => h, j k", "the x, y", "c d e, x x", "#c, x", "é\\, 𐐨"]`
	dropI       = `{"type": "stop", "stopwords": ["i", "g", "z"]}`
	dropZ       = `{"type": "stop", "stopwords": ["z"]}`
	stacked     = `{"type": "synonym", "synonyms": ` + synonymList + `}`
	branched    = `{"type": "synonym_graph", "synonyms": ` + synonymList + `}`
	allJoined   = `"catenate_words": true, "catenate_numbers": true, "catenate_all": true, "preserve_original": true`
	referred    = `{"two_to_three": {"type": "edge_ngram", "min_gram": 2, "max_gram": 3}, "a_or_b": {"type": "synonym", "synonyms": ["a, b", "x => y"]},
		"joined": {"type": "word_delimiter_graph", "catenate_words": true, "preserve_original": true}}`
)

func init() {
	letters := strings.Split("a |b |c |d |e |f |g |h |i |x |y |z |z |the |c d |e f g |f g h |A |é, 𐐨 ", "|")
	words := strings.Fields("the a of The fox running runs dog dogs é 𐐨 ｚ 漢 42 7 - ball foot football")
	subwords := strings.Fields("wi Fi POWER Shot x 1 42 - - _ . ' 's 'S é É ß ª ² 漢 𐐨 $ , \u0301 the")
	add := func(pieces []string, tokenizer string, filters ...string) {
		addCases(serverCase{Analyzer: filtered(tokenizer, filters...), Filters: referred, Pieces: pieces})
	}

	add(words, "standard", "stop", "edge_ngram", "ngram")
	add(words, "standard", "stop", `{"type": "ngram", "min_gram": 3, "max_gram": 5, "preserve_original": true}`)
	add(words, "whitespace", `{"type": "edge_ngram", "min_gram": 2, "max_gram": 10}`, `{"type": "ngram", "min_gram": 3, "max_gram": 3}`)
	add(words, "whitespace", `{"type": "edge_ngram", "min_gram": 2, "max_gram": 4, "side": "back", "preserve_original": true}`)
	addCases(serverCase{Analyzer: filtered("standard", `{"type": "edgeNGram", "max_gram": 3}`, `{"type": "nGram"}`), Lucene: 9})

	add(words, "standard", "stop", "shingle")
	add(letters, "standard", dropI, `{"type": "shingle", "min_shingle_size": 3, "max_shingle_size": 5, "token_separator": "", "filler_token": ""}`)
	add(letters, "standard", dropI, `{"type": "shingle", "max_shingle_size": 4, "output_unigrams": false, "filler_token": "<>"}`)
	add(letters, "standard", stacked, dropI, `{"type": "shingle", "min_shingle_size": 4, "max_shingle_size": 4, "output_unigrams": false, "output_unigrams_if_no_shingles": true}`)
	add(letters, "whitespace", dropI, "common_grams", `{"type": "common_grams", "common_words": ["a", "c", "_english_"], "ignore_case": true}`)
	add(letters, "whitespace", dropI, `{"type": "common_grams", "common_words": ["a", "c", "d"], "query_mode": true}`)

	for _, kind := range []string{"synonym", "synonym_graph"} {
		own := func(options string) string { return fmt.Sprintf(`{"type": %q, %s}`, kind, options) }
		add(letters, "whitespace", dropZ, own(`"synonyms": `+synonymList))
		add(letters, "standard", "lowercase", dropI, own(`"expand": false, "lenient": true, "synonyms": `+synonymList), own(`"lenient": true, "synonyms": ["A, x y"]`))
		add(letters, "whitespace", own(`"synonym_analyzer": "standard", "format": "wordnet", "synonyms":
			["s(100000001,1,'A',n,1,0).", "s(100000001,2,'c d',n,1,0).", "s(100000001,3,'x''y',n,1,0).", "s(100000002,1,'e',n,1,0).", "s(100000003,1,'f',n,1,0).", "s(100000003,2,'a',n,1,0)."]`))
		add(letters, "whitespace", dropZ, own(`"synonyms": `+synonymList), "flatten_graph")
	}
	add(letters, "whitespace", branched, dropI, "flatten_graph")

	for _, kind := range []string{"word_delimiter", "word_delimiter_graph"} {
		own := func(options string) string { return fmt.Sprintf(`{"type": %q, %s}`, kind, options) }
		add(subwords, "whitespace", "stop", kind)
		add(subwords, "whitespace", "asciifolding", own(allJoined))
		add(subwords, "whitespace", own(`"catenate_words": true, "catenate_all": true, "generate_word_parts": false, "split_on_case_change": false, "protected_words": ["wi-", "Fi1"]`))
		add(subwords, "keyword", own(`"catenate_numbers": true, "generate_number_parts": false, "split_on_numerics": false, "stem_english_possessive": false`))
		add(subwords, "whitespace", "stop", own(`"catenate_words": true, "type_table": ["$ => DIGIT", "\\u002C => ALPHANUM", "x => SUBWORD_DELIM", "漢 => UPPER", "' => DIGIT"]`), "flatten_graph")
	}
	add(subwords, "whitespace", "keyword_repeat", `{"type": "word_delimiter_graph", "ignore_keywords": true, "adjust_offsets": false, `+allJoined+`}`)

	add(words, "whitespace", `{"type": "keyword_marker", "keywords_pattern": "run|.*g|runs?x|é.+"}`, "porter_stem")
	add(words, "standard", "lowercase", "keyword_repeat", "porter_stem", "remove_duplicates")
	add(words, "standard", "stop", "keyword_repeat", "truncate", "reverse", `{"type": "unique", "only_on_same_position": true}`)
	add(words, "standard", "stop", "length", "unique", `{"type": "length", "min": 2, "max": 6}`, `{"type": "truncate", "length": 3}`)
	add(words, "standard", `{"type": "keep_types", "types": ["<NUM>", "<IDEOGRAPHIC>"], "mode": "exclude"}`, `{"type": "keep", "keep_words": ["The", "é", "fox"], "keep_words_case": true}`)
	add(words, "standard", "shingle", `{"type": "keep_types", "types": ["shingle", "<NUM>"]}`)
	add(words, "standard", "stop", `{"type": "limit", "max_token_count": 3}`)
	add(words, "whitespace", "stop", `{"type": "limit", "max_token_count": 3, "consume_all_tokens": true}`, "limit")
	add(words, "standard", `{"type": "dictionary_decompounder", "word_list": ["ball", "foot", "football", "é𐐨", "a", "dog", "dogs"]}`)
	add(words, "whitespace", `{"type": "dictionary_decompounder", "word_list": ["the", "ball", "foot", "football", "𐐨", "a", "dog", "dogs"], "word_list_case": true,
		"only_longest_match": true, "min_word_size": 3, "min_subword_size": 1, "max_subword_size": 6}`)
	add(words, "whitespace", `{"type": "delimited_payload", "delimiter": "-", "encoding": "identity"}`)
	add(words, "whitespace", "stop", `{"type": "fingerprint", "separator": "+", "max_output_size": 40}`)
	addCases(serverCase{Analyzer: "fingerprint", Pieces: words}, serverCase{Analyzer: `{"type": "fingerprint", "stopwords": "_english_", "max_output_size": 30}`, Pieces: words})
	add(words, "standard", "stop", `{"type": "min_hash", "bucket_count": 7}`)
	add(words, "standard", `{"type": "min_hash", "hash_count": 3, "bucket_count": 2, "hash_set_size": 2}`)
	add(letters, "standard", `{"type": "limit", "max_token_count": 6, "consume_all_tokens": true}`, branched, dropI, "concatenate_graph")
	add(letters, "standard", `{"type": "limit", "max_token_count": 6, "consume_all_tokens": true}`, branched, dropI, `{"type": "concatenate_graph", "token_separator": "a", "preserve_position_increments": true}`)
	add(words, "standard", "stop", `{"type": "concatenate_graph", "token_separator": "", "preserve_position_increments": true}`)

	add(words, "standard", dropZ, `{"type": "multiplexer", "filters": ["lowercase", "lowercase, stop, porter_stem", "two_to_three", "a_or_b"]}`)
	add(words, "standard", `{"type": "multiplexer", "filters": ["stop", "uppercase, stop"], "preserve_original": false}`)
	add(words, "standard", "stop", `{"type": "multiplexer", "filters": ["shingle"], "preserve_original": false}`)
	add(words, "standard", "keyword_repeat", `{"type": "condition", "filter": ["stop", "uppercase", "two_to_three"], "script": {"source": "token.getTerm().length() < 5 && !token.keyword"}}`)
	add(words, "standard", "stop", `{"type": "condition", "filter": ["shingle"], "script": {"source": "token.type.contains('ALPHANUM')"}}`)
	add(words, "standard", "stop", `{"type": "predicate_token_filter", "script": {"source":
		"token.term == 'fox' || token.term.toString() == 'dog' || token.positionIncrement > token.positionLength || token.endOffset - token.startOffset > 6 || token.term.charAt(0) == (char)'T'"}}`)
	add(words, "standard", "stop", `{"type": "predicate_token_filter", "script": {"source": "token.position % 3 != 1"}}`)
}

func TestTokenFilters(t *testing.T) {
	const dns = `"synonyms": ["dns, domain name system"]}`
	for _, c := range []struct{ analyzer, text, want string }{
		{filtered("standard", `{"type": "edge_ngram", "min_gram": 2, "max_gram": 3}`), "a café", "ca@1[2:6] caf@1[2:6]"},
		{filtered("standard", "ngram"), "ab", "a@0[0:2] ab@0[0:2] b@0[0:2]"},
		{filtered("standard", "stop", "shingle"), "x the y", "x@0[0:1] x _@0+2[0:6] _ y@1+2[6:7] y@2[6:7]"},
		{filtered("standard", `{"type": "synonym", `+dns), "dns up", "dns@0[0:3] domain@0[0:3] up@1[4:6] name@1[4:6] system@2[4:6]"},
		{filtered("standard", `{"type": "synonym_graph", `+dns), "dns up", "domain@0[0:3] dns@0+3[0:3] name@1[0:3] system@2[0:3] up@3[4:6]"},
		{filtered("standard", `{"type": "synonym_graph", "synonyms": ["a b, c d"]}`, "flatten_graph"), "a b", "c@0[0:1] a@0[0:1] d@1[2:3] b@1[2:3]"},
		{filtered("whitespace", `{"type": "word_delimiter", "catenate_words": true}`), "wi-fi's 4", "wi@0[0:2] wifi@0[0:5] fi@1[3:5] 4@2[8:9]"},
		{filtered("whitespace", `{"type": "word_delimiter_graph", "catenate_all": true}`), "PowerShot5", "PowerShot5@0+3[0:10] Power@0[0:5] Shot@1[5:9] 5@2[9:10]"},
		{filtered("standard", "unique", "reverse"), "ab ab c𐐨", "ba@0[0:2] 𐐨c@1[6:9]"},
		{filtered("standard", `{"type": "truncate", "length": 2}`), "c𐐨d", "c\uFFFD@0[0:4]"},
		{filtered("standard", `{"type": "keyword_marker", "keywords_pattern": "run|.*g"}`, "porter_stem"), "runs running", "run@0[0:4] running@1[5:12]"},
		{"fingerprint", "B é a b", "a b e@0[0:7]"},
		{filtered("whitespace", "delimited_payload"), "a|1.5f b", "a@0[0:6] b@1[7:8]"},
		{filtered("standard", `{"type": "multiplexer", "filters": ["lowercase", "uppercase"]}`), "A", "A@0[0:1] a@0[0:1]"},
		{filtered("standard", `{"type": "condition", "filter": ["uppercase"], "script": {"source": "token.term.length() > 1"}}`), "a bc", "a@0[0:1] BC@1[2:4]"},
	} {
		wantTokens(t, c.analyzer, c.text, c.want)
	}
}

func TestTokenFiltersRefuse(t *testing.T) {
	for _, c := range [][]string{
		{"max_ngram_diff", `{"type": "ngram", "max_gram": 60}`},
		{"max_shingle_diff", `{"type": "shingle", "max_shingle_size": 60}`},
		{"min_gram must not be greater", `{"type": "edge_ngram", "min_gram": 3}`},
		{"synonyms or synonyms_path", `{"type": "synonym"}`},
		{"line 2: it has more than one =>", `{"type": "synonym", "lenient": true, "synonyms": ["a, b", "a => b => c"]}`},
		{`leaves nothing of "the"`, "stop", `{"type": "synonym", "synonyms": ["the, b"]}`},
		{`leaves a gap in "x the y"`, "stop", `{"type": "synonym_graph", "synonyms": ["x the y, b"]}`},
		{"[shingle] cannot be used to parse synonyms", "shingle", `{"type": "synonym", "synonyms": ["a, b"]}`},
		{"line 1: it is not of the form", `{"type": "synonym", "format": "wordnet", "synonyms": ["a, b"]}`},
		{"format must be solr or wordnet", `{"type": "synonym", "format": "word_net", "synonyms": ["a, b"]}`},
		{"either keywords_pattern or keywords", `{"type": "keyword_marker", "keywords_pattern": "a", "keywords": ["a"]}`},
		{"does not apply ignore_case", `{"type": "keyword_marker", "keywords_pattern": "a", "ignore_case": true}`},
		{"one character", `{"type": "word_delimiter", "type_table": ["ab => DIGIT"]}`},
		{`"shingle" is not supported in it`, `{"type": "multiplexer", "filters": ["shingle"]}`},
		{"cycle", `{"type": "multiplexer", "filters": ["filter_0"]}`},
		{"must be the last", "concatenate_graph", "lowercase"},
		{"line 1, column", `{"type": "predicate_token_filter", "script": {"source": "token.colour"}}`},
		{`"hunspell" is not supported`, `{"type": "hunspell", "locale": "en_US"}`},
	} {
		wantRefusal(t, filtered("standard", c[1:]...), c[0])
	}
}

func TestSynonymsFromAFile(t *testing.T) {
	files := func(string) ([]byte, error) { return []byte("# pets\r\n\r\nCats => Feline Friends\r\n"), nil }
	r, err := Environment{Files: files}.NewRegistry(parseSettings(t, `{"filter": {"s": {"type": "synonym", "synonyms_path": "pets.txt", "updateable": true}},
		"analyzer": {"default": {"tokenizer": "standard", "filter": ["lowercase", "porter_stem", "s"]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	var tokens Tokens
	if r.DefaultSearch().Analyze(&tokens, []byte("cat")); describe(&tokens) != "felin@0 friend@1 end@2" {
		t.Errorf("got %s", describe(&tokens))
	}
	expect.Error(t, r.DefaultSearch().CheckIndexing(), "only in a search analyzer")
}

func TestOffsetsThatGoBackwardsAreNotIndexed(t *testing.T) {
	var tokens Tokens
	analyzerOf(t, filtered("whitespace", "keyword_repeat", "word_delimiter")).Analyze(&tokens, []byte("a-b"))
	expect.Error(t, tokens.IndexErr(), "offsets must not go backwards")
	analyzerOf(t, filtered("whitespace", "keyword_repeat", "word_delimiter", "flatten_graph")).Analyze(&tokens, []byte("a-b"))
	if err := tokens.IndexErr(); err != nil {
		t.Error(err)
	}
}

func TestMayRepeat(t *testing.T) {
	const both = `{"type": "asciifolding", "preserve_original": true}`
	for _, c := range []struct {
		filters []string
		text    string
		want    bool
	}{
		{[]string{both}, "café", false},
		{[]string{both, `{"type": "stemmer", "language": "light_spanish"}`}, "canción", true},
		{[]string{both, `{"type": "truncate", "length": 2}`, "remove_duplicates"}, "café", false},
		{[]string{"shingle"}, "ab c", false},
		{[]string{"shingle", `{"type": "truncate", "length": 2}`}, "ab c", true},
		{[]string{"stop", `{"type": "shingle", "token_separator": "", "filler_token": ""}`}, "x the", true},
	} {
		a, tokens := analyzerOf(t, filtered("standard", c.filters...)), new(Tokens)
		a.Analyze(tokens, []byte(c.text))
		repeats := len(tokens.Terms) > 1 && tokens.Position(1) == 0 && string(tokens.Term(0)) == string(tokens.Term(1))
		if repeats != c.want || a.MayRepeat() != c.want {
			t.Errorf("%s gives %s, and MayRepeat is %v", c.filters, describe(tokens), a.MayRepeat())
		}
	}
}

var commonChains = map[string]string{
	"edge_ngram":     filtered("standard", "lowercase", `{"type": "edge_ngram", "min_gram": 2, "max_gram": 10}`),
	"shingle":        filtered("standard", "lowercase", "shingle"),
	"synonym":        filtered("standard", "lowercase", `{"type": "synonym", "synonyms": ["united states, usa", "big, large", "first, 1st"]}`),
	"synonym_graph":  filtered("standard", "lowercase", `{"type": "synonym_graph", "synonyms": ["united states, usa", "big, large", "first, 1st"]}`, "flatten_graph"),
	"word_delimiter": filtered("whitespace", `{"type": "word_delimiter_graph", `+allJoined+`}`, "lowercase", "unique"),
}

var commonText = []byte(strings.Repeat("The first large Wi-Fi network of the United States was built in 1999, at a university near Pittsburgh. ", 10))

func TestTokenFiltersDoNotAllocate(t *testing.T) {
	for name, definition := range commonChains {
		a, tokens := analyzerOf(t, definition), new(Tokens)
		for range 3 { // Buffers take turns.
			a.Analyze(tokens, commonText)
		}
		if n := testing.AllocsPerRun(3, func() { a.Analyze(tokens, commonText) }); n > 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func BenchmarkTokenFilters(b *testing.B) {
	for name, definition := range commonChains {
		b.Run(name, func(b *testing.B) {
			a, tokens := analyzerOf(b, definition), new(Tokens)
			b.SetBytes(int64(len(commonText)))
			for b.Loop() {
				a.Analyze(tokens, commonText)
			}
		})
	}
}

func FuzzFilterRules(f *testing.F) {
	f.Add(`a\, b => c d`, "a, b")
	f.Add("s(100000001,1,'a',n,1,0).\ns(100000001,2,'b c',n,1,0).", "b c a")
	f.Add(`\u002C => DIGIT`, "a,1-B's")
	f.Fuzz(func(t *testing.T, rules, text string) {
		lines := strings.Split(strings.ToValidUTF8(rules, "?"), "\n")
		for _, definition := range []map[string]any{
			{"type": "synonym", "synonyms": lines}, {"type": "synonym_graph", "format": "wordnet", "synonyms": lines},
			{"type": "word_delimiter_graph", "catenate_all": true, "type_table": lines},
		} {
			r, _ := NewRegistry(nil)
			if a, err := r.Compose(nil, &Part{Name: "whitespace"}, []Part{{Definition: definition}, {Name: "stop"}, {Name: "flatten_graph"}}); err == nil {
				text, bare, full := strings.ToValidUTF8(text, "?"), Tokens{}, Tokens{WantOffsets: true}
				a.Analyze(&bare, []byte(text))
				if a.Analyze(&full, []byte(text)); unsound(&bare, &full, text) != "" {
					t.Error(unsound(&bare, &full, text))
				}
			}
		}
	})
}
