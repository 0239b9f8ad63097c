// Package snapshot answers: how do records and live indices become a snapshot, and a snapshot an index?
//
// A build has two passes. The first parses and checks every record, watches the fields that the
// mapping lacks, and spools the record to its shard. Then the mapping is settled. The second
// sets superseded records aside, inverts the rest of each spool in runs, and writes the merge of the runs
// straight into the repository. A [Job] runs the same passes as tasks on many machines.
//
// [Take] and [Export] make a snapshot of live indices. [Open] searches a snapshot without a server,
// and [Restore] makes live shards of it. One in Lucene's format becomes native segments when its
// documents are sent through the second pass again.
package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Manifest describes a finished build. In it, Read = all documents + Superseded + Rejected.
type Manifest = repository.Manifest

// Build indexes records and adds them to the repository in st as a new snapshot. It checks the
// options and the repository before it reads a record. An error from records ends the build, and
// a build that fails adds no snapshot to the repository.
func Build(ctx context.Context, st store.Store, records iter.Seq2[Record, error], opts Options) (*Manifest, error) {
	b, ctx, err := newBuild(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer b.close()
	repo, taken := b.begin(ctx, st)
	if taken == nil {
		defer repo.Abort()
	} else if !b.mayRepeat(ctx, st, taken) {
		return nil, taken
	}
	indices, err := b.readAll(ctx, records)
	if err == nil && b.MaxErrors == 0 && slices.ContainsFunc(indices, func(x *index) bool { return x.mapping.HasClash() }) {
		err = b.checkSettled(ctx, indices) // it will fail, so let it do so before any shard is written
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	if done := b.finished(ctx, st, indices); done != nil {
		return b.repeat(ctx, done, indices)
	} else if taken != nil {
		return nil, taken
	}
	if !b.Resume {
		err = b.write(ctx, repo, shardsOf(indices))
	} else if err = b.resume(ctx, st); err == nil {
		err = b.writeResumably(ctx, repo, unfinished(indices))
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	m, err := b.commit(ctx, repo, indices)
	if err != nil {
		if done := b.finished(ctx, st, indices); done != nil {
			return done, nil // an attempt that ran beside this one was first
		}
	}
	return m, err
}

// write is the second pass.
func (b *build) write(ctx context.Context, repo *repository.Writer, shards []*shard) error {
	return b.mergeShards(ctx, shards, func(ctx context.Context, s *shardSource) error { return s.writeInto(ctx, repo) })
}

// commit publishes indices whose shards are all finished.
func (b *build) commit(ctx context.Context, repo *repository.Writer, indices []*index) (*Manifest, error) {
	summary := repository.Summary{Read: b.progress.Records, Rejected: b.rejected}
	if b.hashes {
		summary.Build = b.identity(b.digest)
	}
	for _, x := range indices {
		spec, err := b.describe(x)
		if err != nil {
			return nil, err
		}
		summary.Indices = append(summary.Indices, spec)
		for _, s := range x.shards {
			summary.Superseded += s.superseded
		}
	}
	return repo.Commit(ctx, summary)
}

// Plan reads and checks records as [Build] does, but writes nothing. It returns the create-index
// body of each index, with the fields that it inferred.
func Plan(ctx context.Context, records iter.Seq2[Record, error], opts Options) (map[string]json.RawMessage, error) {
	b, ctx, err := newBuild(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer b.close()
	b.pass = checking
	indices, err := b.readAll(ctx, records)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	configs := map[string]json.RawMessage{}
	for _, x := range indices {
		config := *b.config
		config.Mapping = x.mapping
		if configs[x.name], err = config.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	if err := b.checkSettled(ctx, indices); err != nil {
		return nil, err
	}
	return configs, nil
}

// build is the state of one call of Build or Plan, or of one stage of a Job.
type build struct {
	Options
	budget
	config    *mapping.Config
	strategy  routing.Strategy
	pool      *scratch.Pool
	cancel    context.CancelCauseFunc
	largeWork *semaphore.Weighted
	pass      firstPass
	inverters chan *inverter // the idle ones
	hasSeqNos bool           // the records bring their sequence numbers
	inputs    []string       // the names that notes refer to

	// A task's numbers for its inputs and records start here.
	firstInput   int
	firstOrdinal int64

	hashes bool   // the first pass takes the digest
	digest digest // of the records

	indicesMu sync.Mutex
	indices   map[string]*index

	mu       sync.Mutex // also serialises the callbacks
	progress Progress
	rejected int64
}

func newBuild(ctx context.Context, opts Options) (*build, context.Context, error) {
	b := &build{Options: opts, indices: map[string]*index{}, hashes: opts.Resume}
	var configErr, strategyErr, nameErr error
	if b.config, configErr = opts.ParseConfig(); configErr == nil {
		b.Files = b.config.Basis.Files // which are part of the build's identity
		b.strategy, strategyErr = routing.NewStrategy(opts.RoutingStrategy, b.config.Routing, opts.ShardsPerKey)
	}
	if opts.Index != "" {
		nameErr = names.CheckIndex(opts.Index)
	}
	err := errors.Join(configErr, strategyErr, opts.checkResources(), opts.Stream.Check(), nameErr)
	if err != nil {
		return nil, nil, err
	}
	b.budget, _ = opts.budget() // which has been checked
	if b.pool, err = scratch.NewPool(b.scratch, opts.TempDir, func(err error) { b.cancel(err) }); err != nil {
		return nil, nil, err
	}
	b.largeWork = semaphore.NewWeighted(int64(b.large))
	ctx, b.cancel = context.WithCancelCause(ctx)
	return b, ctx, nil
}

func (b *build) close() {
	b.cancel(nil)
	b.pool.Close()
}

func (b *build) begin(ctx context.Context, st store.Store) (*repository.Writer, error) {
	return begin(ctx, st, b.Snapshot, b.Index, cmp.Or(b.Target, repository.OpenSearch))
}

// begin starts a snapshot. Its default name is the index's, and the first second from now that is still free.
func begin(ctx context.Context, st store.Store, name, index string, target repository.Target) (*repository.Writer, error) {
	for now := time.Now().UTC(); ; now = now.Add(time.Second) {
		repo, err := repository.Begin(ctx, st, cmp.Or(name, cmp.Or(index, "snapshot")+now.Format("-20060102t150405")), target)
		if name != "" || !errors.Is(err, repository.ErrNameTaken) {
			return repo, err
		}
	}
}

// readAll is the first pass. It returns the indices by name, with their mappings settled.
func (b *build) readAll(ctx context.Context, records iter.Seq2[Record, error]) ([]*index, error) {
	if err := b.partition(ctx, records, &spooler{limit: b.buffers}); err != nil && !errors.Is(err, errTooManyFields) {
		return nil, err
	}
	return b.settleAll()
}

func (b *build) settleAll() ([]*index, error) {
	if len(b.indices) == 0 {
		if _, err := b.index(b.Index); err != nil {
			return nil, err
		}
	}
	indices := slices.SortedFunc(maps.Values(b.indices), func(x, y *index) int { return cmp.Compare(x.name, y.name) })
	for _, x := range indices {
		if err := x.settle(b.config.Mapping); err != nil {
			return nil, fmt.Errorf("index %s: %w", x.name, err)
		}
	}
	return indices, nil
}

// specOf describes an index that has a config, and the mapping that has grown from it.
func specOf(name string, config *mapping.Config, m *mapping.Mapping) (repository.IndexSpec, error) {
	mappings, err := m.MarshalJSON()
	spec := repository.IndexSpec{
		Name: name, Settings: config.Settings, Mappings: mappings, Aliases: config.Aliases, Basis: config.Basis,
		RoutingShards: config.Routing.RoutingShards(),
	}
	if m.Dialect() == mapping.Elasticsearch {
		spec.Rules = repository.Elasticsearch
	}
	return spec, err
}

func (b *build) describe(x *index) (repository.IndexSpec, error) {
	spec, err := specOf(x.name, b.config, x.mapping)
	spec.Lineage = b.lineage(b.config.Mapping, x.mapping)
	if b.RoutingStrategy != "" {
		spec.Routing = &repository.RoutingSpec{Strategy: b.strategy.Name(), ShardsPerKey: b.ShardsPerKey}
	}
	for _, s := range x.shards {
		spec.Shards = append(spec.Shards, s.receipt)
	}
	return spec, err
}

// advance adds to the build's progress.
func (b *build) advance(by Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.progress = Progress{b.progress.Records + by.Records, min(b.progress.Shards+by.Shards, 1)}
	if b.Progress != nil {
		b.Progress(b.progress)
	}
}
