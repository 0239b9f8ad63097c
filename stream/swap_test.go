//go:build pipeline

package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

func TestNoReaderSeesAnUpdateUndone(t *testing.T) {
	eachCluster(t, 2, func(t *testing.T, r *rig) {
		first := r.name + "-first"
		r.do("PUT", "/"+first, fmt.Sprintf(`{"aliases":{%q:{}},"settings":{"refresh_interval":"10ms"}}`, r.name))
		r.opts.Fields.IDField = "id"
		r.start()
		r.eventually("it runs", func() bool { return r.cursor(1).Owner != "" })

		var writers sync.WaitGroup
		var stopped atomic.Bool
		var last, seen atomic.Int64
		writers.Go(func() {
			for n := int64(1); !stopped.Load(); n++ {
				r.produce(0, fmt.Sprintf(`={"id":"a","tenant":"acme","n":%d}`, n))
				r.produce(1, `={"id":"b","tenant":"acme"}`, `{"id":"b","tenant":"acme"}`)
				last.Store(n)
			}
		})
		writers.Go(func() {
			for !stopped.Load() {
				var reply struct {
					Aggregations struct{ N struct{ Value float64 } }
				}
				err := r.client.Do(t.Context(), "POST", "/"+r.name+"/_search?request_cache=false",
					map[string]any{"aggs": map[string]any{"n": map[string]any{"max": map[string]any{"field": "n"}}}}, &reply)
				if n := int64(reply.Aggregations.N.Value); err != nil || n < seen.Swap(n) {
					t.Errorf("a reader went back to %d: %v", n, err)
				}
				time.Sleep(time.Millisecond)
			}
		})
		stop := func() { stopped.Store(true); writers.Wait() }
		defer stop()
		r.eventually("readers see updates", func() bool { return seen.Load() > 3 })
		second := r.addTarget(`{"settings":{"number_of_shards":5,"refresh_interval":-1}}`, offsets(0, 0),
			feed.Routing{Field: "tenant", Strategy: "spread", ShardsPerKey: 1})
		r.swap(r.name, second)
		r.swap(r.name, first)
		r.swap(r.name, second)
		stop()
		source := fmt.Sprintf(` v%d {"id":"a","tenant":"acme","n":%d}`, last.Load()+1, last.Load())
		r.comesToHave(first, "a"+source)
		r.comesToHave(second, "a@0"+source)

		expect.Success(t, r.store.Drop(t.Context(), r.name, first))
		r.do("DELETE", "/"+first, "")
		r.produce(0, `{"id":"a","tenant":"acme"}`)
		r.comesToHave(r.name)
	})
}

func TestABrokenTargetDoesNotHoldUpTheLiveOne(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	r.keepLetters()
	longAgo := &repository.StreamPosition{Time: time.Now().Add(-time.Hour)}
	r.produce(0, `a={"n":"x"}`, `b={"n":"x"}`)
	time.Sleep(5 * time.Millisecond)
	between := &repository.StreamPosition{Time: time.Now()}
	r.produce(0, `c={"n":"x"}`)
	r.start()
	r.eventually("all is read", func() bool { return r.cursor(0).Next == 3 })
	r.trim(0, 1)
	for index, want := range map[string]string{
		r.addTarget("{}", offsets(0), feed.Routing{}):                                                "retention has passed offset 0",
		r.addTarget("{}", longAgo, feed.Routing{}):                                                   "retention may have passed",
		r.addTarget("{}", offsets(9), feed.Routing{}):                                                "it is of another topic",
		r.addTarget(`{"mappings":{"properties":{"n":{"type":"long"}}}}`, offsets(1), feed.Routing{}): "rejects records that the live one took",
	} {
		expect.Error(t, r.store.Await(t.Context(), r.name, index, feed.Wait{Patience: patience}), want)
	}
	index := r.addTarget("{}", between, feed.Routing{})
	r.swap(r.name, index)
	r.produce(0, "d={}")
	r.comesToHave(r.name, `c v4 {"n":"x"}`, "d v5 {}")
}

