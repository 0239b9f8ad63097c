// Package promote answers: how does a cluster come to serve a snapshot, with no moment at which
// it serves half of one?
//
// The snapshot's indices are restored under names that no client uses, and checked. Then one
// request moves the aliases. Nothing before that request touches what is being served, and the names
// follow from the snapshot, so a run that was cut short is taken up by the next. A lease keeps two runs
// apart. If a stream feeds an alias, package feed has it bring the new index up to date, and picks the
// moment for the request.
package promote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/preflight"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// promotion is one call of Run.
type promotion struct {
	Options
	store  store.Store
	client *cluster.Client
	feeds  *feed.Store
	check  *preflight.Check
	result Result

	leaseToken string
	swapped    time.Time
}

// Run promotes a snapshot of the repository in st, or rolls a promotion back. A rollback that is
// given an alias or an index does not read the repository.
func Run(ctx context.Context, st store.Store, opts Options) (*Result, error) {
	client, err := cluster.New(opts.Cluster)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	p := &promotion{Options: opts, store: st, client: client, feeds: feed.New(client), result: Result{Cluster: client.String(), DryRun: opts.DryRun}}
	if err := p.settleOptions(); err != nil {
		return nil, err
	}
	run := p.promote
	if p.Rollback {
		run = p.rollBack
	}
	if err := run(ctx); err != nil {
		return nil, err
	}
	return &p.result, nil
}

func (p *promotion) settleOptions() (err error) {
	if p.Alias, err = p.client.Named(p.Alias); err != nil {
		return err
	}
	if p.Timeout < 0 {
		return errors.New("the timeout must not be negative")
	}
	p.Timeout, p.Lease = cmp.Or(p.Timeout, DefaultTimeout), cmp.Or(p.Lease, DefaultLease)
	if p.Progress == nil {
		p.Progress = func(Progress) {}
	}
	if p.Alias != "" {
		return names.CheckAlias(p.Alias)
	}
	return nil
}

func (p *promotion) promote(ctx context.Context) error {
	m, err := p.findSnapshot(ctx)
	if err != nil {
		return err
	}
	p.result.Snapshot = m.Snapshot
	if p.check, err = preflight.Start(ctx, p.client, func(note string) { p.note("%s", note) }); err != nil {
		return err
	}
	p.result.Server, p.check.ReadOnly = p.check.Server, p.DryRun
	if err := checkServer(m, p.result.Server); err != nil {
		return err
	}
	aliases := []string{p.Alias}
	if p.Alias == "" {
		aliases = indexNames(m)
	}
	return p.withLease(ctx, aliases, func(ctx context.Context) error { return p.bringIntoService(ctx, m) })
}

func indexNames(m *repository.Manifest) (names []string) {
	for _, index := range m.Indices {
		names = append(names, index.Name)
	}
	return names
}

func (p *promotion) bringIntoService(ctx context.Context, m *repository.Manifest) error {
	before, err := p.readAliases(ctx)
	if err != nil {
		return err
	}
	restores, moves, err := p.prepare(ctx, m, before)
	if err != nil {
		return err
	}
	// Whatever would stop the last step should stop the first.
	plan, _, err := p.planSwap(ctx, before, moves, restores)
	if err != nil {
		return err
	}
	if err := p.checkBuild(ctx, m, before, moves, restores); err != nil {
		return err
	}
	if p.DryRun {
		p.list(restores)
		return p.foretell(ctx, m, before, plan)
	}
	if err := p.restoreAll(ctx, m, restores); err != nil {
		return unmoved(err)
	}
	p.list(restores)

	now, err := p.rereadAliases(ctx, before, moves)
	if err != nil {
		return unmoved(err)
	}
	for _, r := range restores { // a manifest does not tell whether records have brought their own routings
		if err := p.checkRouted(ctx, now, moves[slices.IndexFunc(moves, func(m move) bool { return m.alias == r.alias })], r); err != nil {
			return unmoved(err)
		}
	}
	plan, fed, err := p.planSwap(ctx, now, moves, restores)
	if err == nil {
		err = p.addTargets(ctx, restores, fed)
	}
	if err == nil && p.NoSwap {
		err = p.catchUp(ctx, fed)
	}
	if err != nil {
		return unmoved(err)
	}
	if p.NoSwap {
		p.reportUnmoved(now)
		return nil
	}
	if err := p.swap(ctx, now, plan); err != nil {
		return err
	}
	for _, move := range moves {
		if err := p.dropOld(ctx, move.alias, m.Began); err != nil {
			p.note("the old indices of %q could not be dropped, which the next run tries again: %v", move.alias, err)
		}
	}
	return nil
}

