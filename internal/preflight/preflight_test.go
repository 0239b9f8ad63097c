package preflight

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// target is a server behind a proxy, which logs the requests and forbids some.
type target struct {
	*testing.T
	Check
	notes []string

	mu        sync.Mutex
	requests  []string
	forbidden []string // starts of "METHOD PATH"
}

func newTarget(t *testing.T, address string) *target {
	x := &target{T: t}
	u, err := url.Parse(address)
	expect.Success(t, err)
	pass := proxytest.To(u)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x.mu.Lock()
		defer x.mu.Unlock()
		request := r.Method + " " + r.URL.Path
		if slices.ContainsFunc(x.forbidden, func(start string) bool { return strings.HasPrefix(request, start) }) {
			http.Error(w, `{"error":{"type":"security_exception","reason":"no permissions"}}`, http.StatusForbidden)
			return
		}
		x.requests = append(x.requests, request)
		pass.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	x.Client, err = cluster.New(cluster.Options{URL: proxy.URL})
	expect.Success(t, err)
	x.Server, x.Note = cluster.Info{Product: "opensearch", Version: "3.5.0"}, func(note string) { x.notes = append(x.notes, note) }
	return x
}

// nodeWith returns a node of our own that stands for a server with a file stop.txt.
func nodeWith(t *testing.T, stopWords string) *target {
	folder := t.TempDir()
	expect.Success(t, os.WriteFile(filepath.Join(folder, "stop.txt"), []byte(stopWords), 0o644))
	return newTarget(t, servertest.Start(t, server.Options{AnalysisDir: folder}).URL())
}

func (x *target) sent(start string) (n int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, request := range x.requests {
		if strings.HasPrefix(request, start) {
			n++
		}
	}
	return n
}

func (x *target) forbid(starts ...string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.forbidden = starts
}

// run checks a config whose every file has some content, and that no index stays.
func (x *target) run(config, file string, documents ...string) (texts int, err error) {
	x.Helper()
	parsed, err := mapping.ParseConfig([]byte(config), mapping.Options{
		Basis: mapping.Basis{PassThrough: true}, ReadFile: func(string) ([]byte, error) { return []byte(file), nil },
	})
	expect.Success(x, err)
	sample := NewSample(parsed)
	for _, document := range documents {
		sample.Add([]byte(document))
	}
	x.notes = nil
	texts, err = x.Check.Run(x.Context(), sample)
	for _, request := range slices.Clone(x.requests) {
		if path, created := strings.CutPrefix(request, "PUT "); created && !cluster.HasStatus(x.Client.Get(x.Context(), path, nil), http.StatusNotFound) {
			x.Errorf("%s is left", path)
		}
	}
	return texts, err
}

func (x *target) wantNotes(parts ...string) {
	x.Helper()
	if len(x.notes) != len(parts) {
		x.Fatalf("got the notes %q, want %d", x.notes, len(parts))
	}
	for i, part := range parts {
		if !strings.Contains(x.notes[i], part) {
			x.Errorf("got the note %q, want %q", x.notes[i], part)
		}
	}
}

func stopping(mappings string) string {
	return `{"settings":{"number_of_shards":3,"analysis":{"analyzer":{"stopping":{"type":"stop","stopwords_path":"stop.txt"}}}},"mappings":` + mappings + `}`
}

const (
	stoppingField = `{"properties":{"t":{"type":"text","analyzer":"stopping"}}}`
	spelledOut    = `{"settings":{"analysis":{"filter":{"few":{"type":"stop","stopwords":["b","w7"]}},"normalizer":{"up":{"filter":["uppercase"]}},
		"analyzer":{"mine":{"tokenizer":"whitespace","filter":"lowercase,few"}}}},
		"mappings":{"properties":{"t":{"type":"text","analyzer":"mine","fields":{"k":{"type":"keyword","normalizer":"up"},"l":{"type":"keyword","normalizer":"lowercase"}}}}}}`
)

func manyDocuments(n int) (documents []string) {
	for i := range n {
		documents = append(documents, fmt.Sprintf(`{"t":"A w%d b","other":["x%d 😀 y"]}`, i, i))
	}
	return documents
}

