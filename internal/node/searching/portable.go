package searching

import (
	"time"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// Portable is a search that other nodes can read too, since it keeps the JSON that it is read from.
// Beyond that JSON, only what a parameter can say may be set: see [wording].
type Portable struct {
	search.Request
	body []byte
	// sorts counts the criteria that the body has.
	sorts int
}

// ReadMember takes a member of a search's body.
func (p *Portable) ReadMember(key string, v dsl.Value) {
	if p.read(key, v); p.body == nil {
		p.body = []byte{'{'}
	} else {
		p.body[len(p.body)-1] = ','
	}
	p.body = append(append(append(jsonscan.AppendQuoted(p.body, key), ':'), v.Raw()...), '}')
}

func (p *Portable) read(key string, v dsl.Value) {
	p.Request.ReadMember(key, v)
	p.sorts = len(p.Sort)
}

// wording is a [Portable] as plain data: its body, and the settings that replace or extend what that says.
type wording struct {
	Body    []byte
	Query   *query.QueryString
	Suggest suggest.Request
	// MoreSorts follow those of the body.
	MoreSorts []plainSort

	From, TerminateAfter          int
	Size, TrackTotalHits          *int
	MinScore                      float32
	Timeout                       time.Duration
	Now                           int64
	TrackScores, SharedStatistics bool

	Source                                          *hits.SourceFilter
	StoredFields                                    []string
	DocValueFields                                  []hits.Field
	Explain, Version, SeqNoPrimaryTerm, NamedScores bool
}

type plainSort struct {
	Field string
	Order hits.Order
}

// word needs a request whose Now is set.
func (p *Portable) word() wording {
	w := wording{
		Body: p.body, Suggest: p.Suggest, From: p.From, TerminateAfter: p.TerminateAfter, Size: p.Size, TrackTotalHits: p.TrackTotalHits,
		MinScore: p.MinScore, Timeout: p.Timeout, Now: p.Now.UnixNano(), TrackScores: p.TrackScores, SharedStatistics: p.SharedStatistics,
		Source: p.Source, StoredFields: p.StoredFields, DocValueFields: p.DocValueFields,
		Explain: p.Explain, Version: p.Version, SeqNoPrimaryTerm: p.SeqNoPrimaryTerm, NamedScores: p.NamedScores,
	}
	if q, isText := p.Query.(query.QueryString); isText {
		w.Query = &q
	}
	for _, s := range p.Sort[p.sorts:] {
		w.MoreSorts = append(w.MoreSorts, plainSort{s.Field, s.Order})
	}
	return w
}

// request raises what is wrong with the body.
func (w *wording) request() *Request {
	r := new(Request)
	if r.ReadBody(w.Body); w.Query != nil {
		r.Query = *w.Query
	}
	for _, s := range w.MoreSorts {
		r.Sort = append(r.Sort, hits.Sort{Field: s.Field, Order: s.Order})
	}
	r.Suggest, r.From, r.TerminateAfter, r.Size, r.TrackTotalHits = w.Suggest, w.From, w.TerminateAfter, w.Size, w.TrackTotalHits
	r.MinScore, r.Timeout, r.Now, r.TrackScores, r.SharedStatistics = w.MinScore, w.Timeout, time.Unix(0, w.Now), w.TrackScores, w.SharedStatistics
	r.Source, r.StoredFields, r.DocValueFields = w.Source, w.StoredFields, w.DocValueFields
	r.Explain, r.Version, r.SeqNoPrimaryTerm, r.NamedScores = w.Explain, w.Version, w.SeqNoPrimaryTerm, w.NamedScores
	return r
}
