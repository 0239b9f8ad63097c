package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	root "github.com/shardsmith/shardsmith"
)

// libraryPrefix marks the steps that go through the root package, in this process.
const libraryPrefix = "go-"

// library takes the steps of [life.live] that the root package has.
func (l *life) library() {
	ctx := l.node.ctx
	dir, err := l.widthSuite.emptyDir("library")
	if l.err = cmp.Or(l.err, err); l.err != nil {
		return
	}
	once := func(step string, work func() error) { l.change(libraryPrefix+step, work) }
	var ix *root.Index
	open := func() (err error) {
		ix, err = root.Open(filepath.Join(dir, "index"), &root.Options{Config: string(l.config()), RefreshInterval: -1})
		return err
	}
	defer func() {
		if ix != nil {
			l.err = errors.Join(l.err, ix.Close())
		}
	}()
	once("create", open)
	rounds, err := l.writes()
	l.err = cmp.Or(l.err, err)
	once("bulk", func() (err error) {
		for _, batches := range rounds {
			err = cmp.Or(err, l.put(ix, batches), ix.Refresh(ctx))
		}
		return err
	})
	for _, r := range l.searches() {
		want := fmt.Sprint(l.answers[r.Case].Hits.Total.(map[string]any)["value"])
		l.repeat(libraryPrefix+r.Case, func() error {
			found, err := ix.Search(ctx, []byte(r.Body))
			if err == nil && fmt.Sprint(found.Hits.Total.Value) != want {
				err = fmt.Errorf("it counts %d matches, and the node %s", found.Hits.Total.Value, want)
			}
			return err
		})
	}
	l.repeat(libraryPrefix+"get", func() error { return second(ix.Get(ctx, "0")) })
	once("scroll", func() error {
		for _, err := range root.All[root.JSON](ctx, ix, root.JSON(`{"sort":"_doc"}`)) {
			if err != nil {
				return err
			}
		}
		return nil
	})
	once("update", func() error { return second(ix.Update(ctx, "0", root.JSON(`{"late":"yes"}`), root.Refresh())) })
	once("merge", func() error { return cmp.Or(ix.ForceMerge(ctx, 1), ix.Commit(ctx)) })
	once("snapshot", func() error { return second(ix.Snapshot(ctx, root.Folder(filepath.Join(dir, "repo")), "one")) })
	once("close", func() error { return ix.Close() })
	once("open", open)
}

func second[T any](_ T, err error) error { return err }

// writes reads the bodies of each round's bulk requests. A delete has no source.
func (l *life) writes() (rounds [][][]write, err error) {
	for _, bodies := range l.rounds {
		batches := make([][]write, len(bodies))
		for i, rest := range bodies {
			for len(rest) > 0 {
				type target struct {
					ID string `json:"_id"`
				}
				var action struct{ Index, Delete target }
				var line, source []byte
				if line, rest, _ = bytes.Cut(rest, []byte("\n")); json.Unmarshal(line, &action) != nil {
					return nil, fmt.Errorf("%q is no action", line)
				}
				if action.Index.ID != "" {
					source, rest, _ = bytes.Cut(rest, []byte("\n"))
				}
				batches[i] = append(batches[i], write{id: action.Index.ID + action.Delete.ID, source: source})
			}
		}
		rounds = append(rounds, batches)
	}
	return rounds, nil
}

func (l *life) put(ix *root.Index, batches [][]write) error {
	var group errgroup.Group
	group.SetLimit(l.node.threads)
	for _, writes := range batches {
		group.Go(func() error {
			var batch root.Batch
			for _, w := range writes {
				if w.source == nil {
					batch.Delete(w.id)
				} else {
					batch.Put(w.id, w.source)
				}
			}
			return second(ix.Bulk(l.node.ctx, &batch))
		})
	}
	return group.Wait()
}

// repeat times work that changes nothing, from its second time on.
func (l *life) repeat(step string, work func() error) {
	if l.err == nil {
		l.err = work()
	}
	l.time(step, func() (time.Duration, error) { return l.mean(work) })
}
