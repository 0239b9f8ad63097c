package searching

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// maxLookupDepth is how deeply lookups may lead to others, which through an alias's filter they could for ever.
const maxLookupDepth = 4

// lookup tells terms lookups apart, and found has the values of some as JSON arrays. Both are plain data.
type (
	lookup struct{ Index, Path, ID, Routing, Query string }
	found  map[lookup][]byte
)

func (h *host) Lookup(ctx context.Context, q *query.TermsLookup) (values []any, err error) {
	h.consulted.Store(true)
	h.mu.Lock()
	defer h.mu.Unlock()
	defer fault.Catch(&err)
	key := lookup{q.Index, q.Path, q.ID, q.Routing, q.QueryJSON}
	if h.found[key] == nil {
		list := h.lookUp(ctx, q)
		if h.found == nil {
			h.found = found{}
		}
		h.found[key] = list
	}
	return dsl.List(dsl.Root(h.found[key]), dsl.Value.Scalar), nil
}

// lookAhead makes a request's lookups, so that other nodes can be told their values. It leaves errors to the search.
func (h *host) lookAhead(ctx context.Context, r *Portable, parts []part) found {
	for _, p := range parts {
		if !mayLookUp(r.body) && !slices.ContainsFunc(p.Filters, func(filter json.RawMessage) bool { return mayLookUp(filter) }) {
			continue
		}
		if ix, err := withoutShards(ctx, p.Target); err == nil {
			ix.Shards = [][]search.View{nil}
			_, _ = ix.Search(ctx, &r.Request)
		}
	}
	return maps.Clone(h.found)
}

func mayLookUp(json []byte) bool {
	return bytes.Contains(json, []byte(`"path"`)) && bytes.Contains(json, []byte(`"index"`))
}

// lookUp returns a lookup's values as a JSON array.
func (h *host) lookUp(ctx context.Context, q *query.TermsLookup) []byte {
	values := []byte{'['}
	take := func(source []byte) {
		if source != nil {
			values = appendValues(values, dsl.Root(source), q.Path)
		}
	}
	if q.Query == nil {
		take(h.source(ctx, q))
	} else {
		h.eachSource(ctx, q, take)
	}
	return append(bytes.TrimSuffix(values, []byte{','}), ']')
}

// source returns that of the document which a lookup names, or nil.
func (h *host) source(ctx context.Context, q *query.TermsLookup) []byte {
	x, shard, err := h.node.Meta.State().Locate(q.Index, q.ID, q.Routing)
	fault.Check(err)
	var doc index.Document
	reach := NewReach(h.node, Preference{})
	fault.Check(reach.OnCopy(ctx, x, shard, true, func(node string) (err error) {
		if doc, err = h.node.GetOn(ctx, node, shards.ID{Index: x.UUID, Shard: shard}, q.ID, true); errors.Is(err, index.ErrNotFound) {
			return nil
		}
		return err
	}))
	fault.Check(h.Hold(len(doc.Source)))
	return doc.Source
}

// eachSource visits the sources of the documents that a lookup's query matches.
func (h *host) eachSource(ctx context.Context, q *query.TermsLookup, visit func([]byte)) {
	if h.depth == maxLookupDepth {
		fault.Raise(failure.Invalid("terms lookups lead to others more than %d deep", maxLookupDepth))
	}
	where := Where{Indices: []string{q.Index}, Selection: Defaults}
	if q.Routing != "" {
		where.Routing = []string{q.Routing}
	}
	views, err := Open(ctx, h.node, where)
	fault.Check(err)
	defer views.Close()
	inner, r := &host{node: h.node, state: h.state, meter: node.Unmetered{}, depth: h.depth + 1}, new(Portable)
	r.Query, r.body = q.Query, []byte(`{"query":`+q.QueryJSON+"}")
	r.Sort, r.Source = []hits.Sort{{Field: hits.ByDoc}}, &hits.SourceFilter{Includes: []string{q.Path}}
	spread, err := views.spread(ctx, r, narrowing{}, inner)
	fault.Check(err)
	for scan := spread.Scan(); ; {
		page, err := scan.Some(ctx)
		if fault.Check(views.failed(err)); len(page) == 0 {
			return
		}
		fault.Check(h.Hold(int(inner.held.Swap(0))))
		for _, hit := range page {
			visit(hit.Source)
		}
	}
}

// appendValues appends the single values at a dotted path, each with a comma.
func appendValues(values []byte, v dsl.Value, path string) []byte {
	switch {
	case v.IsArray():
		for element := range v.Elements() {
			values = appendValues(values, element, path)
		}
	case v.IsObject():
		for key, member := range v.Members() {
			if rest, leads := strings.CutPrefix(path, key); leads && path != "" && (rest == "" || rest[0] == '.') {
				values = appendValues(values, member, strings.TrimPrefix(rest, "."))
			}
		}
	case path == "" && !v.IsNull():
		values = append(append(values, v.Raw()...), ',')
	}
	return values
}
