package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/shardsmith/shardsmith/internal/job"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/snapshot"
)

type jobCommand struct {
	Hadoop hadoopCommand `cmd:"" help:"Build on Hadoop Streaming."`
	Spark  sparkCommand  `cmd:"" help:"Build on Spark."`

	Plan   planCommand   `cmd:"" help:"Print the plan of a build, for the stages below."`
	Parts  partsCommand  `cmd:"" help:"Print the numbers of a plan's parts."`
	Scan   scanCommand   `cmd:"" help:"Observe the fields of the parts whose numbers it reads."`
	Settle settleCommand `cmd:"" help:"Read the output of all scans, and print the plan with its mappings settled."`
	Map    mapCommand    `cmd:"" help:"Route the records of the parts whose numbers it reads."`
	Reduce reduceCommand `cmd:"" help:"Read the mappers' sorted lines, write their shards, and print receipts."`
	Commit commitCommand `cmd:"" help:"Read the output of all reducers, and publish the snapshot."`
}

func (*jobCommand) Help() string {
	return `Example:

  shardsmith job spark --index logs --shards 32 --repo s3://search/snapshots s3://lake/logs/

Any scheduler that can sort lines can run the stages instead:

  shardsmith job plan --shards 4 places.csv > plan.json
  shardsmith job parts --plan plan.json |
    shardsmith job map --plan plan.json | LC_ALL=C sort |
    shardsmith job reduce --plan plan.json |
    shardsmith job commit --plan plan.json`
}

// planFlags describe a distributed build.
type planFlags struct {
	buildCommand
	splitFlag `group:"Tasks"`
	Reducers  int `group:"Tasks" placeholder:"N" help:"How many tasks write shards (default: one for each shard)."`
}

type splitFlag struct {
	SplitSize splitSize `default:"256MiB" placeholder:"SIZE" help:"How much input each mapper reads (default: ${default})."`
}

type splitSize int64

func (s *splitSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if *s = splitSize(n); err != nil || *s < 1 {
		return fmt.Errorf("%q is not a size, such as 256MiB", text)
	}
	return nil
}

// taskMemory is the default budget of a task, which has one core by default.
const taskMemory = 512 << 20

// planHelp starts the help of each command with planFlags.
const planHelp = "It takes the flags of build. Those for resources apply to each task, which by default has one core and 512MiB. No input may be a pipe.\n\n"

func (f *planFlags) Validate() error {
	if f.Reducers < 0 || f.Reducers > snapshot.MaxReducers {
		return fmt.Errorf("--reducers must be from 1 to %d", snapshot.MaxReducers)
	}
	return f.buildCommand.Validate()
}

// plan cuts the input into parts, and returns a plan that has yet to be settled.
func (f *planFlags) plan(ctx context.Context, c *console) (*job.Plan, *buildRun, error) {
	p := &job.Plan{Repo: f.Repo, Resources: job.Resources{Memory: cmp.Or(int64(f.Memory), taskMemory), Workers: cmp.Or(f.Workers, 1), TempDir: f.TempDir}}
	f.TempDir = "" // It need not exist here.
	run, err := f.start(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = run.reader.Close() }()
	if !location.IsURL(p.Repo) {
		if p.Repo, err = filepath.Abs(p.Repo); err != nil {
			return nil, nil, err
		}
	}
	splits, err := run.reader.Splits(ctx, int64(f.SplitSize))
	if err != nil {
		return nil, nil, err
	}
	if p.Splits = job.Group(splits, int64(f.SplitSize)); len(p.Splits) > snapshot.MaxParts {
		return nil, nil, usagef("the input has %d parts, and may have %d: raise --split-size", len(p.Splits), snapshot.MaxParts)
	}
	if err := run.preflightParts(ctx, c, p.Splits); err != nil {
		return nil, nil, err
	}
	p.Job, err = snapshot.NewJob(ctx, run.store, run.options, len(p.Splits), f.Reducers)
	return p, run, err
}

// scanHere scans all parts in this process.
func scanHere(ctx context.Context, c *console, p *job.Plan) (io.ReadCloser, error) {
	meter := c.startMeter()
	defer meter.stop()
	p.Options.Progress = func(done snapshot.Progress) { meter.set(stage{"scanning", 0, done.Records, "records"}) }
	var scans bytes.Buffer
	err := p.RunParts(ctx, p.Scan, job.Numbers(len(p.Splits)), &scans)
	return io.NopCloser(&scans), err
}

