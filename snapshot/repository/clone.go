package repository

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Clone adds a snapshot that shares all files of the indices in m, which may be fewer than its snapshot has.
// It gets the attachment that m has.
func Clone(ctx context.Context, st store.Store, m *Manifest, name string) (*Manifest, error) {
	w, err := Begin(ctx, st, name, m.Target)
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	summary := Summary{Attachment: m.Attachment}
	for _, x := range m.Indices {
		var config indexConfig
		if err := json.Unmarshal(x.Config, &config); err != nil {
			return nil, fmt.Errorf("the config of index %q: %w", x.Name, err)
		}
		spec := IndexSpec{
			Name: x.Name, Settings: config.Settings, Mappings: config.Mappings, Aliases: config.Aliases,
			RoutingShards: x.RoutingShards, Routing: x.Routing, Rules: x.Rules, Basis: x.Basis,
		}
		for shard, described := range x.Shards {
			r, err := OpenShard(ctx, st, m, x.Name, shard)
			if err != nil {
				return nil, err
			}
			receipt := Receipt{Index: x.Name, Shard: shard, Documents: described.Documents, Nested: described.Nested, Files: r.files, Sequence: described.Sequence}
			for _, file := range r.files {
				receipt.Shared = append(receipt.Shared, file.Blob)
			}
			spec.Shards = append(spec.Shards, receipt)
		}
		summary.Read, summary.Indices = summary.Read+x.Documents, append(summary.Indices, spec)
	}
	return w.Commit(ctx, summary)
}
