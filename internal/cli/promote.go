package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/promote"
)

type promoteCommand struct {
	To string `required:"" placeholder:"URL" help:"The cluster. An index at the end of the URL stands for --alias."`
	repoFlag
	Snapshot string        `placeholder:"NAME" help:"The snapshot (default: the newest that holds the index)."`
	Index    string        `placeholder:"NAME" help:"One index of the snapshot (default: the one named like the alias, or else all)."`
	Alias    string        `placeholder:"NAME" help:"The name that clients use (default: the index's own)."`
	DryRun   bool          `help:"Make the checks and print what would happen, but change nothing."`
	NoSwap   bool          `xor:"swap" help:"Restore and catch up, but move no alias; the same command without this flag then does."`
	Rollback bool          `xor:"swap" help:"Move the aliases back to where they were before the last promotion."`
	KeepOld  int           `default:"2" placeholder:"N" help:"How many old indices stay, of those that promote made; -1 keeps all (default: 2)."`
	Timeout  time.Duration `default:"10m" help:"How long the cluster or the stream may make no progress."`
	Lease    time.Duration `default:"10s" help:"How long another run waits for a sign of life from this one, before it takes over."`

	DeleteIndex     bool `group:"Checks" help:"If an index has the alias's name, delete it as the alias is added."`
	AllowEmpty      bool `group:"Checks" help:"Let a snapshot without documents replace an index."`
	AllowSmaller    bool `group:"Checks" help:"Let a snapshot replace an index that has more than twice its documents."`
	AllowTypeChange bool `group:"Checks" help:"Let a field's inferred type differ from its type in the live index."`
	AllowUnrouted   bool `group:"Checks" help:"Let an index without routings replace one with some."`
	AllowRejects    bool `group:"Checks" help:"Swap although the new index rejected streamed records that the live one took."`
	SkipDiskCheck   bool `group:"Checks" help:"Restore without asking whether the cluster's disks have room."`
	SkipChecksums   bool `group:"Checks" help:"Leave the checking of checksums to the cluster."`
	SkipPreflight   bool `group:"Checks" help:"Do not have the cluster check the config and the tokens of a sample."`

	Location         string            `group:"Registration" placeholder:"PATH" help:"The repository's path or URL on the cluster's nodes, if it differs."`
	RepoName         string            `group:"Registration" placeholder:"NAME" help:"Use the repository that the cluster has under this name, and register none."`
	RepoSetting      map[string]string `group:"Registration" placeholder:"KEY=VALUE" help:"A further setting of the registration, such as client, region or role_arn. May be repeated."`
	RepoSettingsFile string            `group:"Registration" placeholder:"FILE" help:"A JSON object of such settings, for those that are secret."`

	accessFlags `group:"Cluster access"`
}

func (*promoteCommand) Help() string {
	return `Examples:

  shardsmith promote --repo /mnt/snapshots --to http://localhost:9200
  shardsmith promote --repo s3://builds/places --to https://search.example.com --repo-setting client=builds --dry-run
  shardsmith promote --to https://search.example.com/places --api-key-file key.txt --rollback`
}

// minLease leaves a run the time to renew it.
const minLease = time.Second

func (p *promoteCommand) Validate() error {
	switch {
	case p.KeepOld < -1:
		return errors.New("--keep-old must be a number of indices, or -1 for all")
	case p.Lease < minLease:
		return fmt.Errorf("--lease must be at least %s", minLease)
	case p.RepoName != "" && (p.Location != "" || len(p.RepoSetting) > 0 || p.RepoSettingsFile != ""):
		return errors.New("--repo-name uses a registration as it is, so it takes neither --location nor settings")
	}
	return nil
}

func (p *promoteCommand) repoSettings() (map[string]string, error) {
	settings := map[string]string{}
	if p.RepoSettingsFile != "" {
		content, err := os.ReadFile(p.RepoSettingsFile)
		if err != nil {
			return nil, err
		}
		var values map[string]json.RawMessage
		if json.Unmarshal(content, &values) != nil { // whose error might quote a secret
			return nil, usagef("%s is not a JSON object", p.RepoSettingsFile)
		}
		for key, value := range values {
			text := string(value)
			if _ = json.Unmarshal(value, &text); strings.ContainsRune("{[n", rune(value[0])) {
				return nil, usagef("%s: the setting %q must be a string, a number or a boolean", p.RepoSettingsFile, key)
			}
			settings[key] = text
		}
	}
	maps.Copy(settings, p.RepoSetting)
	return settings, nil
}

func (p *promoteCommand) Run(ctx context.Context, c *console) error {
	st, err := p.open()
	if err != nil {
		return err
	}
	settings, err := p.repoSettings()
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
		Cluster: destination, Snapshot: p.Snapshot, Index: p.Index, Alias: p.Alias,
		DryRun: p.DryRun, NoSwap: p.NoSwap, Rollback: p.Rollback, Keep: &p.KeepOld, Timeout: p.Timeout, Lease: p.Lease,
		DeleteIndex: p.DeleteIndex, AllowEmpty: p.AllowEmpty, AllowSmaller: p.AllowSmaller, AllowTypeChange: p.AllowTypeChange,
		AllowUnrouted: p.AllowUnrouted, AllowRejects: p.AllowRejects, SkipDiskCheck: p.SkipDiskCheck, SkipChecksums: p.SkipChecksums, SkipPreflight: p.SkipPreflight,
		Location: p.Location, RepoName: p.RepoName, RepoSettings: settings,
		Progress: func(p promote.Progress) {
			if p.Stage == promote.CatchingUp {
				meter.set(stage{string(p.Stage), share(p.Done, p.Total), p.Done, "records"})
			} else {
				meter.setBytes(string(p.Stage), p.Done, p.Total)
			}
		},
	})
	if meter.stop(); errors.Is(err, promote.ErrNeedsConsent) {
		return fmt.Errorf("%w\nGive --delete-index, or another --alias", err)
	} else if err != nil {
		return err
	}
	for _, note := range result.Notes {
		c.notef("%s", note)
	}
	return c.result(result, func() []string { return describePromotion(result) })
}

func describePromotion(result *promote.Result) (rows []string) {
	if result.DryRun {
		rows = append(rows, "Nothing was changed. The outcome would be:")
	}
	for _, x := range result.Indices {
		if len(x.Aliases) == 0 {
			rows = append(rows, fmt.Sprintf("%s has %s ready. To swap, run this again without --no-swap.", result.Cluster, x.Name))
		} else {
			rows = append(rows, fmt.Sprintf("%s serves %s as %s.", result.Cluster, x.Name, strings.Join(x.Aliases, ", ")))
		}
		if x.Topic != "" {
			rows = append(rows, fmt.Sprintf("It has caught up with the topic %s.", x.Topic))
		}
	}
	if !result.Changed && !result.NoSwap {
		rows = append(rows, "No alias had to move.")
	}
	list := func(label string, indices []string) {
		if len(indices) > 0 {
			rows = append(rows, fmt.Sprintf("%s: %s.", label, strings.Join(indices, ", ")))
		}
	}
	list("Kept", result.Previous)
	list("Deleted", result.Deleted)
	list("Dropped", result.Dropped)
	return rows
}
