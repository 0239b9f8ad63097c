package highlight

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query"
)

// Options says which fields to highlight, and how.
type Options struct {
	// Settings hold for each field that does not set its own.
	Settings
	Fields []Field
	// HTML escapes the text between the tags. It is "encoder": "html".
	HTML bool
}

// Field is a field to highlight, or a pattern with "*" for the text and keyword fields that it matches.
type Field struct {
	Name string
	Settings
	// MatchedFields are further fields whose matches the unified highlighter shows in this one's text.
	MatchedFields []string
}

// Settings shape a field's fragments. What is left zero is inherited, or else is the server's default.
type Settings struct {
	// Type is "unified", the default, or "plain".
	Type string
	// PreTags and PostTags surround matches. Only the first of each is used: <em> and </em> by default.
	PreTags, PostTags []string
	// FragmentSize is the length, in UTF-16 units, that fragments aim for: 100 by default, and 0 for whole sentences.
	FragmentSize *int
	// Fragments is the most fragments to return: 5 by default, and 0 for whole values.
	Fragments *int
	// NoMatchSize is how much of the start of a field without a match to return: nothing by default.
	NoMatchSize *int
	// ByScore puts the best fragment first, instead of the earliest.
	ByScore *bool
	// RequireFieldMatch, the default, leaves out what the query seeks in other fields.
	RequireFieldMatch *bool
	// Query replaces the request's query.
	Query query.Query
	// BoundaryScanner is where passages end: at a "sentence", the default, or a "word".
	BoundaryScanner string
	// Fragmenter is how the plain highlighter cuts: "span", the default, keeps phrases whole, and "simple" does not.
	Fragmenter string
	// MaxAnalyzerOffset ends the search for matches that many UTF-16 units into a value.
	MaxAnalyzerOffset *int
}

// Parse reads the "highlight" object of a request. The error is a [*query.Error].
func Parse(text []byte) (*Options, error) { return dsl.Parse(text, Read) }

// Read is [Parse] for the engine's own packages.
func Read(v dsl.Value) *Options {
	o := &Options{}
	for key, v := range v.Members() {
		switch key {
		case "fields":
			for group := range v.Few().Elements() {
				for name, v := range group.Members() {
					if o.Fields = append(o.Fields, readField(name, v)); len(o.Fields) > dsl.MaxFew {
						group.Fail("may have at most %d fields", dsl.MaxFew)
					}
				}
			}
		case "encoder":
			o.HTML = v.OneOf("default", "html") == "html"
		case "tags_schema":
			o.PreTags, o.PostTags = defaults.PreTags, defaults.PostTags
			if v.OneOf("default", "styled") == "styled" {
				o.PreTags = []string{`<em class="hlt1">`}
			}
		default:
			o.read(key, v)
		}
	}
	o.checkTags(v)
	return o
}

func readField(name string, v dsl.Value) Field {
	f := Field{Name: name}
	for key, v := range v.Members() {
		if key == "matched_fields" {
			f.MatchedFields = dsl.List(v.Few(), dsl.Value.Text)
		} else {
			f.read(key, v)
		}
	}
	f.checkTags(v)
	return f
}

func (s *Settings) read(key string, v dsl.Value) {
	switch key {
	case "type":
		s.Type = v.OneOf("unified", "plain")
	case "pre_tags":
		s.PreTags = readTags(v)
	case "post_tags":
		s.PostTags = readTags(v)
	case "fragment_size":
		s.FragmentSize = readSize(v)
	case "number_of_fragments":
		s.Fragments = readSize(v)
	case "no_match_size":
		s.NoMatchSize = readSize(v)
	case "max_analyzer_offset":
		s.MaxAnalyzerOffset = new(v.Int())
	case "order":
		s.ByScore = new(v.OneOf("none", "score") == "score")
	case "require_field_match":
		s.RequireFieldMatch = new(v.Bool())
	case "highlight_query":
		s.Query = query.Read(v)
	case "boundary_scanner":
		s.BoundaryScanner = v.OneOf("sentence", "word")
	case "boundary_scanner_locale":
		if language, _, _ := strings.Cut(v.Text(), "-"); strings.EqualFold(language, "th") {
			v.Fail("is Thai, whose dictionary is not supported")
		}
	case "fragmenter":
		s.Fragmenter = v.OneOf("span", "simple")
	case "force_source":
		v.Bool() // a stored field holds the same text as the source
	case "boundary_chars", "boundary_max_scan", "fragment_offset", "phrase_limit":
		v.Fail("is for the fvh highlighter, which is not supported")
	default:
		v.Unknown()
	}
}

