package analysis

import (
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/analysis/internal/synonyms"
)

func init() {
	builtin.Filters["synonym"] = func(p *Params) Filter { return readSynonyms(p, false) }
	builtin.Filters["synonym_graph"] = func(p *Params) Filter { return readSynonyms(p, true) }
}

// synonymRules is a definition of synonyms. Each analyzer reads them with the parts that it has before them.
type synonymRules struct {
	subject, text     string
	options           synonyms.Options
	reader            *Analyzer // unless nil, it replaces those parts
	graph, updateable bool
}

func readSynonyms(p *Params, graph bool) Filter {
	format := p.String("format", "solr")
	if !strings.EqualFold(format, "solr") && !strings.EqualFold(format, "wordnet") {
		p.Refuse("format must be solr or wordnet, not %q", format)
	}
	r := &synonymRules{subject: p.subject, graph: graph, updateable: p.Bool("updateable", false), options: synonyms.Options{
		WordNet: strings.EqualFold(format, "wordnet"), Expand: p.Bool("expand", true), Lenient: p.Bool("lenient", false),
	}}
	p.Bool("ignore_case", false) // The server takes it, and only warns that it has no effect.
	var given bool
	if p.Has("synonyms") {
		lines, _ := p.Words("synonyms")
		r.text = strings.Join(lines, "\n")
	} else if r.text, given = p.File("synonyms_path"); !given {
		p.Refuse("synonyms or synonyms_path must be given")
	}
	if name, named := p.scalar("synonym_analyzer"); named {
		if build := builtin.Analyzers[name]; build != nil {
			own := p.child(p.subject, nil)
			own.byName = true
			r.reader = build(own)
		} else {
			p.Refuse("synonym_analyzer must name a built-in analyzer, not %q", name)
		}
	}
	return r
}

// Filter is never called, since an analyzer has what bind returns.
func (*synonymRules) Filter(*Tokens) {}

func (r *synonymRules) bind(p *Params, before *recipe) Filter {
	reader := r.reader
	if reader == nil {
		var filters []Filter
		for i, f := range before.filters {
			if _, folds := f.(foldingFilter); folds {
				f = foldingFilter{}
			}
			if own := traitsOf(f); own.noSynonyms {
				p.Refuse("%s: the token filter [%s] cannot be used to parse synonyms", r.subject, before.names[i+1])
				return nil
			} else if !own.notInRules {
				filters = append(filters, f)
			}
		}
		reader = NewAnalyzer(before.tokenizer, filters...).WithCharFilters(before.charFilters...)
	}
	options, t := r.options, new(Tokens)
	options.Analyze = func(text string) (string, error) { return phraseOf(reader, t, text) }
	rules, err := synonyms.Parse(r.text, options)
	if err != nil {
		p.Refuse("%s: %w", r.subject, err)
		return nil
	}
	return newSynonymFilter(rules, r.graph, r.updateable)
}

// phraseOf returns the terms of a rule's text, which must be at successive positions.
func phraseOf(a *Analyzer, t *Tokens, text string) (string, error) {
	if a.Analyze(t, []byte(text)); t.err != nil {
		return "", t.err
	}
	if len(t.Terms) == 0 {
		return "", fmt.Errorf("the analyzer leaves nothing of %q", text)
	}
	words := make([]string, len(t.Terms))
	for i := range words {
		if words[i] = string(t.Term(i)); words[i] == "" {
			return "", fmt.Errorf("the analyzer makes an empty token of %q", text)
		} else if t.Position(i) != uint32(i) {
			return "", fmt.Errorf("the analyzer leaves a gap in %q before %q, or puts that at the position of another token", text, words[i])
		}
	}
	return strings.Join(words, synonyms.Separator), nil
}
