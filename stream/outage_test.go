//go:build pipeline

package stream

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// brokerGate stands before the broker, and puts its own port into the replies. While it is shut, the broker is away.
type brokerGate struct {
	mu   sync.Mutex
	shut bool
	open []net.Conn
}

func (r *rig) gateBroker() *brokerGate {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Success(r.t, err)
	g, broker := new(brokerGate), r.kafka.Brokers[0]
	r.t.Cleanup(func() { _ = listener.Close(); g.set(true) })
	r.kafka.Brokers = []string{listener.Addr().String()}
	onWire := func(address string) []byte {
		parsed := netip.MustParseAddrPort(address)
		return binary.BigEndian.AppendUint32([]byte(parsed.Addr().String()), uint32(parsed.Port()))
	}
	theirs, ours := onWire(broker), onWire(listener.Addr().String())
	relay := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		server, err := net.Dial("tcp", broker)
		if err != nil {
			return
		}
		go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
		for length := make([]byte, 4); err == nil; {
			var reply bytes.Buffer
			if _, err = io.ReadFull(server, length); err == nil {
				_, err = io.CopyN(&reply, server, int64(binary.BigEndian.Uint32(length)))
			}
			if err == nil {
				_, err = client.Write(slices.Concat(length, bytes.ReplaceAll(reply.Bytes(), theirs, ours)))
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			g.mu.Lock()
			if g.open = append(g.open, client); g.shut {
				_ = client.Close()
			} else {
				go relay(client)
			}
			g.mu.Unlock()
		}
	}()
	return g
}

func (g *brokerGate) set(shut bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shut = shut
	for _, conn := range g.open {
		_ = conn.Close()
	}
	g.open = nil
}

// gateCluster returns the percentage of requests that a proxy answers for the cluster, or whose reply it loses.
func (r *rig) gateCluster() *atomic.Int32 {
	direct, _ := url.Parse(r.opts.Cluster.URL)
	failing, forward := new(atomic.Int32), proxytest.To(direct)
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case rand.Int32N(100) >= failing.Load():
			forward.ServeHTTP(w, request)
		case rand.N(2) == 0:
			w.WriteHeader([]int{http.StatusNotFound, http.StatusTooManyRequests, http.StatusServiceUnavailable}[rand.N(3)])
		default:
			forward.ServeHTTP(httptest.NewRecorder(), request)
			panic(http.ErrAbortHandler)
		}
	}))
	r.t.Cleanup(proxy.Close)
	r.opts.Cluster.URL = proxy.URL
	return failing
}

func TestOutagesLoseNothing(t *testing.T) {
	eachCluster(t, 2, func(t *testing.T, r *rig) {
		broker, failing := r.gateBroker(), r.gateCluster()
		first := r.start()
		r.eventually("it runs", func() bool { return r.cursor(1).Owner != "" })
		second := r.start()
		spare := r.addTarget(`{"settings":{"number_of_shards":2}}`, offsets(0, 0), feed.Routing{})
		r.eventually("both run", func() bool {
			a, b := r.cursor(0).Owner, r.cursor(1).Owner
			return a != "" && b != "" && a != b
		})

		model, next := map[int32]string{}, [2]int{}
		produceFor := func(d time.Duration) {
			for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
				id := rand.Int32N(40)
				entry, offset := fmt.Sprint(id), next[id%2]
				if delete(model, id); rand.N(3) > 0 {
					model[id], entry = fmt.Sprintf("%d v%d {}", id, firstOffsetVersion+offset), entry+"={}"
				}
				r.produce(id%2, entry)
				next[id%2]++
			}
		}
		brokerAway := time.Second
		if oracle.Full() {
			brokerAway = 15 * r.kafka.SessionTimeout // beyond all of the client's own retries
		}
		failing.Store(15)
		produceFor(time.Second)
		failing.Store(100)
		produceFor(time.Second / 2)
		failing.Store(0)
		broker.set(true)
		produceFor(brokerAway)
		broker.set(false)
		produceFor(time.Second / 2)

		want := slices.Sorted(maps.Values(model))
		r.comesToHave(r.name, want...)
		r.comesToHave(spare, want...)
		first.stop(t)
		second.stop(t)
	})
}

// firstOffset returns that of the first record which a reader gets.
func (r *rig) firstOffset() int64 {
	consumer := r.newClient(kgo.ConsumeTopics(r.name))
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	fetches := consumer.PollRecords(ctx, 1)
	expect.Success(r.t, fetches.Err())
	return fetches.Records()[0].Offset
}

func TestACompactedTopic(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	r.deleteTopic(r.producer, r.name)
	r.createTopic(r.name, 1, "cleanup.policy=compact", "segment.ms=1", "min.cleanable.dirty.ratio=0", "delete.retention.ms=0")
	r.producer = r.newClient()
	r.produce(0, `a={"n":0}`)
	r.mustDrain(Stats{Read: 1, Indexed: 1})
	r.produce(0, `b={"n":1}`, "a", `b={"n":3}`)
	last := 3
	r.eventually("the delete is gone", func() bool {
		r.produce(0, "c={}") // which rolls a segment
		last++
		time.Sleep(200 * time.Millisecond)
		return r.firstOffset() == 3
	})
	longAgo := time.Now().Add(-time.Hour)

	stopped := r.cursor(0)
	stopped.Since, stopped.Reach = longAgo, 2 // so its replay also ends in a gap
	expect.Success(t, r.store.Save(t.Context(), &stopped))
	_, err := r.drain()
	expect.Error(t, err, "compaction may have removed deletes")
	stopped = r.cursor(0)
	stopped.Since = time.Now()
	expect.Success(t, r.store.Save(t.Context(), &stopped))
	r.start()

	want := []string{`b v5 {"n":3}`, fmt.Sprintf("c v%d {}", firstOffsetVersion+last)}
	for i, c := range []struct {
		from  *repository.StreamPosition
		built time.Time
		fault string
	}{
		{offsets(1), longAgo, "compaction may have removed deletes"},
		{&repository.StreamPosition{Time: longAgo}, time.Now(), "compaction may have removed deletes"},
		{offsets(1), time.Now(), ""},
	} {
		index := fmt.Sprint(r.name, "-", i)
		r.do("PUT", "/"+index, "")
		expect.Success(t, r.store.Add(t.Context(), r.name, feed.Target{Index: index, From: c.from, Built: c.built, Versions: r.opts.versions()}))
		if err := r.store.Await(t.Context(), r.name, index, feed.Wait{Patience: patience}); c.fault != "" {
			expect.Error(t, err, c.fault)
		} else {
			expect.Success(t, err)
			r.has(index, want...)
		}
	}
}
