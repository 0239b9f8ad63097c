package inspect

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// Question asks what some fields can do.
type Question struct {
	Indices   []string
	Selection meta.Selection
	Patterns  []string
	// Filter has the query of FilterJSON, if there is one.
	Filter     searching.Portable
	FilterJSON json.RawMessage
	// Unmapped lists the indices that lack a field under a type of that name.
	Unmapped bool
}

// ClusterFailure says why a cluster has been left out.
type ClusterFailure struct {
	Indices []string `json:"indices"`
	Failure struct {
		Error *failure.Error `json:"error"`
	} `json:"failure"`
}

// Answer returns the capabilities of fields in the indices of this cluster and of others.
func (q *Question) Answer(ctx context.Context, n *node.Node, others *remotes.Clients) (*Capabilities, error) {
	state, clusters := n.Meta.State(), []searching.Cluster{{Indices: q.Indices}}
	var err error
	if searching.SpansClusters(q.Indices) {
		if clusters, err = searching.Clusters(state, q.Indices); err != nil {
			return nil, err
		}
	}
	all, told, errs := newCapabilities(), make([]toldCapabilities, len(clusters)), make([]error, len(clusters))
	err = parallel.SideBySide(len(clusters), func(i int) error {
		if clusters[i].Name == "" {
			return q.addOwn(ctx, n, clusters[i].Indices, all)
		}
		if errs[i] = others.Call(ctx, clusters[i].Name, q.requestTo(clusters[i]), q.body(), &told[i]); clusters[i].Optional {
			return context.Cause(ctx)
		}
		return errs[i]
	})
	if err != nil {
		return nil, err
	}
	for i, c := range clusters {
		if errs[i] != nil {
			f := ClusterFailure{Indices: prefixed(c.Name, c.Indices)}
			f.Failure.Error = failure.Of(errs[i])
			all.Failures, all.FailedIndices = append(all.Failures, f), all.FailedIndices+len(c.Indices)
		} else if c.Name != "" {
			all.addTold(c.Name, &told[i])
		}
	}
	all.settle(q.Unmapped)
	return all, nil
}

func (q *Question) addOwn(ctx context.Context, n *node.Node, expressions []string, all *Capabilities) error {
	indices, err := n.Meta.State().ResolveFor(meta.Read, expressions, q.Selection)
	if err == nil {
		indices, err = matching(ctx, n, indices, q.Filter)
	}
	if err != nil {
		return err
	}
	return all.addIndices(ctx, indices, q.Patterns)
}

func (q *Question) requestTo(c searching.Cluster) remotes.Request {
	expand := []string{"none"}
	for state, wanted := range map[string]bool{"open": q.Selection.Open, "closed": q.Selection.Closed, "hidden": q.Selection.Hidden} {
		if wanted {
			expand = append(expand, state)
		}
	}
	params := url.Values{
		"include_unmapped": {"true"}, "expand_wildcards": {strings.Join(expand, ",")},
		"ignore_unavailable": {strconv.FormatBool(q.Selection.IgnoreUnavailable)}, "allow_no_indices": {strconv.FormatBool(q.Selection.AllowNoIndices)},
	}
	return remotes.Request{Method: http.MethodPost, Path: "/" + url.PathEscape(strings.Join(c.Indices, ",")) + "/_field_caps?" + params.Encode()}
}

func (q *Question) body() any {
	return struct {
		Fields []string        `json:"fields"`
		Filter json.RawMessage `json:"index_filter,omitempty"`
	}{q.Patterns, q.FilterJSON}
}

func prefixed(cluster string, indices []string) []string {
	all := make([]string, len(indices))
	for i, index := range indices {
		all[i] = cluster + ":" + index
	}
	return all
}

// addTold takes the answer of a cluster that has listed its unmapped fields, and so leaves out only the lists that have all its indices.
func (all *Capabilities) addTold(cluster string, told *toldCapabilities) {
	everywhere := prefixed(cluster, told.Indices)
	all.Indices = append(all.Indices, everywhere...)
	for name, types := range told.Fields {
		for _, typ := range slices.Sorted(maps.Keys(types)) {
			theirs := types[typ]
			if theirs == nil || typ == unmappedType {
				continue
			}
			indices := everywhere
			if theirs.Indices != nil {
				indices = prefixed(cluster, theirs.Indices)
			}
			unable := func(able bool, listed []string) []string {
				if !able && listed == nil {
					return indices
				}
				return prefixed(cluster, listed)
			}
			c := all.capability(name, typ, theirs.Metadata)
			c.Indices = append(c.Indices, indices...)
			c.NonSearchable = append(c.NonSearchable, unable(theirs.Searchable, theirs.NonSearchable)...)
			c.NonAggregatable = append(c.NonAggregatable, unable(theirs.Aggregatable, theirs.NonAggregatable)...)
			for key, values := range theirs.Meta {
				c.addMeta(key, values...)
			}
		}
	}
}
