package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// shape is a way to make an index of a corpus.
type shape struct {
	prefix   string // of its cases' names
	segments int
	deletes  bool
	tenfold  bool
}

var shapes = map[string]shape{
	"classes":  {segments: 1},
	"segments": {prefix: "segments/", segments: 10, deletes: true},
	"tenfold":  {prefix: "tenfold/", segments: 1, tenfold: true},
}

// deleted scatters a tenth of a segment's documents.
func (s shape) deleted(doc int) bool {
	mixed := uint64(doc) * 0x9E3779B97F4A7C15
	return s.deletes && (mixed^mixed>>32)*0xD6E8FEB86659FD93>>32%10 == 0
}

// inProcess is our side: native snapshots, which the command has built, as the segments of one shard.
type inProcess struct {
	ctx   context.Context
	dir   string
	parts []*snapshot.Index
	index search.Index

	queries []classQuery
}

func (s *shardsmith) open(c *corpus, shape shape) (x *inProcess, err error) {
	x = &inProcess{ctx: s.ctx, index: search.Index{Name: indexName, Shards: make([][]search.View, 1)}}
	if x.dir, err = s.emptyDir("native"); err != nil {
		return nil, err
	}
	config, input := filepath.Join(x.dir, "config.json"), filepath.Join(x.dir, "part.ndjson")
	err = os.WriteFile(config, c.settled, 0o600)
	var size int64
	for cuts := c.cuts(shape.segments); len(cuts) > 1 && err == nil; cuts = cuts[1:] {
		err = writeSynced(input, func(w *bufio.Writer) (err error) {
			if shape.tenfold {
				_, err = writeTenfold(w, c)
			} else {
				_, err = w.Write(c.text[cuts[0]:cuts[1]])
			}
			return err
		})
		var result built
		if err == nil {
			result, err = s.build(config, input, 1, "--target", "native")
		}
		if size += result.bytes; err == nil {
			err = errors.Join(x.add(filepath.Join(s.work, repoDir), shape), os.Remove(input))
		}
	}
	if err != nil {
		return nil, errors.Join(err, x.close())
	}
	log.Printf("%s%s: %d segments; ours has %.1f MB, with all fields and the source", shape.prefix, c.name, len(x.parts), float64(size)/1e6)
	return x, nil
}

// add takes over a repository, and makes its snapshot the next segment.
func (x *inProcess) add(repo string, shape shape) error {
	kept := filepath.Join(x.dir, fmt.Sprint(len(x.parts)))
	if err := os.Rename(repo, kept); err != nil {
		return err
	}
	part, err := snapshot.Open(x.ctx, store.NewFolder(kept), snapshot.OpenOptions{})
	if err != nil {
		return err
	}
	x.parts, x.index.Config = append(x.parts, part), part.Config
	view := part.Shards[0][0]
	if shape.deletes {
		deleted := segment.NewDocSet(view.Docs(), nil)
		for doc := range view.Docs() {
			if shape.deleted(doc) {
				deleted.Add(doc)
			}
		}
		view, err = search.NewView(view.Segment, deleted)
	}
	x.index.Shards[0] = append(x.index.Shards[0], view)
	return err
}

func (x *inProcess) close() (err error) {
	for _, part := range x.parts {
		err = errors.Join(err, part.Close())
	}
	return errors.Join(err, os.RemoveAll(x.dir))
}

var fetchNothing = hits.Fetch{StoredFields: []string{hits.NoFields}}

func (x *inProcess) request(w work, q int) *search.Request {
	r := &search.Request{Query: x.queries[q].typed(), TrackTotalHits: new(search.TrackAll)}
	if r.Options = (hits.Options{Size: &w.top, Fetch: fetchNothing}); w.counting == uncounted {
		r.TrackTotalHits = new(search.TrackNone)
	}
	return r
}

func (x *inProcess) answer(w work, q int) (a answer, err error) {
	if w.top == 0 {
		a.count, err = x.index.Count(x.ctx, x.queries[q].typed())
		return a, err
	}
	response, err := x.index.Search(x.ctx, x.request(w, q))
	if err != nil {
		return a, err
	}
	if w.counting != uncounted {
		a.count = response.Hits.Total.Value
	}
	for _, hit := range response.Hits.Hits {
		a.docs, a.scores = append(a.docs, int(hit.Doc)), append(a.scores, hit.Score)
	}
	return a, nil
}

func (x *inProcess) time(w work, rounds [][]int, least time.Duration) (time.Duration, error) {
	requests := make([]*search.Request, len(x.queries))
	for _, q := range rounds[0] {
		requests[q] = x.request(w, q)
	}
	if w.top == 0 {
		return timeRounds(rounds, least, func(q int) (int, error) { return x.index.Count(x.ctx, requests[q].Query) })
	}
	return x.timeRequests(requests, rounds, least)
}

func (x *inProcess) timeRequests(requests []*search.Request, rounds [][]int, least time.Duration) (time.Duration, error) {
	return timeRounds(rounds, least, func(q int) (*search.Response, error) { return x.index.Search(x.ctx, requests[q]) })
}

// timeRounds returns the mean time of a query.
func timeRounds[T any](rounds [][]int, least time.Duration, run func(q int) (T, error)) (time.Duration, error) {
	start, done := time.Now(), 0
	for round := 0; done == 0 || time.Since(start) < least; round++ {
		for _, q := range rounds[round%len(rounds)] {
			if _, err := run(q); err != nil {
				return 0, err
			}
			done++
		}
	}
	return time.Since(start) / time.Duration(done), nil
}
