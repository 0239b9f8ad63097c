package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/input"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/preflight"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

type buildCommand struct {
	inputFlags

	Index string `placeholder:"NAME" help:"The index of records that name none (default: after --like, or the first input)."`
	repoFlag
	Config   string `placeholder:"FILE" help:"The body of a create-index request: settings, mappings and aliases."`
	Like     string `placeholder:"URL/INDEX" help:"Take the settings and mappings of a live index; --config is laid over them."`
	Shards   *int   `placeholder:"N" help:"The number of shards, instead of the config's."`
	Snapshot string `placeholder:"NAME" help:"The snapshot's name (default: the index and the time in UTC)."`
	Target   string `placeholder:"opensearch|elasticsearch|native|URL" help:"Who restores it: a product, perhaps with its version (opensearch-3.5), shardsmith itself, or the cluster at a URL (default: the cluster of --like, or else opensearch)."`
	DryRun   bool   `help:"Read and check all input, and print the config that the build would use."`
	Fresh    bool   `help:"Build everything anew, even what an earlier run has built from the same records and options."`

	SkipPreflight bool `help:"With a URL as the target, do not have that cluster check the config and the tokens of a sample."`
	analysisFlags `group:"Files of the server"`

	MaxErrors int    `group:"Bad records" placeholder:"N" help:"Leave out up to N bad records instead of stopping; -1 allows any number."`
	Rejects   string `group:"Bad records" placeholder:"FILE" help:"Where they go, as NDJSON (default: INDEX-TIME.rejects.ndjson)."`

	metadataFlags

	positionFlags `group:"Stream position"`
	resourceFlags `group:"Resources"`
	accessFlags   `group:"Cluster access"`
}

func (*buildCommand) Help() string {
	return `Examples:

  shardsmith build places.csv
  shardsmith build --index logs --config logs.json --shards 8 --repo /mnt/snapshots exports/
  shardsmith build --like https://search.example.com/products --analysis-dir config/ products.ndjson`
}

func (b *buildCommand) Validate() error {
	if b.Shards != nil && *b.Shards < 1 {
		return errors.New("--shards must be at least 1")
	}
	if err := b.resourceFlags.Validate(); err != nil {
		return err
	}
	if b.Index != "" {
		if err := names.CheckIndex(b.Index); err != nil {
			return err
		}
	}
	if b.Snapshot != "" {
		return names.CheckSnapshot(b.Snapshot)
	}
	return nil
}

func (b *buildCommand) options(ctx context.Context, c *console) (opts snapshot.Options, err error) {
	config, like, err := b.readConfig(ctx)
	if err != nil {
		return opts, err
	}
	opts = b.withMetadata(snapshot.Options{
		Index: cmp.Or(b.Index, like, input.IndexName(b.Inputs)), Snapshot: b.Snapshot, Config: config, ReadFile: b.readFile,
		MaxErrors: b.MaxErrors, Resume: !b.Fresh, Note: func(note string) { c.notef("%s", note) },
		Memory: b.memory(), TempDir: b.TempDir, Workers: b.Workers,
	})
	if b.Shards != nil {
		opts.Shards = *b.Shards
	}
	opts.Stream, err = b.position()
	return opts, err
}

// buildRun is a build whose flags have been checked.
type buildRun struct {
	started time.Time
	store   store.Store
	options snapshot.Options
	config  *mapping.Config
	check   *preflight.Check // or nil
	reader  *input.Reader
}

func (b *buildCommand) start(ctx context.Context, c *console) (run *buildRun, err error) {
	run = &buildRun{started: time.Now()}
	if run.store, err = b.open(); err != nil {
		return nil, err
	}
	if run.options, err = b.options(ctx, c); err != nil {
		return nil, err
	}
	if err := b.resolveTarget(ctx, run); err != nil {
		return nil, err
	}
	config, err := run.options.ParseConfig()
	if given := run.options.Target; errors.Is(err, snapshot.ErrSortedTarget) {
		run.options.Target = given.Layout().ForSorted
		c.notef("Building for %s, since %s cannot restore a sorted index in its own format.", run.options.Target, given)
		config, err = run.options.ParseConfig()
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used:\n%w", cmp.Or(b.Config, "the config"), err)
	}
	// The build goes on with these very files, even if they change meanwhile.
	run.config, run.options.Files = config, config.Basis.Files
	for _, passed := range config.Passed {
		c.notef("Passed on to the server: %s.", passed)
	}
	if _, err := routing.NewStrategy(b.RoutingStrategy, config.Routing, b.ShardsPerKey); err != nil {
		return nil, usageError{err}
	}
	run.reader, err = b.openInputs(ctx, c, input.Options{
		Fields: config.Mapping, TextColumns: b.textColumns(),
		Exclude: []string{b.Repo, b.Config, b.Rejects}, TempDir: b.TempDir,
	})
	return run, err
}

