//go:build servers

package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/snapshot"
)

// Lucene chooses how to record which documents have a value anew for each block of this many.
const docBlock = 1 << 16

// shape is a field whose values lead Lucene's formats to some of their encodings.
type shape struct {
	name, mapping string
	// value returns the JSON for document n, or "" for none.
	value func(n int) string
}

func shapes(r *rand.Rand) []shape {
	// Values in a whole block of documents, in few of the next, and then in most.
	patchy := func(value func(int) string) func(int) string {
		return func(n int) string {
			if n >= docBlock && oneIn(r, 100) != (n < 2*docBlock) {
				return ""
			}
			return value(n)
		}
	}
	every := func(step int, value func(int) string) func(int) string {
		return func(n int) string {
			if !oneIn(r, step) {
				return ""
			}
			return value(n)
		}
	}
	const long, keyword, text = `"type":"long"`, `"type":"keyword"`, `"type":"text"`
	divisor, base := 2+r.Int64N(1e6), r.Int64N(1e12)-5e11
	all := []shape{
		{"constant", long, patchy(func(int) string { return fmt.Sprint(base) })},
		{"table", long, every(2, func(int) string { return fmt.Sprint(int64(1) << (5 * r.IntN(12))) })},
		{"multiples", `"type":"date"`, every(4, func(int) string { return fmt.Sprint(1e12 + divisor*r.Int64N(5000)) })},
		{"ascending", `"type":"integer"`, func(n int) string { return fmt.Sprint(n / 3) }},
		{"widths_by_block", long, every(2, func(n int) string { return fmt.Sprint(r.Int64N(1 << []int{0, 50, 4, 11, 1}[n/34_000])) })},
		{"lists", `"type":"short"`, every(8, func(int) string { return array(repeat(skewed(r, 9), func() string { return randomInteger(r, 4) })) })},
		{"halves", `"type":"half_float"`, every(20, func(int) string { return randomFloat(r, 4) })},
		{"ends", long, func(n int) string {
			return map[int]string{0: "-9223372036854775808", 2*docBlock + 1: "9223372036854775807"}[n]
		}},
		{"flag", `"type":"boolean"`, func(n int) string { return fmt.Sprint(n%1000 != 0) }},
		{"address", `"type":"ip"`, every(20, func(int) string { return randomIP(r) })},
		{"place", `"type":"geo_point"`, every(10, func(int) string { return pick(r, randomPoint(r), `"1,2"`, fmt.Sprintf(`"5,%d"`, r.IntN(99))) })},
		{"fixed_bytes", `"type":"binary","doc_values":true`, every(50, func(int) string { return randomBase64(r, 6) })},
		{"any_bytes", `"type":"binary","doc_values":true,"store":true`, every(2000, func(int) string { return randomBase64(r, skewed(r, 200_000)) })},
		{"tags", keyword, every(10, func(int) string { return array(repeat(r.IntN(4), func() string { return encode(prose(r, 1)) })) })},
		{"same_length", keyword + `,"norms":true`, patchy(func(n int) string { return encode(fmt.Sprint(n / 5000)) })},
		{"paths", keyword, every(20, func(n int) string {
			return encode(fmt.Sprintf("/%c/%s/Shared Ending/%d", 32+skewed(r, 3000), strings.Repeat("deep/", skewed(r, 60)), n))
		})},
		{"letters", keyword, every(20, func(int) string {
			return encode(strings.Join(repeat(20, func() string { return string(pick(r, 'a'+r.Int32N(26), 'a'+r.Int32N(26), '_')) }), "") + pick(r, "", "", "", "é"))
		})},
		{"words", text, func(n int) string {
			if oneIn(r, 5000) { // outliers, among frequencies and among positions
				return encode([]string{strings.Repeat("all ", skewed(r, 70_000)), prose(r, 3000), "all"})
			}
			return encode(pick(r, "all ", "all all ") + prose(r, skewed(r, 6)))
		}},
		{"far_apart", text + `,"position_increment_gap":1000000`, every(300, func(int) string { return encode(repeat(skewed(r, 40), func() string { return "far" })) })},
		{"counted", text + `,"index_options":"freqs","norms":false`, every(10, func(int) string { return encode(prose(r, skewed(r, 30))) })},
		// Each term's count of documents is at the edge of a block of postings, or of a group of blocks.
		{"edges", text, func(n int) string {
			var terms []string
			for _, count := range []int{1, 2, 127, 128, 129, 256, 4095, 4096, 4097, 4224, 8192} {
				if n%3 == 0 && n/3 < count {
					terms = append(terms, fmt.Sprint("in", count))
				}
			}
			if terms == nil {
				return ""
			}
			return encode(strings.Join(terms, " "))
		}},
	}
	for _, bits := range []int{1, 2, 4, 8, 12, 16, 20, 24, 28, 32, 40, 48, 56, 64} {
		all = append(all, shape{fmt.Sprint("bits_", bits), long, every(150, func(int) string { return fmt.Sprint(int64(r.Uint64() >> (64 - bits))) })})
	}
	return all
}

func TestEveryEncoding(t *testing.T) {
	eachSeed(t, 1, 3, func(t trial, r *rand.Rand) {
		all := shapes(r)
		var properties []string
		for _, s := range all {
			properties = append(properties, fmt.Sprintf(`%q:{%s}`, s.name, s.mapping))
		}
		docs := make([]document, 2*docBlock+4500+r.IntN(1000))
		for n := range docs {
			var members []string
			for _, s := range all {
				if value := s.value(n); value != "" {
					members = append(members, `"`+s.name+`":`+value)
				}
			}
			docs[n] = newDocument(someID(n), "{"+strings.Join(members, ",")+"}")
		}
		t.check(docs, snapshot.Options{Config: fmt.Appendf(nil, `{"mappings":{"properties":{%s}}}`, strings.Join(properties, ","))})
	})
}
