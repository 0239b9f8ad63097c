//go:build servers

package searches

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/query/search"
)

func init() {
	sorts.Add(40, func(g *gen) obj { return fieldSort(g, sortField(g)) })
	sorts.Add(6, func(g *gen) obj {
		return obj{pick(g, "_score", "_score", "_doc"): pick[any](g, "asc", "desc", obj{"order": "desc"})}
	})
	sorts.Add(2, func(g *gen) obj { return obj{pick(g, "_id", "_index"): pick(g, "asc", "desc")} })
	sorts.Add(2, unmappedSort)
	sorts.Add(8, distanceSort)
	sorts.Add(8, nestedSort)
	sorts.Add(4, scriptSort)
	// The server takes cosines and arcsines from tables of its own, whose last bits differ from ours.
	tolerances = append(tolerances, func(d difference) bool {
		last := len(d.Path) - 1
		switch {
		case !strings.Contains(fmt.Sprint(d.Request), "_geo_distance"):
			return false
		case d.Path[last] == "(order)":
			return tieButForRounding(dig(d.GotResponse, d.Path[:last]...).([]any), dig(d.WantResponse, d.Path[:last]...).([]any))
		}
		return slices.Contains(d.Path, "sort") && closeDistances(d.Got, d.Want)
	})
}

func closeDistances(got, want any) bool {
	return strings.Contains(fmt.Sprint(got), ".") && math.Abs(asFloat(got)-asFloat(want)) < 1e-9*asFloat(want)
}

// tieButForRounding says that the hits in each place sort alike, and that rounding can explain why they are not the same ones.
func tieButForRounding(got, want []any) bool {
	rounded := false
	return slices.EqualFunc(got, want, func(a, b any) bool {
		ours, _ := dig(a, "sort").([]any)
		theirs, _ := dig(b, "sort").([]any)
		return slices.EqualFunc(ours, theirs, func(x, y any) bool {
			if x == y {
				return true
			}
			rounded = rounded || asFloat(x) != asFloat(y)
			return closeDistances(x, y)
		})
	}) && rounded
}

var sortTypes = slices.Concat(numberTypes, dateTypes, []string{"keyword", "boolean", "ip", "text"})

func hasColumn(f *field) bool {
	if f.Type == "text" || f.Type == "binary" {
		return f.Mapping["fielddata"] == true || f.Mapping["doc_values"] == true
	}
	return f.Mapping["doc_values"] != false
}

// sortField leaves out several unsigned values, among which the server picks as if they had signs.
func sortField(g *gen) *field {
	if f := g.Field(sortTypes...); f != nil && hasColumn(f) && (f.Type != "unsigned_long" || !f.Multi) {
		return f
	}
	return nil
}

func fieldSort(g *gen, f *field) obj {
	if f == nil {
		return nil
	}
	o := g.Maybe(0.8, obj{}, "order", "asc", "desc")
	g.Maybe(0.3, o, "missing", "_first", "_last")
	switch isNumber, isDate := slices.Contains(numberTypes, f.Type), slices.Contains(dateTypes, f.Type); {
	case isNumber:
		g.Maybe(0.2, o, "missing", g.AnyValue(f), 0)
		if g.Maybe(0.15, o, "numeric_type", "long", "double"); f.Type == "unsigned_long" && o["numeric_type"] == "long" {
			delete(o, "numeric_type") // The server would sort with signs, and print without.
		}
		g.Maybe(0.4, o, "mode", "min", "max", "sum", "avg", "median")
	case isDate:
		g.Maybe(0.2, o, "missing", g.Time(f).UnixMilli())
		g.Maybe(0.2, o, "numeric_type", "date", "date_nanos", "long", "double")
		g.Maybe(0.4, o, "mode", "min", "max", "avg", "median")
		// The server never answers if a hit's sort value is nanoseconds before 1970.
		_, isStated := o["missing"].(int64)
		if inNanos := f.Type == "date_nanos" || o["numeric_type"] == "date_nanos"; inNanos && !isStated && (o["missing"] == "_first") != (o["order"] == "desc") {
			o["missing"] = 0
		}
	case f.Type == "keyword":
		g.Maybe(0.2, o, "missing", g.AnyValue(f), "m", "")
		fallthrough
	default:
		g.Maybe(0.3, o, "mode", "min", "max")
	}
	return obj{f.Name: o}
}

