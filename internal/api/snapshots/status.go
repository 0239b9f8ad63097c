package snapshots

import (
	"strconv"

	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a api) status(r *rest.Request) (any, error) {
	find := a.find
	if !r.Has("snapshot") {
		find = func(r *rest.Request) ([]*backup.Snapshot, error) { return a.backups.Running(r.List("repository")) }
	}
	found, err := find(r)
	if err != nil {
		return nil, err
	}
	described := make([]object, len(found))
	for i, s := range found {
		if s, err = a.backups.Measure(r.Context, s); err != nil {
			return nil, err
		}
		if s, err = s.Only(r.List("index"), r.Bool("ignore_unavailable", false)); err != nil {
			return nil, err
		}
		files, err := a.backups.CountFiles(r.Context, s)
		if err != nil {
			return nil, err
		}
		described[i] = statusOf(s, files)
	}
	return object{"snapshots": described}, nil
}

// tally sums up some shards of a snapshot.
type tally struct {
	shards, failed, files, newFiles int
	bytes, newBytes                 int64
}

func (t *tally) add(other tally) {
	*t = tally{t.shards + other.shards, t.failed + other.failed, t.files + other.files, t.newFiles + other.newFiles, t.bytes + other.bytes, t.newBytes + other.newBytes}
}

func (t *tally) stats(s *backup.Snapshot) object {
	_, took := ended(s)
	return object{
		"incremental":          object{"file_count": t.newFiles, "size_in_bytes": t.newBytes},
		"total":                object{"file_count": t.files, "size_in_bytes": t.bytes},
		"start_time_in_millis": s.Started.UnixMilli(), "time_in_millis": took.Milliseconds(),
	}
}

// stages has, for each state of a snapshot, its name in a status, the stage of its shards, and the key that counts those.
var stages = map[string]struct{ state, stage, key string }{
	backup.Success:    {"SUCCESS", "DONE", "done"},
	backup.Partial:    {"PARTIAL", "DONE", "done"},
	backup.InProgress: {"STARTED", "STARTED", "started"},
	backup.Failed:     {"FAILED", "FAILURE", "failed"},
}

func (t *tally) shardStats(s *backup.Snapshot) object {
	counts := object{"initializing": 0, "started": 0, "finalizing": 0, "done": 0, "failed": t.failed, "total": t.shards}
	counts[stages[s.State].key] = t.shards - t.failed
	return counts
}

func statusOf(s *backup.Snapshot, files [][]int) object {
	var all tally
	indices := object{}
	for i, x := range s.Indices {
		var sum tally
		shards := object{}
		for number, shard := range x.Shards {
			count := files[i][number]
			t, stage := tally{1, 0, count, max(count-shard.SharedFiles, 0), shard.Bytes, shard.Bytes - shard.SharedBytes}, stages[s.State].stage
			if shard.Failure != "" && s.State != backup.Failed {
				t.failed, stage = 1, stages[backup.Failed].stage
			}
			shards[strconv.Itoa(number)] = object{"stage": stage, "stats": t.stats(s)}
			sum.add(t)
		}
		indices[x.Name] = object{"shards_stats": sum.shardStats(s), "stats": sum.stats(s), "shards": shards}
		all.add(sum)
	}
	return object{
		"snapshot": s.Snapshot, "repository": s.Repository, "uuid": s.UUID, "state": stages[s.State].state,
		"include_global_state": s.HasGlobalState(), "shards_stats": all.shardStats(s), "stats": all.stats(s), "indices": indices,
	}
}
