package query

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() { readers["multi_match"] = readMultiMatch }

// MultiMatch searches several fields for a text.
type MultiMatch struct {
	// Fields lists names and patterns with *, each of which may end in a boost: "title^2".
	// The default is the index's query.default_field, and so usually all fields.
	Fields []string
	Text   string
	Type   MultiMatchType
	// TieBreaker is the weight of the fields that are not the best. The default is 1 for [MostFields] and
	// [BoolPrefixFields], and 0 otherwise.
	TieBreaker *float32
	// Lenient is as in [Match]. By default it is set if all fields are searched.
	Lenient *bool

	// The others are as in [Match] and [MatchPhrasePrefix].
	Operator           Operator
	MinimumShouldMatch string
	Analyzer           string
	Fuzzy              FuzzyOptions
	Slop               int
	MaxExpansions      int
	ZeroTermsMatchAll  bool
	NoSynonymPhrases   bool
}

// MultiMatchType says how several fields are searched.
type MultiMatchType uint8

// The ways of searching several fields.
const (
	BestFields         MultiMatchType = iota // a [Match] for each, of which the best counts
	MostFields                               // a [Match] for each, and all count
	CrossFields                              // each term counts in its best field, among those with one analyzer
	PhraseFields                             // a [MatchPhrase] for each, of which the best counts
	PhrasePrefixFields                       // a [MatchPhrasePrefix] for each, of which the best counts
	BoolPrefixFields                         // a [MatchBoolPrefix] for each, and all count
)

var multiMatchTypes = [...]struct {
	name       string
	shape      textShape
	tieBreaker float32
}{
	BestFields:         {"best_fields", asWords, 0},
	MostFields:         {"most_fields", asWords, 1},
	CrossFields:        {"cross_fields", asWords, 0},
	PhraseFields:       {"phrase", asPhrase, 0},
	PhrasePrefixFields: {"phrase_prefix", asPhrasePrefix, 0},
	BoolPrefixFields:   {"bool_prefix", asWordsAndPrefix, 1},
}

// tieBreaker returns the given one, or else the type's own.
func (t MultiMatchType) tieBreaker(given *float32) float32 {
	if t > BoolPrefixFields {
		fault.Refuse(fault.IllegalArgument, "there is no [type] %d of searching several fields", t)
	}
	return dsl.Or(given, multiMatchTypes[t].tieBreaker)
}

func (q MultiMatch) lower(e *Env) plan.Node {
	list := e.fieldsOrDefault(q.Fields)
	s := textSearch{
		analyzer: e.analyzerNamed(q.Analyzer), operator: q.Operator, minimumShould: q.MinimumShouldMatch,
		fuzzy: q.Fuzzy, slop: q.Slop, maxExpansions: q.MaxExpansions, lenient: dsl.Or(q.Lenient, namesAllFields(list)),
		withoutTerms: allOrNone(q.ZeroTermsMatchAll), tieBreaker: q.Type.tieBreaker(q.TieBreaker), noSynonymPhrases: q.NoSynonymPhrases,
	}
	s.check()
	name := multiMatchTypes[q.Type].name
	if q.Fuzzy.Fuzziness != "" && (q.Type == CrossFields || q.Type == PhraseFields || q.Type == PhrasePrefixFields) {
		fault.Refuse(fault.Parsing, "a [multi_match] of the type [%s] takes no [fuzziness]", name)
	}
	if q.Slop != 0 && q.Type == BoolPrefixFields {
		fault.Refuse(fault.Parsing, "[slop] not allowed for type [%s] of [multi_match]", name)
	}
	return s.inAll(e, q.Type, e.resolveFields(list), q.Text)
}

