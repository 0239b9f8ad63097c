package snapshots

import (
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a api) tables() []rest.Route {
	return []rest.Route{
		cat.Route("cat.repositories", "/_cat/repositories", "", repositoryColumns, a.repositoryRows),
		cat.Route("cat.snapshots", "/_cat/snapshots /_cat/snapshots/{repository}", "ignore_unavailable", snapshotColumns, a.find),
		cat.Route("cat.recovery", "/_cat/recovery /_cat/recovery/{index}", "active_only index", recoveryColumns(), a.recoveries),
	}
}

type repositoryRow struct{ name, kind string }

func (a api) repositoryRows(*rest.Request) (rows []repositoryRow, err error) {
	state := a.node.Meta.State()
	names, err := backup.Repositories(state, nil)
	for _, name := range names {
		rows = append(rows, repositoryRow{name, state.Repositories[name].Type})
	}
	return rows, err
}

var repositoryColumns = []cat.Column[repositoryRow]{
	cat.Col("id", "id,repoId", "the repository's name", 0, func(r repositoryRow) any { return r.name }),
	cat.Col("type", "t,type", "its type", cat.Right, func(r repositoryRow) any { return r.kind }),
}

type snapshotRow = *backup.Snapshot

var snapshotColumns = []cat.Column[snapshotRow]{
	cat.Col("id", "id,snapshot", "the snapshot's name", 0, func(s snapshotRow) any { return s.Snapshot }),
	cat.Col("status", "s,status", "its state", cat.Right, func(s snapshotRow) any { return s.State }),
	cat.Col("start_epoch", "ste,startEpoch", "its start, in seconds since 1970", 0, func(s snapshotRow) any { return s.Started.Unix() }),
	cat.Col("start_time", "sti,startTime", "its start, as a time of day in UTC", 0, func(s snapshotRow) any { return s.Started.UTC().Format(time.TimeOnly) }),
	cat.Col("end_epoch", "ete,endEpoch", "its end, in seconds since 1970", 0, func(s snapshotRow) any { end, _ := ended(s); return end.Unix() }),
	cat.Col("end_time", "eti,endTime", "its end, as a time of day in UTC", 0, func(s snapshotRow) any { end, _ := ended(s); return end.UTC().Format(time.TimeOnly) }),
	cat.Col("duration", "dur,duration", "how long it has run", cat.Right, func(s snapshotRow) any { _, took := ended(s); return took }),
	cat.Col("indices", "i,indices", "its indices", cat.Right, func(s snapshotRow) any { return len(s.Indices) }),
	cat.Col("successful_shards", "ss,successful_shards", "its shards that are done", cat.Right, func(s snapshotRow) any { done, _ := shardCounts(s); return done }),
	cat.Col("failed_shards", "fs,failed_shards", "its shards that have failed", cat.Right, func(s snapshotRow) any { _, failed := shardCounts(s); return failed }),
	cat.Col("total_shards", "ts,total_shards", "all its shards", cat.Right, func(s snapshotRow) any { return s.Shards() }),
	cat.Col("reason", "r,reason", "why it has failed", cat.Hidden, func(s snapshotRow) any { return s.Reason }),
}

func recoveryColumns() []cat.Column[backup.Recovery] {
	type row = backup.Recovery
	from := func(part func(*backup.Source) string) func(row) any {
		return func(x row) any {
			if x.From == nil {
				return "n/a"
			}
			return part(x.From)
		}
	}
	of := func(m *meta.Member, part func(*meta.Member) string) any {
		if m == nil {
			return "n/a"
		}
		return part(m)
	}
	nameOf := func(m *meta.Member) string { return m.Name }
	return []cat.Column[row]{
		cat.Col("index", "i,idx", "the index", 0, func(x row) any { return x.Index }),
		cat.Col("shard", "s,sh", "the shard", 0, func(x row) any { return x.Shard }),
		cat.Col("time", "t,ti", "how long it has taken", 0, func(x row) any { return timeOf(x).Truncate(time.Millisecond) }),
		cat.Col("type", "ty", "where its files come from", 0, func(x row) any { return strings.ToLower(x.Type) }),
		cat.Col("stage", "st", "index while it is under way, and then done", 0, func(x row) any { return strings.ToLower(stageOf(x)) }),
		cat.Col("source_host", "shost", "the host of a replica's primary", 0, func(x row) any { return of(x.Peer, status.Host) }),
		cat.Col("source_node", "snode", "the name of that node", 0, func(x row) any { return of(x.Peer, nameOf) }),
		cat.Col("target_host", "thost", "the host of the copy's node", 0, func(x row) any { return of(x.Node, status.Host) }),
		cat.Col("target_node", "tnode", "the name of that node", 0, func(x row) any { return of(x.Node, nameOf) }),
		cat.Col("repository", "rep", "the snapshot's repository", 0, from(func(f *backup.Source) string { return f.Repository })),
		cat.Col("snapshot", "snap", "the snapshot", 0, from(func(f *backup.Source) string { return f.Snapshot })),
		cat.Col("files", "f", "the files to copy", 0, func(x row) any { files, _ := toCopy(x); return files }),
		cat.Col("files_recovered", "fr", "the files copied", 0, func(x row) any { return x.CopiedFiles }),
		cat.Col("files_percent", "fp", "their share", 0, func(x row) any { files, _ := percents(x); return files }),
		cat.Col("files_total", "tf", "all files", 0, func(x row) any { return x.Files }),
		cat.Col("bytes", "b", "the bytes to copy", 0, func(x row) any { _, bytes := toCopy(x); return cat.Bytes(bytes) }),
		cat.Col("bytes_recovered", "br", "the bytes copied", 0, func(x row) any { return cat.Bytes(x.CopiedBytes) }),
		cat.Col("bytes_percent", "bp", "their share", 0, func(x row) any { _, bytes := percents(x); return bytes }),
		cat.Col("bytes_total", "tb", "all bytes", 0, func(x row) any { return cat.Bytes(x.Bytes) }),
	}
}
