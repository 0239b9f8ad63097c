package promote

import (
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
)

// What holds unless [Options] says otherwise.
const (
	DefaultTimeout = 10 * time.Minute
	DefaultLease   = 10 * time.Second
	DefaultKeep    = 2
)

// Options say what to promote, and where. Only the cluster's URL is required.
type Options struct {
	// Cluster is the destination. An index at the end of its URL stands for Alias.
	Cluster cluster.Options
	// Snapshot defaults to the newest that holds Index.
	Snapshot string
	// Index picks one of the snapshot's indices. It defaults to the one named like Alias, or else to all.
	Index string
	// Alias is the name that clients use. It defaults to each index's own.
	Alias string
	// Location is the repository's path or URL on the cluster's nodes, if that is not the one here.
	Location string
	// RepoSettings are added to the repository's registration.
	RepoSettings map[string]string
	// RepoName is an existing registration of the repository, which is used instead of making one.
	RepoName string
	// DeleteIndex consents to deleting an index that has the name of an alias, as the alias is added.
	DeleteIndex bool
	// AllowEmpty lets a snapshot without documents replace an index.
	AllowEmpty bool
	// AllowSmaller lets it replace one that has more than twice its documents.
	AllowSmaller bool
	// AllowTypeChange lets a field's inferred type differ from its type in the live index.
	AllowTypeChange bool
	// AllowUnrouted lets an index without routings replace one with some.
	AllowUnrouted bool
	// AllowRejects lets an index serve that has rejected streamed records which the live one took.
	AllowRejects bool
	// SkipDiskCheck restores without asking whether there is room.
	SkipDiskCheck bool
	// SkipChecksums checks only that the shards' files are there and of the right length. The
	// cluster still checks every checksum while it restores.
	SkipChecksums bool
	// SkipPreflight does not have the cluster check the config, and the tokens of some documents.
	SkipPreflight bool
	// Rollback moves the aliases back to where they were before the last promotion.
	Rollback bool
	// DryRun makes the checks and reports what would happen, but writes nothing to the cluster.
	DryRun bool
	// NoSwap stops when the new indices are ready and have caught up.
	NoSwap bool
	// Keep is how many old indices of an alias stay, of those that promotions made. A negative number keeps all.
	Keep *int
	// Lease is how long other runs wait for a sign of life from this one, before they take over.
	Lease time.Duration
	// Timeout is how long the cluster or a stream may make no progress.
	Timeout time.Duration
	// Progress, unless nil, hears how far each stage has come, one call at a time.
	Progress func(Progress)
}

// Stage is a part of a promotion that takes time.
type Stage string

// The stages, in order. The last counts offsets, and the others bytes.
const (
	Verifying   Stage = "verifying"
	Restoring   Stage = "restoring"
	Replicating Stage = "replicating"
	CatchingUp  Stage = "catching up"
)

// Progress is how much of a stage is done.
type Progress struct {
	Stage       Stage
	Done, Total int64
}

// Result is what a promotion or a rollback did.
type Result struct {
	Cluster  string       `json:"cluster"`
	Server   cluster.Info `json:"server"`
	Snapshot string       `json:"snapshot,omitempty"`
	// Repository is the name under which the cluster knows the repository.
	Repository string `json:"repository,omitempty"`
	Rollback   bool   `json:"rollback,omitempty"`
	// DryRun says that the rest is what would happen.
	DryRun bool `json:"dry_run,omitempty"`
	NoSwap bool `json:"no_swap,omitempty"`
	// Changed is false if the aliases were already where they should be.
	Changed bool `json:"changed"`
	// Indices are those that serve now, or with NoSwap are ready to.
	Indices []Index `json:"indices"`
	// Previous are the indices that lost an alias. They are kept.
	Previous []string `json:"previous,omitempty"`
	// Deleted are the indices that had an alias's name.
	Deleted []string `json:"deleted,omitempty"`
	// Dropped are the old indices beyond those to keep.
	Dropped []string `json:"dropped,omitempty"`
	// Notes are sentences that the user should see, such as why replicas are unassigned.
	Notes []string `json:"notes,omitempty"`
}

// Index is an index on the cluster. The counts are given only if this run has checked them.
type Index struct {
	Name               string   `json:"name"`
	Source             string   `json:"source,omitempty"` // its name in the snapshot
	Aliases            []string `json:"aliases"`
	Topic              string   `json:"topic,omitempty"` // from which it catches up
	Documents          *int64   `json:"documents,omitempty"`
	Shards             int      `json:"shards,omitempty"`
	Replicas           int      `json:"replicas,omitempty"` // started copies, over all shards
	UnassignedReplicas int      `json:"unassigned_replicas,omitempty"`
}
