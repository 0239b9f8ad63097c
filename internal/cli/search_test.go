package cli

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/query/highlight"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

type searchReply struct {
	Shards struct{ Total int } `json:"_shards"`
	Hits   struct {
		Total struct{ Value int }
		Hits  []struct {
			ID string `json:"_id"`
		}
	}
}

func (r searchReply) ids() string {
	var ids []string
	for _, hit := range r.Hits.Hits {
		ids = append(ids, hit.ID)
	}
	return strings.Join(ids, " ")
}

const books = `{"_id":"a","title":"Dune","year":1965,"tags":["sand","worm"],"by":{"name":"Herbert"}}
{"_id":"b","title":"Dune Messiah","year":1969,"tags":["sand"]}
{"_id":"c","title":"Solaris \u001b[2J\n\u202e` + "\u009b" + `","year":1961,"\u0007":1}
`

func inFreshFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SHARDSMITH_CACHE_DIR", "cache")
	write(t, "books.ndjson", books)
}

func TestSearchNeedsNoFlag(t *testing.T) {
	places := example(t, "places.csv")
	inFreshFolder(t)
	for _, mention := range []string{"To search it: shardsmith search WORD", `taken as the header: "_id", "name", `} {
		run(t, "", "build", places).mustFail(t, success, mention)
	}
	for _, restores := range []bool{true, false} {
		found := run(t, "", "search", "tarter")
		if decode[searchReply](t, found).ids() != "3039154" || strings.Contains(found.stderr, "Restoring") != restores {
			t.Errorf("got %+v", found)
		}
	}
	run(t, "", "build", "books.ndjson").mustFail(t, success, "shardsmith search --index books WORD")
	run(t, "", "search", "dune").mustFail(t, failure, "several indices (books, places)")
}

func TestSearchFlags(t *testing.T) {
	for _, target := range []string{"native", "opensearch", "elasticsearch"} {
		inFreshFolder(t)
		decode[any](t, run(t, "", "build", "--target", target, "books.ndjson"))
		decode[any](t, run(t, "", "verify"))
		for want, args := range map[string][]string{
			"a b":   {"dune"},
			"b":     {"dune", "AND", "year:>1965"},
			"b a c": {"--sort", "year:desc", "*"},
			"a":     {"--size", "1", "--from", "1", "--sort", "year", ` {"size": 3, "sort": "_doc"}`},
			"c":     {"-"},
			"":      {"--", "-year:*"},
		} {
			if got := decode[searchReply](t, run(t, "solaris\n", append([]string{"search"}, args...)...)).ids(); got != want {
				t.Errorf("%s, %q: got %q, want %q", target, args, got, want)
			}
		}
		if _, err := os.Stat("cache"); (err != nil) != (target == "native") {
			t.Errorf("%s: the cache: %v", target, err)
		}
	}
	run(t, "", "search", `{"quer":{}}`).mustFail(t, wrongCall, "quer")
	run(t, "", "search", "title:(dune").mustFail(t, wrongCall, "title:(dune")
	run(t, "", "search", `{"match":{"title":"dune"}}`).mustFail(t, wrongCall, `inside {"query": ...}`)
	run(t, "", "search", "--sort", "year:down", "*").mustFail(t, wrongCall, "FIELD:desc", "See shardsmith search --help")
	run(t, "", "search", "-year:1965").mustFail(t, wrongCall, "Put -- before", "See shardsmith search --help")
	run(t, "", "search", "--repo", "none", "dune").mustFail(t, failure, "no repository at", "shardsmith build")
	run(t, "", "search", " ").mustFail(t, wrongCall, "empty")
	run(t, "", "search", "--snapshot", "old", "dune").mustFail(t, failure, `no snapshot "old"`)
}

func TestSearchRoutesAsTheBuildDid(t *testing.T) {
	inFreshFolder(t)
	decode[any](t, run(t, strings.Repeat(`{"user":"ann"}`+"\n", 50), "build", "--index", "x", "--shards", "6",
		"--routing-field", "user", "--routing-strategy", "spread", "--shards-per-key", "2", "-"))
	if got := decode[searchReply](t, run(t, "", "search", "--routing", "ann", "*")); got.Shards.Total != 2 || got.Hits.Total.Value != 50 {
		t.Errorf("got %+v", got)
	}
}