// agreesWithoutAnIndex also shows that batches are compared whole.
func agreesWithoutAnIndex(x *target) {
	texts, err := x.run(spelledOut, "", manyDocuments(300)...)
	expect.Success(x, err)
	x.wantNotes()
	if want := 4 * (300 + len(ownTexts)); texts != want || x.sent("POST /_analyze") != 4 || x.sent("PUT")+x.sent("DELETE") > 0 {
		x.Errorf("compared %d texts, want %d, by %q", texts, want, x.requests)
	}
}

func TestAgreementWritesNothing(t *testing.T) { agreesWithoutAnIndex(nodeWith(t, "")) }

// agreesOnSubfields also shows that subfields which are alike are asked about once, and their batches compared whole.
func agreesOnSubfields(x *target) {
	const text = `{"type":"text","analyzer":"stop","index_phrases":true,"index_prefixes":{},"index_options":"offsets"}`
	before := x.sent("POST /shardsmith-preflight")
	texts, err := x.run(`{"mappings":{"properties":{"t":`+text+`,"u":`+text+`},
		"dynamic_templates":[{"typed":{"match":"other","mapping":{"type":"search_as_you_type"}}}]}}`, "", manyDocuments(30)...)
	expect.Success(x, err)
	x.wantNotes()
	if want := 7 * (30 + len(ownTexts)); texts != want || x.sent("POST /shardsmith-preflight")-before != 5 {
		x.Errorf("compared %d texts, want %d, by %q", texts, want, x.requests)
	}
}

func TestSubfieldsAreCompared(t *testing.T) { agreesOnSubfields(nodeWith(t, "")) }

func TestTextsThatABuildRejectsDoNotCount(t *testing.T) {
	const config = `{"settings":{"analysis":{"filter":{"f":{"type":"concatenate_graph","max_graph_expansions":2}},
		"analyzer":{"default":{"tokenizer":"keyword","filter":["word_delimiter","ngram","f"]}}}},"mappings":{"properties":{"t":{"type":"text"}}}}`
	texts, err := nodeWith(t, "").run(config, "", `{"t":["a","b","too many paths"]}`)
	if expect.Success(t, err); texts != 2 {
		t.Errorf("compared %d texts, want 2", texts)
	}
}

func TestADifferenceIsFoundWhereverTheValueGoes(t *testing.T) {
	x := nodeWith(t, "red\ngreen\n")
	const stopper = `{"type":"text","analyzer":"stopping"}`
	for mappings, document := range map[string]string{
		stoppingField: `{"_id":1,"t":[null,"a red car"]}`,
		`{"properties":{"t":{"type":"keyword","fields":{"u":` + stopper + `}}}}`:      `{"t":"a red car"}`,
		`{"properties":{"t":{"type":"keyword","copy_to":"u"},"u":` + stopper + `}}`:   `{"t":"a red car"}`,
		`{"properties":{"n":{"type":"nested","properties":{"t":` + stopper + `}}}}`:   `{"n":[{"x":1},{"t":"a red car"}]}`,
		`{"dynamic_templates":[{"all":{"match":"*_txt","mapping":` + stopper + `}}]}`: `{"_id":"1","o.new_txt":"a red car"}`,
	} {
		_, err := x.run(stopping(mappings), "green\n", `{"t":"blue"}`, "no JSON", document)
		expect.Error(t, err, `analyzer "stopping"`, `text:   "a red car", from the field`, `ours:   "a"@0 "red"@1 "car"@2`, `server: "a"@0 "car"@2`, "stop.txt")
	}
	_, err := x.run(stopping(stoppingField), "red\ngreen\nblue\n")
	expect.Error(t, err, `"blue", from the file "stop.txt"`, "ours:   no tokens")
	_, err = x.run(stopping(stoppingField), "green\nred\n", `{"t":"a red car"}`)
	expect.Success(t, err)
}

