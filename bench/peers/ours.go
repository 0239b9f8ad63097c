package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	root "github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/query"
)

// Our plans are the two kinds of durability.
const asyncPlan, durablePlan = "async", "request"

const ourBatchSize = 1000

// ourEngine is our side of the write suite: the root package, in this process.
type ourEngine struct {
	ctx   context.Context
	w     *workload
	index *root.Index
	round int
}

func newOurContestant(ctx context.Context, plan string) *contestant {
	return &contestant{
		engine: &ourEngine{ctx: ctx}, name: "shardsmith", pid: os.Getpid(), sameTokens: true,
		loadPlans: []string{plan}, finish: func() error { return nil },
	}
}

func (e *ourEngine) open(dir string, w *workload, plan string) (err error) {
	e.w = w
	e.index, err = root.Open(dir, &root.Options{Config: string(w.config), Async: plan == asyncPlan})
	return err
}

func (e *ourEngine) close() error  { return e.index.Close() }
func (e *ourEngine) segments() int { return e.index.Stats().Segments }

// writer returns a function that writes one batch of n, for one goroutine.
func (e *ourEngine) writer() func(n int, at func(int) write) error {
	var batch root.Batch
	return func(n int, at func(int) write) error {
		batch.Reset()
		for i := range n {
			w := at(i)
			batch.Put(w.id, w.source)
		}
		_, err := e.index.Bulk(e.ctx, &batch)
		return err
	}
}

func (e *ourEngine) load(share int) error {
	var group errgroup.Group
	for _, lane := range e.w.lanes {
		group.Go(func() error {
			put, end := e.writer(), lane.len()/share
			for from := 0; from < end; from += ourBatchSize {
				if err := put(min(ourBatchSize, end-from), func(i int) write { return lane.at(from + i) }); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), e.index.Refresh(e.ctx), e.index.Commit(e.ctx))
}

func (e *ourEngine) get(check bool) error {
	for i := range e.w.sample.len() {
		want := e.w.sample.at(i)
		doc, err := e.index.Get(e.ctx, want.id)
		if err != nil {
			return err
		}
		if check && !bytes.Equal(doc.Source, want.source) {
			return fmt.Errorf("%s has the source %s, not %s", want.id, doc.Source, want.source)
		}
	}
	return nil
}

// cycle ends with a commit, so that the run pays for all of its work.
func (e *ourEngine) cycle(least time.Duration) (rounds int, err error) {
	var source []byte
	for start := time.Now(); rounds == 0 || time.Since(start) < least; rounds++ {
		doc, mark := e.w.sample.at(e.round%e.w.sample.len()), strconv.Itoa(e.round)
		source = appendMarked(source[:0], doc.source, mark)
		if _, err := e.index.Put(e.ctx, doc.id, source, root.Refresh()); err != nil {
			return 0, err
		}
		found, err := e.search(term{Field: markField, Text: mark})
		if err != nil {
			return 0, err
		}
		if hits := found.Hits.Hits; len(hits) != 1 || !bytes.Equal(hits[0].Source, source) {
			return 0, fmt.Errorf("a search does not show the update of round %d", e.round)
		}
		e.round++
	}
	return rounds, e.index.Commit(e.ctx)
}

func (t term) query() query.Query { return &query.Term{Field: t.Field, Value: t.Text} }

func (e *ourEngine) search(t term) (*root.Response, error) {
	return e.index.Search(e.ctx, t.query())
}

func (e *ourEngine) count(terms []term) (c census, err error) {
	if err = e.index.Refresh(e.ctx); err == nil {
		c.Documents, err = e.index.Count(e.ctx, nil)
	}
	c.Segments, c.Matches = e.segments(), make([]int, len(terms))
	for i := 0; i < len(terms) && err == nil; i++ {
		c.Matches[i], err = e.index.Count(e.ctx, terms[i].query())
	}
	return c, err
}
