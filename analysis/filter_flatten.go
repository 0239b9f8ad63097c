package analysis

import (
	"math"
	"slices"
)

func init() { builtin.Filters["flatten_graph"] = func(*Params) Filter { return flattenFilter{} } }

// flattenFilter lays the paths of a graph over each other, so that an index can hold them.
// Each node goes to a level, which is the length of the longest path to it, and the levels become the positions.
type flattenFilter struct{}

func (flattenFilter) traits() traits { return traits{readsAhead: true} }

type flatNode struct {
	level             int // -1 until a token starts or ends at it
	first, end        int // the tokens that start at it
	nearest, farthest int // of the nodes at which those end
}

type flatLevel struct {
	nodes []int
	// The latest start and the earliest end among the offsets of the tokens that leave it and reach it, or -1.
	start, end int
	resumed    bool // a path has gone on here after a gap
}

type flattener struct {
	nodes  []flatNode
	levels []flatLevel

	in        []Token
	out       stepper
	next      int // the first level that has not been emitted
	lastStart int
}

func (flattenFilter) Filter(t *Tokens) {
	if len(t.Positions) == 0 && len(t.Lengths) == 0 && !t.WantOffsets {
		return
	}
	f := workspace[flattener](t)
	*f = flattener{nodes: f.nodes[:0], levels: f.levels[:0]}
	f.in, f.out = t.rewriteBySteps()
	f.place(0, 0)
	f.levels[0].start, f.levels[0].resumed = 0, true
	for i := 0; i < len(f.in) && t.err == nil; i++ {
		f.add(i)
		// A level takes its offsets as they are once its tokens' ends are settled, although later tokens may change them.
		if stepTo(f.in, i) > 0 {
			f.emitUpTo(int(f.in[i].Position))
		}
	}
	f.emitUpTo(math.MaxInt)
	f.out.finish()
}

func (f *flattener) node(n int) *flatNode {
	f.nodes = filled(f.nodes, n+1, flatNode{level: -1, nearest: math.MaxInt, farthest: -1})
	return &f.nodes[n]
}

// place moves a node to a level.
func (f *flattener) place(n, level int) {
	for len(f.levels) <= level {
		f.levels = slices.Grow(f.levels, 1)[:len(f.levels)+1]
		last := &f.levels[len(f.levels)-1]
		*last = flatLevel{nodes: last.nodes[:0], start: -1, end: -1}
	}
	if old := f.node(n).level; old >= 0 {
		f.out.spend(len(f.levels[old].nodes))
		f.levels[old].nodes = slices.DeleteFunc(f.levels[old].nodes, func(other int) bool { return other == n })
	}
	f.nodes[n].level, f.levels[level].nodes = level, append(f.levels[level].nodes, n)
}

func (f *flattener) add(i int) {
	token, step := &f.in[i], stepTo(f.in, i)
	from, to, start := int(token.Position), int(token.Position+token.Length), int(token.Offsets.Start)
	f.node(to)
	source, before := &f.nodes[from], from-step
	switch {
	case source.level < 0:
		f.resume(from, before, start)
	case step > 1 && before >= 0 && source.level-f.nodes[before].level <= 1 && f.nodes[before].nearest != from:
		// The path before it has lost its last token, which still takes a level.
		end := f.levels[source.level].end
		f.resume(from, before, start)
		f.levels[source.level].end = end
	}
	f.levels[source.level].start = max(f.levels[source.level].start, start)
	if source.end == 0 {
		source.first = i
	}
	source.end, source.nearest, source.farthest = i+1, min(source.nearest, to), max(source.farthest, to)

	if f.nodes[to].level <= source.level {
		f.place(to, source.level+1)
	}
	if target := &f.levels[f.nodes[to].level]; target.end < 0 || int(token.Offsets.End) < target.end {
		target.end = int(token.Offsets.End)
	}
}

// resume finds the level of a node that follows removed tokens. The last token started at the node before.
func (f *flattener) resume(n, before, start int) {
	level := len(f.levels)
	if before >= 0 {
		if level--; f.nodes[before].nearest < n {
			level = f.nodes[f.nodes[before].nearest].level + 1
		}
	}
	f.place(n, level)
	if l := &f.levels[level]; !l.resumed {
		l.start, l.resumed = start, true
	}
}

// emitUpTo emits levels for as long as none of their tokens ends beyond a node.
func (f *flattener) emitUpTo(settled int) {
	for ; f.next < len(f.levels)-1; f.next++ {
		level := &f.levels[f.next]
		if !f.out.spend(len(level.nodes)) || slices.ContainsFunc(level.nodes, func(n int) bool { return f.nodes[n].farthest > settled }) {
			return
		}
		for _, n := range level.nodes {
			for _, token := range f.in[f.nodes[n].first:f.nodes[n].end] {
				target := f.nodes[token.Position+token.Length].level
				f.lastStart = max(f.lastStart, level.start)
				token.Length, token.Offsets = uint32(max(target-f.next, 1)), Span{uint32(f.lastStart), uint32(max(f.lastStart, f.levels[target].end))}
				f.out.emit(token, f.next-f.out.position)
			}
		}
	}
}
