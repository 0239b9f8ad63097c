package feed

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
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
	wantIs(t, f.Admits(Target{}), ErrNoPosition)
	wantIs(t, f.Admits(Target{From: position, Versions: repository.FieldVersions("v")}), ErrMismatch)
	f.Stream.Began = time.Now()
	before, after := f.Stream.Began.Add(-time.Second), f.Stream.Began.Add(time.Second)
	for _, c := range []struct {
		from  *repository.StreamPosition
		built time.Time
		want  error
	}{
		{&repository.StreamPosition{Topic: "u"}, after, ErrMismatch},
		{&repository.StreamPosition{Offsets: map[int32]int64{1: 0}}, after, ErrMismatch},
		{&repository.StreamPosition{Time: before}, after, ErrMismatch},
		{&repository.StreamPosition{Time: after}, after, nil},
		{position, before, ErrMismatch},
		{position, after, nil},
	} {
		wantIs(t, f.Admits(Target{From: c.from, Built: c.built, Versions: repository.OffsetVersions}), c.want)
	}
	expect.Success(t, x.Forget(t.Context(), "a"))
	expect.Success(t, x.feed().Admits(Target{}))
	expect.Success(t, x.Await(t.Context(), "a", "new", brief))
}

func TestSinceFollowsTheEndsThatHaveBeenReached(t *testing.T) {
	c, at := Cursor{Placed: true}, func(second int64) time.Time { return time.Unix(second, 0).UTC() }
	for i, step := range []struct{ end, next, since int64 }{{0, 0, 0}, {10, 5, 0}, {20, 15, 1}, {30, 25, 1}, {40, 35, 3}, {40, 40, 5}} {
		c.Survey(0, step.end, at(int64(i)))
		if c.Advance(step.next); !c.Since.Equal(at(step.since)) {
			t.Errorf("step %d: since %v", i, c.Since.Unix())
		}
	}
}

func TestAProxys404IsNoDeletedIndex(t *testing.T) {
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	client, err := cluster.New(cluster.Options{URL: proxy.URL})
	expect.Success(t, err)
	_, err = New(client).OpenInlet(t.Context(), Target{Index: "x", UUID: "u"})
	if !cluster.HasStatus(err, http.StatusNotFound) {
		t.Errorf("got %v", err)
	}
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
	x.set(x.old, Cursor{First: 2, Next: 10, Reach: 10, Rejects: []int64{3}})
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
		{Cursor{Next: 10, Rejects: []int64{1}}, nil}, // as in a rollback: the live index has never seen that record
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
		done <- x.Swap(t.Context(), []Move{{"a", "new"}}, Wait{}, func(ctx context.Context) error {
			if deadline, ends := ctx.Deadline(); !ends || time.Until(deadline) >= HoldLimit {
				t.Error("the alias may move after the hold has ended")
			}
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
