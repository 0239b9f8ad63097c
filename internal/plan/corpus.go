package plan

import "github.com/shardsmith/shardsmith/segment/native"

// Corpus has the statistics of several shards. It is safe for concurrent use.
type Corpus interface {
	// Field returns how many documents have a field, and how many tokens they have in it.
	Field(asker *Shard, name string) (docs int, tokens int64)
	// Term returns how many documents have a term.
	Term(asker *Shard, field string, term []byte) (docs int)
}

// Shards is the [Corpus] of some shards' segments.
type Shards [][]View

// Field implements [Corpus].
func (c Shards) Field(asker *Shard, name string) (docs int, tokens int64) {
	c.each(asker, name, func(part *native.Field) { docs, tokens = docs+part.Stats.Docs, tokens+part.Stats.Tokens })
	return docs, tokens
}

// Term implements [Corpus].
func (c Shards) Term(asker *Shard, field string, term []byte) (docs int) {
	c.each(asker, field, func(part *native.Field) { docs += part.Terms().Find(term).Docs })
	return docs
}

// each visits a field in each segment that has it, under that segment's guard.
func (c Shards) each(asker *Shard, name string, visit func(*native.Field)) {
	for _, views := range c {
		asker.CheckContext()
		for _, view := range views {
			if part := view.Field(name); part != nil {
				view.Guard(func() { visit(part) })
			}
		}
	}
}
