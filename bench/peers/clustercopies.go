package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"log"
	"slices"
	"sync/atomic"
	"time"
)

// newReplica times how long an index that is committed takes to gain a replica of each shard.
func (s *serverSuite) newReplica(c *corpus, records bulk) error {
	return s.race("replica/"+c.name, inSeconds, s.Runs, func(n *node) (timer, error) {
		err := n.reset(c.settled, map[string]any{"number_of_replicas": 0, "refresh_interval": -1})
		if err == nil {
			err = n.load(records.bodies(4<<20), n.evenly(s.threads))
		}
		if err == nil {
			err = n.do("POST", indexPath+"/_forcemerge?max_num_segments=1", nil, nil)
		}
		if err == nil {
			err = errors.Join(n.expectCount(matchAll, int64(len(records.ends))), n.do("POST", indexPath+"/_flush", nil, nil))
		}
		n.awaitIdle()
		primaries, sizeErr := n.shardBytes()
		if err = errors.Join(err, sizeErr); err != nil {
			return nil, err
		}
		log.Printf("  %s: %.1f MB of shards", n.name, float64(primaries)/1e6)
		run := func() (time.Duration, error) {
			if err := n.dropReplicas(primaries); err != nil {
				return 0, err
			}
			start := time.Now()
			if err := n.configure(map[string]any{"number_of_replicas": 1}); err != nil {
				return 0, err
			}
			return time.Since(start), n.expectCount(matchAll, int64(len(records.ends)))
		}
		return run, n.warm(run)
	})
}

func (n *node) shardBytes() (total int64, err error) {
	for _, p := range n.processes {
		size, failure := dirSize(p.indices)
		total, err = total+size, errors.Join(err, failure)
	}
	return total, err
}

// dropReplicas also waits until their files are gone, so that the next ones start from nothing.
func (n *node) dropReplicas(primaryBytes int64) error {
	if err := n.configure(map[string]any{"number_of_replicas": 0}); err != nil {
		return err
	}
	defer n.awaitIdle()
	return n.persist(func() error {
		size, err := n.shardBytes()
		if err == nil && size > primaryBytes+primaryBytes/20 {
			err = fmt.Errorf("the shards still take %d bytes, and the primaries took %d", size, primaryBytes)
		}
		return err
	})
}

// failOver times how long writes stop when the process of a primary is killed, which may also lead the cluster.
func (s *serverSuite) failOver(name string, leading bool) error {
	if !s.wants(name) {
		return nil
	}
	return s.race(name, inSeconds, s.Runs, func(n *node) (timer, error) {
		return func() (time.Duration, error) {
			victim, err := n.placePrimary(leading)
			if err != nil {
				return 0, err
			}
			return n.losePrimary(victim, leading, s.Least)
		}, nil
	})
}

// placePrimary leaves an empty index of one shard, and returns the process that has its primary.
func (n *node) placePrimary(leading bool) (*process, error) {
	const rule = "routing.allocation.require._name"
	victim, err := n.leader()
	if err != nil {
		return nil, err
	}
	if !leading {
		victim = n.processes[(slices.Index(n.processes, victim)+1)%len(n.processes)]
	}
	if err := n.reset([]byte(`{}`), map[string]any{"number_of_shards": 1, "number_of_replicas": 0, rule: victim.name}); err != nil {
		return nil, err
	}
	return victim, n.configure(map[string]any{"number_of_replicas": 1, rule: nil})
}

// losePrimary writes through the other processes, kills one, and returns the time until each has had a write acknowledged again.
// Then it starts that one again, and checks that no write is lost.
func (n *node) losePrimary(victim *process, leading bool, before time.Duration) (time.Duration, error) {
	others := addressesOf(slices.DeleteFunc(slices.Clone(n.processes), func(p *process) bool { return p == victim }))
	var written atomic.Int64
	writeFor := func(d time.Duration) error {
		start := time.Now()
		return withClients(n.ctx, others, len(others), func(_ int, c *client) (err error) {
			for more := true; more && err == nil; more = time.Since(start) < d {
				id := written.Add(1)
				err = n.persist(func() error {
					_, err := c.do("PUT", fmt.Sprint(indexPath, "/_doc/", id), fmt.Appendf(nil, `{"n":%d}`, id))
					return err
				})
			}
			return err
		})
	}
	if err := writeFor(before); err != nil {
		return 0, err
	}
	primary, unplaced := n.listed("/_cat/shards"+indexPath+"?format=json", "p")
	leader, unled := n.leader()
	if err := cmp.Or(unplaced, unled); err != nil {
		return 0, err
	} else if primary != victim || (leader == victim) != leading {
		return 0, fmt.Errorf("%s was to be killed, but %s has the primary and %s leads", victim.name, primary.name, leader.name)
	}
	start := time.Now()
	if err := victim.kill(); err != nil {
		return 0, err
	}
	if err := writeFor(0); err != nil {
		return 0, err
	}
	took := time.Since(start)
	log.Printf("  %s: writes resume after %.3f s", n.name, took.Seconds())
	err := writeFor(before / 3)
	if err == nil {
		err = victim.start()
	}
	if err == nil {
		err = n.awaitGreen()
	}
	if err == nil {
		err = n.expectCount(matchAll, written.Load())
	}
	if err == nil {
		err = n.compareCopies()
	}
	return took, err
}

// compareCopies checks that the replicas of a cluster have the documents of their primaries, in the same revisions.
func (n *node) compareCopies() error {
	if !n.clustered() {
		return nil
	}
	if err := errors.Join(n.awaitGreen(), n.do("POST", indexPath+"/_refresh", nil, nil)); err != nil {
		return err
	}
	primaries, err := n.digestCopies("_primary")
	if err != nil {
		return err
	}
	replicas, err := n.digestCopies("_replica")
	if err == nil && (replicas != primaries || primaries.documents == 0) {
		err = fmt.Errorf("the replicas' %d documents are not the primaries' %d", replicas.documents, primaries.documents)
	}
	n.awaitIdle()
	return err
}

func (n *node) digestCopies(preference string) (d digest, err error) {
	path, body := indexPath+"/_search?scroll=1m&preference="+preference, `{"size":2000,"sort":["_doc"],"version":true,"seq_no_primary_term":true}`
	for {
		var page struct {
			Scroll string `json:"_scroll_id"`
			Hits   struct{ Hits []map[string]json.RawMessage }
		}
		if err := n.do("POST", path, []byte(body), &page); err != nil {
			return d, err
		}
		if len(page.Hits.Hits) == 0 {
			return d, n.do("DELETE", "/_search/scroll", fmt.Appendf(nil, `{"scroll_id":%q}`, page.Scroll), nil)
		}
		for _, hit := range page.Hits.Hits {
			whole := slices.Concat(hit["_id"], hit["_seq_no"], []byte(" "), hit["_primary_term"], []byte(" "), hit["_version"], hit["_source"])
			d = digest{d.documents + 1, d.sum + maphash.Bytes(digestSeed, whole)}
		}
		path, body = "/_search/scroll", fmt.Sprintf(`{"scroll":"1m","scroll_id":%q}`, page.Scroll)
	}
}
