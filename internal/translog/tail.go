package translog

import (
	"cmp"
	"sync"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

const (
	// A sync that lengthens a file also commits the file system's journal, which takes several times
	// as long. So zeros are written ahead of small writes: as many as the file has bytes, within these bounds.
	leastAhead, mostAhead = 16 << 10, 1 << 20
	// largeWrite is the size from which writing every byte twice costs more than the journal does.
	largeWrite = 64 << 10
	// largestKept bounds the buffers that are used again.
	largestKept = 16 << 20
)

var (
	zeros   [mostAhead]byte
	buffers = sync.Pool{New: func() any { return new([]byte) }}
)

// tail is the file of the newest generation.
type tail struct {
	file vfs.File
	salt salt
	// end follows the last frame, and length the last zero. synced is what the next frames will claim.
	end, length, synced int64
	floor               int64 // the most that the file's may be
	checkpoint          int64 // in the last frame
	markBuffer          [frameHeaderSize]byte
}

// createTail durably makes a generation's file.
func createTail(dir vfs.Dir, generation int64) (*tail, error) {
	file, err := dir.Create(fileName(generation))
	if err != nil {
		return nil, err
	}
	header, salt := newFileHeader(generation)
	if _, err = file.WriteAt(header, 0); err == nil {
		err = file.Sync()
	}
	if err == nil {
		err = dir.Sync()
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return &tail{file: file, salt: salt, end: fileHeaderSize, length: fileHeaderSize, checkpoint: -1}, nil
}

func (t *tail) write(frames []byte, checkpoint int64) error {
	t.salt.stamp(frames, t.end, t.synced, checkpoint)
	if _, err := t.file.WriteAt(frames, t.end); err != nil {
		return err
	}
	t.end += int64(len(frames))
	t.length, t.checkpoint = max(t.length, t.end), checkpoint
	return nil
}

func (t *tail) mark(checkpoint int64) error { return t.write(t.markBuffer[:], checkpoint) }

// writeAhead adds zeros, once those that are left would not even take a mark.
func (t *tail) writeAhead() error {
	if t.length-t.end >= frameHeaderSize {
		return nil
	}
	n, err := t.file.WriteAt(zeros[:min(max(t.end, leastAhead), mostAhead)], t.length)
	t.length += int64(n)
	return err
}

func (t *tail) setFloor(length int64) error {
	t.floor = length
	_, err := t.file.WriteAt(appendFloor(nil, length), floorOffset)
	return err
}

// cut removes all that follows the last frame, once no floor can be above that.
func (t *tail) cut() error {
	if t.length == t.end {
		return nil
	}
	if t.floor > t.end {
		if err := cmp.Or(t.setFloor(t.synced), t.file.Sync()); err != nil {
			return err
		}
	}
	t.length = t.end
	return t.file.Truncate(t.end)
}
