//go:build faults && linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// load is clients that keep every node busy, at a pace that leaves a small machine room for the nodes.
type load struct {
	*history
	cluster *cluster
	values  atomic.Int64
	// contested counts, for each of a few documents that all clients want, how many have come before it.
	contested [4]atomic.Int64
	stopped   atomic.Bool
	clients   sync.WaitGroup
}

func (c *cluster) startLoad() *load {
	l := &load{history: newHistory(c.T), cluster: c}
	for number := range 13 {
		random := rand.New(rand.NewPCG(c.seed, uint64(1+number)))
		var turn func(*node, time.Duration)
		switch {
		case number < 8:
			turn = l.contender(random)
		case number < 12:
			turn = l.bulkWriter(random)
		default:
			turn = l.mappingChanger(random)
		}
		// An impatient client also reaches a node late in a pause, and a patient one sees what becomes of its request.
		timeout := []time.Duration{time.Second, 8 * time.Second}[number/3%2]
		l.clients.Go(func() {
			for !l.stopped.Load() {
				nodes := c.nodes()
				turn(nodes[number%len(nodes)], timeout)
			}
		})
	}
	c.Cleanup(l.stop)
	return l
}

func (l *load) stop() {
	l.stopped.Store(true)
	l.clients.Wait()
}

func (l *load) newValue() string { return fmt.Sprint("v", l.values.Add(1)) }

func (l *load) contestedKey(slot int) key {
	generation := l.contested[slot].Load()
	k := key{indices[slot%len(indices)].name, fmt.Sprint("contested-", slot, "-", generation)}
	if l.isWorn(k) {
		l.contested[slot].CompareAndSwap(generation, generation+1)
	}
	return k
}

// contender reads and writes the contested documents, often on the condition that they are as it has last seen them.
func (l *load) contender(random *rand.Rand) func(*node, time.Duration) {
	verbs := []string{"get", "get", "get", "get", "index", "index", "index", "update", "create", "delete"}
	var seen [len(l.contested)]request
	slot := 0
	return func(n *node, timeout time.Duration) {
		if random.IntN(3) == 0 {
			slot = random.IntN(len(seen))
		}
		r := request{key: l.contestedKey(slot), verb: verbs[random.IntN(len(verbs))]}
		if r.verb != "get" && r.verb != "delete" {
			r.value = l.newValue()
		}
		if r.verb != "get" && r.verb != "create" && seen[slot].key == r.key && random.IntN(4) > 0 {
			r.condition = seen[slot].condition
		}
		switch o := l.single(n, timeout, r); o.verdict {
		case done:
			seen[slot] = request{key: r.key, condition: o.revision}
		case refused, unknown:
			time.Sleep(50 * time.Millisecond)
		}
		time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
	}
}

// newDocuments returns writes for all indices in turn.
func (l *load) newDocuments(count int) (writes []request) {
	for i := range count {
		value := l.newValue()
		writes = append(writes, request{key: key{indices[i%len(indices)].name, value}, verb: "create", value: value})
	}
	return writes
}

// bulkWriter adds documents, and replaces and deletes some of its earlier ones.
func (l *load) bulkWriter(random *rand.Rand) func(*node, time.Duration) {
	var earlier []request
	return func(n *node, timeout time.Duration) {
		writes := l.newDocuments(6)
		if len(earlier) > 0 {
			writes = append(writes,
				request{key: earlier[random.IntN(len(earlier))].key, verb: "delete"},
				request{key: earlier[random.IntN(len(earlier))].key, verb: "index", value: l.newValue()},
				request{key: l.contestedKey(random.IntN(len(l.contested))), verb: "index", value: l.newValue()})
		}
		if acknowledged := l.bulk(n, timeout, writes); len(acknowledged) > 0 && acknowledged[0].verb == "create" {
			earlier = append(earlier, acknowledged[0])
		}
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
	}
}

// mappingChanger decides, again and again, whether a document's tag is indexed. Each copy has to make the same of it.
func (l *load) mappingChanger(random *rand.Rand) func(*node, time.Duration) {
	limit := 1
	return func(_ *node, timeout time.Duration) {
		nodes := l.cluster.nodes()
		limit = 10 - limit
		body := fmt.Sprintf(`{"properties":{"tag":{"type":"keyword","ignore_above":%d}}}`, limit)
		_, _, _ = nodes[random.IntN(len(nodes))].send(timeout, "PUT", "/ruled/_mapping", body) // either outcome will do
		for due := l.count(done) + random.IntN(600); l.count(done) < due && !l.stopped.Load(); {
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// awaitProgress waits until all shards take writes through a node. If the cluster is still recovering, it may be red instead.
func (l *load) awaitProgress(through *node, mayBeRed bool) {
	l.cluster.Helper()
	l.cluster.eventually("writes through "+through.name, func() error {
		var now health
		writes := l.newDocuments(45)
		if taken := len(l.bulk(through, 15*time.Second, writes)); taken < len(writes) {
			if err := through.call("GET", "/_cluster/health", "", &now); err != nil || !mayBeRed || now.Status != "red" {
				return fmt.Errorf("%d of %d are acknowledged, with %+v (%v)", taken, len(writes), now, err) //nolint:errorlint // it may be nil
			}
		}
		return nil
	})
}

// wantRefusals waits until a node knows that it is in a minority. Then it must take nothing.
// The refused writes are in no history, so the last check also fails if any has taken effect.
func (l *load) wantRefusals(n *node) {
	c := l.cluster
	c.eventually("a refusal by "+n.name, func() error {
		if a := l.ask(n, patience, "GET", "/one/_doc/any", ""); !strings.Contains(string(a.Error), "master") {
			return fmt.Errorf("a get has %d %s", a.Status, a.Error)
		}
		return nil
	})
	answers := []answer{l.ask(n, patience, "PUT", "/minority", "")}
	if whole := l.ask(n, patience, "POST", "/_bulk", l.bulkBody(l.newDocuments(45))); whole.Items == nil {
		answers = append(answers, whole)
	} else {
		for _, item := range whole.Items {
			answers = append(answers, item["create"])
		}
	}
	for _, a := range answers {
		if a.Status != http.StatusServiceUnavailable || a.Error == nil {
			c.Fatalf("a minority has answered %d %s%s", a.Status, a.Result, a.Error)
		}
	}
}
