//go:build servers

package searches

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/searchtest"
)

// termLevel has this file's generators, which are among the queries too.
var termLevel registry

func init() {
	for _, t := range []generator{
		{10, false, genTerm}, {8, false, genTerms}, {2, false, genIDs}, {14, false, genRange}, {6, false, genDateMathRange},
		{4, false, genExists}, {4, false, genPrefix}, {4, false, genWildcard}, {6, false, genRegexp}, {6, false, genFuzzy},
		{4, false, genGeoDistance}, {4, false, genGeoBox}, {8, true, genNested},
	} {
		termLevel.generators, queries.generators = append(termLevel.generators, t), append(queries.generators, t)
	}
	for name, parameter := range map[string]string{"only-columns": "index", "only-indexed": "doc_values"} {
		shapes[name] = shapes["synthetic3"]
		ownCorpora[name] = func() searchtest.Corpus {
			c := searchtest.Synthetic{Docs: 600}.Corpus()
			hasBoth := regexp.MustCompile(`"type":"(keyword|\w*long|integer|short|byte|double|\w*float|date\w*|boolean|ip)"`)
			c.Body = hasBoth.ReplaceAll(c.Body, []byte(`$0,"`+parameter+`":false`))
			return c
		}
	}
}

func TestTermLevelQueries(t *testing.T) {
	compare(t, append(slices.Clone(allCorpora), "only-columns", "only-indexed"), 120, func(g *gen) obj {
		query := termLevel.draw(g, nil)
		if g.Chance(0.2) {
			query = obj{"bool": obj{pick(g, "must", "filter", "should"): query, pick(g, "must", "must_not"): termLevel.draw(g, nil)}}
		}
		return g.Maybe(0.15, obj{"query": query, "_source": false, "track_total_hits": true}, "explain", true)
	})
}

var (
	stringTypes = []string{"keyword", "text"}
	valueTypes  = slices.Concat(numberTypes, dateTypes, stringTypes, []string{"boolean", "ip"})
)

// onField completes the options of a query on one field.
func onField(g *gen, query string, f *field, options obj) obj {
	g.Maybe(0.15, options, "boost", 2.5, 0.3)
	return obj{query: obj{f.Name: g.Maybe(0.05, options, "_name", fmt.Sprint(query, g.Uint32()))}}
}

// termText returns a term of a text or keyword field, of at most 60 characters.
func termText(g *gen, f *field) []rune {
	text := []rune(g.Text(f))
	if f.Type == "text" {
		text = []rune(g.Word(f))
	}
	return text[:min(len(text), 60)]
}

// termValue returns a value of a field, or one that is near.
func termValue(g *gen, f *field) any {
	switch {
	case f.Type == "text":
		return g.Word(f)
	case slices.Contains(numberTypes, f.Type) && g.Chance(0.25):
		return pick[any](g, g.Number(f)+0.5, g.Number(f)*1.001, fmt.Sprint(g.Number(f)+0.25), math.Floor(g.Number(f)/2))
	case g.Chance(0.2):
		return g.Text(f)
	}
	return g.Value(f)
}

func termOrBlock(g *gen, f *field) any {
	if text := g.Text(f); f.Type == "ip" && g.Chance(0.5) {
		return fmt.Sprint(text, "/", pick(g, 0, 3, 8, 17, 24, 32))
	}
	return termValue(g, f)
}

func genTerm(g *gen) obj {
	switch f := g.Field(valueTypes...); {
	case f == nil:
		return nil
	case g.Chance(0.05):
		return obj{"term": pick(g, obj{"_id": g.ID()}, obj{"_index": g.IndexName}, obj{"_index": "sea*"}, obj{"unmapped": 1}, obj{"_routing": "a"})}
	case slices.Contains(stringTypes, f.Type) && g.Chance(0.2):
		return onField(g, "term", f, obj{"value": strings.ToUpper(string(termText(g, f))), "case_insensitive": true})
	case g.Chance(0.5):
		return obj{"term": obj{f.Name: termOrBlock(g, f)}}
	default:
		return onField(g, "term", f, obj{"value": termOrBlock(g, f)})
	}
}

func genTerms(g *gen) obj {
	f := g.Field(valueTypes...)
	if f == nil {
		return nil
	}
	values := []any{}
	for range pick(g, 0, 1, 2, 2, 3, 6, 12, 60) {
		values = append(values, termOrBlock(g, f))
	}
	return obj{"terms": g.Maybe(0.2, obj{f.Name: values}, "boost", 3)}
}

