package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/query/highlight"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// page is a search response, written for people.
type page struct {
	strings.Builder
	width int
	color bool
}

func newPage(width int, color bool) *page { return &page{width: width, color: color} }

const (
	indentStep = 3
	// maxFields is how many of a hit's fields are shown, beside those that match.
	maxFields = 16
	// maxExcerpts is how many lines a field that matches may take.
	maxExcerpts  = 3
	maxNameWidth = 24
)

// linef adds a line, in which no argument can steer the terminal.
func (p *page) linef(indent int, format string, args ...any) {
	fmt.Fprintf(&p.Builder, "%*s%s\n", indent, "", oneLine(fmt.Sprintf(format, args...)))
}

func (p *page) response(r *search.Response, skipped int, where string) {
	for i, hit := range r.Hits.Hits {
		p.hit(0, skipped+i+1, hit)
		p.WriteByte('\n')
	}
	if len(r.Aggregations) > 0 {
		for _, aggregation := range parseNode(r.Aggregations.AppendJSON(nil)).children {
			p.aggregation(0, aggregation)
			p.WriteByte('\n')
		}
	}
	if len(r.Suggest) > 0 {
		p.suggestions(r.Suggest)
		p.WriteByte('\n')
	}
	summary := describeTotal(r.Hits)
	if shown := len(r.Hits.Hits); shown > 0 && (shown < r.Hits.Total.Value || skipped > 0) {
		summary = fmt.Sprintf("%d to %d of %s", skipped+1, skipped+shown, summary)
	}
	p.linef(0, "%s in %s (%s)", summary, where, r.Took.Round(10*time.Microsecond))
	if r.TimedOut || r.TerminatedEarly != nil && *r.TerminatedEarly {
		p.linef(0, "The search stopped early, so matches are missing.")
	}
}

func describeTotal(page hits.Page) string {
	switch total := count(int64(page.Total.Value)); {
	case page.Total.Relation == hits.Untracked:
		return "uncounted hits"
	case page.Total.Relation == hits.AtLeast:
		return "at least " + total + " hits"
	case page.Total.Value == 1:
		return "1 hit"
	default:
		return total + " hits"
	}
}

func (p *page) hit(indent, rank int, hit hits.Hit) {
	content := cmp.Or(hit.Content, new(hits.Content))
	heading := fmt.Sprintf("%d. %s", rank, content.ID)
	for _, step := range content.Nested {
		heading += fmt.Sprintf(" %s[%d]", step.Field, step.Offset)
	}
	if hit.Score != hits.NoScore {
		heading += fmt.Sprintf("  (score %.4g)", hit.Score)
	}
	p.linef(indent, "%s", heading)
	indent += indentStep
	p.fields(indent, fieldsOf(content), content.Highlight)
	if content.Explanation != nil {
		p.explanation(indent, content.Explanation)
	}
	for _, inner := range content.InnerHits {
		p.linef(indent, "%s: %s", inner.Name, describeTotal(inner.Page))
		for i, hit := range inner.Page.Hits {
			p.hit(indent+indentStep, i+1, hit)
		}
	}
}

func (p *page) explanation(indent int, e *hits.Explanation) {
	p.linef(indent, "%v  %s", e.Value, e.Description)
	for _, detail := range e.Details {
		p.explanation(indent+2, detail)
	}
}

func fieldsOf(content *hits.Content) (fields []field) {
	if content.Source != nil {
		fields = new(parseNode(content.Source)).fields()
	}
	for _, f := range content.Fields {
		values, _ := json.Marshal(f.Values)
		n := node{isList: true, children: []node{parseNode(values)}}
		n.children[0].key = f.Name
		fields = append(fields, n.fields()...)
	}
	if names := content.MatchedQueries; len(names) > 0 {
		matched := field{path: "(matches)"}
		for _, q := range names {
			matched.values = append(matched.values, q.Name)
		}
		fields = append(fields, matched)
	}
	return fields
}

