package script

import (
	"unicode/utf16"

	"github.com/shardsmith/shardsmith/internal/java"
)

// typ is the type that an expression has in the source.
type typ struct {
	name string
	// primitive is the only kind of a primitive type, and else nullKind.
	primitive Kind
	holds     kinds // besides null
}

var types = map[string]*typ{}

func newType(name string, primitive Kind, holds kinds) *typ {
	types[name] = &typ{name, primitive, holds}
	return types[name]
}

// primitives has the primitive types by kind.
var primitives = func() (all [kindCount]*typ) {
	for k, boxed := range map[Kind]string{
		Bool: "Boolean", charKind: "Character", byteKind: "Byte", shortKind: "Short",
		intKind: "Integer", Long: "Long", floatKind: "Float", Double: "Double",
	} {
		all[k] = newType(k.String(), k, 1<<k)
		newType(boxed, nullKind, 1<<k)
	}
	for name, holds := range map[string]kinds{
		"Number": numberKinds | 1<<hugeKind, "CharSequence": 1<<String | 1<<termKind, "ArrayList": 1 << listKind,
		"HashMap": 1 << mapKind, "Set": setKinds, "HashSet": 1 << setKind, "Map.Entry": 1 << entryKind,
		"Collection": listKinds | setKinds | 1<<valuesKind, "ZonedDateTime": 1 << Date, "Instant": 1 << instantKind,
		"ZoneId": 1 << zoneKind, "DayOfWeek": 1 << weekdayKind, "Month": 1 << monthKind, "GeoPoint": 1 << Point,
		"Object": allKinds, "List": listKinds,
	} {
		newType(name, nullKind, holds)
	}
	return all
}()

var (
	boolType   = primitives[Bool]
	intType    = primitives[intKind]
	doubleType = primitives[Double]
	defType    = newType("def", nullKind, allKinds)
	stringType = newType("String", nullKind, 1<<String)
	mapType    = newType("Map", nullKind, 1<<mapKind|1<<docKind)
	// Scripts cannot name these.
	nullType   = &typ{name: "null"}
	voidType   = &typ{name: "void"}
	lambdaType = &typ{name: "lambda", holds: 1 << lambdaKind}
	columnType = &typ{name: "column", holds: 1 << columnKind}
)

func (t *typ) isPrimitive() bool { return t.primitive != nullKind }

// widens reports whether a number converts to a kind without a cast.
func widens(from, to Kind) bool {
	return from == to || from < to && (from != charKind || to >= intKind)
}

// mayConvert reports whether the source may ask for a conversion, which can still fail for a value.
func mayConvert(from, to *typ, explicit bool) bool {
	switch {
	case from == voidType || from == lambdaType || to == lambdaType:
		return from != voidType && (from == to || from == nullType)
	case from == defType || to == defType:
		return true
	case from.primitive.isNumeric() && to.primitive.isNumeric():
		return explicit || widens(from.primitive, to.primitive)
	case explicit && (from == stringType && to.primitive == charKind || from.primitive == charKind && to == stringType):
		return true
	case from == nullType:
		return !to.isPrimitive()
	case to.primitive.isNumeric() && from.holds == 1<<from.holds.first() && from.holds.first().isNumeric():
		return widens(from.holds.first(), to.primitive)
	}
	return from.holds&^to.holds == 0 || explicit && from.holds&to.holds != 0
}

// convert returns a value as one of a type.
func convert(v value, to *typ, explicit bool) value {
	switch {
	case to.holds.has(v.kind) || v.isNull() && !to.isPrimitive():
		return v
	case v.kind.isNumeric() && to.primitive.isNumeric() && (explicit || widens(v.kind, to.primitive)):
		return castNumber(v, to.primitive)
	case explicit && v.kind == charKind && to == stringType:
		return stringOf(string(rune(v.bits)))
	case explicit && v.kind == String && to.primitive == charKind && len(v.text()) <= 3:
		if units := utf16.Encode([]rune(v.text())); len(units) == 1 {
			return value{kind: charKind, bits: int64(units[0])}
		}
	}
	fail("cannot convert %s to %s", v.kind, to.name)
	return v
}

func castNumber(v value, to Kind) value {
	n := v.bits
	switch floating := v.kind.isFloating(); {
	case floating && to == Double:
	case floating && to == floatKind:
		return floatOf(float32(v.float()))
	case to == Double:
		return doubleOf(float64(n))
	case to == floatKind:
		return floatOf(float32(n))
	case floating && to == Long:
		n = java.ToLong(v.float())
	case floating:
		n = int64(java.ToInt(v.float()))
	}
	switch to {
	case charKind:
		n = int64(uint16(n))
	case byteKind:
		n = int64(int8(n))
	case shortKind:
		n = int64(int16(n))
	case intKind:
		n = int64(int32(n))
	}
	return value{kind: to, bits: n}
}
