//go:build servers

package searches

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/search"
)

// shapes has each corpus's number of documents short of the full size, and its layout on both sides.
var shapes = map[string]struct {
	docs int
	searchtest.Options
}{
	"text":         {3000, searchtest.Options{Shards: 1, Segments: 3}},
	"movies":       {3000, searchtest.Options{Shards: 3, Segments: 2}},
	"logs":         {4000, searchtest.Options{Shards: 3, Segments: 2}},
	"places":       {4000, searchtest.Options{Shards: 1, Segments: 2}},
	"multilingual": {2000, searchtest.Options{Shards: 1, Segments: 2}},
	"relevance":    {1400, searchtest.Options{Shards: 1, Segments: 2}},
	"nested":       {100, searchtest.Options{Shards: 1, Segments: 2}},
	// These two have every type of field and two nested levels: see searchtest.Synthetic.
	"synthetic":  {2000, searchtest.Options{Shards: 1, Segments: 3}},
	"synthetic3": {2000, searchtest.Options{Shards: 3, Segments: 2, Deleted: func(doc int) bool { return doc%11 == 3 }}},
}

// allCorpora lists the corpora by name.
var allCorpora = slices.Sorted(maps.Keys(shapes))

// ownCorpora are those that only one file's tests use. It adds them in an init function.
var ownCorpora = map[string]func() searchtest.Corpus{}

// corpus is the same documents, in the same order, on a server and in our segments.
type corpus struct {
	Name string
	// IndexName is the name on both sides.
	IndexName string
	Server    oracle.Server
	Ours      *searchtest.Index
	Searcher  *search.Index
	// AllFields has the leaf fields and multi-fields of every nested level, by name.
	AllFields []*field
	// NestedPaths has the paths of the nested objects, in order.
	NestedPaths []string

	samples  []int // the live documents from which values are picked
	bulkSize int
}

var loadedCorpora = map[[2]string]*corpus{}

// loadCorpus returns a corpus, which is loaded once in a process. Tests that call it do not run in parallel.
func loadCorpus(t *testing.T, server oracle.Server, name string) *corpus {
	t.Helper()
	key := [2]string{server.URL, name}
	if loadedCorpora[key] == nil {
		c, docs, deleted := newCorpus(t, name)
		c.Server = server
		server.AllowScripts(t)
		c.upload(t, docs, deleted)
		loadedCorpora[key] = c
	}
	return loadedCorpora[key]
}

// newCorpus returns a corpus that has no server yet, its documents, and which of those are deleted.
func newCorpus(t *testing.T, name string) (c *corpus, docs [][]byte, deleted []int) {
	shape := shapes[name]
	source := readCorpus(t, name, shape.docs)
	c = &corpus{Name: name, IndexName: "searches-" + name, Ours: searchtest.Build(t, source, shape.Options), bulkSize: 5000}
	if oracle.Full() { // so that one server can keep both sizes
		c.IndexName += "-full"
	}
	c.Searcher = &search.Index{Name: c.IndexName, Config: c.Ours.Config, Shards: c.Ours.Shards}
	for doc := range source.Docs {
		if shape.Deleted != nil && shape.Deleted(doc) {
			deleted = append(deleted, doc)
		} else if doc%(len(source.Docs)/5000+1) == 0 {
			c.samples = append(c.samples, doc)
		}
	}
	c.findFields(t, source.Docs)
	return c, source.Docs, deleted
}

func readCorpus(t *testing.T, name string, docs int) searchtest.Corpus {
	switch synthetic := strings.HasPrefix(name, "synthetic"); {
	case ownCorpora[name] != nil:
		return ownCorpora[name]()
	case synthetic && oracle.Full():
		return searchtest.Synthetic{Docs: 80000, Nested: true}.Corpus()
	case synthetic:
		return searchtest.Synthetic{Docs: docs, Nested: true}.Corpus()
	case oracle.Full():
		return searchtest.Shared(t, name, -1)
	case name != "logs" && name != "places":
		return searchtest.Shared(t, name, docs)
	}
	// These are grouped by site and by country, so that their starts are not typical.
	source := searchtest.Shared(t, name, -1)
	for i := range docs {
		source.Docs[i] = source.Docs[i*len(source.Docs)/docs]
	}
	source.Docs = source.Docs[:docs]
	return source
}

// serverSettings keep the server's documents in order, and its answers free of caches and of timing.
var serverSettings = obj{
	"index.number_of_replicas":                    0,
	"index.refresh_interval":                      -1,
	"index.translog.durability":                   "async",
	"index.merge.policy":                          "log_byte_size",
	"index.merge_on_flush.enabled":                false,
	"index.requests.cache.enable":                 false,
	"index.queries.cache.enabled":                 false,
	"index.search.concurrent_segment_search.mode": "none",
}

