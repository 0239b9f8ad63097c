//go:build faults && linux

package faults

import (
	"crypto/tls"
	"math/rand/v2"
	"net/http"
	"os"
	"syscall"
	"testing"
	"time"
)

// trial is one fault.
type trial struct {
	*load
	random *rand.Rand
	// bystander can carry on.
	bystander *node
	// brief has it end at any moment, whether or not the others have got over it.
	brief bool
}

// endure lets the fault last.
func (t *trial) endure() {
	if t.brief {
		t.wait(3 * time.Second)
		return
	}
	t.awaitProgress(t.bystander, true)
	t.wait(time.Second)
}

func (t *trial) wait(atMost time.Duration) {
	time.Sleep(time.Duration(t.random.Int64N(int64(atMost))))
}

// partition has some traffic lost, between each two nodes that follow each other, until the fault has lasted.
func (t *trial) partition(which string, last func(), fromAndTo ...*node) {
	for i := 0; i < len(fromAndTo); i += 2 {
		fromAndTo[i+1].lose(which, fromAndTo[i].host)
	}
	last()
	for _, n := range t.cluster.nodes() {
		n.loseNothing()
	}
}

// kinds strike a victim, and perhaps its link to a second node or to the other one.
var kinds = []struct {
	name string
	play func(t *trial, victim, second, other *node)
}{
	{"kill -9", func(t *trial, v, _, _ *node) {
		v.end(syscall.SIGKILL)
		t.endure()
		v.start()
	}},
	{"a pause", func(t *trial, v, _, _ *node) {
		v.signal(syscall.SIGSTOP)
		t.endure()
		v.signal(syscall.SIGCONT)
	}},
	{"cut off", func(t *trial, v, s, o *node) {
		t.partition(allPackets, func() { t.wantRefusals(v); t.awaitProgress(o, true) }, v, s, s, v, v, o, o, v)
	}},
	{"its packets are lost", func(t *trial, v, s, o *node) { t.partition(allPackets, t.endure, v, s, v, o) }},
	{"it cannot call", func(t *trial, v, s, o *node) { t.partition(itsCalls, t.endure, v, s, v, o) }},
	{"it cannot be called", func(t *trial, v, s, o *node) { t.partition(itsCalls, t.endure, s, v, o, v) }},
	{"cut off from one node", func(t *trial, v, s, _ *node) { t.partition(allPackets, t.endure, v, s, s, v) }},
	{"a full disk", func(t *trial, v, _, _ *node) {
		for range 20 + t.random.IntN(30) { // also what the node frees meanwhile
			v.fill()
			time.Sleep(100 * time.Millisecond)
		}
		v.free()
	}},
	{"kill -9 of all", func(t *trial, v, s, o *node) {
		for _, n := range []*node{v, s, o} {
			n.signal(syscall.SIGSTOP) // so that none sees another go
		}
		for _, n := range []*node{v, s, o} {
			n.end(syscall.SIGKILL)
		}
		for _, n := range []*node{v, s, o} {
			t.wait(time.Second)
			n.start()
		}
	}},
}

func TestNoFaultLosesAWrite(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for _, name := range []string{"a", "b", "c"} {
		c.add(name, c.newHost())
	}
	nodes := c.nodes()
	for _, n := range nodes {
		c.join(n, nodes...)
	}
	c.createIndices(nodes[0], true)
	c.awaitGreen()
	c.wantStrangersRefused(nodes[0])

	rounds := 1
	if os.Getenv("TEST_FULL") != "" {
		rounds = 12
	}
	l, random := c.startLoad(), rand.New(rand.NewPCG(c.seed, 0))
	for round := range rounds {
		for i, kind := range random.Perm(len(kinds)) {
			order := random.Perm(len(nodes))
			victim, second, third := nodes[order[0]], nodes[order[1]], nodes[order[2]]
			c.note("fault %d, on %s: %s", round*len(kinds)+i+1, victim.name, kinds[kind].name)
			tr := &trial{l, rand.New(rand.NewPCG(random.Uint64(), 0)), third, round > 0 && random.IntN(3) == 0}
			if kinds[kind].play(tr, victim, second, third); random.IntN(3) > 0 {
				c.awaitGreen()
			} else { // the next strikes during the recovery
				tr.wait(time.Second)
				c.supervise()
			}
		}
	}
	l.finish()
}

// wantStrangersRefused tries a node's own ports with neither the password nor the secret.
func (c *cluster) wantStrangersRefused(n *node) {
	stranger := http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	for _, port := range []string{"9200", "9300", "9301", "9302"} {
		for _, scheme := range []string{"http", "https"} {
			if response, err := stranger.Get(scheme + "://" + n.ip + ":" + port + "/version"); err == nil {
				if _ = response.Body.Close(); response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusBadRequest {
					c.Errorf("the port %s has answered a stranger's %s with %s", port, scheme, response.Status)
				}
			}
		}
	}
}