func TestSearchRestoresADamagedCacheAgain(t *testing.T) {
	places := example(t, "places.csv")
	inFreshFolder(t)
	decode[any](t, run(t, "", "build", places))
	want := decode[searchReply](t, run(t, "", "search", "--size", "500", "*")).ids()
	files, _ := filepath.Glob("cache/*/*/*")
	for _, eighths := range []int{0, 4, 7} {
		data, _ := os.ReadFile(files[0])
		data[len(data)*eighths/8] ^= 1
		write(t, files[0], string(data))
		if got := decode[searchReply](t, run(t, "", "search", "--size", "500", "*")).ids(); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestSnapshotsOfALiveIndex(t *testing.T) {
	inFreshFolder(t)
	ix, err := shardsmith.InMemory(&shardsmith.Options{Name: "books", Shards: 2, Strategy: byLength{}})
	expect.Success(t, err)
	defer func() { expect.Success(t, ix.Close()) }()
	for _, name := range []string{"first", "second"} {
		var batch shardsmith.Batch
		batch.Put(name, `{"title":"Dune"}`)
		batch.Put("both", map[string]string{"title": name})
		batch.Put(name+"-gone", `{"title":"Dune"}`)
		batch.Delete(name + "-gone")
		_, err := ix.Bulk(t.Context(), &batch)
		expect.Success(t, err)
		_, err = ix.Snapshot(t.Context(), shardsmith.Folder("repo"), name)
		expect.Success(t, err)
	}
	for want, args := range map[string][]string{"first": {"--snapshot", "first", "dune"}, "both": {"second"}, "": {"first"}} {
		found := run(t, "", append([]string{"search", "--repo", "repo"}, args...)...)
		if got := decode[searchReply](t, found).ids(); got != want || strings.Contains(found.stderr, "Restoring") {
			t.Errorf("%q: got %+v", args, found)
		}
	}
	run(t, "", "search", "--repo", "repo", "--routing", "key", "dune").mustFail(t, wrongCall, "routing strategy")
	if report := decode[repository.Report](t, run(t, "", "verify", "--repo", "repo")); report.Documents != 2+3 {
		t.Errorf("got %+v", report)
	}
	run(t, "", "list", "--repo", "repo").mustFail(t, success)
	blobs, _ := filepath.Glob("repo/indices/*/*/data-*")
	write(t, blobs[0], "damaged")
	run(t, "", "verify", "--repo", "repo").mustFail(t, failure, filepath.Base(blobs[0]))
}

// byLength is a routing strategy that the command does not know.
type byLength struct{}

func (byLength) Name() string                      { return "length" }
func (byLength) Routing(_, key []byte) []byte      { return bytes.Repeat([]byte("x"), len(key)) }
func (byLength) SearchRouting(key string) []string { return []string{strings.Repeat("x", len(key))} }

func TestANativeSnapshotIsNotPromotedOnAnotherServer(t *testing.T) {
	inFreshFolder(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && !strings.HasPrefix(r.URL.Path, "/_nodes/") {
			t.Errorf("the cluster was asked for %s", r.URL)
		}
		_, _ = w.Write([]byte(`{"version":{"number":"3.5.0","distribution":"opensearch"}}`))
	}))
	defer server.Close()
	if built := run(t, "", "build", "--target", "native", "books.ndjson"); strings.Contains(built.stderr, "promote") {
		t.Errorf("got %+v", built)
	}
	run(t, "", "promote", "--to", server.URL).mustFail(t, failure, "native format", "--target")
}

// onTerminal returns what a search shows there, with brackets around matches.
func onTerminal(t *testing.T, asJSON bool, query string) string {
	t.Helper()
	var out bytes.Buffer
	command := searchCommand{Query: []string{query}, repoFlag: repoFlag{defaultRepo}}
	if err := command.Run(t.Context(), &console{stdout: &out, width: 60, json: asJSON}); err != nil {
		t.Fatal(err)
	}
	text := withBrackets(out.String())
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }) {
		t.Errorf("a control character is in %q", text)
	}
	return text
}

