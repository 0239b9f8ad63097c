//go:build servers

package searches

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

var resultCorpora = []string{"logs", "movies", "nested", "places", "stored", "synthetic", "synthetic3"}

func init() {
	features.Add(6, func(g *gen) obj { return obj{"track_total_hits": pick[any](g, true, false, 0, 7, 500)} })
	features.Add(4, func(g *gen) obj { return obj{"min_score": pick(g, 0.5, 1, 2.5)} })
	features.Add(3, func(*gen) obj { return obj{"track_scores": true} })
	features.Add(15, fetchOptions)
	// Without hits, the server stops counting at the limit, and may not learn that there are no more.
	tolerances = append(tolerances, func(d difference) bool {
		return strings.Join(d.Path, ".") == "hits.total.relation" && d.Want == "gte" && d.Request["size"] == 0 &&
			fmt.Sprint(d.Request["track_total_hits"]) == fmt.Sprint(dig(d.GotResponse, "hits", "total", "value"))
	})
	// The server writes a tombstone for each delete, and ours come last and so fill a segment without live documents.
	// It searches that too, and its EarlyTerminatingCollector stops at the start of any segment once the limit is reached.
	tolerances = append(tolerances, func(d difference) bool {
		return d.Path[0] == "terminated_early" && d.Want == true && d.Request["terminate_after"] != nil && shapes[d.Corpus.Name].Deleted != nil
	})
	// The server lists the names in the order of a hash table.
	tolerances = append(tolerances, func(d difference) bool {
		end := slices.Index(d.Path, "matched_queries") + 1
		names := func(response obj) (sorted []string) {
			list, _ := dig(response, d.Path[:end]...).([]any)
			for _, name := range list {
				sorted = append(sorted, fmt.Sprint(name))
			}
			slices.Sort(sorted)
			return sorted
		}
		return end > 0 && names(d.GotResponse) != nil && slices.Equal(names(d.GotResponse), names(d.WantResponse))
	})
}

// pattern returns the name of a field, of an object around it, or a pattern that fits either.
func pattern(g *gen, f *field) string {
	name := f.Name
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && g.Chance(0.3) {
		name = name[:dot]
	}
	cut := g.IntN(len(name))
	return pick(g, name, name, name, name+".*", name[:cut]+"*", "*"+name[cut:], name[:cut/2]+"*"+name[cut:])
}

func patterns(g *gen) (list []any) {
	for range g.Between(1, 3) {
		list = append(list, pattern(g, pick(g, g.AllFields...)))
	}
	return list
}

// fetchOptions returns what hits, top hits and inner hits all take.
func fetchOptions(g *gen) obj {
	o := g.Maybe(0.6, obj{}, "_source", false, true, patterns(g), patterns(g)[0],
		obj{"excludes": patterns(g)}, obj{"includes": patterns(g), "excludes": patterns(g)})
	g.Maybe(0.15, o, "version", true)
	if g.Scope == "" {
		g.Maybe(0.15, o, "seq_no_primary_term", true)
	}
	var fields, docValues []any
	for range g.Between(1, 4) {
		f := pick(g, g.AllFields...)
		fields = append(fields, pick[any](g, pattern(g, f), formatted(g, f, false)))
		if f = g.Field(); f != nil && hasColumn(f) {
			docValues = append(docValues, pick[any](g, f.Name, formatted(g, f, true)))
		}
	}
	g.Maybe(0.4, o, "fields", fields, fields, []any{"*"})
	g.Maybe(0.3, o, "docvalue_fields", append(docValues, pick(g, "_id", "_index", "_seq_no", "nowhere")))
	g.Maybe(0.2, o, "stored_fields", []any{pick(g, g.AllFields...).Name, "_source"}, "*", []any{}, pick(g, g.AllFields...).Name)
	if f := g.Field("integer", "keyword", "double"); f != nil && hasColumn(f) {
		g.Maybe(0.1, o, "script_fields", obj{
			"size":  obj{"script": fmt.Sprintf("doc['%s'].size() * 2", f.Name)},
			"first": obj{"script": fmt.Sprintf("doc['%s'].value", f.Name), "ignore_failure": true},
		})
	}
	return o
}

