package promote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// registration is how a server is told where a repository is.
type registration struct {
	Type     string         `json:"type"`
	Settings map[string]any `json:"settings"`
}

// registrationOf describes a location with the types and settings of the servers' repository plugins.
// Read-only, the cluster notices later snapshots, and stays out of builders' way.
func registrationOf(place string, extra map[string]string) (r registration, err error) {
	switch u, err := location.Parse(place); {
	case !location.IsURL(place):
		r = registration{"fs", map[string]any{"location": place}}
	case err != nil:
		return r, fmt.Errorf("the repository cannot be registered, so register it yourself and give --repo-name: %w", err)
	case u.Host == "":
		return r, fmt.Errorf("%s names no name node: give the whole URL as --location", u)
	case u.Scheme == location.HDFS:
		r = registration{"hdfs", map[string]any{"uri": "hdfs://" + u.Host + "/", "path": "/" + u.Path}}
	case u.Path == "":
		r = registration{"s3", map[string]any{"bucket": u.Host}}
	default:
		r = registration{"s3", map[string]any{"bucket": u.Host, "base_path": u.Path}}
	}
	r.Settings["readonly"] = true
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		if _, ours := r.Settings[key]; ours {
			return r, fmt.Errorf("the repository setting %q cannot be given: the registration is read-only, and --location says where it is", key)
		}
		r.Settings[key] = extra[key]
	}
	return r, nil
}

// register makes the repository known to the cluster, and checks that the cluster sees the same snapshot in it.
// A dry run can check that only in an existing registration.
func (p *promotion) register(ctx context.Context, m *repository.Manifest) error {
	if p.RepoName != "" {
		return p.useRegistration(ctx, m)
	}
	location := cmp.Or(p.Location, p.store.String())
	settings, err := registrationOf(location, p.RepoSettings)
	hash := sha256.Sum256([]byte(location))
	if p.result.Repository = fmt.Sprintf("shardsmith-%x", hash[:6]); err != nil || p.DryRun {
		return err
	}
	path := cluster.Path("_snapshot", p.result.Repository)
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
	if p.result.Server.Shardsmith {
		return fmt.Errorf("the node cannot see snapshot %q at %s: %w\nStart it with a --repo-root that holds the repository, "+
			"and if it has another path there, give that as --location", m.Snapshot, location, err)
	}
	if settings.Type != "fs" {
		return fmt.Errorf("the cluster cannot see snapshot %q at %s: %w\nIts nodes need the plugin repository-%s and access of their own; "+
			"--repo-setting passes settings to that plugin", m.Snapshot, location, err, settings.Type)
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

// useRegistration checks a registration that is somebody else's, and leaves it as it is.
func (p *promotion) useRegistration(ctx context.Context, m *repository.Manifest) error {
	p.result.Repository = p.RepoName
	var reply map[string]registration
	err := p.client.Get(ctx, cluster.Path("_snapshot", p.RepoName), &reply)
	if err == nil {
		err = p.checkSnapshot(ctx, m)
	}
	const advice = "a cluster that may write to a repository overlooks or refuses what others add, so register it with \"readonly\": true"
	found, exists := reply[p.RepoName]
	switch writable := exists && fmt.Sprint(found.Settings["readonly"]) != "true"; {
	case err != nil && writable:
		return fmt.Errorf("the cluster cannot see snapshot %q in its repository %q: %w\n%s", m.Snapshot, p.RepoName, err, advice)
	case err != nil:
		return fmt.Errorf("the cluster cannot see snapshot %q in its repository %q: %w", m.Snapshot, p.RepoName, err)
	case writable:
		p.note("the repository %q is not read-only: %s", p.RepoName, advice)
	}
	return nil
}

var errOtherSnapshot = errors.New("the repository there holds another snapshot of that name")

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
