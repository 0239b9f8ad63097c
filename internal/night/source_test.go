//go:build pipeline && unix

package night

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/shardsmith/shardsmith/internal/expect"
)

const (
	ids        = 400
	tenants    = 7
	partitions = 3
)

// order is a document. Rev counts the changes of its id, deletes included.
type order struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant"`
	Rev    int    `json:"rev"`
	Text   string `json:"text"`
}

func orderAt(n, rev int) order {
	return order{strconv.Itoa(n), fmt.Sprint("tenant-", n%tenants), rev, fmt.Sprint("Parcel number ", n*rev)}
}

// source is the system of record, which publishes each change to a topic.
type source struct {
	t     *testing.T
	kafka *kgo.Client
	topic string
	rand  *rand.Rand

	mu      sync.Mutex
	exists  [ids][]bool // by revision, from 0
	offsets map[int32]int64
}

func newSource(t *testing.T, topic string) *source {
	broker := os.Getenv("TEST_KAFKA")
	if broker == "" {
		t.Fatal("TEST_KAFKA must be the address of a broker that tools/kafka has started")
	}
	kafka, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0))
	expect.Success(t, err)
	t.Cleanup(kafka.Close)
	create := kmsg.NewPtrCreateTopicsRequest()
	create.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: partitions, ReplicationFactor: 1}}
	created, err := create.RequestWith(t.Context(), kafka)
	expect.Success(t, err)
	expect.Success(t, kerr.ErrorForCode(created.Topics[0].ErrorCode))

	seed := rand.Uint64()
	t.Log("seed", seed)
	s := &source{t: t, kafka: kafka, topic: topic, rand: rand.New(rand.NewPCG(seed, 0)), offsets: map[int32]int64{0: 0}}
	for n := range ids {
		s.exists[n] = []bool{false, n%5 > 0}
	}
	return s
}

// change makes a few updates and deletes. Low ids change often, and many high ones never.
func (s *source) change() {
	var records []*kgo.Record
	s.mu.Lock()
	for range 4 {
		n, exists := s.rand.IntN(1+s.rand.IntN(1+s.rand.IntN(ids))), s.rand.IntN(4) > 0
		o := orderAt(n, len(s.exists[n]))
		s.exists[n] = append(s.exists[n], exists)
		record := &kgo.Record{Key: []byte(o.ID)}
		if exists {
			record.Value, _ = json.Marshal(o)
		} else {
			record.Headers = []kgo.RecordHeader{{Key: "tenant", Value: []byte(o.Tenant)}}
		}
		records = append(records, record)
	}
	s.mu.Unlock()
	if err := s.kafka.ProduceSync(context.Background(), records...).FirstErr(); err != nil {
		s.t.Error(err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		s.offsets[r.Partition] = max(s.offsets[r.Partition], r.Offset+1)
	}
}

// published returns how many changes are in the topic, and the same as --stream-offsets takes it.
func (s *source) published() (changes int64, offsets string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var entries []string
	for partition, offset := range maps.All(s.offsets) {
		changes, entries = changes+offset, append(entries, fmt.Sprintf("%s:%d:%d", s.topic, partition, offset))
	}
	return changes, strings.Join(entries, ",")
}

// awaitChanges returns when some more have been published.
func (s *source) awaitChanges() {
	before, _ := s.published()
	eventually(s.t, func() error {
		if now, _ := s.published(); now < before+60 {
			return fmt.Errorf("only %d changes were published", now-before)
		}
		return nil
	})
}

func (s *source) orders() map[string]order {
	s.mu.Lock()
	defer s.mu.Unlock()
	orders := map[string]order{}
	for n, history := range s.exists {
		if rev := len(history) - 1; history[rev] {
			orders[strconv.Itoa(n)] = orderAt(n, rev)
		}
	}
	return orders
}

// export writes all orders to a new file.
func (s *source) export() string {
	var lines bytes.Buffer
	for _, o := range s.orders() {
		expect.Success(s.t, json.NewEncoder(&lines).Encode(o))
	}
	return writeFile(s.t, "orders.ndjson", lines.String())
}

// advance checks that a search's hits are no older than those of the searches before it. It raises
// seen, the earliest revision of each id that fits all of them.
func (s *source) advance(seen *[ids]int, hits map[string]order) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for n, history := range s.exists {
		hit, found := hits[strconv.Itoa(n)]
		rev := hit.Rev
		if !found {
			for rev = seen[n]; rev < len(history) && history[rev]; {
				rev++
			}
		}
		switch {
		case !found && rev == len(history):
			return fmt.Errorf("order %d is missing, though it has not been deleted since revision %d", n, seen[n])
		case rev < seen[n]:
			return fmt.Errorf("order %d has gone back from revision %d to %d", n, seen[n], rev)
		}
		seen[n] = rev
	}
	return nil
}

// repeat calls f again and again, until stop returns or the test ends.
func repeat(t *testing.T, pause time.Duration, f func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil && !t.Failed(); time.Sleep(pause) {
			f()
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}