func unmappedSort(g *gen) obj {
	o := obj{"unmapped_type": pick(g, "long", "integer", "keyword", "double", "float", "date", "boolean", "ip")}
	return obj{"nowhere": g.Maybe(0.5, g.Maybe(0.5, o, "order", "desc"), "missing", "_first")}
}

func distanceSort(g *gen) obj {
	f := g.Field("geo_point")
	if f == nil {
		return nil
	}
	point := func() any {
		lat, lon := 90-180*g.Float64(), 180-360*g.Float64()
		if _, isObject := g.Value(f).(obj); isObject && g.Chance(0.5) && !f.Multi {
			lat, lon = g.Point(f)
		}
		return pick[any](g, obj{"lat": lat, "lon": lon}, []any{lon, lat}, fmt.Sprintf("%.3f,%.3f", lat, lon), "u09tvw")
	}
	o := obj{f.Name: point()}
	g.Maybe(0.2, o, f.Name, []any{obj{"lat": 12.5, "lon": -3}, point()})
	g.Maybe(0.4, o, "order", "asc", "desc")
	g.Maybe(0.4, o, "unit", "km", "mi", "m", "nmi")
	g.Maybe(0.3, o, "mode", "min", "max", "avg", "median")
	g.Maybe(0.2, o, "distance_type", "plane", "arc")
	if g.Chance(0.05) {
		o[f.Name], o["validation_method"] = obj{"lat": 100, "lon": 200}, "coerce"
	} else if g.Chance(0.05) {
		o = obj{"nowhere": point(), "ignore_unmapped": true}
	}
	return obj{"_geo_distance": o}
}

func nestedSort(g *gen) obj {
	paths := slices.DeleteFunc(slices.Clone(g.NestedPaths), func(path string) bool { return !isBelow(path, g.Scope) })
	if len(paths) == 0 {
		return nil
	}
	path := pick(g, paths...)
	f := sortField(g.Within(path))
	if f == nil {
		return nil
	}
	nested := g.Maybe(0.6, obj{"path": path}, "filter", simpleQuery(g.Within(path)))
	if outer := paths[0]; isBelow(path, outer) && g.Chance(0.6) {
		// The server fails if the outer filter matches the documents of another level.
		nested = obj{"path": outer, "nested": nested}
		if text := g.Within(outer).Field("text"); text != nil {
			g.Maybe(0.6, nested, "filter", obj{"match": obj{text.Name: g.Word(text)}})
		}
	}
	sort := fieldSort(g, f)
	o := sort[f.Name].(obj)
	if o["nested"] = g.Maybe(0.2, nested, "max_children", 1, 2); o["mode"] == "median" {
		o["mode"] = "avg"
	}
	return sort
}

func isBelow(path, outer string) bool {
	return outer == "" || len(path) > len(outer) && path[:len(outer)+1] == outer+"."
}

func scriptSort(g *gen) obj {
	f := g.Field("keyword", "integer", "double")
	if f == nil || !hasColumn(f) {
		return nil
	}
	o := obj{"type": "number", "script": fmt.Sprintf("doc['%s'].size() == 0 ? -1 : doc['%[1]s'].value %% 7", f.Name)}
	if f.Type == "keyword" {
		o = obj{"type": "string", "script": fmt.Sprintf("doc['%s'].size() == 0 ? '' : doc['%[1]s'].value.length() + doc['%[1]s'].value", f.Name)}
	}
	return obj{"_script": g.Maybe(0.5, o, "order", "desc")}
}

