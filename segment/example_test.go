package segment_test

import (
	"fmt"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/segment"
)

func Example() {
	title := &segment.Field{Name: "title", Postings: segment.Freqs}
	var batch segment.Batch
	var doc segment.Document
	for _, text := range []string{"To be or not to be", "Let it be"} {
		doc.Reset(nil)
		doc.Root().Text(title, []byte(text))
		batch = batch.Append(&doc, nil)
	}

	var builder segment.Builder
	builder.Reset(segment.Schema{{Field: title, Analyzer: analysis.Standard()}})
	builder.Add(batch, nil)
	src := builder.Seal(nil)

	for terms := src.Terms(title, nil, []byte("m")); terms.Next(); {
		var p segment.Postings
		for terms.Read(&p) {
		}
		fmt.Printf("%s %v %v\n", terms.Term(), p.Docs, p.Freqs)
	}
	// Output:
	// be [0 1] [2 1]
	// it [1] [1]
	// let [1] [1]
}
