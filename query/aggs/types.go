package aggs

import (
	"encoding/json"

	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Meta returns a JSON object with the result of an aggregation. It is every aggregation's "meta".
type Meta struct {
	Aggregation
	Data json.RawMessage
}

// Values says which values an aggregation reads: those of a Field, of a Script, or what the Script
// makes of each of the Field's as _value.
type Values struct {
	Field  string
	Script *query.Script
	// Missing, unless it is nil, stands in where a document has no value. It is a string, a bool or a number.
	Missing any
	// Format is a date format, or a pattern for numbers such as "#,##0.00". Dates in it are in TimeZone.
	Format, TimeZone string
	// Type is the type of a script's values, or of an unmapped field's: "string", "long", "double",
	// "date", "ip", "boolean" or, without a script, "unsigned_long".
	Type string
}

// Field returns the values of a field.
func Field(name string) Values { return Values{Field: name} }

// Order is one criterion of the order of buckets. Ties go to the lower key.
type Order struct {
	// By is [ByCount], [ByKey], or the path of a number among the sub-aggregations, such as "sold>price.avg".
	By         string
	Descending bool
}

// The values of [Order.By] that are not paths.
const (
	ByCount = "_count"
	ByKey   = "_key"
)

// Terms has a bucket for each of the first Size distinct values. Its result is a [*Buckets].
type Terms struct {
	Values
	// Size is 10 by default. ShardSize, the number that each shard offers, is half as much again plus 10.
	Size, ShardSize int
	// MinDocCount is 1 by default.
	MinDocCount      *int
	ShardMinDocCount int
	// Order is by descending count by default.
	Order            []Order
	Include, Exclude *Choice
	// ShowErrors reports a bound on the error of each bucket's count.
	ShowErrors bool
	Aggs       Set
}

// Choice is some terms: those of a List, those that a Regexp matches, or one of a number of Partitions.
type Choice struct {
	List                  []string
	Regexp                *string
	Partition, Partitions int
}

// Histogram has a bucket for each Interval of numbers. Its result is a [*Buckets].
type Histogram struct {
	Values
	Interval, Offset float64
	Layout
	Aggs Set
}

// DateHistogram has a bucket for each interval of time in [Values.TimeZone]. Its result is a [*Buckets].
type DateHistogram struct {
	Values
	Period
	Layout
	Aggs Set
}

// Period is the length of a date histogram's buckets, given in one of two ways, and their offset.
type Period struct {
	// Calendar is "second", "minute", "hour", "day", "week", "month", "quarter" or "year", or "1d" and the like.
	Calendar string
	// Fixed is a number of "ms", "s", "m", "h" or "d", such as "90m". So is Offset, which may have a sign.
	Fixed, Offset string
}

// Layout says which of a histogram's buckets are returned, and how.
type Layout struct {
	MinDocCount int
	// Extended adds empty buckets if MinDocCount is 0. Hard leaves out the buckets beyond it.
	Extended, Hard Bounds
	// Order is by ascending key by default.
	Order []Order
	// Keyed makes the JSON of the buckets an object.
	Keyed bool
}

// Bounds holds numbers, or strings of dates and date math. Either may be nil.
type Bounds struct{ Min, Max any }

// Range has a bucket for each of its ranges, in ascending order. Its result is a [*Buckets].
type Range struct {
	Values
	Ranges []Span
	// Keyed makes the JSON of the buckets an object.
	Keyed bool
	Aggs  Set
}

// DateRange is a [Range] that reads even numbers in the date format.
type DateRange Range

// Span is the values from From to just before To. Each is nil, a number or a string, and so may be date math.
type Span struct {
	Key      string
	From, To any
}

// Filter is the bucket of the documents that match a query. Its result is a [*Bucket].
type Filter struct {
	Query query.Query
	Aggs  Set
}

// Filters has a bucket for each query of Named, in order of name, or else of List. Its result is a [*Buckets].
type Filters struct {
	Named map[string]query.Query
	List  []query.Query
	// Other, unless it is empty, names a last bucket, of the documents that match no query.
	Other string
	Aggs  Set
}

// Missing is the bucket of the documents without a value. Its result is a [*Bucket].
type Missing struct {
	Values
	Aggs Set
}

// Global is the bucket of all documents, whatever the query. It has no parent. Its result is a [*Bucket].
type Global struct{ Aggs Set }

// Nested is the bucket of the nested objects at a path. Its result is a [*Bucket].
type Nested struct {
	Path string
	Aggs Set
}

// ReverseNested, within [Nested], is the bucket of the enclosing objects at a path, or of the whole
// documents if that is empty. Its result is a [*Bucket].
type ReverseNested Nested

// Composite has a bucket for each combination of its sources' keys, a page at a time and in order.
// Its result is a [*Buckets].
type Composite struct {
	Sources []Source
	// Size is 10 by default.
	Size *int
	// After is the [Buckets.AfterKey] of the page before.
	After map[string]any
	Aggs  Set
}

// Source is one part of the keys of a [Composite]: each value itself, or its bucket in a histogram
// if there is an Interval, or in a date histogram if there is a Period.
type Source struct {
	Name string
	Values
	Interval   float64
	Period     Period
	Descending bool
	// MissingBucket gives the key nil to the documents without a value. That is the least key, unless
	// MissingOrder puts it "first" or "last".
	MissingBucket bool
	MissingOrder  string
}

// TopHits is the best documents. Its result is a [*Hits].
type TopHits struct{ hits.Options }

// The aggregations whose result is a [*Number].
type (
	// Min is the least value.
	Min struct{ Values }
	// Max is the greatest value.
	Max struct{ Values }
	// Sum is the sum of the values.
	Sum struct{ Values }
	// Avg is the mean of the values.
	Avg struct{ Values }
	// ValueCount is the number of values.
	ValueCount struct{ Values }
	// Cardinality is the number of distinct values. Above Threshold, which is 3,000 by default and
	// 40,000 at most, it may be an estimate.
	Cardinality struct {
		Values
		Threshold int
	}
)

// Stats is the count, minimum, maximum, mean and sum of the values. Its result is a [*Statistics].
type Stats struct{ Values }

// ExtendedStats is [Stats] and the spread of the values. Its result is a [*Statistics].
type ExtendedStats struct {
	Values
	// Sigma is how many standard deviations the reported bounds lie from the mean. It is 2 by default.
	Sigma *float64
}

// Percentiles is the values below which given shares of all values lie. Its result is a [*Quantiles].
type Percentiles struct {
	Values
	// Percents is 1, 5, 25, 50, 75, 95 and 99 by default.
	Percents []float64
	// Compression divides the error by its ratio to 100, which is the default and the least.
	Compression float64
	// Listed makes the JSON of the values an array. It is "keyed": false.
	Listed bool
}
