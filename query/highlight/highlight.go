// Package highlight answers: which parts of a hit show why it matches?
//
// [Options] are written in Go or read from a request's "highlight" object. Each field's values are analysed
// again, the query's terms and phrases are found among the tokens, and the best passages around them become
// fragments, as in OpenSearch's unified highlighter. docs/search.md is the reference.
package highlight

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
)

// Result is the fragments of one field of a hit. There is at least one.
type Result struct {
	Field     string
	Fragments []Fragment
}

// Fragment is a passage of a field's text.
type Fragment struct {
	// Marked is the passage as the server gives it: encoded, and with tags around the matches.
	Marked string
	// Text is the bare passage.
	Text string
	// Matches are the tagged parts of Text, in order.
	Matches []Span
	// Value numbers the one of the field's values that Text is from, and Offset is the byte of it at which Text starts.
	Value, Offset int
}

// HTML returns the passage escaped, whatever the request's encoder, with <mark> around the matches.
func (f Fragment) HTML() string { return string(f.appendMarked(nil, "<mark>", "</mark>", true)) }

func (f *Fragment) appendMarked(out []byte, pre, post string, html bool) []byte {
	done := 0
	for _, m := range f.Matches {
		out = append(encode(out, f.Text[done:m.Start], html), pre...)
		out = append(encode(out, f.Text[m.Start:m.End], html), post...)
		done = m.End
	}
	return encode(out, f.Text[done:], html)
}

// Span is the bytes [Start, End) of a text.
type Span struct{ Start, End int }

// Highlighter highlights the hits of one request in one shard. It serves one goroutine.
type Highlighter struct {
	targets   []*target
	shard     *plan.Shard
	maxOffset int
}

// target is a field to highlight.
type target struct {
	Settings
	html  bool
	field *mapping.Field
	// analyses are the fields whose analyzers are applied to the text.
	analyses []*mapping.Field
	lexicon  *lexicon
	labels   []int // by clause
}

// indexed reports whether the server would read the field's offsets from its postings, and so apply no limit.
func (t *target) indexed() bool { return t.Type != "plain" && t.field.Segment.Offsets }

// Prepare is for the engine's own packages. node is the request's query, as env has lowered it.
// It raises what is wrong with the options.
func (o *Options) Prepare(env *query.Env, node plan.Node, shard *plan.Shard) *Highlighter {
	fields := env.Config.Mapping
	h := &Highlighter{shard: shard, maxOffset: fields.SearchSettings().MaxAnalyzedOffset}
	for _, f := range o.Fields {
		shard.CheckContext()
		settings, node := f.inherit(o.Settings).inherit(defaults), node
		settings.check(f.Name, h.maxOffset)
		if settings.Query != nil {
			own := query.Env{Context: shard.Context(), Index: env.Index, Config: env.Config, Instant: env.Now(), Scope: env.Scope, Host: env.Host}
			node = own.Lower(settings.Query)
		}
		for _, field := range f.resolve(fields, &settings) {
			shard.CheckContext()
			t := &target{Settings: settings, html: o.HTML, field: field}
			t.seek(node, fields, f.MatchedFields)
			h.targets = slices.DeleteFunc(h.targets, func(earlier *target) bool { return earlier.field == field })
			if len(t.lexicon.clauses) > 0 || *t.NoMatchSize > 0 {
				h.targets = append(h.targets, t)
			}
		}
	}
	return h
}

func holdsText(field *mapping.Field) bool {
	return field != nil && (field.IsText() || field.Type == "keyword" || field.Type == "wildcard")
}

// resolve returns the text and keyword fields that f names.
func (f *Field) resolve(fields *mapping.Mapping, s *Settings) []*mapping.Field {
	if strings.Contains(f.Name, "*") {
		return slices.DeleteFunc(fields.Fields(f.Name), func(field *mapping.Field) bool {
			return field.Type != "text" && field.Type != "keyword" && field.Type != "wildcard" && field.Type != "match_only_text"
		})
	}
	field := fields.Field(f.Name)
	if holdsText(field) {
		return []*mapping.Field{field}
	}
	if field != nil && !field.IsObject() && (*s.NoMatchSize > 0 || !*s.RequireFieldMatch) {
		fault.Refuse(fault.IllegalArgument, "cannot highlight [%s]: its type is [%s], and not text or keyword", f.Name, field.Type)
	}
	return nil // in which nothing can match
}

