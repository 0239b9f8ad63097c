package translog

import (
	"fmt"
	"io/fs"
	"iter"
	"math"
	"sort"
)

// Read yields the operations from a generation on, in the order of their appending and in batches,
// as far as they have been appended when it starts. It leaves out those below a sequence number, and
// those that are void. Sources are valid until the next batch. The generation 0 stands for the oldest,
// and one that has been trimmed is an error that matches [fs.ErrNotExist]. [Log.Trim] does not disturb it.
func (l *Log) Read(generation, seqNo int64) iter.Seq2[[]Operation, error] {
	return func(yield func([]Operation, error) bool) {
		stretches, release, err := l.pin(generation, seqNo)
		if err != nil {
			yield(nil, err)
			return
		}
		defer release()
		for _, s := range stretches {
			more, err := l.read(s, yield)
			if err != nil {
				yield(nil, err)
			}
			if !more {
				return
			}
		}
	}
}

// stretch is what is to be read of one generation.
type stretch struct {
	*generation
	from, to int64 // sequence numbers
	start    shortcut
	end      int64 // an offset, or 0 to read up to the seal
}

// shortcut is the offset of a frame, before which no operation is above a sequence number.
// Readers leave them, so that one who keeps asking for the latest operations does not read the earlier ones each time.
type shortcut struct{ offset, passed int64 }

// shortcutBytes is the least distance between two.
const shortcutBytes = 64 << 10

// shortcutTo returns the last that passes no operation from a sequence number on. The caller holds mu.
func (g *generation) shortcutTo(seqNo int64) shortcut {
	if n := sort.Search(len(g.shortcuts), func(i int) bool { return g.shortcuts[i].passed >= seqNo }); n > 0 {
		return g.shortcuts[n-1]
	}
	return shortcut{fileHeaderSize, -1}
}

func (l *Log) addShortcut(g *generation, next shortcut) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if next.offset >= g.shortcutTo(math.MaxInt64).offset+shortcutBytes {
		g.shortcuts = append(g.shortcuts, next)
	}
}

// pin writes what is pending, and returns the stretches to read, which stay until they are released.
func (l *Log) pin(generation, seqNo int64) (stretches []stretch, release func(), err error) {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	if _, err := l.writePending(nil); err != nil {
		return nil, nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	wanted := l.from(generation)
	if len(wanted) == 0 || generation != 0 && wanted[0].number != generation {
		return nil, nil, fmt.Errorf("%s: %w", l.dir.Path(fileName(generation)), fs.ErrNotExist)
	}
	for i, limit := range limits(wanted) {
		if g := wanted[i]; g.size > 0 && min(g.maxSeqNo, limit) >= seqNo {
			s := stretch{generation: g, from: seqNo, to: limit, start: g.shortcutTo(seqNo)}
			if g == l.newest() {
				s.end = l.tail.end
			}
			stretches = append(stretches, s)
		}
	}
	first := wanted[0]
	first.readers++
	return stretches, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		first.readers--
	}, nil
}

// read yields a stretch, and reports whether to go on.
func (l *Log) read(s stretch, yield func([]Operation, error) bool) (more bool, err error) {
	c, err := openCursor(l.dir, s.number)
	if err != nil {
		return false, err
	}
	defer c.close()
	if s.end > 0 {
		c.end = s.end
	}
	c.seek(s.start.offset)
	b := batch{from: s.from, to: s.to, highest: s.start.passed}
	for done := c.offset == s.end; !done; {
		f, ok, err := c.peek()
		if err != nil {
			return false, err
		}
		_, sealed := parseSeal(f.payload)
		if !ok || !sealed && !b.add(f.payload) {
			return false, c.damaged(badFrame)
		}
		c.skip(f.size())
		if done = sealed || c.offset == s.end; !sealed && c.offset >= s.start.offset+shortcutBytes {
			s.start = shortcut{c.offset, b.highest}
			l.addShortcut(s.generation, s.start)
		}
		if len(b.ops) > 0 && (done || !c.holdsNext()) {
			if !yield(b.ops, nil) {
				return false, nil
			}
			b.reset()
		}
	}
	return true, nil
}
