package inspect

import (
	"cmp"
	"context"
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
	Indices []string `json:"indices"`
	// Fields has each field's types.
	Fields map[string]map[string]*Capability `json:"fields"`
}

// Capability says what a field can do in all indices in which it has one type.
type Capability struct {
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

// Fields returns the capabilities of the fields that fit patterns, and of the objects around them. The indices
// are in order of name. With unmapped, those that lack a field are listed under a type of that name.
func Fields(ctx context.Context, indices []*meta.Index, patterns []string, unmapped bool) (*Capabilities, error) {
	all := &Capabilities{Indices: []string{}, Fields: map[string]map[string]*Capability{}}
	for _, x := range indices {
		all.Indices = append(all.Indices, x.Name)
		seen := map[string]bool{}
		for _, pattern := range patterns {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			for _, f := range x.Config.Mapping.Fields(pattern) {
				if !f.IsObject() {
					all.addWithObjects(x, f, seen)
				}
			}
		}
	}
	for _, types := range all.Fields {
		if unmapped {
			all.addUnmapped(types)
		}
		for _, c := range types {
			c.settle(len(types) > 1)
		}
	}
	return all, nil
}

func (all *Capabilities) addWithObjects(x *meta.Index, f *mapping.Field, seen map[string]bool) {
	for path := f.Name; path != ""; path = path[:max(strings.LastIndexByte(path, '.'), 0)] {
		if around := x.Config.Mapping.Field(path); !seen[path] && (around == f || around != nil && around.IsObject()) {
			seen[path] = true
			all.add(x.Name, around)
		}
	}
}

func (all *Capabilities) add(index string, f *mapping.Field) {
	if all.Fields[f.Name] == nil {
		all.Fields[f.Name] = map[string]*Capability{}
	}
	c := all.Fields[f.Name][f.Type]
	if c == nil {
		c = &Capability{Type: f.Type, Metadata: f.Metadata, Meta: map[string][]string{}}
		all.Fields[f.Name][f.Type] = c
	}
	if c.Indices = append(c.Indices, index); !f.Indexed {
		c.NonSearchable = append(c.NonSearchable, index)
	}
	if aggregatable := f.DocValues && f.Type != "binary" || f.Path == "_index"; !aggregatable {
		c.NonAggregatable = append(c.NonAggregatable, index)
	}
	for key, value := range f.Meta() {
		if at, known := slices.BinarySearch(c.Meta[key], value); !known {
			c.Meta[key] = slices.Insert(c.Meta[key], at, value)
		}
	}
}

func (all *Capabilities) addUnmapped(types map[string]*Capability) {
	lacking := slices.Clone(all.Indices)
	for _, c := range types {
		lacking = slices.DeleteFunc(lacking, func(index string) bool {
			_, has := slices.BinarySearch(c.Indices, index)
			return has
		})
	}
	if len(lacking) > 0 {
		types["unmapped"] = &Capability{Type: "unmapped", Indices: lacking, NonSearchable: lacking, NonAggregatable: lacking}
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

// Matching returns the indices in which a filter finds a document. A filter that takes everything keeps empty ones too.
func Matching(ctx context.Context, n *node.Node, indices []*meta.Index, filter searching.Portable) (found []*meta.Index, err error) {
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
