package backup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// ServeBuild restores each index of the repository at a location from the newest snapshot that holds it, once. That replaces
// only an index which came from an earlier build and has not changed since. It is called before the node takes requests.
// The location is the operator's choice, and need not lie under a root.
func ServeBuild(ctx context.Context, n *node.Node, repo string) error {
	st, err := location.Open(repo)
	if err != nil {
		return err
	}
	manifests, err := repository.Outlines(ctx, st)
	if err != nil {
		return err
	}
	if len(manifests) == 0 {
		return errors.New("the repository " + st.String() + " has no snapshots")
	}
	seen := map[string]bool{}
	for _, m := range slices.Backward(manifests) {
		from := describe(st.String(), m)
		if from.Cluster == n.Meta.State().ClusterUUID {
			continue // a backup of this very node, which would bring back what has been deleted since
		}
		var wanted []string
		for _, x := range m.Indices {
			if !seen[x.Name] && takes(ctx, n, m, x.Name) {
				wanted = append(wanted, x.Name)
			}
			seen[x.Name] = true
		}
		if wanted == nil {
			continue
		}
		if m.Origin != nil {
			if from, err = find(ctx, st, st.String(), m.Snapshot); err != nil {
				return err
			}
		}
		if err := serve(ctx, n, st, from, wanted); err != nil {
			return err
		}
	}
	return nil
}

// takes reports whether an index of a build is to be restored, and logs why not.
func takes(ctx context.Context, n *node.Node, m *repository.Manifest, name string) bool {
	state, log := n.Meta.State(), n.Log.With("index", name, "snapshot", m.Snapshot)
	x, last := state.Indices[name], state.Builds[name]
	switch {
	case m.Origin != nil && strings.HasPrefix(name, "."):
		log.Info("an index of the server's own is left out")
	case state.IsAlias(name):
		log.Info("an alias has the name of the build's index, which is left out")
	case last.Snapshot == m.UUID && x == nil:
		log.Info("the build's index has been deleted here, and stays so until there is a newer build")
	case last.Snapshot == m.UUID:
	case x == nil || x.UUID == last.Index && x.Definition() == last.Version && last.SeqNos != nil && slices.Equal(last.SeqNos, seqNos(ctx, n, x)):
		return true
	default:
		log.Warn("the build's index is left out, as the node's own has changes that would be lost: promote the build, or delete the index and start again")
	}
	return false
}

// seqNos returns how far the writes to each shard have come, or nil if that is not known.
func seqNos(ctx context.Context, n *node.Node, x *meta.Index) (all []int64) {
	for number := range x.Shards() {
		stats, err := n.Host().Stats(ctx, shards.ID{Index: x.UUID, Shard: number})
		if err != nil || stats.Opened.IsZero() || stats.Failure != "" {
			return nil
		}
		all = append(all, stats.MaxSeqNo)
	}
	return all
}

// serve restores some indices in place of those that have their names, and notes where they come from.
func serve(ctx context.Context, n *node.Node, st store.Store, from *Snapshot, names []string) error {
	n.Log.Info("restoring", "indices", names, "snapshot", from.Snapshot)
	// The rules for allocation are about the nodes of the cluster that the build is for.
	r, err := New(n).plan(ctx, st, from, RestoreRequest{Indices: names, IgnoreSettings: []string{"index.routing.allocation.*"}, replaces: true})
	if err == nil {
		err = r.run(ctx, 0)
	}
	if err != nil {
		return err
	}
	// After a crash just here the indices count as the user's own, which loses nothing.
	builds := map[string]meta.Build{}
	for _, x := range r.Indices {
		builds[x.Name] = meta.Build{Snapshot: from.UUID, Index: x.UUID, Version: x.Definition(), SeqNos: seqNos(ctx, n, x)}
	}
	_, err = n.Meta.Update(context.WithoutCancel(ctx), func(state *meta.State) error {
		state.Builds = merged(state.Builds, builds)
		return nil
	})
	return err
}
