package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// ExportOptions describes an export. All may be left out.
type ExportOptions struct {
	// Snapshot defaults as in [Take].
	Snapshot string
	// Target is OpenSearch, the default, or Elasticsearch, either with or without a version.
	Target repository.Target
	Resources
}

// Export is like [Take], but writes a whole snapshot that OpenSearch or Elasticsearch restores, with
// the documents' versions, sequence numbers and primary terms. Before it writes anything, it refuses
// a config that the target cannot reproduce.
//
// An index whose mapping follows the other product's rules, or has indexed offsets, is indexed again from its _source.
func Export(ctx context.Context, st store.Store, opts ExportOptions, indices ...Live) (*Manifest, error) {
	opts.Target = cmp.Or(opts.Target, repository.OpenSearch)
	if opts.Target == repository.Native {
		return nil, fmt.Errorf("an export is for %s or %s: take a snapshot instead", repository.OpenSearch, repository.Elasticsearch)
	}
	err := checkNames(indices)
	if err != nil {
		return nil, err
	}
	builds := map[string]Options{}
	for _, x := range indices {
		if builds[x.Name], err = x.exportOptions(opts); err != nil {
			return nil, fmt.Errorf("index %q cannot be exported for %s: %w", x.Name, opts.Target, err)
		}
	}
	return publishLive(ctx, st, opts.Snapshot, opts.Target, indices, func(ctx context.Context, repo *repository.Writer, x Live) (repository.IndexSpec, error) {
		return exportIndex(ctx, repo, x, builds[x.Name])
	})
}

// exportOptions returns the options of a build of the same index for the target, if there can be one.
func (x Live) exportOptions(given ExportOptions) (opts Options, err error) {
	opts = given.applyTo(Options{Index: x.Name, Target: given.Target})
	own := *x.Config
	opts.basis, own.Basis.PassThrough = &own.Basis, true
	own.Settings = maps.Clone(own.Settings)
	delete(own.Settings, "index.replication.async") // which only a node knows
	if opts.Config, err = own.MarshalJSON(); err != nil {
		return opts, err
	}
	config, err := opts.ParseConfig()
	if err == nil {
		switch why := x.whyReindex(config); {
		case why == "":
		case !config.Mapping.StoresSource():
			err = fmt.Errorf("its mapping %s, and disables _source, from which it would be indexed again", why)
		case config.Mapping.FiltersSource():
			err = fmt.Errorf("its mapping %s, and has includes or excludes for _source, from which it would be indexed again", why)
		}
	}
	for _, plugin := range x.Plugins {
		if replaced := plugin.Replaces(); len(replaced) > 0 {
			err = errors.Join(err, fmt.Errorf("a plugin replaces the built-in types %q, of which the server has its own", replaced))
		}
	}
	return opts, errors.Join(err, opts.checkResources())
}

// whyReindex says what keeps an index's segments from being converted for a target's config, if anything.
func (x Live) whyReindex(target *mapping.Config) string {
	if own := x.Config.Mapping.Dialect(); own != target.Mapping.Dialect() {
		return fmt.Sprintf("follows the rules of %v", own)
	}
	for _, f := range target.Mapping.Schema() {
		if f.Offsets {
			return fmt.Sprintf("has offsets in the field %q, which only a server's segments hold", f.Name)
		}
	}
	return ""
}

// export is the work on one index.
type export struct {
	*build
	from Live
	repo *repository.Writer
	spec repository.IndexSpec
}

func exportIndex(ctx context.Context, repo *repository.Writer, x Live, opts Options) (spec repository.IndexSpec, err error) {
	e := &export{from: x, repo: repo}
	if e.build, ctx, err = newBuild(ctx, opts); err != nil {
		return spec, err
	}
	defer e.close()
	if e.spec, err = x.describe(e.config); err != nil {
		return spec, err
	}
	if x.whyReindex(e.config) != "" {
		err = e.reindex(ctx, len(x.Readers), everyShard, e.portions, func(ctx context.Context, s *shardSource) error {
			return e.write(ctx, s.shard.number, s, s.merger.shardWorkers)
		})
	} else {
		for shard := 0; err == nil && shard < len(x.Readers); shard++ {
			err = inShard(shard, e.convert(ctx, shard))
		}
	}
	return e.spec, cmp.Or(context.Cause(ctx), err)
}

// convert writes a shard's segments as they are.
func (e *export) convert(ctx context.Context, shard int) error {
	mem := e.pool.Arena()
	defer mem.Release()
	src := e.from.Readers[shard].Source(e.from.Config.Mapping.Schema(), mem)
	src, _, err := segment.Sort(src, e.config.Mapping.Order(), mapping.RootMark(), mem)
	if err == nil {
		err = e.write(ctx, shard, src, e.workers)
	}
	e.advance(Progress{Shards: 1 / float64(len(e.from.Readers))})
	return err
}

func (e *export) write(ctx context.Context, shard int, src segment.Source, workers int) error {
	reader, files := e.from.Readers[shard], e.repo.Shard(ctx, e.from.Name, shard)
	roots, _ := reader.Documents()
	err := e.writeLucene(ctx, files, src, e.config.Mapping, lucene.Options{Nested: roots < src.Docs(), MaxSeqNo: reader.MaxSeqNo(), Workers: workers})
	if err != nil {
		return err
	}
	e.spec.Shards[shard], err = finish(files, reader, src.Docs()-roots)
	return err
}

func (e *export) portions(_ context.Context, shard int) ([]portion, error) {
	return []portion{{size: 1, open: func(context.Context) (documentReader, error) {
		return openLiveShard(e.from.Readers[shard], e.from.Config.Mapping.Schema(), e.pool.Arena())
	}}}, nil
}
