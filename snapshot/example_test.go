package snapshot_test

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func ExampleBuild() {
	repo, err := os.MkdirTemp("", "snapshots")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(repo) }()

	records := func(yield func(snapshot.Record, error) bool) {
		for _, source := range []string{
			`{"_id": "1", "title": "Dune", "year": 1956}`,
			`{"_id": "2", "title": "Solaris", "year": 1961}`,
			`{"_id": "1", "title": "Dune", "year": 1965}`,
		} {
			if !yield(snapshot.Record{Source: []byte(source)}, nil) {
				return
			}
		}
	}
	manifest, err := snapshot.Build(context.Background(), store.NewFolder(repo), records, snapshot.Options{Index: "books"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(manifest.Indices[0].Documents, "documents,", manifest.Superseded, "superseded")
	// Output: 2 documents, 1 superseded
}

func ExampleOpen() {
	repo, err := os.MkdirTemp("", "snapshots")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(repo) }()

	ctx, st := context.Background(), store.NewFolder(repo)
	records := func(yield func(snapshot.Record, error) bool) {
		_ = yield(snapshot.Record{Source: []byte(`{"title": "Dune"}`)}, nil) && yield(snapshot.Record{Source: []byte(`{"title": "Solaris"}`)}, nil)
	}
	if _, err := snapshot.Build(ctx, st, records, snapshot.Options{Index: "books", Target: repository.Native}); err != nil {
		log.Fatal(err)
	}

	index, err := snapshot.Open(ctx, st, snapshot.OpenOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = index.Close() }()
	response, err := index.Search(ctx, &search.Request{Query: query.Match{Field: "title", Text: "solaris"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", response.Hits.Hits[0].Source)
	// Output: {"title": "Solaris"}
}

// The stages of a job, which on a cluster are processes with the plan as JSON.
func ExampleJob() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "snapshots")
	check(err)
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, repo, parts := context.Background(), store.NewFolder(dir), []string{`{"_id":"1","stars":4}`, `{"_id":"2","stars":4.5}`}
	records := func(part int) iter.Seq2[snapshot.Record, error] {
		return func(yield func(snapshot.Record, error) bool) {
			yield(snapshot.Record{Source: []byte(parts[part])}, nil)
		}
	}

	job, err := snapshot.NewJob(ctx, repo, snapshot.Options{Index: "books", Shards: 2}, len(parts), 1)
	check(err)
	var scanned, mapped, reduced bytes.Buffer
	for part := range parts {
		check(job.Scan(ctx, part, records(part), &scanned))
	}
	_, err = job.Settle(ctx, repo, &scanned)
	check(err)
	for part := range parts {
		check(job.Map(ctx, part, records(part), &mapped))
	}
	sorted := strings.Join(slices.Sorted(strings.Lines(mapped.String())), "")
	check(job.Reduce(ctx, repo, strings.NewReader(sorted), &reduced))
	manifest, err := job.Commit(ctx, repo, &reduced)
	check(err)
	fmt.Println(manifest.Indices[0].Documents, manifest.Indices[0].Inferred)
	// Output: 2 map[stars:double]
}
