package protocol

import "github.com/shardsmith/shardsmith/index"

// phase is what a primary is doing for a replica.
type phase uint8

const (
	toGreet phase = iota
	greeting
	streaming
	toCopy
	copying
	// unaligned waits until the replica has left the in-sync set, and resting for [Primary.Wake].
	unaligned
	resting
)

// The limits of what is on its way to one replica.
const (
	// MessageBytes is the size at which a message takes no further operations.
	MessageBytes = 512 << 10
	// Several messages are under way only if each has fullBytes, so that small writes share one sync.
	fullBytes, mostMessages = 64 << 10, 4
	// Writers wait while mostQueued bytes have not been sent.
	mostQueued = 32 << 20
)

// follower is what a primary knows of a replica.
type follower struct {
	id ID
	// proposed says that a group which has it in sync may yet be stored.
	inSync, proposed bool
	// lost says that it has not answered since it failed to, and forsaken that it pins no history.
	lost, forsaken bool
	settled, round int64

	attempt
}

// attempt is one try to have a replica follow. It ends with any failure.
type attempt struct {
	number int64
	phase  phase
	// The history up to replayTo goes beside the queue.
	replayTo            int64
	toReplay, replaying bool

	queue      [][]index.Operation
	queued     int // bytes
	underWay   int // messages
	sent       int64
	sentRound  int64
	told       [2]int64 // the retention
	mayBeQuiet bool
}

func (f *follower) mayLead() bool { return f.inSync || f.proposed }

// joins reports whether the replica lacks only what is on its way. The checkpoint then waits for it, so it catches up.
func (f *follower) joins() bool { return f.phase == streaming && !f.toReplay && !f.replaying }

func (f *follower) unfit() bool {
	return f.phase == unaligned || f.phase == toCopy || f.phase == copying
}

func (f *follower) lags() bool { return f.queued > mostQueued }

func (f *follower) enqueue(ops []index.Operation) {
	f.queue, f.queued = append(f.queue, ops), f.queued+SizeOf(ops)
}

// dequeue returns the operations of the next message.
func (f *follower) dequeue() (ops []index.Operation) {
	for bytes := 0; len(f.queue) > 0 && bytes < MessageBytes; f.queue = f.queue[1:] {
		size := SizeOf(f.queue[0])
		ops, f.queue[0] = append(ops, f.queue[0]...), nil
		bytes, f.queued = bytes+size, f.queued-size
	}
	if len(ops) > 0 {
		f.sent = ops[len(ops)-1].SeqNo
	}
	return ops
}

// SizeOf returns about how much memory some operations take.
func SizeOf(ops []index.Operation) (bytes int) {
	const overhead = 96
	for i := range ops {
		bytes += overhead + len(ops[i].ID) + len(ops[i].Routing) + len(ops[i].Source)
	}
	return bytes
}
