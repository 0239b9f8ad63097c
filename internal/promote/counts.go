package promote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/cluster"
)

// errBadRestore marks an index that waiting will not turn into the snapshot's.
var errBadRestore = errors.New("the restore failed")

// errUnanswered marks a shard that has started, and does not answer.
var errUnanswered = errors.New("a shard does not answer")

type shardStats struct {
	Routing struct{ Primary bool }
	Docs    struct{ Count int64 } // with nested ones
	SeqNo   struct {
		Max int64 `json:"max_seq_no"`
	} `json:"seq_no"`
}

// checkCounts compares each primary with the manifest. If untouched is set, it must also have had
// no write: an update leaves the count as it is, but takes a sequence number.
func (p *promotion) checkCounts(ctx context.Context, r *restore, untouched bool) error {
	var reply struct {
		Indices map[string]struct{ Shards map[string][]shardStats }
	}
	if err := p.client.Get(ctx, cluster.Path(r.Name, "_stats", "docs")+"?level=shards", &reply); err != nil {
		return err
	}
	shards := reply.Indices[r.Name].Shards
	if len(shards) != len(r.manifest.Shards) {
		return fmt.Errorf("%w: %w: %s has %d working shards instead of %d", errBadRestore, errUnanswered, r.Name, len(shards), len(r.manifest.Shards))
	}
	for shard, want := range r.manifest.Shards {
		copies := shards[strconv.Itoa(shard)]
		i := slices.IndexFunc(copies, func(s shardStats) bool { return s.Routing.Primary })
		switch {
		case i < 0:
			return fmt.Errorf("%w: %w: shard %d of %s has no primary", errBadRestore, errUnanswered, shard, r.Name)
		case copies[i].Docs.Count != want.Documents+want.Nested:
			return fmt.Errorf("%w: shard %d of %s has %d documents instead of %d",
				errBadRestore, shard, r.Name, copies[i].Docs.Count, want.Documents+want.Nested)
		case untouched && copies[i].SeqNo.Max != max(want.Documents, want.Operations)-1:
			return fmt.Errorf("%w: shard %d of %s has been written to", errBadRestore, shard, r.Name)
		}
	}
	documents, err := p.countDocuments(ctx, r.Name)
	if err == nil && documents != r.manifest.Documents {
		err = fmt.Errorf("%w: a search of %s finds %d documents instead of %d", errBadRestore, r.Name, documents, r.manifest.Documents)
	}
	r.Documents, r.Shards = &documents, len(shards)
	return err
}

// countDocuments searches every shard of an index.
func (p *promotion) countDocuments(ctx context.Context, index string) (int64, error) {
	var reply struct {
		Count  int64
		Shards struct{ Total, Successful int } `json:"_shards"`
	}
	err := p.client.Get(ctx, cluster.Path(index, "_count"), &reply)
	if err == nil && reply.Shards.Successful != reply.Shards.Total {
		err = fmt.Errorf("%w: only %d of the %d shards of %s answer a search", errUnanswered, reply.Shards.Successful, reply.Shards.Total, index)
	}
	return reply.Count, err
}