// planSwap works out the request, and which streams must catch up before it.
func (p *promotion) planSwap(ctx context.Context, now aliasTable, moves []move, restores []*restore) (*plan, []fedMove, error) {
	plan, err := planMoves(now, moves, p.DeleteIndex)
	if err != nil {
		return nil, nil, err
	}
	fed, err := p.fedMoves(ctx, plan)
	if err != nil {
		return nil, nil, err
	}
	return plan, fed, admit(fed, restores)
}

// checkBuild makes the quick checks first, so that a slip is known before hours of reading.
func (p *promotion) checkBuild(ctx context.Context, m *repository.Manifest, now aliasTable, moves []move, restores []*restore) error {
	for _, move := range moves {
		if err := p.compareWithLive(ctx, now, move, restores); err != nil {
			return err
		}
	}
	if err := p.checkRoom(ctx, restores); err != nil {
		return err
	}
	if err := p.preflight(ctx, m, unstarted(restores)); err != nil {
		return err
	}
	return p.verify(ctx, m, restores)
}

// preflight checks one of the indices that have the same config, as those of one build often do.
func (p *promotion) preflight(ctx context.Context, m *repository.Manifest, restores []*restore) error {
	checked := map[string]bool{}
	for _, r := range restores {
		if config := string(r.manifest.Config); !p.SkipPreflight && !checked[config] {
			if err := p.check.Snapshot(ctx, p.store, m, &r.manifest); err != nil {
				return fmt.Errorf("the preflight of %q failed: %w\nNothing was restored. --skip-preflight promotes it all the same", r.Source, err)
			}
			checked[config] = true
		}
	}
	return nil
}

// findSnapshot returns the manifest, cut down to the indices to promote.
func (p *promotion) findSnapshot(ctx context.Context) (*repository.Manifest, error) {
	index := cmp.Or(p.Index, p.Alias)
	m, err := repository.Find(ctx, p.store, p.Snapshot, index)
	if errors.Is(err, repository.ErrNotFound) && index != p.Index {
		index = ""
		m, err = repository.Find(ctx, p.store, p.Snapshot, index)
	}
	if err == nil && m.Origin != nil {
		return nil, fmt.Errorf("a server took snapshot %q, and only a build is promoted: restore it through the cluster, or name a build with --snapshot", m.Snapshot)
	}
	if err == nil && index != "" {
		m.Indices = slices.DeleteFunc(m.Indices, func(i repository.IndexManifest) bool { return i.Name != index })
	}
	return m, err
}

func checkServer(m *repository.Manifest, server cluster.Info) error {
	if server.Shardsmith {
		return nil // which restores every format
	}
	if m.Target == repository.Native {
		return fmt.Errorf("snapshot %q has shardsmith's native format, which neither OpenSearch nor Elasticsearch restores: "+
			"build again with the cluster's URL as --target, into another repository", m.Snapshot)
	}
	if string(m.Target.Product()) != server.Product {
		return fmt.Errorf("snapshot %q was built for %s, but the cluster runs %s: build again with --target %s, into another repository",
			m.Snapshot, m.Target, server, server.Product)
	}
	own, err := TargetFor(server)
	if major, minor := m.Target.Oldest(); err == nil && server.Before(major, minor) {
		return fmt.Errorf("snapshot %q was built for %s and needs %s %d.%d or later, but the cluster runs %s: build again with --target %s",
			m.Snapshot, m.Target, server.Product, major, minor, server, own)
	}
	if own == "opensearch-3.3.0" && !m.Target.Layout().SkipIndexes {
		return fmt.Errorf("snapshot %q was built for %s, and %s refuses writes with a date to an index in an older format: "+
			"upgrade it to 3.3.1 or later, or build an unsorted index with --target %s", m.Snapshot, m.Target, server, own)
	}
	return err
}

// prepare decides which index on the cluster stands for each of the snapshot, and which aliases it gets.
func (p *promotion) prepare(ctx context.Context, m *repository.Manifest, now aliasTable) ([]*restore, []move, error) {
	var restores []*restore
	byAlias := map[string]move{}
	for _, index := range m.Indices {
		aliases, err := index.Aliases()
		if err != nil {
			return nil, nil, err
		}
		alias := cmp.Or(p.Alias, index.Name)
		r, err := p.chooseIndex(ctx, now, restoredName(m, index.Name, alias), alias, index)
		if err != nil {
			return nil, nil, err
		}
		if _, defined := aliases[alias]; !defined {
			aliases[alias] = mapping.Alias{}
		}
		if byAlias[alias].to == nil {
			byAlias[alias] = move{alias: alias, to: aliasTable{}}
		}
		byAlias[alias].to[r.Name], r.began, r.built = aliases, m.Began, m.Time
		restores = append(restores, r)
	}
	byName := func(a, b move) int { return cmp.Compare(a.alias, b.alias) }
	return restores, slices.SortedFunc(maps.Values(byAlias), byName), nil
}