func (b *buildCommand) Run(ctx context.Context, c *console) error {
	run, err := b.start(ctx, c)
	if err != nil {
		return err
	}
	opts, reader := run.options, run.reader
	defer func() { _ = reader.Close() }()
	rejects, err := b.openRejects(c, opts.Index)
	if err != nil {
		return err
	}
	defer rejects.close()
	defer limitHeap(opts.Memory)()

	meter := c.startMeter()
	defer meter.stop()
	opts.Reject = rejects.add
	opts.Progress = func(p snapshot.Progress) { meter.setPass(p, share(reader.Progress())) }
	if b.DryRun {
		configs, err := snapshot.Plan(ctx, run.records(ctx, c), opts)
		if meter.stop(); err != nil {
			return withAdvice(err)
		}
		for _, config := range configs {
			if len(configs) == 1 {
				return c.result(config, nil)
			}
		}
		return c.result(configs, nil)
	}
	manifest, err := snapshot.Build(ctx, run.store, run.records(ctx, c), opts)
	if meter.stop(); err != nil {
		return withAdvice(err)
	}
	return b.report(ctx, c, run, manifest, rejects)
}

func printManifest(c *console, m *snapshot.Manifest) error {
	return c.result(withoutConfigs(m), func() []string { return manifestTable(m) })
}

func (b *buildCommand) report(ctx context.Context, c *console, run *buildRun, manifest *snapshot.Manifest, rejects *rejectsFile) error {
	if err := errors.Join(rejects.dropStale(), printManifest(c, manifest)); err != nil {
		return err
	}
	if _, err := manifest.Index(b.Index); b.Index != "" && b.IndexField == "" && err != nil && len(manifest.Indices) > 0 {
		c.notef("No record went to %s, since each names its own _index. To serve one index under that name, promote it with --alias %[1]s.", b.Index)
	}
	if manifest.Rejected > 0 {
		c.notef("The rejected records are in %s.", rejects.path)
	}
	if manifest.Read == manifest.Rejected {
		c.notef("The snapshot has no documents.")
	} else if !c.quiet {
		c.notef("Built in %s.\n%s", time.Since(run.started).Round(time.Millisecond), b.nextSteps(ctx, run.store, manifest))
	}
	return nil
}

// nextSteps suggests commands. That for a search has only the flags that it needs.
func (b *buildCommand) nextSteps(ctx context.Context, st store.Store, m *snapshot.Manifest) string {
	steps := "To search it: shardsmith search"
	if b.Repo != defaultRepo {
		steps += " --repo " + shellWord(b.Repo)
	}
	if _, err := repository.Find(ctx, st, "", ""); err != nil || len(m.Indices) > 1 {
		steps += " --index " + shellWord(m.Indices[0].Name)
	}
	if steps += " WORD\nTo serve it:  shardsmith serve"; b.Repo != defaultRepo {
		steps += " --repo " + shellWord(b.Repo)
	}
	if m.Target == repository.Native {
		return steps
	}
	return fmt.Sprintf("%s\nOn a cluster: shardsmith promote --repo %s --snapshot %s --to URL", steps, shellWord(b.Repo), shellWord(m.Snapshot))
}

func withAdvice(err error) error {
	switch {
	case errors.Is(err, snapshot.ErrNoIndex):
		return usagef("%w: give --index", err)
	case errors.As(err, new(*snapshot.Rejection)):
		return fmt.Errorf("%w\nNothing was built. Mend the record, or let --max-errors set bad records aside", err)
	}
	return err
}