var withBrackets = strings.NewReplacer("\x1b[1m", "[", "\x1b[0m", "]").Replace

func TestSearchOnATerminal(t *testing.T) {
	inFreshFolder(t)
	decode[any](t, run(t, "", "build", "--target", "native", "books.ndjson"))
	for query, want := range map[string]string{
		"worm AND dune": `
   title    [Dune]
   year     1965
   tags     sand, [worm]
   by.name  Herbert

1 hit in books, snapshot books-`,
		`{"size":0,"aggs":{"top":{"terms":{"field":"typo"}}}}`: "top\n   no buckets\n",

		"solaris": "[Solaris] \ufffd[2J \ufffd\ufffd\n",
		`{"size":1,"from":1,"sort":"year","_source":"year"}`:                                          "2. a\n   year  1965\n\n2 to 2 of 3 hits",
		`{"query":{"match":{"title":"messiah"}},"_source":false,"highlight":{"fields":{"title":{}}}}`: "   title  Dune [Messiah]\n",
		`{"size":0,"aggs":{"years":{"range":{"field":"year","ranges":[{"key":"old","to":1966}]},"aggs":{"last":{"max":{"field":"year"}}}}},
			"suggest":{"typo":{"text":"solaros","term":{"field":"title"}}}}`: `years
   old        2
      last: 1965.0

typo
   solaros: solaris (1)

3 hits`,
	} {
		if got := onTerminal(t, false, query); !strings.Contains(got, want) {
			t.Errorf("%s shows\n%s\nwithout\n%s", query, got, want)
		}
	}
	if got := onTerminal(t, true, "solaris"); !strings.Contains(got, `\u009b`) {
		t.Errorf("got %s", got)
	}
}

func TestExcerptsFitAndShowTheFirstMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[aé漢]{1,30} ?`), 1, 40).Draw(t, "words")
		at := rapid.IntRange(0, len(words)).Draw(t, "at")
		start, text := len(strings.Join(words[:at], "")), strings.Join(slices.Insert(words, at, "X"), "")
		columns := rapid.IntRange(20, 100).Draw(t, "columns")
		lines := markValues([]string{text}, []highlight.Fragment{{Text: text, Matches: []highlight.Span{{Start: start, End: start + 1}}}}).excerpts(columns, false)
		shown := withBrackets(strings.Join(lines, "\n"))
		if len(lines) != 1 || !strings.Contains(shown, "[X]") || utf8.RuneCountInString(shown)+strings.Count(shown, "漢")-len("[]") > columns {
			t.Fatalf("got %q", shown)
		}
	})
}

func TestSearchPointsOutAFieldThatIsMissing(t *testing.T) {
	inFreshFolder(t)
	decode[any](t, run(t, "", "build", "--target", "native", "books.ndjson"))
	for text, missing := range map[string]string{
		`titel:dune`: "titel", `dune AND (by.name:x OR by.nmae:"x y")`: "by.nmae", `born:[1 TO 2]`: "born",
		`title:"titel:dune"`: "", `titel\:dune`: "", `by.\*:herbert`: "", `_exists_:by`: "", `title:/a:b/`: "", `*:*`: "",
	} {
		o := run(t, "", "search", text)
		if decode[any](t, o); strings.Contains(o.stderr, `has no field "`+missing) != (missing != "") {
			t.Errorf("%s gives the note %q", text, o.stderr)
		}
	}
}

func TestSearchPointsOutAValueThatDoesNotSuit(t *testing.T) {
	inFreshFolder(t)
	decode[any](t, run(t, "", "build", "--target", "native", "books.ndjson"))
	for text, noted := range map[string]bool{
		`year:>1,000`: true, `dune* AND year:soon`: true, `year:>1965`: false, `dune`: false, `*:dune`: false, `du* "dune messiah" dume~ /d.ne/ [a TO c] >b`: false,
	} {
		o := run(t, "", "search", text)
		if decode[any](t, o); strings.Contains(o.stderr, "matches nothing") != noted {
			t.Errorf("%s gives the note %q", text, o.stderr)
		}
	}
}
