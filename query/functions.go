package query

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/internal/script"
)

// functionReaders read a function's body. Its "_name" goes to the entry.
var functionReaders = map[string]func(dsl.Value, *ScoreFunction) Function{
	"field_value_factor": readFieldValueFactor,
	"random_score":       readRandomScore,
	"script_score":       readScriptFunction,
	"gauss":              decayReader("gauss"),
	"exp":                decayReader("exp"),
	"linear":             decayReader("linear"),
}

func (f *ScoreFunction) readName(key string, v dsl.Value) {
	if key != "_name" {
		v.Unknown()
	}
	f.Name = v.Text()
}

func (s Script) function(e *Env) scoring.Function {
	return scoring.ScriptFunction{Script: e.Script(s, script.Score)}
}

func readScriptFunction(body dsl.Value, entry *ScoreFunction) Function {
	var s Script
	for key, v := range body.Members() {
		if key == "script" {
			s = ReadScript(v)
		} else {
			entry.readName(key, v)
		}
	}
	requireKeys(body, "script")
	return s
}

// FieldValueFactor is the function Modifier(Factor * value), of a document's least value of a field.
type FieldValueFactor struct {
	Field string
	// Factor is 1 if it is nil.
	Factor *float32
	// Modifier is "none", "log", "log1p", "log2p", "ln", "ln1p", "ln2p", "square", "sqrt" or "reciprocal".
	Modifier string
	// Missing is the value of documents that have none. If it is nil, those are an error.
	Missing *float64
}

func (f FieldValueFactor) function(e *Env) scoring.Function {
	field, modifier := e.Config.Mapping.Field(f.Field), cmp.Or(f.Modifier, "none")
	switch {
	case scoring.Modifiers[modifier] == nil:
		fault.Refuse(fault.IllegalArgument, "[field_value_factor] has the unknown [modifier] %q", modifier)
	case (field == nil || field.IsObject()) && f.Missing == nil:
		fault.Refuse(fault.QueryShard, "[field_value_factor] has no [missing], and there is no field [%s] in the mapping", f.Field)
	case field == nil || field.IsObject():
		field = nil
	case field.Kind != mapping.Number && field.Kind != mapping.Date && field.Kind != mapping.Boolean:
		fault.Refuse(fault.QueryShard, "[field_value_factor] needs numbers, and [%s] is of the type %s", f.Field, field.Type)
	default:
		scoring.CheckValues(field)
	}
	return &scoring.FieldFactor{Name: f.Field, Field: field, Factor: dsl.Or(f.Factor, 1), Modifier: modifier, Missing: f.Missing}
}

var modifierNames = slices.Sorted(maps.Keys(scoring.Modifiers))

func readFieldValueFactor(body dsl.Value, entry *ScoreFunction) Function {
	var f FieldValueFactor
	for key, v := range body.Members() {
		switch key {
		case "field":
			f.Field = v.Text()
		case "factor":
			f.Factor = new(v.Float32())
		case "modifier":
			f.Modifier = v.OneOf(modifierNames...)
		case "missing":
			f.Missing = new(v.Float64())
		default:
			entry.readName(key, v)
		}
	}
	requireKeys(body, "field")
	return f
}

// RandomScore is a function that spreads documents evenly over [0, 1).
type RandomScore struct {
	// Seed, unless nil, makes the values depend only on it, the index's name, the shard and Field.
	Seed *int32
	// Field is "_id" if it is empty.
	Field string
}

func (r RandomScore) function(e *Env) scoring.Function {
	if r.Seed == nil {
		return &scoring.Random{Seed: java.HashLong(e.Now().UnixMilli()), Index: e.Index}
	}
	field := e.Config.Mapping.Field(cmp.Or(r.Field, "_id"))
	if field == nil {
		fault.Refuse(fault.QueryShard, "[random_score] names the field [%s], which is not in the mapping", r.Field)
	}
	if scoring.CheckValues(field); field.Type == "binary" {
		fault.Refuse(fault.QueryShard, "[random_score] does not support the binary field [%s]", r.Field)
	}
	return &scoring.Random{Seed: *r.Seed, Index: e.Index, Field: field}
}

func readRandomScore(body dsl.Value, entry *ScoreFunction) Function {
	var r RandomScore
	for key, v := range body.Members() {
		switch key {
		case "seed":
			r.Seed = new(readSeed(v))
		case "field":
			r.Field = v.Text()
		default:
			entry.readName(key, v)
		}
	}
	return r
}

func readSeed(v dsl.Value) int32 {
	if v.Kind() == jsonscan.String {
		return java.HashString(v.Text())
	}
	seed, err := strconv.ParseInt(v.Text(), 10, 64)
	if err != nil {
		v.Fail("must be a string or an integer of 64 bits")
	}
	if seed != int64(int32(seed)) {
		return java.HashLong(seed)
	}
	return int32(seed)
}
