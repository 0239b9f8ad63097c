//go:build servers

package searches

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

func init() {
	queries.AddCompound(8, functionScoreQuery)
	queries.AddCompound(2, scriptScoreQuery)
	queries.Add(2, scriptQuery)
	features.Add(2, scriptFields)
}

var scoringCorpora = []string{"synthetic", "synthetic3", "places", "logs"}

func TestFunctionScore(t *testing.T) {
	compare(t, scoringCorpora, 60, func(g *gen) obj {
		g.Depth = 1
		return maybeExplained(g, functionScoreQuery(g))
	})
}

func TestScriptQueries(t *testing.T) {
	compare(t, scoringCorpora[:2], 40, func(g *gen) obj {
		g.Depth = 1
		if q := pick(g, scriptScoreQuery, scriptQuery)(g); q != nil {
			return maybeExplained(g, q)
		}
		return nil
	})
}

func maybeExplained(g *gen, query obj) obj {
	body := obj{"query": query, "_source": false}
	if g.Chance(0.3) {
		body["explain"], body["size"] = true, 3
	}
	return body
}

func TestScriptFields(t *testing.T) { compare(t, scoringCorpora[:1], 50, scriptFields) }

func functionScoreQuery(g *gen) obj {
	body := obj{}
	if g.Chance(0.3) {
		body = scoreFunction(g)
	} else {
		functions := []any{}
		for range g.Between(0, 4) {
			f := scoreFunction(g)
			if g.Chance(0.5) {
				f["filter"] = g.Query()
			}
			functions = append(functions, g.Maybe(0.1, g.Maybe(0.4, f, "weight", 0, 0.3, 2, 23), "_name", "f"))
		}
		body["functions"] = functions
	}
	if g.Chance(0.7) {
		body["query"] = g.Query()
	}
	g.Maybe(0.7, body, "score_mode", "multiply", "sum", "avg", "first", "max", "min")
	g.Maybe(0.7, body, "boost_mode", "multiply", "replace", "sum", "avg", "max", "min")
	g.Maybe(0.15, body, "max_boost", 0.5, 3)
	g.Maybe(0.15, body, "min_score", 0.1, 0.7, 2)
	return obj{"function_score": g.Maybe(0.2, body, "boost", 0.5, 3)}
}

func scoreFunction(g *gen) obj {
	for {
		if f := pick(g, weightFunction, factorFunction, factorFunction, decayFunction, decayFunction, decayFunction, randomFunction, scriptFunction)(g); f != nil {
			return f
		}
	}
}

func weightFunction(g *gen) obj { return obj{"weight": pick(g, 0.1, 1.5, 7)} }

func factorFunction(g *gen) obj {
	f := g.Field(slices.Concat(numberTypes, dateTypes, []string{"boolean"})...)
	if f == nil || g.Chance(0.05) {
		return obj{"field_value_factor": obj{"field": "unmapped", "missing": 2.5}}
	}
	body := obj{"field": f.Name, "missing": pick(g, 1, 2.5)}
	g.Maybe(0.9, body, "modifier", "none", "log", "log1p", "log2p", "ln", "ln1p", "ln2p", "square", "sqrt", "reciprocal")
	// Whether a value that gives no valid score is an error depends on which documents the server
	// skips. So only the outermost query has such values, and the others keep to what always works.
	if g.Depth > 1 || g.Chance(0.7) {
		if body["modifier"] = pick(g, "none", "log1p", "log2p", "ln1p", "ln2p", "sqrt"); hasNegative(f) {
			body["modifier"] = "square"
		}
		if f.Type == "unsigned_long" || f.Name == "big" {
			body["factor"] = 1e-15
			return obj{"field_value_factor": body}
		}
	}
	return obj{"field_value_factor": g.Maybe(0.5, body, "factor", 0.01, 1.2, 3)}
}

func hasNegative(f *field) bool {
	return slices.ContainsFunc(slices.Concat(f.values...), func(value any) bool { return asFloat(value) < 0 })
}

// decayFunction leaves out date_nanos, for which the server takes nanoseconds of the origin from
// milliseconds of the values, and scaled_float, which it refuses.
func decayFunction(g *gen) obj {
	f := g.Field(pick(g, append([]string{"double", "float", "half_float"}, integerTypes...), []string{"date"}, []string{"geo_point"})...)
	if f == nil {
		return nil
	}
	var body obj
	switch f.Type {
	case "date":
		body = obj{"origin": g.Value(f), "scale": pick(g, "3h", "90m", "10d", "400d", "100000s")}
		if f.Mapping["format"] == nil {
			g.Maybe(0.3, body, "origin", g.Time(f).Format(time.DateOnly)+"||+1M/d", g.Time(f).UnixMilli())
		}
		g.Maybe(0.4, body, "offset", "0", "1d", "5000ms")
	case "geo_point":
		lat, lon := g.Point(f)
		body = obj{"origin": pick[any](g, obj{"lat": lat, "lon": lon}, []any{lon, lat}, fmt.Sprint(lat, ",", lon)), "scale": pick[any](g, "300km", "1000mi", 2e6)}
		g.Maybe(0.4, body, "offset", "10km", 500)
	default:
		body = obj{"origin": g.Value(f), "scale": (1 + math.Abs(g.Number(f))) * pick(g, 0.5, 3)}
		g.Maybe(0.4, body, "offset", 0, 2, "1.5")
	}
	function := obj{f.Name: g.Maybe(0.5, body, "decay", 0.1, 0.33, 0.9)}
	return obj{pick(g, "gauss", "exp", "linear"): g.Maybe(0.6, function, "multi_value_mode", "min", "max", "avg", "sum", "median")}
}

