package member

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/peer"
)

// Lease is a node's claim on something that others keep for it. It lapses when it is ended, or its node is gone or starts again.
type Lease struct {
	Node   string
	Number uint64
}

// NewLease returns a lease of this node. End it.
func (m *Member) NewLease() Lease {
	l := Lease{m.ID(), rand.Uint64()}
	m.leases.Store(l, nil)
	return l
}

// EndLease ends a lease of this node.
func (m *Member) EndLease(l Lease) { m.leases.Delete(l) }

var lapsed peer.Method[[]Lease, []Lease] = "lease/lapsed"

func (m *Member) serveLeases() {
	lapsed.Serve(m.network, func(_ context.Context, asked, ended *[]Lease) error {
		*ended = slices.DeleteFunc(*asked, func(l Lease) bool {
			_, holds := m.leases.Load(l)
			return holds
		})
		return nil
	})
}

// Lapsed returns those of another node's leases that are known to have lapsed.
func (m *Member) Lapsed(ctx context.Context, node string, leases []Lease) (ended []Lease) {
	holder := m.State().Members[node]
	if !holder.Up() {
		return leases
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if lapsed.Call(ctx, m.network, addressOf(holder), &leases, &ended) != nil {
		return nil
	}
	return ended
}
