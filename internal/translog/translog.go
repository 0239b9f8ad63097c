// Package translog answers: how does a write outlast a crash before it is in a segment's file?
package translog

import (
	"iter"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Kind is what an [Operation] does.
type Kind uint8

// The kinds of operation.
const (
	Index Kind = iota
	Delete
	// NoOp only uses up a sequence number.
	NoOp
)

// Operation is a write that has its place in a shard's history. It is plain data.
type Operation struct {
	Kind                        Kind
	ID, Routing                 string
	Source                      []byte
	SeqNo, PrimaryTerm, Version int64
}

// Position is a place in a log. It grows with each append, across generations, as long as the log is open.
type Position int64

// Log is a shard's operations, in files that are numbered by generation. It is safe for concurrent
// use, and has no goroutine of its own. Its first error from the disk sticks.
type Log struct{}

// IsFile reports whether a name belongs to a log.
func IsFile(name string) bool { panic("unwritten") }

// Create starts a log at generation 1, durably, in place of any that the folder holds.
func Create(dir vfs.Dir) (*Log, error) { panic("unwritten") }

// Open recovers a log, of which every generation from needed on must be there. It drops a torn tail,
// makes the rest durable, and is then ready for appends. Damage to what was synced is an error that
// names the file and the offset, and matches [vfs.ErrCorrupt].
func Open(dir vfs.Dir, needed int64) (*Log, error) { panic("unwritten") }

// Append copies operations, which a crash keeps or drops together, and returns the position after them.
// It does no I/O. With no operations, it only returns the log's end.
func (l *Log) Append(ops []Operation) Position { panic("unwritten") }

// Flush returns once the system has all before a position, so that it outlasts the process.
func (l *Log) Flush(upTo Position) error { panic("unwritten") }

// Sync returns once all before a position is durable. Those who wait share one sync.
func (l *Log) Sync(upTo Position) error { panic("unwritten") }

// Roll makes all so far durable, and returns a new generation, which takes what is appended from then on.
func (l *Log) Roll() (generation int64, err error) { panic("unwritten") }

// Read yields the operations from a generation on, in the order of their appending and in batches,
// as far as they have been appended when it starts. It leaves out those below a sequence number, and
// those that are void. Sources are valid until the next batch. The generation 0 stands for the oldest.
// [Log.Trim] does not disturb it.
func (l *Log) Read(generation, seqNo int64) iter.Seq2[[]Operation, error] { panic("unwritten") }

// Trim removes the oldest generations, as long as they are below generation and hold only operations below seqNo.
func (l *Log) Trim(generation, seqNo int64) error { panic("unwritten") }

// Void durably strikes out the operations so far that are above a sequence number.
func (l *Log) Void(above int64) error { panic("unwritten") }

// SetCheckpoint raises the global checkpoint, which goes to the disk along with whatever is written next, or at Close.
func (l *Log) SetCheckpoint(seqNo int64) { panic("unwritten") }

// Checkpoint returns the highest global checkpoint that was set or recovered, or else -1.
func (l *Log) Checkpoint() int64 { panic("unwritten") }

// Size returns the bytes of operations in the generations from one on.
func (l *Log) Size(generation int64) int64 { panic("unwritten") }

// Close makes all durable, and seals the log. If the log has failed, it only closes the file.
func (l *Log) Close() error { panic("unwritten") }
