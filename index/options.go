package index

import (
	"cmp"
	"context"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/query/search"
)

// Dir is the folder of a shard.
type Dir = vfs.Dir

// Folder returns a folder of the operating system, which must exist.
func Folder(path string) Dir { return vfs.Folder(path) }

// Mappings keeps the mapping that an index's shards share. It is safe for concurrent use.
type Mappings interface {
	// Current returns the mapping, which only ever gains fields, though their IDs may change. It must be quick.
	Current() *mapping.Mapping
	// CompareAndSwap makes next the mapping, durably, if old still is. If not, it does nothing.
	CompareAndSwap(ctx context.Context, old, next *mapping.Mapping) error
}

// Options says how a shard is opened. Only a writable one needs Mappings.
type Options struct {
	// Index is the name that scripts see.
	Index string
	// TypedScripts has them see a whole number in a field of floats as a double, where a server sees an integer.
	TypedScripts bool
	Mappings     Mappings
	Settings
	// Cache, unless nil, is told of the segments that close.
	Cache *search.FilterCache
	// ReadOnly writes nothing, and shows the last commit of a folder that another process may be writing.
	// Each refresh looks for a newer one.
	ReadOnly bool
	// Replicated keeps a commit to roll back to and all history, until [Shard.Acknowledge] lets them go.
	Replicated bool
	// Numbered, unless nil, is given the operations of [Shard.Write] and [Shard.Relay] in the order of their numbers, before they are
	// durable. They are valid during the call, which must neither wait nor call the shard.
	Numbered func([]Operation)
	// Wanted, unless nil, returns the first operation that a shard elsewhere may still ask of [Shard.Changes], or else
	// math.MaxInt64. Those stay in the translog, up to 512 MiB or the size of the segments, whichever is more. It must be quick.
	Wanted func() int64
	// Postpone, unless nil, returns how long to wait for a commit that is due after some time. It must be quick.
	Postpone func(time.Duration) time.Duration
	// Failed, unless nil, is told once when the shard fails. It must neither wait nor call the shard.
	Failed func(error)
	// MergeFailed is told in the same way of each merge that fails in the background. That is tried again after the next commit.
	MergeFailed func(error)
}

// Settings tunes a shard. A zero stands for the default.
type Settings struct {
	// RefreshInterval is how long a write may stay out of searches: 1 s, or for ever if it is negative.
	RefreshInterval time.Duration
	// CommitInterval is how long after a write a commit starts, unless [Options.Postpone] delays it: 5 s.
	CommitInterval time.Duration
	// Async acknowledges a write once the system has it, and syncs within SyncInterval, which is 5 s.
	// The write then outlasts the process, but not yet a loss of power.
	Async        bool
	SyncInterval time.Duration
	// RememberDeletes is how long the version of a deleted document still counts: 60 s.
	RememberDeletes time.Duration
	// BufferBytes bounds the memory of the writes that are in no segment yet: 128 MiB. Writers wait when it is full.
	BufferBytes int
	// TranslogBytes is the size of uncommitted operations that starts a commit early: 512 MiB.
	TranslogBytes int64
	// MergePolicy is [merge.Tiered] by default.
	MergePolicy merge.Policy
}

func (s Settings) withDefaults() Settings {
	s.RefreshInterval, s.CommitInterval = cmp.Or(s.RefreshInterval, time.Second), cmp.Or(s.CommitInterval, 5*time.Second)
	s.SyncInterval, s.RememberDeletes = cmp.Or(s.SyncInterval, 5*time.Second), cmp.Or(s.RememberDeletes, time.Minute)
	s.BufferBytes, s.TranslogBytes = cmp.Or(s.BufferBytes, 128<<20), cmp.Or(s.TranslogBytes, 512<<20)
	if s.MergePolicy == nil {
		s.MergePolicy = merge.Tiered{}
	}
	return s
}
