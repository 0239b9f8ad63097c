package hits

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/highlight"
)

// Fetch says what is returned of each hit. By default that is its index, ID, routing and source.
type Fetch struct {
	// Source, if nil, returns the whole source unless there are ScriptFields, or StoredFields is not nil.
	Source *SourceFilter
	// StoredFields has names and patterns of stored fields. [NoFields] alone leaves out the ID too.
	StoredFields []string
	// DocValueFields are read from columns, and Fields from the source.
	DocValueFields, Fields []Field
	ScriptFields           []ScriptField
	Highlight              *highlight.Options

	Explain, Version, SeqNoPrimaryTerm bool
	// NamedScores returns the score of each named query that a hit matches.
	NamedScores bool
}

// NoFields, in [Fetch.StoredFields], asks for nothing that is stored.
const NoFields = "_none_"

// SourceFilter picks parts of the source by their dotted paths, in which * stands for any text.
// Its zero value picks all.
type SourceFilter struct {
	Disabled           bool
	Includes, Excludes []string
}

// Field is the fields that a name or a pattern stands for, and the format of their dates or numbers.
type Field struct{ Pattern, Format string }

// ScriptField is a value that is computed for each hit.
type ScriptField struct {
	Name   string
	Script query.Script
	// IgnoreFailure leaves the field out where the script fails.
	IgnoreFailure bool
}

// IsBare reports whether nothing is returned of a hit but its index.
func (f *Fetch) IsBare() bool {
	return f.omitsStored() && (f.Source == nil || f.Source.Disabled) && f.Highlight == nil &&
		len(f.DocValueFields)+len(f.Fields)+len(f.ScriptFields) == 0 && !f.Explain && !f.Version && !f.SeqNoPrimaryTerm
}

func (f *Fetch) omitsStored() bool { return len(f.StoredFields) == 1 && f.StoredFields[0] == NoFields }

func (f *Fetch) read(key string, v dsl.Value) bool {
	switch key {
	case "_source":
		f.Source = ReadSourceFilter(v)
	case "stored_fields":
		f.StoredFields = append([]string{}, dsl.List(v.Few(), dsl.Value.Text)...)
	case "docvalue_fields":
		f.DocValueFields = readFields(v)
	case "fields":
		f.Fields = readFields(v)
	case "script_fields":
		for name, member := range v.Members() {
			f.ScriptFields = append(f.ScriptFields, readScriptField(name, member))
		}
	case "highlight":
		f.Highlight = highlight.Read(v)
	case "include_named_queries_score":
		f.NamedScores = v.Bool()
	case "explain":
		f.Explain = v.Bool()
	case "version":
		f.Version = v.Bool()
	case "seq_no_primary_term":
		f.SeqNoPrimaryTerm = v.Bool()
	default:
		return false
	}
	return true
}

// ReadSourceFilter reads "_source" for the engine's own packages.
func ReadSourceFilter(v dsl.Value) *SourceFilter {
	filter := new(SourceFilter)
	switch kind := v.Kind(); {
	case kind == jsonscan.True || kind == jsonscan.False:
		filter.Disabled = !v.Bool()
	case kind != jsonscan.Object:
		filter.Includes = dsl.List(v.Few(), dsl.Value.Text)
	default:
		for key, member := range v.Members() {
			switch key {
			case "includes", "include":
				filter.Includes = dsl.List(member.Few(), dsl.Value.Text)
			case "excludes", "exclude":
				filter.Excludes = dsl.List(member.Few(), dsl.Value.Text)
			default:
				member.Unknown()
			}
		}
	}
	return filter
}

func readFields(v dsl.Value) []Field {
	if !v.IsArray() {
		v.Fail("must be an array")
	}
	return dsl.List(v.Few(), readField)
}

func readField(v dsl.Value) (f Field) {
	if !v.IsObject() {
		return Field{Pattern: v.Text()}
	}
	for key, member := range v.Members() {
		switch {
		case key == "field":
			f.Pattern = member.Text()
		case key != "format":
			member.Unknown()
		case !member.IsNull():
			f.Format = member.Text()
		}
	}
	if f.Pattern == "" {
		v.Fail("needs a [field]")
	}
	return f
}

func readScriptField(name string, v dsl.Value) ScriptField {
	f := ScriptField{Name: name}
	if _, found := v.Member("script"); !found {
		v.Fail("needs a [script]")
	}
	for key, member := range v.Members() {
		switch key {
		case "script":
			f.Script = query.ReadScript(member)
		case "ignore_failure":
			f.IgnoreFailure = member.Bool()
		default:
			member.Unknown()
		}
	}
	return f
}
