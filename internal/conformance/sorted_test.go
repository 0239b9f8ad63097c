//go:build servers

package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot"
)

// sortFields has each type that an index can be sorted by, with few values so that later keys count too.
var sortFields = []struct{ kind, values string }{
	{"boolean", `true;false`}, {"date", `"2020-01-01";-5`}, {"keyword", `"";"é"`}, {"integer", `-2147483648;2147483647`}, {"float", `-0.0;0;-1.5`},
	{"ip", `"::1";"10.0.0.1"`}, {"double", `-1e300;2.5`}, {"byte", `-1;1`}, {"long", `-9223372036854775808;9223372036854775807;0`}, {"date_nanos", `1;2`},
}

// unusualIndex returns an index with a sort, offsets, similarities and a filtered source. The variant turns the sort.
func (t trial) unusualIndex(variant, size int, source string) (config []byte, docs []document) {
	r, sort := newRand(variant), map[string][]string{}
	language, stacking := "english", `{"type":"asciifolding","preserve_original":true}`
	if !t.hasModule("analysis-common") {
		language, stacking = "standard", `{"type":"stop"}`
	}
	fields := object{
		"marked":  object{"type": "text", "index_options": "offsets", "analyzer": language},
		"stacked": object{"type": "text", "index_options": "offsets", "analyzer": "stacking", "similarity": "counting"},
		"either":  object{"type": "text", "similarity": "boolean"}, "usual": object{"type": "text", "similarity": "BM25"},
		"other": object{"type": "text", "similarity": "other"}, "box": object{"enabled": false}, "last": object{"type": "long"},
		"text": object{"type": "text", "copy_to": []string{"either", "usual", "other"}},
	}
	if t.target().Layout().ParentField != "" {
		fields["parts"] = object{"type": "nested", "properties": object{"n": object{"type": "long"}}}
	}
	for i := range sortFields {
		kind := sortFields[(i+variant)%len(sortFields)].kind
		if fields[kind] = (object{"type": kind}); kind != "date_nanos" || t.server.Product == "opensearch" {
			sort["field"], sort["order"] = append(sort["field"], kind), append(sort["order"], []string{"asc", "DESC"}[r.IntN(2)])
			sort["mode"], sort["missing"] = append(sort["mode"], []string{"min", "max"}[r.IntN(2)]), append(sort["missing"], []string{"_first", "_last"}[r.IntN(2)])
		}
	}
	sort["field"], sort["order"] = append(sort["field"], "last"), append(sort["order"], "desc")
	if sort["mode"], sort["missing"] = append(sort["mode"], "min"), append(sort["missing"], "_last"); variant%2 == 0 {
		delete(sort, "mode")
		delete(sort, "missing")
	}
	for n := range size {
		text := fmt.Sprintf("%q", strings.Repeat("every ", 1+n%3)+prose(r, r.IntN(12))+" café 😀 word")
		members := fmt.Sprintf(`"last":%d,"text":%s,"marked":[%[2]s,"",%[2]s],"stacked":%[2]s,"parts":[{"n":1},{"n":%[1]d}],`+
			`"box":{"z":1.50,"secret":1,"a":[{"secret":2},{"y":1e2,"secret":3},[],"\u0001"],"whole":{"z":1,"a":2}}`, n, text)
		for _, f := range sortFields {
			values := strings.Split(f.values, ";")
			members += fmt.Sprintf(`,%q:[%s]`, f.kind, strings.Join(repeat(r.IntN(3), func() string { return values[r.IntN(len(values))] }), ","))
		}
		docs = append(docs, newDocument(fmt.Sprint(n), "{"+members+"}"))
	}
	return fmt.Appendf(nil, `{"settings":{"number_of_replicas":0,"sort":%s,
		"analysis":{"analyzer":{"stacking":{"tokenizer":"standard","filter":"both"}},"filter":{"both":%s}},
		"similarity":{"default":{"type":"BM25","k1":2,"b":0.3},"counting":{"type":"BM25","discount_overlaps":false},
			"other":{"type":"DFR","basic_model":"g","after_effect":"l","normalization":"h2","normalization.h2.c":3}}},
		"mappings":{"_source":{%s},"properties":%s}}`, encode(sort), stacking, source, encode(fields)), docs
}

const someExcludes = `"excludes":["box.secret","box.a.sec*","stacked"]`