func TestWordsAreKeptWhenValuesNoLongerAre(t *testing.T) {
	documents := manyDocuments(5000)
	documents = append(documents, `{"t":"a red car"}`)
	_, err := nodeWith(t, "red\n").run(stopping(stoppingField), "", documents...)
	expect.Error(t, err, `text:   "red"`)
}

func TestWhatCannotBeCheckedIsNamed(t *testing.T) {
	x := nodeWith(t, "red\n")
	for _, forbidden := range []string{"DELETE", "PUT", "POST /shardsmith"} {
		x.forbid(forbidden)
		_, err := x.run(stopping(stoppingField), "green\n")
		expect.Success(t, err)
		x.wantNotes(`could not check the tokens of the analyzer "stopping"`)
		if !strings.Contains(x.notes[0], "403 Forbidden") || forbidden == "DELETE" && x.sent("PUT") > 0 {
			t.Errorf("without %s: %q after %q", forbidden, x.notes, x.requests)
		}
	}
	x.forbid("POST /_")
	_, err := x.run(stopping(stoppingField), "green\n")
	expect.Error(t, err, "other tokens")
	x.forbid("POST", "PUT")
	_, err = x.run(`{}`, "", `{"t":"a"}`)
	expect.Success(t, err)
	x.wantNotes("the settings and mappings", `the analyzer "default"`)

	x.forbid()
	x.ReadOnly = true
	writes := x.sent("PUT") + x.sent("DELETE")
	_, err = x.run(stopping(stoppingField), "green\n")
	expect.Success(t, err)
	if x.wantNotes("dry run"); x.sent("PUT")+x.sent("DELETE") != writes {
		t.Errorf("a dry run has sent %q", x.requests)
	}
}

// refusesWhatPassedThrough holds with and without a temporary index.
func refusesWhatPassedThrough(x *target) {
	for _, x.ReadOnly = range []bool{true, false} {
		_, err := x.run(`{"settings":{"no_plugin.size":1}}`, "")
		expect.Error(x, err, "does not take the settings", "index.no_plugin.size")
		_, err = x.run(`{"mappings":{"properties":{"t":{"type":"text","analyzer":"simple","search_analyzer":"no_plugin"}}}}`, "")
		expect.Error(x, err, "does not take the settings", "no_plugin")
	}
}

func TestTheServerJudgesWhatPassedThrough(t *testing.T) { refusesWhatPassedThrough(nodeWith(t, "")) }

func recordsOf(documents []string) Records {
	return func(yield func(snapshot.Record, error) bool) {
		var buffer []byte
		for _, document := range documents {
			if buffer = append(buffer[:0], document...); !yield(snapshot.Record{Source: buffer}, nil) {
				return
			}
		}
	}
}

func TestTheGuardLosesNoRecord(t *testing.T) {
	config, err := mapping.ParseConfig([]byte(`{"mappings":{"dynamic":false}}`), mapping.Options{})
	expect.Success(t, err)
	for _, n := range []int{0, 3, maxDocuments, maxDocuments + 2} {
		documents, checks := manyDocuments(n), 0
		var got []string
		for r, err := range NewSample(config).Guard(recordsOf(documents), func() error { checks += 1 + len(got); return nil }) {
			expect.Success(t, err)
			got = append(got, string(r.Source))
		}
		if checks != 1 || !slices.Equal(got, documents) {
			t.Errorf("got %d of %d records, and %d checks", len(got), n, checks)
		}
	}
}

func TestASnapshotIsItsOwnSample(t *testing.T) {
	x := nodeWith(t, "red\ngreen\n")
	check := func(mappings string) error {
		st := store.NewFolder(t.TempDir())
		m, err := snapshot.Build(t.Context(), st, recordsOf(append(manyDocuments(20), `{"t":"a red car"}`)), snapshot.Options{
			Index: "x", Config: []byte(stopping(mappings)), Files: map[string][]byte{"stop.txt": []byte("green\n")},
		})
		expect.Success(t, err)
		return x.Snapshot(t.Context(), st, m, &m.Indices[0])
	}
	expect.Error(t, check(stoppingField), "a red car")
	expect.Success(t, check(`{"_source":{"enabled":false},`+stoppingField[1:]))
	x.wantNotes("disables _source")
}
