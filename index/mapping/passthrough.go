package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/names"
)

// This file finds what a build can leave to its server, because no byte of a segment depends on it.

// contentSettings are the families of settings that may decide what an index holds, or whether it can be restored.
var contentSettings = []string{
	"append_only.*", "blocks.*", "codec.*", "composite_index.*", "context_aware.*", "derived_source.*", "downsample.*",
	"ingestion_source.*", "mapping.*", "optimize_doc_id_lookup.*", "remote_store.*", "replication.*", "routing.*",
	"searchable_snapshot.*", "seq_no.*", "soft_deletes.*", "sort.*", "store.*", "time_series.*",
}

// mayPass reports whether a setting that we do not know can be left to the server. Plugins put theirs under a
// prefix, so a name without a dot is most likely misspelt.
func mayPass(key string, dialect Dialect) bool {
	return key == "knn" || strings.Contains(key, ".") && !matchesAny(contentSettings, key) && !seemsMistaken(key, dialect)
}

// configWords are the parts of a config. A setting that starts with something like one is misspelt or misplaced.
var configWords = []string{
	"settings", "index", "mappings", "aliases", "sort", "codec", "similarity",
	"analysis", "analyzer", "normalizer", "tokenizer", "filter", "char_filter",
}

// seemsMistaken reports whether an unknown setting is a slip of the pen away from a known one, or from a part of a config.
func seemsMistaken(key string, dialect Dialect) bool {
	resembles := func(given string) func(string) bool {
		return func(known string) bool { return names.Edits(given, known) <= min(len(known)/4, 2) }
	}
	family, _, _ := strings.Cut(key, ".")
	return slices.ContainsFunc(configWords, resembles(family)) ||
		slices.ContainsFunc(slices.Concat(commonSettings, dialectSettings[dialect]), func(rule settingRule) bool {
			return slices.ContainsFunc(strings.Fields(rule.names), resembles(key))
		})
}

// Passed is a setting, or a component of analysis that indexes nothing, which is left to a server unchecked.
type Passed struct {
	// Name is such as `analyzer "kuromoji"`.
	Name string
	// Why says why we cannot build a component. It is empty for a setting, which is unknown.
	Why string
}

func (p Passed) String() string {
	if p.Why == "" {
		return p.Name
	}
	return fmt.Sprintf("%s, which indexes nothing (%s)", p.Name, p.Why)
}

// CheckPassed refuses what a changed config adds to all that c passes through, since no server is there to check it.
func (c *Config) CheckPassed(next *Config) error {
	var problems problems
	for _, passed := range next.Passed {
		switch {
		case slices.ContainsFunc(c.Passed, func(known Passed) bool { return known.Name == passed.Name }):
		case passed.Why == "":
			problems.add(passed.Name, "%w", errUnknownSetting)
		default:
			problems.add(passed.Name, "%w (%s)", errUnknownSetting, passed.Why)
		}
	}
	return problems.err()
}

// passedSettings returns the valid settings that have not been checked.
func (s settings) passedSettings(opts Options) (passed []Passed) {
	for _, key := range sortedKeys(s) {
		if opts.PassThrough && checkSetting(key, s[key], opts) != nil {
			passed = append(passed, Passed{Name: settingName(key)})
		}
	}
	return passed
}

// analysisSettings is the nested `analysis` object: definitions by section and name.
type analysisSettings object

// partKeys gives the section of the components that a parameter names.
var partKeys = map[string]string{
	"char_filter": "char_filter", "tokenizer": "tokenizer", "filter": "filter", "filters": "filter", "synonym_analyzer": "analyzer",
}

func (a analysisSettings) section(name string) object {
	section, _ := a[name].(object)
	return section
}

