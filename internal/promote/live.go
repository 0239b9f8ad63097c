package promote

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/cluster"
)

// compareWithLive refuses a build that looks like an accident beside the indices that it replaces,
// and gives each new index their replicas.
func (p *promotion) compareWithLive(ctx context.Context, now aliasTable, m move, restores []*restore) error {
	replaced := m.replaced(now)
	restores = slices.DeleteFunc(slices.Clone(restores), func(r *restore) bool { return r.alias != m.alias || r.found == serving })
	if len(replaced) == 0 || len(restores) == 0 {
		return nil
	}
	if err := p.checkSize(ctx, m.alias, replaced, restores); err != nil {
		return err
	}
	for _, r := range restores {
		for _, old := range replaced {
			if !slices.Contains(m.heirs(old), r.Name) {
				continue
			}
			if err := p.checkInferred(ctx, old, r); err != nil {
				return err
			}
			live, err := p.readReplicas(ctx, old)
			if err != nil {
				return err
			}
			if r.replicas == nil || live.count() > r.replicas.count() {
				r.replicas = live
			}
		}
	}
	return nil
}

// checkSize keeps the build of a missing, cut or largely rejected export from taking an index's place.
func (p *promotion) checkSize(ctx context.Context, alias string, replaced []string, restores []*restore) error {
	var built, live int64
	for _, r := range restores {
		built += r.manifest.Documents
	}
	switch {
	case built == 0 && !p.AllowEmpty:
		return fmt.Errorf("snapshot %q has no documents for %q, and would replace %s: give --allow-empty if that is meant",
			p.result.Snapshot, alias, replaced[0])
	case built == 0 || p.AllowSmaller:
		return nil
	}
	for _, old := range replaced {
		documents, err := p.countDocuments(ctx, old)
		if err != nil {
			return fmt.Errorf("the size of the live index is unknown: %w\nGive --allow-smaller to replace it all the same", err)
		}
		live += documents
	}
	if built*2 < live {
		return fmt.Errorf("snapshot %q has %d documents for %q, less than half of the %d in %s: give --allow-smaller if that is meant",
			p.result.Snapshot, built, alias, live, strings.Join(replaced, ", "))
	}
	return nil
}

// checkRouted refuses a restored index that has lost the routing of the one that it replaces, as routed searches would miss its documents.
func (p *promotion) checkRouted(ctx context.Context, now aliasTable, m move, r *restore) error {
	if p.AllowUnrouted || r.manifest.RoutingField != "" || len(r.manifest.Shards) == 1 || r.manifest.Documents == 0 {
		return nil
	}
	for _, old := range m.replaced(now) {
		if was, _ := p.hasRouted(ctx, old); !was || !slices.Contains(m.heirs(old), r.Name) { // one that cannot be searched is no guide
			continue
		}
		if is, err := p.hasRouted(ctx, r.Name); err != nil || is {
			return err
		}
		return fmt.Errorf("%s has documents with a routing, and snapshot %q has none, so searches by routing would miss documents: "+
			"build with --routing-field, or give --allow-unrouted", old, p.result.Snapshot)
	}
	return nil
}

// hasRouted reports whether some document of an index has a routing.
func (p *promotion) hasRouted(ctx context.Context, index string) (bool, error) {
	var reply struct{ Count int64 }
	routed := map[string]any{"query": map[string]any{"exists": map[string]any{"field": "_routing"}}}
	err := p.client.Do(ctx, http.MethodPost, cluster.Path(index, "_count"), routed, &reply)
	return reply.Count > 0, err
}

// replicaSettings are the settings of an index that say how many replicas it has.
type replicaSettings struct {
	Number     string `json:"index.number_of_replicas"`
	AutoExpand string `json:"index.auto_expand_replicas"`
}

func (s *replicaSettings) count() int {
	n, _ := strconv.Atoi(cmp.Or(s.Number, "1"))
	return n
}

func (p *promotion) readReplicas(ctx context.Context, index string) (*replicaSettings, error) {
	var reply map[string]struct{ Settings replicaSettings }
	err := p.client.Get(ctx, cluster.Path(index, "_settings")+"?flat_settings=true", &reply)
	s := reply[index].Settings
	return &replicaSettings{cmp.Or(s.Number, "1"), cmp.Or(s.AutoExpand, "false")}, err
}

// adjustReplicas gives the live replicas to an index that an earlier run has restored.
func (p *promotion) adjustReplicas(ctx context.Context, r *restore) error {
	if r.replicas == nil || r.own {
		return nil
	}
	if has, err := p.readReplicas(ctx, r.Name); err != nil || *has == *r.replicas {
		return err
	}
	return p.client.Do(ctx, http.MethodPut, cluster.Path(r.Name, "_settings"), r.replicas, nil)
}
