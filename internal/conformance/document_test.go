//go:build servers

package conformance

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot"
)

type object = map[string]any

// document is a record for the builder, with what a client would send a server in its place.
type document struct {
	record snapshot.Record

	id, routing string
	version     int64 // 0 if the server is to choose
	source      string
}

func newDocument(id, source string) document {
	return document{record: snapshot.Record{ID: id, Source: []byte(source)}, id: id, source: source}
}

var leadingID = regexp.MustCompile(`^\{"_id":("[^"\\]*"),?`)

// fromRecord takes a record whose id is beside its source, or is the source's first member.
func fromRecord(r snapshot.Record) document {
	r.Source = bytes.Clone(r.Source)
	d := document{record: r, id: r.ID, source: string(r.Source)}
	if match := leadingID.FindStringSubmatch(d.source); match != nil {
		d.id, d.source = strings.Trim(match[1], `"`), "{"+d.source[len(match[0]):]
	}
	return d
}

func corpus(t *testing.T, name string, limit int) (docs []document) {
	t.Helper()
	for _, line := range oracle.Corpus(t, name, limit) {
		docs = append(docs, fromRecord(snapshot.Record{Source: line}))
	}
	return docs
}

// action returns the line that precedes the document in a bulk request.
func (d document) action(verb string) string {
	meta := object{"_id": d.id}
	if d.routing != "" {
		meta["routing"] = d.routing
	}
	if d.version != 0 && verb == "index" {
		meta["version"], meta["version_type"] = d.version, "external"
	}
	return encode(object{verb: meta}) + "\n"
}

// leaves calls visit with each value in the document that is neither an object nor an array.
func (d document) leaves(visit func(path string, value any)) {
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case object:
			for _, key := range sortedKeys(v) {
				walk(join(path, key), v[key])
			}
		case []any:
			for _, item := range v {
				walk(path, item)
			}
		default:
			visit(path, v)
		}
	}
	var source any
	decoder := json.NewDecoder(strings.NewReader(d.source))
	decoder.UseNumber()
	if decoder.Decode(&source) == nil {
		walk("", source)
	}
}

// spread returns at most n items, evenly spaced.
func spread[T any](items []T, n int) (some []T) {
	n = min(n, len(items))
	for i := range n {
		some = append(some, items[i*len(items)/n])
	}
	return some
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// diffJSON describes the first difference between two decoded JSON values.
func diffJSON(got, want any) string {
	return oracle.Diff([]string{encode(got)}, []string{encode(want)})
}
