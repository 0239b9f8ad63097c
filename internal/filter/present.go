package filter

import (
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Present matches the documents that have a value in a field's column, or else a norm.
type Present struct{ Field string }

// FieldName returns the field that is searched.
func (p *Present) FieldName() string { return p.Field }

func (p *Present) String() string { return "FieldExistsQuery [field=" + p.Field + "]" }

// Weigh implements [plan.Node].
func (p *Present) Weigh(shard *plan.Shard, boost float32, _ bool) plan.Weight {
	return shard.ConstantWeight(p, boost, func(seg *plan.Segment) plan.Matcher {
		switch field := seg.Field(p.Field); {
		case field == nil:
			return nil
		case field.Values().Len() > 0 && field.Values().Dense():
			return plan.Everything(seg)
		default:
			return &presence{field, seg}
		}
	})
}

type presence struct {
	field *native.Field
	seg   *plan.Segment
}

func (p *presence) Cost() int {
	return min(max(p.field.Values().Len(), p.field.Stats.Docs), p.seg.Docs())
}

func (p *presence) Next(w int) int { return w }

func (p *presence) Match(in window.Set) window.Set { return p.field.Present(in, p.seg.Scratch()) }
