package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/promote"
)

type promoteCommand struct {
	To string `required:"" placeholder:"URL" help:"The cluster. An index at the end of the URL stands for --alias."`
	repoFlag
	Snapshot      string        `placeholder:"NAME" help:"The snapshot (default: the newest that holds the index)."`
	Index         string        `placeholder:"NAME" help:"One index of the snapshot (default: all)."`
	Alias         string        `placeholder:"NAME" help:"The name that clients use (default: the index's own)."`
	Location      string        `placeholder:"PATH" help:"Where the cluster's nodes see the repository, if not at the same path."`
	DeleteIndex   bool          `help:"If an index has the alias's name, delete it as the alias is added."`
	AllowEmpty    bool          `help:"Let a snapshot without documents replace an index."`
	SkipChecksums bool          `help:"Leave the checking of checksums to the cluster."`
	Rollback      bool          `help:"Move the aliases back to where they were before the last promotion."`
	Timeout       time.Duration `default:"10m" help:"How long the cluster may make no progress."`

	accessFlags `group:"Cluster access"`
}

func (*promoteCommand) Help() string {
	return `Examples:

  shardsmith promote --repo /mnt/snapshots --to http://localhost:9200
  shardsmith promote --to https://search.example.com/places --api-key-file key.txt --rollback`
}

func (p *promoteCommand) Run(ctx context.Context, c *console) error {
	st, err := p.open()
	if err != nil {
		return err
	}
	client, destination, err := p.connect(p.To)
	if err != nil {
		return err
	}
	client.Close()
	meter := c.startMeter()
	result, err := promote.Run(ctx, st, promote.Options{
		Cluster: destination, Snapshot: p.Snapshot, Index: p.Index, Alias: p.Alias, Location: p.Location,
		DeleteIndex: p.DeleteIndex, AllowEmpty: p.AllowEmpty, SkipChecksums: p.SkipChecksums, Rollback: p.Rollback, Timeout: p.Timeout,
		Progress: func(p promote.Progress) { meter.setBytes(string(p.Stage), p.Done, p.Total) },
	})
	if meter.stop(); errors.Is(err, promote.ErrNeedsConsent) {
		return fmt.Errorf("%w\nGive --delete-index, or another --alias", err)
	} else if err != nil {
		return err
	}
	for _, note := range result.Notes {
		c.notef("%s", note)
	}
	return c.result(result, func() (rows []string) {
		for _, x := range result.Indices {
			rows = append(rows, fmt.Sprintf("%s serves %s as %s.", result.Cluster, x.Name, strings.Join(x.Aliases, ", ")))
		}
		if !result.Changed {
			rows = append(rows, "No alias had to move.")
		}
		if len(result.Previous) > 0 {
			rows = append(rows, fmt.Sprintf("Kept: %s.", strings.Join(result.Previous, ", ")))
		}
		if len(result.Deleted) > 0 {
			rows = append(rows, fmt.Sprintf("Deleted: %s.", strings.Join(result.Deleted, ", ")))
		}
		return rows
	})
}
