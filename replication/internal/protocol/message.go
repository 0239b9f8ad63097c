package protocol

import "github.com/shardsmith/shardsmith/index"

// Standing is how far a copy has come. Its term is 0 if it has no data.
type Standing = index.Standing

// Kind is what a [Message] asks for.
type Kind uint8

// The kinds of message.
const (
	// Greeting has a replica take on the primary's term, and say how far it has come.
	Greeting Kind = iota
	// Operations has it apply some, or none.
	Operations
	// Piece gives it a part of a file, which it keeps aside.
	Piece
	// Install has it replace its data by the files that it has kept aside.
	Install
)

// Message goes from a primary to a replica. It is plain data.
type Message struct {
	Kind Kind
	Term int64

	// In a greeting: the primary shares the history of the term Previous up to the sequence number Shared.
	// InSync says that the replica is counted on to have every acknowledged write.
	Previous, Shared int64
	InSync           bool

	Operations []index.Operation
	// Every copy in sync has the operations up to Checkpoint, and none needs those below KeepFrom.
	// The files of an install have just those up to Checkpoint.
	Checkpoint, KeepFrom int64

	// Transfer numbers, within a term, the sets of files. A set has Bytes in all.
	Transfer, Bytes int64
	File            string
	Offset          int64
	Data            []byte
}

// Verdict is what a replica makes of a message.
type Verdict uint8

// The verdicts.
const (
	Accepted Verdict = iota
	// Deposed says that there is a later term.
	Deposed
	// Unaligned says that the replica does not have the term, and has not taken it on.
	Unaligned
	// NeedsFiles says that operations cannot bring the replica into line.
	NeedsFiles
)

// Reply is a replica's answer. It is plain data.
type Reply struct {
	Verdict Verdict
	// Settled is the sequence number up to which the replica has all operations, durably.
	Settled int64
}