// take copies a definition from all, if that has it, and those that it is made of.
func (a analysisSettings) take(all analysisSettings, section, name string) {
	definition := all.section(section)[name]
	if definition == nil || a.section(section)[name] != nil {
		return
	}
	childObject(a, section)[name] = definition
	parameters, _ := definition.(object)
	for key, section := range partKeys {
		lists, _ := scalarTexts(parameters[key])
		if text, ok := scalarText(parameters[key]); ok {
			lists = []string{text}
		}
		for part := range strings.SplitSeq(strings.Join(lists, ","), ",") {
			a.take(all, section, strings.TrimSpace(part))
		}
	}
}

// valuesOf returns the strings that some parameters have anywhere in a definition, its templates included.
func valuesOf(definition any, keys ...string) (values []string) {
	switch v := definition.(type) {
	case object:
		for key, member := range v {
			if text, ok := scalarText(member); ok && slices.Contains(keys, key) {
				values = append(values, text)
			}
			values = append(values, valuesOf(member, keys...)...)
		}
	case []any:
		for _, element := range v {
			values = append(values, valuesOf(element, keys...)...)
		}
	}
	return values
}

// neededBy returns the definitions with which a mapping may index, and patterns for the names of its analyzers.
func (a analysisSettings) neededBy(definition object) (needed analysisSettings, analyzers []string) {
	needed = analysisSettings{}
	for _, section := range []string{"normalizer", "analyzer"} {
		analyzers = append(valuesOf(definition, section), "default")
		for i, name := range analyzers {
			analyzers[i] = strings.ReplaceAll(name, namePlaceholder, "*")
		}
		for name := range a.section(section) {
			if matchesAny(analyzers, name) {
				needed.take(a, section, name)
			}
		}
	}
	return needed, analyzers
}

// passThrough returns the registry of a mapping without the components that we cannot build and that index
// nothing, and describes those. An analyzer among them fails when a search uses it.
func (a analysisSettings) passThrough(env analysis.Environment, definition object) (_ *analysis.Registry, passed []Passed, _ error) {
	registry, err := env.NewRegistry(a)
	needed, indexing := a.neededBy(definition)
	leave := func(section, name string, cause error) {
		why := strings.ReplaceAll(cause.Error(), "\n", "; ")
		passed = append(passed, Passed{fmt.Sprintf("%s %q", section, name), why})
		if delete(a.section(section), name); section == "analyzer" {
			childObject(a, section)[name] = object{"type": passedType, "name": name, "why": why}
		}
	}
	searching := valuesOf(definition, "search_analyzer", "search_quote_analyzer")
	if err != nil {
		all := analysisSettings(clone(a))
		for _, section := range sortedKeys(all) {
			for _, name := range sortedKeys(all.section(section)) {
				alone := analysisSettings{}
				if alone.take(all, section, name); needed.section(section)[name] != nil {
					continue
				} else if _, err := env.NewRegistry(alone); err != nil {
					leave(section, name, err)
				}
			}
		}
	}
	slices.Sort(searching)
	for _, name := range slices.Compact(searching) {
		isDefined := a["analyzer"] != nil && a.section("analyzer") == nil || a.section("analyzer")[name] != nil
		if _, err := registry.Analyzer(name); err != nil && !isDefined && !matchesAny(indexing, name) && !strings.Contains(name, namePlaceholder) {
			leave("analyzer", name, errors.New("it is neither defined nor one of our built-in analyzers"))
		}
	}
	if passed != nil {
		env.Plugins = append(slices.Clip(env.Plugins), passedPlugin)
		registry, err = env.NewRegistry(a)
	}
	return registry, passed, err
}

const passedType = "passed_through"

var passedPlugin = analysis.Plugin{Analyzers: map[string]func(*analysis.Params) *analysis.Analyzer{
	passedType: func(p *analysis.Params) *analysis.Analyzer {
		reason := fmt.Sprintf("only the server that the index was built for can run the analyzer [%s]: %s", p.String("name", ""), p.String("why", ""))
		return analysis.NewAnalyzer(failingTokenizer{&fault.Error{Type: fault.IllegalArgument, Reason: reason}})
	},
}}

type failingTokenizer struct{ cause error }

func (f failingTokenizer) Tokenize(t *analysis.Tokens, _ []byte) { t.Fail(f.cause) }
