package promote

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// register makes the repository known to the cluster, and checks that the cluster sees the same
// snapshot in it. Read-only, the cluster notices later snapshots, and stays out of builders' way.
func (p *promotion) register(ctx context.Context, m *repository.Manifest) error {
	location := p.Location
	if location == "" {
		folder, ok := p.store.(*store.Folder)
		if !ok {
			return fmt.Errorf("say where the cluster's nodes see the repository %s", p.store)
		}
		location = folder.String()
	}
	hash := sha256.Sum256([]byte(location))
	p.result.Repository = fmt.Sprintf("shardsmith-%x", hash[:6])
	path := cluster.Path("_snapshot", p.result.Repository)
	settings := map[string]any{"type": "fs", "settings": map[string]any{"location": location, "readonly": true}}

	var err error
	// A cluster remembers the highest generation that it has seen. If the folder was emptied and
	// filled again since, only a new registration helps: hence the second attempt.
	for range 2 {
		if err = p.client.Do(ctx, http.MethodPut, path, settings, nil); err == nil {
			err = p.checkSnapshot(ctx, m)
		}
		if !errors.Is(err, errOtherSnapshot) && !cluster.HasStatus(err, http.StatusNotFound, http.StatusInternalServerError) {
			return err
		}
		_ = p.client.Do(ctx, http.MethodDelete, path, nil, nil) // it may not exist, or be in use
	}
	if strings.Contains(err.Error(), "access_denied") {
		return fmt.Errorf("the server's user may not read %s: %w\nOpen it and the folders above it to that user, as with chmod -R a+rX", location, err)
	}
	return fmt.Errorf(`the cluster cannot see snapshot %q at %s: %w
Every node must have the repository under its path.repo (%s), readable by the server's user. Either
  - list the folder in %s.yml on every node, and restart the node:  path.repo: [%q]
  - or copy or mount the repository under a folder that is listed, and give its path there as --location`,
		m.Snapshot, location, err, p.describePathRepo(ctx), m.Target, location)
}

var errOtherSnapshot = errors.New("the folder there holds another snapshot of that name")

func (p *promotion) checkSnapshot(ctx context.Context, m *repository.Manifest) error {
	var reply struct{ Snapshots []struct{ UUID string } }
	if err := p.client.Get(ctx, cluster.Path("_snapshot", p.result.Repository, m.Snapshot), &reply); err != nil {
		return err
	}
	if len(reply.Snapshots) != 1 || reply.Snapshots[0].UUID != m.UUID {
		return errOtherSnapshot
	}
	return nil
}

// describePathRepo says what the nodes' path.repo is, as far as the cluster tells.
func (p *promotion) describePathRepo(ctx context.Context) string {
	var reply struct {
		Nodes map[string]struct {
			Settings struct{ Path struct{ Repo any } } // a string or a list
		}
	}
	if p.client.Get(ctx, "/_nodes/settings?filter_path=nodes.*.settings.path.repo", &reply) != nil {
		return "a setting of each node"
	}
	var values []string
	for _, node := range reply.Nodes {
		values = append(values, fmt.Sprint(node.Settings.Path.Repo))
	}
	if len(values) == 0 {
		return "which is not set"
	}
	slices.Sort(values)
	return "now " + strings.Join(slices.Compact(values), " or ")
}
