// Package shards answers: how does a request reach a shard, wherever that is?
package shards

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/query/search"
)

// ID names a shard.
type ID struct {
	// Index is the index's UUID.
	Index string
	Shard int
}

// Refresh says when a write shows in searches.
type Refresh uint8

// The values of the parameter refresh.
const (
	RefreshLater Refresh = iota
	RefreshNow
	RefreshWait
)

// Service carries out requests to shards. Their arguments and results are plain data, so that a cluster can send them on.
// An index that has been closed or deleted meanwhile gives the error that a client expects of that.
type Service interface {
	// Write is [index.Shard.Write]. It is refused while the disk is nearly full.
	Write(ctx context.Context, id ID, actions []index.Action, results []index.Result, refresh Refresh) error
	Refresh(ctx context.Context, id ID) error
	// Maintain has the copies do some work, and returns how many have. It does so also if another has failed.
	Maintain(ctx context.Context, id ID, work Upkeep) (copies int, err error)

	// ViewOf returns the node's own copies of some shards, or of all if they are nil, as of their last refreshes.
	// The others have no segments and no version. It is quick. Close it exactly once.
	ViewOf(ctx context.Context, uuid string, numbers []int) (View, error)
	// Gauge bounds a column of integers in what ViewOf would return of each of the node's copies. It returns last,
	// which is for the same field or nil, if none of those has changed.
	Gauge(ctx context.Context, field string, last *Gauge) (*Gauge, error)
}

// View is an index at one point in time. It stays valid even if the index is closed or deleted.
type View interface {
	// Index has a config that is no older than its segments. It is read-only.
	Index() *search.Index
	// Version differs between two views of an index whose shard has other documents or another order of them.
	Version(shard int) int64
	Close()
}

// Stats describes a shard.
type Stats struct {
	index.Stats
	// Failure says why the shard is red: it could not be opened, or has failed to write. The call itself then succeeds.
	// A shard of a closed index is not red, and has only zeros.
	Failure string
	// Nested counts the nested documents that are not deleted.
	Nested   int
	Segments []Segment
	// Opened is when the shard was opened, and Fresh says that it was made then.
	Opened time.Time
	Fresh  bool
	// The calls since the shard was opened.
	Indexed, IndexFailed, Removed, Unchanged, Gets, GetsMissing, Searches, Refreshes, Commits int64
	// WriteTime is the time in those that write.
	WriteTime time.Duration
	// OpenViews counts the views of the index that are not closed.
	OpenViews int64
}

// Segment describes a segment.
type Segment = index.SegmentStats
