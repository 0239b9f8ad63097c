//go:build faults && linux

package faults

import (
	"fmt"
	"net/url"
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
)

// placedCopy is a row of _cat/shards.
type placedCopy struct{ Index, Shard, State, Node string }

func (n *node) placedCopies() (all []placedCopy, err error) {
	err = n.call("GET", "/_cat/shards?format=json&h=index,shard,state,node", "", &all)
	return all, err
}

// documents returns all that a node's own copy of a shard has.
func (n *node) documents(index, shard string) (all []answer, err error) {
	path := "/" + index + "/_search?preference=" + url.QueryEscape("_shards:"+shard+"|_only_nodes:"+n.name)
	for after := ""; ; after = all[len(all)-1].found().value {
		var page struct{ Hits struct{ Hits []answer } }
		body := fmt.Sprintf(`{"size":5000,"sort":["value"],"search_after":[%q],"version":true,"seq_no_primary_term":true,"docvalue_fields":["tag"]}`, after)
		if err := n.call("POST", path, body, &page); err != nil || len(page.Hits.Hits) == 0 {
			return all, err
		}
		all = append(all, page.Hits.Hits...)
	}
}

// agreedDocuments returns the documents of all indices, if each shard has all its copies and those are identical.
func (c *cluster) agreedDocuments() (map[key]revision, error) {
	nodes, agreed := c.nodes(), map[key]revision{}
	if err := nodes[0].call("POST", "/_refresh", "", new(any)); err != nil {
		return nil, err
	}
	placed, err := nodes[0].placedCopies()
	if err != nil {
		return nil, err
	}
	for _, x := range indices {
		for number := range x.shards {
			shard, holders := fmt.Sprint(number), []string{}
			var first []answer
			for _, n := range nodes {
				if !slices.Contains(placed, placedCopy{x.name, shard, "STARTED", n.name}) {
					continue
				}
				own, err := n.documents(x.name, shard)
				if err != nil {
					return nil, err
				}
				if holders = append(holders, n.name); len(holders) == 1 {
					first = own
				} else if difference := firstDifference(first, own); difference != "" {
					return nil, fmt.Errorf("[%s][%s] differs on %v, with %d and %d documents:\n%s", x.name, shard, holders, len(first), len(own), difference)
				}
			}
			if len(holders) != 1+x.replicas {
				return nil, fmt.Errorf("[%s][%s] has copies on %v", x.name, shard, holders)
			}
			for _, hit := range first {
				if _, twice := agreed[key{x.name, hit.ID}]; twice {
					return nil, fmt.Errorf("[%s] has the document %s twice", x.name, hit.ID)
				}
				agreed[key{x.name, hit.ID}] = hit.found()
			}
		}
	}
	return agreed, nil
}

func firstDifference(a, b []answer) string {
	for len(a) > 0 && len(b) > 0 && reflect.DeepEqual(a[0], b[0]) {
		a, b = a[1:], b[1:]
	}
	return cmp.Diff(a[:min(1, len(a))], b[:min(1, len(b))])
}

// finish ends the load, and passes the verdict.
func (l *load) finish() {
	c := l.cluster
	c.awaitGreen()
	for _, n := range c.nodes() {
		l.awaitProgress(n, false)
	}
	l.stop()
	var last map[key]revision
	c.eventually("identical copies", func() (err error) {
		last, err = c.agreedDocuments()
		return err
	})
	l.check(last)
	if l.count(unmet) == 0 {
		c.Error("no write has ever met another")
	}
}
