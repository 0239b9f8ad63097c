//go:build pipeline

package stream

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// patience bounds a wait that only a fault makes long.
const patience = time.Minute

// rig is a topic of its own on the real broker, and an index of the same name.
type rig struct {
	*target
	kafka    Kafka
	producer *kgo.Client

	mu    sync.Mutex
	notes []string
}

// eachCluster runs a test against our node, and against the servers of TEST_SERVERS.
func eachCluster(t *testing.T, partitions int32, test func(*testing.T, *rig)) {
	t.Parallel()
	t.Run("shardsmith", func(t *testing.T) { test(t, newRig(t, newNode(t), partitions)) })
	if os.Getenv("TEST_SERVERS") != "" {
		oracle.Each(t, func(t *testing.T, s oracle.Server) {
			r := newRig(t, newTarget(t, s.URL), partitions)
			t.Cleanup(func() { _ = r.client.Do(context.Background(), "DELETE", "/"+r.name+"*", nil, nil) })
			test(t, r)
		})
	}
}

func newRig(t *testing.T, to *target, partitions int32) *rig {
	broker := os.Getenv("TEST_KAFKA")
	if broker == "" {
		t.Fatal("TEST_KAFKA must name a broker that tools/kafka started")
	}
	r := &rig{target: to, kafka: Kafka{Brokers: []string{broker}, Topic: to.name, SessionTimeout: 3 * time.Second}}
	r.opts.Note = func(note string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.notes = append(r.notes, note)
	}
	t.Cleanup(func() { t.Log(strings.Join(r.notes, "\n")) })
	r.producer = r.newClient()
	r.createTopic(r.name, partitions)
	return r
}

func (r *rig) newClient(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(r.kafka.Brokers...), kgo.DefaultProduceTopic(r.kafka.Topic), kgo.DisableClientMetrics(),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.MetadataMinAge(50*time.Millisecond))...)
	expect.Success(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

func (r *rig) createTopic(name string, partitions int32, configs ...string) {
	asked := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		asked.Configs = append(asked.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	reply, err := (&kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{asked}, TimeoutMillis: 30000}).RequestWith(r.t.Context(), r.producer)
	expect.Success(r.t, err)
	expect.Success(r.t, kerr.ErrorForCode(reply.Topics[0].ErrorCode))
	client := r.producer
	r.t.Cleanup(func() { r.deleteTopic(client, name) })
	r.eventually("the topic exists", func() bool {
		described, err := topic{r.producer, name}.describe(r.t.Context())
		return err == nil && described.TopicID == reply.Topics[0].TopicID
	})
}

func (r *rig) deleteTopic(client *kgo.Client, name string) {
	request := kmsg.DeleteTopicsRequest{Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}, TimeoutMillis: 30000}
	_, err := request.RequestWith(context.Background(), client)
	expect.Success(r.t, err)
}

// records reads entries of the form KEY=VALUE, or KEY for a null.
func records(partition int32, entries ...string) (list []*kgo.Record) {
	for _, entry := range entries {
		record := recordOf(entry)
		list = append(list, &kgo.Record{Partition: partition, Key: record.Key, Value: record.Value})
	}
	return list
}

func (r *rig) produce(partition int32, entries ...string) {
	r.t.Helper()
	expect.Success(r.t, r.producer.ProduceSync(r.t.Context(), records(partition, entries...)...).FirstErr())
}

func (r *rig) trim(partition int32, offset int64) {
	request := kmsg.DeleteRecordsRequest{TimeoutMillis: 30000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: r.name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: offset}}},
	}}
	_, err := request.RequestWith(r.t.Context(), r.producer)
	expect.Success(r.t, err)
}

// drain runs the stream to the topic's end.
func (r *rig) drain() (Stats, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	kafka := r.kafka
	kafka.UntilEnd = true
	stats, err := Run(ctx, kafka, r.opts)
	if ctx.Err() != nil {
		r.t.Fatalf("the stream did not end: %+v, %v", stats, err)
	}
	return stats, err
}

func (r *rig) mustDrain(want Stats) {
	r.t.Helper()
	got, err := r.drain()
	if expect.Success(r.t, err); got != want {
		r.t.Fatalf("got %+v, want %+v", got, want)
	}
}

// running is a member in the background.
type running struct {
	cancel context.CancelFunc
	wait   func() (Stats, error)
}

func (r *rig) start() running {
	ctx, cancel := context.WithTimeout(r.t.Context(), 3*patience)
	kafka, opts := r.kafka, r.opts
	m := running{cancel, sync.OnceValues(func() (Stats, error) { return Run(ctx, kafka, opts) })}
	go func() { _, _ = m.wait() }()
	r.t.Cleanup(func() { _, _ = m.wait() })
	return m
}

func (m running) stop(t *testing.T) Stats {
	t.Helper()
	m.cancel()
	stats, err := m.wait()
	expect.Success(t, err)
	return stats
}

func (r *rig) feed() *feed.Feed {
	f, err := r.store.Read(r.t.Context(), r.name)
	expect.Success(r.t, err)
	return f
}

// cursor returns that of the first target.
func (r *rig) cursor(partition int32) feed.Cursor {
	if f := r.feed(); len(f.Targets) > 0 {
		cursors, err := r.store.Cursors(r.t.Context(), f.Targets[0].Track, []int32{partition})
		expect.Success(r.t, err)
		return cursors[0]
	}
	return feed.Cursor{}
}

func (r *rig) committed(partition int32) int64 {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics = "shardsmith-"+r.name, []kmsg.OffsetFetchRequestTopic{{Topic: r.name, Partitions: []int32{partition}}}
	reply, err := request.RequestWith(r.t.Context(), r.producer)
	expect.Success(r.t, err)
	return reply.Topics[0].Partitions[0].Offset
}

// addTarget creates an index as a promotion would restore one, and returns its name.
func (r *rig) addTarget(config string, from *repository.StreamPosition, routing feed.Routing) string {
	index := fmt.Sprintf("%s-%s", r.name, strings.ToLower(rand.Text()[:6]))
	r.do("PUT", "/"+index, config)
	expect.Success(r.t, r.store.Add(r.t.Context(), r.name, feed.Target{Index: index, From: from, Versions: r.opts.versions(), Routing: routing}))
	return index
}

func (r *rig) swap(alias, index string) {
	r.t.Helper()
	expect.Success(r.t, r.store.Swap(r.t.Context(), []feed.Move{{Alias: alias, Index: index}}, feed.Wait{Patience: patience}, func(ctx context.Context) error {
		live, err := r.store.Resolve(ctx, alias)
		remove := fmt.Sprintf(`{"remove":{"index":%q,"alias":%q}}`, live.Name, alias)
		if live.Name == alias {
			remove = fmt.Sprintf(`{"remove_index":{"index":%q}}`, alias)
		}
		r.do("POST", "/_aliases", fmt.Sprintf(`{"actions":[%s,{"add":{"index":%q,"alias":%q}}]}`, remove, index, alias))
		return err
	}))
}

func (x *target) eventually(what string, holds func() bool) {
	x.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			x.t.Fatalf("it never came to be that %s", what)
		}
	}
}

func (x *target) comesToHave(index string, want ...string) {
	x.t.Helper()
	x.eventually(fmt.Sprintf("%s has %q", index, want), func() bool { return slices.Equal(want, x.documents(index)) })
}

func offsets(next ...int64) *repository.StreamPosition {
	position := &repository.StreamPosition{Offsets: map[int32]int64{}}
	for partition, offset := range next {
		position.Offsets[int32(partition)] = offset
	}
	return position
}
