package searchtest

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"time"
)

// Lookalikes has the words of [Types], which share prefixes, and of which some are stop words.
var Lookalikes = strings.Fields("a an and the of x qu quick quiet quilt brown brook fox foxes box Über über 😀 𐐀𐐁𐐂 incomprehensibilities")

const typesBody = `{"settings":{"analysis":{
	"filter":{"both":{"type":"asciifolding","preserve_original":true}},
	"analyzer":{"stacked":{"tokenizer":"standard","filter":["lowercase","both","stop"],"position_increment_gap":3}}}},
"mappings":{"properties":{
	"n":{"type":"integer"},"tag":{"type":"keyword","store":true},"place":{"type":"geo_point"},"big":{"type":"unsigned_long"},
	"ints":{"type":"integer_range","store":true},"longs":{"type":"long_range"},"floats":{"type":"float_range","store":true},
	"doubles":{"type":"double_range","store":true},"dates":{"type":"date_range","store":true},"ips":{"type":"ip_range","store":true},
	"blocks":{"type":"ip_range","doc_values":false},"unindexed":{"type":"long_range","index":false},
	"days":{"type":"date_range","format":"yyyy/MM/dd"},
	"kind":{"type":"constant_keyword","value":"Book"},
	"body":{"type":"text","index_prefixes":{},"index_phrases":true,"copy_to":"lean","fields":{
		"length":{"type":"token_count","analyzer":"stop","store":true},
		"words":{"type":"token_count","analyzer":"stacked","enable_position_increments":false,"null_value":7}}},
	"notes":{"type":"text","analyzer":"stacked","index_prefixes":{"min_chars":3,"max_chars":4},"index_phrases":true},
	"brief":{"type":"text","index_options":"freqs","norms":false,"index_prefixes":{"min_chars":1}},
	"lean":{"type":"match_only_text"},"log":{"type":"match_only_text","analyzer":"stacked","store":true},
	"title":{"type":"search_as_you_type"},"name":{"type":"search_as_you_type","analyzer":"stacked","max_shingle_size":4,"store":true},
	"to":{"properties":{"n":{"type":"alias","path":"n"},"tag":{"type":"alias","path":"tag"},"body":{"type":"alias","path":"body"},
		"place":{"type":"alias","path":"place"},"ints":{"type":"alias","path":"ints"},"kind":{"type":"alias","path":"kind"}}},
	"parts":{"type":"nested","properties":{"span":{"type":"integer_range"},"extent":{"type":"alias","path":"parts.span"}}}}}}`

// Types returns a corpus with ranges, aliases, and the kinds of text and keyword that [Synthetic] lacks.
func Types(docs int) Corpus {
	r := typeValues{rand.New(rand.NewPCG(8, 0))}
	small := func() int { return r.IntN(120) - 20 }
	day := func(layout string) func(int) any {
		return func(i int) any { return `"` + time.Date(2020, 1, i, i%24, 0, 0, 0, time.UTC).Format(layout) + `"` }
	}
	ints := r.ranges(small, func(i int) any { return i })
	address := func(i int) any {
		return `"` + netip.AddrFrom4([4]byte{10, 0, byte((i + 20) / 16), byte((i + 20) % 16)}).String() + `"`
	}
	fields := []struct {
		name  string
		most  int
		value func() string
	}{
		{"n", 1, func() string { return fmt.Sprint(small()) }},
		{"big", 1, func() string { return fmt.Sprint(r.Uint64()) }},
		{"tag", 1, func() string { return r.text(1) }},
		{"place", 1, func() string { return fmt.Sprintf(`"%d,%d"`, r.IntN(80), r.IntN(80)) }},
		{"kind", 1, func() string { return `"Book"` }},
		{"ints", 3, ints}, {"unindexed", 2, ints},
		{"longs", 3, r.ranges(func() int { return int(r.Int64()>>r.IntN(63)) / 2 * (1 - 2*r.IntN(2)) }, func(i int) any { return i })},
		{"floats", 2, r.ranges(small, func(i int) any { return float64(i) / 10 })},
		{"doubles", 2, r.ranges(small, func(i int) any { return float64(i) / 10 })},
		{"dates", 2, r.ranges(small, day(time.RFC3339))}, {"days", 1, r.ranges(small, day("2006/01/02"))},
		{"ips", 1, r.ranges(small, address)}, // The server lists several in no fixed order.
		{"blocks", 3, func() string {
			return [...]string{fmt.Sprintf(`"10.0.%d.9/%d"`, r.IntN(8), 20+r.IntN(13)), fmt.Sprintf(`"2001:db8:%x::/%d"`, r.IntN(999), 30+r.IntN(99))}[r.IntN(2)]
		}},
		{"parts", 3, func() string { return `{"span":` + ints() + `}` }},
	}
	c := Corpus{Body: []byte(typesBody)}
	for range docs {
		var members []string
		add := func(name string, most int, value func() string) {
			values := make([]string, 1+r.IntN(most))
			for i := range values {
				values[i] = value()
			}
			if list := strings.Join(values, ","); len(values) > 1 {
				members = append(members, fmt.Sprintf(`%q:[%s]`, name, list))
			} else if r.IntN(5) > 0 {
				members = append(members, fmt.Sprintf(`%q:%s`, name, list))
			}
		}
		for _, f := range fields {
			add(f.name, f.most, f.value)
		}
		for _, name := range []string{"body", "notes", "brief", "log", "title", "name"} {
			add(name, 2, func() string { return r.text(r.IntN(9)) })
		}
		c.Docs = append(c.Docs, []byte(`{"lean":`+r.text(3)+strings.Join(append([]string{""}, members...), ",")+"}"))
	}
	return c
}

type typeValues struct{ *rand.Rand }

func (r typeValues) text(words int) string {
	list := make([]string, words)
	for i := range list {
		list[i] = Lookalikes[r.IntN(len(Lookalikes))]
	}
	return `"` + strings.Join(list, " ") + `"`
}

// ranges returns a maker of ranges, of which a few are open.
func (r typeValues) ranges(start func() int, bound func(int) any) func() string {
	return func() string {
		// Each end has one spelling, since the server stores a range twice that is spelt in two ways, to no effect.
		first := start()
		last := first + 2 + r.IntN(30)
		ends := []string{
			fmt.Sprintf(`"%s":%v`, [...]string{"gte", "gt"}[first&1], bound(first-first&1)),
			fmt.Sprintf(`"%s":%v`, [...]string{"lte", "lt"}[last&1], bound(last+last&1)),
		}
		if open := r.IntN(40); open < 2 {
			ends = ends[open : open+1]
		}
		return "{" + strings.Join(ends, ",") + "}"
	}
}
