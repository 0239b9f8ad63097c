//go:build servers

package searches

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// scoreUlps is how many float32 steps apart two scores may be.
	scoreUlps = 4
	// sumError is the relative error allowed in an aggregation's sums, whose order of addition is free.
	sumError = 1e-9
)

// difference is a place where the responses differ. Values are decoded JSON, or [absent].
type difference struct {
	// Path has keys and indexes, such as ["aggregations", "a", "buckets", "0", "b", "value"].
	Path      []string
	Got, Want any
	// Request is the body, and GotResponse and WantResponse are the whole responses.
	Request, GotResponse, WantResponse obj
	Corpus                             *corpus
}

const absent = "(absent)"

// tolerances accept the differences that an approximate feature is allowed. Files add theirs in init functions.
var tolerances []func(difference) bool

func (d difference) String() string {
	got, _ := json.Marshal(d.Got)
	want, _ := json.Marshal(d.Want)
	return fmt.Sprintf("at %s\n  ours:   %.700s\n  server: %.700s", strings.Join(d.Path, "."), got, want)
}

// differ finds the first difference between two responses.
type differ struct {
	difference
	sortsByScore bool
}

// same compares two values at d.Path plus key. If it reports false, d holds the difference.
func (d *differ) same(key string, got, want any) bool {
	d.Path = append(d.Path, key)
	depth := len(d.Path)
	if !d.sameValue(got, want) {
		if len(d.Path) > depth {
			return false
		}
		d.Got, d.Want = got, want
		if !slices.ContainsFunc(tolerances, func(accept func(difference) bool) bool { return accept(d.difference) }) {
			return false
		}
	}
	d.Path = d.Path[:depth-1]
	return true
}

func (d *differ) sameValue(got, want any) bool {
	switch want := want.(type) {
	case obj:
		got, ok := got.(obj)
		return ok && d.sameObject(got, want)
	case []any:
		got, ok := got.([]any)
		return ok && d.sameArray(got, want)
	case json.Number:
		got, ok := got.(json.Number)
		return ok && d.sameNumber(got, want)
	}
	return got == want
}

func (d *differ) sameObject(got, want obj) bool {
	keys := slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
	slices.Sort(keys)
	member := func(o obj, key string) any {
		if value, found := o[key]; found {
			return value
		}
		return absent
	}
	for _, key := range slices.Compact(keys) {
		ofProcess := key == "took" && len(d.Path) == 0 || key == "_node"
		if !ofProcess && !d.same(key, member(got, key), member(want, key)) {
			return false
		}
	}
	return true
}

func (d *differ) sameArray(got, want []any) bool {
	if n := len(d.Path); n >= 2 && d.Path[n-1] == "hits" && d.Path[n-2] == "hits" {
		got = alignHits(got, want)
		if gotIDs, wantIDs := describeHits(got), describeHits(want); !slices.EqualFunc(got, want, sameHit) {
			return d.same("(order)", gotIDs, wantIDs)
		}
	}
	for i := range min(len(got), len(want)) {
		if !d.same(strconv.Itoa(i), got[i], want[i]) {
			return false
		}
	}
	return len(got) == len(want)
}

func (d *differ) sameNumber(got, want json.Number) bool {
	if got == want || !strings.ContainsAny(string(got+want), ".eE") {
		return got == want
	}
	x, y := asFloat(got), asFloat(want)
	key, within := d.Path[len(d.Path)-1], func(key string) bool { return slices.Contains(d.Path, key) }
	switch {
	case x == y:
		return true
	case within("_source") || within("fields"):
		return false
	case key == "_score" || key == "max_score" || within("_explanation") || within("matched_queries"),
		key == "score" && within("suggest"), within("sort") && d.sortsByScore:
		return closeScores(x, y)
	case within("aggregations") && !within("hits") && !within("key") && !within("after_key") && !slices.Contains([]string{"from", "to", "min", "max"}, key):
		return math.Abs(x-y) <= sumError*max(math.Abs(x), math.Abs(y))
	}
	return false
}

func closeScores(x, y float64) bool {
	steps := int64(math.Float32bits(float32(x))) - int64(math.Float32bits(float32(y)))
	return max(steps, -steps) <= scoreUlps
}

func hitName(hit any) string {
	members, _ := hit.(obj)
	if nested, found := members["_nested"]; found {
		return fmt.Sprint(members["_id"], nested)
	}
	return fmt.Sprint(members["_id"])
}

func hitScore(hit any) float64 {
	members, _ := hit.(obj)
	return float64(float32(asFloat(members["_score"])))
}

func sameHit(a, b any) bool { return hitName(a) == hitName(b) }

// describeHits lists hits briefly, with what orders them.
func describeHits(hits []any) string {
	var list []string
	for _, hit := range hits {
		members, _ := hit.(obj)
		order, sorted := members["sort"]
		if !sorted {
			order = members["_score"]
		}
		list = append(list, fmt.Sprint(hitName(hit), "=", order))
	}
	return strings.Join(list, " ")
}

// alignHits puts our hits in the server's order, if the rounding of scores explains the difference.
// Where both sides have the very same scores, ties must break alike.
func alignHits(got, want []any) []any {
	if len(got) != len(want) {
		return got
	}
	aligned, rounded := slices.Clone(got), false
	for i, hit := range want {
		score := hitScore(hit)
		if !closeScores(hitScore(got[i]), score) {
			return got
		}
		switch j := slices.IndexFunc(got, func(ours any) bool { return sameHit(ours, hit) }); {
		case sameHit(got[i], hit):
		case j >= 0:
			aligned[i] = got[j]
		case closeScores(score, hitScore(want[0])) || closeScores(score, hitScore(want[len(want)-1])):
			aligned[i] = hit // ours is just off the page
		default:
			return got
		}
		rounded = rounded || hitScore(got[i]) != score || hitScore(aligned[i]) != score
	}
	if !rounded {
		return got
	}
	return aligned
}
