// Package fieldformat answers: how does the "format" parameter write a field's values, and read them?
//
// Errors are raised: see package fault.
package fieldformat

import (
	"cmp"
	"encoding/base64"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
)

// Kind is a sort of format.
type Kind uint8

// The kinds. All but Raw, Unsigned and Boolean write what JSON has to quote.
const (
	Raw      Kind = iota // numbers and strings as they are
	Unsigned             // Raw, but integers are uint64
	Boolean
	Decimal
	Date
	IP
	Binary
)

// Spec describes a format. It is plain data.
type Spec struct {
	Kind Kind
	// Pattern is that of a Decimal or a Date. The rest is for dates. Print, if set, writes them instead.
	Pattern, Print, Locale, Zone string
}

// Of returns the format of a field's values, given the parameters "format" and "time_zone", which may be empty.
func Of(field *mapping.Field, pattern, zone string) Spec {
	switch {
	case field.Kind == mapping.Date && pattern == "":
		return Spec{Date, field.Format.String(), field.PrintFormat, field.Locale, zone}
	case field.Kind == mapping.Date:
		return Spec{Date, pattern, "", field.Locale, zone}
	case zone != "":
		fault.Refuse(fault.IllegalArgument, "the field [%s] of the type [%s] takes no [time_zone]", field.Path, field.Type)
	case pattern != "" && field.Kind == mapping.Number:
		return Spec{Kind: Decimal, Pattern: pattern}
	case pattern != "":
		fault.Refuse(fault.IllegalArgument, "the field [%s] of the type [%s] takes no [format]", field.Path, field.Type)
	}
	return Spec{Kind: kinds[field.Type]}
}

var kinds = map[string]Kind{"unsigned_long": Unsigned, "boolean": Boolean, "ip": IP, "binary": Binary}

// Format is a compiled [Spec]. It is safe for concurrent use.
type Format struct {
	Spec
	decimal *decimal
	date    *datetime.Format
	printer datetime.Printer
	zone    *time.Location
}

// Compile checks a format. A Date without a pattern has the default one.
func (s Spec) Compile() *Format {
	if s == plain.Spec {
		return plain
	}
	f := &Format{Spec: s}
	switch s.Kind {
	case Decimal:
		f.decimal = compileDecimal(s.Pattern)
	case Date:
		f.date, f.zone = compileDate(s.Pattern, s.Locale), Zone(s.Zone)
		f.printer = compileDate(cmp.Or(s.Print, s.Pattern), s.Locale).Printer()
	}
	return f
}

var plain = new(Format)

func compileDate(pattern, locale string) *datetime.Format {
	if pattern == "" || pattern == datetime.Default.String() {
		return datetime.Default
	}
	format, err := datetime.Compile(pattern, locale)
	refuse(err)
	return format
}

// Zone reads a "time_zone" parameter, which may be empty.
func Zone(name string) *time.Location {
	zone, err := datetime.ParseZone(name)
	refuse(err)
	return zone
}

func refuse(err error) {
	if err != nil {
		fault.Refuse(fault.IllegalArgument, "%v", err)
	}
}

// Quoted reports whether the format's numbers become strings in JSON.
func (f *Format) Quoted() bool { return f.Kind > Boolean }

// AppendInt appends the text of an integer. A date is milliseconds since 1970.
func (f *Format) AppendInt(dst []byte, n int64) []byte {
	switch f.Kind {
	case Unsigned:
		return strconv.AppendUint(dst, uint64(n), 10)
	case Boolean:
		return strconv.AppendBool(dst, n != 0)
	case Decimal:
		return f.decimal.appendInt(dst, n)
	case Date:
		return f.AppendTime(dst, time.UnixMilli(n))
	}
	return strconv.AppendInt(dst, n, 10)
}

// AppendFloat appends the text of a number.
func (f *Format) AppendFloat(dst []byte, x float64) []byte {
	switch f.Kind {
	case Boolean:
		return strconv.AppendBool(dst, x != 0)
	case Decimal:
		return f.decimal.appendFloat(dst, x)
	case Date:
		return f.AppendInt(dst, java.ToLong(x))
	}
	return java.AppendDouble(dst, x)
}

// AppendTime appends the text of an instant, with its nanoseconds. The format is a Date.
func (f *Format) AppendTime(dst []byte, t time.Time) []byte {
	return f.printer.Append(dst, t.In(f.zone))
}

// AppendTerm appends the text of a term.
func (f *Format) AppendTerm(dst, term []byte) []byte {
	switch {
	case f.Kind == IP && len(term) == 16:
		return netip.AddrFrom16([16]byte(term)).Unmap().AppendTo(dst)
	case f.Kind == Binary:
		return base64.RawStdEncoding.AppendEncode(dst, term)
	}
	return append(dst, term...)
}

// ParseTime reads a date, which may have date math that starts from now. The format is a Date.
func (f *Format) ParseTime(text string, now time.Time) time.Time {
	t, err := f.date.ParseMath(text, datetime.Math{Now: now, Zone: f.zone})
	refuse(err)
	return t
}

// ParseInt is the inverse of [Format.AppendInt]. It rounds down.
func (f *Format) ParseInt(text string, now time.Time) int64 {
	switch f.Kind {
	case Date:
		return f.ParseTime(text, now).UnixMilli()
	case Unsigned:
		n, err := strconv.ParseUint(text, 10, 64)
		f.expect(err == nil, text, "an unsigned integer")
		return int64(n)
	case Raw:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	}
	return java.ToLong(math.Floor(f.ParseFloat(text, now)))
}

// ParseFloat is the inverse of [Format.AppendFloat].
func (f *Format) ParseFloat(text string, now time.Time) float64 {
	switch f.Kind {
	case Date:
		return float64(f.ParseInt(text, now))
	case Boolean:
		if text == "true" {
			return 1
		}
		f.expect(text == "false", text, "true or false")
		return 0
	case Decimal:
		x, found := f.decimal.parse(text)
		f.expect(found, text, "a number of the format "+strconv.Quote(f.Pattern))
		return x
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	f.expect(err == nil && !math.IsNaN(x), text, "a number")
	return x
}

// ParseTerm is the inverse of [Format.AppendTerm].
func (f *Format) ParseTerm(text string) []byte {
	switch f.Kind {
	case IP:
		address, err := netip.ParseAddr(text)
		f.expect(err == nil, text, "an IP address")
		return new(address.As16())[:]
	case Binary:
		term, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		f.expect(err == nil, text, "Base64")
		return term
	}
	return []byte(text)
}

func (*Format) expect(holds bool, text, what string) {
	if !holds {
		fault.Refuse(fault.IllegalArgument, "%.100q is not %s", text, what)
	}
}
