package native_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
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

	var file bytes.Buffer
	if err := native.Write(context.Background(), &file, builder.Seal(nil), native.Options{}); err != nil {
		log.Fatal(err)
	}
	s, err := native.Open("titles", file.Bytes())
	if err == nil {
		err = s.Verify()
	}
	if err != nil {
		log.Fatal(err)
	}
	be := s.Field("title").Terms().Find([]byte("be"))
	fmt.Println(be.Docs, "documents,", be.Tokens, "occurrences")
	// Output: 2 documents, 3 occurrences
}
