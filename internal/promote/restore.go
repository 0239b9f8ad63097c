package promote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// restore is one index of the snapshot on its way into service.
type restore struct {
	Index
	alias        string
	manifest     repository.IndexManifest
	began, built time.Time
	found        condition
	replicas     *replicaSettings // those of the live index, if there is one
	own          bool             // this run has started its restore
}

func (r *restore) needsRestore() bool { return r.found == absent || r.found == failed }

func unstarted(restores []*restore) []*restore {
	return slices.DeleteFunc(slices.Clone(restores), func(r *restore) bool { return !r.needsRestore() })
}

// replicaCount returns how many replicas each shard is to have.
func (r *restore) replicaCount() int {
	var config struct{ Settings replicaSettings }
	_ = json.Unmarshal(r.manifest.Config, &config) // which has been read before
	return cmp.Or(r.replicas, &config.Settings).count()
}

// condition is the state in which a run finds the index that it wants.
type condition int

const (
	absent  condition = iota
	failed            // an earlier restore of it failed, so it has never served
	intact            // being restored, or restored and not written to
	fed               // restored and checked, and since then kept fresh by a stream
	changed           // anything else; it may hold writes, and is left alone
	serving           // it has the alias
)

// chooseIndex picks the name for a restore: that of an earlier run if its work can be used, or else
// a free one.
func (p *promotion) chooseIndex(ctx context.Context, now aliasTable, base, alias string, index repository.IndexManifest) (*restore, error) {
	r := &restore{Index: Index{Name: base, Source: index.Name}, alias: alias, manifest: index}
	for _, holder := range now.holders(alias) {
		if strings.HasPrefix(holder, base) && sourceOf(holder) == sourceOf(base) {
			r.Name, r.found = holder, serving
			return r, nil
		}
	}
	for next := 2; ; next++ {
		if _, exists := now[r.Name]; !exists {
			r.found = absent
			if _, total, _ := p.hiddenRestore(ctx, r.Name); total > 0 { // one that has failed is started again
				r.found = intact
			}
			return r, nil
		}
		var err error
		if r.found, err = p.examine(ctx, r); err != nil || r.found != changed {
			return r, err
		}
		r.Name = fmt.Sprintf("%s-%d", base, next)
	}
}

func (p *promotion) examine(ctx context.Context, r *restore) (condition, error) {
	if isFed, err := p.isFed(ctx, r.alias, r.Name); err != nil || isFed {
		return fed, err
	}
	copies, err := p.readCopies(ctx, r.Name)
	if err != nil {
		return 0, err
	}
	if slices.ContainsFunc(copies, shardCopy.awaitsSnapshot) {
		_, err := p.primariesReady(ctx, r, copies)
		if errors.Is(err, errBadRestore) {
			return failed, nil
		}
		return intact, err
	}
	err = p.checkCounts(ctx, r, true)
	if errors.Is(err, errBadRestore) || cluster.HasStatus(err, http.StatusBadRequest) { // the latter if closed
		return changed, nil
	}
	return intact, err
}

// restoreAll returns once every index is whole, checked and replicated.
func (p *promotion) restoreAll(ctx context.Context, m *repository.Manifest, restores []*restore) error {
	restores = slices.DeleteFunc(slices.Clone(restores), func(r *restore) bool { return r.found == serving })
	err := p.restoreOnce(ctx, m, restores)
	for attempt := 1; attempt < restoreAttempts && p.regain(ctx, restores, err); attempt++ {
		err = p.restoreOnce(ctx, m, restores)
	}
	if !errors.Is(err, errBadRestore) {
		return err // what has been restored stays, for the next run to use
	}
	// An index with a failed shard has never served, and would keep the cluster red.
	for _, r := range restores {
		if found, _ := p.examine(ctx, r); found == failed {
			err = errors.Join(err, p.deleteIndex(ctx, r.Name))
		}
	}
	if p.SkipChecksums {
		_, damage := repository.Verify(ctx, p.store, m.Snapshot, nil)
		err = errors.Join(err, damage)
	}
	return err
}

func (p *promotion) restoreOnce(ctx context.Context, m *repository.Manifest, restores []*restore) error {
	err := p.startRestores(ctx, m, restores)
	if err == nil {
		err = p.await(ctx, Restoring, restores)
	}
	for _, r := range restores {
		if err == nil && r.found != fed {
			err = p.checkCounts(ctx, r, false)
		}
		if err == nil {
			err = cmp.Or(p.identify(ctx, r), p.adjustReplicas(ctx, r))
		}
	}
	if err == nil {
		err = p.await(ctx, Replicating, restores)
	}
	return err
}

// verify checks the snapshot, and that the cluster sees it, unless nothing is left to restore.
func (p *promotion) verify(ctx context.Context, m *repository.Manifest, restores []*restore) error {
	if len(unstarted(restores)) == 0 {
		return nil
	}
	if _, err := repository.Check(ctx, p.store, m.Snapshot); err != nil {
		return err
	}
	if err := p.register(ctx, m); err != nil {
		return err
	}
	if !p.SkipChecksums {
		progress := func(done, total int64) { p.Progress(Progress{Verifying, done, total}) }
		if _, err := repository.Verify(ctx, p.store, m.Snapshot, progress); err != nil {
			return err
		}
	}
	return nil
}

func (p *promotion) startRestores(ctx context.Context, m *repository.Manifest, restores []*restore) error {
	for _, r := range unstarted(restores) {
		if r.found == failed {
			if err := p.deleteIndex(ctx, r.Name); err != nil {
				return err
			}
		}
		if err := p.renew(ctx); err != nil {
			return err
		}
		if err := p.claim(ctx, r); err != nil {
			return err
		}
		request := map[string]any{
			"indices":              []string{r.Source},
			"rename_pattern":       "(?s).+",
			"rename_replacement":   strings.ReplaceAll(r.Name, "$", `\$`),
			"include_aliases":      false,
			"include_global_state": false,
		}
		if r.replicas != nil {
			request["index_settings"] = r.replicas
		}
		path := cluster.Path("_snapshot", p.result.Repository, m.Snapshot, "_restore")
		if err := p.client.Do(ctx, http.MethodPost, path, request, nil); err != nil {
			return fmt.Errorf("restoring index %q: %w", r.Source, err)
		}
		r.found, r.own = intact, true
	}
	return nil
}

func (p *promotion) deleteIndex(ctx context.Context, index string) error {
	if err := p.renew(ctx); err != nil {
		return err
	}
	return p.client.Do(ctx, http.MethodDelete, cluster.Path(index)+"?ignore_unavailable=true", nil, nil)
}
