package aggs

import (
	"encoding/json"

	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Results is the result of each aggregation of a [Set]. As JSON, it is a response's "aggregations".
type Results map[string]Result

// Result is a [*Buckets], [*Bucket], [*Number], [*Statistics], [*Quantiles] or [*Hits].
type Result interface {
	annotation() *Annotation
	write(*writer)
}

// Annotation is what every [Result] has.
type Annotation struct {
	// Meta is the Data of a [Meta], or nil.
	Meta json.RawMessage
}

func (a *Annotation) annotation() *Annotation { return a }

// Buckets is the result of an aggregation with any number of buckets.
type Buckets struct {
	Annotation
	List []Bucket
	// Others is the sum of the counts of the terms that are not listed. None of those has a count above
	// CountError, unless that is -1.
	Others, CountError int64
	// AfterKey is the last key of a composite, or nil.
	AfterKey map[string]any

	style style
}

// style says how buckets look as JSON.
type style struct {
	keyed             bool // they are the members of an object
	named             bool // and do not repeat their keys inside
	terms, showErrors bool
	keys              kind // of terms
	sources           []Source
	edges             *fieldformat.Format
}

// Bucket is some documents, and the results of the sub-aggregations for them.
type Bucket struct {
	Annotation
	// Key is a string, an int64, a uint64 or a float64. Dates are milliseconds since 1970, and booleans 0
	// and 1. A composite's is a map[string]any, which holds formatted values and nil too.
	// A single bucket and those of listed filters have none.
	Key any
	// KeyText is a number's Key in its format, if there is one.
	KeyText string
	// From and To are the ends of a range, or nil where it is open.
	From, To *Edge
	Count    int64
	// CountError is the most that a term's Count may fall short, or -1 if that is unknown.
	CountError int64
	Aggs       Results
}

// Edge is one end of a range. Text is its Value in its format, if there is one.
type Edge struct {
	Value float64
	Text  string
}

// Number is the result of a metric with one number.
type Number struct {
	Annotation
	Value float64
	// Null says that there were no values. Value is then NaN.
	Null bool
	// Text is the Value in its format, if there is one.
	Text string

	isCount bool
}

// Statistics is the result of [Stats] and [ExtendedStats]. If Count is 0, only Sum means anything.
type Statistics struct {
	Annotation
	Count              int64
	Min, Max, Avg, Sum float64
	// Extended is nil for [Stats].
	Extended *Extended

	format *fieldformat.Format
}

// Extended is the spread of values that are taken for a whole population, or for a sample of one.
type Extended struct {
	SumOfSquares       float64
	Population, Sample Spread
}

// Spread says how far values lie from their mean. Lower and Upper are [ExtendedStats.Sigma] deviations from it.
type Spread struct{ Variance, Deviation, Lower, Upper float64 }

// Quantiles is the result of [Percentiles].
type Quantiles struct {
	Annotation
	// Percents ascend. Values has one for each, which is NaN if there were none.
	Percents, Values []float64

	format *fieldformat.Format
	listed bool
}

// Hits is the result of [TopHits].
type Hits struct {
	Annotation
	hits.Page
}
