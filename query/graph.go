package query

import (
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment"
)

// A text is a graph if one of its tokens spans several positions, as a synonym of several words does.
// Its nodes lie between the positions, and each token is an arc.

// arc is a token in a graph. A removed token leaves no node, so the arc after it starts that much earlier.
type arc struct {
	term     []byte
	from, to int
	gap      int // how many positions before it have no token
}

// section is the arcs between two successive nodes through which all paths lead, by ascending start.
type section []arc

func isGraph(tokens []token) bool {
	return len(tokens) > 1 && slices.ContainsFunc(tokens, func(t token) bool { return t.extra > 0 })
}

// sectionsOf cuts a graph into sections, without the arcs that are on no path from its first node to its last.
func sectionsOf(tokens []token) (sections []section) {
	arcs, from, last := make([]arc, 0, len(tokens)), 0, 0
	reached := map[int]bool{0: true}
	for len(tokens) > 0 {
		var place []token
		place, tokens = cutPlace(tokens)
		for _, t := range place {
			a := arc{t.term, from, t.position + 1 + t.extra, t.position - from}
			if last = max(last, a.to); reached[from] {
				arcs, reached[a.to] = append(arcs, a), true
			}
		}
		from = place[0].position + 1
	}
	leadsOn := map[int]bool{last: true}
	for _, a := range slices.Backward(arcs) {
		leadsOn[a.from] = leadsOn[a.from] || leadsOn[a.to]
	}
	arcs = slices.DeleteFunc(arcs, func(a arc) bool { return !leadsOn[a.to] })

	first, reach := 0, 0
	for i, a := range arcs {
		if reach = max(reach, a.to); i+1 == len(arcs) || arcs[i+1].from >= reach {
			sections, first = append(sections, arcs[first:i+1]), i+1
		}
	}
	return sections
}

// branches reports whether the section is more than a choice of single terms.
func (s section) branches() bool { return s[len(s)-1].from != s[0].from }

// terms returns the tokens of a section that does not branch.
func (s section) terms() []token {
	tokens := make([]token, len(s))
	for i, a := range s {
		tokens[i].term = a.term
	}
	return tokens
}

// paths returns the tokens of each way through the section. There may be no more than a bool has clauses.
func (s section) paths(e *Env) (paths [][]token) {
	var follow func(path []token, node, position int)
	follow = func(path []token, node, position int) {
		i, leaves := slices.BinarySearchFunc(s, node, func(a arc, node int) int { return a.from - node })
		if !leaves {
			e.CheckContext()
			e.spend(len(path))
			paths = append(paths, slices.Clone(path))
			plan.CheckClauses(len(paths))
		}
		for ; i < len(s) && s[i].from == node; i++ {
			follow(append(path, token{term: s[i].term, position: position + s[i].gap}), s[i].to, position+s[i].gap+1)
		}
	}
	follow(nil, s[0].from, 0)
	return paths
}

// inGraph searches for tokens that are a graph.
func (s *textSearch) inGraph(e *Env, f *mapping.Field, tokens []token) plan.Node {
	sections := sectionsOf(tokens)
	switch {
	case len(sections) == 0:
		return plan.None{}
	case s.shape < asPhrase:
		return requireShoulds(s.graphWords(e, f, sections), s.minimumShould)
	case s.slop <= 0 && f.Type != "match_only_text":
		return s.graphPhrase(e, f, sections)
	}
	b := new(plan.Bool)
	for _, path := range slices.Concat(sections...).paths(e) {
		b.Should = append(b.Should, s.inPath(e, f, path))
	}
	return requireShoulds(b, s.minimumShould)
}

// inPath searches for one path of a graph, in the search's shape.
func (s *textSearch) inPath(e *Env, f *mapping.Field, path []token) plan.Node {
	switch {
	case len(path) == 1 && s.shape != asPhrasePrefix:
		return s.place(e, f, path, false)
	case s.shape == asWords:
		return s.words(e, f, path, false)
	case len(s.blend) == 0:
		return s.phraseOfText(e, f, "", path)
	}
	nodes := make([]plan.Node, len(s.blend))
	for i, f := range s.blend {
		strict := *s
		strict.lenient = false // as on the server
		nodes[i] = plan.Boosted(strict.phrase(s.shingled(f.Field, "", path)), f.boost)
	}
	return bestOf(nodes, s.tieBreaker)
}

// graphWords joins the sections with the operator. A document needs all the words of one of a section's paths.
func (s *textSearch) graphWords(e *Env, f *mapping.Field, sections []section) plan.Node {
	plan.CheckClauses(len(sections))
	each := *s
	each.shape, each.operator, each.slop, each.maxExpansions = asWords, And, 0, s.fuzzy.MaxExpansions
	if !s.noSynonymPhrases && hasPositions(f) {
		each.shape = asPhrase
	}
	clauses := make([]plan.Node, len(sections))
	for i, section := range sections {
		open := s.shape == asWordsAndPrefix && i == len(sections)-1
		if !section.branches() {
			clauses[i] = s.place(e, f, section.terms(), open)
			continue
		}
		if open && each.shape == asPhrase {
			each.shape = asPhrasePrefix
		}
		b := new(plan.Bool)
		for _, path := range section.paths(e) {
			b.Should = append(b.Should, each.inPath(e, f, path))
		}
		clauses[i] = b
	}
	if s.operator == And {
		return &plan.Bool{Must: clauses}
	}
	return &plan.Bool{Should: clauses}
}

func hasPositions(f *mapping.Field) bool {
	return f.SearchAnalyzer != nil && f.Segment != nil && f.Segment.Postings >= segment.Positions
}

// graphPhrase searches for a path through all the sections, without slop.
func (s *textSearch) graphPhrase(e *Env, f *mapping.Field, sections []section) plan.Node {
	if s.slop < 0 || !hasPositions(f) {
		return s.excuse(func() plan.Node { return s.refusePhrase(f) })
	}
	plan.CheckClauses(len(sections))
	g := &plan.GraphPhrase{Field: f.Path, Open: s.shape == asPhrasePrefix, MaxExpansions: s.expansions()}
	if p := f.Prefixes; p != nil && p.Segment.Postings >= segment.Positions {
		g.PrefixField, g.Shortest, g.Longest = p.Path, p.Shortest, p.Longest
	}
	for _, section := range sections {
		var step []plan.Path
		for _, tokens := range section.paths(e) {
			// The server leaves no room for a removed token unless the section branches, and then one word too early.
			path := make(plan.Path, len(tokens))
			for i, t := range tokens {
				if path[i].Terms = [][]byte{t.term}; section.branches() {
					next := min(i+1, len(tokens)-1)
					path[i].Position = tokens[next].position - (next - i)
				}
			}
			step = append(step, path)
		}
		g.Steps = append(g.Steps, step)
	}
	return g
}
