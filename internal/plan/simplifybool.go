package plan

import "slices"

// Clauses returns the number of clauses of all kinds.
func (b *Bool) Clauses() int { return len(b.Must) + len(b.Filter) + len(b.Should) + len(b.MustNot) }

// ofBool steps a bool's clauses until they are simple, and only then the bool itself.
func (s *simplifier) ofBool(b *Bool) (next Node, changed bool) {
	CheckClauses(b.Clauses())
	if next := b.trivial(); next != nil {
		return next, true
	}
	if b.isDistinctTerms() {
		return b, false
	}
	must, a := s.ofEach(b.Must, true)
	filter, c := s.ofEach(b.Filter, false)
	should, d := s.ofEach(b.Should, true)
	mustNot, e := s.ofEach(b.MustNot, false)
	if slices.ContainsFunc(must, isNone) || slices.ContainsFunc(filter, isNone) {
		return None{}, true
	}
	if a || c || d || e || slices.ContainsFunc(should, isNone) || slices.ContainsFunc(mustNot, isNone) {
		return &Bool{must, filter, without(should, isNone), without(mustNot, isNone), b.MinShould}, true
	}
	for _, rule := range boolRules {
		if next := rule(b); next != nil {
			return next, true
		}
	}
	return b, false
}

// trivial returns what a bool with at most one clause that can match stands for, or nil.
func (b *Bool) trivial() Node {
	switch clauses := b.Clauses(); {
	case clauses == len(b.MustNot):
		return None{}
	case clauses > 1 || b.MinShould > len(b.Should):
		return nil
	case len(b.Should) == 1:
		return b.Should[0]
	case len(b.Must) == 1:
		return b.Must[0]
	}
	return &Boost{&Constant{b.Filter[0]}, 0}
}

// isDistinctTerms recognises, quickly, the commonest bools to which no rule applies.
func (b *Bool) isDistinctTerms() bool {
	var terms [8]*Term
	if b.Clauses() > len(terms) || b.MinShould > 0 && b.MinShould >= len(b.Should) {
		return false
	}
	n := 0
	for _, clauses := range [...][]Node{b.Must, b.Filter, b.Should, b.MustNot} {
		for _, clause := range clauses {
			term, isTerm := clause.(*Term)
			if !isTerm || slices.ContainsFunc(terms[:n], term.equals) {
				return false
			}
			terms[n] = term
			n++
		}
	}
	return true
}

// boolRules are tried in order. Each returns a simpler node, or nil if it does not apply.
var boolRules = [...]func(*Bool) Node{
	(*Bool).contradiction,
	(*Bool).withoutIdleFilters,
	(*Bool).withFilteredShouldsRequired,
	(*Bool).withRepeatsBoosted,
	(*Bool).withFiltersForMatchAll,
	(*Bool).withAlternativesInlined,
	(*Bool).withRequirementsInlined,
	(*Bool).withAllShouldsRequired,
	(*Bool).withOnlyMustInlined,
}

func (b *Bool) contradiction() Node {
	if len(b.MustNot) > 0 {
		excluded := newNodeSet(b.MustNot)
		if excluded.has(All{}) || slices.ContainsFunc(b.Must, excluded.has) || slices.ContainsFunc(b.Filter, excluded.has) {
			return None{}
		}
	}
	return nil
}

// withoutIdleFilters drops the filters and exclusions that other clauses imply.
func (b *Bool) withoutIdleFilters() Node {
	filter, mustNot := distinct(b.Filter), distinct(b.MustNot)
	if len(filter) > 0 && len(filter)+len(b.Must) > 1 {
		required := newNodeSet(b.Must)
		filter = without(filter, func(n Node) bool { return isAll(n) || required.has(n) })
	}
	if len(filter) == len(b.Filter) && len(mustNot) == len(b.MustNot) {
		return nil
	}
	return &Bool{b.Must, filter, b.Should, mustNot, b.MinShould}
}

func (b *Bool) withFilteredShouldsRequired() Node {
	if len(b.Filter) == 0 || len(b.Should) == 0 {
		return nil
	}
	filters := newNodeSet(b.Filter)
	should := without(b.Should, filters.has)
	if len(should) == len(b.Should) {
		return nil
	}
	certain := without(b.Should, func(n Node) bool { return !filters.has(n) })
	return &Bool{
		slices.Concat(b.Must, certain), without(b.Filter, newNodeSet(certain).has), should, b.MustNot,
		max(0, b.MinShould-len(certain)),
	}
}

func (b *Bool) withRepeatsBoosted() Node {
	if b.MinShould <= 1 {
		if should := mergeRepeats(b.Should); len(should) < len(b.Should) {
			return &Bool{b.Must, b.Filter, should, b.MustNot, b.MinShould}
		}
	}
	if must := mergeRepeats(b.Must); len(must) < len(b.Must) {
		return &Bool{must, b.Filter, b.Should, b.MustNot, b.MinShould}
	}
	return nil
}

