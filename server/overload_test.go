package server_test

import (
	"fmt"
	"net/http"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestOverloadAnswers429WithinBoundsAndRecovers(t *testing.T) {
	const clients, rounds, docs, budget = 64, 3, 10, 2 << 20
	n := servertest.Start(t, server.Options{Data: t.TempDir(), Limits: server.Limits{InFlightBytes: budget, BufferBytes: 4 << 20, Writes: 1, WriteQueue: 4}})
	n.Must("PUT", "/logs", `{"mappings": {"enabled": false}}`)
	bulk := strings.Repeat(fmt.Sprintf("{\"index\":{}}\n{\"text\":%q}\n", strings.Repeat("x", 100_000)), docs)
	before := liveHeap()

	// Two senders that dawdle have all of the budget, so everyone else is refused at first.
	finishers := []func() int{begin(t, n, "POST /logs/_bulk", bulk), begin(t, n, "POST /logs/_bulk", bulk)}
	var accepted, refused atomic.Int64
	var load, firstRound sync.WaitGroup
	firstRound.Add(clients)
	for range clients {
		load.Go(func() {
			for round := range rounds {
				switch response := n.Do("POST", "/logs/_bulk", bulk); {
				case response.Status == http.StatusTooManyRequests:
					refused.Add(1)
				case response.Get("errors") == "false":
					accepted.Add(1)
				default:
					t.Errorf("got %d %.300s", response.Status, response.Body)
				}
				if round == 0 {
					firstRound.Done()
				}
			}
		})
	}
	firstRound.Wait()
	for _, finish := range finishers {
		if status := finish(); status == http.StatusOK {
			accepted.Add(1)
		} else {
			t.Errorf("got %d", status)
		}
	}
	ended := make(chan struct{})
	go func() { load.Wait(); close(ended) }()
	gauge := regexp.MustCompile(`(?m)^shardsmith_http_in_flight_bytes (.*)`)
	for running := true; running; {
		select {
		case <-ended:
			running = false
		default:
		}
		inFlight, err := strconv.ParseFloat(gauge.FindStringSubmatch(n.Must("GET", "/_metrics", "").Body)[1], 64)
		if grown := liveHeap() - before; err != nil || inFlight > budget*1.1 || grown > clients*int64(len(bulk))*3/4 {
			t.Errorf("%v bytes are in flight, and the heap has grown by %d: %v", inFlight, grown, err)
		}
	}

	n.Must("POST", "/logs/_bulk?refresh", bulk)
	if got := n.Must("GET", "/logs/_count", "").Get("count"); refused.Load() < clients || got != fmt.Sprint((accepted.Load()+1)*docs) {
		t.Errorf("%d bulks were refused and %d accepted, and there are %s documents", refused.Load(), accepted.Load(), got)
	}
}
