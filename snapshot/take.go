package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/analysis"
	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Live is an open index at one point in time. It may take writes during [Take] and [Export].
type Live struct {
	Name string
	// Readers has one of each shard, as from [engine.Shard.Latest]. The caller closes them.
	Readers []*engine.Reader
	// Config was taken after the readers, so that it has all of their fields.
	Config *mapping.Config
	// Plugins are those that the config was read with.
	Plugins []analysis.Plugin
	// Routing may be nil for the default strategy.
	Routing *repository.RoutingSpec
}

// Take adds a native snapshot of live indices to a repository. It writes only the files that no
// earlier snapshot of the index has. The name defaults to that of a lone index, or else
// "snapshot", and the time in UTC.
func Take(ctx context.Context, st store.Store, name string, indices ...Live) (*Manifest, error) {
	if err := checkNames(indices); err != nil {
		return nil, err
	}
	return publishLive(ctx, st, name, repository.Native, indices, func(ctx context.Context, repo *repository.Writer, x Live) (repository.IndexSpec, error) {
		return x.CopyInto(ctx, repo)
	})
}

// WriteIndices writes the shards of a snapshot, itself or through writers that join its lease, and describes their indices.
type WriteIndices func(context.Context, *repository.Writer) ([]repository.IndexSpec, error)

// TakeWith is [Take] for indices whose shards may be in several processes, each of which calls [Live.CopyInto].
// It calls write again if the snapshot has to start anew. The manifest keeps the attachment, with which it needs no index.
func TakeWith(ctx context.Context, st store.Store, name string, attachment json.RawMessage, write WriteIndices) (*Manifest, error) {
	return publish(ctx, st, name, "", repository.Native, attachment, write)
}

// concurrentCopies is how many shards are copied at once.
const concurrentCopies = 8

// eachShard calls do for shards side by side. Its error names the shard.
func eachShard(ctx context.Context, shards int, do func(ctx context.Context, shard int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentCopies)
	for shard := range shards {
		group.Go(func() error { return inShard(shard, do(ctx, shard)) })
	}
	return group.Wait()
}

func inShard(shard int, err error) error {
	if err != nil {
		return fmt.Errorf("shard %d: %w", shard, err)
	}
	return nil
}

func checkNames(indices []Live) error {
	if len(indices) == 0 {
		return ErrNoIndex
	}
	for i, x := range indices {
		if err := names.CheckIndex(x.Name); err != nil {
			return err
		}
		if slices.ContainsFunc(indices[:i], func(other Live) bool { return other.Name == x.Name }) {
			return fmt.Errorf("index %q is given twice", x.Name)
		}
	}
	return nil
}

// writeIndex writes an index's shards, and describes it.
type writeIndex func(context.Context, *repository.Writer, Live) (repository.IndexSpec, error)

// publishAttempts is how often a snapshot starts before it gives up on what other writers do.
const publishAttempts = 100

func publishLive(ctx context.Context, st store.Store, name string, target repository.Target, indices []Live, write writeIndex) (*Manifest, error) {
	stem := ""
	if len(indices) == 1 {
		stem = indices[0].Name
	}
	return publish(ctx, st, name, stem, target, nil, func(ctx context.Context, repo *repository.Writer) (specs []repository.IndexSpec, _ error) {
		for _, x := range indices {
			spec, err := write(ctx, repo, x)
			if err != nil {
				return nil, fmt.Errorf("index %q: %w", x.Name, err)
			}
			specs = append(specs, spec)
		}
		return specs, nil
	})
}

// publish starts again if another snapshot has taken its default name meanwhile, or a deletion
// a blob that it shares.
func publish(ctx context.Context, st store.Store, name, stem string, target repository.Target, attachment json.RawMessage, write WriteIndices) (*Manifest, error) {
	for attempt := 1; ; attempt++ {
		repo, err := begin(ctx, st, name, stem, target)
		if err != nil {
			return nil, err
		}
		m, err := commit(ctx, repo, repository.Summary{Attachment: attachment}, write)
		again := errors.Is(err, repository.ErrShareLost) || name == "" && errors.Is(err, repository.ErrNameTaken)
		if !again || attempt == publishAttempts {
			return m, err
		}
	}
}

func commit(ctx context.Context, repo *repository.Writer, summary repository.Summary, write WriteIndices) (_ *Manifest, err error) {
	defer repo.Abort()
	if summary.Indices, err = write(ctx, repo); err != nil {
		return nil, err
	}
	for _, spec := range summary.Indices {
		for _, receipt := range spec.Shards {
			summary.Read += receipt.Documents
		}
	}
	return repo.Commit(ctx, summary)
}

// describe returns the index's spec under a config, with room for the receipts.
func (x Live) describe(config *mapping.Config) (repository.IndexSpec, error) {
	spec, err := specOf(x.Name, config, config.Mapping)
	spec.Routing, spec.Shards = x.Routing, make([]repository.Receipt, len(x.Readers))
	return spec, err
}

// CopyInto writes the shards into a native snapshot, and describes the index. A shard whose reader is nil is left out, and its receipt empty.
func (x Live) CopyInto(ctx context.Context, repo *repository.Writer) (repository.IndexSpec, error) {
	spec, err := x.describe(x.Config)
	if err != nil {
		return spec, err
	}
	return spec, eachShard(ctx, len(x.Readers), func(ctx context.Context, shard int) (err error) {
		if x.Readers[shard] != nil {
			spec.Shards[shard], err = copyShard(repo.Shard(ctx, x.Name, shard), x.Readers[shard])
		}
		return err
	})
}

func copyShard(to *repository.ShardWriter, from *engine.Reader) (repository.Receipt, error) {
	files, err := from.Copy()
	for i := 0; err == nil && i < len(files); i++ {
		err = copyFile(to, &files[i])
	}
	if err != nil {
		return repository.Receipt{}, err
	}
	_, nested := from.Documents()
	return finish(to, from, nested)
}

func finish(to *repository.ShardWriter, from *engine.Reader, nested int) (repository.Receipt, error) {
	roots, _ := from.Documents()
	receipt, err := to.Finish(int64(roots), int64(nested))
	receipt.Sequence = repository.Sequence{Operations: from.MaxSeqNo() + 1, PrimaryTerm: from.PrimaryTerm()}
	return receipt, err
}

func copyFile(to *repository.ShardWriter, file *engine.File) error {
	if file.Shareable {
		if shared, err := to.Share(file.Name, file.Size); shared || err != nil {
			return err
		}
	}
	blob, err := to.Create(file.Name)
	if err != nil {
		return err
	}
	_, err = file.WriteTo(blob)
	return cmp.Or(err, blob.Close())
}
