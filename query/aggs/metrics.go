package aggs

import (
	"cmp"
	"math"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fieldformat"
)

const wantsStats = wantsCount | wantsMin | wantsMax | wantsSum

func (a Min) lower(l *lowering) opener        { return a.lowerSummary(l, numbers, wantsMin) }
func (a Max) lower(l *lowering) opener        { return a.lowerSummary(l, numbers, wantsMax) }
func (a Sum) lower(l *lowering) opener        { return a.lowerSummary(l, numbers, wantsCount|wantsSum) }
func (a Avg) lower(l *lowering) opener        { return a.lowerSummary(l, numbers, wantsCount|wantsSum) }
func (a ValueCount) lower(l *lowering) opener { return a.lowerSummary(l, anyValues, wantsCount) }
func (a Stats) lower(l *lowering) opener      { return a.lowerSummary(l, numbers, wantsStats) }

func (a ExtendedStats) lower(l *lowering) opener {
	refuseNegative(l, "sigma", a.sigma())
	return a.lowerSummary(l, numbers, wantsStats|wantsSquares)
}

func (a ExtendedStats) sigma() float64 { return *cmp.Or(a.Sigma, new(2.0)) }

// joinSummaries returns the summary of owners. Without values, its extremes are infinite.
func joinSummaries(parts []*Part, owners []ref) summary {
	if len(owners) == 1 {
		if s := parts[owners[0].shard].Summaries[owners[0].bucket]; s.Count > 0 {
			return s
		}
	}
	joined := summary{Min: math.Inf(1), Max: math.Inf(-1)}
	var sum, squares total
	for _, o := range owners {
		if s := &parts[o.shard].Summaries[o.bucket]; s.Count > 0 {
			joined.Count, joined.Min, joined.Max = joined.Count+s.Count, min(joined.Min, s.Min), max(joined.Max, s.Max)
			sum, squares = sum.plus(s.Sum), squares.plus(s.Squares)
		}
	}
	joined.Sum, joined.Squares = sum.value(), squares.value()
	return joined
}

func (s summary) avg() float64 { return s.Sum / float64(s.Count) }

// variance divides by the count less lost, which is 1 for a sample.
func (s summary) variance(lost int64) float64 {
	return max((s.Squares-s.Sum*s.Sum/float64(s.Count))/float64(s.Count-lost), 0)
}

// bound returns what lies sigma standard deviations above the mean.
func (s summary) bound(lost int64, sigma float64) float64 {
	return s.avg() + float64(math.Sqrt(s.variance(lost))*sigma)
}

// statistic is one of the numbers of [Stats] or [ExtendedStats].
type statistic func(s summary, sigma float64) float64

var plainStatistics = map[string]statistic{
	"count": func(s summary, _ float64) float64 { return float64(s.Count) },
	"min":   func(s summary, _ float64) float64 { return s.Min },
	"max":   func(s summary, _ float64) float64 { return s.Max },
	"sum":   func(s summary, _ float64) float64 { return s.Sum },
	"avg":   func(s summary, _ float64) float64 { return s.avg() },
}

func extendedStatistic(name string) statistic {
	name, sampling := strings.CutSuffix(name, "_sampling")
	lost := int64(bit(sampling))
	switch strings.TrimSuffix(name, "_population") {
	case "sum_of_squares":
		return func(s summary, _ float64) float64 { return s.Squares }
	case "variance":
		return func(s summary, _ float64) float64 { return s.variance(lost) }
	case "std_deviation":
		return func(s summary, _ float64) float64 { return math.Sqrt(s.variance(lost)) }
	case "std_upper":
		return func(s summary, sigma float64) float64 { return s.bound(lost, sigma) }
	case "std_lower":
		return func(s summary, sigma float64) float64 { return s.bound(lost, -sigma) }
	}
	return plainStatistics[name]
}

func (f statistic) of(parts []*Part, sigma float64) func([]ref) float64 {
	if f == nil {
		return nil
	}
	return func(owners []ref) float64 { return f(joinSummaries(parts, owners), sigma) }
}

// isOnlyNumber reports whether a path's last name suits a result of one number.
func isOnlyNumber(name string) bool { return name == "" || name == "value" }

func onlyStatistic(which string, parts []*Part, name string) func([]ref) float64 {
	if !isOnlyNumber(name) {
		return nil
	}
	return plainStatistics[which].of(parts, 0)
}

func (Min) metric(p []*Part, name string) func([]ref) float64 { return onlyStatistic("min", p, name) }
func (Max) metric(p []*Part, name string) func([]ref) float64 { return onlyStatistic("max", p, name) }
func (Sum) metric(p []*Part, name string) func([]ref) float64 { return onlyStatistic("sum", p, name) }
func (Avg) metric(p []*Part, name string) func([]ref) float64 { return onlyStatistic("avg", p, name) }
func (ValueCount) metric(p []*Part, name string) func([]ref) float64 {
	return onlyStatistic("count", p, name)
}

func (Stats) metric(p []*Part, name string) func([]ref) float64 {
	return plainStatistics[name].of(p, 0)
}

func (a ExtendedStats) metric(p []*Part, name string) func([]ref) float64 {
	return extendedStatistic(name).of(p, a.sigma())
}

func (Min) reducer(_ *reduction, parts []*Part) reducer { return numberReducer("min", parts) }
func (Max) reducer(_ *reduction, parts []*Part) reducer { return numberReducer("max", parts) }
func (Sum) reducer(_ *reduction, parts []*Part) reducer { return numberReducer("sum", parts) }
func (Avg) reducer(_ *reduction, parts []*Part) reducer { return numberReducer("avg", parts) }

func numberReducer(which string, parts []*Part) reducer {
	format, statistic := formatOf(parts), plainStatistics[which]
	return func(owners []ref) Result {
		s := joinSummaries(parts, owners)
		if s.Count == 0 && which != "sum" {
			return &Number{Value: math.NaN(), Null: true}
		}
		n := &Number{Value: statistic(s, 0)}
		if format.Kind != fieldformat.Raw {
			n.Text = numberText(n.Value, format)
		}
		return n
	}
}

func (a ValueCount) reducer(_ *reduction, parts []*Part) reducer {
	return countReducer(a.metric(parts, ""))
}

func countReducer(count func([]ref) float64) reducer {
	return func(owners []ref) Result { return &Number{Value: count(owners), isCount: true} }
}

func (Stats) reducer(_ *reduction, parts []*Part) reducer {
	format := formatOf(parts)
	return func(owners []ref) Result { return joinSummaries(parts, owners).statistics(format) }
}

func (s summary) statistics(format *fieldformat.Format) *Statistics {
	return &Statistics{Count: s.Count, Min: s.Min, Max: s.Max, Avg: s.avg(), Sum: s.Sum, format: format}
}

func (a ExtendedStats) reducer(_ *reduction, parts []*Part) reducer {
	format, sigma := formatOf(parts), a.sigma()
	return func(owners []ref) Result {
		s := joinSummaries(parts, owners)
		spread := func(lost int64) Spread {
			return Spread{s.variance(lost), math.Sqrt(s.variance(lost)), s.bound(lost, -sigma), s.bound(lost, sigma)}
		}
		result := s.statistics(format)
		result.Extended = &Extended{s.Squares, spread(0), spread(1)}
		return result
	}
}
