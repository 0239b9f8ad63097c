package mapping_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
)

func TestWhichUpdatesReadAsBefore(t *testing.T) {
	old := mustConfig(t, `{"mappings":{"properties":{"k":{"type":"keyword"},"o":{"type":"object"},"loose":{"dynamic":false,"properties":{}}}}}`, mapping.OpenSearch)
	for update, want := range map[string]bool{
		`{"properties":{"late":{"type":"keyword"}}}`:                               true,
		`{"properties":{"o.t":{"type":"text","fields":{"k":{"type":"keyword"}}}}}`: true,
		`{"properties":{"p.q":{"type":"date"}},"_meta":{"version":2}}`:             true,
		`{"properties":{"loose.late":{"type":"long"}}}`:                            false,
		`{"properties":{"late":{"type":"long","null_value":1}}}`:                   false,
		`{"properties":{"late":{"type":"alias","path":"k"}}}`:                      false,
		`{"properties":{"k":{"type":"keyword","fields":{"n":{"type":"long"}}}}}`:   false,
		`{"properties":{"k":{"type":"keyword","ignore_above":3}}}`:                 false,
		`{"dynamic":"strict"}`: false,
	} {
		updated, err := old.UpdateMapping([]byte(update), mapping.Options{})
		if err != nil || updated.Mapping.ReadsAs(old.Mapping) != want || old.Mapping.ReadsAs(updated.Mapping) {
			t.Errorf("%s: want %v; error %v", update, want, err)
		}
	}
}

func TestAMappingThatReadsAsBeforeMakesTheSameOfOldDocuments(t *testing.T) {
	modes := strings.Fields(`true false strict strict_allow_templates false_allow_templates`)
	paths := strings.Fields(`a b a.b b.a a.b.a`)
	fields := strings.Fields(`{"type":"keyword"} {"type":"long"} {"type":"text","fields":{"n":{"type":"long"}}} {"type":"date"} {"type":"boolean"}
		{"type":"ip"} {"type":"binary"} {"type":"geo_point"} {"type":"long_range"} {"type":"search_as_you_type"} {"type":"wildcard"} {"type":"nested"}
		{"type":"object"} {"type":"object","dynamic":"strict"} {"type":"object","dynamic":false} {"enabled":false} {"type":"constant_keyword","value":"x"}
		{"type":"long","null_value":1} {"type":"text","fields":{"n":{"type":"long","null_value":1}}} {"type":"keyword","copy_to":"b"}`)
	field := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(`"properties":{%q:%s}`, rapid.SampledFrom(paths).Draw(t, "path"), rapid.SampledFrom(fields).Draw(t, "field"))
	})
	document, compared := unmappedDocuments(paths...), 0
	rapid.Check(t, func(r *rapid.T) {
		opts := mapping.Options{Dialect: mapping.Dialect(rapid.IntRange(0, 1).Draw(r, "dialect"))}
		old, err := mapping.ParseConfig(fmt.Appendf(nil, `{"mappings":{"dynamic":%q,%s}}`, rapid.SampledFrom(modes).Draw(r, "mode"), field.Draw(r, "old")), opts)
		if err != nil {
			return
		}
		updated, err := old.UpdateMapping([]byte("{"+field.Draw(r, "new")+"}"), opts)
		if err != nil || !updated.Mapping.ReadsAs(old.Mapping) {
			return
		}
		docs := slices.DeleteFunc(rapid.SliceOfN(document, 40, 40).Draw(r, "docs"), func(doc string) bool {
			p := old.Mapping.NewParser()
			_ = p.Scan([]byte(doc)) // parsing then fails too
			grown, err := p.ParseAlone(mapping.Meta{ID: []byte("1")}, nil, new(segment.Document))
			return grown != nil || err != nil
		})
		if len(docs) == 0 {
			return
		}
		compared += len(docs)
		after := build(r, updated.Mapping, docs)
		if got, want := after.facts(t), build(r, old.Mapping, docs).facts(t); !slices.Equal(got, want) || toJSON(r, after.mapping) != toJSON(r, updated.Mapping) {
			r.Fatalf("%q gives %q, and gave %q; errors: %v", docs, got, want, after.errs)
		}
	})
	if compared == 0 {
		t.Error("no document was compared")
	}
}
