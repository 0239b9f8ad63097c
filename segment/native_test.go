package segment_test

import (
	"bytes"
	"testing"

	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

func init() {
	segment.Reopen = func(t *testing.T, schema segment.Schema, src segment.Source) segment.Source {
		var file bytes.Buffer
		if err := native.Write(t.Context(), &file, src, native.Options{Workers: src.Docs() % 3}); err != nil {
			t.Fatal(err)
		}
		opened, err := native.Open("test.seg", file.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		return opened.Source(schema)
	}
}
