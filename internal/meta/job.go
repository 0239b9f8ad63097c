package meta

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// JobKind is what a job does with its snapshot.
type JobKind string

// The kinds of job. A clone is taken.
const (
	Taking    JobKind = "taking"
	Restoring JobKind = "restoring"
	Deleting  JobKind = "deleting"
)

// Job is work on a snapshot that is under way, or has failed. It is immutable.
type Job struct {
	ID         string
	Kind       JobKind
	Repository string
	// Manifest has at least the snapshot's name. That of one which is being taken has empty shards.
	// That of a restore has just the indices to restore.
	Manifest *repository.Manifest
	Started  time.Time
	// Node carries it out. A cluster's restore has none: any node takes its next step.
	Node string `json:",omitempty"`
	// Aborted asks the node to stop.
	Aborted bool `json:",omitempty"`
	// Failure is nil while it is under way.
	Failure *JobFailure `json:",omitempty"`

	// Names, Indices and Files have an entry for each index of a restore. The indices are closed, and come into the state
	// only once all are whole; a failed restore has none. Files counts those of each shard.
	Names   []string `json:",omitempty"`
	Indices []*Index `json:",omitempty"`
	Files   [][]int  `json:",omitempty"`
	// Replaced has, by name, the UUIDs of the closed indices that make way.
	Replaced map[string]string `json:",omitempty"`
	// Global, unless nil, is a global state that is restored too.
	Global json.RawMessage `json:",omitempty"`
}

// JobFailure is the error of a job, as a client sees it.
type JobFailure struct {
	Status       int
	Type, Reason string
}

// FailureOf returns an error as the state keeps it.
func FailureOf(err error) *JobFailure {
	e := failure.Of(err)
	return &JobFailure{Status: e.Status, Type: e.Type, Reason: e.Reason}
}

// Runs reports whether a job, which may be nil, is under way.
func (j *Job) Runs() bool { return j != nil && j.Failure == nil }

// Origin returns that of a restore's shards.
func (j *Job) Origin() Origin {
	described, _ := json.Marshal(map[string]string{"repository": j.Repository, "snapshot": j.Manifest.Snapshot}) // of strings
	return Origin{Restore: described}
}

// Restoring yields the indices that a cluster is restoring, with their jobs, always in the same order. They have placements.
func (s *State) Restoring() iter.Seq2[*Index, *Job] {
	return func(yield func(*Index, *Job) bool) {
		for _, id := range slices.Sorted(maps.Keys(s.Jobs)) {
			for _, x := range s.Jobs[id].Indices {
				if !yield(x, s.Jobs[id]) {
					return
				}
			}
		}
	}
}

// endRestores drops the restores of the missing indices that some expressions name, and returns the other expressions.
func (s *State) endRestores(expressions []string) (others []string) {
	others = slices.Clone(expressions)
	maps.DeleteFunc(s.Jobs, func(_ string, j *Job) bool {
		before := len(others)
		others = slices.DeleteFunc(others, func(name string) bool { return j.Runs() && s.Indices[name] == nil && slices.Contains(j.Names, name) })
		return len(others) < before
	})
	return others
}
