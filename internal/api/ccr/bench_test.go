package ccr_test

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

const (
	bulkDocs = 2000
	// loadTime is how long each load lasts. It spans commits and merges.
	loadTime = 10 * time.Second
)

// site is a lone leader and its follower, both on disk and in this process.
type site struct {
	far, near *servertest.Node
	bodies    []string
}

func newSite(b *testing.B) *site {
	s := &site{far: start(b, server.Options{Data: b.TempDir()}), near: start(b, server.Options{Data: b.TempDir()})}
	for docs := range slices.Chunk(oracle.Corpus(b, "logs", -1), bulkDocs) {
		var body strings.Builder
		for _, doc := range docs {
			_, rest, _ := bytes.Cut(doc, []byte(",")) // after its _id, as the corpus is sent many times
			fmt.Fprintf(&body, "{\"index\":{}}\n{%s\n", rest)
		}
		if len(docs) == bulkDocs {
			s.bodies = append(s.bodies, body.String())
		}
	}
	s.far.Must("PUT", "/a", string(oracle.CorpusConfig(b, "logs")))
	s.near.Must("PUT", "/_cluster/settings", settings("far.seeds", s.far.URL()))
	startFollowing(b, s.near, "")
	return s
}

func (s *site) close(b *testing.B) {
	expect.Success(b, s.near.Close())
	expect.Success(b, s.far.Close())
}

// load sends bulks from two clients for each core, at a rate or else as fast as they are taken. It tells of each that is acknowledged.
func (s *site) load(b *testing.B, rate float64, acknowledged func()) (docs int64, took time.Duration) {
	var clients sync.WaitGroup
	var next, sent atomic.Int64
	start := time.Now()
	for range 2 * runtime.GOMAXPROCS(0) {
		clients.Go(func() {
			for !b.Failed() {
				n, due := next.Add(1)-1, time.Since(start)
				if rate > 0 {
					due = time.Duration(float64(n*bulkDocs) / rate * float64(time.Second))
				}
				if due >= loadTime {
					return
				}
				time.Sleep(time.Until(start.Add(due)))
				if r := s.far.Do("POST", "/a/_bulk?filter_path=errors", s.bodies[n%int64(len(s.bodies))]); !strings.Contains(r.Body, "false") {
					b.Errorf("%d %s", r.Status, r.Body)
				}
				sent.Add(bulkDocs)
				acknowledged()
			}
		})
	}
	clients.Wait()
	return sent.Load(), time.Since(start)
}

// followed returns how many operations the follower has on its disk.
func (s *site) followed() int64 {
	last, _ := strconv.ParseInt(s.near.Do("GET", "/b/_ccr/stats", "").Get(firstShard+"follower_global_checkpoint"), 10, 64)
	return last + 1
}

// race loads the leader, and returns the rate, and how long after each bulk's acknowledgement the follower was seen to have as many documents.
func (s *site) race(b *testing.B, rate float64) (reached float64, lags []time.Duration) {
	var mu sync.Mutex
	var acknowledged []time.Time
	var loader sync.WaitGroup
	var over atomic.Bool
	loader.Go(func() {
		docs, took := s.load(b, rate, func() {
			mu.Lock()
			defer mu.Unlock()
			acknowledged = append(acknowledged, time.Now())
		})
		reached = float64(docs) / took.Seconds()
		over.Store(true)
	})
	for done := false; !done && !b.Failed(); time.Sleep(10 * time.Millisecond) {
		ended, bulks := over.Load(), int(s.followed()/bulkDocs)
		mu.Lock()
		for len(lags) < min(bulks, len(acknowledged)) {
			lags = append(lags, time.Since(acknowledged[len(lags)]))
		}
		done = ended && len(lags) == len(acknowledged)
		mu.Unlock()
	}
	loader.Wait()
	want(b, s.near.Do("GET", "/b/_ccr/stats", ""), 200, firstShard+"file_copies", "1", firstShard+"failed_read_requests", "0")
	s.near.Must("POST", "/b/_refresh", "")
	want(b, s.near.Do("GET", "/b/_count", ""), 200, "count", fmt.Sprint(len(lags)*bulkDocs))
	return reached, lags
}

// BenchmarkFollower loads the logs corpus into one shard. Both nodes and the clients share the cores, so it first measures each
// node while the other rests: a follower keeps up if it is the faster. Then it measures the lag with both at work.
func BenchmarkFollower(b *testing.B) {
	var together float64
	b.Run("apart", func(b *testing.B) {
		s := newSite(b)
		defer s.close(b)
		s.near.Must("POST", "/b/_ccr/pause_follow", "")
		docs, took := s.load(b, 0, func() {})
		awaitValue(b, s.far, "/a/_stats/merge", "_all.total.merges.current", "0")
		start := time.Now()
		s.near.Must("POST", "/b/_ccr/resume_follow", "")
		await(b, func() string {
			if s.followed() < docs && !b.Failed() {
				return "the follower has not caught up"
			}
			return ""
		})
		b.ReportMetric(float64(docs)/took.Seconds(), "leader-docs/s")
		b.ReportMetric(float64(docs)/time.Since(start).Seconds(), "follower-docs/s")
		b.ReportMetric(0, "ns/op")
		want(b, s.near.Do("GET", "/b/_ccr/stats", ""), 200, firstShard+"file_copies", "0")
	})
	race := func(b *testing.B, rate float64) float64 {
		s := newSite(b)
		defer s.close(b)
		reached, lags := s.race(b, rate)
		b.ReportMetric(reached, "docs/s")
		b.ReportMetric(lags[len(lags)-1].Seconds()*1000, "last-lag-ms")
		slices.Sort(lags)
		b.ReportMetric(lags[len(lags)/2].Seconds()*1000, "median-lag-ms")
		b.ReportMetric(lags[len(lags)-1].Seconds()*1000, "max-lag-ms")
		b.ReportMetric(0, "ns/op")
		return reached
	}
	b.Run("full", func(b *testing.B) { together = race(b, 0) })
	b.Run("half", func(b *testing.B) {
		if together == 0 {
			b.Skip("it needs the rate of the full load")
		}
		race(b, together/2)
	})
}
