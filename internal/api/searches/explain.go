package searches

import (
	"net/http"
	"slices"

	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

func (a api) explain(r *rest.Request) (any, error) {
	s := readLoneQuery(r)
	if s.Query == nil {
		return nil, failure.Validation("query is missing")
	}
	s.Source, s.StoredFields = params.Source(r, nil), append([]string{}, r.List("stored_fields")...)
	gets := len(s.StoredFields) > 0 || s.Source != nil && !s.Source.Disabled
	s.SeqNoPrimaryTerm = gets
	e, err := a.searches.Explain(r.Context, &s, r.Text("index"), r.Text("id"), r.Text("routing"), r.Text("preference"))
	if err != nil {
		return nil, err
	}
	body := object{"_index": e.Index, "_id": r.Text("id"), "matched": e.Matches}
	if e.Hit == nil {
		return rest.Reply{Status: http.StatusNotFound, Body: body}, nil
	}
	if body["explanation"] = e.Hit.Explanation; gets {
		body["get"] = got(e.Hit)
	}
	return body, nil
}

// got returns a hit as a get has it.
func got(hit *hits.Hit) object {
	doc, fields := object{"found": true, "_seq_no": hit.SeqNo, "_primary_term": hit.PrimaryTerm}, object{}
	for _, field := range hit.Fields {
		fields[field.Name], doc["fields"] = field.Values, fields
	}
	if hit.Routing != "" {
		doc["_routing"] = hit.Routing
	}
	if hit.Source != nil {
		doc["_source"] = hit.Source
	}
	return doc
}

func (a api) validate(r *rest.Request) (any, error) {
	if r.Bool("rewrite", false) || r.Bool("all_shards", false) {
		refuse("[rewrite] and [all_shards] are not supported: use [explain]")
	}
	explains, s := r.Bool("explain", false), new(search.Request)
	if err := fault.Try(func() { s.Query = readLoneQuery(r).Query }); err != nil {
		body := object{"valid": false}
		if explains {
			body["error"] = err.Error()
		}
		return body, nil
	}
	verdicts, err := a.searches.Validate(r.Context, s, params.Where(r))
	if err != nil {
		return nil, err
	}
	body := object{
		"_shards": object{"total": len(verdicts), "successful": len(verdicts), "failed": 0},
		"valid":   !slices.ContainsFunc(verdicts, func(v searching.Verdict) bool { return !v.Valid }),
	}
	if explains {
		body["explanations"] = verdicts
	}
	return body, nil
}
