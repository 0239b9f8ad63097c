package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
)

// probe is an analyzer or a normalizer with which some field is indexed, or a subfield of prefixes or shingles, and the texts to try it on.
type probe struct {
	kind, name string
	analyzer   *analysis.Analyzer
	offsets    bool // some field indexes them
	// inline is a request to _analyze that needs no index, or nil if there can be none.
	inline object
	files  []string // that it reads

	texts []text
	words map[string]bool // those of the texts
	// How many more bytes it takes, of whole values and of lone words.
	valueRoom, wordRoom int
}

// text is something to analyse, and where it is from.
type text struct{ content, origin string }

type object = map[string]any

func (p *probe) String() string { return fmt.Sprintf("%s %q", p.kind, p.name) }

// definition returns the parameters of a component, or nil if the settings do not define it.
func definition(config *mapping.Config, section, name string) (parameters object) {
	prefix := "index.analysis." + section + "." + name + "."
	for key, value := range config.Settings {
		if key, ok := strings.CutPrefix(key, prefix); ok {
			if parameters == nil {
				parameters = object{}
			}
			parameters[key] = value
		}
	}
	return parameters
}

// spellOut sets inline and files.
func (p *probe) spellOut(config *mapping.Config) {
	own := definition(config, p.kind, p.name)
	p.noteFiles(config, own)
	switch {
	case own == nil && p.kind == "normalizer":
		p.inline = object{"tokenizer": "keyword", "filter": []string{p.name}}
	case own == nil && p.name == "default":
		p.inline = object{"analyzer": "standard"}
	case own == nil:
		p.inline = object{"analyzer": p.name}
	case p.kind == "normalizer" || own["type"] == nil || own["type"] == "custom":
		p.spellOutParts(config, own)
	case len(own) == 1:
		p.inline = object{"analyzer": own["type"]}
	}
}

func (p *probe) spellOutParts(config *mapping.Config, own object) {
	request, nests := object{"tokenizer": "keyword"}, false
	for _, section := range []string{"char_filter", "tokenizer", "filter"} {
		var parts []any
		for _, name := range listOf(own[section]) {
			if part := definition(config, section, name); part == nil {
				parts = append(parts, name)
			} else {
				parts = append(parts, part)
				p.noteFiles(config, part)
				nests = nests || part["filters"] != nil || part["filter"] != nil || part["synonym_analyzer"] != nil
			}
		}
		if len(parts) > 0 && section == "tokenizer" {
			request[section] = parts[0]
		} else if len(parts) > 0 {
			request[section] = parts
		}
	}
	if nests { // A part names others, which only an index has, and which may read any of its files.
		p.files = slices.Sorted(maps.Keys(config.Basis.Files))
	} else {
		p.inline = request
	}
}

func (p *probe) noteFiles(config *mapping.Config, parameters object) {
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		name, _ := parameters[key].(string)
		if _, kept := config.Basis.Files[name]; kept && strings.HasSuffix(key, "_path") && !slices.Contains(p.files, name) {
			p.files = append(p.files, name)
		}
	}
}

// listOf reads a setting that is an array, or one string with commas.
func listOf(setting any) []string {
	if joined, ok := setting.(string); ok {
		return splitTrimmed(joined, ",")
	}
	list, _ := setting.([]string)
	return list
}

// splitTrimmed returns the pieces that are not blank.
func splitTrimmed(s, separator string) (pieces []string) {
	for piece := range strings.SplitSeq(s, separator) {
		if piece = strings.TrimSpace(piece); piece != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}
