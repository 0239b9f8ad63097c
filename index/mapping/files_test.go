package mapping_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	check "github.com/shardsmith/shardsmith/internal/expect"
)

func withStopFile(name string) []byte {
	return []byte(setting(`"analysis.analyzer.default":{"type":"stop","stopwords_path":"` + name + `"}`))
}

func termsOf(t *testing.T, config *mapping.Config, analyzer, text string) (string, error) {
	t.Helper()
	a, err := config.Mapping.Analyzers().Analyzer(analyzer)
	check.Success(t, err)
	var tokens analysis.Tokens
	var terms []string
	a.Analyze(&tokens, []byte(text))
	for i := range tokens.Terms {
		terms = append(terms, string(tokens.Term(i)))
	}
	return strings.Join(terms, " "), tokens.Err()
}

func TestFilesAreKeptWithTheConfig(t *testing.T) {
	folder := fstest.MapFS{"a/stop.txt": {Data: []byte("one\n")}, "other.txt": {Data: []byte("three\n")}}
	opts := mapping.Options{ReadFile: mapping.FilesIn(folder)}
	want := func(config *mapping.Config, err error, terms, file string) {
		t.Helper()
		check.Success(t, err)
		got, _ := termsOf(t, config, "default", "one two three")
		if files := slices.Collect(maps.Keys(config.Basis.Files)); got != terms || !slices.Equal(files, []string{file}) {
			t.Fatalf("got %q and the files %q, want %q and %q", got, files, terms, file)
		}
	}
	first, err := mapping.ParseConfig(withStopFile("./a/stop.txt"), opts)
	want(first, err, "two three", "./a/stop.txt")

	folder["a/stop.txt"].Data = []byte("two\n")
	body, err := json.Marshal(first)
	check.Success(t, err)
	next, err := mapping.ParseConfig(body, mapping.Options{Basis: first.Basis})
	want(next, err, "two three", "./a/stop.txt")
	next, err = first.UpdateMapping([]byte(`{"properties":{"f":{"type":"text"}}}`), opts)
	want(next, err, "two three", "./a/stop.txt")
	next, err = first.Amend(withStopFile("./a/stop.txt"), opts)
	want(next, err, "two three", "./a/stop.txt")

	const key = "index.analysis.analyzer.default.stopwords_path"
	next, err = first.UpdateSettings(mapping.SettingChanges{key: "./a/stop.txt"}, opts)
	want(next, err, "one three", "./a/stop.txt")
	next, err = first.UpdateSettings(mapping.SettingChanges{key: "other.txt"}, opts)
	want(next, err, "one two", "other.txt")
}

func TestFilesThatAreRefused(t *testing.T) {
	folder := fstest.MapFS{"a/stop.txt": {}, "large": {Data: make([]byte, 32<<20+1)}}
	for name, cause := range map[string]string{
		"../a/stop.txt": "stay within", "a/../../x": "stay within", "/a/stop.txt": "relative", "a": "regular file", "gone": "not exist", "large": "32 MiB",
	} {
		_, err := mapping.ParseConfig(withStopFile(name), mapping.Options{ReadFile: mapping.FilesIn(folder)})
		check.Error(t, err, "stopwords_path", name, cause)
	}
	_, err := mapping.ParseConfig(withStopFile("x"), mapping.Options{})
	check.Error(t, err, `no copy of the file "x"`)
}

