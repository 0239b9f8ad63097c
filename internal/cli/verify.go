package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/repository"
)

type verifyCommand struct {
	repoFlag
	Snapshot string `placeholder:"NAME" help:"The snapshot to check (default: all)."`
}

func (*verifyCommand) Help() string { return "Example:\n\n  shardsmith verify --repo /mnt/snapshots" }

func (v *verifyCommand) Run(ctx context.Context, c *console) error {
	st, err := v.open()
	if err != nil {
		return err
	}
	meter := c.startMeter()
	report, err := repository.Verify(ctx, st, v.Snapshot, func(done, total int64) { meter.setBytes("verifying", done, total) })
	if meter.stop(); report == nil {
		return err
	}
	return cmp.Or(c.result(report, func() []string {
		if err != nil {
			return nil
		}
		return []string{fmt.Sprintf("Whole: %s. Checked %s documents, and %s in %d blobs.",
			strings.Join(report.Snapshots, ", "), count(report.Documents), size(report.Bytes), report.Blobs)}
	}), err)
}