// fields adds a line for each field, and up to maxExcerpts for one that matches.
func (p *page) fields(indent int, fields []field, highlights []highlight.Result) {
	fragments := map[string][]highlight.Fragment{}
	has := func(path string) bool {
		return slices.ContainsFunc(fields, func(f field) bool { return f.path == path })
	}
	for _, h := range highlights {
		path := h.Field
		if parent := path[:max(strings.LastIndexByte(path, '.'), 0)]; !has(path) && has(parent) {
			path = parent // of a multi-field
		} else if !has(path) {
			fields = append(fields, field{path: path})
		}
		fragments[path] = append(fragments[path], h.Fragments...)
	}
	var shown []field
	nameWidth := 0
	for i, f := range fields {
		if i < maxFields || fragments[f.path] != nil {
			shown, nameWidth = append(shown, f), max(nameWidth, min(utf8.RuneCountInString(f.path), maxNameWidth))
		}
	}
	for _, f := range shown {
		name := oneLine(f.path)
		for _, line := range markValues(f.values, fragments[f.path]).excerpts(max(p.width-indent-nameWidth-2, 20), p.color) {
			fmt.Fprintf(&p.Builder, "%*s%-*s  %s\n", indent, "", nameWidth, name, line)
			name = ""
		}
	}
	if hidden := len(fields) - len(shown); hidden > 0 {
		p.linef(indent, "and %d more, which --json shows", hidden)
	}
}

func (p *page) aggregation(indent int, n node) {
	n.take("meta", "doc_count_error_upper_bound")
	heading := n.key
	if value := n.take("value_as_string", "value", "doc_count"); value != nil {
		heading += ": " + value.text
	}
	p.linef(indent, "%s", heading)
	p.members(indent+indentStep, n)
}

// members adds the parts of an aggregation's result or of a bucket.
func (p *page) members(indent int, n node) {
	var plain []field
	for _, member := range n.children {
		switch {
		case member.key == "buckets" && member.isList && len(member.children) == 0:
			p.linef(indent, "no buckets")
		case member.key == "buckets" && member.isList:
			p.buckets(indent, member.children)
		case member.key == "hits" && member.isList && new(member).take("max_score") != nil:
			for i, hit := range member.take("hits").children {
				p.linef(indent, "%d. %s", i+1, cmp.Or(hit.take("_id"), new(node)).text)
				p.fields(indent+indentStep, cmp.Or(hit.take("_source", "fields"), &node{isList: true}).fields(), nil)
			}
		case member.isList:
			p.aggregation(indent, member)
		case member.key != "sum_other_doc_count":
			plain = append(plain, field{member.key, []string{member.text}})
		case member.text != "0":
			defer p.linef(indent, "and %s in other buckets", member.text)
		}
	}
	for chunk := range slices.Chunk(plain, maxFields) {
		p.fields(indent, chunk, nil)
	}
}

func (p *page) buckets(indent int, buckets []node) {
	keys, keyWidth := make([]string, len(buckets)), 0
	for i := range buckets {
		var parts []string
		for _, f := range cmp.Or(buckets[i].take("key_as_string", "key"), &node{text: buckets[i].key}).fields() {
			parts = append(parts, f.values...)
		}
		keys[i] = cmp.Or(strings.Join(parts, ", "), `""`)
		keyWidth = max(keyWidth, min(utf8.RuneCountInString(keys[i]), p.width/2))
	}
	for i, bucket := range buckets {
		p.linef(indent, "%-*s  %7s", keyWidth, keys[i], cmp.Or(bucket.take("doc_count"), new(node)).text)
		bucket.children = slices.DeleteFunc(bucket.children, func(member node) bool { return !member.isList })
		p.members(indent+indentStep, bucket)
	}
}

func (p *page) suggestions(result suggest.Result) {
	for _, name := range slices.Sorted(maps.Keys(result)) {
		p.linef(0, "%s", name)
		for _, entry := range result[name] {
			var options []string
			for _, option := range entry.Options {
				options = append(options, fmt.Sprintf("%s (%d)", option.Text, option.Freq))
			}
			p.linef(indentStep, "%s: %s", entry.Text, cmp.Or(strings.Join(options, ", "), "no suggestion"))
		}
	}
}
