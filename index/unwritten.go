// Package index answers: how does one shard take writes, and keep them?
package index

import (
	"context"
	"io"
	"iter"

	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment"
)

// Shard is one shard of an index. It is safe for concurrent use. Whoever opens it for writing sees to it that nobody else does.
type Shard struct{}

// Init makes a shard of a folder that holds only the named native segments, if any, which are synced.
func Init(dir Dir, segments ...string) error { panic("unwritten") }

// Open opens a folder that [Init] has made a shard, or that holds the files of a [Copy], and replays its translog.
func Open(ctx context.Context, dir Dir, opts Options) (*Shard, error) { panic("unwritten") }

// OpenSegments opens, read-only, the shard that [Init] would make.
func OpenSegments(dir Dir, opts Options, segments ...string) (*Shard, error) { panic("unwritten") }

// InMemory returns an empty shard that has no files.
func InMemory(opts Options) *Shard { panic("unwritten") }

// Write carries out actions in order, and gives each its result, for which results has room. It returns when they
// are durable. An action that fails does not hinder the others. If Write itself fails, every result has an
// error that says so, or is that of a durable action. After [ErrFailed], an action may have taken effect even so.
func (s *Shard) Write(ctx context.Context, actions []Action, results []Result) error {
	panic("unwritten")
}

// Get returns the latest version of a document, whether or not it has been refreshed, or else [ErrNotFound].
func (s *Shard) Get(id string) (Document, error) { panic("unwritten") }

// Refresh shows all writes so far to the readers that follow.
func (s *Shard) Refresh(ctx context.Context) error { panic("unwritten") }

// AwaitRefresh waits until a refresh has shown all writes so far. If none is due, it refreshes.
func (s *Shard) AwaitRefresh(ctx context.Context) error { panic("unwritten") }

// Commit makes the segments hold all writes so far, durably, and so shows them to other processes.
func (s *Shard) Commit(ctx context.Context) error { panic("unwritten") }

// ForceMerge refreshes, merges as a policy such as [merge.Down] says until that is content, and commits.
func (s *Shard) ForceMerge(ctx context.Context, policy merge.Policy) error { panic("unwritten") }

// Close waits for the calls under way, commits, and ends all background work. Readers stay valid until they are closed.
func (s *Shard) Close() error { panic("unwritten") }

// Reader is a shard at one point in time.
type Reader struct{}

// Reader returns the shard as of its last refresh. It does not allocate. Close it exactly once.
func (s *Shard) Reader() (*Reader, error) { panic("unwritten") }

// Latest returns a reader of all writes so far, without showing them to other readers.
func (s *Shard) Latest(ctx context.Context) (*Reader, error) { panic("unwritten") }

// Views returns the segments for a search. It is read-only.
func (r *Reader) Views() []search.View { panic("unwritten") }

// Documents counts the documents that are not deleted: the roots, and those nested in them.
func (r *Reader) Documents() (roots, nested int) { panic("unwritten") }

// MaxSeqNo returns the highest sequence number so far, or -1.
func (r *Reader) MaxSeqNo() int64 { panic("unwritten") }

// Source returns the documents that are not deleted as one segment, which is valid as long as the reader and mem are.
func (r *Reader) Source(schema segment.Schema, mem *segment.Arena) (segment.Source, error) {
	panic("unwritten")
}

// Copy returns the files of a folder that holds the same shard, with its versions and remembered deletes.
// They are valid as long as the reader is. The last is the commit, which names the others.
func (r *Reader) Copy() ([]File, error) { panic("unwritten") }

// Close releases the reader.
func (r *Reader) Close() { panic("unwritten") }

// File is a file of a shard.
type File struct {
	Name string
	Size int64
	// Shareable says that any file of this name, in any shard at any time, has the same content.
	Shareable bool
}

// WriteTo checks the file's content, and writes it.
func (f *File) WriteTo(w io.Writer) (int64, error) { panic("unwritten") }

// Stats describes a shard.
type Stats struct {
	// Documents and Deleted count roots as of the last refresh.
	Documents, Deleted, Segments int
	// SegmentBytes is the size of the segments, TranslogBytes that of the operations kept, and BufferBytes the memory of those in no segment.
	SegmentBytes, TranslogBytes, BufferBytes int64
	// Merging counts the merges under way.
	Merging int
	// MergeError is why the last merge failed, if it did. Merging resumes after the next commit.
	MergeError error
	// MaxSeqNo is the highest sequence number, and LocalCheckpoint the highest up to which none is missing.
	MaxSeqNo, LocalCheckpoint, GlobalCheckpoint, PrimaryTerm int64
}

// Stats describes the shard.
func (s *Shard) Stats() Stats { panic("unwritten") }

// Apply carries out, as a replica, operations that a primary has numbered. They may come in any order and more than once.
// It returns when they are durable.
func (s *Shard) Apply(ctx context.Context, ops []Operation) error { panic("unwritten") }

// Promote has later writes carry a primary term, and fills the gaps in the sequence numbers with no-ops.
func (s *Shard) Promote(ctx context.Context, term int64) error { panic("unwritten") }

// Acknowledge tells a replicated shard that every copy has the operations up to checkpoint, so
// that it will never roll back below that, and that nobody needs history below keepFrom.
func (s *Shard) Acknowledge(checkpoint, keepFrom int64) { panic("unwritten") }

// History yields the operations from a sequence number on, in the order in which the shard took them.
// Sources are valid until the next batch. If the shard no longer has them all, the error is [ErrHistoryGone].
func (s *Shard) History(from int64) iter.Seq2[[]Operation, error] { panic("unwritten") }

// ErrHistoryGone says that a shard no longer has the operations that were asked for.
var ErrHistoryGone error

// RollBack undoes the operations above a sequence number, which is not below the global checkpoint,
// in the folder of a replicated shard that is closed.
func RollBack(dir Dir, seqNo int64) error { panic("unwritten") }
