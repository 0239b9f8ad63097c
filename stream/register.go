package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

var errTooManyIndices = fmt.Errorf("the records name more than %d indices", MaxIndices)

// start returns the position of a track that no build has given one.
func (m *member) start(ctx context.Context) (*repository.StreamPosition, error) {
	if !m.kafka.FromLatest {
		return m.kafka.From, nil
	}
	ends, err := m.topic.offsets(ctx, feed.Partitions(m.partitionCount.Load()), latest)
	return &repository.StreamPosition{Offsets: ends}, err
}

// readRoster returns the roster, which it starts if records name their indices.
func (m *member) readRoster(ctx context.Context) (feed.Roster, error) {
	if !m.perRecord() {
		return feed.Roster{}, nil
	}
	return m.store.UpdateRoster(ctx, m.kafka.Group, m.kafka.Topic, func(r *feed.Roster) (err error) {
		if r.Track == "" {
			r.Track, r.TopicID = feed.NewSharedTrack(), m.identity.TopicID
			r.From, err = m.start(ctx)
		} else if r.TopicID != m.identity.TopicID {
			err = m.recreated()
		}
		return err
	})
}

func (m *member) recreated() error {
	return lastingf("the topic %s has been recreated, so its offsets start again: run `stream --reset` once to go on with the new one", m.kafka.Topic)
}

// fits says why this stream is not the one that feeds an alias.
func (m *member) fits(f *feed.Feed) error {
	switch s, own := f.Stream, m.identity; {
	case s == nil:
		return lastingf("the cluster has forgotten the stream into %s", f.Alias)
	case s.Topic != own.Topic:
		return lastingf("%s is fed from the topic %s: run `stream --reset` once to change that to %s", f.Alias, s.Topic, own.Topic)
	case s.TopicID != own.TopicID:
		return m.recreated()
	case s.Versions != own.Versions:
		return lastingf("the version scheme of %s is %q, and this stream's is %q: to change it, run `stream --forget` and promote a new build",
			f.Alias, s.Versions, own.Versions)
	case s.Group != own.Group:
		return lastingf("%s is fed by the group %s", f.Alias, s.Group)
	}
	return nil
}

// enrol registers an index that a record names.
func (m *member) enrol(ctx context.Context, alias string) (*feed.Feed, error) {
	roster := m.watch.view.Load().roster
	if len(roster.Aliases) >= MaxIndices && !slices.Contains(roster.Aliases, alias) {
		if err := m.pruneRoster(ctx, roster); err != nil {
			return nil, err
		}
	}
	f, err := m.register(ctx, alias, roster.Track)
	if err != nil {
		return nil, err
	}
	_, err = m.store.UpdateRoster(ctx, m.kafka.Group, m.kafka.Topic, func(r *feed.Roster) error {
		if !slices.Contains(r.Aliases, alias) {
			r.Aliases = append(r.Aliases, alias)
		}
		return nil
	})
	return f, err
}

// pruneRoster makes room by leaving out the indices that have been deleted. Their feeds stay, so that they
// are not created again.
func (m *member) pruneRoster(ctx context.Context, roster feed.Roster) error {
	gone := map[string]bool{}
	for _, alias := range roster.Aliases {
		index, err := m.store.Resolve(ctx, alias)
		if err != nil {
			return err
		} else if index.UUID == "" {
			gone[alias] = true
		}
	}
	if len(gone) == 0 {
		return lasting{errTooManyIndices}
	}
	_, err := m.store.UpdateRoster(ctx, m.kafka.Group, m.kafka.Topic, func(r *feed.Roster) error {
		r.Aliases = slices.DeleteFunc(r.Aliases, func(alias string) bool { return gone[alias] })
		return nil
	})
	return cmp.Or(err, m.watch.refresh(ctx))
}

// register makes this the stream of an alias, and its index a target. An index that is not yet fed gets the
// given track, or with "" one of its own. Only an alias that has never been fed has its index created.
func (m *member) register(ctx context.Context, alias, track string) (result *feed.Feed, err error) {
	err = m.store.Update(ctx, alias, func(f *feed.Feed) error {
		index, err := m.store.Resolve(ctx, alias)
		if err == nil && index.UUID == "" {
			if f.Fed() {
				return lastingf("%s: %w: create it, or run `stream --forget` to start afresh", alias, feed.ErrGone)
			}
			index, err = m.create(ctx, alias)
		}
		if err == nil {
			err = m.takeOver(ctx, f, index)
		}
		if result = f; err != nil {
			return err
		}
		live := f.Target(index.UUID)
		if live == nil {
			f.Targets = append(f.Targets, feed.Target{Index: index.Name, UUID: index.UUID, Routing: m.ownRouting()})
			live = &f.Targets[len(f.Targets)-1]
		}
		if live.Track == "" || feed.IsShared(live.Track) && live.Track != track { // the latter was another group's
			live.Track, live.Built = cmp.Or(track, feed.NewTrack()), time.Time{}
			live.From, err = m.start(ctx)
		}
		m.noteOverrides(live)
		_, routingErr := newDestination(*live, "", index)
		return cmp.Or(err, routingErr)
	})
	return result, err
}

// takeOver makes this the feed's stream, if it may be.
func (m *member) takeOver(ctx context.Context, f *feed.Feed, live feed.Index) error {
	if !f.Fed() {
		f.Stream = new(m.identity)
		f.Stream.Partitions = m.partitionCount.Load()
		for i, t := range f.Targets {
			f.Targets[i].Partitions = f.Stream.Partitions
			if err := f.Admits(t); t.UUID != live.UUID && err != nil {
				f.Targets[i].Track = ""
			} else if err != nil && (t.Versions != "" && t.Versions != m.versions() || !errors.Is(err, feed.ErrNoPosition)) {
				t.From = cmp.Or(t.From, new(repository.StreamPosition)) // so that the other cause is named
				return lastingf("the index %s: %w", t.Index, f.Admits(t))
			}
		}
	}
	if f.Stream.Group != m.kafka.Group {
		seen, err := m.store.LastSeen(ctx, f)
		if err != nil {
			return err
		} else if time.Since(seen) > lease {
			f.Stream.Group = m.kafka.Group
		}
	}
	f.Stream.Partitions = max(f.Stream.Partitions, m.partitionCount.Load())
	return m.fits(f)
}

func (s *sink) create(ctx context.Context, name string) (feed.Index, error) {
	if err := s.store.Create(ctx, name, s.Config); cluster.HasStatus(err, http.StatusBadRequest, http.StatusForbidden) {
		return feed.Index{}, lasting{err}
	} else if err != nil {
		return feed.Index{}, err
	}
	s.notef("Created the index %s.", name)
	return s.store.Resolve(ctx, name)
}

func (s *sink) noteOverrides(t *feed.Target) {
	recorded, own := t.Routing, s.ownRouting()
	if own.Field != "" && own.Field != recorded.Field && !recorded.Carried ||
		own.Strategy != "" && (own.Strategy != cmp.Or(recorded.Strategy, "default") || own.ShardsPerKey != recorded.ShardsPerKey) {
		s.warnf("%s is written as the cluster has recorded: routing field %q, strategy %s, %d shards per key.",
			t.Index, recorded.Field, cmp.Or(recorded.Strategy, "default"), max(1, recorded.ShardsPerKey))
	}
}
