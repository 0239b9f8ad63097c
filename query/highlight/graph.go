package highlight

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
)

// graphRoom is the memory for finding a phrase over a graph of tokens.
type graphRoom struct {
	walk      plan.GraphWalk
	positions [][]uint32 // of the tokens in each word's slot
}

// setGraph makes the clause a phrase with the words of all paths.
func (c *clause) setGraph(g *plan.GraphPhrase) {
	c.field, c.graph, c.phrase = g.Field, g, true
	for i, step := range g.Steps {
		for _, path := range step {
			c.words, c.openEnds = append(c.words, path...), append(c.openEnds, make([]bool, len(path))...)
			c.openEnds[len(c.words)-1] = g.Open && i == len(g.Steps)-1
		}
	}
}

func (w *workspace) eachRoute(c *clause, found func(route []plan.Leg)) {
	w.shard.CheckContext()
	g := &w.graph
	g.positions = slices.Grow(g.positions[:0], len(c.words))[:len(c.words)]
	for word, tokens := range w.slots[c.slot:][:len(c.words)] {
		g.positions[word] = g.positions[word][:0]
		for _, token := range tokens {
			g.positions[word] = append(g.positions[word], uint32(w.tokens[token].position))
		}
	}
	g.walk.Each(c.graph.Steps, func(word int) []uint32 { return g.positions[word] }, found)
}

// markRoutes marks the tokens of each occurrence of a graph.
func (w *workspace) markRoutes(c *clause) {
	w.eachRoute(c, func(route []plan.Leg) {
		for _, leg := range route {
			for word := leg.FirstWord; word < leg.FirstWord+leg.Words; word++ {
				i, _ := slices.BinarySearch(w.graph.positions[word], uint32(leg.Start+c.words[word].Position))
				w.marked[w.slots[c.slot+word][i]] = true
			}
		}
	})
}

// routePlaces returns the first and last positions of the occurrences of a graph, both of which ascend.
func (w *workspace) routePlaces(c *clause) (places []Span) {
	w.eachRoute(c, func(route []plan.Leg) {
		place := Span{route[0].Start, route[len(route)-1].End - 1}
		if len(places) == 0 || place.End >= places[len(places)-1].End {
			places = append(places, place)
		}
	})
	return places
}
