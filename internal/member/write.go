package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

type patienceKey struct{}

// WithPatience returns a context whose calls wait so long for a shard's primary, in place of a minute.
func WithPatience(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, d)
}

// OnPrimary calls try with the node of a shard's primary, and again for as long as the error is one of [shards.Elsewhere].
// It fails in a minority.
func (m *Member) OnPrimary(ctx context.Context, id shards.ID, try func(ctx context.Context, node string) error) error {
	ctx, release, err := m.quorum.require(ctx)
	if err != nil {
		return err
	}
	defer release()
	patience, given := ctx.Value(patienceKey{}).(time.Duration)
	if !given {
		patience = time.Minute
	}
	for start, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		state, outdated := m.store.Watch()
		p := state.Placement(id.Index, id.Shard)
		if p == nil {
			return m.Host.Missing(id.Index)
		}
		if err = errNoPrimary; state.Serves(p, p.Primary) {
			if err = try(ctx, meta.NodeOf(p.Primary)); !shards.IsElsewhere(err) {
				return err
			}
		}
		if time.Since(start) >= patience {
			return failure.New(http.StatusServiceUnavailable, "unavailable_shards_exception",
				"[%s][%d] primary shard is not active after %v: %v", m.nameOf(id.Index), id.Shard, patience, err)
		}
		select {
		case <-outdated:
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

var errNoPrimary = errors.New("no node that is up has a copy with all of its writes")

func (m *Member) nameOf(uuid string) string {
	if x := m.Host.Described(uuid); x != nil {
		return x.Name
	}
	return uuid
}

var write Call[writeRequest, writeAnswer] = "shard/write"

// Write implements [shards.Service]. It sends an action again only if that is known to have done nothing.
// Afterwards, the copies that the node's state has in sync have the writes.
func (m *Member) Write(ctx context.Context, id shards.ID, actions []index.Action, results []index.Result, refresh shards.Refresh) error {
	results = results[:len(actions)]
	clear(results)
	request, answer := writeRequest{id, refresh, actions}, writeAnswer{Results: results}
	var places []int // of the request's actions, unless it has all
	err := m.OnPrimary(ctx, id, func(ctx context.Context, node string) error {
		if err := m.sendWrite(ctx, node, &request, &answer); errors.Is(err, peer.ErrBroken) {
			clear(answer.Results)
			return shards.InDoubt(fmt.Errorf("%w: %w", replication.ErrInDoubt, err))
		} else if err != nil {
			return err
		}
		_ = m.read(ctx, answer.Version) // the writes are durable even so
		for i, place := range places {
			results[place] = answer.Results[i]
		}
		if !shards.IsElsewhere(answer.Err) {
			return answer.Err
		}
		request.Actions, places = nil, places[:0]
		for place := range results {
			if shards.IsElsewhere(results[place].Err) {
				request.Actions, places = append(request.Actions, actions[place]), append(places, place)
				results[place].Err = nil
			}
		}
		answer.Results = make([]index.Result, len(places))
		return answer.Err
	})
	for i := 0; err != nil && i < len(results); i++ {
		if r := &results[i]; r.Outcome == index.Failed {
			r.Err = cmp.Or(r.Err, err)
		}
	}
	return err
}

func (m *Member) writeHere(ctx context.Context, r *writeRequest, answer *writeAnswer) error {
	ctx, release, err := m.quorum.require(ctx)
	if err != nil {
		return shards.Elsewhere("%v", err)
	}
	defer release()
	answer.Results = slices.Grow(answer.Results[:0], len(r.Actions))[:len(r.Actions)]
	if answer.Err = m.Host.Write(ctx, r.ID, r.Actions, answer.Results, shards.RefreshLater); answer.Err == nil && r.Refresh != shards.RefreshLater {
		_, _ = m.Maintain(ctx, r.ID, shards.Upkeep{Refresh: r.Refresh}) // the writes are durable, even if they do not show
	}
	answer.Version = m.State().Version
	return nil
}
