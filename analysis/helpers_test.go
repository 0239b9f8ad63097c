package analysis

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func parseSettings(t testing.TB, text string) (settings map[string]any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&settings); err != nil {
		t.Fatal(err)
	}
	return settings
}

// testSettings uses every component and parameter.
const testSettings = `{
	"tokenizer": {
		"standard_1": {"type": "standard", "max_token_length": 1},
		"standard_128": {"type": "standard", "max_token_length": "128"},
		"whitespace_3": {"type": "whitespace", "max_token_length": 3},
		"whole": {"type": "keyword", "buffer_size": 2}},
	"filter": {
		"both": {"type": "asciifolding", "preserve_original": "true"},
		"any_case": {"type": "stop", "ignore_case": true, "remove_trailing": true,
			"stopwords": ["_english_", "É", "İ", "relational", "_none_", "", 1]},
		"default_any_case": {"type": "stop", "ignore_case": true},
		"protect": {"type": "keyword_marker", "keywords": ["Running", "#ponies", "cafés"], "ignore_case": true},
		"en": {"type": "stemmer", "language": "English"},
		"porter": {"type": "stemmer", "name": "porter"},
		"possessive": {"type": "stemmer", "language": "possessive_english"}},
	"analyzer": {
		"default": {"type": "standard", "max_token_length": 5, "stopwords": "_english_"},
		"default_search": {"type": "stop", "stopwords": "A, b ,,running,", "stopwords_case": true},
		"english_own": {"type": "english", "stopwords": "_none_", "stem_exclusion": ["running", "Ponies"]},
		"no_stops": {"type": "stop", "stopwords": []},
		"ones": {"tokenizer": "standard_1"},
		"long": {"tokenizer": "standard_128", "filter": "lowercase,default_any_case"},
		"threes": {"type": "custom", "tokenizer": "whitespace_3", "filter": ["uppercase", "default_any_case"], "position_increment_gap": 7},
		"trimmed": {"tokenizer": "whole", "char_filter": [], "filter": ["trim", "asciifolding", "any_case", "stemmer"]},
		"letters": {"tokenizer": "letter", "filter": ["default_any_case", "porter_stem"]},
		"folded": {"tokenizer": "lowercase", "filter": ["stop", "both", "porter"]},
		"chain": {"tokenizer": "whitespace", "filter": ["protect", "both", "possessive", "any_case", "lowercase", "en", "both"]}},
	"normalizer": {
		"tidy": {"type": "custom", "filter": ["trim", "lowercase", "asciifolding"]},
		"loud": {"filter": "uppercase"}}}`

var (
	testAnalyzers = strings.Fields(`standard simple whitespace stop keyword english default default_search
		english_own no_stops ones long threes trimmed letters folded chain`)
	testNormalizers = []string{"lowercase", "tidy", "loud"}
)

func testRegistry(t testing.TB) *Registry {
	t.Helper()
	r, err := NewRegistry(parseSettings(t, testSettings))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func testAnalyzer(t testing.TB, name string) *Analyzer {
	t.Helper()
	a, err := testRegistry(t).Analyzer(name)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// describe lists the tokens as term@position, and then the end.
func describe(t *Tokens) string {
	var out strings.Builder
	for i := range t.Terms {
		fmt.Fprintf(&out, "%s@%d ", t.Term(i), t.Position(i))
	}
	return fmt.Sprint(out.String(), "end@", t.End)
}

// alphabets are groups of pieces that the rules treat in special ways.
var alphabets = [][]string{
	strings.Split("aZ09_.,;:'\" -#*\n@[`{", ""),
	strings.Split("ab1. ", ""),
	strings.Split("aאב'\"1._\u0301カ", ""),
	strings.Split("éÉİıȺⱥẞßΣςǅKſÆﬃ⑽Жж𐐀𐐨𝐚٣１’＇·‿，\u00ad\u200b\u00a0\u2003\u2028\u0085\u001f\t\x00", ""),
	strings.Split("漢々ひカｶー한กั່ក𠀀。\u0301\u200d", ""),
	strings.Split("😀👍🏽❤ℹ©#1🇩🇪\u200d\u200d\ufe0f\ufe0f\ufe0e\u20e3\u0301\U000e0061\U000e007f", ""),
	strings.Split("the |The |a |A |b |it |Running |running |ponies |Ponies |#ponies |cafés |relational |'s |’S |＇s |1 |É ", "|"),
	strings.Fields(`a e i o y y b l s t w x z é 𝐚 tr ab at bl iz ll ss sses ies eed ed ing ational tional enci anci izer bli
		alli entli eli ousli ization ation ator alism iveness fulness ousness aliti iviti biliti logi icate ative alize iciti
		ical ful ness al ance ence er ic able ible ant ement ment ent sion tion ion ou ism ate iti ous ive ize`),
}

// trickyText mixes a few alphabets, with some runs that are longer than a block or a token.
func trickyText(rng *rand.Rand) string {
	var pieces []string
	for range 1 + rng.IntN(3) {
		pieces = append(pieces, alphabets[rng.IntN(len(alphabets))]...)
	}
	var text strings.Builder
	for range rng.IntN(1 << rng.IntN(9)) {
		switch piece := pieces[rng.IntN(len(pieces))]; {
		case rng.IntN(150) == 0:
			text.WriteString(strings.Repeat(piece, []int{55, 120, 245}[rng.IntN(3)]+rng.IntN(15)))
		case rng.IntN(8) == 0:
			text.WriteString(piece + " ")
		default:
			text.WriteString(piece)
		}
	}
	return text.String()
}
