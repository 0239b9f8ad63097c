package promote

import (
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// These tests write a stream's part of the state themselves. Those of the whole night have a real one.

var start = &repository.StreamPosition{Offsets: map[int32]int64{0: 0}}

func (f *fixture) feeds() *feed.Store {
	client, err := cluster.New(cluster.Options{URL: f.server.URL})
	expect.Success(f, err)
	f.Cleanup(client.Close)
	return feed.New(client)
}

// feedFrom registers a stream for an alias, and makes its index a target.
func (f *fixture) feedFrom(alias string, versions repository.VersionScheme) *feed.Store {
	feeds := f.feeds()
	live, err := feeds.Resolve(f.Context(), f.expand(alias))
	expect.Success(f, err)
	target := feed.Target{Index: live.Name, UUID: live.UUID, Track: feed.NewTrack()}
	expect.Success(f, feeds.Update(f.Context(), f.expand(alias), func(fed *feed.Feed) error {
		fed.Stream, fed.Targets = &feed.Stream{Topic: "events", Partitions: 1, Versions: versions}, []feed.Target{target}
		return nil
	}))
	_, err = feeds.OpenInlet(f.Context(), target)
	expect.Success(f, err)
	return feeds
}

// advance puts the cursors of all targets at an offset, and returns those targets.
func (f *fixture) advance(feeds *feed.Store, alias string, offset int64) []feed.Target {
	fed, err := feeds.Read(f.Context(), f.expand(alias))
	expect.Success(f, err)
	for _, target := range fed.Targets {
		cursors, err := feeds.Cursors(f.Context(), target.Track, []int32{0})
		expect.Success(f, err)
		c := &cursors[0]
		c.Placed, c.Next, c.Reach = true, offset, offset
		expect.Success(f, feeds.Save(f.Context(), c))
	}
	return fed.Targets
}

func TestAFedAliasNeedsAFittingBuild(t *testing.T) {
	onNode(t, func(f *fixture) {
		f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{}}}`)
		f.feedFrom("NAME", repository.FieldVersions("updated"))
		f.build(plain, 2)
		f.refuses(Options{}, "no stream position", "--stream-time")
		f.position = start
		f.build(plain, 2)
		f.refuses(Options{}, `"offset"`, `"field:updated"`)
		expect.Success(f, f.feedFrom("NAME", repository.OffsetVersions).Update(f.Context(), f.name, func(fed *feed.Feed) error {
			fed.Stream.Began = time.Now().Add(time.Second)
			return nil
		}))
		f.refuses(Options{}, "when the stream was reset")
		f.feedFrom("NAME", repository.OffsetVersions)
		f.feedFrom("NAME-old", repository.OffsetVersions)
		f.refuses(Options{}, "by the index's own name")
		f.hasIndices(1)
	})
}

func TestTheSwapWaitsForAStreamOnAnyMovingAlias(t *testing.T) {
	t.Parallel()
	for _, alias := range []string{"NAME", "NAME-writes"} {
		t.Run(alias, func(t *testing.T) {
			onNode(t, func(f *fixture) {
				f.do("PUT", "/NAME-old", `{"aliases":{"NAME":{},"NAME-writes":{}}}`)
				feeds := f.feedFrom(alias, repository.OffsetVersions)
				f.advance(feeds, alias, 5)
				f.position = start
				f.build(plain, 2)
				name := f.promote(Options{DryRun: true}).Indices[0].Name
				f.refuses(f.impatiently(), "no stream is making progress", "no alias was moved")
				f.do("PUT", "/"+name+"/_doc/streamed", `{}`)
				f.advance(feeds, alias, 6)
				f.promote(Options{})
				f.serves("NAME", 3)
				f.hasIndices(2)
				if got := f.do("GET", "/"+name+"/_alias", ""); strings.Contains(got, "inlet") {
					f.Errorf("the old index's inlet has moved: %s", got)
				}
				f.promote(Options{Rollback: true})

				f.build(plain, 2)
				f.refuses(f.impatiently(), "no stream is making progress")
				f.advance(feeds, alias, 7)
				f.promote(Options{Keep: new(0)})
				if targets := f.advance(feeds, alias, 8); len(targets) != 2 || targets[1].Index == name {
					f.Errorf("the targets are %+v", targets)
				}
			})
		})
	}
}

// impatiently returns options that give up on a stream at once, after an earlier run has had time to restore.
func (f *fixture) impatiently() Options {
	for {
		if _, err := f.try(Options{Timeout: 50 * time.Millisecond}); err == nil || !strings.Contains(err.Error(), "the cluster carries on") {
			return Options{Timeout: 50 * time.Millisecond}
		}
	}
}

func TestNoRollbackToAnIndexThatWasNotFed(t *testing.T) {
	onNode(t, func(f *fixture) {
		f.next(Options{})
		f.next(Options{})
		f.feedFrom("NAME", repository.OffsetVersions)
		f.refuses(Options{Rollback: true}, "has not kept")
	})
}

func TestTheClusterKnowsHowEachIndexIsRouted(t *testing.T) {
	everywhere(t, func(f *fixture) {
		for _, f.routingKey = range []string{"", "acme"} {
			f.build(`{"settings":{"number_of_shards":2,"number_of_routing_shards":6,"number_of_replicas":0}}`, 2)
			f.promote(Options{})
			index, err := f.feeds().Resolve(f.Context(), f.name)
			expect.Success(f, err)
			fed, err := f.feeds().Read(f.Context(), f.name)
			expect.Success(f, err)
			if got := fed.Target(index.UUID).Routing; got.Carried != (f.routingKey != "") || index.Table.RoutingShards() != 6 {
				f.Errorf("with the key %q, the routing is %+v over %d routing shards", f.routingKey, got, index.Table.RoutingShards())
			}
		}
	})
}
