package hits

import (
	"strconv"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/query/highlight"
)

// MarshalJSON returns the page as the server writes it.
func (p *Page) MarshalJSON() ([]byte, error) { return p.AppendJSON(nil), nil }

// AppendJSON appends the page as the server writes it.
func (p *Page) AppendJSON(dst []byte) []byte { return p.AppendStyled(dst, Style{}) }

// AppendStyled is [Page.AppendJSON] in another style.
func (p *Page) AppendStyled(dst []byte, style Style) []byte {
	switch dst = append(dst, '{'); {
	case style.PlainTotal && p.Total.Relation == Untracked:
		dst = append(dst, `"total":-1,`...)
	case style.PlainTotal:
		dst = append(appendInt(dst, `"total":`, int64(p.Total.Value)), ',')
	case p.Total.Relation != Untracked:
		dst = appendInt(dst, `"total":{"value":`, int64(p.Total.Value))
		dst = append(dst, [...]string{Exact: `,"relation":"eq"},`, AtLeast: `,"relation":"gte"},`}[p.Total.Relation]...)
	}
	dst = appendScore(append(dst, `"max_score":`...), p.MaxScore)
	dst = appendList(append(dst, `,"hits":[`...), p.Hits, style.appendHit)
	return append(dst, "]}"...)
}

func (s Style) appendHit(dst []byte, hit Hit) []byte {
	c := hit.Content
	if c == nil {
		c = new(Content)
	}
	if dst = append(dst, '{'); c.Explanation != nil {
		dst = append(appendText(dst, `"_shard":`, "["+c.Index+"]["+strconv.Itoa(int(hit.Shard))+"]"), ',')
		if s.Nodes != nil {
			dst = append(appendText(dst, `"_node":`, s.Nodes.NodeOf(hit.Origin)), ',')
		}
	}
	dst = appendText(dst, `"_index":`, c.Index)
	if c.ID != "" {
		dst = appendText(dst, `,"_id":`, c.ID)
	}
	dst = appendSteps(dst, c.Nested)
	if c.HasVersion {
		dst = appendInt(dst, `,"_version":`, c.Version)
	}
	if c.PrimaryTerm != 0 {
		dst = appendInt(appendInt(dst, `,"_seq_no":`, c.SeqNo), `,"_primary_term":`, c.PrimaryTerm)
	}
	dst = appendScore(append(dst, `,"_score":`...), hit.Score)
	if c.Routing != "" {
		dst = appendText(dst, `,"_routing":`, c.Routing)
	}
	dst = appendMember(dst, `,"_ignored":[`, c.Ignored, jsonscan.AppendQuoted)
	if c.Source != nil {
		dst = append(append(dst, `,"_source":`...), c.Source...)
	}
	dst = appendMember(dst, `,"fields":{`, c.Fields, func(dst []byte, f FieldValues) []byte {
		return append(appendKey(dst, f.Name), f.Values...)
	})
	dst = appendMember(dst, `,"highlight":{`, c.Highlight, appendHighlight)
	dst = appendMember(dst, `,"sort":[`, c.Sort, func(dst []byte, v Value) []byte { return v.appendJSON(dst) })
	dst = appendMatchedQueries(dst, c.MatchedQueries)
	if c.Explanation != nil {
		dst = appendExplanation(append(dst, `,"_explanation":`...), c.Explanation)
	}
	dst = appendMember(dst, `,"inner_hits":{`, c.InnerHits, func(dst []byte, inner InnerPage) []byte {
		return append(inner.Page.AppendStyled(append(appendKey(dst, inner.Name), `{"hits":`...), s), '}')
	})
	return append(dst, '}')
}

func appendSteps(dst []byte, steps []Step) []byte {
	if len(steps) == 0 {
		return dst
	}
	dst = appendInt(appendText(dst, `,"_nested":{"field":`, steps[0].Field), `,"offset":`, int64(steps[0].Offset))
	return append(appendSteps(dst, steps[1:]), '}')
}

func appendHighlight(dst []byte, r highlight.Result) []byte {
	dst = appendList(append(appendKey(dst, r.Field), '['), r.Fragments, func(dst []byte, f highlight.Fragment) []byte {
		return jsonscan.AppendQuoted(dst, f.Marked)
	})
	return append(dst, ']')
}

func appendMatchedQueries(dst []byte, matched []MatchedQuery) []byte {
	if len(matched) > 0 && matched[0].Score != NoScore {
		return appendMember(dst, `,"matched_queries":{`, matched, func(dst []byte, q MatchedQuery) []byte {
			return appendScore(appendKey(dst, q.Name), q.Score)
		})
	}
	return appendMember(dst, `,"matched_queries":[`, matched, func(dst []byte, q MatchedQuery) []byte {
		return jsonscan.AppendQuoted(dst, q.Name)
	})
}

func appendExplanation(dst []byte, e *Explanation) []byte {
	dst = appendText(appendScore(append(dst, `{"value":`...), e.Value), `,"description":`, e.Description)
	return append(appendList(append(dst, `,"details":[`...), e.Details, appendExplanation), "]}"...)
}

// appendMember appends an array or an object, unless it is empty. head ends with its opening bracket.
func appendMember[T any](dst []byte, head string, parts []T, appendPart func([]byte, T) []byte) []byte {
	if len(parts) == 0 {
		return dst
	}
	const toCloser = ']' - '[' // as from { to }
	return append(appendList(append(dst, head...), parts, appendPart), head[len(head)-1]+toCloser)
}

func appendList[T any](dst []byte, parts []T, appendPart func([]byte, T) []byte) []byte {
	for i, part := range parts {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendPart(dst, part)
	}
	return dst
}

func appendKey(dst []byte, key string) []byte { return append(jsonscan.AppendQuoted(dst, key), ':') }

func appendText(dst []byte, head, text string) []byte {
	return jsonscan.AppendQuoted(append(dst, head...), text)
}

func appendInt(dst []byte, head string, n int64) []byte {
	return strconv.AppendInt(append(dst, head...), n, 10)
}

func appendScore(dst []byte, score float32) []byte {
	if score == NoScore {
		return append(dst, "null"...)
	}
	return java.AppendJSON(dst, float64(score), 32)
}
