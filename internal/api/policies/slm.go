package policies

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/shardsmith/shardsmith/internal/api/cat"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/schedule"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a api) schedules(r *rest.Request) (any, error) {
	l, described := &a.Meta.State().Lifecycle, map[string]object{}
	found, err := named(r, l.Schedules, schedule.Missing)
	for id, s := range found {
		described[id] = describeSchedule(r, id, s)
	}
	for name, run := range l.Runs {
		if o := described[run.Schedule]; o != nil {
			running := object{"name": name, "uuid": "_na_", "state": "STARTED"}
			stamp(r, running, "start_time_millis", "start_time", run.Started)
			o["in_progress"] = running
		}
	}
	return described, err
}

func describeSchedule(r *rest.Request, id string, s *meta.Schedule) object {
	o := object{"version": s.Version, "policy": s.Definition, "stats": describeCounts(id, s.Counts), "invocations_since_last_success": s.FailuresInARow}
	stamp(r, o, "modified_date_millis", "modified_date", s.Modified)
	if o["next_execution_millis"] = -1; !s.Next.IsZero() {
		stamp(r, o, "next_execution_millis", "next_execution", s.Next)
	}
	for key, last := range map[string]*meta.Outcome{"last_success": s.LastSuccess, "last_failure": s.LastFailure} {
		if last == nil {
			continue
		}
		outcome := object{"snapshot_name": last.Snapshot}
		stamp(r, outcome, "time", "time_string", last.Ended)
		if o[key] = outcome; last.Failure == nil {
			stamp(r, outcome, "start_time", "start_time_string", last.Started)
		} else {
			details, _ := json.Marshal(describeFailure(last.Failure)) // of strings
			outcome["details"] = string(details)
		}
	}
	return o
}

func describeCounts(id string, c meta.SnapshotCounts) object {
	return object{"policy": id, "snapshots_taken": c.Taken, "snapshots_failed": c.Failed, "snapshots_deleted": c.Deleted, "snapshot_deletion_failures": c.DeletionFailures}
}

func (a api) stats(*rest.Request) (any, error) {
	l, each := &a.Meta.State().Lifecycle, []object{}
	var all meta.SnapshotCounts
	for _, id := range slices.Sorted(maps.Keys(l.Schedules)) {
		c := l.Schedules[id].Counts
		all.Taken, all.Failed, all.Deleted, all.DeletionFailures = all.Taken+c.Taken, all.Failed+c.Failed, all.Deleted+c.Deleted, all.DeletionFailures+c.DeletionFailures
		each = append(each, describeCounts(id, c))
	}
	return object{
		"retention_runs": l.Retention.Runs, "retention_failed": l.Retention.Failures, "retention_timed_out": 0,
		"retention_deletion_time": cat.Duration(l.Retention.Took), "retention_deletion_time_millis": l.Retention.Took.Milliseconds(),
		"total_snapshots_taken": all.Taken, "total_snapshots_failed": all.Failed, "total_snapshots_deleted": all.Deleted,
		"total_snapshot_deletion_failures": all.DeletionFailures, "policy_stats": each,
	}, nil
}

func (a api) execute(r *rest.Request) (any, error) {
	r.Yield()
	name, err := a.snapshots.Execute(r.Context, r.Text("name"))
	return object{"snapshot_name": name}, err
}

func (a api) executeRetention(r *rest.Request) (any, error) {
	return a.update(r, func(s *meta.State) error { s.Lifecycle.Retention.Asked++; return nil })
}

func (a api) stopSchedules(stopped bool) handler {
	return func(r *rest.Request) (any, error) {
		return a.update(r, func(s *meta.State) error { return schedule.SetStopped(s, stopped, a.Now()) })
	}
}

func (a api) schedulesStatus(*rest.Request) (any, error) {
	l := &a.Meta.State().Lifecycle
	return operationMode(l.SchedulesStopped, len(l.Runs) > 0), nil
}
