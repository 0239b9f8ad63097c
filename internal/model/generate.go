package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/update"
	"github.com/shardsmith/shardsmith/query"
)

// Mappings has the fields that a [Generator] fills, but for the dynamic ones:
// the numbers d0, d1 and so on, and the strings o.s0, o.s1 and so on.
const Mappings = `{"properties": {"n": {"type": "long"}, "tag": {"type": "keyword"}, "text": {"type": "text"},
	"kids": {"type": "nested", "properties": {"tag": {"type": "keyword"}, "age": {"type": "integer"}}}}}`

// Words are the values of the keywords, and make up the texts.
var Words = []string{"red", "green", "blue", "grey"}

// longTerm is one byte more than a term may have.
var longTerm = strings.Repeat("x", 32767)

// fits reports whether a generated document suits [Mappings].
func fits(doc Object) bool {
	if _, isObject := doc["n"].(Object); doc == nil || isObject || doc["age"] == "seven" || doc["tag"] == longTerm {
		return false
	}
	kids, _ := doc["kids"].([]any)
	return !slices.ContainsFunc(kids, func(kid any) bool { return !fits(kid.(Object)) })
}

// scripts has what each does to a source, and the ctx.op that it leaves, or "fail".
var scripts = map[string]func(source, params Object) (op string){
	"ctx._source.n += params.n": func(source, params Object) string {
		n, isNumber := source["n"].(json.Number)
		if !isNumber {
			return "fail"
		}
		source["n"] = json.Number(strconv.FormatInt(Int(n)+Int(params["n"]), 10))
		return "index"
	},
	"if (ctx._source.tag == params.tag) { ctx.op = 'none' } else { ctx._source.tag = params.tag }": func(source, params Object) string {
		if source["tag"] == params["tag"] {
			return "noop"
		}
		source["tag"] = params["tag"]
		return "index"
	},
	"if (ctx._source.remove('kids') == null) { ctx.op = 'delete' }": func(source, _ Object) string {
		if source["kids"] == nil {
			return "delete"
		}
		delete(source, "kids")
		return "index"
	},
}

// Int returns a json.Number, or 0 for anything else.
func Int(value any) int64 {
	number, _ := value.(json.Number)
	n, _ := number.Int64()
	return n
}

// Generator makes random actions. The lower its choices, the plainer they are.
type Generator struct {
	// Choose returns a number from 0 up to, and without, n.
	Choose func(n int) int
	// IDs is how many there are.
	IDs int
	// Routings has those to choose from, if any.
	Routings []string
	// Shard returns the model in which an action finds what its conditions should nearly or exactly be.
	Shard func(id, routing string) *Shard
}

// ID returns the id of some number. Numbers, Base64 and other texts are each stored in their own way.
func ID(n int) string { return fmt.Sprintf([]string{"%d", "doc%d", "é/%d"}[n%3], n) }

func (g Generator) oneIn(n int) bool { return g.Choose(n) == n/2 }

func (g Generator) word() string { return Words[g.Choose(len(Words))] }

// Action returns a valid action, although its document may be bad.
func (g Generator) Action() index.Action {
	verbs := []index.Verb{index.Put, index.Update, index.Delete, index.Create, index.Put, index.Update}
	a := index.Action{Verb: verbs[g.Choose(len(verbs))], ID: ID(g.Choose(g.IDs))}
	if len(g.Routings) > 0 {
		a.Routing = g.Routings[g.Choose(len(g.Routings))]
	}
	switch a.Verb {
	case index.Put, index.Create:
		if a.Source = g.document(); g.oneIn(40) {
			a.Source = a.Source[:len(a.Source)-1]
		}
	case index.Update:
		a.Change = g.change()
	}
	shard := g.Shard(a.ID, a.Routing)
	switch upserts := a.Change != nil && (a.Change.DocAsUpsert || a.Change.Upsert != nil); {
	case a.Verb == index.Create:
	case !upserts && g.oneIn(4):
		a.If = new(shard.Last)
		if doc, exists := shard.Docs[a.ID]; exists && !g.oneIn(3) {
			*a.If = doc.Revision
		}
		if a.If.SeqNo = max(a.If.SeqNo, 0); g.oneIn(8) {
			a.If.PrimaryTerm++
		}
	case a.Verb == index.Update:
		a.Retries = g.Choose(2)
	case g.oneIn(3):
		version, _ := shard.Version(a.ID)
		a.Versioning = []index.Versioning{index.External, index.ExternalGTE}[g.Choose(2)]
		a.Version = max(0, version+[]int64{1, 0, -1, 1 << 40}[g.Choose(4)])
	}
	return a
}

func (g Generator) change() *update.Request {
	r := new(update.Request)
	if g.oneIn(2) {
		source := slices.Sorted(maps.Keys(scripts))[g.Choose(len(scripts))]
		r.Script = &query.Script{Source: source, Params: Object{"n": json.Number(strconv.Itoa(g.Choose(5))), "tag": g.word()}}
	} else {
		r.Doc = Encode(g.fields(5))
		r.DocAsUpsert, r.AlwaysWrite = g.oneIn(4), g.oneIn(5)
	}
	if g.oneIn(3) {
		r.Upsert = g.document()
		r.ScriptedUpsert = r.Script != nil && g.oneIn(2)
	}
	return r
}

func (g Generator) document() []byte { return Encode(g.fields(2)) }

// fields returns a document that has each field once in so many times.
func (g Generator) fields(rarity int) Object {
	doc := Object{}
	if g.oneIn(rarity) {
		// The last is one that a float64 would round.
		doc["n"] = []any{1, 2, nil, -7, 1<<53 + 1}[g.Choose(5)]
	}
	if g.oneIn(rarity) {
		doc["tag"] = g.word()
	}
	if g.oneIn(rarity) {
		doc["text"] = strings.Repeat(g.word()+" ", 1+g.Choose(3)) + g.word()
	}
	if g.oneIn(rarity) {
		kids := make([]any, g.Choose(4))
		for i := range kids {
			kids[i] = Object{"tag": g.word(), "age": g.Choose(3)}
		}
		doc["kids"] = kids
	}
	if g.oneIn(2 * rarity) {
		doc[fmt.Sprint("d", g.Choose(4))] = g.Choose(3)
	}
	if g.oneIn(2 * rarity) {
		doc["o"] = Object{fmt.Sprint("s", g.Choose(3)): g.word()}
	}
	if g.oneIn(12) {
		maps.Copy(doc, []Object{
			{"tag": longTerm}, {"kids": []any{Object{"tag": "red"}, Object{"tag": longTerm}}},
			{"n": Object{}}, {"kids": []any{Object{"age": "seven"}}},
		}[g.Choose(4)])
	}
	return doc
}
