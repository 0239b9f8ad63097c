package ccr_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shardsmith/shardsmith/internal/clustertest"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

var members = []string{"a", "b", "c"}

// sites is two clusters, of which near follows the index a of far. Without TEST_FULL one cluster plays both parts.
type sites struct {
	*testing.T
	far, near *clustertest.Cluster
	cables    map[string]*cable // to far's nodes
	random    *rand.Rand
}

func newSites(t *testing.T, seed uint64) *sites {
	s := &sites{T: t, cables: map[string]*cable{}, random: rand.New(rand.NewPCG(seed, 9))}
	s.far = clustertest.Start(t, server.Options{})
	if s.near = s.far; oracle.Full() {
		s.near = clustertest.Start(t, server.Options{})
	}
	for _, name := range members {
		s.cables[name] = newCable(t, s.far.Nodes[name])
	}
	s.insist(s.far.Nodes["a"], "PUT", "/a", `{"settings":{"number_of_shards":2,"number_of_replicas":1}}`)
	s.insist(s.far.Nodes["a"], "POST", "/a/_bulk", writes(s.random, 100))
	var seeds []string
	for _, name := range members {
		seeds = append(seeds, s.cables[name].Addr().String())
	}
	s.insist(s.near.Nodes["a"], "PUT", "/_cluster/settings", settings("far.seeds", strings.Join(seeds, ",")))
	s.insist(s.near.Nodes["b"], "PUT", "/b/_ccr/follow", `{"remote_cluster":"far","leader_index":"a","max_retry_delay":"20ms","settings":{"number_of_replicas":2}}`)
	return s
}

// insist repeats a request while a starved cluster lacks its majority. One that was in doubt may have taken effect.
func (s *sites) insist(n *servertest.Node, method, path, body string) (r servertest.Response) {
	s.Helper()
	doubt := false
	await(s, func() string {
		if r = n.Do(method, path, body); r.Status == 503 {
			doubt = true
			return r.Body
		} else if r.Status/100 != 2 && !doubt {
			s.Fatalf("%s %s: %s", method, path, r.Body)
		}
		return ""
	})
	return r
}

func (s *sites) anyOf(c *clustertest.Cluster) *servertest.Node {
	names := slices.Sorted(maps.Keys(c.Nodes))
	return c.Nodes[names[s.random.IntN(len(names))]]
}

// underLoad does something while a node of the leader's cluster takes writes, which may fail.
func (s *sites) underLoad(through *servertest.Node, work func()) {
	var writer sync.WaitGroup
	done, random := make(chan struct{}), rand.New(rand.NewPCG(s.random.Uint64(), 0))
	writer.Go(func() {
		for {
			through.Do("POST", "/a/_bulk", writes(random, 1+random.IntN(100)))
			select {
			case <-done:
				return
			default:
			}
		}
	})
	defer writer.Wait()
	defer close(done)
	work()
}

// restartPrimary stops the node of one of an index's primaries, so that a replica takes over, and starts it again after more writes.
func (s *sites) restartPrimary(c *clustertest.Cluster, index string) {
	name := ""
	await(s, func() string {
		rows := s.anyOf(c).Do("GET", "/_cat/shards/"+index+"?h=prirep,node&s=prirep,shard&format=json", "")
		if name = rows.Get(fmt.Sprint(s.random.IntN(2), ".node")); c.Nodes[name] == nil {
			return rows.Body
		}
		return ""
	})
	other := members[(slices.Index(members, name)+1)%len(members)]
	s.underLoad(s.far.Nodes[other], func() {
		if c == s.far {
			s.cables[name].plug(nil)
		}
		c.Stop(name)
		s.insist(s.far.Nodes[other], "POST", "/a/_bulk", writes(s.random, 50))
		if restarted := c.Start(name); c == s.far {
			s.cables[name].plug(restarted)
		}
	})
	c.Await(name, "3", "green")
}

func (s *sites) setCut(cut bool) {
	for _, c := range s.cables {
		c.setCut(cut)
	}
}

func (s *sites) partition() {
	s.underLoad(s.anyOf(s.far), func() {
		s.setCut(true)
		s.insist(s.anyOf(s.far), "PUT", "/a/_mapping", fmt.Sprintf(`{"properties":{"m%d":{"type":"keyword"}}}`, s.random.IntN(100)))
		s.insist(s.anyOf(s.far), "POST", "/a/_flush", "")
		for _, name := range members { // each heals, and then breaks in the middle of an answer
			s.cables[name].cutAfter(1 + s.random.IntN(20_000))
		}
		s.insist(s.anyOf(s.far), "POST", "/a/_bulk", writes(s.random, 500))
		s.setCut(false)
	})
}

// longOutage lasts until the leader has let go of operations that the follower lacks.
func (s *sites) longOutage() {
	s.setCut(true)
	s.insist(s.anyOf(s.far), "POST", "/a/_bulk", writes(s.random, 200))
	uuid := s.insist(s.anyOf(s.near), "GET", "/b/_settings", "").Get("b.settings.index.uuid")
	await(s, func() string {
		far := s.anyOf(s.far)
		far.Do("POST", "/a/_ccr/forget_follower", `{"follower_index_uuid":"`+uuid+`"}`)
		far.Do("POST", "/a/_flush", "")
		if r := far.Do("GET", "/a/_stats/translog", ""); r.Get("_all.total.translog.size_in_bytes") != "0" {
			return r.Body
		}
		return ""
	})
	s.underLoad(s.anyOf(s.far), func() { s.setCut(false) })
}

func (s *sites) awaitSame() {
	s.Helper()
	s.near.Await("a", "3", "green")
	for _, name := range members {
		awaitSame(s, s.anyOf(s.far), s.near.Nodes[name])
	}
}

func TestFollowerAndLeaderAgreeAfterFaults(t *testing.T) {
	t.Parallel()
	seeds, rounds := uint64(1), 1
	if oracle.Full() {
		seeds, rounds = 6, 3
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := newSites(t, seed)
			faults := []func(){s.partition, s.longOutage, func() { s.restartPrimary(s.far, "a") }}
			if oracle.Full() {
				faults = append(faults, func() { s.restartPrimary(s.near, "b") }, s.awaitSame)
			}
			s.awaitSame()
			for range rounds {
				for _, at := range s.random.Perm(len(faults)) {
					faults[at]()
				}
			}
			s.awaitSame()

			s.insist(s.anyOf(s.near), "POST", "/b/_ccr/pause_follow", "")
			s.insist(s.anyOf(s.near), "POST", "/b/_ccr/unfollow", "")
			s.insist(s.anyOf(s.near), "PUT", "/b/_doc/own", `{}`)
		})
	}
}
