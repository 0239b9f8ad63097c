package analysis

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestEveryProblemIsNamed(t *testing.T) {
	r, err := NewRegistry(parseSettings(t, `{
		"analyser": {},
		"char_filter": {"html": {"type": "icu_normalizer"}},
		"tokenizer": {"grams": {"type": "nori_tokenizer", "min_gram": 2}, "zero": {"type": "standard", "max_token_length": 0}, "bare": {}},
		"filter": {
			"both": {"type": "asciifolding", "preserve_original": true},
			"maybe": {"type": "asciifolding", "preserve_original": "yes"},
			"stops": {"type": "stop", "stopwords": ["_klingon_", {}], "stopwords_path": "x", "remove_trailing": false},
			"turkish": {"type": "lowercase", "language": "danish"},
			"light": {"type": "stemmer", "language": "lovins"},
			"scalar": 1},
		"analyzer": {
			"a": {"tokenizer": "grams", "char_filter": "stconvert", "filter": ["phonetic", "keyword_marker"], "position_increment_gap": -1},
			"b": {"type": "nori"}, "c": {}, "_d": {"type": "simple"}, "default_index": {"type": "simple"}},
		"normalizer": {"n": {"filter": ["stop", "both"], "tokenizer": "keyword"}}}`))
	want := []string{
		`char_filter "html": type "icu_normalizer" is not supported`,
		`tokenizer "bare": type must be given`,
		`tokenizer "grams": type "nori_tokenizer" is not supported`,
		`tokenizer "zero": max_token_length must be an integer from 1 to 1048576, not "0"`,
		`filter "light": language "lovins" is not supported`,
		`filter "maybe": preserve_original must be true or false, not "yes"`,
		`analysis: filter "scalar" must be an object`,
		`filter "stops": remove_trailing: false is not supported`,
		`filter "stops": stopwords must be a string`,
		`filter "stops": stop word list "_klingon_" is not supported`,
		`filter "turkish": language must be greek, irish or turkish`,
		`analyzer "a": char_filter "stconvert" is not defined`,
		`analyzer "a": filter "phonetic" is not defined`,
		`analyzer "a": filter "keyword_marker": either keywords_pattern or keywords must be given`,
		`analyzer "a": position_increment_gap must be an integer`,
		`analyzer "b": type "nori" is not supported`,
		`analyzer "c": a type or a tokenizer must be given`,
		`normalizer "n": filter "stop" cannot be used in a normalizer`,
		`normalizer "n": filter "both" cannot be used in a normalizer`,
		`normalizer "n": parameter "tokenizer" is not supported`,
		`analysis: analyzer name "_d" must not start`,
		`analysis: the server refuses an analyzer named "default_index"`,
		`analysis: parameter "analyser" is not supported`,
	}
	if err == nil || strings.Count(err.Error(), "\n")+1 != len(want) {
		t.Fatalf("want %d problems, got:\n%v", len(want), err)
	}
	for i, line := range strings.Split(err.Error(), "\n") {
		if !strings.HasPrefix(line, want[i]) {
			t.Errorf("got %s\nwant %s", line, want[i])
		}
	}
	if a, err := r.Analyzer("b"); a == nil || err != nil {
		t.Errorf("a refused analyzer is reported again: %v", err)
	}
}

func TestNamesResolve(t *testing.T) {
	empty, err := NewRegistry(nil)
	if err != nil {
		t.Fatal(err)
	}
	if a, _ := empty.Analyzer("default"); a != Standard() || empty.DefaultSearch() != a || a.PositionGap() != 100 {
		t.Error("the default analyzer is not the standard one")
	}
	if _, err := empty.Analyzer("nori"); err == nil || !strings.Contains(err.Error(), `"nori"`) {
		t.Errorf("unknown analyzer: %v", err)
	}
	if _, err := empty.Normalizer("tidy"); err == nil || !strings.Contains(err.Error(), `"tidy"`) {
		t.Errorf("unknown normalizer: %v", err)
	}

	r := testRegistry(t)
	if a, _ := r.Analyzer("default_search"); r.DefaultSearch() != a {
		t.Error("default_search is not used")
	}
	if gap := testAnalyzer(t, "threes").PositionGap(); gap != 7 {
		t.Errorf("position gap is %d", gap)
	}
	for name, want := range map[string]string{"lowercase": " straße ", "tidy": "strasse", "loud": " STRAßE "} {
		n, err := r.Normalizer(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := n.Normalize(new(Tokens), []byte(" Straße ")); string(got) != want {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func FuzzNewRegistry(f *testing.F) {
	f.Add(testSettings)
	f.Add(`{"analyzer": {"default": {"type": "x"}}, "normalizer": {"n": {"filter": "stop"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var settings map[string]any
		if json.Unmarshal([]byte(text), &settings) != nil {
			return
		}
		r, _ := NewRegistry(settings)
		for _, a := range r.analyzers.defined {
			checkContract(t, a, new(Tokens), "The Cafés")
		}
		for name, n := range r.normalizers.defined {
			if len(n.Normalize(new(Tokens), []byte("the"))) != 3 {
				t.Errorf("normalizer %q lost text", name)
			}
		}
	})
}
