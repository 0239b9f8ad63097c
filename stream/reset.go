package stream

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
)

// Reset has the next [Run] start every index of a stream again at [Kafka.From], on this topic. It is the way
// on after a topic was changed, recreated or cut short, or retention passed. If offsets may be used again,
// versions from them continue above the earlier ones.
func Reset(ctx context.Context, kafka Kafka, opts Options) error {
	m, err := newMember(ctx, kafka, opts)
	if err != nil {
		return err
	}
	defer m.close()
	from, err := m.start(ctx)
	if err != nil {
		return err
	}
	shared := feed.NewSharedTrack()
	var before feed.Roster
	if m.perRecord() {
		if _, err := m.store.UpdateRoster(ctx, m.kafka.Group, m.kafka.Topic, func(r *feed.Roster) error {
			before, r.Track, r.From, r.TopicID = *r, shared, from, m.identity.TopicID
			return nil
		}); err != nil {
			return err
		}
	}
	return m.eachAlias(before, func(alias string) error {
		var old []string
		err := m.store.Update(ctx, alias, func(f *feed.Feed) error {
			if old = nil; !f.Fed() {
				return fmt.Errorf("no stream has fed %s", alias)
			}
			began := f.Stream.Began
			for i := range f.Targets {
				if t := &f.Targets[i]; t.Track != "" {
					used, err := m.usedOffsets(ctx, f.Stream, t.Track)
					if err != nil {
						return err
					}
					if used > 0 {
						began = time.Now().UTC()
					}
					old, t.Base, t.From, t.Built = append(old, t.Track), t.Base+used, from, time.Time{}
					if t.Track = feed.NewTrack(); feed.IsShared(old[len(old)-1]) {
						t.Track = shared
					}
				}
			}
			versions := f.Stream.Versions
			*f.Stream, f.Hold = m.identity, nil
			f.Stream.Versions, f.Stream.Partitions, f.Stream.Began = versions, m.partitionCount.Load(), began
			return m.fits(f)
		})
		for _, track := range old {
			if err == nil {
				err = m.store.DeleteTrack(ctx, track)
			}
		}
		return err
	})
}

// usedOffsets returns the highest reach of a track if the topic may give its offsets to other records, or else 0.
func (m *member) usedOffsets(ctx context.Context, old *feed.Stream, track string) (used int64, err error) {
	cursors, err := m.store.Cursors(ctx, track, feed.Partitions(old.Partitions))
	if err != nil {
		return 0, err
	}
	ends, err := m.topic.list(ctx, feed.Partitions(m.partitionCount.Load()), latest, readUncommitted)
	reused := old.Topic != m.identity.Topic || old.TopicID != m.identity.TopicID
	for _, c := range cursors {
		used, reused = max(used, c.Reach, c.Goal), reused || c.Reach > ends[c.Partition]
	}
	if !reused {
		used = 0
	}
	return used, err
}

// Forget removes a stream from the cluster's state, so that its aliases count as never fed. It changes no
// document, and needs of kafka only the group and the topic.
func Forget(ctx context.Context, kafka Kafka, opts Options) error {
	s, err := newSink(opts)
	if err != nil {
		return err
	}
	defer s.close()
	var roster feed.Roster
	update := func(change func(*feed.Roster)) (err error) {
		if s.perRecord() {
			_, err = s.store.UpdateRoster(ctx, s.group(kafka), kafka.Topic, func(r *feed.Roster) error { change(r); return nil })
		}
		return err
	}
	if err := update(func(r *feed.Roster) { roster = *r }); err != nil {
		return err
	}
	if err := s.eachAlias(roster, func(alias string) error {
		if f, err := s.store.Read(ctx, alias); err == nil && !f.Fed() {
			s.notef("No stream feeds %s, so there is none to forget.", alias)
		}
		return s.store.Forget(ctx, alias)
	}); err != nil {
		return err
	}
	return update(func(r *feed.Roster) { *r = feed.Roster{} })
}

func (s *sink) group(k Kafka) string { return cmp.Or(k.Group, "shardsmith-"+cmp.Or(s.Index, k.Topic)) }

func (s *sink) eachAlias(roster feed.Roster, do func(alias string) error) error {
	for _, alias := range append(roster.Aliases, s.Index) {
		if alias != "" {
			if err := do(alias); err != nil {
				return err
			}
		}
	}
	return nil
}
