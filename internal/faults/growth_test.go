//go:build faults && linux

package faults

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
)

func TestALoneNodeGrowsAndNodesAreReplaced(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	a := c.add("a", c.newHost())
	a.start()
	c.createIndices(a, false)
	l := c.startLoad()
	c.eventually("data", func() error {
		if l.count(done) < 1000 {
			return errors.New("there is little yet")
		}
		return nil
	})

	c.note("the node grows to three")
	a.end(syscall.SIGTERM)
	b, third := c.add("b", c.newHost()), c.add("c", c.newHost())
	for _, n := range c.nodes() {
		c.join(n, a, b, third)
		c.eventually("a start", func() error { return n.call("GET", "/", "", new(any)) })
	}
	c.awaitGreen()

	c.note("the indices gain replicas")
	for _, x := range indices {
		body := fmt.Sprintf(`{"number_of_replicas":%d,"unassigned.node_left.delayed_timeout":"1s"}`, x.replicas)
		c.eventually("replicas", func() error { return b.call("PUT", "/"+x.name+"/_settings", body, new(any)) })
	}
	c.awaitWhole()

	c.note("a fourth joins")
	d := c.add("d", c.newHost())
	c.join(d, a, b, third)
	c.awaitWhole()
	if d.process.isVoter.Load() {
		t.Error("the fourth node is a voter")
	}

	c.note("an empty node takes the address of one that is gone")
	c.destroy(b)
	l.awaitProgress(d, false)
	b = c.add("b", b.host)
	c.join(b, a, b, third)
	c.awaitWhole()

	c.note("one at a new address takes the name of another")
	c.destroy(third)
	l.awaitProgress(d, false)
	c.join(c.add("c", c.newHost()), a, b)
	c.awaitWhole()

	c.note("the last of the first three goes")
	c.destroy(a)
	l.finish()
}

// awaitWhole waits until the cluster can lose any node: it has three voters and all copies, of which each node holds some.
func (c *cluster) awaitWhole() {
	c.Helper()
	c.eventually("a whole cluster", func() error {
		voters := 0
		for _, n := range c.nodes() {
			placed, err := n.placedCopies()
			if err != nil {
				return err
			}
			placed = slices.DeleteFunc(placed, func(p placedCopy) bool { return p.State != "STARTED" })
			if len(placed) != allCopies() || !slices.ContainsFunc(placed, func(p placedCopy) bool { return p.Node == n.name }) {
				return fmt.Errorf("%s knows of the copies %v", n.name, placed)
			}
			if n.process.isVoter.Load() {
				voters++
			}
		}
		if voters != 3 {
			return fmt.Errorf("there are %d voters", voters)
		}
		return nil
	})
	c.awaitGreen()
}

func allCopies() (count int) {
	for _, x := range indices {
		count += x.shards * (1 + x.replicas)
	}
	return count
}
