package script

import (
	"math"
	"math/bits"
)

// Kind is the class of a value at run time.
type Kind uint8

// The kinds. Those that a [Column] can hold are exported. Numbers are in order of width.
const (
	nullKind Kind = iota
	Bool
	charKind
	byteKind
	shortKind
	intKind
	Long
	floatKind
	Double
	String
	Date
	Point
	instantKind
	zoneKind
	weekdayKind
	monthKind
	listKind
	mapKind
	setKind     // of a dict's keys
	valuesKind  // of a dict
	entriesKind // of a dict
	entryKind
	docKind
	columnKind // what doc['field'] is
	lambdaKind
	tokenKind
	termKind // of a token
	hugeKind // a JSON integer beyond 64 bits, which scripts can only pass on
	kindCount
)

var kindNames = [kindCount]string{
	"null", "boolean", "char", "byte", "short", "int", "long", "float", "double", "String", "ZonedDateTime",
	"GeoPoint", "Instant", "ZoneId", "DayOfWeek", "Month", "List", "Map", "Set", "Collection", "Set", "Map.Entry",
	"doc", "doc values", "lambda", "Token", "CharSequence", "BigInteger",
}

func (k Kind) String() string { return kindNames[k] }

func (k Kind) isNumeric() bool  { return charKind <= k && k <= Double }
func (k Kind) isIntegral() bool { return charKind <= k && k <= Long }
func (k Kind) isFloating() bool { return k == floatKind || k == Double }

// kinds is a set of kinds.
type kinds uint32

const (
	// allKinds lacks lambdas, so that none can be kept and then call itself.
	allKinds    kinds = (1<<kindCount - 1) &^ (1 << lambdaKind)
	numberKinds kinds = 1<<byteKind | 1<<shortKind | 1<<intKind | 1<<Long | 1<<floatKind | 1<<Double
	listKinds   kinds = 1<<listKind | 1<<columnKind
	setKinds    kinds = 1<<setKind | 1<<entriesKind
)

func (s kinds) has(k Kind) bool { return s>>k&1 != 0 }
func (s kinds) first() Kind     { return Kind(bits.TrailingZeros32(uint32(s))) }

// value is anything that a script handles. Numbers, booleans, dates and points need no allocation.
type value struct {
	kind Kind
	// nanos is the part of a date or an instant below a millisecond.
	nanos int32
	// bits is an integer, the bits of a float64 (for a float too), 0 or 1, milliseconds, or an encoded point.
	bits int64
	// ref is a string, *list, *dict, *entry, *column, *lambda or *time.Location.
	ref any
}

func intOf(n int) value        { return value{kind: intKind, bits: int64(int32(n))} }
func longOf(n int64) value     { return value{kind: Long, bits: n} }
func floatOf(f float32) value  { return value{kind: floatKind, bits: toBits(float64(f))} }
func doubleOf(f float64) value { return value{kind: Double, bits: toBits(f)} }
func boolOf(b bool) value      { return value{kind: Bool, bits: bit(b)} }
func stringOf(s string) value  { return value{kind: String, ref: s} }

func toBits(f float64) int64   { return int64(math.Float64bits(f)) }
func fromBits(b int64) float64 { return math.Float64frombits(uint64(b)) }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (v value) isNull() bool   { return v.kind == nullKind }
func (v value) truth() bool    { return v.bits != 0 }
func (v value) int() int       { return int(v.bits) }
func (v value) float() float64 { return fromBits(v.bits) }
func (v value) list() *list    { return v.ref.(*list) }
func (v value) dict() *dict    { return v.ref.(*dict) }

func (v value) text() string {
	text, ok := v.ref.(string)
	if !ok {
		fail("a String is needed, not %s", v.kind)
	}
	return text
}