// submitFlags are those of every engine.
type submitFlags struct {
	Conf    []string `group:"Tasks" sep:"none" placeholder:"NAME=VALUE" help:"A setting of the engine; repeat it for more."`
	TaskEnv []string `group:"Tasks" sep:"none" placeholder:"NAME=VALUE" help:"A variable for the tasks; repeat it for more. Others can see it, so give no secret."`
	Program string   `group:"Tasks" placeholder:"FILE" help:"This version of shardsmith for the cluster's machines (default: this program)."`
}

func (f *submitFlags) newSubmitter(c *console, engine job.Engine) (_ *job.Submitter, err error) {
	if slices.ContainsFunc(slices.Concat(f.Conf, f.TaskEnv), func(pair string) bool { return strings.Index(pair, "=") < 1 }) {
		return nil, usagef("--conf and --task-env take NAME=VALUE")
	}
	program := f.Program
	if program == "" {
		if program, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	return job.NewSubmitter(engine, program, c.stderr)
}

type hadoopCommand struct {
	planFlags
	submitFlags
	WorkDir string `group:"Tasks" placeholder:"DIR" help:"Where in Hadoop's file system the job keeps a few small files (default: the user's home)."`
}

func (*hadoopCommand) Help() string {
	return planHelp + `Example:

  shardsmith job hadoop --index logs --shards 32 --repo hdfs://namenode:8020/snapshots hdfs://namenode:8020/logs/`
}

func (h *hadoopCommand) Run(ctx context.Context, c *console) error {
	engine := job.Hadoop{WorkDir: h.WorkDir, Settings: h.Conf, Env: h.TaskEnv}
	if err := engine.Check(); err != nil {
		return usageError{err}
	}
	return h.submit(ctx, c, &h.submitFlags, engine)
}

type sparkCommand struct {
	planFlags
	submitFlags
	Master string `group:"Tasks" placeholder:"URL" help:"Spark's master, such as yarn (default: that of its configuration)."`
}

func (*sparkCommand) Help() string {
	return planHelp + `Example:

  shardsmith job spark --master yarn --index logs --shards 32 --repo s3://search/snapshots s3://lake/logs/`
}

func (s *sparkCommand) Run(ctx context.Context, c *console) error {
	return s.submit(ctx, c, &s.submitFlags, job.Spark{Master: s.Master, Settings: s.Conf, Env: s.TaskEnv})
}

// fewParts are scanned here sooner than an engine could start tasks for them.
const fewParts = 4

// submit runs all stages of a build.
func (f *planFlags) submit(ctx context.Context, c *console, how *submitFlags, engine job.Engine) error {
	if f.DryRun {
		return f.Run(ctx, c)
	}
	submitter, err := how.newSubmitter(c, engine)
	if err != nil {
		return err
	}
	keep := false
	defer func() {
		if !keep {
			submitter.Close()
		}
	}()
	p, run, err := f.plan(ctx, c)
	if err != nil {
		return err
	}
	rejects, err := f.openRejects(c, p.Options.Index)
	if err != nil {
		return err
	}
	defer rejects.close()

	var output io.ReadCloser
	if len(p.Splits) <= fewParts {
		output, err = scanHere(ctx, c, p)
	} else {
		output, err = submitter.Run(ctx, p, job.Stage{Map: "scan", Mappers: len(p.Splits), Resources: p.Resources})
	}
	if err != nil {
		return err
	}
	p.Done, err = p.Settle(ctx, run.store, output)
	if _ = output.Close(); err != nil {
		return withAdvice(err)
	} else if p.Done != nil {
		return printManifest(c, p.Done)
	}

	output, err = submitter.Run(ctx, p, job.Stage{Map: "map", Reduce: "reduce", Mappers: len(p.Splits), Reducers: p.Reducers, Resources: p.Resources})
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	p.Options.Reject = rejects.add
	manifest, err := p.Commit(ctx, run.store, output)
	if keep = err != nil && !errors.As(err, new(*snapshot.Rejection)) && !errors.Is(err, snapshot.ErrIncomplete); keep {
		plan, reduced := submitter.Files()
		return fmt.Errorf("%w\nThe shards are built. To try again: shardsmith job commit --plan %s < %s", err, shellWord(plan), shellWord(reduced))
	} else if err != nil {
		return withAdvice(err)
	}
	return f.report(ctx, c, run, manifest, rejects)
}
