package cat

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/rest"
)

// Bytes is a size, which the parameter bytes can give a unit.
type Bytes int64

const sizePrefixes = "kmgtp"

// String is such as "1.5kb".
func (b Bytes) String() string {
	for i := len(sizePrefixes); i > 0; i-- {
		if unit := int64(1) << (10 * i); int64(b) >= unit {
			return tenths(int64(b), unit) + sizePrefixes[i-1:i] + "b"
		}
	}
	return strconv.FormatInt(int64(b), 10) + "b"
}

// Percent prints as "99.5%".
type Percent float64

func (p Percent) String() string { return strconv.FormatFloat(float64(p), 'f', 1, 64) + "%" }

// Decimal prints with two decimals.
type Decimal float64

func (d Decimal) String() string { return strconv.FormatFloat(float64(d), 'f', 2, 64) }

var timeUnits = []struct {
	name   string
	length time.Duration
}{
	{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second},
	{"ms", time.Millisecond}, {"micros", time.Microsecond}, {"nanos", time.Nanosecond},
}

// Duration is such as "1.5h".
func Duration(d time.Duration) string {
	for _, unit := range timeUnits {
		if d >= unit.length {
			return tenths(int64(d), int64(unit.length)) + unit.name
		}
	}
	return "0s"
}

// Date is such as "2024-05-01T10:00:00.000Z".
func Date(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// tenths cuts a quotient off after its first decimal, and leaves that out if it is 0.
func tenths(n, unit int64) string {
	return strings.TrimSuffix(fmt.Sprintf("%d.%d", n/unit, n%unit*10/unit), ".0")
}

// units has what sizes and times are divided by. With 0, each gets the unit that suits it.
type units struct {
	size Bytes
	time time.Duration
}

func readUnits(r *rest.Request) (u units) {
	if r.Has("bytes") {
		name := r.OneOf("bytes", "b", "k", "kb", "m", "mb", "g", "gb", "t", "tb", "p", "pb")
		u.size = 1 << (10 * (1 + strings.IndexByte(sizePrefixes, name[0])))
	}
	if r.Has("time") {
		name := r.OneOf("time", "d", "h", "m", "s", "ms", "micros", "nanos")
		for _, unit := range timeUnits {
			if unit.name == name {
				u.time = unit.length
			}
		}
	}
	return u
}

func (u units) format(value any) string {
	switch v := value.(type) {
	case Bytes:
		if u.size != 0 {
			value = int64(v / u.size)
		}
	case time.Duration:
		if u.time == 0 {
			return Duration(v)
		}
		value = int64(v / u.time)
	}
	return fmt.Sprint(value)
}

// compare orders two cells of a column: empty ones first, and numbers by their value.
func compare(a, b any) int {
	switch x, y := reflect.ValueOf(a), reflect.ValueOf(b); {
	case a == nil || b == nil:
		return cmp.Compare(x.Kind(), y.Kind()) // that of nil is the lowest
	case x.CanInt() && y.CanInt():
		return cmp.Compare(x.Int(), y.Int())
	case x.CanFloat() && y.CanFloat():
		return cmp.Compare(x.Float(), y.Float())
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
