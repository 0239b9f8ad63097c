package meta

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// Lifecycle is what a cluster does by itself as time passes. Its maps are a state's own, and what they point to is immutable.
type Lifecycle struct {
	// Policies say how indices age, by name.
	Policies        map[string]*Policy `json:",omitempty"`
	PoliciesStopped bool               `json:",omitempty"`

	// Schedules say when snapshots are taken, by id. Runs has those that are being taken, by the snapshot's name.
	Schedules        map[string]*Schedule `json:",omitempty"`
	Runs             map[string]*Run      `json:",omitempty"`
	SchedulesStopped bool                 `json:",omitempty"`
	Retention        Retention            `json:",omitzero"`
}

// Policy is a definition that a user has put.
type Policy struct {
	Definition json.RawMessage
	Version    int64
	Modified   time.Time
}

// maxPolicies limits those of each kind, and MaxPolicyBytes the definition of one.
const maxPolicies, MaxPolicyBytes = 1000, 64 << 10

// NextPolicy returns what takes the place of a policy, which may be nil, among so many. That is itself if the definition is its own.
func NextPolicy(name string, old *Policy, count int, definition json.RawMessage, now time.Time) (*Policy, error) {
	switch {
	case name == "" || len(name) > 255 || strings.HasPrefix(name, "_") || strings.ContainsAny(name, ", *"):
		return nil, failure.Invalid("invalid policy name [%.300s]: it must have 1 to 255 bytes, no comma, space or *, and not start with _", name)
	case len(definition) > MaxPolicyBytes:
		return nil, failure.Invalid("the policy [%s] has %d bytes, and the limit is %d", name, len(definition), MaxPolicyBytes)
	case old == nil && count >= maxPolicies:
		return nil, failure.Invalid("a cluster has at most %d policies of each kind", maxPolicies)
	case old == nil:
		return &Policy{definition, 1, now}, nil
	case bytes.Equal(old.Definition, definition):
		return old, nil
	}
	return &Policy{definition, old.Version + 1, now}, nil
}

// Progress is the step of its policy that an index has to take next. It is immutable.
type Progress struct {
	Phase, Action, Step             string
	PhaseTime, ActionTime, StepTime time.Time
	// Rolled is when it passed its rollover, if it has.
	Rolled time.Time `json:",omitzero"`
	// Failure, unless nil, is why the step has failed, and Retries how often it has again.
	Failure *JobFailure `json:",omitempty"`
	Retries int         `json:",omitempty"`
}

// Schedule is a policy for snapshots, and what has come of it.
type Schedule struct {
	Policy
	// Next is when the next snapshot is due, or zero if none ever is.
	Next                     time.Time `json:",omitzero"`
	LastSuccess, LastFailure *Outcome  `json:",omitempty"`
	// FailuresInARow counts those since the last success.
	FailuresInARow int64
	Counts         SnapshotCounts
}

// SnapshotCounts counts what has become of scheduled snapshots.
type SnapshotCounts struct{ Taken, Failed, Deleted, DeletionFailures int64 }

// Run is a snapshot that a schedule has to take. It is in the state before it begins, so its name is chosen once.
type Run struct {
	Schedule, Repository string
	// Node carries it out, and Attempts counts how often one has begun to.
	Node     string
	Attempts int
	Started  time.Time
}

// Outcome is the end of a [Run].
type Outcome struct {
	Repository, Snapshot string
	Started, Ended       time.Time
	Failure              *JobFailure `json:",omitempty"`
}

// Retention is the state of the work that deletes old snapshots.
type Retention struct {
	// Last is when it last began by its schedule, or when the schedule began to count.
	Last time.Time
	// Asked counts the requests for it, and Answered those that a run has followed.
	Asked, Answered int64
	Runs, Failures  int64
	Took            time.Duration
}

func (l Lifecycle) clone() Lifecycle {
	l.Policies, l.Schedules, l.Runs = own(l.Policies), own(l.Schedules), own(l.Runs)
	return l
}

// Restore adds the policies and schedules of a snapshot, in place of those with their names.
func (l *Lifecycle) Restore(from Lifecycle, now time.Time) {
	if len(l.Schedules) == 0 {
		l.Retention.Last = now
	}
	maps.Copy(l.Policies, from.Policies)
	for id, kept := range from.Schedules {
		restored := Schedule{}
		if own := l.Schedules[id]; own != nil {
			restored = *own
		}
		restored.Policy, restored.Next = kept.Policy, kept.Next
		l.Schedules[id] = &restored
	}
}

// add is [State.AddGlobal] for its part.
func (l Lifecycle) add(from Lifecycle) Lifecycle {
	if len(l.Policies)+len(l.Schedules) == 0 {
		return from
	}
	policies, schedules := own(from.Policies), own(from.Schedules)
	maps.Copy(policies, l.Policies)
	maps.Copy(schedules, l.Schedules)
	l.Policies, l.Schedules = policies, schedules
	return l
}

// PolicySetting names an index's lifecycle policy.
const PolicySetting = "index.lifecycle.name"

// Policy returns the name of the index's lifecycle policy, or "".
func (x *Index) Policy() string {
	name, _ := x.Config.Settings[PolicySetting].(string)
	return name
}

// TemplatePolicy returns the lifecycle policy that a composable template gives its indices, or "".
func (s *State) TemplatePolicy(template string) string {
	for _, layer := range slices.Backward(s.stackOf(s.IndexTemplates[template]).layers) {
		if value, set := layer.Settings[PolicySetting]; set {
			name, _ := value.(string)
			return name
		}
	}
	return ""
}

// RolledOver returns when an alias or a stream last rolled over from the index, or zero.
func (x *Index) RolledOver() (last time.Time) {
	for _, encoded := range x.Rollovers {
		var note struct{ Time int64 }
		if json.Unmarshal(encoded, &note) == nil && time.UnixMilli(note.Time).After(last) {
			last = time.UnixMilli(note.Time)
		}
	}
	return last
}
