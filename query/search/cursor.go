package search

import (
	"slices"

	"github.com/shardsmith/shardsmith/query/hits"
)

// cursor is a shard's place in a scan.
type cursor struct {
	origin hits.Origin
	// ranked has the next matches, without content, and values has the sort values of them all.
	ranked []hits.Hit
	values []hits.Value
	// head is the content of the first of ranked.
	head  hits.Content
	after []hits.Value
	// size is how many hits it has last ranked, and total how many in all.
	size, total int
	ended       bool
}

func (c *cursor) isDry() bool { return len(c.ranked) == 0 && !c.ended }

// fill takes a shard's next matches, of which it keeps so many sort values.
func (c *cursor) fill(partial *Partial, width int) {
	c.ranked, c.ended = partial.Hits.Hits, partial.Exhausted
	if c.size, c.total = len(c.ranked), c.total+len(c.ranked); c.size == 0 {
		return
	}
	c.after = slices.Clone(c.ranked[c.size-1].Sort)
	// The contents are most of a ranking's memory, and only their sort values are needed.
	c.values = make([]hits.Value, 0, width*len(c.ranked))
	for i := range c.ranked {
		c.values, c.ranked[i].Content = append(c.values, c.ranked[i].Sort[:width]...), &c.head
	}
	c.head.Sort = c.values[:width:width]
}

// take removes the first hit. Its content has only its sort values.
func (c *cursor) take() hits.Hit {
	hit, width := c.ranked[0], len(c.head.Sort)
	hit.Content = &hits.Content{Sort: c.head.Sort}
	if c.ranked, c.values = c.ranked[1:], c.values[width:]; len(c.ranked) > 0 {
		c.head.Sort = c.values[:width:width]
	}
	return hit
}
