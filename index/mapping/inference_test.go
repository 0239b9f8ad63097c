package mapping_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
)

func docsOf(values string) (docs []string) {
	for v := range strings.FieldsSeq(values) {
		docs = append(docs, `{"f":`+v+`}`)
	}
	return docs
}

func TestInferredTypes(t *testing.T) {
	const text = `{"fields":{"keyword":{"ignore_above":256,"type":"keyword"}},"type":"text"}`
	typed := func(name string) string { return `{"type":"` + name + `"}` }
	for _, c := range []struct{ rules, values, want, rejected string }{
		{values: `1 null [] 9223372036854775807`, want: typed("long")},
		{values: `1.5 0.1 42.57952 1e30 -0.0`, want: typed("float")},
		{values: `1.5 123.456789`, want: typed("double")},
		{values: `1.5 1e-50`, want: typed("double")},
		{values: `1.5 1e39`, want: typed("double")},
		{values: `1 1.5`, want: typed("double")},
		{values: `[1.5,9007199254740992]`, want: typed("double")},
		{values: `true false`, want: typed("boolean")},
		{values: `"2015-01-01" "2015-01-01T10:00:00Z"`, want: typed("date")},
		{values: `"2015-01-01" "soon"`, want: text},
		{values: `"2015-01-01" "2015/01/01"`, want: text},
		{values: `"2015-01-01" 5`, want: text},
		{values: `1 "1"`, want: text},
		{values: `1 true`, want: text},
		{values: `1 18446744073709551615`, want: text},
		{values: `9007199254740993 1.5 "x"`, want: text},
		{values: `1 1e999`, want: typed("long"), rejected: `2 out of range`},
		{values: `1 [2,{"a":3}]`, want: typed("long"), rejected: `2 no type holds both`},
		{values: `null 1 {"a":1} 2.5`, want: typed("double"), rejected: `3 single value at in:2`},
		{values: `{"a":1} 1`, want: `{"properties":{"a":{"type":"long"}},"type":"object"}`, rejected: `2 object at in:1`},
		{values: `1 9007199254740993 1.5`, want: typed("long"), rejected: `3 integer at in:2`},
		{values: `1 1.5 9007199254740993`, want: typed("double"), rejected: `3 fraction at in:2`},
		{`"numeric_detection":true`, `"1" "1.5"`, typed("double"), ""},
		{`"date_detection":false`, `"2015-01-01"`, text, ""},
		{`"dynamic_date_formats":["MM/dd/yyyy","dd/MM/yyyy"]`, `"01/02/2015" "13/02/2015"`, `{"format":"dd/MM/yyyy","print_format":"dd/MM/yyyy","type":"date"}`, ""},
		{`"dynamic_templates":[{"t":{"match_mapping_type":"string","mapping":{"type":"keyword"}}}]`, `1 true`, typed("keyword"), ""},
		{`"dynamic_templates":[{"t":{"match":"f","mapping":{"type":"{dynamic_type}"}}}]`, `1 1.5`, typed("double"), ""},
		{`"dynamic_templates":[{"t":{"match":"f","mapping":{"type":"keyword"}}}]`, `9007199254740993 1.5`, typed("keyword"), ""},
		{`"dynamic_templates":[{"t":{"match":"f","mapping":{"type":"geo_point"}}}]`, `"1,2" [1,2] {"lat":1,"lon":2}`, typed("geo_point"), ""},
		{`"dynamic_templates":[{"t":{"match":"f","mapping":{"type":"byte"}}}]`, `1 300`, typed("byte"), "2 out of range"},
	} {
		b := build(t, mustMapping(t, "{"+c.rules+"}"), docsOf(c.values))
		if got := toJSON(t, b.mapping); !strings.HasSuffix(got, `"properties":{"f":`+c.want+`}}`) {
			t.Errorf("%s: got %s, want %s", c.values, got, c.want)
		}
		line, cause, _ := strings.Cut(c.rejected, " ")
		for i, err := range b.errs {
			if (err != nil) != (fmt.Sprint(i+1) == line) || err != nil && !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: line %d: got %v, want %s", c.values, i+1, err, c.rejected)
			}
		}
	}
}

func TestClashOutranksIgnoreMalformed(t *testing.T) {
	m := mustConfig(t, `{"settings":{"mapping.ignore_malformed":true}}`, mapping.OpenSearch).Mapping
	if b := build(t, m, docsOf(`1 {"a":1}`)); b.errs[1] == nil {
		t.Error("the object was dropped silently")
	}
}

func TestSettlingKeepsFieldIDs(t *testing.T) {
	base := mustMapping(t, `{"properties":{"m":{"type":"text"},"o.z":{"type":"long"}}}`)
	settled := build(t, base, []string{`{"a":1,"o":{"a":true}}`}).mapping
	for i, f := range base.Schema() {
		if settled.Schema()[i] != f {
			t.Errorf("%s has changed", f.Name)
		}
	}
	if base.Kind("a") != mapping.Unmapped || settled.Kind("a") != mapping.Number || settled.Kind("o.a") != mapping.Boolean {
		t.Errorf("the base is %s, and the result %s", toJSON(t, base), toJSON(t, settled))
	}
}