func genIDs(g *gen) obj {
	ids := []any{"no such id"}
	for range pick(g, 1, 3, 40) {
		ids = append(ids, g.ID())
	}
	return pick(g, obj{"ids": g.Maybe(0.2, obj{"values": ids}, "boost", 2)}, obj{"terms": obj{"_id": ids}})
}

func genRange(g *gen) obj {
	f := g.Field(valueTypes...)
	if f == nil {
		return nil
	}
	low, high, options := termValue(g, f), termValue(g, f), obj{}
	x, errLow := strconv.ParseFloat(fmt.Sprint(low), 64)
	y, errHigh := strconv.ParseFloat(fmt.Sprint(high), 64)
	if numeric := errLow == nil && errHigh == nil; numeric && x > y || !numeric && fmt.Sprint(low) > fmt.Sprint(high) {
		low, high = high, low
	}
	if g.Chance(0.15) {
		options = obj{"from": low, "to": pick(g, high, nil), "include_lower": g.Chance(0.5), "include_upper": g.Chance(0.5)}
	} else {
		g.Maybe(0.7, options, pick(g, "gt", "gte"), low)
		g.Maybe(0.7, options, pick(g, "lt", "lte"), high)
	}
	if len(options) == 0 {
		return withoutShortcut(f, onField(g, "range", f, options))
	}
	return onField(g, "range", f, g.Maybe(0.05, options, "relation", "within", "INTERSECTS"))
}

func genDateMathRange(g *gen) obj {
	f := g.Field(dateTypes...)
	if f == nil {
		return nil
	}
	at, options := g.Time(f), obj{}
	text := at.Format(pick(g, time.RFC3339Nano, time.DateOnly, "2006-01", "2006", "2006-01-02T15", "2006-01-02T15:04", "2006-01-02T15:04:05+02:00"))
	switch g.IntN(8) {
	case 0:
		text, options["format"] = at.Format("02/01/2006"), "dd/MM/yyyy"
	case 1:
		text, options["format"] = fmt.Sprint(at.Unix()), "epoch_second"
	case 2:
		text = fmt.Sprint(at.UnixMilli())
	case 3:
		text, options["format"] = at.Format("2006.002 15"), "yyyy-MM||uuuu.DDD HH"
	}
	if f.Mapping["format"] != nil && options["format"] == nil {
		g.Maybe(0.8, options, "format", "strict_date_optional_time||epoch_millis")
	}
	bound := func(sign string) string {
		unit := func() string { return pick(g, "y", "M", "w", "d", "h", "H", "m", "s") }
		shift, round := sign+pick(g, "", "1", "3", "40")+unit(), "/"+unit()
		return pick(g, text, text, text+"||"+shift, text+"||"+round, text+"||"+shift+round, text+"||"+round+shift, "now"+sign+"30y/y")
	}
	g.Maybe(0.8, options, pick(g, "gt", "gte", "gte"), bound("-"))
	g.Maybe(0.8, options, pick(g, "lt", "lte", "lte"), bound("+"))
	return onField(g, "range", f, g.Maybe(0.5, options, "time_zone", "+05:30", "-08:00", "America/New_York", "Europe/London", "UTC"))
}

func genExists(g *gen) obj {
	f := g.Field()
	if f == nil {
		return nil
	}
	parent, _, _ := strings.Cut(f.Name, ".")
	return withoutShortcut(f, obj{"exists": g.Maybe(0.2, obj{"field": pick(g, f.Name, f.Name, f.Name, parent, f.Name[:1]+"*", "unmapped", "_id")}, "boost", 2)})
}

// withoutShortcut keeps the server from a wrong shortcut. If a whole query only asks whether a text exists,
// it returns the documents whose text has no terms, but leaves them out of the total.
func withoutShortcut(f *field, query obj) obj {
	if f.Type != "text" {
		return query
	}
	return obj{"bool": obj{"must": query, "must_not": obj{"ids": obj{"values": "no such id"}}}}
}

