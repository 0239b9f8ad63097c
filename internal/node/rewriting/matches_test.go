package rewriting

import (
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/query/hits"
)

func TestAReindexAsksForNoFieldThatTheSourceLacks(t *testing.T) {
	config, err := meta.ParseConfig([]byte(`{"mappings":{"_source":{"excludes":["o.secret"]},
		"properties":{"n":{"type":"long"},"o.open":{"type":"text"},"o.secret":{"type":"text"}}}}`), mapping.Options{})
	expect.Success(t, err)
	check := func(include string, excludes ...string) error {
		r := Request{Kind: Reindex}
		r.Search.Source = &hits.SourceFilter{Includes: []string{include}, Excludes: excludes}
		return r.checkSource(&meta.Index{Name: "a", Config: config})
	}
	for _, include := range []string{"*", "o", "o.*", "o.secret"} {
		expect.Error(t, check(include), "cannot copy [o.secret]")
	}
	expect.Success(t, check("n"))
	expect.Success(t, check("o.open"))
	expect.Success(t, check("*", "*.secret"))
}
