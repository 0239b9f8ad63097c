package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/export"
	"github.com/shardsmith/shardsmith/internal/input"
	"github.com/shardsmith/shardsmith/internal/preflight"
	"github.com/shardsmith/shardsmith/internal/promote"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// resolveTarget finds the target for a product, a product with its version, or a cluster's URL, which also gets a preflight.
func (b *buildCommand) resolveTarget(ctx context.Context, run *buildRun) error {
	target := cmp.Or(b.Target, b.Like, string(repository.OpenSearch))
	if !strings.ContainsAny(target, ":/@") { // A URL may lack its scheme, and no message may show its password.
		run.options.Target = repository.Target(strings.ToLower(target))
		if err := run.options.Target.Check(); err != nil {
			return usagef("--target: %v; a cluster's URL will do too", err)
		}
		return nil
	}
	client, _, err := b.connect(target)
	if err != nil {
		return err
	}
	defer client.Close()
	check, err := preflight.Start(ctx, client, run.options.Note)
	if err == nil {
		run.options.Target, err = promote.TargetFor(check.Server)
	}
	if err != nil {
		return fmt.Errorf("%w\nTo build without asking this cluster, give --target a product and its version, such as opensearch-3.5", err)
	}
	if check.ReadOnly = b.DryRun; !b.SkipPreflight {
		run.check = check
	}
	return nil
}

// readConfig reads --config, and lays it over the settings and mappings of --like, whose name is also the default for the index.
func (b *buildCommand) readConfig(ctx context.Context) (body []byte, index string, err error) {
	if b.Config != "" {
		body, err = os.ReadFile(b.Config)
	}
	if err != nil || b.Like == "" {
		return body, "", err
	}
	like, index, err := b.liveConfig(ctx)
	if err != nil || body == nil {
		return like, index, err
	}
	var both mapping.Composition
	if err := cmp.Or(both.Add(like), both.Add(body)); err != nil {
		return nil, "", fmt.Errorf("%s cannot be laid over --like: %w", b.Config, err)
	}
	return both.Body(), index, nil
}

func (b *buildCommand) liveConfig(ctx context.Context) (body []byte, name string, err error) {
	client, _, err := b.connect(b.Like)
	if err != nil {
		return nil, "", err
	}
	defer client.Close()
	if name, _ = client.Named(""); name == "" || strings.ContainsAny(name, "*,") {
		return nil, "", usagef("--like takes the URL of one index or alias, such as http://localhost:9200/places")
	}
	live, err := export.Open(ctx, client, name)
	if err != nil {
		return nil, "", fmt.Errorf("--like: %w", err)
	}
	if indices := live.Indices(); len(indices) > 1 {
		return nil, "", fmt.Errorf("--like: %q stands for several indices; name one of %s", name, listOf(indices))
	}
	config, err := live.Config(ctx, live.Indices()[0])
	if err != nil {
		return nil, "", fmt.Errorf("--like: %w", err)
	}
	config.Aliases = nil // A promotion moves those that the live index has by then.
	body, err = json.Marshal(config)
	return body, name, err
}

// preflight has the target's cluster check the config and a sample.
func (run *buildRun) preflight(ctx context.Context, c *console, sample *preflight.Sample) error {
	defer run.check.Client.Close()
	texts, err := run.check.Run(ctx, sample)
	if err != nil {
		return fmt.Errorf("the preflight failed: %w\nNothing was built. --skip-preflight builds all the same", err)
	}
	if texts > 0 && !c.quiet {
		c.notef("Preflight: %s has our tokens for %s texts.", run.check.Server, count(int64(texts)))
	}
	return nil
}

// records returns the input, behind the preflight if there is one.
func (run *buildRun) records(ctx context.Context, c *console) preflight.Records {
	if run.check == nil {
		return run.reader.Records(ctx)
	}
	sample := preflight.NewSample(run.config)
	return sample.Guard(run.reader.Records(ctx), func() error { return run.preflight(ctx, c, sample) })
}

// sampledParts is how many parts of a distributed build give their first records to the preflight.
const sampledParts = 8

// preflightParts is the preflight of a distributed build, if it has one.
func (run *buildRun) preflightParts(ctx context.Context, c *console, parts [][]input.Split) error {
	if run.check == nil {
		return nil
	}
	sample, n := preflight.NewSample(run.config), min(len(parts), sampledParts)
	for i := range n {
		reader, err := input.OpenSplits(ctx, parts[i*len(parts)/n], input.Options{Fields: run.config.Mapping})
		if err != nil {
			return err
		}
		err = sample.Read(reader.Records(ctx), float64(i+1)/float64(n))
		if _ = reader.Close(); err != nil {
			return err
		}
	}
	return run.preflight(ctx, c, sample)
}
