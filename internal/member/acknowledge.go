package member

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
)

// Followed reports whether every node has followed a state, or has been found gone, before the context ends.
func (m *Member) Followed(ctx context.Context, state *meta.State) bool {
	nodes := state.UpMembers()
	return parallel.SideBySide(len(nodes), func(i int) (err error) {
		for node := nodes[i]; m.State().Members[node.ID].Up(); parallel.Sleep(ctx, 50*time.Millisecond) {
			if node.ID == m.ID() {
				err = m.catchUp(ctx, state.Version)
			} else {
				err = followState.Call(ctx, m.network, addressOf(node), &state.Version, &peer.None{})
			}
			if err == nil || ctx.Err() != nil || !m.quorum.held() {
				return err
			}
		}
		return nil
	}) == nil
}
