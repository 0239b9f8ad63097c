//go:build servers

package mapping_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
)

func dialectOf(s oracle.Server) mapping.Dialect {
	if s.Product == "elasticsearch" {
		return mapping.Elasticsearch
	}
	return mapping.OpenSearch
}

func createIndex(t *testing.T, s oracle.Server, name string, config any) string {
	t.Helper()
	index := fmt.Sprintf("mapping-%d-%s", os.Getpid(), name)
	s.Do(t, "PUT", "/"+index, config, nil)
	t.Cleanup(func() { s.Do(t, "DELETE", "/"+index, nil, nil) })
	return index
}

// bulk indexes the documents that pass a test, and returns the server's error for each that it rejects.
func bulk(t *testing.T, s oracle.Server, index string, docs []string, send func(i int) bool) map[string]string {
	t.Helper()
	var body strings.Builder
	for i, doc := range docs {
		if send(i) {
			fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", i, doc)
		}
	}
	var reply struct {
		Items []map[string]struct {
			ID    string `json:"_id"`
			Error json.RawMessage
		}
	}
	if body.Len() > 0 {
		s.Do(t, "POST", "/"+index+"/_bulk", body.String(), &reply)
	}
	errs := map[string]string{}
	for _, item := range reply.Items {
		if result := item["index"]; result.Error != nil {
			errs[result.ID] = string(result.Error)
		}
	}
	return errs
}

func mappingOf(t *testing.T, s oracle.Server, index string) any {
	t.Helper()
	var reply map[string]any
	_, text := s.Try(t, "GET", "/"+index+"/_mapping", nil)
	if err := json.Unmarshal(bytes.ReplaceAll(text, []byte(`,"locale":""`), nil), &reply); err != nil { // "" is the default
		t.Fatal(err)
	}
	return reply[index]
}

// newerIgnored finds the differences that come from the age of an index: in one that a current
// Elasticsearch creates, _ignored has doc values and is not stored.
var newerIgnored = regexp.MustCompile(`(?m)^ *got (field|stored|\(the end of value) "_ignored".*\nwant .*\n`)

type folder string

func (f folder) Create(name string) (io.WriteCloser, error) {
	return os.Create(filepath.Join(string(f), name))
}

// TestAgainstServers checks that the server rejects the same documents, infers the same mapping
// from the rest, and holds the same in Lucene.
func TestAgainstServers(t *testing.T) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		corpus := scenario{name: "corpus", config: string(oracle.CorpusConfig(t, "nested"))}
		for _, doc := range oracle.Corpus(t, "nested", 200) {
			corpus.docs = append(corpus.docs, strings.Replace(string(doc), `{"_id":`, `{"id":`, 1))
		}
		for _, c := range append(scenarios(dialectOf(s)), corpus) {
			t.Run(c.name, func(t *testing.T) {
				config := mustConfig(t, c.config, dialectOf(s))
				ours := build(t, config.Mapping, c.docs)
				accepted, rejected := createIndex(t, s, "accepted", config), createIndex(t, s, "rejected", config)
				errs := bulk(t, s, accepted, c.docs, func(i int) bool { return ours.errs[i] == nil })
				agreed := bulk(t, s, rejected, c.docs, func(i int) bool { return ours.errs[i] != nil })
				for i, doc := range c.docs {
					if id := fmt.Sprint(i); errs[id] != "" {
						t.Errorf("%.100s: only the server rejects it: %s", doc, errs[id])
					} else if ours.errs[i] != nil && agreed[id] == "" {
						t.Errorf("%.100s: the server accepts it: %v", doc, ours.errs[i])
					}
				}

				config.Mapping = ours.mapping
				if diff := cmp.Diff(mappingOf(t, s, accepted), mappingOf(t, s, createIndex(t, s, "settled", config))); diff != "" {
					t.Errorf("mappings (-server +ours):\n%s", diff)
				}
				dir := t.TempDir()
				opts := lucene.Options{Nested: ours.mapping.HasNested(), MaxSeqNo: int64(len(c.docs))}
				if err := lucene.Write(t.Context(), folder(dir), ours.source, opts); err != nil {
					t.Fatal(err)
				}
				diff := oracle.DiffShards(t, s, dir, s.ShardDirs(t, accepted)[0])
				if dialectOf(s) == mapping.Elasticsearch {
					diff = newerIgnored.ReplaceAllString(diff, "")
				}
				if diff != "" {
					t.Error(diff)
				}
			})
		}
	})
}
