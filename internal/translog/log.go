// Package translog answers: how does a write outlast a crash before it is in a segment's file?
package translog

import (
	"cmp"
	"errors"
	"sync"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

var errClosed = errors.New("the translog is closed")

// Position is a place in a log. It grows with each append, across generations, as long as the log is open.
type Position int64

// Log is a shard's operations, in files that are numbered by generation. It is safe for concurrent
// use, and has no goroutine of its own. Its first error from the disk sticks.
type Log struct {
	dir vfs.Dir

	// The locks are taken in this order: filesMu, the turn to sync, writeMu, mu.
	filesMu sync.Mutex // is held while files come and go

	writeMu sync.Mutex // is held during a write, but never during a sync
	tail    *tail      // is replaced only by who also has the turn, and is nil after Close

	mu                         sync.Mutex // is never held during I/O
	pending                    *[]byte    // frames that are not yet written, or nil
	appended, written, durable Position
	generations                []*generation // the last is the tail's
	checkpoint                 int64
	durableCheckpoint          int64 // in the tail
	err                        error
	syncing                    bool // someone has the turn
	urgent                     bool // the holder of filesMu wants it next
	turnEnded                  sync.Cond
}

type generation struct {
	number int64
	summary
	readers   int
	shortcuts []shortcut
}

func (l *Log) newest() *generation { return l.generations[len(l.generations)-1] }

// Append copies operations, which a crash keeps or drops together, and returns the position after them.
// It does no I/O. With no operations, it only returns the log's end.
func (l *Log) Append(ops []Operation) Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(ops) == 0 {
		return l.appended
	}
	l.appended++
	if l.err == nil {
		if l.pending == nil {
			l.pending = buffers.Get().(*[]byte)
		}
		start := len(*l.pending)
		*l.pending = appendOperations(*l.pending, ops)
		l.newest().count(ops, len(*l.pending)-start)
	}
	return l.appended
}

// Flush returns once the system has all before a position, so that it outlasts the process.
func (l *Log) Flush(upTo Position) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if l.written >= upTo { // which changes only under both locks
		return nil
	}
	_, err := l.writePending(nil)
	return err
}

// writePending writes the pending frames, and returns their size. The caller holds writeMu.
// If there is a function last, it adds frames, in the same moment in which the others are taken.
func (l *Log) writePending(last func(frames []byte) []byte) (size int, err error) {
	l.mu.Lock()
	buffer, end, checkpoint, err := l.pending, l.appended, l.checkpoint, l.err
	l.pending = nil
	var frames []byte
	if buffer != nil {
		frames = *buffer
	}
	if last != nil && err == nil {
		frames = last(frames)
	}
	l.mu.Unlock()
	if err != nil || len(frames) == 0 {
		return 0, err
	}

	err = l.tail.write(frames, checkpoint)
	if buffer != nil && cap(frames) <= largestKept {
		*buffer = frames[:0]
		buffers.Put(buffer)
	}
	if err != nil {
		return 0, l.fail(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written = end
	return len(frames), nil
}

// fail makes an error stick, if there is one, and returns it.
func (l *Log) fail(err error) error {
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.err, l.pending = cmp.Or(l.err, err), nil
	}
	return err
}

func (l *Log) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Sync returns once all before a position is durable. Those who wait share one sync.
func (l *Log) Sync(upTo Position) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for upTo = min(upTo, l.appended); l.durable < upTo; {
		switch {
		case l.syncing || l.urgent:
			l.turnEnded.Wait()
		case l.err != nil:
			return l.err
		default:
			_ = l.takeTurn(l.syncTail) // an error sticks
		}
	}
	return nil
}

// takeTurn runs work as the only one who syncs. The caller holds mu, which is released meanwhile.
func (l *Log) takeTurn(work func() error) error {
	l.syncing = true
	l.mu.Unlock()
	err := l.fail(work())
	l.mu.Lock()
	l.syncing = false
	l.turnEnded.Broadcast()
	return err
}

// takeNextTurn is takeTurn for the holder of filesMu, who goes before all who wait.
func (l *Log) takeNextTurn(work func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.urgent = true; l.syncing; {
		l.turnEnded.Wait()
	}
	l.urgent = false
	return l.takeTurn(work)
}

// syncTail makes all so far durable, the checkpoint included. The caller has the turn.
func (l *Log) syncTail() error {
	l.writeMu.Lock()
	size, err := l.writePending(func(frames []byte) []byte {
		if len(frames) == 0 && l.tail.checkpoint < l.checkpoint {
			return appendFrame(frames, nil)
		}
		return frames
	})
	if err == nil && 0 < size && size < largeWrite {
		err = l.fail(l.tail.writeAhead())
	}
	if err != nil {
		l.writeMu.Unlock()
		return err
	}
	position, offset, length, checkpoint := l.written, l.tail.end, l.tail.length, l.tail.checkpoint
	l.writeMu.Unlock()

	if err := l.tail.file.Sync(); err != nil {
		return err
	}
	return l.noteSynced(position, offset, length, checkpoint)
}

// noteSynced records what has become durable. Unless frames are about to, a mark says so in the file,
// so that damage even to the last operations is not taken for a torn tail. The floor does the same for a file that
// is cut off, and thanks to the zeros ahead, it seldom rises.
func (l *Log) noteSynced(position Position, offset, length, durableCheckpoint int64) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	l.tail.synced = offset
	l.mu.Lock()
	l.durable, l.durableCheckpoint = position, durableCheckpoint
	idle, checkpoint, err := l.pending == nil, l.checkpoint, l.err
	l.mu.Unlock()
	if err == nil && length > l.tail.floor {
		err = l.fail(l.tail.setFloor(length))
	}
	if err != nil || !idle {
		return err
	}
	return l.fail(l.tail.mark(checkpoint))
}

// SetCheckpoint raises the global checkpoint, which goes to the disk along with whatever is written
// next, or at Close. [Log.Trim] makes it durable before it removes anything.
func (l *Log) SetCheckpoint(seqNo int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.checkpoint = max(l.checkpoint, seqNo)
}

// Checkpoint returns the highest global checkpoint that was set or recovered, or else -1.
func (l *Log) Checkpoint() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.checkpoint
}

// Size returns the bytes of operations in the generations from one on.
func (l *Log) Size(generation int64) (size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, g := range l.from(generation) {
		size += g.size
	}
	return size
}

// from returns the generations from one on. The caller holds mu.
func (l *Log) from(generation int64) []*generation {
	oldest := l.generations[0].number
	return l.generations[min(max(generation, oldest)-oldest, int64(len(l.generations))):]
}
