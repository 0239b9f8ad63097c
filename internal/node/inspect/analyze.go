// Package inspect answers: what does an analyzer make of a text, and what can the fields of some indices do?
package inspect

import (
	"cmp"
	"context"
	"strconv"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// The limits of an analysis.
const (
	// DefaultMaxTokens is the default of index.analyze.max_token_count.
	DefaultMaxTokens = 10_000
	// MaxTextBytes limits all texts together. With Explain, they count once for each stage.
	MaxTextBytes = 8 << 20
	// MaxTermBytes limits the terms of all stages together.
	MaxTermBytes = 64 << 20
	// MaxFilters limits the filters that a request lists.
	MaxFilters = 100
)

// Analysis asks for the tokens of texts.
type Analysis struct {
	Texts                       []string
	Analyzer, Normalizer, Field string
	Tokenizer                   *analysis.Part
	CharFilters, Filters        []analysis.Part
	// Explain asks for each stage, and for the tokens' Attributes, or all of them if that is empty.
	Explain    bool
	Attributes []string
}

// ParseAnalysis reads the body of a request to _analyze.
func ParseAnalysis(body []byte) (*Analysis, error) {
	return dsl.Parse(body, func(v dsl.Value) *Analysis {
		a := new(Analysis)
		for key, member := range v.Members() {
			switch key {
			case "text":
				a.Texts = dsl.List(member, dsl.Value.Text)
			case "analyzer":
				a.Analyzer = member.Text()
			case "normalizer":
				a.Normalizer = member.Text()
			case "field":
				a.Field = member.Text()
			case "tokenizer":
				a.Tokenizer = new(readPart(member))
			case "char_filter":
				a.CharFilters = dsl.List(member, readPart)
			case "filter":
				a.Filters = dsl.List(member, readPart)
			case "explain":
				a.Explain = member.Bool()
			case "attributes":
				a.Attributes = dsl.List(member, dsl.Value.Text)
			default:
				member.Unknown()
			}
		}
		return a
	})
}

func readPart(v dsl.Value) analysis.Part {
	if definition, is := v.Any().(map[string]any); is {
		return analysis.Part{Definition: definition}
	}
	return analysis.Part{Name: v.Text()}
}

func (a *Analysis) hasParts() bool {
	return a.Tokenizer != nil || len(a.CharFilters)+len(a.Filters) > 0
}

func (a *Analysis) check(config *mapping.Config) error {
	switch {
	case len(a.Texts) == 0:
		return failure.Validation("text is missing")
	case a.Normalizer != "" && config == nil:
		return failure.Validation("index is required if normalizer is specified")
	case a.Normalizer != "" && a.Analyzer != "":
		return failure.Validation("analyzer should be null if normalizer is specified")
	case a.hasParts() && a.Analyzer+a.Normalizer+a.Field != "":
		return failure.Validation("cannot define extra components on a named analyzer, a normalizer or a field")
	case a.Field != "" && a.Analyzer == "" && config == nil:
		return failure.Invalid("analysis based on a specific field requires an index")
	case len(a.Filters)+len(a.CharFilters) > MaxFilters:
		return failure.Invalid("an analysis may list at most %d filters", MaxFilters)
	}
	return nil
}

// choice is the analyzer that a request means.
type choice struct {
	*analysis.Analyzer
	name string
	gap  int // the positions between two texts
}

// choose takes a nil config for no index, whose analyzers have no gap on the server.
func (a *Analysis) choose(config *mapping.Config) (c choice, err error) {
	registry, _ := analysis.NewRegistry(nil) // no settings, so nothing to refuse
	var field *mapping.Field
	if c.name = cmp.Or(a.Analyzer, "standard"); config != nil {
		registry, field, c.name = config.Mapping.Analyzers(), config.Mapping.Field(a.Field), cmp.Or(a.Analyzer, "default")
	}
	switch {
	case a.hasParts():
		if c.Analyzer, err = registry.Compose(a.CharFilters, a.Tokenizer, a.Filters); err == nil && !a.Explain {
			c.gap = c.PositionGap()
		}
	case a.Normalizer != "":
		var n *analysis.Normalizer
		n, err = registry.Normalizer(a.Normalizer)
		c.Analyzer, c.name = n.Analyzer(), a.Normalizer
	case a.Analyzer == "" && field != nil && !field.IsObject():
		return ofField(field)
	default:
		if c.Analyzer, err = registry.Analyzer(c.name); err == nil && config != nil {
			c.gap = c.PositionGap()
		}
	}
	if err != nil {
		return c, failure.Invalid("%v", err)
	}
	return c, nil
}

func ofField(f *mapping.Field) (choice, error) {
	switch {
	case f.IsText():
		return choice{f.Analyzer, cmp.Or(f.Parameter("analyzer"), "default"), f.PositionGap}, nil
	case f.IsKeyword():
		return choice{f.Normalizer.Analyzer(), cmp.Or(f.Parameter("normalizer"), "_keyword"), 0}, nil
	}
	return choice{}, failure.Invalid("Can't process field [%s], Analysis requests are only supported on tokenized fields", f.Path)
}

// Analyzed is the result of an analysis. It has Tokens, or else Detail.
type Analyzed struct {
	Tokens []Token `json:"tokens,omitzero"`
	Detail *Detail `json:"detail,omitempty"`
}

// Detail has the tokens after each part of a custom analyzer, or else those of the whole Analyzer.
type Detail struct {
	Custom      bool        `json:"custom_analyzer"`
	Analyzer    *Stage      `json:"analyzer,omitempty"`
	CharFilters []CharStage `json:"charfilters,omitzero"`
	Tokenizer   *Stage      `json:"tokenizer,omitempty"`
	Filters     []Stage     `json:"tokenfilters,omitzero"`
}

// Stage is the tokens that leave a part.
type Stage struct {
	Name   string  `json:"name"`
	Tokens []Token `json:"tokens"`
}

// CharStage is the texts that leave a character filter.
type CharStage struct {
	Name  string   `json:"name"`
	Texts []string `json:"filtered_text"`
}

// Run analyses the texts, with an index's analyzers unless config is nil.
func (a *Analysis) Run(ctx context.Context, config *mapping.Config) (result Analyzed, err error) {
	if err := a.check(config); err != nil {
		return result, err
	}
	c, err := a.choose(config)
	if err != nil {
		return result, err
	}
	defer fault.Catch(&err)
	l := lister{ctx: ctx, Analysis: a, gap: c.gap, maxTokens: DefaultMaxTokens}
	if config != nil {
		if text, set := config.Settings["index.analyze.max_token_count"].(string); set {
			l.maxTokens, _ = strconv.Atoi(text) // which the config has checked
		}
	}
	if !a.Explain {
		return Analyzed{Tokens: l.list(c.Analyzer)}, nil
	}
	var stages []Stage
	for _, stage := range c.Stages() {
		stages = append(stages, Stage{stage.Name, l.list(stage.Analyzer)})
	}
	if stages == nil {
		return Analyzed{Detail: &Detail{Analyzer: &Stage{c.name, l.list(c.Analyzer)}}}, nil
	}
	charStages := []CharStage{}
	for _, stage := range c.CharStages() {
		charStages = append(charStages, CharStage{stage.Name, l.filteredTexts(stage.Analyzer)})
	}
	return Analyzed{Detail: &Detail{Custom: true, CharFilters: charStages, Tokenizer: &stages[0], Filters: stages[1:]}}, nil
}
