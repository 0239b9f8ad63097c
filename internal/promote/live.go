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
			if err := p.checkTypes(ctx, old, r); err != nil {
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

// property is a field or an object in a mapping.
type property struct {
	Type       string
	Properties map[string]property
}

// collectTypes adds the type of each field below a property, by path.
func (f property) collectTypes(prefix string, types map[string]string) {
	for name, child := range f.Properties {
		types[prefix+name] = cmp.Or(child.Type, "object")
		child.collectTypes(prefix+name+".", types)
	}
}

// checkTypes looks for fields whose type the data has changed, and not a person.
func (p *promotion) checkTypes(ctx context.Context, old string, r *restore) error {
	if p.AllowTypeChange || len(r.manifest.Inferred) == 0 {
		return nil
	}
	var reply map[string]struct{ Mappings property }
	if err := p.client.Get(ctx, cluster.Path(old, "_mapping"), &reply); err != nil {
		return err
	}
	live := map[string]string{}
	reply[old].Mappings.collectTypes("", live)
	var changes []string
	for _, path := range keys(r.manifest.Inferred) {
		if was, is := live[path], r.manifest.Inferred[path]; was != "" && was != is {
			changes = append(changes, fmt.Sprintf("  %q is %s there, and %s in the build", path, was, is))
		}
	}
	if len(changes) > 0 {
		return fmt.Errorf("snapshot %q has inferred other types than %s has:\n%s\nMap these fields in the build's config, or give --allow-type-change",
			p.result.Snapshot, old, strings.Join(changes, "\n"))
	}
	return nil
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
