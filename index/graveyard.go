package index

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/bits"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// A file of tombstones is a hash table that is read in place. It has:
//
//   - The tombstones, in the order of their ids' XXH3 and then of the ids. Each has these uvarints: the version, the sequence
//     number, the primary term, its age in nanoseconds when the file was written, and the length of the id. The id follows.
//   - The buckets, which divide the hashes evenly. Each has two uint64: a word of an [idFilter] of its hashes, and where its tombstones end.
//   - Five uint64: the number of buckets, that of tombstones, the highest sequence number, the lowest age, and the time of
//     writing in nanoseconds since 1970.
var tombstonesFormat = vfs.Format{Magic: "STMB", Version: 2}

const bucketBytes, bucketStones, graveyardEndBytes = 16, 4, 40

// graveyard is such a file. Like a segment, it is shared by readers, and is on the heap only if it is small.
type graveyard struct {
	files  *files
	name   string
	data   []byte
	mapped vfs.Mapped // nil if data is on the heap
	refs   atomic.Int32

	stones, buckets []byte
	count           int
	maxSeqNo        int64
	written, newest instant

	unsynced bool // its file may not be durable yet; guarded by committing
}

func bucketOf(hash uint64, buckets int) int {
	i, _ := bits.Mul64(hash, uint64(buckets))
	return int(i)
}

// encodeGraveyard writes the file of tombstones that come in order, and are at most count.
func encodeGraveyard(w io.Writer, stones iter.Seq[*tombstone], count int, now instant, clock time.Time) error {
	const pieceBytes = 64 << 10
	le, out := binary.LittleEndian, tombstonesFormat.NewWriter(w)
	buckets := count/bucketStones + 1
	table := make([]byte, buckets*bucketBytes, buckets*bucketBytes+graveyardEndBytes)
	var piece []byte
	var size, kept, maxSeqNo int64
	leastAge := time.Duration(math.MaxInt64)
	for t := range stones {
		before, age := len(piece), max(now-t.at, 0)
		for _, n := range [...]int64{t.version, t.SeqNo, t.PrimaryTerm, int64(age), int64(len(t.id))} {
			piece = binary.AppendUvarint(piece, uint64(n))
		}
		piece = append(piece, t.id...)
		size, kept, maxSeqNo, leastAge = size+int64(len(piece)-before), kept+1, max(maxSeqNo, t.SeqNo), min(leastAge, age)
		bucket := table[bucketOf(t.hash, buckets)*bucketBytes:]
		le.PutUint64(bucket, le.Uint64(bucket)|idProbe(t.hash).bits())
		if le.PutUint64(bucket[8:], uint64(size)); len(piece) >= pieceBytes {
			out.Add(piece)
			piece = piece[:0]
		}
	}
	for at := bucketBytes + 8; at < len(table); at += bucketBytes { // an empty bucket ends where the one before does
		le.PutUint64(table[at:], max(le.Uint64(table[at:]), le.Uint64(table[at-bucketBytes:])))
	}
	for _, n := range [...]int64{int64(buckets), kept, maxSeqNo, int64(leastAge), clock.UnixNano()} {
		table = le.AppendUint64(table, uint64(n))
	}
	out.Add(piece)
	out.Add(table)
	return out.Close()
}

// writeGraveyard returns a new one with one reference. The tombstones may be read from sources.
func (s *Shard) writeGraveyard(stones iter.Seq[*tombstone], count int, sources graveyards) (g *graveyard, err error) {
	out, clock := output{files: s.files, name: newName(tombstonesSuffix)}, time.Now()
	now := clock.Sub(s.opened)
	damage := sources.try(func() { err = encodeGraveyard(&out, stones, count, now, clock) })
	if err = cmp.Or(damage, err); out.file != nil {
		s.files.hold(out.name)
		defer s.files.release(out.name)
		err = cmp.Or(err, out.file.Close())
	}
	switch {
	case err != nil:
		return nil, err
	case out.file == nil:
		g = &graveyard{name: out.name, data: out.joined()}
		err = g.parse(s.opened)
	default:
		g, err = s.openGraveyard(out.name)
	}
	if err != nil {
		return nil, err
	}
	g.written, g.newest, g.unsynced = now, g.newest+now-g.written, out.file != nil // whatever the clock has done meanwhile
	return g, nil
}

