package hits

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/query"
)

// criterion is a [Sort] resolved against an index.
type criterion struct {
	name  string
	basis basis
	kind  Kind
	// narrow says that integers have 32 bits.
	narrow bool
	// flip turns a number into a key: its bits are all set if the order descends.
	flip    int64
	mode    mode
	missing Value

	field *mapping.Field // nil if it is not mapped
	// convert, unless nil, turns a column's values into numbers. It keeps the order of those in regular.
	convert  func([]int64)
	regular  interval
	index    string
	distance *distance
	script   *scoring.Script
	nested   *nestedSort
}

// basis is where a criterion's values come from.
type basis uint8

const (
	byScore basis = iota
	byDoc
	byColumn
	byFielddata
	byIndex
	byDistance
	byScript
)

func (c *criterion) lower(env *query.Env, s *Sort) {
	c.name, c.mode, c.regular = s.Field, minMode, allKeys
	if s.descends() {
		c.flip, c.mode = -1, maxMode
	}
	if s.Mode != "" {
		at := slices.Index(modeNames[:], s.Mode)
		if at < 0 {
			fault.Refuse(fault.IllegalArgument, "a sort's [mode] cannot be %q", s.Mode)
		}
		c.mode = mode(at)
	}
	switch {
	case s.Script != nil:
		c.lowerScript(env, s)
	case s.Distance != nil:
		c.lowerDistance(env, s)
	case s.Field == ByScore:
		c.basis, c.kind = byScore, Float
		return
	case s.Field == ByDoc || s.Field == ByShardDoc:
		c.basis, c.kind, c.narrow = byDoc, Integer, s.Field == ByDoc
		return
	default:
		c.lowerField(env, s)
	}
	if c.kind.isTerm() && c.mode > maxMode {
		fault.Refuse(fault.QueryShard, "the sort mode [%s] needs numbers, which [%s] does not hold", s.Mode, c.name)
	}
	if s.Nested != nil && (c.field != nil || c.basis != byColumn) {
		c.lowerNested(env, s.Nested)
	}
}

func (c *criterion) lowerScript(env *query.Env, s *Sort) {
	c.name, c.basis = "_script", byScript
	switch s.ScriptType {
	case "", "number":
		c.kind, c.script = Double, env.Script(*s.Script, script.NumberSort)
		c.missing = Value{Kind: Double, Number: sortable.Of(math.MaxFloat64)}
	case "string":
		c.kind, c.script = Text, env.Script(*s.Script, script.StringSort)
		c.missing = c.extreme(c.flip == 0)
	default:
		fault.Refuse(fault.IllegalArgument, "a script sort's [type] cannot be %q", s.ScriptType)
	}
}

// kinds has the kind of sort value of each type of field, and of each numeric_type.
var kinds = map[string]Kind{
	"long": Integer, "integer": Integer, "short": Integer, "byte": Integer, "boolean": Integer,
	"date": Integer, "date_nanos": Integer, "_seq_no": Integer, "token_count": Integer, "unsigned_long": Unsigned,
	"float": Float, "half_float": Float, "double": Double, "scaled_float": Double,
	"keyword": Text, "text": Text, "_id": Text, "_index": Text, "ip": Address, "constant_keyword": Text, "match_only_text": Text,
	"wildcard": Text, "flattened": Text,
}

var numericTypes = []string{"long", "double", "date", "date_nanos"}

func (c *criterion) lowerField(env *query.Env, s *Sort) {
	c.basis = byColumn
	fieldType := s.UnmappedType
	if f := env.Config.Mapping.Field(s.Field); f != nil && !f.IsObject() {
		c.field, c.basis, c.index, fieldType = f, basisOf(f, "be sorted by"), constantOf(f, env), f.Type
	} else if fieldType == "" {
		fault.Refuse(fault.QueryShard, "the sort field [%s] is not mapped in the index [%s], and has no [unmapped_type]", s.Field, env.Index)
	} else if fieldType == "string" {
		fieldType = "keyword"
	}
	if c.kind = kinds[fieldType]; c.kind == 0 || c.field == nil && (fieldType == "text" || fieldType == "match_only_text") {
		fault.Refuse(fault.IllegalArgument, "the field [%s] of the type [%s] cannot be sorted by", s.Field, fieldType)
	}
	sortType := cmp.Or(s.NumericType, fieldType)
	if s.NumericType != "" {
		if c.kind.isTerm() || !slices.Contains(numericTypes, s.NumericType) {
			fault.Refuse(fault.QueryShard, "the field [%s] of the type [%s] cannot have the [numeric_type] %q", s.Field, fieldType, s.NumericType)
		}
		c.kind = kinds[sortType]
	}
	c.narrow = sortType == "integer" || sortType == "short" || sortType == "byte" || sortType == "boolean" || sortType == "token_count"
	if c.field != nil {
		c.setConversion(sortType)
	}
	if text, _ := s.Missing.(string); s.Missing == nil || text == "_last" || text == "_first" {
		c.missing = c.extreme((text == "_first") == (c.flip != 0))
	} else {
		c.missing = c.parse(s.Missing, nil)
	}
}

