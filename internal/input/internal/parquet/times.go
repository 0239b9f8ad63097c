package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// julianEpoch is the Julian day number of 1970-01-01, and gregorianStart the second of 1582-10-15.
	julianEpoch    = 2440588
	gregorianStart = -141427 * secondsPerDay
)

var (
	errJulian = errors.New("a date before 1582-10-15 in Spark's legacy calendar is not supported: write it with the rebase mode CORRECTED")
	errYear   = errors.New("the date is outside of the years 0 to 9999")
	errClock  = errors.New("the time is outside of a day")
)

// calendar writes dates and times as ISO 8601.
type calendar struct{ julian bool }

// appendInstant writes an opening quote and a time that ends with Z.
func (c calendar) appendInstant(out []byte, t time.Time) (_ []byte, err error) {
	if year := t.UTC().Year(); year < 0 || year > 9999 {
		err = errYear
	} else if c.julian && t.Unix() < gregorianStart {
		err = errJulian
	}
	return t.UTC().AppendFormat(append(out, '"'), time.RFC3339Nano), err
}

func (c calendar) writeDate(out, value []byte) ([]byte, error) {
	out, err := c.appendInstant(out, time.Unix(integer(value)*secondsPerDay, 0))
	return append(out[:len(out)-len("T00:00:00Z")], '"'), err
}

func (c calendar) timestampWriter(perSecond int64, isUTC bool) writer {
	return func(out, value []byte) ([]byte, error) {
		n := integer(value)
		out, err := c.appendInstant(out, time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)))
		if !isUTC {
			out = out[:len(out)-1]
		}
		return append(out, '"'), err
	}
}

// writeInt96 reads the nanoseconds of a day, and its Julian number.
func (c calendar) writeInt96(out, value []byte) ([]byte, error) {
	nanos := int64(native.Uint32(value)) | int64(native.Uint32(value[4:]))<<32
	out, err := c.appendInstant(out, time.Unix((integer(value[8:])-julianEpoch)*secondsPerDay, nanos))
	return append(out, '"'), err
}

func timeWriter(perSecond int64) writer {
	return func(out, value []byte) ([]byte, error) {
		n := integer(value)
		switch day := secondsPerDay * perSecond; {
		case n == day:
			return append(out, `"24:00:00"`...), nil
		case n < 0 || n > day:
			return strconv.AppendInt(out, n, 10), errClock
		}
		return time.Unix(0, n*(1e9/perSecond)).UTC().AppendFormat(out, `"15:04:05.999999999"`), nil
	}
}

// writeInterval reads months, days and milliseconds.
func writeInterval(out, value []byte) ([]byte, error) {
	part := binary.LittleEndian.Uint32
	ms := part(value[8:])
	return fmt.Appendf(out, `"P%dM%dDT%d.%03dS"`, part(value), part(value[4:]), ms/1000, ms%1000), nil
}