// openGraveyard maps a file, and keeps that for as long as the graveyard has references, of which it gets one.
func (s *Shard) openGraveyard(name string) (*graveyard, error) {
	mapped, err := s.files.Map(name)
	if err != nil {
		return nil, err
	}
	g := &graveyard{files: s.files, name: name, data: mapped.Bytes(), mapped: mapped}
	if err := g.parse(s.opened); err != nil {
		return nil, errors.Join(err, mapped.Close())
	}
	s.files.hold(name)
	return g, nil
}

func (g *graveyard) path() string {
	if g.files == nil {
		return g.name
	}
	return g.files.Path(g.name)
}

// content checks the file, and returns what its format holds.
func (g *graveyard) content() []byte {
	content, err := tombstonesFormat.Decode(g.path(), g.data)
	fault.Check(err)
	return content
}

// parse reads the end of the file. If the clock puts its writing in the future, that counts as now.
func (g *graveyard) parse(opened time.Time) error {
	g.refs.Store(1)
	return graveyards{g}.try(func() {
		content := g.content()
		end := len(content) - graveyardEndBytes
		number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(content[end+8*i:])) }
		table := end - int(number(0))*bucketBytes
		g.stones, g.buckets, g.count, g.maxSeqNo = content[:table:table], content[table:end:end], int(number(1)), number(2)
		if len(g.buckets) == 0 || g.count < 0 || g.count > len(g.stones) {
			fault.Raise(fmt.Errorf("%s: %w: its counts do not fit its size", g.path(), ErrCorrupt))
		}
		clock := time.Now()
		g.written = clock.Sub(opened) - max(clock.Sub(time.Unix(0, number(4))), 0)
		g.newest = g.written - min(time.Duration(number(3)), math.MaxInt64/2)
	})
}

// release drops a reference, unless g is nil.
func (g *graveyard) release() {
	if g != nil && g.refs.Add(-1) == 0 && g.mapped != nil {
		_ = g.mapped.Close() // nothing was written through it
		g.files.release(g.name)
	}
}

// try runs work, which reads the graveyards. It is an error if that indexes out of range, or the disk cannot supply the memory.
func (all graveyards) try(work func()) (err error) {
	defer fault.Catch(&err)
	if len(all) > 0 {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer fault.Blame(func(cause runtime.Error) error {
			paths := make([]string, len(all))
			for i, g := range all {
				paths[i] = g.path()
			}
			return fmt.Errorf("one of %v: %w: %w", paths, ErrCorrupt, cause)
		})
	}
	work()
	return nil
}

// decode returns the first of some tombstones without its hash, and the others.
func (g *graveyard) decode(stones []byte) (tombstone, []byte) {
	var n [5]int64
	for i := range n {
		number, size := binary.Uvarint(stones)
		if size <= 0 {
			fault.Raise(fmt.Errorf("%s: %w: it ends within a tombstone", g.path(), ErrCorrupt))
		}
		n[i], stones = int64(number), stones[size:]
	}
	return tombstone{id: stones[:n[4]], stamp: stamp{n[0], Revision{n[1], n[2]}}, at: g.written - time.Duration(n[3])}, stones[n[4]:]
}

func (g *graveyard) find(id string, hash uint64) standing {
	le, at := binary.LittleEndian, bucketOf(hash, len(g.buckets)/bucketBytes)*bucketBytes
	if idProbe(hash).bits()&^le.Uint64(g.buckets[at:]) != 0 {
		return standing{}
	}
	stones := g.stones[:le.Uint64(g.buckets[at+8:])]
	if at > 0 {
		stones = stones[le.Uint64(g.buckets[at-8:]):]
	}
	for len(stones) > 0 {
		var t tombstone
		if t, stones = g.decode(stones); string(t.id) == id {
			return standing{stamp: t.stamp, known: true, deletedAt: t.at}
		}
	}
	return standing{}
}

// reader returns a source of the tombstones, in order.
func (g *graveyard) reader() func() (tombstone, bool) {
	stones := g.stones
	return func() (t tombstone, ok bool) {
		if ok = len(stones) > 0; ok {
			t, stones = g.decode(stones)
			t.hash = xxh3.Hash(t.id)
		}
		return t, ok
	}
}

func (g *graveyard) file() File {
	return File{g.name, int64(len(g.data)), true, func(w io.Writer) error {
		return graveyards{g}.try(func() {
			g.content()
			fault.Check(writeInPieces(w, g.data))
		})
	}}
}
