// Package replication answers: how do several copies of a shard stay the same, and lose no acknowledged write?
//
// Each [Copy] plays the part that its [Group] gives it. The primary numbers the writes, and acknowledges one when
// every copy in sync has it durably. It has a copy that fails leave that set first, and brings new and returning
// copies into line while writes go on: from its history if it can, and else by sending its files.
//
// A program supplies three things: a [Transport] between the copies, an [Arbiter] that keeps the group, and the decision
// that a primary is lost, which it makes known with [Group.FailOver]. A wrong decision costs time, but no write.
package replication

import (
	"context"
	"errors"
	"log/slog"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/replication/internal/protocol"
)

type (
	// ID names a copy. One that loses its data, or is made again, needs a new one.
	ID = protocol.ID
	// Group says which copies a shard has, which are in sync, and which is the primary. It is immutable. Its methods
	// With, Without, FailOver and HandOver return the next version, for an [Arbiter] to store.
	Group = protocol.Group
	// Message goes from a primary to a replica. Its methods AppendBinary and ReadBinary put it on a wire.
	Message = protocol.Message
	// Reply is the answer to a [Message]: two numbers, Verdict and Settled.
	Reply = protocol.Reply
	// Verdict is what a replica makes of a [Message].
	Verdict = protocol.Verdict
	// Progress says how far a primary has brought a replica.
	Progress = protocol.Progress
)

// NeedsFiles is the verdict that has a replica made anew from its primary's files. A [Transport] may give it in the replica's place.
const NeedsFiles = protocol.NeedsFiles

// The kinds of message that carry a shard to one that follows it.
const (
	Operations = protocol.Operations
	Piece      = protocol.Piece
	Install    = protocol.Install
)

// NewGroup returns the group of a shard that has one copy.
func NewGroup(primary ID) Group { return protocol.NewGroup(primary) }

// Transport carries messages. It may lose, delay, reorder and repeat them, but must not alter one.
type Transport interface {
	// Send has a copy [Copy.Receive] a message, which it does not keep, and returns what that does.
	// Writes wait for it, so it should fail soon if the copy is out of reach.
	Send(ctx context.Context, to ID, m *Message) (Reply, error)
}

// Arbiter keeps a shard's group, linearizably.
type Arbiter interface {
	// Swap stores next if that directly follows the stored version. Either way it returns the group that is stored then.
	// After an error, it may still store it.
	Swap(ctx context.Context, next Group) (Group, error)
}

// Options describes a [Copy].
type Options struct {
	ID        ID
	Transport Transport
	Arbiter   Arbiter
	// Upstream is needed only by a shard that follows another.
	Upstream Upstream
	// Shard opens its data. All copies need the same Mappings: a replica's must have every field that the primary's had
	// when it sent a message. Once it has Failed, the copy is of no use until it is opened again.
	Shard index.Options
	// Fresh says that the shard has just been made, and has never had a primary. That spares it a new term.
	Fresh bool
	// HistoryBytes is how far the translog may grow for a replica that is out of reach: 512 MiB.
	HistoryBytes int64
	Log          *slog.Logger
}

// Wait says when a write is acknowledged.
type Wait uint8

const (
	// ForReplicas waits until every copy in sync has the write.
	ForReplicas Wait = iota
	// ForPrimary waits only for the primary's disk. A failover then loses the writes that no replica has had yet.
	ForPrimary
)

var (
	// ErrNotPrimary says that a call has done nothing, and may be made again where the primary is.
	ErrNotPrimary = errors.New("the copy is not the primary")
	// ErrInDoubt says that a write may or may not last.
	ErrInDoubt = errors.New("it is not known whether the write has taken effect")
	// ErrNoData is the error of a copy that has not had its files yet.
	ErrNoData = errors.New("the copy has no data yet")
)
