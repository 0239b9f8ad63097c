package plan

import "github.com/shardsmith/shardsmith/internal/window"

// Filtered returns the weight of those matches of a weight that also match a filter. Their scores stay.
func Filtered(shard *Shard, weight Weight, scored bool, filter Node) Weight {
	return (&Bool{Must: []Node{weighed{weight}}, Filter: []Node{filter}}).Weigh(shard, 1, scored)
}

// Restrict is like [Filtered] for a test that may pass any document. open returns nil if none of a segment does.
func Restrict(shard *Shard, weight Weight, scored bool, open func(*Segment) func(window.Set) window.Set) Weight {
	test := shard.ConstantWeight(All{}, 0, func(seg *Segment) Matcher {
		if match := open(seg); match != nil {
			return tested{everything{seg}, match}
		}
		return nil
	})
	return Filtered(shard, weight, scored, weighed{test})
}

// weighed is a node that has its weight already.
type weighed struct{ weight Weight }

func (w weighed) Weigh(*Shard, float32, bool) Weight { return w.weight }
func (weighed) String() string                       { return "(weighed)" }

type tested struct {
	everything
	match func(window.Set) window.Set
}

func (t tested) Match(in window.Set) window.Set { return t.match(in) }