func formatted(g *gen, f *field, isDocValue bool) obj {
	o := obj{"field": f.Name}
	switch {
	case slices.Contains(dateTypes, f.Type):
		o["format"] = pick(g, "epoch_millis", "yyyy-MM-dd HH:mm", "strict_date_optional_time_nanos", "epoch_second")
	case isDocValue && slices.Contains(numberTypes, f.Type) && f.Type != "unsigned_long":
		o["format"] = pick(g, "0.00", "#,###", "use_field_mapping")
	case !isDocValue && f.Type == "geo_point":
		o["format"] = pick(g, "wkt", "geojson")
	}
	return o
}

func TestFetch(t *testing.T) {
	compare(t, resultCorpora, 40, func(g *gen) obj {
		body := fetchOptions(g)
		if g.Chance(0.05) {
			body = g.Maybe(0.5, obj{"stored_fields": "_none_"}, "version", true)
		}
		body["query"], body["from"], body["size"] = simpleQuery(g), g.IntN(30), 5
		return body
	})
}

// anyQuery leaves out the generators that cannot read the odd values of the corpus "stored".
func anyQuery(g *gen) obj {
	if g.Name == "stored" {
		return simpleQuery(g)
	}
	return g.Query()
}

func named(g *gen, name string) obj {
	return obj{"bool": obj{"must": simpleQuery(g), "_name": name}}
}

func TestPagesAndTotals(t *testing.T) {
	compare(t, resultCorpora, 30, func(g *gen) obj {
		body := obj{"_source": false}
		g.Maybe(0.9, body, "query", simpleQuery(g), anyQuery(g), obj{"bool": obj{"should": []any{named(g, "a"), named(g, "b")}}})
		g.Maybe(0.5, body, "size", 0, 1, 50)
		g.Maybe(0.3, body, "from", 2, 40)
		g.Maybe(0.5, body, "track_total_hits", true, false, -1, 0, 1, 100)
		g.Maybe(0.3, body, "min_score", -1, 0.3, 1, 3)
		g.Maybe(0.3, body, "post_filter", anyQuery(g), named(g, "after"))
		g.Maybe(0.2, body, "sort", sortList(g))
		g.Maybe(0.2, body, "aggs", obj{"all": obj{"filter": obj{"match_all": obj{}}}})
		g.Maybe(0.1, body, "timeout", "1m", "-1")
		if body["size"] != 0 { // or else the server counts whole segments, past the limit
			g.Maybe(0.15, body, "terminate_after", 1, 20, 400)
		}
		return body
	})
}

func TestRescore(t *testing.T) {
	compare(t, resultCorpora, 20, func(g *gen) obj {
		var rescores []any
		for range pick(g, 1, 1, 2, 3) {
			second := obj{"rescore_query": pick(g, simpleQuery(g), anyQuery(g), named(g, "second"))}
			g.Maybe(0.5, second, "query_weight", 0, 0.7, 2, -1)
			g.Maybe(0.5, second, "rescore_query_weight", 0.3, 1.5, -2)
			g.Maybe(0.7, second, "score_mode", "total", "multiply", "avg", "max", "min")
			rescores = append(rescores, g.Maybe(0.7, obj{"query": second}, "window_size", 0, 3, 25, 200))
		}
		body := obj{"query": simpleQuery(g), "_source": false, "rescore": pick[any](g, rescores, rescores[0])}
		g.Maybe(0.4, body, "size", 0, 2, 30)
		g.Maybe(0.2, body, "aggs", obj{"top": obj{"top_hits": obj{"_source": false}}})
		if g.Name == "movies" && g.Chance(0.3) {
			second := obj{"rescore_query": obj{"match": obj{"title": "the of"}}, "query_weight": 0.5, "score_mode": pick(g, "total", "multiply")}
			body["query"], body["rescore"], body["explain"] = obj{"match": obj{"extract": g.Word(g.Field("text")) + " film"}}, obj{"query": second}, true
		}
		return g.Maybe(0.3, body, "from", 4)
	})
}

