// Package getting answers: what does a node return of the document with an id?
package getting

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Request asks for one document.
type Request struct {
	// Name is that of an index, or of an alias with one index.
	Name, ID, Routing string
	// Shards, unless nil, are those that a preference allows.
	Shards []int
	// Realtime also sees the writes since the last refresh, and Refresh refreshes the shard first.
	Realtime, Refresh bool
	// Version, unless nil, is the one that the document must have.
	Version *int64
	// Source, if nil, returns the whole source, unless there are StoredFields without "_source" among them.
	Source       *hits.SourceFilter
	StoredFields []string
}

// Document is the answer to a [Request].
type Document struct {
	// Index is the index's name, or else the name that was asked for.
	Index string
	Found bool
	index.Document
	Fields []hits.FieldValues
}

// Get returns a document. Its index and id are there even after an error.
func Get(ctx context.Context, n *node.Node, r *Request) (doc Document, err error) {
	doc.Index, doc.ID = r.Name, r.ID
	x, number, err := n.Meta.State().Locate(r.Name, r.ID, r.Routing)
	if x == nil {
		return doc, err
	}
	doc.Index = x.Name
	shard := shards.ID{Index: x.UUID, Shard: number}
	if err == nil && r.Shards != nil && !slices.Contains(r.Shards, number) {
		err = failure.Invalid("[preference] leaves out shard [%d] of [%s], where [%s] would be", number, x.Name, r.ID)
	}
	if err == nil && r.Refresh {
		err = n.Shards.Refresh(ctx, shard)
	}
	if err != nil {
		return doc, err
	}
	found, fields, err := read(ctx, n, r, x, shard)
	switch {
	case errors.Is(err, index.ErrNotFound):
		return doc, nil
	case err != nil:
		return doc, err
	case r.Version != nil && *r.Version != found.Version:
		return doc, writing.Describe(failure.New(http.StatusConflict, "version_conflict_engine_exception",
			"[%s]: version conflict, current version [%d] is different than the one provided [%d]", r.ID, found.Version, *r.Version), x, shard.Shard)
	case r.Source != nil:
		found.Source, err = r.Source.Apply(ctx, found.Source)
	case r.StoredFields != nil && !slices.Contains(r.StoredFields, "_source"):
		found.Source = nil
	}
	return Document{x.Name, true, found, fields}, err
}

// read returns a document with its whole source. Only a segment has stored fields, so it refreshes for those of a recent write.
func read(ctx context.Context, n *node.Node, r *Request, x *meta.Index, shard shards.ID) (index.Document, []hits.FieldValues, error) {
	stored, err := storedFields(x, r.StoredFields)
	if err != nil {
		return index.Document{}, nil, err
	}
	latest, err := n.Shards.Get(ctx, shard, r.ID, r.Realtime)
	if err != nil || stored == nil {
		return latest, nil, err
	}
	wanted := &storedRequest{shard, r.ID, stored}
	doc, fields, err := fetch(ctx, n, wanted)
	if r.Realtime && (errors.Is(err, index.ErrNotFound) || err == nil && doc.SeqNo < latest.SeqNo) {
		if err = n.Shards.Refresh(ctx, shard); err == nil {
			return fetch(ctx, n, wanted)
		}
	}
	return doc, fields, err
}

// storedFields returns the fields that are stored, of those that are asked for.
func storedFields(x *meta.Index, patterns []string) (paths []string, err error) {
	for _, pattern := range patterns {
		for _, field := range x.Config.Mapping.Fields(pattern) {
			if field.IsObject() && field.Path == pattern {
				return nil, failure.Invalid("field [%s] isn't a leaf field", pattern)
			}
			if field.Stored && !field.Metadata {
				paths = append(paths, field.Path)
			}
		}
	}
	return paths, nil
}
