package searching

import (
	"context"
	"errors"
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// maxLookupDepth is how deeply lookups may lead to others, which through an alias's filter they could for ever.
const maxLookupDepth = 4

func (h *host) Lookup(ctx context.Context, q *query.TermsLookup) (values []any, err error) {
	h.consulted.Store(true)
	h.mu.Lock()
	defer h.mu.Unlock()
	values, known := h.found[q]
	if known {
		return values, nil
	}
	defer fault.Catch(&err)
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
	if h.found == nil {
		h.found = map[*query.TermsLookup][]any{}
	}
	h.found[q] = values
	return values, nil
}

// source returns that of the document which a lookup names, or nil.
func (h *host) source(ctx context.Context, q *query.TermsLookup) []byte {
	x, shard, err := h.node.Meta.State().Locate(q.Index, q.ID, q.Routing)
	fault.Check(err)
	doc, err := h.node.Shards.Get(ctx, shards.ID{Index: x.UUID, Shard: shard}, q.ID, true)
	if !errors.Is(err, index.ErrNotFound) {
		fault.Check(err)
	}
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

// appendValues appends the single values at a dotted path.
func appendValues(values []any, v dsl.Value, path string) []any {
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
		values = append(values, v.Scalar())
	}
	return values
}
