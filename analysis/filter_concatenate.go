package analysis

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

func init() {
	builtin.Filters["concatenate_graph"] = func(p *Params) Filter {
		f := concatenateFilter{oneCharacter(p, "token_separator", " ", true), p.Int("max_graph_expansions", 10_000, 1, math.MaxInt32), p.Bool("preserve_position_increments", false)}
		if f.separator != "" && f.separator[0] >= utf8.RuneSelf {
			p.Refuse("token_separator must be ASCII, since the server would make invalid UTF-8 of it")
		}
		return f
	}
}

// concatenateFilter makes one token of each path through the graph. A removed token counts as an empty one.
type concatenateFilter struct {
	separator string
	most      int
	gaps      bool
}

func (concatenateFilter) traits() traits { return traits{readsAhead: true, last: true} }

type concatenation struct {
	nodes []pathNode
	route []pathChoice
	text  []byte // of the route
	texts []byte
	paths []Span
}

type pathNode struct {
	tokens       []Token // that leave it
	gap, reached bool    // an empty token leaves it for the next, and any token ends at it
}

func (n *pathNode) isDeadEnd() bool {
	return !n.gap && !slices.ContainsFunc(n.tokens, func(token Token) bool { return len(token.Term) > 0 })
}

// pathChoice is a node on a route: which of its ways is next, and how long the text is before it.
type pathChoice struct{ node, way, text int }

func (f concatenateFilter) Filter(t *Tokens) {
	in, out := t.rewriteBySteps()
	c := workspace[concatenation](t)
	c.texts, c.paths, t.End = c.texts[:0], c.paths[:0], 0
	if len(in) == 0 {
		return
	}
	if !f.gaps {
		out.trailing = 0
	}
	f.walk(t, c, f.link(c, in), out.trailing)
	text := func(s Span) []byte { return c.texts[s.Start:s.End] }
	slices.SortFunc(c.paths, func(a, b Span) int { // A text comes after those that start with it.
		n := min(a.End-a.Start, b.End-b.Start)
		if order := bytes.Compare(text(a)[:n], text(b)[:n]); order != 0 {
			return order
		}
		return len(text(b)) - len(text(a))
	})
	for _, path := range slices.CompactFunc(c.paths, func(a, b Span) bool { return bytes.Equal(text(a), text(b)) }) {
		t.Emit(Token{Term: text(path), Offsets: Span{0, t.EndOffset}})
	}
}

// link fills the nodes, and returns the last that a token leaves.
func (f concatenateFilter) link(c *concatenation, in []Token) (position int) {
	c.nodes, position = c.nodes[:0], -1
	for i, token := range in {
		step := stepTo(in, i)
		if !f.gaps {
			step = min(step, 1)
		}
		position += step
		c.nodes = filled(c.nodes, position+int(token.Length)+1, pathNode{})
		for n := position; n > 0 && step > 0 && (n < position || step > 1 || !c.nodes[n].reached); n-- {
			before := &c.nodes[n-1]
			if c.nodes[n].reached && (len(before.tokens) > 0 || before.gap) {
				break
			}
			c.nodes[n].reached, before.gap = true, true
		}
		c.nodes[position].tokens, c.nodes[position+int(token.Length)].reached = in[i-len(c.nodes[position].tokens):i+1], true
	}
	return position
}

// walk collects the text of every path, of which there may be no more than the limit.
func (f concatenateFilter) walk(t *Tokens, c *concatenation, last, trailing int) {
	c.route, c.text = append(c.route[:0], pathChoice{}), c.text[:0]
	work := startReading(t, t.takenBytes) // Dead ends add nothing to the texts, and so escape their limit.
	for ends := 0; len(c.route) > 0 && t.err == nil; work.spend(1) {
		at := &c.route[len(c.route)-1]
		node, next := &c.nodes[at.node], at.node+1
		at.way++
		switch c.text = c.text[:at.text]; {
		case at.way <= len(node.tokens) && len(node.tokens[at.way-1].Term) == 0:
			continue
		case at.way <= len(node.tokens):
			token := &node.tokens[at.way-1]
			c.text, next = f.appendTerm(c.text, token.Term), at.node+int(token.Length)
			work.spend(len(token.Term) - 1)
		case at.way > len(node.tokens)+1 || !node.gap:
			c.route = c.route[:len(c.route)-1]
			continue
		}
		if next <= last {
			c.text = append(c.text, f.separator...)
			c.route = append(c.route, pathChoice{next, 0, len(c.text)})
		} else {
			start := len(c.texts)
			c.texts = append(c.texts, c.text...)
			for range trailing {
				c.texts = append(c.texts, f.separator...)
			}
			c.paths = append(c.paths, Span{uint32(start), uint32(len(c.texts))})
		}
		if next > last || c.nodes[next].isDeadEnd() {
			ends++
		}
		if ends > f.most {
			t.Fail(fmt.Errorf("concatenate_graph: the text has more than %d paths, its max_graph_expansions", f.most))
		} else if len(c.texts) > MaxTermBytes {
			t.Fail(errTooManyTerms)
		}
	}
}

// appendTerm doubles separators. The server takes two control characters for its own marks.
func (f concatenateFilter) appendTerm(text, term []byte) []byte {
	for _, b := range term {
		times := 1
		if f.separator != "" && b == f.separator[0] {
			times = 2
		}
		for ; times > 0 && b != 0x1E; times-- {
			if b == 0x1F {
				text = append(text, f.separator...)
			} else {
				text = append(text, b)
			}
		}
	}
	return text
}