// infer observes the documents in the given order, each with the Inference that split names.
func infer(m *mapping.Mapping, docs []string, order []int, split func(i int) int) string {
	p, parts := m.NewParser(), []*mapping.Inference{m.NewInference(), m.NewInference(), m.NewInference()}
	var doc segment.Document
	observed := map[int]bool{}
	for _, i := range order {
		if _, err := parse(p, i, docs[i], &doc); err == nil {
			parts[split(i)].Observe(p, placeOf(i))
			observed[i] = true
		}
	}
	parts[2].Join(parts[0])
	if sent, _ := parts[1].MarshalJSON(); parts[2].JoinJSON(sent) != nil {
		return "cannot join " + string(sent)
	}
	settled, err := parts[2].Mapping()
	if err != nil {
		return err.Error()
	}
	text, _ := settled.MarshalJSON()
	p = settled.NewParser()
	for i, source := range docs {
		complete, err := parse(p, i, source, &doc)
		if text = fmt.Appendln(text, err); !complete && err == nil && observed[i] {
			text = append(text, "incomplete"...)
		}
	}
	return string(text)
}

func upTo(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

// dynamicMappings differ in their rules for new fields.
func dynamicMappings(t *testing.T) []*mapping.Mapping {
	return []*mapping.Mapping{
		mustMapping(t, `{}`),
		mustMapping(t, `{"numeric_detection":true,"dynamic_templates":[
			{"s":{"match_mapping_type":"string","unmatch":"c","mapping":{"type":"keyword","copy_to":"c.{name}"}}},
			{"n":{"match":"b","match_mapping_type":"object","mapping":{"type":"nested"}}}]}`),
		mustMapping(t, `{"dynamic":"strict_allow_templates","dynamic_templates":[
			{"l":{"match_mapping_type":"long","mapping":{}}},{"b":{"match_mapping_type":"boolean","mapping":{}}},
			{"d":{"match_mapping_type":"date","mapping":{}}},{"o":{"match_mapping_type":"object","mapping":{}}}]}`),
	}
}

// unmappedDocuments have few keys, whose values often clash.
func unmappedDocuments(keys ...string) *rapid.Generator[string] {
	key := rapid.SampledFrom(keys)
	scalar := rapid.SampledFrom(strings.Fields(`null 1 1.5 0.123456789 9007199254740993 true "x" "7" "2015-01-01" "2015/01/01" [] {}`))
	return rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{`{%[1]q:%[3]s}`, `{%[1]q:%[3]s,%[2]q:%[4]s}`, `{%[1]q:{%[2]q:%[3]s}}`, `{%[1]q:[%[3]s,%[4]s]}`})
		return fmt.Sprintf(form.Draw(t, "form"), key.Draw(t, "k"), key.Draw(t, "l"), scalar.Draw(t, "v"), scalar.Draw(t, "w"))
	})
}

func TestInferenceIgnoresOrderAndSplit(t *testing.T) {
	bases, document := dynamicMappings(t), unmappedDocuments("a", "b", "c", "a.b", "c.a")
	rapid.Check(t, func(t *rapid.T) {
		base, docs := bases[rapid.IntRange(0, len(bases)-1).Draw(t, "base")], rapid.SliceOfN(document, 1, 8).Draw(t, "docs")
		want := infer(base, docs, upTo(len(docs)), func(int) int { return 0 })
		got := infer(base, docs, rapid.Permutation(upTo(len(docs))).Draw(t, "order"), func(int) int { return rapid.IntRange(0, 2).Draw(t, "part") })
		if got != want || strings.Contains(got, "incomplete") {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestFieldLimitNamesFieldAndPlace(t *testing.T) {
	m := mustConfig(t, `{"settings":{"mapping.total_fields.limit":5}}`, mapping.OpenSearch).Mapping
	for _, n := range []int{3, 5000} {
		docs, backwards := make([]string, n), make([]int, n)
		for i := range docs {
			docs[i], backwards[i] = fmt.Sprintf(`{"k%d":"and its keyword"}`, i), n-1-i
		}
		if got := infer(m, docs, backwards, func(i int) int { return i % 2 }); !strings.HasPrefix(got, `in:3: field "k2": there are more than 5 fields`) {
			t.Errorf("%d keys: %.200s", n, got)
		}
	}
	expect(t, m, `{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1}`, `!field "f": there are more than 5 fields`)
}

func TestEndlessValuesAreRefused(t *testing.T) {
	values := func(n int) []byte { return []byte(`{"_meta":[` + strings.Repeat("1,", n) + `1]}`) }
	if err := mustMapping(t, `{}`).NewParser().Scan(values(1 << 23)); !strings.Contains(fmt.Sprint(err), "more than 8388608 values") {
		t.Errorf("a document: got %v", err)
	}
	if _, err := mapping.ParseConfig(values(1<<21), mapping.Options{}); !strings.Contains(fmt.Sprint(err), "more than 2097152 values") {
		t.Errorf("a config: got %v", err)
	}
}

func TestEndlessKeysTakeBoundedMemory(t *testing.T) {
	m := mustMapping(t, `{}`)
	p, inference := m.NewParser(), m.NewInference()
	var doc segment.Document
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	for i := range 40000 {
		if _, err := parse(p, i, fmt.Sprintf(`{"k%d":1}`, i), &doc); err != nil {
			t.Fatal(err)
		}
		inference.Observe(p, placeOf(i))
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	if grown := int64(after.HeapAlloc - before.HeapAlloc); grown > 8<<20 || !inference.Overflowed() {
		t.Errorf("the heap grew by %d bytes, and Overflowed is %v", grown, inference.Overflowed())
	}
	runtime.KeepAlive(p)
}