// onPattern completes a query on the terms that fit a pattern.
func onPattern(g *gen, query string, pattern func(term []rune) obj) obj {
	f := g.Field(stringTypes...)
	if f == nil {
		return nil
	}
	term := termText(g, f)
	if len(term) == 0 {
		return nil
	}
	// For a wildcard in any case, the server looks in the index even if there are only doc values.
	fold := query != "fuzzy" && (query != "wildcard" || f.Mapping["index"] != false) && g.Chance(0.2)
	if fold {
		term = []rune(strings.ToUpper(string(term)))
	}
	options := pattern(term)
	if fold {
		options["case_insensitive"] = true
	}
	return onField(g, query, f, g.Maybe(0.3, options, "rewrite", "constant_score", "constant_score_boolean", "scoring_boolean",
		"top_terms_3", "top_terms_boost_5", "top_terms_blended_freqs_4"))
}

func genPrefix(g *gen) obj {
	return onPattern(g, "prefix", func(term []rune) obj { return obj{"value": string(term[:g.Between(min(2, len(term)), len(term))])} })
}

// disguise replaces some of a term's characters, and escapes the others as far as they need it.
func disguise(g *gen, term []rune, replace func(c string) string) string {
	var pattern strings.Builder
	for _, c := range term {
		text := string(c)
		if !plainCharacter.MatchString(text) {
			text = `\` + text
		}
		if g.Chance(1.5 / float64(len(term)+1)) {
			text = replace(text)
		}
		pattern.WriteString(text)
	}
	return pattern.String()
}

var plainCharacter = regexp.MustCompile(`[\pL\pN\pM ]`)

func genWildcard(g *gen) obj {
	return onPattern(g, "wildcard", func(term []rune) obj {
		return obj{pick(g, "value", "wildcard"): disguise(g, term, func(c string) string { return pick(g, "*", "?", "*"+c, "?*", `\`+c) })}
	})
}

func genRegexp(g *gen) obj {
	return onPattern(g, "regexp", func(term []rune) obj {
		options := g.Maybe(0.3, obj{}, "flags", "ALL", "NONE", "INTERSECTION|COMPLEMENT|ANYSTRING", "interval|empty")
		options["value"] = disguise(g, term, func(c string) string {
			return pick(g, ".", ".*", c+"+", c+"?", ".{1,3}", c+"{1}", ".{0,}", "["+c+"x-z]", "[^qQ]", "[a-m]", "("+c+"|ab|x)", "("+c+"|e.)",
				`\w`, `\D`, `[\d\s`+c+`]`, `"`+c+`"`, "@", "(#|"+c+")", "(.&"+c+")", "~(q)", "(<0-20>|"+c+")", "<00-59>?.?", "()"+c)
		})
		return g.Maybe(0.1, options, "max_determinized_states", 20000)
	})
}

func genFuzzy(g *gen) obj {
	return onPattern(g, "fuzzy", func(term []rune) obj {
		switch i := g.IntN(len(term)); g.IntN(5) {
		case 0:
			term[i] = 'e'
		case 1:
			term = slices.Insert(term, i, 'é')
		case 2:
			term = slices.Delete(term, i, min(i+1, len(term)-1))
		case 3:
			term[i], term[max(i-1, 0)] = term[max(i-1, 0)], term[i]
		}
		options := g.Maybe(0.6, obj{"value": string(term)}, "fuzziness", 0, 1, 2, "2", "AUTO", "auto:2,4")
		g.Maybe(0.3, options, "prefix_length", 1, 2, 30)
		g.Maybe(0.3, options, "max_expansions", 1, 3, 200)
		return g.Maybe(0.3, options, "transpositions", false, true)
	})
}

func writePoint(g *gen, lat, lon float64) any {
	return pick[any](g, obj{"lat": lat, "lon": lon}, []any{lon, lat}, fmt.Sprint(lat, ",", lon), fmt.Sprintf("POINT (%f %f)", lon, lat))
}

func genGeoDistance(g *gen) obj {
	f := g.Field("geo_point")
	if f == nil {
		return nil
	}
	lat, lon := g.Point(f)
	options := obj{f.Name: writePoint(g, lat, lon), "distance": pick[any](g, "1m", "30km", "500mi", 2e6, "4000nmi", "19000km", "30000km", "9000ft")}
	if g.Chance(0.1) {
		options[f.Name], options["validation_method"] = obj{"lat": lat + pick(g, 0.0, 100), "lon": lon + 360}, "COERCE"
	}
	g.Maybe(0.1, options, "distance_type", "plane", "arc")
	g.Maybe(0.1, options, "unit", "km")
	return obj{"geo_distance": g.Maybe(0.1, options, "boost", 2)}
}

func genGeoBox(g *gen) obj {
	f := g.Field("geo_point")
	if f == nil {
		return nil
	}
	lat, lon := g.Point(f)
	reach := func() float64 { return pick(g, 0, 1e-7, 0.5, 10, 60, 170) }
	top, bottom := min(lat+reach(), 90), max(lat-reach()-1e-6, -90)
	left, right := math.Remainder(lon-reach()-1e-6, 360), math.Remainder(lon+reach(), 360)
	options := obj{f.Name: pick(g,
		obj{"top_left": writePoint(g, top, left), "bottom_right": writePoint(g, bottom, right)},
		obj{"top_right": writePoint(g, top, right), "bottom_left": writePoint(g, bottom, left)},
		obj{"top": top, "left": left, "bottom": bottom, "right": right},
		obj{"wkt": fmt.Sprintf("BBOX (%f, %f, %f, %f)", left, right, top, bottom)},
		obj{"top_left": pick(g, "u", "9", "u0"), "bottom_right": pick(g, "k", "w", "sr")},
	)}
	g.Maybe(0.1, options, "validation_method", "STRICT", "COERCE", "IGNORE_MALFORMED")
	return obj{"geo_bounding_box": g.Maybe(0.1, options, "ignore_unmapped", true)}
}

func genNested(g *gen) obj {
	paths := slices.DeleteFunc(slices.Clone(g.NestedPaths), func(path string) bool { return g.Scope != "" && !strings.HasPrefix(path, g.Scope+".") })
	if len(paths) == 0 {
		return nil
	}
	path := pick(g, paths...)
	options := g.Maybe(0.7, obj{"path": path, "query": g.Within(path).Query()}, "score_mode", "avg", "sum", "min", "max", "none")
	if g.Chance(0.03) {
		options["path"], options["ignore_unmapped"] = "unmapped", true
	}
	return obj{"nested": g.Maybe(0.2, options, "boost", 1.5)}
}

// TestOddTermLevelQueries tries values and fields that do not suit each other, of which many are refused.
func TestOddTermLevelQueries(t *testing.T) {
	// The largest unsigned_long is left out, since the server finds nothing below it.
	values := []any{
		"", "x", true, "true", 1, -1, 0.5, -0.5, json.Number("-0.0"), "1e2", " 7 ", 300, 70000, 3e9, 1e19, 1e39, "Infinity",
		json.Number("9223372036854775807"), json.Number("18446744073709551614"), "::1/100", "1.2.3.4/33", "2020-02-30", "now+1x",
	}
	eachCorpus(t, []string{"synthetic"}, func(t *testing.T, c *corpus) {
		names := []string{"_id", "_index", "_routing", "_seq_no", "_version", "_source", "_ignored", "owner", "comments", "unmapped"}
		seen := map[string]bool{}
		for _, f := range c.AllFields {
			if !seen[f.Type] && f.Scope == "" {
				seen[f.Type], names = true, append(names, f.Name)
			}
		}
		var bodies []obj
		add := func(query string, body obj) { bodies = append(bodies, obj{"size": 0, "query": obj{query: body}}) }
		for i, name := range names {
			for _, query := range []string{"prefix", "wildcard", "regexp", "fuzzy"} {
				add(query, obj{name: "1"})
			}
			add("exists", obj{"field": name})
			add("nested", obj{"path": name, "query": obj{"match_all": obj{}}, "ignore_unmapped": i%2 == 0})
			add("geo_distance", obj{name: "1,1", "distance": "1km"})
			if name != "_id" { // where the server compares the text with encoded ids
				add("term", obj{name: obj{"value": "true", "case_insensitive": true}})
			}
			for j, value := range values {
				// _seq_no has rules of its own for what is not an integer, and an empty _index fails without a cause.
				if (name != "_seq_no" || value == 1) && (name != "_index" || value != "") {
					add("term", obj{name: value})
					add("range", obj{name: obj{[]string{"gt", "gte", "lt", "lte"}[(i+j)%4]: value}})
				}
			}
		}
		for _, pattern := range strings.Fields(`( ) a) [ [] []a] [b-a] a{ a{2,1} a{,2} \ \q " < <1> <-1> <1-> * +a a| |a a&b .*a.{20} (r|b).{1,30}`) {
			add("regexp", obj{"color": pattern})
		}
		if tally := c.Compare(t, bodies...); tally.Refused == 0 || tally.Matching == 0 {
			t.Errorf("the searches do not vary: %+v", tally)
		}
	})
}
