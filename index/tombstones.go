package index

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/vfs"
)

// tombstone remembers the deletion of a document.
type tombstone struct {
	id string
	stamp
	at time.Time // with a monotonic reading, so that setting the clock changes nothing
}

// graveyard is tombstones, oldest first. Its elements never change, so a copy costs nothing.
type graveyard struct {
	stones  []tombstone
	expired int // so many came before them since the shard was opened
}

func (g *graveyard) end() int { return g.expired + len(g.stones) }

// tombstones finds the latest deletion of an id, which counts only while no such document exists.
type tombstones struct {
	graveyard
	latest map[string]int // counted like expired
}

// restore takes tombstones from files. Those that the clock puts in the future start their time anew.
func (t *tombstones) restore(g graveyard) {
	now := time.Now()
	for _, stone := range g.stones {
		stone.at = now.Add(-max(now.Sub(stone.at), 0))
		t.push(stone)
	}
}

func (t *tombstones) add(op *Operation, now time.Time) {
	t.push(tombstone{strings.Clone(op.ID), stampOf(op), now})
}

func (t *tombstones) push(stone tombstone) {
	if t.latest == nil {
		t.latest = map[string]int{}
	}
	t.latest[stone.id] = t.end()
	t.stones = append(t.stones, stone)
}

func (t *tombstones) find(id string) standing {
	if i, ok := t.latest[id]; ok {
		return standing{stamp: t.stones[i-t.expired].stamp, known: true}
	}
	return standing{}
}

// expire forgets what is older than a time, unless a replica may still get an earlier write.
func (t *tombstones) expire(before time.Time, checkpoint int64) {
	for len(t.stones) > 0 && t.stones[0].at.Before(before) && t.stones[0].SeqNo <= checkpoint {
		if id := t.stones[0].id; t.latest[id] == t.expired {
			delete(t.latest, id)
		}
		t.stones, t.expired = t.stones[1:], t.expired+1
	}
	if len(t.stones) == 0 {
		t.stones, t.latest = nil, nil
	}
}

// A file of tombstones has, for each, these uvarints: the version, the sequence number, the primary
// term, the time in nanoseconds since 1970, and the length of the id. The id follows.
var tombstonesFormat = vfs.Format{Magic: "STMB", Version: 1}

func encodeTombstones(stones []tombstone) []byte {
	var content []byte
	for _, t := range stones {
		for _, n := range [...]int64{t.version, t.SeqNo, t.PrimaryTerm, t.at.UnixNano(), int64(len(t.id))} {
			content = binary.AppendUvarint(content, uint64(n))
		}
		content = append(content, t.id...)
	}
	return tombstonesFormat.Encode(content)
}

func appendTombstones(stones []tombstone, content []byte) (_ []tombstone, ok bool) {
	for len(content) > 0 {
		var t tombstone
		var at, length int64
		for _, field := range [...]*int64{&t.version, &t.SeqNo, &t.PrimaryTerm, &at, &length} {
			n, size := binary.Uvarint(content)
			if size <= 0 {
				return nil, false
			}
			*field, content = int64(n), content[size:]
		}
		if uint64(length) > uint64(len(content)) {
			return nil, false
		}
		t.id, t.at, content = string(content[:length]), time.Unix(0, at), content[length:]
		stones = append(stones, t)
	}
	return stones, true
}
