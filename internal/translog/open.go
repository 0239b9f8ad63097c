package translog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

const badFrame = "a frame that had been synced is cut short or does not match its checksum"

// Create starts a log at generation 1, durably, in place of any that the folder holds.
func Create(dir vfs.Dir) (*Log, error) {
	numbers, err := listGenerations(dir)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		if err := dir.Remove(fileName(number)); err != nil {
			return nil, err
		}
	}
	header, _ := newFileHeader(1)
	if err := vfs.Replace(dir, fileName(1), header); err != nil {
		return nil, err
	}
	return Open(dir, 1)
}

func listGenerations(dir vfs.Dir) (numbers []int64, err error) {
	names, err := dir.List()
	for _, name := range names {
		if number, ok := generationOf(name); ok {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func missing(dir vfs.Dir, generation int64) error {
	return fmt.Errorf("%s: %w: it is missing", dir.Path(fileName(generation)), vfs.ErrCorrupt)
}

// Open recovers a log, of which every generation from needed on must be there. It drops a torn tail,
// makes the rest durable, and is then ready for appends. Damage to what was synced is an error that
// names the file and the offset, and matches [vfs.ErrCorrupt]. Of a sealed generation it reads only
// the header and the seal, so it is [Log.Read] that finds damage between them.
func Open(dir vfs.Dir, needed int64) (*Log, error) {
	numbers, err := listGenerations(dir)
	if err != nil {
		return nil, err
	}
	if len(numbers) == 0 || needed != 0 && !slices.Contains(numbers, needed) {
		return nil, missing(dir, max(needed, 1))
	}
	for i, number := range numbers {
		if want := numbers[0] + int64(i); number != want {
			return nil, missing(dir, want)
		}
	}
	first, last := numbers[0], numbers[len(numbers)-1]
	scans, err := scanUnsettled(dir, last, last > max(first, needed))
	if err != nil {
		return nil, err
	}

	l := &Log{dir: dir, checkpoint: -1, durableCheckpoint: -1}
	l.turnEnded.L = &l.mu
	for number := first; number < scans[0].number; number++ {
		summary, checkpoint, err := readSeal(dir, number)
		if err != nil {
			return nil, err
		}
		l.adopt(number, summary, checkpoint)
	}
	if scans[len(scans)-1].number < last {
		if err := dir.Remove(fileName(last)); err != nil {
			return nil, err
		}
	}
	if err := dir.Sync(); err != nil { // a process that died may have left changes of names unsynced
		return nil, err
	}
	for _, s := range scans {
		l.adopt(s.number, s.summary, s.checkpoint)
		if err := l.repair(s); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *Log) adopt(number int64, s summary, checkpoint int64) {
	l.generations = append(l.generations, &generation{number: number, summary: s})
	l.checkpoint = max(l.checkpoint, checkpoint)
}

// readSeal reads the end of a generation that is known to have been sealed and synced.
func readSeal(dir vfs.Dir, number int64) (s summary, checkpoint int64, err error) {
	c, err := openCursor(dir, number)
	if err != nil {
		return s, 0, err
	}
	defer c.close()
	c.seek(max(c.end-sealSize, fileHeaderSize))
	f, whole, err := c.peek()
	s, sealed := parseSeal(f.payload)
	if err == nil && (!whole || !sealed) {
		err = c.damaged("the seal is missing or does not match its checksum")
	}
	return s, f.checkpoint, err
}

// scanUnsettled reads the generations that may hold what was never synced. That is the last, unless
// the roll to it was cut short: then it is also the one before, or only that one if it has no seal.
func scanUnsettled(dir vfs.Dir, last int64, mayBeRolling bool) ([]*scan, error) {
	newest, err := scanGeneration(dir, last)
	scans := []*scan{newest}
	lacksHeader := newest == nil && errors.Is(err, vfs.ErrCorrupt)
	if mayBeRolling && (lacksHeader || err == nil && newest.synced == 0) {
		previous, previousErr := scanGeneration(dir, last-1)
		switch {
		case previousErr != nil:
			err = previousErr
		case previous.sealed:
			scans = []*scan{previous, newest}
		default:
			return []*scan{previous}, nil
		}
	}
	if err == nil && newest.sealed {
		err = missing(dir, last+1)
	}
	return scans, err
}

// scan describes the unbroken frames at the start of a file.
type scan struct {
	number int64
	summary
	salt        salt
	end, length int64
	synced      int64 // the most that any frame claims
	checkpoint  int64
	sealed      bool
	marked      bool // the last frame is a mark that vouches for all the others
}

// scanGeneration reads a whole file. It returns nil only if that has no valid header.
func scanGeneration(dir vfs.Dir, number int64) (*scan, error) {
	c, err := openCursor(dir, number)
	if err != nil {
		return nil, err
	}
	defer c.close()
	s := &scan{number: number, summary: emptySummary, salt: c.salt, length: c.end, checkpoint: -1}
	b := batch{from: math.MinInt64, to: math.MaxInt64}
	for !s.sealed {
		f, ok, err := c.peek()
		if err != nil {
			return s, err
		}
		if !ok {
			break
		}
		b.reset()
		if seal, sealed := parseSeal(f.payload); sealed {
			s.summary, s.sealed = seal, true
		} else if !b.add(f.payload) {
			return s, c.damaged("a frame holds no valid operations")
		} else if f.length > 0 {
			s.count(b.ops, int(f.size()))
		}
		s.synced, s.checkpoint = max(s.synced, f.synced), max(s.checkpoint, f.checkpoint)
		s.marked = f.length == 0 && f.synced == c.offset
		c.skip(f.size())
	}
	s.end = c.offset
	claim, err := c.laterClaim()
	c.seek(s.end)
	if s.synced = max(s.synced, claim); err == nil && s.synced > s.end {
		err = c.damaged(badFrame)
	} else if err == nil && s.length < c.floor {
		err = c.damaged(fmt.Sprintf("the frames end, and the file has %d of its %d bytes", s.length, c.floor))
	}
	return s, err
}

// repair makes the frames that a scan has found durable, and removes all after them. Unless the file
// is sealed, it becomes the tail.
func (l *Log) repair(s *scan) error {
	file, err := l.dir.Edit(fileName(s.number))
	if err != nil {
		return err
	}
	t := &tail{file: file, salt: s.salt, end: s.end, length: s.length, synced: s.synced, floor: math.MaxInt64, checkpoint: s.checkpoint}
	if err = rewrite(l.dir, s, file); err == nil {
		err = t.cut()
	}
	if err == nil {
		err = file.Sync()
	}
	if t.synced = s.end; err == nil && !s.sealed {
		err = t.setFloor(s.end)
	}
	if err == nil && !s.sealed && !s.marked {
		err = t.mark(l.checkpoint)
	}
	if err != nil || s.sealed {
		return cmp.Or(err, file.Close())
	}
	l.tail, l.durableCheckpoint = t, s.checkpoint
	return nil
}

// rewrite writes once more the frames that nothing vouches for. After a sync has failed, the system
// may show bytes that the disk lacks, and that no later sync would write.
func rewrite(dir vfs.Dir, s *scan, to vfs.File) error {
	from, err := dir.Open(fileName(s.number))
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	start := max(s.synced, fileHeaderSize)
	buffer := make([]byte, min(s.end-start+1, windowSize))
	_, err = io.CopyBuffer(io.NewOffsetWriter(to, start), io.NewSectionReader(from, start, s.end-start), buffer)
	return err
}
