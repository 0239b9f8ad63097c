package member

import (
	"context"
	"errors"

	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/wire"
)

// Call is a [peer.Method] between members, whose handler runs once its node's host has followed the state that the caller had.
type Call[Q, A any] string

// Serve has a function answer the call. It must come before [Member.Start].
func (c Call[Q, A]) Serve(m *Member, handle func(ctx context.Context, request *Q, answer *A) error) {
	after := func(ctx context.Context, version int64, request *Q, answer *A) error {
		if err := m.catchUp(ctx, version); err != nil {
			return err
		}
		return handle(ctx, request, answer)
	}
	m.handlers[string(c)] = after
	if _, ok := any(new(Q)).(peer.Packed); ok {
		peer.Method[packed[Q], A](c).Serve(m.network, func(ctx context.Context, r *packed[Q], a *A) error { return after(ctx, r.Version, r.Request, a) })
		return
	}
	peer.Method[dated[Q], A](c).Serve(m.network, func(ctx context.Context, r *dated[Q], a *A) error { return after(ctx, r.Version, &r.Request, a) })
}

// On has a node, which may be this one, fill in the answer. The error is the handler's, from another node as a *failure.Error;
// or one of [shards.Elsewhere] if the call was not made; or else it matches [peer.ErrBroken].
func (c Call[Q, A]) On(ctx context.Context, m *Member, node string, request *Q, answer *A) (err error) {
	state := m.State()
	_, isPacked := any(request).(peer.Packed)
	switch to := state.Members[node]; {
	case node == m.ID():
		handle, _ := m.handlers[string(c)].(func(context.Context, int64, *Q, *A) error)
		return handle(ctx, state.Version, request, answer)
	case to == nil:
		return shards.Elsewhere("the node %s is not in the cluster", node)
	case isPacked:
		err = peer.Method[packed[Q], A](c).Call(ctx, m.network, addressOf(to), &packed[Q]{state.Version, request}, answer)
	default:
		err = peer.Method[dated[Q], A](c).Call(ctx, m.network, addressOf(to), &dated[Q]{state.Version, *request}, answer)
	}
	if errors.Is(err, peer.ErrUnreachable) {
		return shards.Elsewhere("%v", err)
	}
	return err
}

type dated[Q any] struct {
	Version int64
	Request Q
}

type packed[Q any] struct {
	Version int64
	Request *Q
}

func (p *packed[Q]) inner() peer.Packed {
	inner, _ := any(p.Request).(peer.Packed)
	return inner
}

func (p *packed[Q]) AppendBinary(dst []byte) ([]byte, error) {
	return p.inner().AppendBinary(wire.Append(dst, p.Version))
}

func (p *packed[Q]) ReadBinary(data []byte) error {
	r := wire.Reader{Rest: data}
	p.Version, p.Request = r.Number(), new(Q)
	return p.inner().ReadBinary(r.Rest)
}
