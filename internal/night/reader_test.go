//go:build pipeline && unix

package night

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/routing"
)

// call sends a GET, or with a body a POST, which is never tried again.
func call(s oracle.Server, path string, body, reply any) error {
	client, err := cluster.New(cluster.Options{URL: s.URL})
	if err != nil {
		return err
	}
	defer client.Close()
	if body == nil {
		return client.Get(context.Background(), path, reply)
	}
	return client.Do(context.Background(), http.MethodPost, path, body, reply)
}

type object = map[string]any

type hit struct {
	Index  string `json:"_index"`
	Found  bool
	Source order `json:"_source"`
}

// search returns all orders that the alias has for a query, and the index that they came from.
func (n *night) search(query object) (orders map[string]order, index string, err error) {
	var reply struct {
		Shards struct{ Total, Successful int } `json:"_shards"`
		Hits   struct{ Hits []hit }
	}
	if err := call(n.server, "/"+n.alias+"/_search", object{"size": 2 * ids, "query": query}, &reply); err != nil {
		return nil, "", err
	}
	orders = map[string]order{}
	for _, h := range reply.Hits.Hits {
		orders[h.Source.ID], index = h.Source, h.Index
	}
	if reply.Shards.Successful != reply.Shards.Total || len(orders) != len(reply.Hits.Hits) {
		err = fmt.Errorf("a search has %d hits for %d ids, from the shards %+v", len(reply.Hits.Hits), len(orders), reply.Shards)
	}
	return orders, index, err
}

var everything = object{"match_all": object{}}

// read searches until stop is called, which returns the indices that answered, in turn.
func (n *night) read() (stop func() []string) {
	var seen [ids]int
	var indices []string
	var searches int
	once := func() {
		orders, index, err := n.search(everything)
		if err == nil {
			err = n.source.advance(&seen, orders)
		}
		if searches++; err != nil {
			n.Errorf("search %d, of %s after %v: %v", searches, index, indices, err)
		} else if len(indices) == 0 || indices[len(indices)-1] != index {
			indices = append(indices, index)
		}
	}
	end := repeat(n.T, 50*time.Millisecond, once)
	return func() []string {
		end()
		n.Logf("%d searches", searches)
		return indices
	}
}

// equalsSource lets the producer pause, and compares the alias with the source: by a search, and by routed gets.
func (n *night) equalsSource(l layout) {
	n.Helper()
	n.source.awaitChanges()
	n.pause()
	defer n.produce()
	want := n.source.orders()
	eventually(n.T, func() error {
		got, _, err := n.search(everything)
		if diff := cmp.Diff(want, got); err == nil && diff != "" {
			err = errors.New(diff)
		}
		return err
	})

	table, err := routing.NewTable(l.shards, 0, 0)
	expect.Success(n, err)
	strategy, err := routing.NewStrategy(l.strategy, table, l.shardsPerKey)
	expect.Success(n, err)
	var docs []object
	for i := range ids {
		o := orderAt(i, 0)
		docs = append(docs, object{"_id": o.ID, "routing": string(strategy.Routing([]byte(o.ID), []byte(o.Tenant)))})
	}
	var reply struct{ Docs []hit }
	expect.Success(n, call(n.server, "/"+n.alias+"/_mget", object{"docs": docs}, &reply))
	got := map[string]order{}
	for i, doc := range reply.Docs {
		if doc.Found {
			got[strconv.Itoa(i)] = doc.Source
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		n.Fatalf("routed gets: %.3000s", diff)
	}

	var counted struct {
		Count  int
		Shards struct{ Total int } `json:"_shards"`
	}
	expect.Success(n, call(n.server, "/"+n.alias+"/_count?q=text:parcel", nil, &counted))
	if matches := map[string]int{"whitespace": 0, "standard": len(want)}[l.analyzer]; counted.Count != matches || counted.Shards.Total != l.shards {
		n.Fatalf("a word in lower case gives %+v, which does not fit %+v", counted, l)
	}
}
