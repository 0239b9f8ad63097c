package mapping

import (
	"math"

	"github.com/shardsmith/shardsmith/segment"
)

// fieldType is a value of the "type" parameter.
type fieldType struct {
	name   string
	class  class
	kind   Kind
	column segment.ColumnKind
	points segment.PointShape
	stored segment.StoredKind
	most   int64 // the largest value of an integer type
}

// class groups the types that read values alike.
type class uint8

const (
	objectClass class = iota
	textClass
	keywordClass
	integerClass
	unsignedClass
	doubleClass
	floatClass
	halfFloatClass
	scaledFloatClass
	dateClass
	dateNanosClass
	booleanClass
	ipClass
	geoPointClass
	binaryClass
	rangeClass
	constantClass
	aliasClass
	flattenedClass
)

var (
	objectType = &fieldType{name: "object", kind: Other}
	nestedType = &fieldType{name: "nested", kind: Other}

	matchOnlyType  = &fieldType{name: "match_only_text", class: textClass, kind: String, stored: segment.StoredString}
	typingType     = &fieldType{name: "search_as_you_type", class: textClass, kind: String, stored: segment.StoredString}
	tokenCountType = &fieldType{"token_count", integerClass, Number, segment.IntsColumn, segment.Int32Points, segment.StoredInt32, math.MaxInt32}

	wildcardType  = &fieldType{name: "wildcard", class: keywordClass, kind: String}
	flattenedType = &fieldType{name: "flattened", class: flattenedClass, kind: String}
)

var fieldTypes = []*fieldType{
	objectType,
	nestedType,
	{"text", textClass, String, segment.NoColumn, segment.NoPoints, segment.StoredString, 0},
	{"keyword", keywordClass, String, segment.TermsColumn, segment.NoPoints, segment.StoredBytes, 0},
	{"long", integerClass, Number, segment.IntsColumn, segment.Int64Points, segment.StoredInt64, math.MaxInt64},
	{"integer", integerClass, Number, segment.IntsColumn, segment.Int32Points, segment.StoredInt32, math.MaxInt32},
	{"short", integerClass, Number, segment.IntsColumn, segment.Int32Points, segment.StoredInt32, math.MaxInt16},
	{"byte", integerClass, Number, segment.IntsColumn, segment.Int32Points, segment.StoredInt32, math.MaxInt8},
	{"unsigned_long", unsignedClass, Number, segment.IntsColumn, segment.Uint64Points, segment.StoredString, 0},
	{"double", doubleClass, Number, segment.IntsColumn, segment.Int64Points, segment.StoredFloat64, 0},
	{"float", floatClass, Number, segment.IntsColumn, segment.Int32Points, segment.StoredFloat32, 0},
	{"half_float", halfFloatClass, Number, segment.IntsColumn, segment.Int16Points, segment.StoredFloat32, 0},
	{"scaled_float", scaledFloatClass, Number, segment.IntsColumn, segment.Int64Points, segment.StoredInt64, 0},
	{"date", dateClass, Date, segment.IntsColumn, segment.Int64Points, segment.StoredInt64, 0},
	{"date_nanos", dateNanosClass, Date, segment.IntsColumn, segment.Int64Points, segment.StoredInt64, 0},
	{"boolean", booleanClass, Boolean, segment.IntsColumn, segment.NoPoints, segment.StoredString, 0},
	{"ip", ipClass, String, segment.TermsColumn, segment.Term16Points, segment.StoredBytes, 0},
	{"geo_point", geoPointClass, Other, segment.IntsColumn, segment.LatLonPoints, segment.StoredString, 0},
	{"binary", binaryClass, String, segment.BinaryColumn, segment.NoPoints, segment.StoredBytes, 0},
	matchOnlyType,
	typingType,
	tokenCountType,
	wildcardType,
	flattenedType,
	{name: "constant_keyword", class: constantClass, kind: String},
	{name: "alias", class: aliasClass, kind: Other},
	rangeType("integer_range"), rangeType("long_range"), rangeType("float_range"), rangeType("double_range"),
	rangeType("date_range"), rangeType("ip_range"),
}

func rangeType(name string) *fieldType {
	return &fieldType{name, rangeClass, Other, segment.TermsColumn, segment.RangePoints, segment.StoredString, 0}
}

// isOpenSearchOnly reports whether Elasticsearch lays the type out in a way that we do not write.
func (t *fieldType) isOpenSearchOnly() bool {
	return t.class == unsignedClass || t.class == constantClass || t == matchOnlyType || t == typingType || t == tokenCountType
}

func typeNamed(name string) *fieldType {
	for _, t := range fieldTypes {
		if t.name == name {
			return t
		}
	}
	return nil
}
