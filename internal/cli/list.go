package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

type listCommand struct{ repoFlag }

func (*listCommand) Help() string { return "Example:\n\n  shardsmith list --repo /mnt/snapshots" }

func (l *listCommand) Run(ctx context.Context, c *console) error {
	st, err := l.open()
	if err != nil {
		return err
	}
	manifests, err := repository.List(ctx, st)
	if err != nil && len(manifests) == 0 {
		return err
	}
	shown := make([]*repository.Manifest, len(manifests))
	for i, m := range manifests {
		shown[i] = withoutConfigs(m)
	}
	return cmp.Or(c.result(shown, func() []string {
		rows := []string{"SNAPSHOT\tTIME\tTARGET\t" + indexColumns}
		for _, m := range manifests {
			for _, x := range m.Indices {
				rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", m.Snapshot, m.Time.Local().Format(time.DateTime), m.Target, indexRow(x)+failureNote(x)))
			}
		}
		return rows
	}), err)
}

// failureNote names the first shard of a server's snapshot that cannot be read, if there is one.
func failureNote(x repository.IndexManifest) string {
	for number, shard := range x.Shards {
		if shard.Failure != "" {
			return fmt.Sprintf(" (without shard %d: %s)", number, shard.Failure)
		}
	}
	return ""
}

// withoutConfigs returns a manifest as the commands print it.
func withoutConfigs(m *repository.Manifest) *repository.Manifest {
	brief := *m
	brief.Indices = slices.Clone(m.Indices)
	for i := range brief.Indices {
		brief.Indices[i].Config, brief.Indices[i].Basis = nil, mapping.Basis{}
	}
	return &brief
}

func manifestTable(m *repository.Manifest) []string {
	rows := []string{
		fmt.Sprintf("Snapshot %s, for %s: %s read, %s superseded, %s rejected.",
			m.Snapshot, m.Target, count(m.Read), count(m.Superseded), count(m.Rejected)),
		indexColumns,
	}
	for _, x := range m.Indices {
		rows = append(rows, indexRow(x))
	}
	return rows
}

const indexColumns = "INDEX\tSHARDS\tDOCUMENTS\tSIZE"

func indexRow(x repository.IndexManifest) string {
	return fmt.Sprintf("%s\t%d\t%s\t%s", x.Name, len(x.Shards), count(x.Documents), size(x.Bytes()))
}
