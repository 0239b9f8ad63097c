package aggs

import (
	"math"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

// source is [Values] resolved against an index.
type source struct {
	shape
	format  *fieldformat.Format
	field   *mapping.Field  // or nil
	script  *scoring.Script // or nil
	missing *key            // or nil
	nested  bool            // whether the documents are
}

// need is what an aggregation does with values.
type need uint8

const (
	anyValues   need = iota // counts them
	keyValues               // makes keys of them
	numbers                 // computes with them
	dateNumbers             // likewise, and takes them for dates unless a field says otherwise
	instants                // likewise, without their fractions
)

// valueTypes has the shape of each [Values.Type].
var valueTypes = func() map[string]shape {
	types := map[string]shape{
		"string":        {Kind: texts},
		"double":        {Kind: floats},
		"float":         {Kind: floats},
		"unsigned_long": {Kind: unsigneds, Format: fieldformat.Spec{Kind: fieldformat.Unsigned}},
		"ip":            {Kind: texts, Format: fieldformat.Spec{Kind: fieldformat.IP}},
		"date":          {Format: fieldformat.Spec{Kind: fieldformat.Date}},
		"boolean":       {Format: fieldformat.Spec{Kind: fieldformat.Boolean}},
	}
	for _, name := range []string{"long", "integer", "short", "byte", "number", "numeric"} {
		types[name] = shape{Kind: integers}
	}
	return types
}()

func (v Values) resolve(l *lowering, need need) *source {
	s := &source{nested: l.Scope != ""}
	if t, known := valueTypes[v.Type]; !known && v.Type != "" || t.Kind == unsigneds && v.Script != nil {
		l.refuse("has the [value_type] %q, which is unknown or not supported", v.Type)
	}
	switch f := l.Config.Mapping.Field(v.Field); {
	case v.Field == "" && v.Script == nil:
		l.refuse("has no values. Required one of fields [field, script], but none were specified")
	case f != nil && f.Type == "constant_keyword" && v.Script != nil:
		l.refuse("does not support a [script] on the constant_keyword field [%s]", f.Path)
	case f != nil && f.Segment == nil && !f.IsObject() && v.Script == nil:
		if v.Missing, _ = f.Constant(); f.Metadata {
			v.Missing = l.Index
		}
		s.shape = v.fieldShape(l, f, need)
	case f != nil && !f.IsObject():
		if !f.DocValues {
			refuseField(l, f)
		}
		s.field, s.shape = f, v.fieldShape(l, f, need)
	default:
		s.shape = v.ownShape(need)
		if v.Field != "" {
			v.Script, s.Unmapped = nil, v.Missing == nil
		}
	}
	if need >= numbers && s.Kind == texts {
		l.refuse("needs numbers, and the values of [%s] are not", v.Field)
	}
	if v.Script != nil {
		s.script = l.Script(*v.Script, script.Aggregation)
		l.plan.scored = l.plan.scored || s.script.UsesScore()
		if s.Kind != texts && (s.field != nil || need == numbers || need == dateNumbers) {
			s.Kind = floats
		}
	}
	if need == instants {
		s.Kind = integers
	}
	s.format = s.Format.Compile()
	if v.Missing != nil {
		s.setMissing(l, v.Missing, need)
	}
	return s
}

func refuseField(l *lowering, f *mapping.Field) {
	switch {
	case f.Fielddata || f.Type == "_id":
		l.refuse("needs the fielddata of [%s], and fielddata is not supported: use a keyword field", f.Path)
	case f.IsText():
		l.refuse("cannot read the text field [%s]: use a keyword field", f.Path)
	}
	l.refuse("cannot read the field [%s], which has no doc values", f.Path)
}

func (v Values) fieldShape(l *lowering, f *mapping.Field, need need) shape {
	s := shape{Format: fieldformat.Of(f, v.Format, v.TimeZone)}
	switch {
	case f.Type == "binary", (f.Type == "geo_point" || f.Ends != nil) && (need != anyValues || v.Script != nil || v.Missing != nil):
		l.refuse("does not support the field [%s] of the type [%s]", f.Path, f.Type)
	case f.Kind == mapping.String || f.Ends != nil:
		s.Kind = texts
	case f.IsFloat():
		s.Kind = floats
	case f.IsUnsigned():
		s.Kind = unsigneds
	}
	if v.Type != "" && (valueTypes[v.Type].Kind == texts) != (s.Kind == texts) {
		l.refuse("has the [value_type] %q, which is not supported for the field [%s] of the type [%s]", v.Type, f.Path, f.Type)
	}
	return s
}

// ownShape returns the shape of values that no field describes.
func (v Values) ownShape(need need) shape {
	if v.Type == "" {
		v.Type = [...]string{"string", "string", "double", "date", "date"}[need]
	}
	s := valueTypes[v.Type]
	switch {
	case s.Format.Kind == fieldformat.Date:
		s.Format.Pattern, s.Format.Zone = v.Format, v.TimeZone
	case s.Format.Kind == fieldformat.Raw && s.Kind != texts && v.Format != "":
		s.Format = fieldformat.Spec{Kind: fieldformat.Decimal, Pattern: v.Format}
	}
	return s
}

func (s *source) setMissing(l *lowering, given any, need need) {
	text := l.text("missing", given)
	if s.Kind == texts {
		s.missing = &key{Text: string(s.format.ParseTerm(text))}
		return
	}
	number := s.format.ParseFloat(text, l.Now())
	whole := java.ToLong(number)
	computes := need == numbers || need == dateNumbers
	if need != instants && number != math.Trunc(number) || computes && (float64(whole) != number || s.Kind == unsigneds) {
		s.Kind = floats
	}
	s.missing = &key{Number: [...]int64{integers: whole, unsigneds: whole ^ math.MinInt64, floats: sortable.Of(number)}[s.Kind]}
}

// text returns a parameter as the server turns it into a string.
func (l *lowering) text(parameter string, given any) string {
	text, err := mapping.ValueText(given)
	if err != nil {
		l.refuse("needs a string, a number or a boolean as [%s], not %v", parameter, given)
	}
	return text
}

// number returns a parameter that is a number, or a string in the source's format.
func (s *source) number(l *lowering, parameter string, given any) float64 {
	if text, isText := given.(string); isText {
		return s.format.ParseFloat(text, l.Now())
	}
	return plainFormat.ParseFloat(l.text(parameter, given), l.Now())
}

var plainFormat = fieldformat.Spec{}.Compile()

// parseKey returns the key of a value of the source that is written in a format.
func (l *lowering) parseKey(kind kind, format *fieldformat.Format, text string) key {
	switch kind {
	case texts:
		return key{Text: string(format.ParseTerm(text))}
	case floats:
		return key{Number: sortable.Of(format.ParseFloat(text, l.Now()))}
	case unsigneds:
		return key{Number: format.ParseInt(text, l.Now()) ^ math.MinInt64}
	}
	return key{Number: format.ParseInt(text, l.Now())}
}
