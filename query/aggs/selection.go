package aggs

import (
	"math"
	"slices"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/murmur"
	"github.com/shardsmith/shardsmith/internal/regular"
)

// selection is the "include" and "exclude" of [Terms].
type selection struct{ include, exclude *choice }

// choice is a [Choice] resolved against a source.
type choice struct {
	keys                  map[key]bool
	pattern               *automaton.Automaton
	partition, partitions int64
}

func newSelection(l *lowering, s *source, include, exclude *Choice) *selection {
	switch {
	case include == nil && exclude == nil:
		return nil
	case exclude == nil:
	case exclude.Partitions != 0 || include != nil && include.Partitions != 0:
		l.refuse("cannot have both partitions and an [exclude]")
	case include != nil && (include.Regexp == nil) != (exclude.Regexp == nil):
		l.refuse("cannot mix a list and a regular expression in [include] and [exclude]")
	}
	return &selection{include.resolve(l, s), exclude.resolve(l, s)}
}

func (c *Choice) resolve(l *lowering, s *source) *choice {
	switch {
	case c == nil:
		return nil
	case c.Partitions != 0:
		if c.Partition < 0 || c.Partition >= c.Partitions {
			l.refuse("needs a [partition] from 0 to below [num_partitions]")
		}
		return &choice{partition: int64(c.Partition), partitions: int64(c.Partitions)}
	case s.Unmapped:
		return nil
	case c.Regexp != nil:
		if s.Kind != texts || s.Format.Kind != fieldformat.Raw {
			fault.Refuse("aggregation_execution_exception", "the aggregation [%s] can choose only strings by a regular expression: use a list", l.name)
		}
		if limit := l.Config.Mapping.SearchSettings().MaxRegexLength; len(*c.Regexp) > limit {
			l.refuse("has a regular expression of more than %d characters (index.max_regex_length)", limit)
		}
		const syntax = regular.Intersection | regular.Empty | regular.AnyString | regular.Interval
		return &choice{pattern: automaton.Regexp(*c.Regexp, syntax, false, regular.DefaultStates)}
	}
	format := s.format
	if s.Kind == floats {
		format = plainFormat
	}
	keys := make(map[key]bool, len(c.List))
	for _, text := range c.List {
		keys[l.parseKey(s.Kind, format, text)] = true
	}
	return &choice{keys: keys}
}

// keep drops the cells that are not selected.
func (s *selection) keep(g *grouping, cells [][]cell) [][]cell {
	if s == nil {
		return cells
	}
	total := 0
	for _, owned := range cells {
		total += len(owned)
	}
	for i, c := range []*choice{s.include, s.exclude} {
		if c == nil {
			continue
		}
		chosen, excludes := c.test(g.reader, total), i == 1
		for owner, owned := range cells {
			g.c.shard.CheckContext()
			cells[owner] = slices.DeleteFunc(owned, func(c cell) bool { return chosen(c.code) == excludes })
		}
	}
	return cells
}

// test returns a function that will be asked about some number of codes whether they are chosen.
func (c *choice) test(r *reader, asked int) func(code int64) bool {
	keyOf, d := r.key, r.dictionary
	switch o, isField := d.(*ordinals); {
	case c.pattern != nil && isField && asked > o.count/8:
		accepted := o.accepted(c.pattern)
		return func(code int64) bool { return accepted[code] }
	case c.pattern != nil:
		return func(code int64) bool { return c.pattern.Accepts(d.term(code)) }
	case c.partitions > 0 && d != nil:
		return func(code int64) bool { return c.holds(int64(int32(murmur.Sum(d.term(code), 31)))) }
	case c.partitions > 0 && r.kind == unsigneds:
		return func(code int64) bool { return c.holds(int64(mix(uint64(code ^ math.MinInt64)))) }
	case c.partitions > 0:
		return func(code int64) bool { return c.holds(int64(mix(uint64(keyOf(code).Number)))) }
	case d != nil && len(c.keys) < asked/16:
		codes := make(map[int64]bool, len(c.keys))
		for k := range c.keys {
			codes[d.code([]byte(k.Text))] = true
		}
		return func(code int64) bool { return codes[code] }
	}
	return func(code int64) bool { return c.keys[keyOf(code)] }
}

func (c *choice) holds(hash int64) bool {
	return (hash%c.partitions+c.partitions)%c.partitions == c.partition
}

// mix is the hash by which the server partitions numbers. No two numbers share one.
func mix(n uint64) uint64 {
	n = (n ^ n>>32) * 0x4CD6944C5CC20B6D
	n = (n ^ n>>29) * 0xFC12C5B19D3259E9
	return n ^ n>>32
}
