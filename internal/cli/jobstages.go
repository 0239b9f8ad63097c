package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/shardsmith/shardsmith/internal/job"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/snapshot"
)

type planCommand struct {
	planFlags
	NoScan bool `group:"Tasks" help:"Leave the scan of the input to tasks, and the rest to settle."`
}

func (*planCommand) Help() string {
	return planHelp + `Examples:

  shardsmith job plan --shards 4 places.csv > plan.json
  shardsmith job plan --no-scan --shards 32 --repo s3://search/snapshots s3://lake/logs/ > draft.json`
}

func (f *planCommand) Run(ctx context.Context, c *console) error {
	if f.DryRun {
		return f.buildCommand.Run(ctx, c)
	}
	if f.Rejects != "" {
		return usagef("give --rejects to job commit, which writes them")
	}
	p, _, err := f.plan(ctx, c)
	if err != nil {
		return err
	}
	if f.NoScan {
		return c.result(p, nil)
	}
	scans, err := scanHere(ctx, c, p)
	if err != nil {
		return err
	}
	return settle(ctx, c, p, scans)
}

func settle(ctx context.Context, c *console, p *job.Plan, scans io.Reader) error {
	st, err := location.Open(p.Repo)
	if err != nil {
		return err
	}
	if p.Done, err = p.Settle(ctx, st, scans); err != nil {
		return withAdvice(err)
	}
	return c.result(p, nil)
}

// stageFlags are those of every stage after the plan.
type stageFlags struct {
	Plan string `required:"" placeholder:"FILE" help:"The file that holds the plan."`
}

func (f *stageFlags) readPlan() (*job.Plan, error) {
	p, err := job.ReadPlan(f.Plan)
	if errors.Is(err, job.ErrNotAPlan) {
		err = fmt.Errorf("%w\n--plan takes the output of shardsmith job plan", err)
	}
	return p, err
}

// read returns the plan, for a stage that is not a task.
func (f *stageFlags) read(c *console) (*job.Plan, error) {
	p, err := f.readPlan()
	if err == nil {
		p.Options.TempDir, p.Options.Note = "", func(note string) { c.notef("%s", note) }
	}
	return p, err
}

// runTask runs a task, unless its job has nothing to do. Under Hadoop, a counter has its records.
func (f *stageFlags) runTask(c *console, counter string, task func(*job.Plan) error) error {
	p, err := f.readPlan()
	if err != nil || p.Done != nil {
		return err
	}
	defer limitHeap(p.Options.Memory)()
	reporter := c.startReporter()
	defer reporter.stop()
	p.Options.Progress = func(done snapshot.Progress) { reporter.set(counter, done.Records) }
	return task(p)
}

type (
	partsCommand  struct{ stageFlags }
	scanCommand   struct{ stageFlags }
	settleCommand struct{ stageFlags }
	mapCommand    struct{ stageFlags }
	reduceCommand struct{ stageFlags }
	commitCommand struct {
		stageFlags
		Rejects string `placeholder:"FILE" help:"Where bad records go, as NDJSON (default: INDEX-TIME.rejects.ndjson)."`
	}
)

func (*partsCommand) Help() string {
	return "Example:\n\n  shardsmith job parts --plan plan.json > parts.txt"
}

func (f *partsCommand) Run(c *console) error {
	p, err := f.read(c)
	if err == nil {
		_, err = io.Copy(c.stdout, job.Numbers(len(p.Splits)))
	}
	return err
}

func (*scanCommand) Help() string {
	return "Example:\n\n  shardsmith job parts --plan draft.json | shardsmith job scan --plan draft.json > scans.txt"
}

func (f *scanCommand) Run(ctx context.Context, c *console) error {
	return f.runTask(c, "scanned", func(p *job.Plan) error { return p.RunParts(ctx, p.Scan, c.input(ctx), c.stdout) })
}

func (*settleCommand) Help() string {
	return "Example:\n\n  shardsmith job settle --plan draft.json < scans.txt > plan.json"
}

func (f *settleCommand) Run(ctx context.Context, c *console) error {
	p, err := f.read(c)
	if err != nil {
		return err
	}
	return settle(ctx, c, p, c.input(ctx))
}

func (*mapCommand) Help() string {
	return "Example:\n\n  shardsmith job map --plan plan.json < parts.txt > mapped.txt"
}

func (f *mapCommand) Run(ctx context.Context, c *console) error {
	return f.runTask(c, "mapped", func(p *job.Plan) error { return p.RunParts(ctx, p.Map, c.input(ctx), c.stdout) })
}

func (*reduceCommand) Help() string {
	return "Example:\n\n  LC_ALL=C sort mapped.txt | shardsmith job reduce --plan plan.json > receipts.txt"
}

func (f *reduceCommand) Run(ctx context.Context, c *console) error {
	return f.runTask(c, "reduced", func(p *job.Plan) error {
		st, err := location.Open(p.Repo)
		if err != nil {
			return err
		}
		return p.Reduce(ctx, st, c.stdin, c.stdout)
	})
}

func (*commitCommand) Help() string {
	return "Example:\n\n  shardsmith job commit --plan plan.json < receipts.txt"
}

func (f *commitCommand) Run(ctx context.Context, c *console) error {
	p, err := f.read(c)
	if err != nil {
		return err
	} else if p.Done != nil {
		return printManifest(c, p.Done)
	}
	b := &buildCommand{Rejects: f.Rejects}
	b.Repo, b.Inputs = p.Repo, []string{f.Plan, "-"} // none of which the rejects may overwrite
	for _, splits := range p.Splits {
		for _, split := range splits {
			b.Inputs = append(b.Inputs, split.Location)
		}
	}
	run := &buildRun{started: p.Lease.Start}
	if run.store, err = location.Open(p.Repo); err != nil {
		return err
	}
	rejects, err := b.openRejects(c, p.Options.Index)
	if err != nil {
		return err
	}
	defer rejects.close()
	p.Options.Reject = rejects.add
	manifest, err := p.Commit(ctx, run.store, c.input(ctx))
	if err != nil {
		return withAdvice(err)
	}
	return b.report(ctx, c, run, manifest, rejects)
}
