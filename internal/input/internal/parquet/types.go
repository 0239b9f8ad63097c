package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/shardsmith/shardsmith/internal/fault"
)

// maxScale bounds the digits after a decimal's point. Arrow's widest decimals have 76.
const maxScale = 1000

var (
	millis = format.TimeUnit{Value: &format.MilliSeconds{}}
	micros = format.TimeUnit{Value: &format.MicroSeconds{}}

	// convertedTypes gives the logical types for the annotations of old writers.
	convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
		deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.EnumType{},
		deprecated.Json: &format.JsonType{}, deprecated.Bson: &format.BsonType{}, deprecated.Date: &format.DateType{},
		deprecated.TimeMillis: &format.TimeType{Unit: millis}, deprecated.TimeMicros: &format.TimeType{Unit: micros},
		deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: millis},
		deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: micros},

		deprecated.Uint8: &format.IntType{}, deprecated.Uint16: &format.IntType{},
		deprecated.Uint32: &format.IntType{}, deprecated.Uint64: &format.IntType{},
	}
	widths = map[format.Type]int{format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8}
)

func widthOf(e *element) int {
	if e.Type.V == format.FixedLenByteArray {
		return int(e.TypeLength.V)
	}
	return widths[e.Type.V]
}

func logicalType(e *element) format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.is(deprecated.Decimal):
		return &format.DecimalType{Scale: e.Scale.V}
	}
	return convertedTypes[e.ConvertedType.V]
}

// writerOf chooses how a column's values become JSON.
func (s *schemaReader) writerOf(e *element) writer {
	physical, width, logical := e.Type.V, widthOf(e), logicalType(e)
	isInteger := physical == format.Int32 || physical == format.Int64
	isBytes := physical == format.ByteArray || physical == format.FixedLenByteArray
	var write writer
	fits := isBytes
	switch t := logical.(type) {
	case nil:
		write = s.physicalWriter(e)
		fits = write != nil
	case *format.NullType:
		return nil
	case *format.StringType, *format.EnumType:
		write = writeString
	case *format.JsonType:
		write = writeJSON
	case *format.BsonType, *format.GeometryType, *format.GeographyType:
		s.Notes = append(s.Notes, fmt.Sprintf("column %q is of the type %s, whose bytes become base64", e.path, &format.LogicalType{Value: t}))
		write = writeBase64
	case *format.UUIDType:
		write, fits = writeUUID, width == 16
	case *format.Float16Type:
		write, fits = writeFloat16, width == 2
	case *format.IntType:
		if write, fits = writeUnsigned, isInteger; t.IsSigned {
			write = writeInteger
		}
	case *format.DecimalType:
		write, fits = decimalWriter(int(t.Scale), isBytes), (isInteger || isBytes) && t.Scale >= 0 && t.Scale <= maxScale
	case *format.DateType:
		write, fits = calendar{s.julian}.writeDate, physical == format.Int32
	case *format.TimeType:
		write, fits = timeWriter(perSecond(t.Unit)), isInteger && perSecond(t.Unit) > 0
	case *format.TimestampType:
		write, fits = calendar{s.julian}.timestampWriter(perSecond(t.Unit), t.IsAdjustedToUTC), physical == format.Int64 && perSecond(t.Unit) > 0
	default:
		fits = false
	}
	if !fits || physical == format.FixedLenByteArray && width < 1 {
		fault.Raise(fmt.Errorf("column %q: the type %s %s is not supported", e.path, physical, &format.LogicalType{Value: logical}))
	}
	return write
}

func (s *schemaReader) physicalWriter(e *element) writer {
	switch e.Type.V {
	case format.Boolean:
		return writeBoolean
	case format.Int32, format.Int64:
		return writeInteger
	case format.Int96:
		_, legacy := s.file.Lookup("org.apache.spark.legacyINT96")
		return calendar{s.julian || legacy}.writeInt96
	case format.Float, format.Double:
		return writeFloat
	case format.ByteArray, format.FixedLenByteArray:
		if e.is(deprecated.Interval) && widthOf(e) == 12 {
			return writeInterval
		}
		if s.opts.BinaryIsText {
			return writeString
		}
		s.Notes = append(s.Notes, fmt.Sprintf("column %q is binary, and becomes base64; if it is text, pass --binary text", e.path))
		return writeBase64
	}
	return nil
}

func perSecond(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e3
	case *format.MicroSeconds:
		return 1e6
	case *format.NanoSeconds:
		return 1e9
	}
	return 0
}
