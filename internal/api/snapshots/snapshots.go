package snapshots

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/rest"
)

var accepted = object{"accepted": true}

func (a api) take(r *rest.Request) (any, error) {
	wait := r.Bool("wait_for_completion", false)
	request, err := parse(r.Body, backup.ReadTake)
	if err != nil {
		return nil, err
	}
	request.Repository = r.Text("repository")
	if request.Snapshot, err = meta.ResolveName(r.Text("snapshot"), time.Now()); err != nil {
		return nil, err
	}
	job, err := a.backups.Take(r.Context, request)
	if err != nil || !wait {
		return accepted, err
	}
	r.Yield()
	taken, err := job.Wait(r.Context)
	if err != nil {
		return nil, err
	}
	return object{"snapshot": a.describe(taken, true)}, nil
}

// shardCounts returns how many of a snapshot's shards are done, and how many have failed.
func shardCounts(s *backup.Snapshot) (done, failed int) {
	switch s.State {
	case backup.Success:
		return s.Shards(), 0
	case backup.Partial:
		return s.Shards() - len(s.Failures()), len(s.Failures())
	case backup.Failed:
		return 0, s.Shards()
	}
	return 0, 0
}

// ended returns when a snapshot has ended, or else the start of 1970, and how long it has run.
func ended(s *backup.Snapshot) (time.Time, time.Duration) {
	switch s.State {
	case backup.Success, backup.Partial:
		return s.Time, s.Time.Sub(s.Started)
	case backup.Failed:
		return s.Started, 0
	}
	return time.UnixMilli(0), time.Since(s.Started)
}

func (a api) describe(s *backup.Snapshot, verbose bool) object {
	info := object{"snapshot": s.Snapshot, "uuid": s.UUID, "repository": s.Repository, "indices": s.IndexNames(), "data_streams": s.StreamNames(), "state": s.State}
	if !verbose {
		return info
	}
	end, took := ended(s)
	done, failed := shardCounts(s)
	info["version"], info["version_id"] = a.node.Info.Version, a.node.Info.VersionID()
	info["include_global_state"], info["failures"], info["duration_in_millis"] = s.HasGlobalState(), s.Failures(), took.Milliseconds()
	info["start_time"], info["start_time_in_millis"] = cat.Date(s.Started), s.Started.UnixMilli()
	info["end_time"], info["end_time_in_millis"] = cat.Date(end), end.UnixMilli()
	info["shards"] = object{"total": s.Shards(), "failed": failed, "successful": done}
	if s.Origin != nil {
		info["version"], info["version_id"] = s.Origin.Version, s.Origin.VersionID
	}
	if s.Metadata != nil {
		info["metadata"] = s.Metadata
	}
	if s.Reason != "" {
		info["reason"] = s.Reason
	}
	return info
}

// find returns the snapshots that a request names, in all the repositories that it names.
func (a api) find(r *rest.Request) (all []*backup.Snapshot, err error) {
	repositories, err := backup.Repositories(a.node.Meta.State(), r.List("repository"))
	for _, repo := range repositories {
		found, err := a.backups.List(r.Context, repo, r.List("snapshot"), r.Bool("ignore_unavailable", false))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, err
}

func (a api) list(r *rest.Request) (any, error) {
	verbose := r.Bool("verbose", true)
	found, err := a.find(r)
	described := make([]object, len(found))
	for i, s := range found {
		described[i] = a.describe(s, verbose)
	}
	return object{"snapshots": described, "total": len(found), "remaining": 0}, err
}

func (a api) delete(r *rest.Request) (any, error) {
	names := r.List("snapshot")
	if len(names) == 0 {
		return nil, failure.Validation("snapshots are missing")
	}
	r.Yield()
	return rest.Acknowledged, a.backups.Delete(r.Context, r.Text("repository"), names)
}

func (a api) clone(r *rest.Request) (any, error) {
	indices, err := parse(r.Body, readClone)
	if err != nil {
		return nil, err
	}
	target, err := meta.ResolveName(r.Text("target_snapshot"), time.Now())
	if err != nil {
		return nil, err
	}
	r.Yield()
	return rest.Acknowledged, a.backups.Clone(r.Context, r.Text("repository"), r.Text("snapshot"), target, indices)
}

// restorePatience is how long a restore is awaited even if the client does not ask for that. An index
// exists only once it is whole, and clients that restore a small one expect to find it at once.
const restorePatience = 5 * time.Second

func (a api) restore(r *rest.Request) (any, error) {
	wait := r.Bool("wait_for_completion", false)
	request, err := parse(r.Body, readRestore)
	if err != nil {
		return nil, err
	}
	request.Repository, request.Snapshot = r.Text("repository"), r.Text("snapshot")
	job, err := a.backups.Restore(r.Context, request)
	if err != nil {
		return nil, err
	}
	r.Yield()
	ctx := r.Context
	if !wait {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, restorePatience)
		defer cancel()
	}
	if _, err := job.Wait(ctx); !wait && (err == nil || ctx.Err() != nil) {
		return accepted, nil
	} else if err != nil {
		return nil, err
	}
	names, shards := []string{}, 0
	for _, x := range job.Indices {
		names, shards = append(names, x.Name), shards+x.Shards()
	}
	return object{"snapshot": object{"snapshot": request.Snapshot, "indices": names, "shards": object{"total": shards, "failed": 0, "successful": shards}}}, nil
}