// withoutFaultySkipping asks for an exact total where the server is otherwise wrong. Once it may skip
// documents, it misreads the points of a scaled_float, fails on nested values, and ignores the sort's mode.
// It also replaces match_all by a range of the first sort field, even where that is a filter, and stops a range
// early beside a sort by something else.
func withoutFaultySkipping(c *corpus, body obj) obj {
	if strings.Contains(fmt.Sprint(body["post_filter"]), "range:") { // which it cuts off at 10,000 documents
		body["track_total_hits"] = true
	}
	// It ends a lone range once it has enough of the lowest values, whatever post_filter and the order of documents say.
	if dig(body, "query", "range") != nil && (oracle.Full() || body["track_total_hits"] != nil) {
		body["track_total_hits"] = true
	}
	if body["sort"] == nil {
		return body
	}
	sort := fmt.Sprint(body["sort"])
	suspects := []string{"nested:", "_geo_distance", "_script", "mode:sum", "mode:avg", "mode:median"}
	for _, f := range c.AllFields {
		if f.Type == "scaled_float" {
			suspects = append(suspects, "["+f.Name+":")
		}
	}
	if body["collapse"] != nil || strings.Contains(fmt.Sprint(body["post_filter"], body["aggs"]), "match_all") ||
		slices.ContainsFunc(suspects, func(suspect string) bool { return strings.Contains(sort, suspect) }) {
		body["track_total_hits"] = true
	}
	return body
}

// simpleQuery returns a query with many matches, and with scores that differ if there is text.
func simpleQuery(g *gen) obj {
	text, keyword := g.Field("text"), g.Field("keyword")
	switch {
	case text != nil && text.Mapping["index"] != false && g.Chance(0.6):
		return obj{"match": obj{text.Name: g.Word(text) + " " + g.Word(text) + " the"}}
	case keyword != nil && keyword.Mapping["index"] != false && g.Chance(0.5):
		return obj{"bool": obj{"must": obj{"match_all": obj{}}, pick(g, "should", "must_not"): obj{"match": obj{keyword.Name: g.Text(keyword)}}}}
	}
	return obj{"match_all": obj{}}
}

func sortList(g *gen) (list []any) {
	for range pick(g, 1, 1, 1, 2, 2, 3) {
		list = append(list, g.Sort())
	}
	return list
}

func TestSorts(t *testing.T) {
	compare(t, resultCorpora, 80, func(g *gen) obj {
		body := obj{"sort": sortList(g), "_source": false}
		g.Maybe(0.7, body, "query", simpleQuery(g), simpleQuery(g), anyQuery(g))
		g.Maybe(0.5, body, "size", 1, 3, 40)
		g.Maybe(0.2, body, "track_scores", true)
		g.Maybe(0.3, body, "track_total_hits", true, false, 50)
		if g.Chance(0.03) { // Unless it tracks scores, the server gives a sort's script 0 for each.
			body["sort"], body["track_scores"] = obj{"_script": obj{"type": "number", "script": "Math.floor(_score * 4) % 3"}}, true
		}
		if g.Chance(0.4) {
			return continued(g, body)
		}
		return g.Maybe(0.2, body, "from", 5, 90)
	})
}

// continued has a search start after one of its own hits.
func continued(g *gen, body obj) obj {
	text, _ := json.Marshal(body)
	request, err := search.Parse(text)
	if err != nil {
		return body
	}
	request.Size = new(pick(g, 3, 30, 700))
	response, err := g.Searcher.Search(context.Background(), request)
	if err != nil {
		return body
	}
	var reply struct {
		Hits struct {
			Hits []struct{ Sort []json.RawMessage }
		}
	}
	if json.Unmarshal(response.AppendJSON(nil), &reply) == nil && len(reply.Hits.Hits) > 0 {
		if last := pick(g, reply.Hits.Hits...).Sort; last != nil {
			for i, value := range last { // A distance's last digits are not the server's.
				if x, err := json.Number(value).Float64(); err == nil && bytes.Contains(text, []byte("_geo_distance")) && x != math.Trunc(x) {
					last[i] = fmt.Appendf(nil, "%.2f", x)
				}
			}
			body["search_after"] = last
		}
	}
	return body
}
