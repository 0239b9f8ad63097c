package inspect

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/query"
)

// Capabilities says what the fields of some indices can do.
type Capabilities struct {
	Indices []string
	// FailedIndices counts the expressions of the Failures.
	FailedIndices int
	Failures      []ClusterFailure

	list   []*Capability // in the end, by field and type
	byName map[fieldType]*Capability
}

type fieldType struct{ field, typ string }

// Capability says what a field can do in all indices in which it has one type.
type Capability struct {
	field string

	Type         string `json:"type"`
	Metadata     bool   `json:"metadata_field"`
	Searchable   bool   `json:"searchable"`
	Aggregatable bool   `json:"aggregatable"`
	// Each list of indices is empty unless the indices differ in that respect.
	Indices         []string `json:"indices,omitempty"`
	NonSearchable   []string `json:"non_searchable_indices,omitempty"`
	NonAggregatable []string `json:"non_aggregatable_indices,omitempty"`
	// Meta has all values that the indices give to each key of "meta".
	Meta map[string][]string `json:"meta,omitempty"`
}

func newCapabilities() *Capabilities {
	return &Capabilities{Indices: []string{}, byName: map[fieldType]*Capability{}}
}

// addIndices adds the fields that fit patterns, and the objects around them.
func (all *Capabilities) addIndices(ctx context.Context, indices []*meta.Index, patterns []string) error {
	seen := map[string]bool{}
	for _, x := range indices {
		all.Indices = append(all.Indices, x.Name)
		clear(seen)
		for _, pattern := range patterns {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			for _, f := range x.Config.Mapping.Fields(pattern) {
				if !f.IsObject() {
					all.addWithObjects(x, f, seen)
				}
			}
		}
	}
	return nil
}

// settle is the last step.
func (all *Capabilities) settle(unmapped bool) {
	slices.Sort(all.Indices)
	all.sort()
	for _, c := range all.list {
		c.sort()
	}
	if unmapped {
		for types := range all.fields() {
			all.addUnmapped(types)
		}
		all.sort()
	}
	for types := range all.fields() {
		for _, c := range types {
			c.settle(len(types) > 1)
		}
	}
}

func (all *Capabilities) sort() {
	slices.SortFunc(all.list, func(a, b *Capability) int {
		return cmp.Or(strings.Compare(a.field, b.field), strings.Compare(a.Type, b.Type))
	})
}

// fields yields the types of each field, of a list that is sorted.
func (all *Capabilities) fields() iter.Seq[[]*Capability] {
	return func(yield func([]*Capability) bool) {
		for rest := all.list; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].field == rest[0].field {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (c *Capability) sort() {
	for _, indices := range [][]string{c.Indices, c.NonSearchable, c.NonAggregatable} {
		slices.Sort(indices)
	}
	for key, values := range c.Meta {
		slices.Sort(values)
		c.Meta[key] = slices.Compact(values)
	}
}

func (all *Capabilities) addWithObjects(x *meta.Index, f *mapping.Field, seen map[string]bool) {
	for path := f.Name; path != ""; path = path[:max(strings.LastIndexByte(path, '.'), 0)] {
		if seen[path] {
			continue
		}
		around := f
		if path != f.Name {
			around = x.Config.Mapping.Field(path)
		}
		if around == f || around != nil && around.IsObject() {
			seen[path] = true
			all.add(x.Name, around)
		}
	}
}

func (all *Capabilities) capability(field, typ string, metadata bool) *Capability {
	c := all.byName[fieldType{field, typ}]
	if c == nil {
		c = &Capability{field: field, Type: typ, Metadata: metadata}
		all.byName[fieldType{field, typ}], all.list = c, append(all.list, c)
	}
	return c
}

func (c *Capability) addMeta(key string, values ...string) {
	if c.Meta == nil {
		c.Meta = map[string][]string{}
	}
	c.Meta[key] = append(c.Meta[key], values...)
}

func (all *Capabilities) add(index string, f *mapping.Field) {
	c := all.capability(f.Name, f.Type, f.Metadata)
	if c.Indices = append(c.Indices, index); !f.Indexed {
		c.NonSearchable = append(c.NonSearchable, index)
	}
	if aggregatable := f.DocValues && f.Type != "binary" || f.Path == "_index"; !aggregatable {
		c.NonAggregatable = append(c.NonAggregatable, index)
	}
	for key, value := range f.Meta() {
		c.addMeta(key, value)
	}
}

const unmappedType = "unmapped"

func (all *Capabilities) addUnmapped(types []*Capability) {
	lacking := slices.Clone(all.Indices)
	for _, c := range types {
		lacking = slices.DeleteFunc(lacking, func(index string) bool {
			_, has := slices.BinarySearch(c.Indices, index)
			return has
		})
	}
	if len(lacking) > 0 {
		c := all.capability(types[0].field, unmappedType, false)
		c.Indices, c.NonSearchable, c.NonAggregatable = lacking, lacking, lacking
	}
}

// settle drops the lists that tell nothing.
func (c *Capability) settle(typesDiffer bool) {
	c.Searchable, c.Aggregatable = c.NonSearchable == nil, c.NonAggregatable == nil
	if len(c.NonSearchable) == len(c.Indices) {
		c.NonSearchable = nil
	}
	if len(c.NonAggregatable) == len(c.Indices) {
		c.NonAggregatable = nil
	}
	if !typesDiffer {
		c.Indices = nil
	}
}

// matching returns the indices in which a filter finds a document. A filter that takes everything keeps empty ones too.
func matching(ctx context.Context, n *node.Node, indices []*meta.Index, filter searching.Portable) (found []*meta.Index, err error) {
	if filter.Query == nil || filter.Query == query.Query(query.MatchAll{}) {
		return indices, nil
	}
	filter.Size, filter.TerminateAfter, filter.Now = new(0), 1, time.Now()
	for _, x := range indices {
		where := searching.Where{Indices: []string{x.Name}, Selection: searching.Defaults}
		result, err := searching.Once(ctx, n, &searching.Request{Portable: filter, Where: where, AllowPartial: new(false)})
		if err != nil {
			return nil, cmp.Or(failure.Of(err).Root, failure.Of(err))
		}
		if result.Hits.Total.Value > 0 {
			found = append(found, x)
		}
	}
	return found, nil
}