func readTags(v dsl.Value) []string {
	tags := dsl.List(v, dsl.Value.Text)
	if len(tags) == 0 {
		v.Fail("must not be empty")
	}
	return tags
}

// readSize returns nil for -1, which the server takes for a size that is not set.
func readSize(v dsl.Value) *int {
	if size := v.Int(); size != -1 {
		return &size
	}
	return nil
}

func (s *Settings) checkTags(v dsl.Value) {
	if s.PreTags != nil && s.PostTags == nil {
		v.Fail("has [pre_tags] without [post_tags]")
	}
}

var defaults = Settings{
	Type: "unified", PreTags: []string{"<em>"}, PostTags: []string{"</em>"},
	FragmentSize: new(100), Fragments: new(5), NoMatchSize: new(0),
	ByScore: new(false), RequireFieldMatch: new(true), BoundaryScanner: "sentence", Fragmenter: "span",
}

// inherit returns the settings with those of outer for what they leave zero.
func (s Settings) inherit(outer Settings) Settings {
	if len(s.PreTags) == 0 {
		s.PreTags = outer.PreTags
	}
	if len(s.PostTags) == 0 {
		s.PostTags = outer.PostTags
	}
	if s.Query == nil {
		s.Query = outer.Query
	}
	s.Type = cmp.Or(s.Type, outer.Type)
	s.FragmentSize = cmp.Or(s.FragmentSize, outer.FragmentSize)
	s.Fragments = cmp.Or(s.Fragments, outer.Fragments)
	s.NoMatchSize = cmp.Or(s.NoMatchSize, outer.NoMatchSize)
	s.ByScore = cmp.Or(s.ByScore, outer.ByScore)
	s.RequireFieldMatch = cmp.Or(s.RequireFieldMatch, outer.RequireFieldMatch)
	s.BoundaryScanner = cmp.Or(s.BoundaryScanner, outer.BoundaryScanner)
	s.Fragmenter = cmp.Or(s.Fragmenter, outer.Fragmenter)
	s.MaxAnalyzerOffset = cmp.Or(s.MaxAnalyzerOffset, outer.MaxAnalyzerOffset)
	return s
}

// check raises what is wrong with a field's complete settings.
func (s *Settings) check(field string, maxOffset int) {
	refuse := func(format string, args ...any) {
		fault.Refuse(fault.IllegalArgument, "cannot highlight [%s]: %s", field, fmt.Sprintf(format, args...))
	}
	switch {
	case s.Type != "unified" && s.Type != "plain":
		refuse("the [type] must be unified or plain, and is [%s]", s.Type)
	case s.BoundaryScanner != "sentence" && s.BoundaryScanner != "word":
		refuse("the [boundary_scanner] must be sentence or word, and is [%s]", s.BoundaryScanner)
	case s.Fragmenter != "span" && s.Fragmenter != "simple":
		refuse("the [fragmenter] must be span or simple, and is [%s]", s.Fragmenter)
	case min(*s.FragmentSize, *s.Fragments, *s.NoMatchSize) < 0:
		refuse("[fragment_size], [number_of_fragments] and [no_match_size] must not be negative")
	case s.MaxAnalyzerOffset != nil && (*s.MaxAnalyzerOffset < 0 || *s.MaxAnalyzerOffset > maxOffset):
		refuse("[max_analyzer_offset] must be from 0 to %d, which is [index.highlight.max_analyzed_offset]", maxOffset)
	}
}
