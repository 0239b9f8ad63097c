package snapshot

import (
	"github.com/shardsmith/shardsmith/segment"
)

// spooler gathers the entries of each shard into batches that are worth keeping.
type spooler struct {
	limit  int      // of all that waits
	shards []*shard // that have a buffer
	// send, if set, takes the batches in place of the shards' spools.
	send func(*shard, spoolPart)
}

func (sp *spooler) add(blk *block) {
	if blk.kept.keys != nil {
		sp.flushShard(blk.shards[0])
		blk.shards[0].push(blk.kept)
		return
	}
	for i, entry := range blk.parsed.batch.Entries() {
		s, record := blk.shards[i], spoolPart{batch: segment.Batch(entry), keys: blk.parsed.keys[i : i+1]}
		if s.waiting.batch == nil {
			sp.shards, s.waiting.batch = append(sp.shards, s), segment.Batch{}
		}
		// A buffer can be twice the size of its content.
		share := min(sp.limit/2/len(sp.shards), blockSize)
		if len(s.waiting.batch)+len(entry) > share {
			if sp.flushShard(s); cap(s.waiting.batch) > 2*share {
				s.waiting = spoolPart{batch: segment.Batch{}}
			}
		}
		if len(entry) > share {
			sp.put(s, record)
		} else {
			s.waiting.batch, s.waiting.keys = append(s.waiting.batch, entry...), append(s.waiting.keys, record.keys...)
		}
	}
}

func (sp *spooler) put(s *shard, part spoolPart) {
	if sp.send != nil {
		sp.send(s, part)
	} else {
		s.push(s.keep(part))
	}
}

func (sp *spooler) flushShard(s *shard) {
	if len(s.waiting.keys) > 0 {
		sp.put(s, s.waiting)
		s.waiting.reset()
	}
}

func (sp *spooler) flush() {
	for _, s := range sp.shards {
		sp.flushShard(s)
		s.waiting = spoolPart{}
	}
}
