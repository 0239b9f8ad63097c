package shardsmith_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith"
)

type Job struct {
	State    string `json:"state"`
	Priority int    `json:"priority"`
}

// claim takes the most urgent job that waits. Several workers may find the same one, but only one's write succeeds.
func claim(ctx context.Context, jobs *shardsmith.Index) (id string, found bool, err error) {
	waiting := shardsmith.JSON(`{"query": {"term": {"state": "waiting"}}, "sort": {"priority": "desc"}}`)
	for job, err := range shardsmith.All[Job](ctx, jobs, waiting) {
		if err != nil {
			return "", false, err
		}
		_, err := jobs.Update(ctx, job.ID, `{"state": "running"}`, shardsmith.IfRevision(job.Revision), shardsmith.Refresh())
		if !errors.Is(err, shardsmith.ErrConflict) {
			return job.ID, err == nil, err
		}
	}
	return "", false, nil
}

// Workers share a queue, and no job is taken twice.
func Example_workQueue() {
	ctx := context.Background()
	jobs, err := shardsmith.InMemory(&shardsmith.Options{
		Config: `{"mappings": {"properties": {"state": {"type": "keyword"}, "priority": {"type": "integer"}}}}`,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer jobs.Close()
	for priority, id := range []string{"sweep", "index", "mail", "bill"} {
		if _, err := jobs.Create(ctx, id, Job{"waiting", priority}, shardsmith.Refresh()); err != nil {
			log.Fatal(err)
		}
	}

	var workers sync.WaitGroup
	done := make([][]string, 3)
	for w := range done {
		workers.Go(func() {
			for {
				id, found, err := claim(ctx, jobs)
				if found {
					done[w] = append(done[w], id)
					_, err = jobs.Update(ctx, id, `{"state": "done"}`, shardsmith.Refresh())
				}
				if err != nil {
					log.Fatal(err)
				}
				if !found {
					return
				}
			}
		})
	}
	workers.Wait()

	n, err := jobs.Count(ctx, "state:done")
	fmt.Println(slices.Sorted(slices.Values(slices.Concat(done...))), n, err)
	// Output: [bill index mail sweep] 4 <nil>
}
