package replication_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/replication"
)

// local is the transport and the arbiter of copies in one process. Across machines, those are a network and a store such as etcd.
type local struct {
	mu     sync.Mutex
	group  replication.Group
	copies map[replication.ID]*replication.Copy
}

func (l *local) Send(_ context.Context, to replication.ID, m *replication.Message) (replication.Reply, error) {
	l.mu.Lock()
	replica := l.copies[to]
	l.mu.Unlock()
	if replica == nil {
		return replication.Reply{}, errors.New("no such copy")
	}
	return replica.Receive(m)
}

func (l *local) Swap(_ context.Context, next replication.Group) (replication.Group, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if next.Version == l.group.Version+1 {
		l.group = next
	}
	for _, c := range l.copies {
		c.Observe(l.group)
	}
	return l.group, nil
}

func (l *local) current() replication.Group {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.group
}

// fixedMapping is that of an index whose fields are all declared.
type fixedMapping struct{ *mapping.Mapping }

func (m fixedMapping) Current() *mapping.Mapping { return m.Mapping }
func (fixedMapping) CompareAndSwap(context.Context, *mapping.Mapping, *mapping.Mapping) error {
	return errors.New("the mapping is fixed")
}

var shardOptions = index.Options{Mappings: fixedMapping{must(mapping.ParseConfig(
	[]byte(`{"mappings":{"properties":{"name":{"type":"text"},"n":{"type":"long"}}}}`), mapping.Options{})).Mapping}}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", ""))
	defer func() { _ = os.RemoveAll(dir) }()
	must(0, os.Mkdir(filepath.Join(dir, "a"), 0o755))
	must(0, index.Init(index.Folder(filepath.Join(dir, "a"))))

	l := &local{group: replication.NewGroup("a"), copies: map[replication.ID]*replication.Copy{}}
	for _, id := range []replication.ID{"a", "b"} {
		l.copies[id] = must(replication.Open(ctx, index.Folder(dir), string(id), replication.Options{ID: id, Transport: l, Arbiter: l, Shard: shardOptions}))
	}
	a, b := l.copies["a"], l.copies["b"]
	for must(l.Swap(ctx, l.current().With("b"))); !l.current().IsInSync("b"); {
		time.Sleep(time.Millisecond)
	}
	must(0, a.Write(ctx, []index.Action{{ID: "1", Source: []byte(`{"name": "Ada"}`)}}, make([]index.Result, 1), replication.ForReplicas))

	must(0, a.Abandon())
	next, _ := l.current().FailOver("b")
	must(l.Swap(ctx, next))
	var doc index.Document
	err := b.Read(ctx, func(s *index.Shard) (err error) {
		doc, err = s.Get("1")
		return err
	})
	fmt.Println(string(doc.Source), err, b.Close())
	// Output: {"name": "Ada"} <nil> <nil>
}
