//go:build servers

package searches

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/query/search"
)

// This file says how far the aggregations that are approximate, on either side, may differ.

func init() {
	tolerances = append(tolerances, func(d difference) bool {
		at, found := findAggregation(d)
		if !found {
			return false
		}
		switch {
		case at.rest[0] == "meta": // the server adds an empty one to an aggregation whose queries it rewrites
			return d.Got == absent && fmt.Sprint(d.Want) == "map[]"
		case at.rest[0] == "sum_other_doc_count": // one of the server's ways to pick terms forgets the rare ones
			return dig(at.definition, "terms", "shard_min_doc_count") == 2 && asFloat(d.Got) > asFloat(d.Want)
		case at.definition["cardinality"] != nil:
			return closeCardinalities(asFloat(d.Got), asFloat(d.Want))
		case at.definition["percentiles"] != nil:
			return at.closePercentile(d)
		case strings.HasSuffix(at.rest[0], "_as_string"): // follows its number, which has passed
			number := slices.Concat(at.result, []string{strings.TrimSuffix(at.rest[0], "_as_string")}, at.rest[1:])
			got, want := dig(d.GotResponse, number...), dig(d.WantResponse, number...)
			return got != nil && want != nil && asFloat(got) != asFloat(want)
		case at.definition["extended_stats"] != nil:
			return at.closeSpread(d)
		}
		return false
	})
}

// aggregationPlace is the aggregation in whose result a difference lies.
type aggregationPlace struct {
	definition   obj
	result, rest []string // the path to the result, and within it
}

func findAggregation(d difference) (at aggregationPlace, found bool) {
	if d.Path[0] != "aggregations" {
		return at, false
	}
	for definition, i := d.Request, 1; i < len(d.Path); i++ {
		if d.Path[i] == "buckets" {
			i++
			continue
		}
		next, ok := dig(definition, "aggs", d.Path[i]).(obj)
		if !ok {
			next, ok = dig(definition, "aggregations", d.Path[i]).(obj)
		}
		if !ok {
			return aggregationPlace{definition, d.Path[:i:i], d.Path[i:]}, true
		}
		definition = next
	}
	return at, false
}

// closeCardinalities allows a collision of the server's short hashes, and four standard errors of two estimates.
func closeCardinalities(got, want float64) bool {
	return want > 300 && math.Abs(got-want) <= 1 || want > 3000 && math.Abs(got-want) <= 0.046*want
}

// closeSpread allows for a variance being the small difference of two rounded sums.
func (at aggregationPlace) closeSpread(d difference) bool {
	result := dig(d.WantResponse, at.result...)
	allowed := 1e-14 * asFloat(dig(result, "sum_of_squares")) / asFloat(dig(result, "count"))
	switch {
	case strings.HasPrefix(at.rest[0], "std_"):
		allowed = 3 * math.Sqrt(allowed)
	case !strings.HasPrefix(at.rest[0], "variance"):
		return false
	}
	_, gotNumber := d.Got.(json.Number)
	_, wantNumber := d.Want.(json.Number)
	return gotNumber && wantNumber && math.Abs(asFloat(d.Got)-asFloat(d.Want)) <= allowed
}

// closePercentile accepts a value of the server's t-digest that is within one of its centroids of ours,
// unless there are so few values that it merges none. A centroid holds up to a tenth of the values.
// Among thousands the server's error can be larger still, so that ours may instead prove right by counting.
func (at aggregationPlace) closePercentile(d difference) bool {
	const fewValues, manyValues, statedError = 30, 2000, 0.2
	if len(at.rest) < 2 || d.Got == absent || d.Want == absent || d.Got == nil || d.Want == nil {
		return false
	}
	last := at.rest[len(at.rest)-1]
	if name, isText := strings.CutSuffix(last, "_as_string"); isText {
		number := append(slices.Clone(d.Path[:len(d.Path)-1]), name)
		return asFloat(dig(d.GotResponse, number...)) != asFloat(dig(d.WantResponse, number...))
	}
	percent, err := strconv.ParseFloat(last, 64)
	if err != nil {
		percent = asFloat(dig(d.WantResponse, slices.Concat(at.result, at.rest[:2], []string{"key"})...))
	}
	original := at.definition["percentiles"].(obj)
	instead := func(kind string, parameters obj) any {
		for _, key := range []string{"field", "script", "missing", "format"} {
			if value, found := original[key]; found {
				parameters[key] = value
			}
		}
		delete(at.definition, "percentiles")
		at.definition[kind] = parameters
		response := d.Corpus.askOursQuietly(d.Request)
		delete(at.definition, kind)
		at.definition["percentiles"] = original
		return dig(response, at.result...)
	}
	count := asFloat(dig(instead("stats", obj{}), "count"))
	margin := 1 + percent*(100-percent)/250 + 100/count
	around := instead("percentiles", obj{"keyed": false, "percents": []float64{max(percent-margin, 0), min(percent+margin, 100)}})
	least, most := asFloat(dig(around, "values", "0", "value")), asFloat(dig(around, "values", "1", "value"))
	slack := sumError * max(math.Abs(least), math.Abs(most))
	if count > fewValues && least-slack <= asFloat(d.Want) && asFloat(d.Want) <= most+slack {
		return true
	}
	ours := asFloat(d.Got)
	ranges := instead("range", obj{"ranges": []obj{{"to": ours}, {"to": math.Nextafter(ours, math.Inf(1))}}})
	rank := func(bucket string) float64 { return 100 * asFloat(dig(ranges, "buckets", bucket, "doc_count")) / count }
	return count > manyValues && rank("0")-statedError <= percent && percent <= rank("1")+statedError
}

// askOursQuietly returns our response to a body, or nil if there is an error.
func (c *corpus) askOursQuietly(body obj) (response obj) {
	text, _ := json.Marshal(body)
	request, err := search.Parse(text)
	if err != nil {
		return nil
	}
	reply, err := c.Searcher.Search(context.Background(), request)
	if err != nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(reply.AppendJSON(nil)))
	decoder.UseNumber()
	_ = decoder.Decode(&response)
	return response
}