// upload gives the server the corpus in segments like ours, unless an alias shows that it has just that.
func (c *corpus) upload(t *testing.T, docs [][]byte, deleted []int) {
	body := decodeJSON(t, encodeJSON(t, c.Ours.Config)).(obj)
	settings := obj{}
	for _, part := range []obj{c.Ours.Config.Settings, serverSettings} {
		maps.Copy(settings, part)
	}
	body["settings"] = settings
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%s %v %d", encodeJSON(t, body), deleted, len(c.Ours.Shards[0]))
	for _, doc := range docs {
		_, _ = hash.Write(doc)
	}
	index := "/" + c.IndexName
	alias := fmt.Sprintf("%s/_alias/%s-%.6x", index, c.IndexName, hash.Sum(nil))
	if status, _ := c.Server.Try(t, "GET", alias, nil); status == 200 {
		return
	}
	c.Server.Do(t, "DELETE", index+"?ignore_unavailable=true", nil, nil)
	c.Server.Do(t, "PUT", index, body, nil)
	c.fill(t, docs, deleted)
	for shard := range c.Ours.Shards {
		c.checkOrder(t, shard, deleted)
	}
	c.Server.Do(t, "POST", index+"/_flush", nil, nil)
	c.Server.Do(t, "PUT", alias, nil, nil)
}

// fill writes the documents to the server's index, a segment at a time.
func (c *corpus) fill(t *testing.T, docs [][]byte, deleted []int) {
	parser, origins := c.Ours.Config.Mapping.NewParser(), slices.Clone(c.Ours.Origins)
	for segment := range c.Ours.Shards[0] {
		var batch []int
		for shard, views := range c.Ours.Shards {
			size := views[segment].Docs()
			batch, origins[shard] = append(batch, origins[shard][:size]...), origins[shard][size:]
		}
		c.bulk(t, "index", slices.Compact(batch), func(doc int) []byte {
			_ = parser.Scan(docs[doc]) // it has been indexed
			_, _, _ = parser.Take("_id")
			return append(bytes.Clone(parser.Source()), '\n')
		})
	}
	c.bulk(t, "delete", deleted, func(int) []byte { return nil })
}

// bulk applies an action to documents in order, and then ends the server's segments.
func (c *corpus) bulk(t *testing.T, action string, docs []int, source func(doc int) []byte) {
	for chunk := range slices.Chunk(docs, c.bulkSize) {
		var lines []byte
		for _, doc := range chunk {
			lines = fmt.Appendf(lines, "%s\n%s", encodeJSON(t, obj{action: obj{"_id": c.Ours.IDs[doc]}}), source(doc))
		}
		var reply struct{ Items []any }
		if c.Server.Do(t, "POST", "/"+c.IndexName+"/_bulk?filter_path=items.*.error", lines, &reply); len(reply.Items) > 0 {
			t.Fatalf("%s: %v", c.Name, reply.Items[0])
		}
	}
	c.Server.Do(t, "POST", "/"+c.IndexName+"/_refresh", nil, nil)
}

// checkOrder fails unless the server has just our live documents in a shard, under the same numbers.
func (c *corpus) checkOrder(t *testing.T, shard int, deleted []int) {
	var got, want []string
	origins := c.Ours.Origins[shard]
	for number, doc := range origins {
		if _, gone := slices.BinarySearch(deleted, doc); !gone && (number == len(origins)-1 || origins[number+1] != doc) {
			got = append(got, fmt.Sprint(c.Ours.IDs[doc], " ", number))
		}
	}
	for body := (obj{"sort": "_doc", "size": 10000, "_source": false}); ; {
		var reply struct {
			Hits struct {
				Hits []struct {
					ID   string `json:"_id"`
					Sort []json.Number
				}
			}
		}
		c.Server.Do(t, "POST", fmt.Sprintf("/%s/_search?preference=_shards:%d", c.IndexName, shard), body, &reply)
		if len(reply.Hits.Hits) == 0 {
			break
		}
		for _, hit := range reply.Hits.Hits {
			want, body["search_after"] = append(want, fmt.Sprint(hit.ID, " ", hit.Sort[0])), hit.Sort
		}
	}
	if diff := oracle.Diff(got, want); diff != "" {
		t.Fatalf("%s: the server orders shard %d differently: %s", c.Name, shard, diff)
	}
}

func encodeJSON(t *testing.T, value any) []byte {
	t.Helper()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	return bytes.TrimSpace(text.Bytes())
}

// decodeJSON keeps numbers exact, as json.Number.
func decodeJSON(t *testing.T, text []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v: %.2000s", err, text)
	}
	return value
}
