package feed

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server/servertest"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

var (
	position = &repository.StreamPosition{Offsets: map[int32]int64{0: 0}}
	brief    = Wait{Patience: 100 * time.Millisecond}
)

// fixture is an alias "a" of the index "old", fed in one partition, with the further target "new".
type fixture struct {
	*Store
	t         *testing.T
	node      *servertest.Node
	old, next Target
}

func newFixture(t *testing.T) *fixture {
	node := servertest.New(t)
	client, err := cluster.New(cluster.Options{URL: node.URL()})
	expect.Success(t, err)
	t.Cleanup(client.Close)
	x := &fixture{Store: New(client), t: t, node: node}
	node.Must("PUT", "/old", `{"aliases":{"a":{}}}`)
	node.Must("PUT", "/new", `{"settings":{"refresh_interval":-1}}`)
	expect.Success(t, x.Update(t.Context(), "a", func(f *Feed) error {
		f.Stream = &Stream{Topic: "t", Partitions: 1, Versions: repository.OffsetVersions}
		return nil
	}))
	for _, index := range []string{"old", "new", "new"} {
		expect.Success(t, x.Add(t.Context(), "a", Target{Index: index, From: position, Versions: repository.OffsetVersions}))
	}
	f := x.feed()
	if len(f.Targets) != 2 {
		t.Fatalf("targets: %+v", f.Targets)
	}
	x.old, x.next = f.Targets[0], f.Targets[1]
	return x
}

func (x *fixture) feed() *Feed {
	f, err := x.Read(x.t.Context(), "a")
	expect.Success(x.t, err)
	return f
}

func (x *fixture) cursor(t Target) Cursor {
	cursors, err := x.Cursors(x.t.Context(), t.Track, []int32{0})
	expect.Success(x.t, err)
	return cursors[0]
}

func (x *fixture) set(t Target, c Cursor) {
	c.Track, c.Placed, c.stamp = t.Track, true, x.cursor(t).stamp
	expect.Success(x.t, x.Save(x.t.Context(), &c))
}

func wantIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func TestWhichBuildsAFeedAdmits(t *testing.T) {
	x := newFixture(t)
	f := x.feed()
	wantIs(t, f.Admits(nil, ""), ErrNoPosition)
	wantIs(t, f.Admits(position, repository.FieldVersions("v")), ErrMismatch)
	wantIs(t, f.Admits(&repository.StreamPosition{Topic: "u"}, repository.OffsetVersions), ErrMismatch)
	wantIs(t, f.Admits(&repository.StreamPosition{Offsets: map[int32]int64{1: 0}}, repository.OffsetVersions), ErrMismatch)
	expect.Success(t, x.Forget(t.Context(), "a"))
	expect.Success(t, x.feed().Admits(nil, ""))
	expect.Success(t, x.Await(t.Context(), "a", "new", brief))
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	x := newFixture(t)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if err := x.Update(t.Context(), "a", func(f *Feed) error { f.Stream.Partitions++; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); x.feed().Stream.Partitions != 9 {
		t.Errorf("%+v", x.feed().Stream)
	}
}

func TestASavedCursorFencesItsFormerOwner(t *testing.T) {
	x := newFixture(t)
	for range 2 { // before and after it exists
		former := x.cursor(x.old)
		x.set(x.old, Cursor{Owner: "b", Next: 9, Reach: 9})
		wantIs(t, x.Save(t.Context(), &former), ErrConflict)
	}
	expect.Success(t, x.Rewind(t.Context(), x.old.Track, 0, 4))
	if c := x.cursor(x.old); c.Next != 4 || c.Reach != 9 || c.Owner != "b" {
		t.Errorf("%+v", c)
	}
}

func TestWhyATargetDoesNotCatchUp(t *testing.T) {
	x := newFixture(t)
	x.set(x.old, Cursor{Next: 10, Reach: 10, Rejects: []int64{3}})
	wantIs(t, x.Await(t.Context(), "a", "new", brief), ErrNoStream)
	for _, c := range []struct {
		cursor Cursor
		want   error
	}{
		{Cursor{Next: 9, Goal: 8}, ErrNoStream},
		{Cursor{Next: 10, Goal: 11}, ErrNoStream},
		{Cursor{Fault: "retention"}, ErrFault},
		{Cursor{Next: 10, Rejects: []int64{3, 4}}, ErrRejected},
		{Cursor{Next: 12, Rejects: []int64{3, 11}}, nil},
	} {
		x.set(x.next, c.cursor)
		wantIs(t, x.Await(t.Context(), "a", "new", brief), c.want)
	}
}

func TestASwapWaitsForAllThatTheLiveIndexWasSent(t *testing.T) {
	x := newFixture(t)
	x.set(x.old, Cursor{Owner: "m", Next: 10, Reach: 12})
	x.set(x.next, Cursor{Owner: "m", Next: 10, Reach: 10})
	moved, done := make(chan string, 1), make(chan error)
	go func() {
		done <- x.Swap(t.Context(), []Move{{"a", "new"}}, Wait{}, func(context.Context) error {
			moved <- x.node.Do("GET", "/new/_count", "").Get("count")
			return nil
		})
	}()
	for x.feed().Hold == nil {
		time.Sleep(time.Millisecond)
	}
	held := []string{x.feed().Hold.Token}
	for _, step := range []func(){
		func() { x.set(x.next, Cursor{Owner: "m", Next: 12, Reach: 12}) },
		func() { x.set(x.old, Cursor{Owner: "m", Next: 10, Reach: 13, Held: held}) },
	} {
		step()
		if time.Sleep(3 * pollPause); len(moved) > 0 {
			t.Fatal("the alias moved too early")
		}
	}
	x.node.Must("PUT", "/new/_doc/12", `{}`)
	x.set(x.next, Cursor{Owner: "m", Next: 13, Reach: 13})
	expect.Success(t, <-done)
	if count := <-moved; count != "1" || x.feed().Hold != nil {
		t.Errorf("%s documents were visible, and the hold is %v", count, x.feed().Hold)
	}
}

func TestADroppedTargetLeavesNothing(t *testing.T) {
	x := newFixture(t)
	x.set(x.next, Cursor{Next: 1})
	_, err := x.OpenInlet(t.Context(), x.next)
	expect.Success(t, err)
	x.node.Must("PUT", "/"+x.next.Inlet()+"/_doc/1", `{}`)
	expect.Success(t, x.Drop(t.Context(), "a", "new"))
	if r := x.node.Do("PUT", "/"+x.next.Inlet()+"/_doc/1", `{}`); r.Status != 400 || x.cursor(x.next).Placed || len(x.feed().Targets) != 1 {
		t.Errorf("a write got %d, the cursor is %+v, the feed %+v", r.Status, x.cursor(x.next), x.feed())
	}
	x.node.Must("DELETE", "/new", "")
	x.node.Must("PUT", "/new", "")
	_, err = x.OpenInlet(t.Context(), x.next)
	wantIs(t, err, ErrGone)
}
