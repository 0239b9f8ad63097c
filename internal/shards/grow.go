package shards

import (
	"context"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// Current implements [index.Mappings].
func (x *hostedIndex) Current() *mapping.Mapping { return x.described.Load().Config.Mapping }

// CompareAndSwap implements [index.Mappings].
func (x *hostedIndex) CompareAndSwap(ctx context.Context, old, next *mapping.Mapping) error {
	if was := x.described.Load(); x.host.clustered() && was.Config.Mapping == old {
		latest, err := x.host.opts.Grow(ctx, was, next)
		if err != nil {
			return err
		}
		return x.advance(latest)
	}
	return x.replace(func(state *meta.State, was *meta.Index) error {
		if was.Config.Mapping == old {
			state.Grow(was, next)
		}
		return nil
	})
}

// advance takes on a later version of the index, unless that needs a pause, which only [Host.Mirror] makes.
func (x *hostedIndex) advance(latest *meta.Index) error {
	return x.replace(func(state *meta.State, was *meta.Index) error {
		switch {
		case latest.Version <= was.Version:
		case latest.Rules != was.Rules || latest.Closed != was.Closed || latest.EndsWritesOf(was):
			return Elsewhere("the node has not yet followed a change of the index [%s]", x.name)
		default:
			state.Indices[x.name] = latest
			x.untuned.Store(true)
		}
		return nil
	})
}

// replace stores a change of the index that its shards need not follow at once. It takes only the state's lock.
func (x *hostedIndex) replace(change func(*meta.State, *meta.Index) error) error {
	h := x.host
	h.saving.Lock()
	defer h.saving.Unlock()
	state, was := h.state.Load().Clone(), x.described.Load()
	if state.Indices[x.name] != was {
		return x.gone()
	}
	if err := change(state, was); err != nil || state.Indices[x.name] == was {
		return err
	}
	if err := h.save(state); err != nil {
		return err
	}
	x.described.Store(state.Indices[x.name])
	h.state.Store(state)
	return nil
}

// fixedMapping is an index's mapping while that must not grow.
type fixedMapping struct{ *hostedIndex }

func (m fixedMapping) CompareAndSwap(context.Context, *mapping.Mapping, *mapping.Mapping) error {
	return Elsewhere("the index [%s] is changing", m.name)
}