func collapseField(g *gen) *field {
	f := g.Field("keyword", "long", "integer", "short", "byte", "double", "float", "half_float", "unsigned_long")
	if f == nil || !hasColumn(f) || f.Multi && g.Chance(0.9) {
		return nil
	}
	return f
}

func innerHits(g *gen) obj {
	o := g.Maybe(0.6, obj{}, "_source", false)
	if g.Chance(0.5) {
		maps.Copy(o, fetchOptions(g))
	}
	g.Maybe(0.5, o, "size", 0, 1, 5)
	g.Maybe(0.2, o, "from", 1)
	if f := g.Field("text"); f != nil {
		g.Maybe(0.2, o, "highlight", obj{"fields": obj{f.Name: obj{}}})
	}
	// For nested hits the server computes no scores unless they are sorted by them, whatever track_scores says.
	if g.Maybe(0.4, o, "sort", sortList(g)); g.Scope == "" || o["sort"] == nil {
		g.Maybe(0.2, o, "track_scores", true)
	}
	return o
}

func TestCollapse(t *testing.T) {
	compare(t, []string{"logs", "movies", "places", "synthetic", "synthetic3"}, 20, func(g *gen) obj {
		f := collapseField(g)
		if f == nil {
			return nil
		}
		collapse := obj{"field": f.Name}
		body := obj{"query": simpleQuery(g), "collapse": collapse, "_source": false}
		if g.Chance(0.4) {
			first, second := innerHits(g), innerHits(g)
			first["name"], second["name"] = "first", "second"
			for _, inner := range []obj{first, second} { // Here the server forgets ignore_failure, and loses shards in silence.
				scripts, _ := inner["script_fields"].(obj)
				delete(scripts, "first")
			}
			if again := collapseField(g); again != nil && !again.Multi { // whose error the server would swallow
				g.Maybe(0.3, first, "collapse", obj{"field": again.Name})
			}
			collapse["inner_hits"], body["size"] = pick[any](g, first, []any{first, second}), 3
		}
		g.Maybe(0.2, body, "post_filter", simpleQuery(g))
		g.Maybe(0.2, body, "track_scores", true)
		if g.Chance(0.15) {
			body["sort"] = obj{f.Name: pick(g, "asc", "desc")}
			return continued(g, body)
		}
		g.Maybe(0.5, body, "sort", sortList(g))
		return g.Maybe(0.3, body, "from", 3)
	})
}

// nestedWithHits returns a nested query below the generator's scope that asks for inner hits.
// The server reports a name with the inner hits of other queries too, so only one that is alone may have one.
func nestedWithHits(g *gen, name string, alone bool) obj {
	paths := slices.DeleteFunc(slices.Clone(g.NestedPaths), func(path string) bool { return !isBelow(path, g.Scope) })
	if len(paths) == 0 {
		return nil
	}
	path := pick(g, paths...)
	inside := g.Within(path)
	query := simpleQuery(inside)
	if deeper := nestedWithHits(inside, name+"-deeper", false); deeper != nil && g.Chance(0.6) {
		query = obj{"bool": obj{"should": []any{query, deeper}}}
	} else if alone && g.Chance(0.5) {
		query = named(inside, "inside")
	}
	return obj{"nested": obj{"path": path, "query": query, "inner_hits": g.Maybe(0.6, innerHits(inside), "name", name)}}
}

func TestInnerHits(t *testing.T) {
	compare(t, []string{"nested", "stored", "synthetic", "synthetic3"}, 30, func(g *gen) obj {
		alone := g.Chance(0.8)
		body := obj{"query": nestedWithHits(g, "a", alone), "_source": false, "size": 4}
		g.Maybe(0.2, body, "query", obj{"bool": obj{"should": []any{simpleQuery(g), body["query"]}}})
		if !alone {
			body["post_filter"] = nestedWithHits(g, "b", false)
			return body
		}
		return g.Maybe(0.2, body, "post_filter", obj{"match_all": obj{"_name": "beside"}})
	})
}
