package templates_test

import (
	"net/url"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestRolloverKeepsTheOldIndexOfAWriteAlias(t *testing.T) {
	n := servertest.New(t)
	first := n.Must("PUT", "/"+url.PathEscape("<logs-{now/d}-7>"), `{"aliases":{"logs":{"is_write_index":true,"routing":"r"}}}`).Get("index")
	n.Must("PUT", "/logs/_doc/1?refresh", `{}`)
	for conditions, rolls := range map[string]string{
		`"max_age":"1h","max_size":"1gb","max_primary_shard_docs":2`: "false", `"max_docs":1,"min_age":"1h"`: "false",
	} {
		want(t, n.Must("POST", "/logs/_rollover", `{"conditions":{`+conditions+`}}`), "rolled_over="+rolls)
	}
	const met = `{"conditions":{"max_docs":5,"max_primary_shard_size":"1b","min_docs":1},"settings":{"priority":3}}`
	want(t, n.Must("POST", "/logs/_rollover?dry_run", met), "rolled_over=false", "conditions.[max_docs: 5]=false", "conditions.[max_primary_shard_size: 1b]=true")
	r := n.Must("POST", "/logs/_rollover?wait_for_active_shards=all", met)
	want(t, r, "rolled_over=true", "shards_acknowledged=false", "old_index="+first)
	second := r.Get("new_index")
	if !regexp.MustCompile(`^logs-\d{4}\.\d\d\.\d\d-000008$`).MatchString(second) {
		t.Errorf("the new index is %s", second)
	}
	want(t, n.Must("GET", "/logs", ""), first+".aliases.logs.is_write_index=false", second+".aliases.logs.is_write_index=true",
		second+".aliases.logs.index_routing=r", second+".settings.index.priority=3", second+".settings.index.provided_name=<logs-{now/d}-000008>")
}

func TestABadRolloverChangesNothing(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/plain", `{"aliases":{"a":{},"unwritten":{"is_write_index":false}}}`)
	n.Must("PUT", "/_template/t", `{"index_patterns":"templated","aliases":{"a":{}}}`)
	for _, c := range [][3]string{
		{"/none/_rollover", ``, "does not exist"},
		{"/plain/_rollover", ``, "concrete index"},
		{"/unwritten/_rollover", ``, "does not point to a write index"},
		{"/a/_rollover", ``, "does not match pattern"},
		{"/a/_rollover/templated", ``, "duplicated alias"},
		{"/a/_rollover/next", `{"conditions":{"max_fields":1}}`, "max_fields] is unknown"},
		{"/a/_rollover/next", `{"conditions":{"max_size":"5"}}`, "is not a size"},
		{"/a/_rollover/next", `{"conditions":{"min_docs":1}}`, "at least one max_"},
		{"/a/_rollover/next?dry_run", `{"settings":{"nonsense":1}}`, "index.nonsense"},
		{"/a/_rollover/next", `{"aliases":{"plain":{}}}`, "same name as the alias"},
	} {
		refuses(t, n, "POST", c[0], c[1], c[2])
	}
	want(t, n.Must("GET", "/_alias/a", ""), "plain.aliases.a={}", "next=")
}

func TestRacingRolloversMakeOneIndex(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/a-1", `{"aliases":{"a":{}}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{}`)
	var rolled atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			r := n.Do("POST", "/a/_rollover", `{"conditions":{"max_docs":1}}`)
			if want(t, r, "error="); r.Get("rolled_over") == "true" {
				rolled.Add(1)
			}
		})
	}
	if group.Wait(); rolled.Load() != 1 {
		t.Errorf("%d rolled over", rolled.Load())
	}
	want(t, n.Must("GET", "/_alias", ""), "a-1.aliases={}", "a-000002.aliases.a={}", "a-000003=")
}
