package aggs

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/sortable"
)

// ref names a bucket of one shard's part, which is an owner in that part's children.
type ref struct{ shard, bucket int32 }

// reducer returns an aggregation's result for one bucket of its parent, given that bucket in each
// shard that has it. There may be none.
type reducer func(owners []ref) Result

// reduction is the state of one [Set.Reduce].
type reduction struct {
	buckets, maxBuckets, values int
	alone                       bool // see [Partial.Alone]
}

// Reduce joins the partials of at least one shard.
func (s Set) Reduce(partials []*Partial) Results {
	r, owners := &reduction{alone: partials[0].Alone, maxBuckets: partials[0].MaxBuckets}, make([]ref, len(partials))
	for i, partial := range partials {
		if partial.Alone && len(partials) > 1 {
			fault.Refuse(fault.IllegalArgument, "aggregations that were planned for one shard cannot be joined with others")
		}
		owners[i].shard = int32(i)
	}
	if len(s) == 0 {
		return nil
	}
	r.addValues(len(s))
	results := make(Results, len(s))
	for _, name := range s.names(make([]string, 0, fewNames)) {
		parts := make([]*Part, len(partials))
		for i, partial := range partials {
			parts[i] = findPart(partial.Parts, name)
		}
		results[name] = s[name].reducer(r, parts)(owners)
	}
	return results
}

// reducer prepares to join the children of parts.
func (s Set) reducer(r *reduction, parents []*Part) func([]ref) Results {
	if len(s) == 0 {
		return func([]ref) Results { return nil }
	}
	type child struct {
		name   string
		reduce reducer
	}
	children := make([]child, len(s))
	for i, name := range s.names(make([]string, 0, fewNames)) {
		children[i] = child{name, s[name].reducer(r, childParts(parents, name))}
	}
	return func(owners []ref) Results {
		r.addValues(len(children))
		results := make(Results, len(children))
		for _, c := range children {
			results[c.name] = c.reduce(owners)
		}
		return results
	}
}

func childParts(parents []*Part, name string) []*Part {
	parts := make([]*Part, len(parents))
	for i, parent := range parents {
		parts[i] = findPart(parent.Children, name)
	}
	return parts
}

// findPart finds one of parts, which are in order of name.
func findPart(parts []Part, name string) *Part {
	at, found := sort.Find(len(parts), func(i int) int { return strings.Compare(name, parts[i].Name) })
	if !found {
		fault.Refuse(fault.IllegalArgument, "a shard has no result for the aggregation [%s]", name)
	}
	return &parts[at]
}

func (m Meta) reducer(r *reduction, parts []*Part) reducer {
	var data bytes.Buffer
	if json.Compact(&data, m.Data) != nil {
		fault.Refuse(fault.IllegalArgument, "the [meta] of the aggregation [%s] is not JSON", parts[0].Name)
	}
	reduce := m.Aggregation.reducer(r, parts)
	return func(owners []ref) Result {
		result := reduce(owners)
		result.annotation().Meta = data.Bytes()
		return result
	}
}

// mapped returns the first part whose source exists, or else the first.
func mapped(parts []*Part, source int) *Part {
	return parts[max(slices.IndexFunc(parts, func(p *Part) bool { return !p.Shapes[source].Unmapped }), 0)]
}

func formatOf(parts []*Part) *fieldformat.Format { return mapped(parts, 0).Shapes[0].Format.Compile() }

// keyShape returns the shape of the keys of one source, which all shards must share.
func keyShape(parts []*Part, source int) (kind, *fieldformat.Format) {
	first := mapped(parts, source).Shapes[source]
	for _, p := range parts {
		if s := p.Shapes[source]; !s.Unmapped && s.Kind != first.Kind {
			fault.Refuse(fault.IllegalArgument, "the field of the aggregation [%s] has different types in the indices", p.Name)
		}
	}
	return first.Kind, first.Format.Compile()
}

// asFractions returns parts whose keys are fractions in place of integers, if any part has fractions.
func asFractions(parts []*Part) []*Part {
	at := slices.IndexFunc(parts, func(p *Part) bool { return p.Shapes[0].Kind == floats && !p.Shapes[0].Unmapped })
	if at < 0 {
		return parts
	}
	parts = slices.Clone(parts)
	for i, p := range parts {
		s := p.Shapes[0]
		if s.Unmapped || s.Kind > unsigneds || s.Format.Kind == fieldformat.Date || s.Format.Kind == fieldformat.Boolean {
			continue
		}
		converted := *p
		converted.Shapes, converted.Keys = parts[at].Shapes, make([]key, len(p.Keys))
		for j, k := range p.Keys {
			value := float64(k.Number)
			if s.Kind == unsigneds {
				value = float64(uint64(k.Number ^ math.MinInt64))
			}
			converted.Keys[j].Number = sortable.Of(value)
		}
		parts[i] = &converted
	}
	return parts
}

// fixedBucket returns one of the width buckets that each owner has, across shards.
func fixedBucket(parts []*Part, owners []ref, index, width int) (b joined) {
	for _, o := range owners {
		if p := parts[o.shard]; len(p.Counts) > 0 {
			r := ref{o.shard, o.bucket*int32(width) + int32(index)}
			b.refs, b.count = append(b.refs, r), b.count+p.Counts[r.bucket]
		}
	}
	return b
}