// seek finds what the query seeks in the field, and in those matched with it.
func (t *target) seek(node plan.Node, fields *mapping.Mapping, matched []string) {
	k := collector{plain: t.Type == "plain"}
	if k.plain {
		matched = nil
	}
	k.accepts = func(name string) bool {
		return name == t.field.Path || slices.Contains(matched, name) || !*t.RequireFieldMatch && name != "_id"
	}
	if k.collect(node, clause{boost: 1}); !k.plain {
		k.clauses = settleOpaque(k.clauses)
	}
	t.lexicon = newLexicon(k.clauses)
	t.labels = patternLabels(k.clauses)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(matched))) {
		if !holdsText(fields.Field(name)) {
			fault.Refuse(fault.IllegalArgument, "cannot highlight [%s]: [%s] of its [matched_fields] is no text or keyword field", t.field.Path, name)
		}
		t.analyses = append(t.analyses, fields.Field(name))
	}
	t.analyses = append(t.analyses, t.field)
}

// Highlight returns the fragments of a hit, for the fields that have any.
//
// values returns the hit's values of a text or keyword field, by its full name: the stored ones if the
// field is stored, and else those that the "fields" option would give. Highlight raises its errors.
func (h *Highlighter) Highlight(values func(field string) []string) (results []Result) {
	w := workspaces.Get().(*workspace)
	w.shard = h.shard
	for _, t := range h.targets {
		h.shard.CheckContext()
		texts := values(t.field.Path)
		if len(texts) == 0 {
			continue
		}
		highlight := t.unified
		if t.Type == "plain" {
			highlight = t.plain
		}
		h.checkLength(t, texts)
		if fragments := highlight(w, texts); len(fragments) > 0 {
			results = append(results, Result{t.field.Name, fragments})
		}
	}
	w.shard = nil
	workspaces.Put(w)
	return results
}

// checkLength raises an error if a field is too long to be analysed. The plain highlighter counts each value alone.
func (h *Highlighter) checkLength(t *target, values []string) {
	size := len(values)
	if t.Type == "plain" {
		size = 1
	} else if t.indexed() {
		return
	}
	for group := range slices.Chunk(values, size) {
		bytes := len(group)
		for _, value := range group {
			bytes += len(value)
		}
		if t.MaxAnalyzerOffset == nil && bytes > h.maxOffset && joinedLength(group) > h.maxOffset {
			fault.Refuse(fault.IllegalArgument, "cannot highlight [%s]: a hit has more than %d characters there; "+
				"set [max_analyzer_offset], or raise [index.highlight.max_analyzed_offset]", t.field.Path, h.maxOffset)
		}
	}
}

// fragment returns a part of one of the values, with the matches in it.
func (t *target) fragment(w *workspace, values []string, value int, part Span, matches []Span) Fragment {
	f := Fragment{Text: values[value][part.Start:part.End], Value: value, Offset: part.Start}
	f.Matches = append(f.Matches, matches...)
	for i, m := range matches {
		f.Matches[i] = Span{m.Start - part.Start, m.End - part.Start}
	}
	w.buffer = f.appendMarked(w.buffer[:0], t.PreTags[0], t.PostTags[0], t.html)
	f.Marked = string(w.buffer)
	return f
}

var entities = [256]string{'"': "&quot;", '&': "&amp;", '<': "&lt;", '>': "&gt;", '\'': "&#x27;", '/': "&#x2F;"}

func encode(out []byte, text string, html bool) []byte {
	if !html {
		return append(out, text...)
	}
	for _, b := range []byte(text) {
		if entities[b] == "" {
			out = append(out, b)
		} else {
			out = append(out, entities[b]...)
		}
	}
	return out
}
