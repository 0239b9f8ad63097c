package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/replication"
)

// The names of the steps, as Elasticsearch has them.
const (
	priorityStep  = "set_priority"
	rolloverStep  = "check-rollover-ready"
	readOnlyStep  = "readonly"
	allocateStep  = "allocate"
	allocatedStep = "check-allocation"
	mergeStep     = "forcemerge"
	snapshotStep  = "wait-for-snapshot"
	deleteStep    = "delete"
	complete      = "complete"
)

// step is one thing that a policy does to an index. Any of its functions may be nil.
type step struct {
	phase, action, name string
	// obstacle says why it cannot be taken yet, or returns "". It is quick.
	obstacle func(*managed) string
	// prepare does the work outside the state, and returns the change to take, or nil if it is to be tried again later.
	prepare func(context.Context, *managed) (change, error)
	// change is that of a step that prepares nothing.
	change change
}

// change is a step's change to the state that an index is seen in.
type change func(*managed) error

func noChange(*managed) error { return nil }

func (s *step) rank() int { return rank(s.phase, s.name) }

func changeSettings(name string, changes mapping.SettingChanges) step {
	return step{name: name, change: func(m *managed) error { return m.set(changes) }}
}

var blockWrites = step{
	name: readOnlyStep, obstacle: (*managed).written,
	change: func(m *managed) error {
		if m.Following != nil { // which refuses writes as it is, and would stop short of its leader's last
			return nil
		}
		return m.set(mapping.SettingChanges{"index.blocks.write": "true"})
	},
}

// awaitAllocation asks for no more copies than there are nodes to hold them. A lone node has nowhere to move any.
var awaitAllocation = step{name: allocatedStep, obstacle: func(m *managed) string {
	if m.node.Cluster == nil {
		return ""
	}
	unsuited, wanted := allocation.Unsuited(m.state, m.Index), allocation.Wanted(m.state, m.Index)
	suited := len(m.state.UpMembers()) - len(unsuited)
	if suited == 0 {
		return "no node suits the index's filters for allocation"
	}
	for number, p := range m.state.Placements[m.UUID] {
		placed := slices.DeleteFunc(m.state.Serving(&p), func(id replication.ID) bool { return unsuited[meta.NodeOf(id)] != nil })
		if len(placed) < min(wanted, suited) || len(p.Copies) > wanted {
			return fmt.Sprintf("the copies of shard [%d] are not yet where they should be", number)
		}
	}
	return ""
}}

func forceMerge(segments int) step {
	work := shards.Upkeep{Merge: true, Segments: segments, Commit: true, Refresh: shards.RefreshNow}
	return step{name: mergeStep, obstacle: unsettled, prepare: func(ctx context.Context, m *managed) (change, error) {
		before := servingCopies(m)
		for number := range m.Shards() {
			merged, err := m.node.Shards.Maintain(ctx, shards.ID{Index: m.UUID, Shard: number}, work)
			if err != nil || before != nil && merged < len(before[number]) {
				return nil, err
			}
		}
		return func(m *managed) error {
			if !slices.EqualFunc(before, servingCopies(m), slices.Equal) {
				return errOvertaken // a new copy may have got the files from before
			}
			return nil
		}, nil
	}}
}

// servingCopies returns those of each shard, or nil on a lone node.
func servingCopies(m *managed) (all [][]replication.ID) {
	for _, p := range m.state.Placements[m.UUID] {
		all = append(all, m.state.Serving(&p))
	}
	return all
}

// unsettled says why a copy would miss a merge. It waits for one whose node is away as long as allocation does.
func unsettled(m *managed) string {
	if m.Closed {
		return "the index is closed"
	}
	for number, p := range m.state.Placements[m.UUID] {
		isAwaited := func(id replication.ID) bool {
			holder := m.state.Members[meta.NodeOf(id)]
			return !m.state.Serves(&p, id) && holder != nil && (holder.Up() || time.Since(holder.Left) < allocation.Delay(m.state, m.Index))
		}
		if !m.state.Serves(&p, p.Primary) || slices.ContainsFunc(p.Copies, isAwaited) {
			return fmt.Sprintf("a copy of shard [%d] does not serve", number)
		}
	}
	return ""
}

func awaitSnapshot(id string) step {
	obstacle := func(m *managed) string {
		if s := m.state.Lifecycle.Schedules[id]; s != nil && (s.LastSuccess == nil || s.LastSuccess.Started.Before(m.snapshotFrom())) {
			return fmt.Sprintf("waiting for the snapshot policy [%s] to take a snapshot", id)
		}
		return ""
	}
	return step{name: snapshotStep, obstacle: obstacle, prepare: func(ctx context.Context, m *managed) (change, error) {
		s := m.state.Lifecycle.Schedules[id]
		if s == nil {
			return nil, failure.Invalid("configured policy '%s' not found", id)
		}
		found, err := m.backups.List(ctx, s.LastSuccess.Repository, []string{s.LastSuccess.Snapshot}, false)
		if err == nil && !slices.ContainsFunc(found, m.isIn) {
			err = failure.Invalid("the last successful snapshot of policy '%s' does not include index '%s'", id, m.Name)
		}
		return noChange, err
	}}
}

// snapshotFrom returns the time from which a snapshot has all that the index will.
func (m *managed) snapshotFrom() time.Time {
	return slices.MaxFunc([]time.Time{m.progress.ActionTime, m.RolledOver()}, time.Time.Compare)
}

func (m *managed) isIn(s *backup.Snapshot) bool { return slices.Contains(s.IndexNames(), m.Name) }

var deleteIndex = step{
	name: deleteStep,
	obstacle: func(m *managed) string {
		if running, _ := m.backups.Running(nil); slices.ContainsFunc(running, m.isIn) { // only a repository's name could be wrong
			return "a snapshot of the index is being taken"
		}
		return ""
	},
	change: func(m *managed) error { return m.state.DeleteIndices([]string{m.Name}, status.Everything) },
}

// written says which stream or alias writes to the index, if any does.
func (m *managed) written() string {
	if stream := m.state.StreamOf(m.Index); stream != nil && stream.WriteIndex().UUID == m.UUID {
		return fmt.Sprintf("the index is the write index of the data stream [%s]", stream.Name)
	}
	if f := m.Following; f != nil && f.Written {
		return fmt.Sprintf("the index follows the write index [%s:%s]", f.Remote, f.Leader)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Config.Aliases)) {
		if m.Config.Aliases[name].Writes() || name == m.setting(aliasSetting) && m.takesWritesOf(name) {
			return fmt.Sprintf("the index is the write index of the alias [%s]", name)
		}
	}
	return ""
}

func (m *managed) takesWritesOf(name string) bool {
	x, _ := m.state.WriteIndex(name) // an alias may have none
	return x != nil && x.UUID == m.UUID
}
