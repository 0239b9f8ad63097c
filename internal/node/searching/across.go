package searching

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// federation is the [search.Worker] of a search that spans clusters. It gives each the steps that nodes are given within one,
// so their findings are joined just as exactly. Each cluster has an equal share of the ranks of indices.
type federation struct {
	spread   search.Spread
	branches []*branch
	ranks    int // of each
	begun    bool
}

func (s *Service) searchAcross(ctx context.Context, r *Request) (*Result, error) {
	h := newHost(s.node, node.MeterOf(ctx))
	clusters, err := Clusters(h.state, r.Where.Indices)
	if err == nil {
		_, err = ReadPreference(r.Where.Preference, s.node)
	}
	if err = cmp.Or(err, h.count(r.Held), h.lookUpAll(ctx, r.body)); err != nil {
		return nil, err
	}
	r.Host, r.Now = h, time.Now()
	f := &federation{ranks: search.MaxIndices / max(len(clusters), 1)}
	f.spread = search.Spread{Request: &r.Request, Worker: f, Tolerant: r.allowsPartial(h.state), Batch: r.Batch}
	for i, c := range clusters {
		b := &branch{service: s, caller: r.Caller, optional: c.Optional, maxBuckets: h.MaxBuckets(), mission: mission{
			Cluster: c.Name, Indices: c.Indices, Routing: r.Where.Routing, Selection: r.Where.Selection, Preference: r.Where.Preference,
			FirstRank: i * f.ranks, Ranks: f.ranks, Request: r.word(), Found: h.found, AllowPartial: f.spread.Tolerant, SkipAbove: r.SkipAbove,
		}}
		defer b.dismiss(ctx)
		f.branches, f.spread.Origins = append(f.branches, b), append(f.spread.Origins, hits.Origin{IndexRank: uint16(b.FirstRank)})
	}
	result, err := f.search(ctx, r)
	if p, panicked := errors.AsType[*fault.Panic](err); panicked {
		s.node.Log.Error("the findings of several clusters cannot be joined", "error", p, "stack", string(p.Stack))
		return nil, failure.New(http.StatusBadGateway, "illegal_state_exception", "the findings of the clusters do not fit each other or the request")
	} else if e, isShards := errors.AsType[*search.ShardsError](err); isShards {
		return nil, shardsFailed(e, f.describe(e.Failures))
	}
	return result, err
}

func (f *federation) search(ctx context.Context, r *Request) (_ *Result, err error) {
	defer fault.Contain(&err, "the search")
	response, err := f.spread.Search(ctx)
	if err != nil {
		return nil, err
	}
	for _, b := range f.branches {
		response.Shards, response.Skipped = response.Shards+b.skipped, response.Skipped+b.skipped
	}
	response.Failures = writeFailures(f.describe(f.spread.Failures))
	style := r.Style
	style.Nodes = f
	summary, err := json.Marshal(f.summary())
	findings := append(append(response.AppendFindings([]byte(`{"":0`), style, r.Aggs), `,"_clusters":`...), summary...)
	if err == nil && !json.Valid(append(findings, '}')) {
		err = failure.New(http.StatusBadGateway, "illegal_state_exception", "a remote cluster has sent findings that are not JSON")
	}
	return &Result{Response: response, Clusters: summary, findings: findings[len(`{"":0`):]}, err
}

// Do implements [search.Worker]. In the first step, one origin stands for all of a cluster's, which its answer tells.
func (f *federation) Do(ctx context.Context, step *search.Step) (*search.Outcome, error) {
	workers := make([]search.Worker, len(f.branches))
	for i, b := range f.branches {
		workers[i] = b
	}
	out, err := search.Divide(ctx, step, workers, func(origin hits.Origin) int { return int(origin.IndexRank) / f.ranks })
	if err != nil || f.begun {
		return out, err
	}
	var origins []hits.Origin
	for _, b := range f.branches {
		for _, shard := range b.shards {
			origins = append(origins, shard.Origin)
		}
	}
	slices.SortFunc(origins, hits.Origin.Compare)
	f.begun, f.spread.Origins, step.Origins = true, origins, origins
	return out, nil
}

func (f *federation) shard(origin hits.Origin) *placedShard {
	return f.branches[int(origin.IndexRank)/f.ranks].shard(origin)
}

// NodeOf returns the node, in its own cluster, whose copy of a shard has been searched.
func (f *federation) NodeOf(origin hits.Origin) string { return f.shard(origin).Node }

func (f *federation) describe(failures []search.Failure) []shardFailure {
	return describe(failures, func(origin hits.Origin) (index *string, node string) { return &f.shard(origin).Index, f.NodeOf(origin) })
}

// clusterDetails is a member of the "details" of "_clusters".
type clusterDetails struct {
	Status   string         `json:"status"`
	Indices  string         `json:"indices"`
	Took     *int64         `json:"took,omitempty"`
	TimedOut bool           `json:"timed_out"`
	Shards   map[string]int `json:"_shards,omitempty"`
	Failures []shardFailure `json:"failures,omitempty"`
}

// summary returns the "_clusters" of the response.
func (f *federation) summary() any {
	counts, details := map[string]int{}, map[string]clusterDetails{}
	for _, b := range f.branches {
		d := clusterDetails{Status: "successful", Indices: strings.Join(b.Indices, ","), TimedOut: b.timedOut}
		failures := slices.DeleteFunc(slices.Clone(f.spread.Failures), func(one search.Failure) bool { return b.shard(one.Origin) == nil })
		if b.lost != nil {
			d.Status, d.Failures = "skipped", []shardFailure{{Shard: -1, Reason: failure.Of(b.lost)}}
		} else {
			total := len(b.shards) + b.skipped
			d.Took, d.Failures = new(b.took.Milliseconds()), f.describe(failures)
			d.Shards = map[string]int{"total": total, "successful": total - len(failures), "skipped": b.skipped, "failed": len(failures)}
		}
		if b.timedOut || len(failures) > 0 {
			d.Status = "partial"
		}
		counts[d.Status]++
		details[cmp.Or(b.Cluster, "(local)")] = d
	}
	return struct {
		Total      int                       `json:"total"`
		Successful int                       `json:"successful"`
		Skipped    int                       `json:"skipped"`
		Running    int                       `json:"running"`
		Partial    int                       `json:"partial"`
		Failed     int                       `json:"failed"`
		Details    map[string]clusterDetails `json:"details"`
	}{Total: len(f.branches), Successful: counts["successful"], Skipped: counts["skipped"], Partial: counts["partial"], Details: details}
}

// lookUpAll makes the terms lookups of a body that has been read, so that other clusters can be told their values.
func (h *host) lookUpAll(ctx context.Context, body []byte) error {
	var visit func(v dsl.Value)
	visit = func(v dsl.Value) {
		if v.IsArray() {
			for element := range v.Elements() {
				visit(element)
			}
		} else if v.IsObject() {
			for key, member := range v.Members() {
				if key != "terms" {
					visit(member)
				} else if q := query.LookupOf(member); q != nil {
					_, err := h.Lookup(ctx, q)
					fault.Check(err)
				}
			}
		}
	}
	if !mayLookUp(body) {
		return nil
	}
	return fault.Try(func() { visit(dsl.Root(body)) })
}