func randomFunction(g *gen) obj {
	body := obj{"seed": pick[any](g, 7, -1, 1<<40+5, "séed")}
	if f := g.Field(slices.Concat(numberTypes, dateTypes, []string{"keyword", "boolean", "ip", "geo_point"})...); f != nil && (g.Scope != "" || g.Chance(0.8)) {
		body["field"] = f.Name
	} else if g.Scope != "" {
		return nil
	}
	return obj{"random_score": body}
}

func scriptFunction(g *gen) obj {
	if script := scoreScript(g); script != nil {
		return obj{"script_score": obj{"script": script}}
	}
	return nil
}

// fieldScripts has scripts for the types of field, whose name is params.f. They are few, and vary by
// their params, since the server is slow to compile.
type fieldScripts []struct {
	types   []string
	sources []string
}

// scriptNumberTypes lacks unsigned_long, which the server's scripts see as BigInteger.
var scriptNumberTypes = append([]string{"long", "integer", "short", "byte"}, floatTypes...)

func (all fieldScripts) draw(g *gen) obj {
	group := pick(g, all...)
	f := g.Field(group.types...)
	if f == nil {
		return nil
	}
	params := obj{"f": f.Name, "k": pick[any](g, 2, 7, 0.5), "v": g.Value(f)}
	if f.Type == "geo_point" {
		params["v"] = fmt.Sprint(g.Between(-80, 80), ", ", g.Between(-170, 170))
	} else if slices.Contains(dateTypes, f.Type) {
		params["v"] = g.Time(f).Format(time.RFC3339)
	}
	return obj{"source": pick(g, group.sources...), "params": params}
}

const orOne = "if (doc[params.f].size() == 0) { return 1 } def v = doc[params.f].value; "

func scoreScript(g *gen) obj {
	return fieldScripts{
		{scriptNumberTypes, []string{
			orOne + "_score * Math.log(2 + Math.abs(v))", orOne + "Math.abs(v % 1000 / params.k) + _score", orOne + "saturation(Math.abs(v), params.k)",
			orOne + "sigmoid(Math.abs(v), 10, params.k)", orOne + "decayNumericGauss(params.v, 50, 1, 0.5, v) + decayNumericLinear(0, 500, 0, 0.2, v)",
			"double sum = 0; for (v in doc[params.f]) { sum += Math.sqrt(Math.abs(v)) } return sum",
			"Math.pow(Math.abs(doc[params.f].empty ? 3 : doc[params.f][0]), 0.3)",
		}},
		{dateTypes, []string{
			orOne + "v.hour + v.dayOfWeek.value / 10.0 + v.getMonthValue()", orOne + "v.toInstant().toEpochMilli() % 1000003 / 1e3",
			orOne + "decayDateExp(params.v, '30d', '1h', 0.5, v)",
		}},
		{[]string{"geo_point"}, []string{
			orOne + "1e6 / (1 + doc[params.f].arcDistance(10, params.k))", orOne + "v.lat + doc[params.f].lon + 270",
			orOne + "decayGeoGauss(params.v, '3000km', '10km', 0.5, v)", "doc[params.f].planeDistanceWithDefault(1, 2, 3)",
		}},
		{[]string{"keyword", "ip", "boolean"}, []string{
			orOne + "v == params.v ? _score * params.k : _score", orOne + "v.toString().length() + (doc[params.f].contains(params.v) ? 9 : 0)",
		}},
	}.draw(g)
}

func scriptScoreQuery(g *gen) obj {
	script := scoreScript(g)
	if script == nil {
		return nil
	}
	body := obj{"query": pick(g, g.Query(), obj{"match_all": obj{}}), "script": script}
	return obj{"script_score": g.Maybe(0.2, g.Maybe(0.2, body, "min_score", 0.5, 1.5), "boost", 0.3, 2)}
}

func scriptQuery(g *gen) obj {
	const present = "!doc[params.f].empty && "
	script := fieldScripts{
		{scriptNumberTypes, []string{present + "doc[params.f].value >= params.v", present + "(long) doc[params.f].value % 3 == 1", "doc[params.f].size() != 1"}},
		{dateTypes, []string{present + "doc[params.f].value.isBefore(ZonedDateTime.parse(params.v))", present + "doc[params.f].value.dayOfMonth > params.k"}},
		{[]string{"keyword", "ip", "boolean"}, []string{present + "doc[params.f].value.equals(params.v)", "doc[params.f].contains(params.v)"}},
	}.draw(g)
	if script == nil {
		return nil
	}
	return obj{"script": g.Maybe(0.2, obj{"script": script}, "boost", 2.5)}
}

func scriptFields(g *gen) obj {
	all := slices.Concat(scriptNumberTypes, dateTypes, []string{"keyword", "ip", "boolean", "geo_point"})
	script := fieldScripts{
		{all, []string{"doc[params.f]", "'' + doc[params.f]", orOne + "[v, doc[params.f].length, doc.containsKey('none'), doc['_id'].value]"}},
		{all, []string{"params._source[params.f]", "params['_source'].keySet().size()"}},
		{dateTypes, []string{orOne + "[v.year, v.dayOfYear, v.nano, v.toEpochSecond(), v.withZoneSameInstant(ZoneId.of('Asia/Kolkata')).minute, '' + v.toInstant()]"}},
	}.draw(g)
	if script == nil {
		return nil
	}
	return obj{"script_fields": obj{"s": obj{"script": script}}}
}
