//go:build servers

package lucene_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
)

// TestOffsetsOverGroupsOfBlocks has a term long enough for both levels of skips.
func TestOffsetsOverGroupsOfBlocks(t *testing.T) {
	field := &segment.Field{Name: "t", Postings: segment.Positions, Offsets: true}
	var builder segment.Builder
	var doc segment.Document
	var batch segment.Batch
	builder.Reset(segment.Schema{{Field: field, Analyzer: analysis.Standard()}})
	want := []byte(`term "t" "word"`)
	for n := range 8400 {
		first, second := n%97, n%97+5+n%13
		doc.Reset(nil)
		doc.Root().Text(field, []byte(strings.Repeat(" ", first)+"word "+strings.Repeat(" ", n%13)+"word"))
		batch = batch.Append(&doc, nil)
		want = fmt.Appendf(want, " %d:2:0@%d-%d,1@%d-%d", n, first, first+4, second, second+4)
	}
	builder.Add(batch, nil)
	src := builder.Seal(nil)
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		dir, opts := t.TempDir(), lucene.Options{}
		if s.Product == "opensearch" && s.Version >= "3.3" {
			opts.Format = lucene.Lucene103
		}
		expect.Success(t, lucene.Write(t.Context(), folder(dir), src, opts))
		oracle.CheckIndex(t, s, dir)
		if diff := oracle.Diff(oracle.Dump(t, s, dir, "term"), []string{string(want)}); diff != "" {
			t.Error(diff)
		}
	})
}
