package query

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/internal/script"
)

// Decay is a function that is 1 within Offset of Origin, and has fallen to Decay at Scale beyond that.
// It is 1 for a document without a value.
type Decay struct {
	// Shape is "gauss", "exp" or "linear".
	Shape string
	Field string
	// Origin is a number; for dates a time.Time or date math, with nil for now; and for points a
	// [mapping.GeoPoint] or any form that documents may use.
	Origin any
	// Scale and Offset are numbers; for dates a time.Duration or a text such as "7d"; and for points
	// metres or a text such as "2km".
	Scale, Offset any
	// Decay is between 0 and 1, and 0.5 by default.
	Decay float64
	// MultiValueMode joins the distances of a document's values: "min", "max", "avg", "sum" or "median".
	MultiValueMode string
}

var (
	decayShapes     = []string{script.Gauss: "gauss", script.Exp: "exp", script.Linear: "linear"}
	multiValueModes = []string{"min", "max", "avg", "sum", "median"}
)

func (d Decay) refuse(format string, args ...any) {
	fault.Refuse(fault.IllegalArgument, "[%s] on [%s] %s", d.Shape, d.Field, fmt.Sprintf(format, args...))
}

func (d Decay) function(e *Env) scoring.Function {
	d.Shape, d.Decay = cmp.Or(d.Shape, "gauss"), cmp.Or(d.Decay, 0.5)
	f := &scoring.Decay{Field: e.Config.Mapping.Field(d.Field), Mode: modeOf("multi_value_mode", d.MultiValueMode, multiValueModes)}
	parse := parseFinite
	switch {
	case f.Field == nil:
		d.refuse("names a field that is not in the mapping")
	case f.Field.Type == "geo_point":
		f.Point, parse = d.point(), func(text string) (float64, error) { return geo.ParseDistance(text, 1) }
	case f.Field.Kind == mapping.Date:
		f.Origin, parse = float64(d.instant(e, f.Field).UnixMilli()), func(text string) (float64, error) {
			millis, err := datetime.ParseMillis(text)
			return float64(millis), err
		}
	case f.Field.Kind == mapping.Number:
		f.Origin = d.amount("origin", d.Origin, parse)
	default:
		d.refuse("needs numbers, dates or points, not the type %s", f.Field.Type)
	}
	if scoring.CheckValues(f.Field); d.Offset != nil {
		f.Offset = d.amount("offset", d.Offset, parse)
	}
	shape, scale := slices.Index(decayShapes, d.Shape), d.amount("scale", d.Scale, parse)
	switch {
	case shape < 0:
		d.refuse("is an unknown shape")
	case !(scale > 0):
		d.refuse("needs a [scale] above 0")
	case !(f.Offset >= 0):
		d.refuse("needs an [offset] that is not negative")
	case !(d.Decay > 0 && d.Decay < 1):
		d.refuse("needs a [decay] between 0 and 1")
	}
	f.Curve = script.NewCurve(script.Shape(shape), scale, d.Decay)
	return f
}

func parseFinite(text string) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(number) <= math.MaxFloat64) {
		return 0, fmt.Errorf("%.40q is not a number", text)
	}
	return number, nil
}

func (d Decay) check(key string, err error) {
	if err != nil {
		d.refuse("has a bad [%s]: %v", key, err)
	}
}

func (d Decay) amount(key string, given any, parse func(string) (float64, error)) float64 {
	if given == nil {
		d.refuse("needs [%s]", key)
	}
	if duration, ok := given.(time.Duration); ok {
		given = fmt.Sprintf("%dnanos", duration)
	}
	text, err := mapping.ValueText(given)
	d.check(key, err)
	amount, err := parse(text)
	d.check(key, err)
	return amount
}

func (d Decay) instant(e *Env, f *mapping.Field) time.Time {
	switch origin := d.Origin.(type) {
	case nil:
		return e.Now()
	case time.Time:
		return origin
	}
	text, err := mapping.ValueText(d.Origin)
	d.check("origin", err)
	instant, err := f.Format.ParseMath(text, datetime.Math{Now: e.Now()})
	d.check("origin", err)
	return instant
}

func (d Decay) point() mapping.GeoPoint {
	point, isPoint := d.Origin.(mapping.GeoPoint)
	if !isPoint && d.Origin != nil {
		text, err := json.Marshal(d.Origin)
		d.check("origin", err)
		point, err = mapping.ParseGeoPoint(text)
		d.check("origin", err)
	}
	return point
}

func decayReader(shape string) func(dsl.Value, *ScoreFunction) Function {
	return func(body dsl.Value, entry *ScoreFunction) Function {
		d := Decay{Shape: shape}
		for key, v := range body.Members() {
			switch {
			case v.IsObject() && d.Field != "":
				v.Fail("is a second field, beside [%s]", d.Field)
			case v.IsObject():
				d.Field = key
				d.read(v)
			case key == "multi_value_mode":
				d.MultiValueMode = v.OneOf(multiValueModes...)
			default:
				entry.readName(key, v)
			}
		}
		if d.Field == "" {
			body.Fail("must name a field")
		}
		return d
	}
}

func (d *Decay) read(body dsl.Value) {
	for key, v := range body.Members() {
		switch key {
		case "origin":
			d.Origin = v.Any()
		case "scale":
			d.Scale = v.Scalar()
		case "offset":
			d.Offset = v.Scalar()
		case "decay":
			if d.Decay = v.Float64(); d.Decay == 0 {
				v.Fail("must be between 0 and 1")
			}
		default:
			v.Unknown()
		}
	}
}
