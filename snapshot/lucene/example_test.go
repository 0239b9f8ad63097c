package lucene_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
)

type folder string

func (f folder) Create(name string) (io.WriteCloser, error) {
	return os.Create(filepath.Join(string(f), name))
}

func ExampleWrite() {
	year := &segment.Field{Name: "year", Column: segment.IntsColumn, DocValues: true}
	var doc segment.Document
	doc.Reset(nil)
	doc.Root().Int(year, 1977)
	var builder segment.Builder
	builder.Reset(segment.Schema{{Field: year}})
	builder.Add(segment.Batch(nil).Append(&doc, nil), nil)

	dir, err := os.MkdirTemp("", "shard")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := lucene.Write(context.Background(), folder(dir), builder.Seal(nil), lucene.Options{}); err != nil {
		log.Fatal(err)
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		fmt.Print(file.Name(), " ")
	}
	// Output: _0.fdm _0.fdt _0.fdx _0.fnm _0.si _0_Lucene90_0.dvd _0_Lucene90_0.dvm segments_1
}