func TestAFirstStartTakesTheBuildsPositionAndRouting(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	r.produce(0, `a={"t":"built"}`, `b={"t":"acme"}`)
	r.swap(r.name, func() string {
		r.do("PUT", "/"+r.name, "")
		return r.addTarget("{}", offsets(1), feed.Routing{Field: "t"})
	}())
	r.opts.Fields.VersionField = "v"
	_, err := r.drain()
	if !errors.Is(err, feed.ErrMismatch) {
		t.Fatalf("got %v", err)
	}
	r.opts.Fields.VersionField = ""
	r.mustDrain(Stats{Read: 1, Indexed: 1})
	r.has(r.name, `b@acme v3 {"t":"acme"}`)
}

func TestRecordsNameTheirIndices(t *testing.T) {
	eachCluster(t, 1, func(t *testing.T, r *rig) {
		one, two := r.name, r.name+"-two"
		put := func(id, index string) string { return fmt.Sprintf(`%s={"_index":%q}`, id, index) }
		r.opts.Index = ""
		r.keepLetters()
		r.produce(0, put("a", one), put("b", two), "c={}", put("d", "Capital"))
		r.start()
		r.comesToHave(two, "b v3 {}")
		r.swap(one, r.addTarget("{}", offsets(0), feed.Routing{}))
		r.do("DELETE", "/"+two, "")
		r.produce(0, put("e", two), put("f", one))
		r.comesToHave(one, "a v2 {}", "f v7 {}")
		r.eventually("all is committed", func() bool { return r.committed(0) == 6 })
		r.hasLetters("names no index", "Capital", "has been deleted")
	})
}

func TestTheEndIncludesAPromotedIndexThatARecordNames(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	r.do("PUT", "/"+r.name, "")
	r.swap(r.name, r.addTarget("{}", offsets(0), feed.Routing{}))
	r.opts.Index = ""
	r.produce(0, fmt.Sprintf(`a={"_index":%q}`, r.name))
	r.mustDrain(Stats{Read: 1, Indexed: 1})
}

func TestACopyWithTheInletMakesNoBadRecords(t *testing.T) {
	eachCluster(t, 1, func(t *testing.T, r *rig) {
		r.produce(0, "a={}")
		member := r.start()
		r.comesToHave(r.name, "a v2 {}")
		r.do("PUT", "/"+r.name+"-restored", fmt.Sprintf(`{"aliases":{%q:{"is_hidden":true}}}`, r.feed().Targets[0].Inlet()))
		r.produce(0, "b={}")
		r.comesToHave(r.name, "a v2 {}", "b v3 {}")
		member.stop(t)
		r.has(r.name + "-restored")
	})
}

// A member stalls with a write on its way. Another takes over and deletes the document, which the index
// forgets. Then the write lands.
func TestAZombiesLateWriteIsDeletedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, newNode(t), 1)
	r.opts.Config = []byte(`{"settings":{"gc_deletes":"0s"}}`)
	direct, _ := url.Parse(r.opts.Cluster.URL)
	var stalled sync.RWMutex
	var once sync.Once
	caught, landed := make(chan struct{}), make(chan []string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		forward := func() {
			proxytest.To(direct).ServeHTTP(w, request.WithContext(context.Background()))
		}
		if request.URL.Path == "/_bulk" {
			once.Do(func() {
				stalled.Lock()
				defer stalled.Unlock()
				caught <- struct{}{}
				<-caught
				forward()
				forward = func() {}
				landed <- r.documents(r.name)
			})
		}
		stalled.RLock()
		defer stalled.RUnlock()
		forward()
	}))
	t.Cleanup(proxy.Close)

	r.produce(0, "a={}")
	r.opts.Cluster.URL = proxy.URL
	zombie := r.start()
	<-caught
	r.produce(0, "a")
	taken := r.cursor(0)
	taken.Owner, taken.Next, taken.Reach = "successor", 2, 2
	expect.Success(t, r.store.Save(t.Context(), &taken))
	caught <- struct{}{}
	if got := <-landed; len(got) != 1 {
		t.Fatalf("the late write left %q", got)
	}
	r.comesToHave(r.name)
	zombie.stop(t)
}
