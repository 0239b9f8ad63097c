package snapshot

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/segment"
)

// idRangeSize is how much of the _id field one task reads, in the units of [segment.Split].
const idRangeSize = 1 << 18

// supersede adds to dropped the documents of each record that another with its id beats, and
// returns the number of those records. It finds them in the sorted ids, so it needs no table of all.
func supersede(
	ctx context.Context, src segment.Source, schema segment.Schema, dropped segment.DocSet, workers int, mem *segment.Arena,
) (superseded int64, err error) {
	id := schema[mapping.FieldID].Field
	bounds := slices.Concat([][]byte{nil}, segment.Split(src, id, idRangeSize), [][]byte{nil})
	columns := sync.OnceValues(func() (recordColumns, error) {
		var c recordColumns
		var errs [3]error
		c.primaryTerms, errs[0] = src.Column(schema[mapping.FieldPrimaryTerm].Field, mem)
		c.versions, errs[1] = src.Column(schema[mapping.FieldVersion].Field, mem)
		c.seqNos, errs[2] = src.Column(schema[mapping.FieldSeqNo].Field, mem)
		return c, cmp.Or(errs[:]...)
	})
	// Each task drops documents of its own ids alone, so it can read dropped while others add to it.
	err = parallel.Ordered(ctx, workers, len(bounds)-1, func(_, i int, emit func(int64) error) error {
		c := contest{dropped: dropped}
		var p segment.Postings
		ids := src.Terms(id, bounds[i], bounds[i+1])
		for ids.Next() {
			p.Reset()
			more := ids.Read(&p)
			if len(p.Docs) == 1 && !more {
				continue
			}
			var err error
			if c.recordColumns, err = columns(); err != nil {
				return err
			}
			c.best, c.start = docRange{}, -1
			for c.enter(p.Docs); more; c.enter(p.Docs) {
				p.Reset()
				more = ids.Read(&p)
			}
		}
		return cmp.Or(ids.Err(), emit(c.losers))
	}, func(n int64) error {
		superseded += n
		return nil
	})
	return superseded, err
}

// recordColumns tell of a document whether it is a root, which alone has a primary term, and its rank.
type recordColumns struct{ primaryTerms, versions, seqNos segment.Column }

func (c *recordColumns) rank(doc uint32) (rank [2]int64) {
	rank[0], _ = c.versions.First(doc)
	rank[1], _ = c.seqNos.First(doc)
	return rank
}

// contest finds the winner among the records of one id: the last with the highest rank.
type contest struct {
	recordColumns
	dropped  segment.DocSet
	best     docRange
	bestRank [2]int64
	start    int // the first document of the record being entered, or -1
	losers   int64
}

// enter takes the id's next documents. A record is its nested documents and then its root.
func (c *contest) enter(docs []uint32) {
	for _, doc := range docs {
		if c.dropped.Has(int(doc)) {
			continue
		}
		if c.start < 0 {
			c.start = int(doc)
		}
		if _, root := c.primaryTerms.First(doc); !root {
			continue
		}
		record := docRange{c.start, int(doc) + 1}
		if rank := c.rank(doc); c.best == (docRange{}) || slices.Compare(rank[:], c.bestRank[:]) >= 0 {
			record, c.best, c.bestRank = c.best, record, rank
		}
		if c.start = -1; record != (docRange{}) {
			record.addTo(c.dropped)
			c.losers++
		}
	}
}

func (r docRange) addTo(set segment.DocSet) {
	for doc := r.from; doc < r.to; doc++ {
		set.Add(doc)
	}
}
