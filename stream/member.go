package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/shardsmith/shardsmith/internal/feed"
)

const (
	// watchEvery is how often a member reads the feeds, and so how long a swap waits for it.
	watchEvery = 200 * time.Millisecond
	// checkEvery is how often it checks the topic and the aliases, and commits.
	checkEvery = time.Second
)

// member is one process of a stream. It has a pass for each track.
type member struct {
	*sink
	kafka          Kafka
	clientOptions  []kgo.Opt
	topic          topic
	id             string
	identity       feed.Stream // without its partitions
	partitionCount atomic.Int32
	watch          *watch
	moved          chan struct{} // says that a pass has come further

	// These belong to the goroutine of Run.
	group    *group
	assigned []int32
	placed   bool // the group has given it its share, which may be empty
	passes   map[string]*pass
	live     map[string]bool // the tracks that readers see
}

// Run keeps an index fresh from a topic, as a member of a consumer group, until ctx ends. It then finishes
// the writes that are under way, and returns no error. It waits out faults of the brokers and the cluster,
// and returns those that would last.
func Run(ctx context.Context, kafka Kafka, opts Options) (Stats, error) {
	m, err := newMember(ctx, kafka, opts)
	if err != nil {
		return Stats{}, err
	}
	defer m.close()
	if m.Index != "" {
		_, err = m.register(ctx, m.Index, "")
	}
	if err == nil {
		err = m.rejoinRoster(ctx)
	}
	if err == nil {
		m.group, err = m.join(ctx)
	}
	if err != nil {
		return Stats{}, err
	}
	defer m.group.leave()
	err = m.supervise(ctx)
	err = cmp.Or(err, m.stopPasses(context.WithoutCancel(ctx)))
	return m.counts(), err
}

func newMember(ctx context.Context, kafka Kafka, opts Options) (*member, error) {
	clientOptions, err := kafka.clientOptions()
	if err != nil {
		return nil, err
	}
	s, err := newSink(opts)
	if err != nil {
		return nil, err
	}
	kafka.Group = s.group(kafka)
	m := &member{sink: s, kafka: kafka, clientOptions: clientOptions, id: rand.Text(), passes: map[string]*pass{}}
	m.moved = make(chan struct{}, 1)
	m.watch = &watch{store: s.store, index: s.Index, roster: m.readRoster}
	client, err := kgo.NewClient(clientOptions...)
	if err != nil {
		s.close()
		return nil, err
	}
	m.topic = topic{client, kafka.Topic}
	described, err := m.topic.describe(ctx)
	if err == nil && kafka.DeadLetterTopic != "" {
		var grave graveyard
		if grave, err = openLetterTopic(ctx, kafka.DeadLetterTopic, clientOptions); err == nil {
			s.graves = append(s.graves, grave)
		}
	}
	if err != nil {
		m.close()
		return nil, err
	}
	m.identity = feed.Stream{Topic: kafka.Topic, TopicID: incarnation(described), Group: kafka.Group, Versions: s.versions()}
	m.partitionCount.Store(int32(len(described.Partitions)))
	return m, nil
}

func (m *member) close() {
	m.topic.client.Close()
	m.sink.close()
}

// rejoinRoster takes the first view, and registers again the indices that records have named.
func (m *member) rejoinRoster(ctx context.Context) error {
	if err := m.watch.refresh(ctx); err != nil {
		return err
	}
	roster := m.watch.view.Load().roster
	for _, alias := range roster.Aliases {
		if _, err := m.register(ctx, alias, roster.Track); err != nil && !errors.Is(err, feed.ErrGone) {
			return err
		}
	}
	return nil
}

func (m *member) supervise(ctx context.Context) error {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	var checked time.Time
	for ctx.Err() == nil {
		var err error
		select {
		case <-ctx.Done():
			continue
		case err = <-m.group.faults:
		case h := <-m.group.handovers:
			err, checked = m.hand(ctx, h), time.Time{}
		case <-m.moved:
			if !m.atEnd() {
				continue
			}
		case <-ticker.C:
		}
		// The last records may have named an index with tracks of its own, for which reconcile starts passes.
		wasAtEnd := m.kafka.UntilEnd && m.atEnd()
		if err == nil && time.Since(checked) >= checkEvery {
			if err = m.check(ctx); err == nil {
				checked = time.Now()
				m.report(ctx)
			}
		}
		if err == nil {
			err = m.reconcile(ctx)
		}
		switch {
		case isLasting(err):
			return err
		case err != nil && ctx.Err() == nil:
			m.warnf("Trying again: %v", err)
		case wasAtEnd && m.atEnd():
			return nil
		}
	}
	return nil
}

// hand ends all passes. They start again on the new partitions.
func (m *member) hand(ctx context.Context, h handover) (err error) {
	defer close(h.done)
	if m.placed = h.gained; len(h.partitions) == 0 {
		return nil
	}
	err = m.stopPasses(context.WithoutCancel(ctx))
	m.assigned = slices.DeleteFunc(slices.Clone(m.assigned), func(p int32) bool { return slices.Contains(h.partitions, p) })
	if h.gained {
		m.assigned = append(m.assigned, h.partitions...)
	}
	return err
}

// stopPasses ends them all, and commits. It returns the lasting fault of a live one.
func (m *member) stopPasses(ctx context.Context) (err error) {
	for _, p := range m.passes {
		p.stop()
	}
	for track, p := range m.passes {
		if <-p.done; m.live[track] && isLasting(p.err) {
			err = p.err
		}
	}
	m.report(ctx)
	clear(m.passes)
	clear(m.group.committed)
	return err
}

// report commits what every live pass has written.
func (m *member) report(ctx context.Context) {
	if m.Progress != nil {
		m.Progress(m.counts())
	}
	next := map[int32]int64{}
	for track := range m.live {
		p := m.passes[track]
		if p == nil || p.progress.Load() == nil {
			return
		}
		for _, partition := range p.partitions {
			offset := p.progress.Load().cursor(partition).Next
			if least, known := next[partition]; !known || offset < least {
				next[partition] = offset
			}
		}
	}
	if err := m.group.commit(ctx, next); err != nil && ctx.Err() == nil {
		m.warnf("The group's offsets were not committed: %v", err)
	}
}

// tellMoved lets a run that is to stop at the end do so at once.
func (m *member) tellMoved() {
	if m.kafka.UntilEnd {
		select {
		case m.moved <- struct{}{}:
		default:
		}
	}
}

func (m *member) atEnd() bool {
	for _, p := range m.passes {
		now := p.progress.Load()
		if !p.reviewed && (now == nil || slices.ContainsFunc(p.partitions, func(i int32) bool { return now.cursor(i).Next < now.ends[i] })) {
			return false
		}
	}
	return m.placed && (len(m.passes) > 0 || len(m.assigned) == 0)
}
