//go:build servers

package searches

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func init() {
	queries.Add(8, genQueryString)
	queries.Add(5, genSimpleQueryString)
}

func TestQueryStrings(t *testing.T)       { compareQueries(t, 30, genQueryString) }
func TestSimpleQueryStrings(t *testing.T) { compareQueries(t, 20, genSimpleQueryString) }

// TestQueryStringsOfAnyCharacters checks that both sides refuse the same texts, and read the others alike.
func TestQueryStringsOfAnyCharacters(t *testing.T) {
	compare(t, []string{"analysed"}, 150, func(g *gen) obj {
		var text strings.Builder
		for range g.Between(1, 9) {
			if g.Chance(0.76) {
				text.WriteString(pick(g, "fox", "dog", " the ", " of ", " fox ", " dog ", " ", "quick ", " a", "7"))
			} else {
				text.WriteString(pick(g, " AND ", " OR ", "NOT ", "&&", "||", "|", "+", "-", "!", "(", ")", "()", `"`, `""`, `"a dog"`, "*", "?",
					"~", "~1", "^2", "^", ":", "second:", `\`, `\u0061`, "/", "[", "]", "{", "}", " TO ", "[a TO e]", ">", "<=", "\t", "\u3000"))
			}
		}
		o := g.Maybe(0.4, obj{"query": text.String(), "fields": []string{"plain"}}, "default_operator", "and")
		return obj{"query": obj{pick(g, "query_string", "simple_query_string"): o}, "_source": false}
	})
}

func escapeAll(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if !unicode.In(r, unicode.L, unicode.M, unicode.N) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func stringOptions(g *gen, f *field, text string) obj {
	o := boostedAndNamed(g, obj{"query": text})
	if g.Chance(0.8) {
		o["fields"] = fieldList(g, f)
	}
	g.Maybe(0.2, o, "default_operator", "and", "AND", "or")
	g.Maybe(0.75, o, "lenient", true, true, true, true, true, false)
	g.Maybe(0.25, o, "analyze_wildcard", true)
	g.Maybe(0.15, o, "quote_field_suffix", ".exact", ".keyword")
	maybeMinimumShould(g, 0.1, o)
	maybeAnalyzer(g, o, "analyzer")
	if strings.Contains(text, "~") {
		maybeFuzzyOptions(g, o, "fuzzy_")
	}
	return o
}

func genQueryString(g *gen) obj {
	f := g.Field("text", "text", "keyword")
	if f == nil {
		return nil
	}
	o := stringOptions(g, f, stringClauses(g, f, 0))
	if g.Chance(0.3) {
		delete(o, "fields")
		o["default_field"] = pick(g, f.Name, f.Name, f.Name, f.Name+"*", "*")
	}
	g.Maybe(0.25, o, "type", "best_fields", "most_fields", "cross_fields", "phrase", "phrase_prefix", "bool_prefix")
	g.Maybe(0.2, o, "tie_breaker", 0, 0.4, 1)
	g.Maybe(0.15, o, "phrase_slop", 1, 3)
	g.Maybe(0.1, o, "fuzziness", 1, "AUTO:2,5")
	g.Maybe(0.1, o, "fuzzy_rewrite", "constant_score", "top_terms_4")
	g.Maybe(0.1, o, "rewrite", "constant_score", "top_terms_3", "top_terms_boost_4")
	g.Maybe(0.1, o, "enable_position_increments", false)
	g.Maybe(0.05, o, "allow_leading_wildcard", false)
	g.Maybe(0.05, o, "max_determinized_states", 20000)
	g.Maybe(0.15, o, "time_zone", "+02:00", "America/New_York")
	g.Maybe(0.03, o, "escape", true)
	maybeAnalyzer(g, o, "quote_analyzer")
	return obj{"query_string": o}
}

func stringClauses(g *gen, f *field, depth int) string {
	var text strings.Builder
	for i := range g.Between(1, 4-depth) {
		if i > 0 {
			text.WriteString(pick(g, " ", " ", " ", " ", " ", " ", " OR ", " OR ", " OR ", " || ", " AND ", " && "))
		}
		if g.Chance(0.15) {
			text.WriteString(pick(g, "+", "+", "-", "!", "NOT "))
		}
		target := f
		if g.Chance(0.35) {
			target = cmp.Or(textField(g), g.Field(), f)
			text.WriteString(pick(g, escapeAll(target.Name), escapeAll(target.Name), escapeAll(target.Name+pick(g, "", "", "*"))) + ":")
		} else if g.Chance(0.05) {
			text.WriteString(pick(g, "*:*", "_exists_:"+escapeAll(g.Field().Name), "*:"+g.Word(f), "unmapped:fox"))
			continue
		}
		if depth < 2 && g.Chance(0.2) {
			text.WriteString("(" + stringClauses(g, target, depth+1) + ")")
		} else {
			text.WriteString(stringValue(g, target))
		}
		if g.Chance(0.15) {
			text.WriteString(pick(g, "^2", "^0.3", "^1", "^0"))
		}
	}
	return text.String()
}

func stringValue(g *gen, f *field) string {
	value := func() string {
		if f.Type == "text" {
			return g.Phrase(f, 1)[0]
		}
		return g.Text(f)
	}
	if g.Chance(0.1) || f.Type != "text" && f.Type != "keyword" && g.Chance(0.5) {
		bounds := []string{value(), value()}
		slices.Sort(bounds)
		if g.Chance(0.4) {
			return pick(g, ">", ">=", "<", "<=") + escapeAll(bounds[0])
		}
		for i, bound := range bounds {
			bounds[i] = pick(g, `"`+escapeAll(bound)+`"`, `"`+escapeAll(bound)+`"`, strings.ReplaceAll(escapeAll(bound), " ", "_"), "*")
		}
		return pick(g, "[", "{") + bounds[0] + " TO " + bounds[1] + pick(g, "]", "}")
	}
	if f.Type != "text" && f.Type != "keyword" {
		return pick(g, escapeAll(value()), `"`+value()+`"`, "*")
	}
	word := []rune(g.Phrase(f, 1)[0])
	at := g.IntN(len(word))
	switch g.IntN(14) {
	case 0, 1:
		text, _ := phraseFor(g, f)
		return `"` + escapeAll(text) + `"` + pick(g, "", "", "~2", "~", "~4.7")
	case 2:
		return escapeAll(cutShort(g, strings.Join(g.Phrase(f, pick(g, 1, 1, 2, 3)), "-"))) + "*"
	case 3:
		return string(word[:at]) + pick(g, "?", "*", "?*") + string(word[at+1:])
	case 4:
		return "/" + string(word[:at]) + pick(g, ".", ".*", "[a-p]", "(e|.)") + string(word[at+1:]) + "/"
	case 5:
		return string(word) + pick(g, "~", "~", "~1", "~2", "~0", "~0.8", "~5")
	case 6:
		return escapeAll(strings.Join(g.Phrase(f, 2), "-"))
	}
	return cmp.Or(escapeAll(value()), "*")
}

func genSimpleQueryString(g *gen) obj {
	f := g.Field("text")
	if f == nil {
		return nil
	}
	o := stringOptions(g, f, simpleClauses(g, f, 0))
	if g.Chance(0.25) {
		flags := strings.Fields("AND OR NOT PREFIX PHRASE PRECEDENCE ESCAPE WHITESPACE FUZZY near SLOP")
		flags = slices.DeleteFunc(flags, func(string) bool { return g.Chance(0.3) })
		o["flags"] = pick[any](g, strings.Join(flags, "|"), strings.Join(flags, "|"), "NONE", "ALL", -1, g.IntN(1024))
	}
	return obj{"simple_query_string": o}
}

func simpleClauses(g *gen, f *field, depth int) string {
	var text strings.Builder
	for i := range g.Between(1, 5-depth) {
		if i > 0 {
			text.WriteString(pick(g, " ", " ", " ", " | ", " | ", "|", " + ", "+"))
		}
		if g.Chance(0.1) {
			text.WriteString(pick(g, "-", "-", "--"))
		}
		word := g.Phrase(f, 1)[0]
		switch kind := g.IntN(12); {
		case kind < 2 && depth < 2:
			fmt.Fprintf(&text, "(%s)", simpleClauses(g, f, depth+1))
		case kind == 2:
			phrase, _ := phraseFor(g, f)
			fmt.Fprintf(&text, `"%s"%s`, phrase, pick(g, "", "", "~", "~3"))
		case kind == 3:
			text.WriteString(cutShort(g, strings.Join(g.Phrase(f, pick(g, 1, 1, 2)), "-")) + "*")
		case kind == 4:
			text.WriteString(word + pick(g, "~", "~1", "~0", "~9", "~x"))
		case kind == 5:
			text.WriteString(strings.Join(g.Phrase(f, 2), pick(g, "-", `\ `, `\+`)))
		default:
			text.WriteString(word)
		}
	}
	return text.String()
}
