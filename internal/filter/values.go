package filter

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// Interval is the values of a column from Least to Most, both included.
type Interval struct{ Least, Most int64 }

// Values matches the documents with a value in any of some intervals.
type Values struct {
	field     *mapping.Field
	intervals []Interval // which ascend, and do not touch
}

// NewValues returns the node for a column of integers. It takes the intervals over. They may be empty and overlap.
func NewValues(field *mapping.Field, intervals ...Interval) plan.Node {
	if intervals = joined(intervals); len(intervals) == 0 {
		return plan.None{}
	}
	return &Values{field, intervals}
}

func joined(intervals []Interval) []Interval {
	slices.SortFunc(intervals, func(a, b Interval) int { return cmp.Compare(a.Least, b.Least) })
	out := intervals[:0]
	for _, next := range intervals {
		if next.Least <= next.Most {
			out = appendInterval(out, next)
		}
	}
	return out
}

// appendInterval adds an interval that starts no earlier than the last.
func appendInterval(intervals []Interval, next Interval) []Interval {
	if last := len(intervals) - 1; last >= 0 && (next.Least <= intervals[last].Most || next.Least-1 == intervals[last].Most) {
		intervals[last].Most = max(intervals[last].Most, next.Most)
		return intervals
	}
	return append(intervals, next)
}

// Weigh implements [plan.Node].
func (v *Values) Weigh(shard *plan.Shard, boost float32, _ bool) plan.Weight {
	return weigh(v, shard, boost)
}

// FieldName returns the field that is searched.
func (v *Values) FieldName() string { return v.field.Path }

func (v *Values) String() string {
	var parts []string
	for _, i := range v.intervals {
		parts = append(parts, v.describe(i.Least))
		if i.Least < i.Most {
			parts[len(parts)-1] = "[" + v.describe(i.Least) + " TO " + v.describe(i.Most) + "]"
		}
	}
	return v.field.Path + ":" + strings.Join(parts, " ")
}

func (v *Values) describe(column int64) string {
	if !v.field.IsUnsigned() && (column == math.MinInt64 || column == math.MaxInt64) {
		return "*"
	}
	if at, isTime := v.field.Value(column).(time.Time); isTime {
		return at.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(v.field.Value(column))
}

func (v *Values) key() string {
	key := keyOf('v', v.field.Path)
	for _, i := range v.intervals {
		key = binary.AppendVarint(binary.AppendVarint(key, i.Least), i.Most)
	}
	return string(key)
}

func keyOf(kind byte, field string) []byte {
	return appendCounted(append(make([]byte, 0, 64), kind), field)
}

func appendCounted[T string | []byte](key []byte, text T) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

func (v *Values) ways(seg *plan.Segment) *ways {
	if field := seg.Field(v.field.Path); field != nil && len(v.intervals) > 0 {
		return columnWays(seg, field.Values(), v.intervals)
	}
	return nil
}

// Dates is a range of dates, which the server drops from the query of a shard whose dates are all on one side of it.
type Dates struct {
	*Values
	wanted Interval // whose ends may be the wrong way round
}

// NewDates returns the node of a range of an indexed date field.
func NewDates(field *mapping.Field, wanted Interval) plan.Node {
	if wanted.Least > wanted.Most && field.DocValues { // without those, the server keeps even an empty range
		return plan.None{}
	}
	return Dates{&Values{field, joined([]Interval{wanted})}, wanted}
}

// Expand implements [plan.Expander].
func (d Dates) Expand(shard *plan.Shard) plan.Node {
	all := Interval{math.MaxInt64, math.MinInt64}
	shard.Each(func(seg *plan.Segment) {
		if field := seg.Field(d.field.Path); field != nil {
			least, most := field.Values().Bounds()
			all = Interval{min(all.Least, least), max(all.Most, most)}
		}
	})
	if all.Most < d.wanted.Least || d.wanted.Most < all.Least {
		return plan.None{}
	}
	return d.Values
}
