package aggs

import (
	"cmp"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/sketch"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Partial is one shard's share of the results. It is plain data, which encoding/gob can carry.
type Partial struct {
	Parts []Part
	// Alone says that the plan was for one shard, which has left out what only a join needs.
	Alone bool
	// MaxBuckets is the most buckets that the results may have.
	MaxBuckets int
}

// Part is one aggregation's share of a [Partial], for all of its owners: the buckets of its parent.
// Only serialisers should look inside.
type Part struct {
	Name string
	// Shapes has one member for a source of values, and so several for a composite.
	Shapes []shape

	// The buckets of owner i are [Starts[i], Starts[i+1]). Without Starts, each owner has equally many.
	// A bucket has a key for each shape, and is an owner of the Children.
	Starts   []int32
	Keys     []key
	Counts   []int64
	Children []Part
	// Edges has the ends of each range, or the extended bounds of a histogram.
	Edges []key

	// The rest is by owner.
	Others, Errors []int64
	Summaries      []summary
	Distinct       []sketch.Distinct
	Points         [][]sketch.Point
	Pages          []hits.Page
}

// shape says what the keys or values of a [Part] are, and how they are written.
type shape struct {
	Kind   kind
	Format fieldformat.Spec
	// Unmapped says that there is no source of values.
	Unmapped bool
}

type kind uint8

const (
	integers kind = iota
	unsigneds
	floats
	texts
)

// key is a bucket's key, in a form that all shards share.
type key struct {
	// Number sorts as the value does: it is an integer, an unsigned one less 2^63, or [sortable].
	Number int64
	Text   string
	Null   bool
}

func (k key) compare(other key) int {
	if k.Number != other.Number {
		return cmp.Compare(k.Number, other.Number)
	}
	return strings.Compare(k.Text, other.Text)
}