// inOrder returns the ids of an index's documents in the order of its segments.
func (t trial) inOrder(index string) (ids []string) {
	var reply struct {
		Hits struct {
			Hits []struct {
				ID string `json:"_id"`
			}
		}
	}
	t.do("GET", "/"+index+"/_search?sort=_doc&size=10000&_source=false", nil, &reply)
	for _, hit := range reply.Hits.Hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

func TestSortOffsetsSimilaritiesAndSourceFilters(t *testing.T) {
	run(t, func(t trial) {
		sources, size := []string{someExcludes}, 300
		if oracle.Full() { // which is enough for skips over groups of blocks
			sources, size = append(sources, "", `"includes":["t*","box.a.y","box.whole","last"]`, `"includes":["box"],"excludes":["*.z"]`), 9000
		}
		for variant, source := range sources {
			config, docs := t.unusualIndex(1+variant, size, source)
			p := t.pair(t.build(docs, snapshot.Options{Config: config, Memory: snapshot.MinMemory}), 0, docs)
			if !slices.Equal(t.inOrder(p.ours), t.inOrder(p.theirs)) {
				t.Errorf("the documents are in another order: %s", config)
			}
			p.compare()
		}
	})
}

func TestSortedExport(t *testing.T) {
	if !oracle.Full() {
		t.Skip("TEST_FULL is not set")
	}
	run(t, func(t trial) {
		config, docs := t.unusualIndex(3, 200, "")
		for _, options := range []string{`"offsets"`, `"positions"`} { // indexed again, and converted
			t.checkExport(docs, func(path string) (*shardsmith.Index, error) {
				return shardsmith.Open(path, &shardsmith.Options{Config: strings.ReplaceAll(string(config), `"offsets"`, options), Shards: exportedShards})
			})
		}
	})
}

// TestALiveSortedIndexAnswersAsTheServers compares order, sources, scores and highlights.
func TestALiveSortedIndexAnswersAsTheServers(t *testing.T) {
	run(t, func(t trial) {
		if t.server.Product != "opensearch" || t.target().LuceneMajor() < 10 {
			t.Skip("scores are those of OpenSearch 3")
		}
		config, docs := t.unusualIndex(4, 200, someExcludes)
		theirs := t.create(config)
		ours, err := shardsmith.InMemory(&shardsmith.Options{Config: string(config)})
		expect.Success(t, err)
		defer func() { expect.Success(t, ours.Close()) }()
		for part := range slices.Chunk(docs, 70) {
			var batch shardsmith.Batch
			for _, d := range part {
				batch.Put(d.id, d.source)
			}
			_, err := ours.Bulk(t.Context(), &batch, shardsmith.Refresh())
			expect.Success(t, err)
		}
		t.load(theirs, docs)
		t.merge(theirs)
		expect.Success(t, ours.ForceMerge(t.Context(), 1))

		bodies := []string{`{"sort":"_doc","size":200}`, `{"query":{"term":{"boolean":true}}}`}
		for _, field := range []string{"text", "either", "usual", "stacked", "marked"} {
			for _, query := range []string{
				`"match":{%q:{"query":"every café","boost":3}}`, `"match_phrase":{%q:"every every"}`, `"fuzzy":{%q:"ward"}`, `"prefix":{%q:"wor"}`,
			} {
				bodies = append(bodies, fmt.Sprintf(`{"query":{`+query+`},"explain":true,"_source":false,"highlight":{"fields":{"*":{}}}}`, field))
			}
		}
		bodies = append(bodies, `{"query":{"match":{"marked":"word"}},"highlight":{"fields":{"marked":{"max_analyzer_offset":3}}}}`)
		for _, body := range bodies {
			found, err := ours.Search(t.Context(), []byte(body))
			expect.Success(t, err)
			_, reply := t.server.Try(t, "POST", "/"+theirs+"/_search", body)
			if got, want := t.hitsOf(found.AppendJSON(nil)), t.hitsOf(reply); len(want) == 0 || diffJSON(got, want) != "" {
				t.Errorf("%s: %d hits, %s", body, len(want), diffJSON(got, want))
			}
		}
	})
}

func (t trial) hitsOf(reply []byte) []object {
	var decoded struct{ Hits struct{ Hits []object } }
	expect.Success(t, json.Unmarshal(reply, &decoded))
	for _, hit := range decoded.Hits.Hits {
		for _, own := range []string{"_index", "_shard", "_node"} {
			delete(hit, own)
		}
	}
	return decoded.Hits.Hits
}
