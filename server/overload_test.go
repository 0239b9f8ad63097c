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

func TestLargeResponsesShareTheBudgetWhileTheyAreGathered(t *testing.T) {
	const docs = 300
	n := servertest.Start(t, server.Options{Limits: server.Limits{InFlightBytes: 2 << 20}})
	n.Must("PUT", "/big", `{"mappings": {"enabled": false}}`)
	var bulk, updates, ids string
	for i := range docs {
		bulk += fmt.Sprintf("{\"index\":{\"_id\":%d}}\n{\"text\":%q}\n", i, strings.Repeat("x", 10_000))
		updates += fmt.Sprintf("{\"update\":{\"_id\":%d}}\n{\"doc\":{},\"_source\":true}\n", i)
		ids += fmt.Sprintf(`,"%d"`, i)
	}
	n.Must("POST", "/big/_bulk?refresh", bulk)
	scroll := n.Must("POST", "/big/_search?scroll=1m&size=150", "").Get("_scroll_id")
	requests := [][2]string{
		{"/big/_search?size=300", ""}, {"/big/_mget", `{"ids":[` + ids[1:] + `]}`}, {"/big/_msearch", "{}\n{\"size\":300}\n"},
		{"/big/_bulk", updates}, {"/_search/scroll?scroll=1m&scroll_id=" + scroll, ""},
	}
	check := func(refused bool) {
		for _, r := range requests {
			response := n.Do("POST", r[0], r[1])
			if strings.Contains(response.Body, `"status":429`) != refused || !refused && len(response.Body) < docs/2*10_000 {
				t.Errorf("%s: got %d %.200s", r[0], response.Status, response.Body)
			}
		}
	}
	finish := begin(t, n, "POST /big/_bulk", "{\"delete\":{\"_id\":\"none\"}}\n"+strings.Repeat("\n", 1_500_000))
	check(true)
	n.Must("GET", "/big/_search", "") // a small one is still answered
	finish()
	check(false)
}
