package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// handover is a change of a member's partitions. The group waits until done is closed.
type handover struct {
	partitions []int32
	gained     bool
	done       chan struct{}
}

// group is a membership that fetches nothing: it only says which partitions are whose, and takes commits.
type group struct {
	client    *kgo.Client
	topic     string
	handovers chan handover
	faults    chan error
	leave     func()
	committed map[int32]int64
}

func (m *member) sessionTimeout() time.Duration {
	return cmp.Or(m.kafka.SessionTimeout, DefaultSessionTimeout)
}

func (m *member) heartbeat() time.Duration { return min(m.sessionTimeout()/5, time.Second) }

func (m *member) join(ctx context.Context) (*group, error) {
	g := &group{topic: m.kafka.Topic, handovers: make(chan handover), faults: make(chan error), committed: map[int32]int64{}}
	joined, cancel := context.WithCancel(context.WithoutCancel(ctx))
	tell := func(gained bool) func(context.Context, *kgo.Client, map[string][]int32) {
		return func(_ context.Context, client *kgo.Client, topics map[string][]int32) {
			client.PauseFetchTopics(g.topic)
			h := handover{topics[g.topic], gained, make(chan struct{})}
			select {
			case g.handovers <- h:
				<-h.done
			case <-joined.Done():
			}
		}
	}
	var err error
	g.client, err = kgo.NewClient(slices.Concat(m.clientOptions, []kgo.Opt{
		kgo.ConsumerGroup(m.kafka.Group), kgo.ConsumeTopics(g.topic), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(m.sessionTimeout()), kgo.HeartbeatInterval(m.heartbeat()), kgo.MetadataMinAge(time.Second),
		kgo.OnPartitionsAssigned(tell(true)), kgo.OnPartitionsRevoked(tell(false)), kgo.OnPartitionsLost(tell(false)),
	})...)
	if err != nil {
		cancel()
		return nil, err
	}
	g.leave = func() {
		cancel()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		_ = g.client.LeaveGroupContext(ctx) // or else the session times out
		g.client.Close()
	}
	go func() {
		for joined.Err() == nil {
			if err := g.client.PollFetches(joined).Err(); err != nil {
				select {
				case g.faults <- kafkaError(fmt.Errorf("the group %s: %w", m.kafka.Group, err)):
				case <-joined.Done():
				}
			}
		}
	}()
	return g, nil
}

// commit shows the group's progress to Kafka's tools. A stream itself starts from its cursors.
func (g *group) commit(ctx context.Context, next map[int32]int64) (err error) {
	offsets := map[int32]kgo.EpochOffset{}
	for partition, offset := range next {
		if last, known := g.committed[partition]; !known || last != offset {
			offsets[partition] = kgo.EpochOffset{Epoch: -1, Offset: offset}
		}
	}
	if len(offsets) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, beat)
	defer cancel()
	g.client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{g.topic: offsets},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, failure error) {
			if err = failure; err != nil {
				return
			}
			for _, t := range reply.Topics {
				for _, p := range t.Partitions {
					if refusal := kerr.ErrorForCode(p.ErrorCode); refusal == nil {
						g.committed[p.Partition] = next[p.Partition]
					} else if !errors.Is(refusal, kerr.RebalanceInProgress) {
						err = refusal
					}
				}
			}
		})
	return err
}
