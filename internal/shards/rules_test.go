package shards

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/replication"
)

// pair is the hosts of a primary and its replica, with the transport and the arbiter between them.
type pair struct {
	ID
	primary, replica *Host
	away             atomic.Bool

	mu     sync.Mutex
	group  replication.Group
	copies []*replication.Copy
}

func (p *pair) Send(_ context.Context, to replication.ID, m *replication.Message) (replication.Reply, error) {
	needs, err := p.primary.NeedsOf(p.ID, m)
	if err != nil || p.away.Load() {
		return replication.Reply{}, errors.New("out of reach")
	}
	return p.replica.Receive(p.ID, to, m, needs.Rules, false)
}

func (p *pair) Swap(_ context.Context, next replication.Group) (replication.Group, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if next.Version == p.group.Version+1 {
		p.group = next
	}
	for _, c := range p.copies {
		c.Observe(p.group)
	}
	return p.group, nil
}

func (p *pair) awaitSync(t *testing.T) {
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		if g, _ := p.Swap(ctx, replication.Group{}); g.IsInSync("b") {
			return
		} else if time.Since(began) > time.Minute {
			t.Fatalf("the replica stays out of %+v", g)
		}
	}
}

func TestCopiesParseADocumentAlike(t *testing.T) {
	for _, away := range []bool{false, true} {
		t.Run(fmt.Sprint("away=", away), func(t *testing.T) {
			t.Parallel()
			states := open(t, vfs.Memory(), Options{})
			expect.Success(t, states.createIndex("a", `{"mappings":{"properties":{"tag":{"type":"keyword"}}}}`))
			before := states.Meta().State()
			expect.Success(t, states.putMapping("a", `{"properties":{"tag":{"type":"keyword","ignore_above":1}}}`))
			after := states.Meta().State()

			opts := Options{Grow: func(context.Context, *meta.Index, *mapping.Mapping) (*meta.Index, error) {
				return nil, errors.ErrUnsupported
			}}
			p := &pair{ID: states.id("a"), primary: open(t, vfs.Memory(), opts), replica: open(t, vfs.Memory(), opts), group: replication.NewGroup("a").With("b")}
			expect.Success(t, errors.Join(p.primary.Mirror(ctx, before), p.replica.Mirror(ctx, before)))
			expect.Success(t, p.primary.MakeCopy(p.ID, func(dir index.Dir) error { return index.Init(dir) }))
			for id, h := range map[replication.ID]*Host{"a": p.primary, "b": p.replica} {
				c, err := h.OpenCopy(p.ID, replication.Options{ID: id, Transport: p, Arbiter: p})
				expect.Success(t, err)
				p.copies = append(p.copies, c)
			}
			p.awaitSync(t)

			// The replica is ahead of the primary as that writes, or else comes back when both have the new mapping.
			p.away.Store(away)
			expect.Success(t, p.replica.Mirror(ctx, after))
			expect.Success(t, p.primary.put("a", "1", `{"tag":"long"}`))
			expect.Success(t, p.primary.Mirror(ctx, after))
			expect.Success(t, p.primary.put("a", "2", `{"tag":"long"}`))
			p.away.Store(false)
			p.awaitSync(t)

			request, err := search.Parse([]byte(`{"query":{"term":{"tag":"long"}}}`))
			expect.Success(t, err)
			for _, h := range []*Host{p.primary, p.replica} {
				expect.Success(t, h.Refresh(ctx, p.ID))
				view, err := h.ViewOf(ctx, p.Index, nil)
				expect.Success(t, err)
				response, err := view.Index().Search(ctx, request)
				if view.Close(); err != nil || len(response.Hits.Hits) != 1 || response.Hits.Hits[0].ID != "1" {
					t.Errorf("got %+v, %v", response, err)
				}
			}
		})
	}
}