// inAll searches several fields.
func (s *textSearch) inAll(e *Env, how MultiMatchType, fields []boostedField, text string) plan.Node {
	if len(fields) == 0 {
		return plan.None{}
	}
	s.shape = multiMatchTypes[how].shape
	var room [4]plan.Node
	nodes := room[:0]
	add := func(node plan.Node, boost float32) {
		if node != nil {
			nodes = append(nodes, plan.Boosted(node, boost))
		}
	}
	if how != CrossFields {
		for _, f := range fields {
			add(s.in(e, f.Field, text), f.boost)
		}
	} else {
		for _, group := range s.groupByAnalyzer(fields) {
			one, boost := *s, group[0].boost
			if len(group) > 1 {
				one.blend, boost = group, 1
			}
			add(one.in(e, group[0].Field, text), boost)
		}
	}
	if len(nodes) == 0 {
		return s.withoutTerms
	}
	return bestOf(nodes, s.tieBreaker)
}

// bestOf joins the nodes of several fields, and returns nil if there are none. It does not keep the list.
func bestOf(nodes []plan.Node, tieBreaker float32) plan.Node {
	switch len(nodes) {
	case 0:
		return nil
	case 1:
		return nodes[0]
	}
	return newDisMax(append([]plan.Node(nil), nodes...), tieBreaker)
}

func (s *textSearch) groupByAnalyzer(fields []boostedField) (groups [][]boostedField) {
	if s.analyzer != nil {
		return append(groups, fields)
	}
	var names []string
	for _, f := range fields {
		name := f.SearchAnalysis()
		if i := slices.Index(names, name); i >= 0 {
			groups[i] = append(groups[i], f)
		} else {
			names, groups = append(names, name), append(groups, []boostedField{f})
		}
	}
	return groups
}

// blended searches all fields of the blend for the tokens at one position.
func (s *textSearch) blended(e *Env, place []token) plan.Node {
	var nodes []plan.Node
	blend := &plan.Blend{TieBreaker: s.tieBreaker}
	for _, f := range s.blend {
		for _, t := range place {
			node := s.try(e, Term{Field: f.Path, Value: string(t.term)})
			if term, isScored := node.(*plan.Term); isScored {
				blend.Terms, blend.Boosts = append(blend.Terms, *term), append(blend.Boosts, f.boost)
			} else {
				nodes = append(nodes, plan.Boosted(node, f.boost))
			}
		}
	}
	if len(blend.Terms) > 0 {
		checkTieBreaker(s.tieBreaker)
		nodes = append(nodes, blend)
	}
	return bestOf(nodes, s.tieBreaker)
}

func readMultiMatchType(v dsl.Value) MultiMatchType {
	name := v.Text()
	for t, known := range multiMatchTypes {
		if name == known.name {
			return MultiMatchType(t)
		}
	}
	if name != "boolean" { // an old name
		v.Fail("must be best_fields, most_fields, cross_fields, phrase, phrase_prefix or bool_prefix, not %q", name)
	}
	return BestFields
}

func readMultiMatch(body dsl.Value) Query {
	var q MultiMatch
	var m Match
	var c common
	for key, v := range body.Members() {
		switch key {
		case "cutoff_frequency":
			if given, found := body.Member("type"); found {
				q.Type = readMultiMatchType(given)
			}
			v.Fail("is not supported: [cutoff_frequency] not allowed for type [%s], or for any other", multiMatchTypes[q.Type].name)
		case "query":
			q.Text = readQueryText(v)
		case "fields":
			q.Fields = readFields(v)
		case "type":
			q.Type = readMultiMatchType(v)
		case "tie_breaker":
			q.TieBreaker = new(v.Float32())
		case "lenient":
			q.Lenient = new(v.Bool())
		case "slop":
			q.Slop = readAtLeast(v, 0)
		default:
			if !m.readOption(key, v) {
				c.read(key, v)
			}
		}
	}
	requireKeys(body, "query")
	q.Operator, q.MinimumShouldMatch, q.Analyzer, q.NoSynonymPhrases = m.Operator, m.MinimumShouldMatch, m.Analyzer, m.NoSynonymPhrases
	q.Fuzzy, q.MaxExpansions, q.ZeroTermsMatchAll = m.Fuzzy, m.Fuzzy.MaxExpansions, m.ZeroTermsMatchAll
	return c.wrap(q)
}
