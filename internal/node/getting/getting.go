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
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Request asks for one document.
type Request struct {
	// Name is that of an index, or of an alias with one index.
	Name, ID, Routing string
	// Reach has the preference. The gets of one request share it.
	Reach *searching.Reach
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
	if err == nil && r.Reach.Shards != nil && !slices.Contains(r.Reach.Shards, number) {
		err = failure.Invalid("[preference] leaves out shard [%d] of [%s], where [%s] would be", number, x.Name, r.ID)
	}
	if err == nil && r.Refresh {
		err = n.Shards.Refresh(ctx, shard)
	}
	if err != nil {
		return doc, err
	}
	found, err := read(ctx, n, r, x, shard)
	switch {
	case err != nil || !found.Found:
		return doc, err
	case r.Version != nil && *r.Version != found.Version:
		return doc, writing.Describe(failure.New(http.StatusConflict, "version_conflict_engine_exception",
			"[%s]: version conflict, current version [%d] is different than the one provided [%d]", r.ID, found.Version, *r.Version), x, shard.Shard)
	case r.Source != nil:
		found.Source, err = r.Source.Apply(ctx, found.Source)
	case r.StoredFields != nil && !slices.Contains(r.StoredFields, "_source"):
		found.Source = nil
	}
	found.Index = x.Name
	return found, err
}

// getsAtOnce is how many gets of one request a cluster has under way, as each waits for other nodes.
const getsAtOnce = 16

// Each visits in order what [Get] makes of some requests, unless the context ends.
func Each(ctx context.Context, n *node.Node, requests []Request, visit func(*Document, error)) error {
	var docs [getsAtOnce]Document
	var errs [getsAtOnce]error
	atOnce, some := getsAtOnce, requests
	if n.Cluster == nil {
		atOnce = 1
	}
	get := func(i int) error {
		docs[i], errs[i] = Get(ctx, n, &some[i])
		return ctx.Err()
	}
	for some = range slices.Chunk(requests, atOnce) {
		if err := parallel.SideBySide(len(some), get); err != nil {
			return err
		}
		for i := range some {
			visit(&docs[i], errs[i])
		}
	}
	return nil
}

// read returns a document with its whole source.
func read(ctx context.Context, n *node.Node, r *Request, x *meta.Index, shard shards.ID) (doc Document, err error) {
	stored, err := storedFields(x, r.StoredFields)
	if err != nil {
		return doc, err
	}
	err = r.Reach.OnCopy(ctx, x, shard.Shard, r.Realtime, func(node string) (err error) {
		if doc.Document, err = n.GetOn(ctx, node, shard, r.ID, r.Realtime); errors.Is(err, index.ErrNotFound) {
			return nil
		} else if err == nil && stored != nil {
			doc, err = fetch(ctx, n, node, &storedRequest{shard, r.ID, stored, r.Realtime, doc.Revision})
		} else {
			doc.Found = err == nil
		}
		return err
	})
	return doc, err
}

// storedFields returns the fields that are stored, of those that are asked for. As on the server, a get follows no alias.
func storedFields(x *meta.Index, patterns []string) (paths []string, err error) {
	for _, pattern := range patterns {
		for _, field := range x.Config.Mapping.Fields(pattern) {
			if field.IsObject() && field.Path == pattern {
				return nil, failure.Invalid("field [%s] isn't a leaf field", pattern)
			}
			if field.Stored && !field.Metadata && field.Name == field.Path {
				paths = append(paths, field.Path)
			}
		}
	}
	return paths, nil
}
