package schedule

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/settings"
)

// This file has the changes that users ask for, which are for [meta.Store.Update].

// Put adds a policy or replaces it. The definition is one that [ParseDefinition] has returned.
func Put(state *meta.State, id string, definition json.RawMessage, now time.Time) error {
	p, err := parse(definition)
	if err == nil {
		err = p.check(state, id, now)
	}
	if err != nil {
		return err
	}
	l := &state.Lifecycle
	var old *meta.Policy
	if s := l.Schedules[id]; s != nil {
		old = &s.Policy
	}
	stored, err := meta.NextPolicy(id, old, len(l.Schedules), definition, now)
	if err != nil || stored == old {
		return err
	}
	if len(l.Schedules) == 0 {
		l.Retention.Last = now
	}
	s := dsl.Or(l.Schedules[id], meta.Schedule{})
	s.Policy, s.Next = *stored, p.next(now, now)
	l.Schedules[id] = &s
	return nil
}

func (p *policy) check(state *meta.State, id string, now time.Time) error {
	if _, exists := state.Repositories[p.request.Repository]; !exists {
		return failure.Invalid("no such repository [%s]", p.request.Repository)
	}
	if p.gap(now) < settings.Duration(state, settings.LeastSnapshotInterval) {
		return failure.Invalid("invalid schedule [%s]: schedule would be too frequent, executing more than every [%s]",
			p.when, settings.Value(state, settings.LeastSnapshotInterval))
	}
	_, err := p.newName(now)
	if err == nil {
		_, err = p.metadata(id)
	}
	return err
}

// Missing returns the error about a policy that does not exist.
func Missing(id string) error {
	return failure.New(http.StatusNotFound, "resource_not_found_exception", "snapshot lifecycle policy not found: %s", id)
}

// Delete removes a policy. Its snapshots stay, and one that is being taken goes on.
func Delete(state *meta.State, id string) error {
	if state.Lifecycle.Schedules[id] == nil {
		return Missing(id)
	}
	delete(state.Lifecycle.Schedules, id)
	return nil
}

// SetStopped stops or starts all schedules. What has come due while they were stopped is left out.
func SetStopped(state *meta.State, stopped bool, now time.Time) error {
	l := &state.Lifecycle
	if l.SchedulesStopped && !stopped {
		l.Retention.Last = now
		for id := range l.Schedules {
			if err := putOff(l, id, now); err != nil {
				return err
			}
		}
	}
	l.SchedulesStopped = stopped
	return nil
}

// putOff makes a policy's next snapshot the first after a time.
func putOff(l *meta.Lifecycle, id string, now time.Time) error {
	p, err := parse(l.Schedules[id].Definition)
	if err != nil {
		return fmt.Errorf("the snapshot policy [%s]: %w", id, err)
	}
	edit(l, id, func(s *meta.Schedule) { s.Next = p.next(s.Modified, now) })
	return nil
}

// edit changes a schedule, unless that has been deleted.
func edit(l *meta.Lifecycle, id string, change func(*meta.Schedule)) {
	if old := l.Schedules[id]; old != nil {
		l.Schedules[id] = new(*old)
		change(l.Schedules[id])
	}
}