// mergeRepeats replaces the clauses that differ only in their boosts by one, with the sum of those.
func mergeRepeats(clauses []Node) []Node {
	if len(clauses) < 2 {
		return clauses
	}
	bare, boosts := make([]Node, len(clauses)), make([]float64, len(clauses))
	for i, clause := range clauses {
		node, by := unboost(clause)
		bare[i], boosts[i] = node, float64(by)
	}
	set, repeats := newNodeSet(bare), 0
	for i := 1; i < len(bare); i++ {
		if first := set.indexBelow(bare[i], i); first < i {
			boosts[first] += boosts[i]
			boosts[i] = -1
			repeats++
		}
	}
	if repeats == 0 {
		return clauses
	}
	merged := make([]Node, 0, len(clauses)-repeats)
	for i, node := range bare {
		if boosts[i] >= 0 {
			merged = append(merged, Boosted(node, float32(boosts[i])))
		}
	}
	return merged
}

// Boosted returns a node whose scores are by times those of n.
func Boosted(n Node, by float32) Node {
	if by == 1 || isNone(n) {
		return n
	}
	return &Boost{n, by}
}

// unboost takes a [Boost] apart. It returns any other node with the factor 1.
func unboost(n Node) (inner Node, by float32) {
	if b, isBoost := n.(*Boost); isBoost {
		return b.Node, b.By
	}
	return n, 1
}

// withFiltersForMatchAll lets the filters give the constant score of a lone match_all.
func (b *Bool) withFiltersForMatchAll() Node {
	if len(b.Must) != 1 || len(b.Filter) == 0 {
		return nil
	}
	must, by := unboost(b.Must[0])
	if !isAll(must) {
		return nil
	}
	filters := Boosted(&Constant{&Bool{Filter: b.Filter, MustNot: b.MustNot}}, by)
	return &Bool{Must: []Node{filters}, Should: b.Should, MinShould: b.MinShould}
}

func (b *Bool) withAlternativesInlined() Node {
	isAlternatives := func(n Node) bool {
		inner, isBool := n.(*Bool)
		return isBool && inner.MinShould <= 1 && inner.Clauses() == len(inner.Should)
	}
	if b.MinShould > 1 || !slices.ContainsFunc(b.Should, isAlternatives) {
		return nil
	}
	flat := &Bool{b.Must, b.Filter, nil, b.MustNot, b.MinShould}
	for _, clause := range b.Should {
		if isAlternatives(clause) {
			flat.Should = append(flat.Should, clause.(*Bool).Should...)
		} else {
			flat.Should = append(flat.Should, clause)
		}
	}
	return flat
}

func (b *Bool) withRequirementsInlined() Node {
	isRequirements := func(n Node) bool {
		inner, isBool := n.(*Bool)
		return isBool && inner.MinShould == 0 && len(inner.Should) == 0
	}
	if !slices.ContainsFunc(b.Must, isRequirements) && !slices.ContainsFunc(b.Filter, isRequirements) {
		return nil
	}
	flat := &Bool{Should: b.Should, MustNot: slices.Clone(b.MustNot), MinShould: b.MinShould}
	inline := func(into *[]Node, clauses []Node) {
		for _, clause := range clauses {
			if !isRequirements(clause) {
				*into = append(*into, clause)
				continue
			}
			inner := clause.(*Bool)
			*into = append(*into, inner.Must...)
			flat.Filter = append(flat.Filter, inner.Filter...)
			flat.MustNot = append(flat.MustNot, inner.MustNot...)
		}
	}
	inline(&flat.Must, b.Must)
	inline(&flat.Filter, b.Filter)
	return flat
}

func (b *Bool) withAllShouldsRequired() Node {
	switch {
	case b.MinShould > len(b.Should):
		return None{}
	case b.MinShould == 0 || b.MinShould < len(b.Should):
		return nil
	}
	return &Bool{Must: slices.Concat(b.Must, b.Should), Filter: b.Filter, MustNot: b.MustNot}
}

// withOnlyMustInlined lifts the alternatives of the only clause that scores.
func (b *Bool) withOnlyMustInlined() Node {
	if len(b.Must) == 1 && len(b.Should) == 0 {
		if inner, isBool := b.Must[0].(*Bool); isBool && inner.Clauses() == len(inner.Should) {
			return &Bool{nil, b.Filter, inner.Should, b.MustNot, max(1, inner.MinShould)}
		}
	}
	return nil
}

// without returns the nodes that drop does not report. It leaves the list as it is.
func without(nodes []Node, drop func(Node) bool) []Node {
	if !slices.ContainsFunc(nodes, drop) {
		return nodes
	}
	return slices.DeleteFunc(slices.Clone(nodes), drop)
}
