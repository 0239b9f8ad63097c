package snapshots

import (
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a api) recoveries(r *rest.Request) ([]backup.Recovery, error) {
	all, err := a.backups.Recoveries(r.Context, r.List("index"), r.Selection(meta.Selection{Open: true, Closed: true, AllowNoIndices: true}))
	if r.Bool("active_only", false) {
		all = slices.DeleteFunc(all, func(x backup.Recovery) bool { return !x.Stopped.IsZero() })
	}
	return all, err
}

func (a api) recovery(r *rest.Request) (any, error) {
	all, err := a.recoveries(r)
	indices := map[string]map[string][]object{}
	for _, x := range all {
		indices[x.Index] = map[string][]object{"shards": append(indices[x.Index]["shards"], a.describeRecovery(x))}
	}
	return indices, err
}

func stageOf(x backup.Recovery) string {
	if x.Stopped.IsZero() {
		return "INDEX"
	}
	return "DONE"
}

func timeOf(x backup.Recovery) time.Duration {
	if x.Stopped.IsZero() {
		return time.Since(x.Started)
	}
	return x.Stopped.Sub(x.Started)
}

// toCopy returns the files and the bytes that a recovery does not reuse.
func toCopy(x backup.Recovery) (files, bytes int64) {
	if x.Type == backup.FromDisk {
		return 0, 0
	}
	return x.Files, x.Bytes
}

// percents returns how much of those it has copied.
func percents(x backup.Recovery) (files, bytes cat.Percent) {
	if !x.Stopped.IsZero() {
		return 100, 100
	}
	return 100 * cat.Percent(x.CopiedFiles) / cat.Percent(max(x.Files, 1)), 100 * cat.Percent(x.CopiedBytes) / cat.Percent(max(x.Bytes, 1))
}

func describeNode(m *meta.Member) object {
	if m == nil {
		return object{}
	}
	return object{"id": m.ID, "name": m.Name, "host": status.Host(m), "ip": status.Host(m), "transport_address": m.Address}
}

func (a api) describeRecovery(x backup.Recovery) object {
	files, bytes := toCopy(x)
	filesDone, bytesDone := percents(x)
	took := timeOf(x).Milliseconds()
	described := object{
		"id": x.Shard, "type": x.Type, "stage": stageOf(x), "primary": x.Primary, "source": describeNode(x.Peer), "target": describeNode(x.Node),
		"start_time_in_millis": x.Started.UnixMilli(), "total_time_in_millis": took,
		"index": object{
			"size":                 object{"total_in_bytes": x.Bytes, "reused_in_bytes": x.Bytes - bytes, "recovered_in_bytes": x.CopiedBytes, "percent": bytesDone.String()},
			"files":                object{"total": x.Files, "reused": x.Files - files, "recovered": x.CopiedFiles, "percent": filesDone.String()},
			"total_time_in_millis": took,
		},
	}
	if !x.Stopped.IsZero() {
		described["stop_time_in_millis"] = x.Stopped.UnixMilli()
	}
	if x.Type == backup.FromPeer {
		described["translog"] = object{"recovered": x.Operations}
	}
	if f := x.From; f != nil {
		described["source"] = object{"repository": f.Repository, "snapshot": f.Snapshot, "index": f.Index, "version": a.node.Info.Version, "restoreUUID": f.UUID}
	}
	return described
}
