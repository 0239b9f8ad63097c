package index

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/internal/translog"
)

// Verb is what an [Action] asks for.
type Verb uint8

// The verbs.
const (
	// Put adds a document, or replaces the one with its id.
	Put Verb = iota
	// Create adds a document, unless one has its id.
	Create
	Update
	Delete
)

// Action is one write. It is plain data, of which the shard keeps no bytes.
type Action struct {
	Verb Verb
	// OmitSource keeps the document out of the result of an Update.
	OmitSource  bool
	ID, Routing string
	// Source is the document of a Put or a Create, a JSON object.
	Source []byte
	// Numbers, which may be nil, helps to type the fields that the document adds to the mapping.
	Numbers mapping.NumberTypes
	// Change is what an Update does.
	Change *update.Request
	// Retries is how often an Update starts again if another write comes between its reading and its writing.
	Retries int
	// If, unless nil, is the revision that the document must have. It suits no Create, and no Update with an upsert or with Retries.
	If *Revision
	// Versioning says how Version is used. Only a Put or a Delete without If can have an external one.
	Versioning Versioning
	Version    int64
}

// Revision names one write of a shard.
type Revision struct{ SeqNo, PrimaryTerm int64 }

// Versioning says who numbers a document's versions.
type Versioning uint8

// The kinds of versioning.
const (
	// Internal counts up from 1.
	Internal Versioning = iota
	// External takes a version from 0 up that is above the present one, and ExternalGTE also an equal one.
	External
	ExternalGTE
)

// Outcome is what an [Action] has done.
type Outcome uint8

// The outcomes.
const (
	Failed Outcome = iota
	Created
	Updated
	Deleted
	// NotFound is the outcome of deleting what is not there. The delete is remembered even so.
	NotFound
	// Unchanged is the outcome of an update that had nothing to write.
	Unchanged
)

// String returns the outcome as the server names it.
func (o Outcome) String() string {
	return [...]string{"failed", "created", "updated", "deleted", "not_found", "noop"}[o]
}

// Result is the answer to an [Action].
type Result struct {
	Outcome Outcome
	Version int64
	Revision
	// Source is the document after an Update.
	Source []byte
	// Err says why the action has [Failed].
	Err error
}

// Document is a document with its metadata. It belongs to whoever asked for it.
type Document struct {
	ID, Routing string
	Version     int64
	Revision
	// Source is nil if the mapping disables _source, and lacks what that excludes.
	Source []byte
}

// Operation is a write that a primary has numbered, as a replica takes it.
type Operation = translog.Operation

// The kinds of [Operation].
const (
	IndexOperation  = translog.Index
	DeleteOperation = translog.Delete
	NoOperation     = translog.NoOp
)

// The limits of a shard.
const (
	MaxSourceBytes = 100 << 20
	// MaxDocs counts nested documents, and deleted ones until they are merged away.
	MaxDocs = 2_000_000_000
)
