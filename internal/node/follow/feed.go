package follow

import (
	"bytes"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/replication"
)

// The paths at which a leader's cluster answers its followers. Each takes a POST, and credentials that are read-only.
const (
	FeedPath     = "/_ccr/_leader/feed"
	DescribePath = "/_ccr/_leader/describe"
	ListPath     = "/_ccr/_leader/list"
	ReleasePath  = "/_ccr/_leader/release"
)

// Link names a leader, and the UUID of an index that follows it.
type Link struct{ Index, UUID, Follower string }

// FeedRequest asks for operations or, if it has a Transfer, for a piece of the files.
type FeedRequest struct {
	Link
	Shard int
	// Version is the leader's definition that the follower has.
	Version int64

	// History is the one of which the follower holds all before Applied. From is the first operation that it asks for.
	History           string
	Applied, From     int64
	Operations, Bytes int
	Patience          time.Duration

	// Transfer numbers a set of files, and Piece its messages from 0. The last one may be asked for again.
	Transfer, Piece int64
}

// The limits of a [FeedRequest].
const (
	MaxOperations = 1 << 18
	MaxBytes      = 64 << 20
	MaxPoll       = 10 * time.Minute
)

func (r *FeedRequest) check() error {
	const uuidBytes, lastSeqNo = 22, 1 << 62
	if len(r.Follower) != uuidBytes || r.Transfer == 0 && (r.Applied < 0 || r.From < r.Applied || r.From > lastSeqNo ||
		r.Operations < 1 || r.Operations > MaxOperations || r.Bytes < 1 || r.Bytes > MaxBytes || r.Patience > MaxPoll) {
		return failure.Invalid("the request is not one that a follower makes")
	}
	return nil
}

// feed is a leader's answer. Inside the magic, version and checksum of a [vfs.Format] lie its members, in order and as
// package wire packs them, and then the message as it goes between the copies of a shard.
type feed struct {
	// gone says that the follower needs the files.
	gone            bool
	checkpoint, max int64
	// history names the leader's. Two with one name have the same operation under each sequence number.
	history string
	// definition is the leader, as disk.EncodeIndex writes it, if that is later than the follower's. It fits the message.
	definition []byte
	replication.Message
}

var feedFormat = vfs.Format{Magic: "shardsmith feed", Version: 1}

func (f *feed) encode() (encodedFeed, error) {
	const perOperation = 32
	size := 256 + len(f.history) + len(f.definition) + len(f.File) + len(f.Data)
	for i := range f.Operations {
		op := &f.Operations[i]
		size += perOperation + len(op.ID) + len(op.Routing) + len(op.Source)
	}
	data := wire.Append(feedFormat.Begin(make([]byte, 0, size)), wire.Flag(f.gone), f.checkpoint, f.max)
	data, err := f.AppendBinary(wire.AppendSized(wire.AppendSized(data, f.history), f.definition))
	return feedFormat.End(data), err
}

// decodeFeed returns a feed that is valid for as long as data is.
func decodeFeed(data []byte) (*feed, error) {
	content, err := feedFormat.Decode("the leader's answer", data)
	if err != nil {
		return nil, err
	}
	r := wire.Reader{Rest: content}
	f := &feed{gone: r.Flag(), checkpoint: r.Number(), max: r.Number(), history: r.Text(), definition: r.Bytes()}
	if r.Failed() || f.history == "" {
		return nil, wire.ErrMalformed
	}
	return f, f.ReadBinary(r.Rest)
}

type encodedFeed []byte

// AppendBinary implements peer.Packed.
func (e *encodedFeed) AppendBinary(dst []byte) ([]byte, error) { return append(dst, *e...), nil }

// ReadBinary implements peer.Packed.
func (e *encodedFeed) ReadBinary(data []byte) error {
	*e = bytes.Clone(data)
	return nil
}
