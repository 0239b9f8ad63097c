package plan

import (
	"cmp"
	"slices"
)

// Leg is an occurrence of a path, at the positions from Start up to End.
type Leg struct {
	Start, End int
	// FirstWord numbers the path's first word among those of all paths, and Words counts them.
	FirstWord, Words int
}

// GraphWalk finds the occurrences of a [GraphPhrase] in one text at a time. It only holds memory.
type GraphWalk struct {
	legs  []Leg   // of all steps
	ends  []int   // where each step's end among those
	ahead [][]Leg // each step's that are yet to be tried
	route []Leg
}

// Each calls found with the legs of each occurrence. positions gives those of a word, in ascending order.
//
// As on the server, each step but the first tries only its shortest leg at a position, and never turns back.
func (g *GraphWalk) Each(steps [][]Path, positions func(word int) []uint32, found func(route []Leg)) {
	g.legs, g.ends, g.ahead = g.legs[:0], g.ends[:0], g.ahead[:0]
	word := 0
	for _, step := range steps {
		first := len(g.legs)
		for _, path := range step {
			g.addLegs(path, word, positions)
			word += len(path)
		}
		if len(g.legs) == first {
			return
		}
		slices.SortStableFunc(g.legs[first:], func(a, b Leg) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
		g.ends = append(g.ends, len(g.legs))
	}
	for i, end := range g.ends[1:] {
		g.ahead = append(g.ahead, g.legs[g.ends[i]:end])
	}
	for _, leg := range g.legs[:g.ends[0]] {
		g.route = append(g.route[:0], leg)
		joined := true
		for i, rest := range g.ahead {
			for len(rest) > 0 && rest[0].Start < leg.End {
				rest = rest[1:]
			}
			if len(rest) == 0 {
				return
			}
			joined = joined && rest[0].Start == leg.End
			leg, g.ahead[i], g.route = rest[0], rest, append(g.route, rest[0])
		}
		if joined {
			found(g.route)
		}
	}
}

func (g *GraphWalk) addLegs(path Path, firstWord int, positions func(word int) []uint32) {
	leads := positions(firstWord)
starts:
	for i, lead := range leads {
		start := int(lead) - path[0].Position
		if start < 0 || path[0].Position > 0 && i > 0 && lead == leads[i-1] {
			continue
		}
		for j := 1; j < len(path); j++ {
			if _, there := slices.BinarySearch(positions(firstWord+j), uint32(start+path[j].Position)); !there {
				continue starts
			}
		}
		g.legs = append(g.legs, Leg{start, start + path.length(), firstWord, len(path)})
	}
}
