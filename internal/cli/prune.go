package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/snapshot/repository"
)

type pruneCommand struct {
	repoFlag
	Keep         *int           `placeholder:"N" help:"Keep the N newest snapshots of each index, and delete the others. An empty one displaces none with documents."`
	Delete       []string       `placeholder:"SNAPSHOT" help:"A snapshot to delete."`
	AbandonAfter *time.Duration `placeholder:"TIME" help:"How long an unfinished build may write nothing before its blobs go (default: 24h). 0s spares none, not even a running one."`
	DryRun       bool           `help:"Print what would go, and change nothing."`
}

func (*pruneCommand) Help() string {
	return `Examples:

  shardsmith prune --repo /mnt/snapshots --keep 3 --dry-run
  shardsmith prune --repo s3://backups/search --delete places-20270102t030405`
}

func (p *pruneCommand) Run(ctx context.Context, c *console) error {
	after := *cmp.Or(p.AbandonAfter, new(repository.DefaultAbandonAfter))
	opts := repository.PruneOptions{Delete: p.Delete, AbandonAfter: cmp.Or(after, -1), DryRun: p.DryRun}
	switch {
	case after < 0:
		return usagef("--abandon-after must not be negative")
	case p.Keep == nil && p.Delete == nil && p.AbandonAfter == nil:
		return usagef("give --keep N, --delete SNAPSHOT, or --abandon-after TIME")
	case p.Keep != nil:
		if opts.Keep = *p.Keep; opts.Keep < 1 {
			return usagef("--keep must be at least 1; --delete takes the last snapshot of an index")
		}
	}
	st, err := p.open()
	if err != nil {
		return err
	}
	pruned, err := repository.Prune(ctx, st, opts)
	if err != nil {
		return err
	}
	return c.result(pruned, func() []string { return prunedTable(pruned) })
}

func prunedTable(p *repository.Pruned) []string {
	names := func(snapshots []string) string { return cmp.Or(strings.Join(snapshots, ", "), "none") }
	tally := func(t repository.Tally) string { return fmt.Sprintf("%s in %s blobs", size(t.Bytes), count(t.Blobs)) }
	rows := []string{
		fmt.Sprintf("Deleted:\t%s (%s)", names(p.Deleted), tally(p.Freed)),
		"Kept:\t" + names(p.Kept),
		"Leftovers removed:\t" + tally(p.Leftovers),
	}
	if p.Uploads > 0 {
		rows = append(rows, fmt.Sprintf("Uploads aborted:\t%d", p.Uploads))
	}
	for _, b := range p.Spared {
		rows = append(rows, fmt.Sprintf("Spared:\t%s, unfinished, last written %s (%s)", b.Snapshot, b.LastWrite.Local().Format(time.DateTime), tally(b.Tally)))
	}
	if p.DryRun {
		rows = append(rows, "This was a dry run: nothing has changed.")
	}
	return rows
}
