package stream

import (
	"context"
	"errors"
	"slices"

	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// countInTopic returns the number of partitions, unless the topic has been recreated.
func (m *member) countInTopic(ctx context.Context) (int32, error) {
	described, err := m.topic.describe(ctx)
	if err != nil {
		return 0, kafkaError(err)
	}
	if incarnation(described) != m.identity.TopicID {
		return 0, m.recreated()
	}
	return int32(len(described.Partitions)), nil
}

// check looks for changes of the topic, and finds the live tracks.
func (m *member) check(ctx context.Context) error {
	count, err := m.countInTopic(ctx)
	if err != nil {
		return err
	}
	if count > m.partitionCount.Load() {
		m.partitionCount.Store(count)
		m.group.client.ForceMetadataRefresh()
		m.notef("%s now has %d partitions.", m.topic.name, count)
		if m.versions() == repository.OffsetVersions {
			m.notef("A key that has moved to another partition may now look stale, which makes its records dead letters. A rebuild ends that.")
		}
	}
	return m.findLive(ctx)
}

// findLive fails if an alias has come to an index that is not fed. It reads the aliases before the feeds,
// since a promotion adds a target before it moves the alias.
func (m *member) findLive(ctx context.Context) (err error) {
	indices := map[string]feed.Index{}
	for _, f := range m.watch.view.Load().feeds {
		if f.Alias == m.Index || slices.ContainsFunc(f.Targets, ownsTrack) {
			if indices[f.Alias], err = m.store.Resolve(ctx, f.Alias); err != nil {
				return err
			}
		}
	}
	if err := m.watch.refresh(ctx); err != nil {
		return err
	}
	now, live := m.watch.view.Load(), map[string]bool{}
	if now.roster.Track != "" {
		live[now.roster.Track] = true
	}
	for _, f := range now.feeds {
		index, resolved := indices[f.Alias]
		switch t := f.Target(index.UUID); {
		case !resolved || index.UUID == "" && f.Alias != m.Index:
		case t != nil && t.Track != "":
			live[t.Track] = true
		default:
			// The alias may have moved on, and its former index been dropped, between the two reads.
			if again, err := m.store.Resolve(ctx, f.Alias); err != nil || again.UUID != index.UUID {
				return err
			}
			if index.UUID == "" {
				return lastingf("%s: %w", f.Alias, feed.ErrGone)
			}
			if err := m.fits(&f); err != nil {
				return err
			}
			return lastingf("%s is now the index %s, which no promotion has caught up: start the stream again to feed it from the start", f.Alias, index.Name)
		}
	}
	m.live = live
	return nil
}

func ownsTrack(t feed.Target) bool { return t.Track != "" && !feed.IsShared(t.Track) }

// reconcile has a pass running for each track, and none else.
func (m *member) reconcile(ctx context.Context) error {
	if err := m.watch.refresh(ctx); err != nil {
		return err
	}
	now, wanted := m.watch.view.Load(), map[string]*pass{}
	if now.roster.Track != "" {
		wanted[now.roster.Track] = &pass{from: now.roster.From}
	}
	for _, f := range now.feeds {
		if err := m.fits(&f); err != nil {
			return err
		}
		if err := m.countPartitions(ctx, &f); err != nil {
			return err
		}
		for _, t := range f.Targets {
			if ownsTrack(t) {
				wanted[t.Track] = &pass{from: t.From, alias: f.Alias, target: t}
			}
		}
	}
	for track, p := range m.passes {
		if wanted[track] == nil {
			p.stop()
			<-p.done
			delete(m.passes, track)
			delete(m.live, track)
		} else if err := m.review(ctx, p); err != nil {
			return err
		}
	}
	for track, p := range wanted {
		if m.passes[track] == nil && len(m.assigned) > 0 {
			reading, stop := context.WithCancel(ctx)
			p.member, p.track, p.partitions, p.stop, p.done = m, track, m.assigned, stop, make(chan struct{})
			m.passes[track] = p
			go p.run(reading)
		}
	}
	return nil
}

// countPartitions records new partitions before any is claimed, so that no swap overlooks one.
func (m *member) countPartitions(ctx context.Context, f *feed.Feed) error {
	count := m.partitionCount.Load()
	for _, partition := range m.assigned {
		count = max(count, partition+1)
	}
	if count <= f.Stream.Partitions {
		return nil
	}
	return m.store.Update(ctx, f.Alias, func(f *feed.Feed) error {
		if f.Fed() {
			f.Stream.Partitions = max(f.Stream.Partitions, count)
		}
		return nil
	})
}

func (p *pass) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// review deals with a pass that a fault has ended. That of a live index ends the run; any other is left
// in its cursors, for a promotion to find.
func (m *member) review(ctx context.Context, p *pass) error {
	if !p.ended() || p.err == nil || p.reviewed && !m.live[p.track] {
		return nil
	}
	if err := m.findLive(ctx); err != nil {
		return err
	}
	switch {
	case m.live[p.track]:
		return lasting{p.err}
	case errors.Is(p.err, feed.ErrGone):
		if err := m.store.DropTarget(ctx, p.alias, p.target.UUID); err != nil {
			return err
		}
	}
	p.reviewed = true
	m.notef("%s, which %s does not point to, is no longer kept fresh: %v", p.target.Index, p.alias, p.err)
	return nil
}