// basisOf returns where a field's values are found by document. It refuses a field that has none.
func basisOf(f *mapping.Field, purpose string) basis {
	switch {
	case f.Segment == nil:
		return byIndex
	case f.Path == "_id" || f.Fielddata:
		return byFielddata
	case f.Ends != nil:
		fault.Refuse(fault.IllegalArgument, "the field [%s] of the type [%s] cannot %s", f.Path, f.Type, purpose)
	case f.IsText():
		fault.Refuse(fault.IllegalArgument, "the text field [%s] cannot %s: use a keyword field, or set [fielddata] in its mapping", f.Path, purpose)
	case !f.DocValues || f.Path == "_version":
		fault.Refuse(fault.IllegalArgument, "the field [%s] of the type [%s] cannot %s, as it has no doc values", f.Path, f.Type, purpose)
	}
	return byColumn
}

// constantOf returns the value of a field whose basis is byIndex.
func constantOf(f *mapping.Field, env *query.Env) string {
	if value, isKeyword := f.Constant(); isKeyword {
		return value
	}
	return env.Index
}

// extreme returns the greatest or the least value of the criterion's type.
func (c *criterion) extreme(greatest bool) Value {
	v := Value{Kind: c.kind, Number: math.MaxInt64}
	switch {
	case c.kind.isTerm():
		v.Kind = Missing
	case c.kind.isFloat():
		v.Number = sortable.Of(math.Inf(1))
	case c.narrow:
		v.Number = math.MaxInt32
	}
	if !greatest {
		v.Number = ^v.Number
	}
	return v
}

// parseAfter reads a value of search_after.
func (c *criterion) parseAfter(given any, now time.Time) Value {
	switch text, isText := given.(string); {
	case given == nil && !c.kind.isTerm():
		fault.Refuse(fault.IllegalArgument, "the [search_after] value for [%s] must not be null", c.name)
	case given == nil && c.missing.Kind == Missing:
		return c.missing
	case given == nil:
		return c.extreme(c.flip != 0)
	case isText && c.kind == Integer && c.field != nil && c.field.Kind == mapping.Date:
		at := fieldformat.Of(c.field, "", "").Compile().ParseTime(text, now)
		if c.field.Type == "date_nanos" && c.convert == nil || c.field.Type == "date" && c.convert != nil {
			return Value{Kind: Integer, Number: at.UnixNano()}
		}
		return Value{Kind: Integer, Number: at.UnixMilli()}
	}
	return c.parse(given, termFormats[c.kind])
}

// parse reads a user's value. format reads a term, which is taken as it is if that is nil.
func (c *criterion) parse(given any, format *fieldformat.Format) Value {
	v := Value{Kind: c.kind}
	text, err := mapping.ValueText(given)
	if f, isFloat := infinity(given); isFloat && c.kind.isFloat() {
		text, err = java.Double(f), nil
	}
	_, isText := given.(string)
	switch {
	case err != nil:
	case c.kind.isTerm() && format != nil:
		v.Bytes = string(format.ParseTerm(text))
	case c.kind.isTerm():
		v.Bytes = text
	case c.kind.isFloat():
		var f float64
		if f, err = strconv.ParseFloat(strings.TrimSpace(text), 64); c.kind == Float {
			f = float64(float32(f))
		}
		v.Number = sortable.Of(f)
	case c.kind == Unsigned:
		var u uint64
		u, err = strconv.ParseUint(text, 10, 64)
		v.Number = int64(u) ^ math.MinInt64
	default:
		if v.Number, err = strconv.ParseInt(text, 10, 64); err != nil && !isText {
			var f float64
			f, err = strconv.ParseFloat(text, 64)
			v.Number = java.ToLong(f)
		}
		if c.narrow {
			v.Number = int64(int32(v.Number))
		}
	}
	if err != nil {
		fault.Refuse(fault.IllegalArgument, "%.100q is not a value that [%s] can be sorted by", text, c.name)
	}
	return v
}

// infinity returns a float that is infinite, which is the sort value of a document without any.
func infinity(given any) (f float64, found bool) {
	switch given := given.(type) {
	case float32:
		f = float64(given)
	case float64:
		f = given
	}
	return f, math.IsInf(f, 0)
}

// hasPassingKeys reports whether keys hold for one batch only, and so tell nothing about other documents.
func (c *criterion) hasPassingKeys() bool { return c.basis == byScript && c.kind == Text }

// ordinalStep is the distance between the numbers of neighbouring terms. It leaves room for a term that the
// dictionary lacks to lie before, at or after a stand-in for missing values that it lacks too.
const ordinalStep = 4

// key returns the key of a value, among the terms of a dictionary if it is a term.
func (c *criterion) key(v Value, terms *dictionary) int64 {
	if v.Kind.isTerm() && v.Kind != Missing {
		ordinal, found := terms.find(v.Bytes)
		if v.Number = int64(ordinal) * ordinalStep; !found {
			v.Number += int64(strings.Compare(v.Bytes, c.missing.Bytes)) - ordinalStep/2
		}
	}
	return v.Number ^ c.flip
}

// value returns what a document's key stands for.
func (c *criterion) value(key int64, terms *dictionary) Value {
	switch n := key ^ c.flip; {
	case !c.kind.isTerm():
		return Value{Kind: c.kind, Number: n}
	case n < 0 || n%ordinalStep != 0:
		return c.missing
	default:
		return Value{Kind: c.kind, Bytes: terms.term(int(n / ordinalStep))}
	}
}