func TestWhatIndexesNothingPassesThrough(t *testing.T) {
	const settings = `"settings":{"knn":true,"plugins.ism.policy":"p","analysis":{
		"filter":{"sounds":{"type":"phonetic"},"listed":{"type":"stop","stopwords_path":"x.txt"}},
		"normalizer":{"sounding":{"filter":["sounds"]}},
		"analyzer":{"sounding":{"tokenizer":"standard","filter":"lowercase, sounds"},"listing":{"tokenizer":"standard","filter":["listed"]},
			"plain":{"tokenizer":"whitespace"}}}}`
	parse := func(mappings string, passes bool) (*mapping.Config, error) {
		return mapping.ParseConfig([]byte(`{`+settings+`,"mappings":`+mappings+`}`), mapping.Options{Basis: mapping.Basis{PassThrough: passes}})
	}
	const searching = `{"properties":{"f":{"type":"text","analyzer":"plain","search_analyzer":"sounding","search_quote_analyzer":"kuromoji"}}}`
	_, err := parse(searching, false)
	check.Error(t, err, "index.knn", "index.plugins.ism.policy", "phonetic", "x.txt", "kuromoji")

	config, err := parse(searching, true)
	check.Success(t, err)
	if len(config.Passed) != 8 || !config.Basis.PassThrough || config.Settings["index.analysis.filter.sounds.type"] != "phonetic" || config.Settings["index.knn"] != "true" {
		t.Errorf("passed %q of %v", config.Passed, config.Settings)
	}
	if terms, err := termsOf(t, config, "plain", "A b"); terms != "A b" || err != nil {
		t.Errorf("got %q, %v", terms, err)
	}
	for analyzer, cause := range map[string]string{"sounding": "phonetic", "listing": "x.txt", "kuromoji": "neither defined"} {
		_, err := termsOf(t, config, analyzer, "a")
		check.Error(t, err, "only the server", analyzer, cause)
	}
	_, err = config.UpdateMapping([]byte(`{"properties":{"g":{"type":"text","analyzer":"sounding"}}}`), mapping.Options{})
	check.Error(t, err, "phonetic")

	for mappings, cause := range map[string]string{
		`{"properties":{"f":{"type":"keyword","fields":{"t":{"type":"text","analyzer":"listing"}}}}}`: "x.txt",
		`{"properties":{"f":{"type":"keyword","normalizer":"sounding"}}}`:                             "phonetic",
		`{"properties":{"f":{"type":"text","analyzer":"kuromoji","search_analyzer":"kuromoji"}}}`:     "kuromoji",
		`{"dynamic_templates":[{"t":{"match":"*","mapping":{"type":"text","analyzer":"sounding"}}}]}`: "phonetic",
		`{"dynamic_templates":[{"t":{"match":"*","mapping":{"type":"text","analyzer":"{name}"}}}]}`:   "phonetic",
	} {
		_, err := parse(mappings, true)
		check.Error(t, err, cause)
	}
	passing := mapping.Options{Basis: mapping.Basis{PassThrough: true}}
	for _, key := range []string{"number_of_shard", "mapping.source.mode", "derived_source.enabled", "analysis.analyzer.default.type", "search.idle.after"} {
		_, err := mapping.ParseConfig([]byte(setting(`"`+key+`":"odd"`)), passing)
		check.Error(t, err, key[strings.LastIndexByte(key, '.')+1:])
	}
	if config, err := mapping.ParseConfig(nil, passing); err != nil || config.Basis.PassThrough {
		t.Errorf("a config with nothing to pass on has %+v, %v", config.Basis, err)
	}
}

func TestASlipOfThePenDoesNotPassThrough(t *testing.T) {
	passing := mapping.Options{Basis: mapping.Basis{PassThrough: true}}
	for _, key := range []string{
		"analisys.analyzer.default.type", "analyzer.default.type", "mappings.properties.f.type", "settings.number_of_shards",
		"indx.number_of_shards", "sorts.field", "similarty.default.type", "translog.durabilty", "requests.cache.enabled",
	} {
		_, err := mapping.ParseConfig([]byte(setting(`"`+key+`":"1"`)), passing)
		check.Error(t, err, key, "unknown")
	}
	_, err := mapping.ParseConfig([]byte(setting(`"analysis.analyser.default.type":"simple"`)), passing)
	check.Error(t, err, "analyser")
	for _, key := range []string{"knn.algo_param.ef_search", "opendistro.index_state_management.policy_id", "lifecycle.indexing_complete", "translog.retention.size"} {
		_, err := mapping.ParseConfig([]byte(setting(`"`+key+`":"1"`)), passing)
		check.Success(t, err)
	}
}

func TestAChangePassesNothingMoreThrough(t *testing.T) {
	config, err := mapping.ParseConfig([]byte(`{"settings":{"plugins.ism.policy":"p"},
		"mappings":{"properties":{"f":{"type":"text","analyzer":"simple","search_analyzer":"kuromoji"}}}}`), mapping.Options{Basis: mapping.Basis{PassThrough: true}})
	check.Success(t, err)
	node := mapping.Options{Node: true}
	_, err = config.UpdateSettings(mapping.SettingChanges{"index.no.such": "1"}, node)
	check.Error(t, err, "index.no.such", "unknown")
	_, err = config.UpdateMapping([]byte(`{"properties":{"g":{"type":"text","analyzer":"simple","search_analyzer":"englsh"}}}`), node)
	check.Error(t, err, "englsh", "neither defined")
	_, err = config.UpdateMapping([]byte(`{"properties":{"g":{"type":"text"}}}`), node)
	check.Success(t, err)
	for _, value := range []any{"q", nil} {
		next, err := config.UpdateSettings(mapping.SettingChanges{"index.plugins.ism.policy": value}, node)
		if check.Success(t, err); next.Settings["index.plugins.ism.policy"] != value {
			t.Errorf("got %v, want %v", next.Settings, value)
		}
	}
}
