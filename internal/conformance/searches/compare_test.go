//go:build servers

package searches

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc64"
	"maps"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/query/search"
)

// eachCorpus runs test as a subtest for each of the corpora, on every OpenSearch 3.
func eachCorpus(t *testing.T, corpora []string, test func(*testing.T, *corpus)) {
	t.Helper()
	servers := slices.DeleteFunc(oracle.Servers(t), func(s oracle.Server) bool {
		return s.Product != "opensearch" || !strings.HasPrefix(s.Version, "3.")
	})
	if len(servers) == 0 {
		t.Skip("searches follow OpenSearch 3")
	}
	for _, server := range servers {
		for _, name := range corpora {
			t.Run(name, func(t *testing.T) { test(t, loadCorpus(t, server, name)) })
		}
	}
}

// compare sends n generated bodies for each of the corpora to both sides, and fails unless the responses
// agree and most have a match, and in each corpus a third. generate returns nil to try again.
func compare(t *testing.T, corpora []string, n int, generate func(*gen) obj) {
	t.Helper()
	seed, _ := strconv.ParseUint(os.Getenv("TEST_SEED"), 10, 64)
	if count, err := strconv.Atoi(os.Getenv("TEST_SEARCHES")); err == nil {
		n = count
	} else if oracle.Full() {
		n *= 5
	}
	sent, matching := 0, 0
	eachCorpus(t, corpora, func(t *testing.T, c *corpus) {
		random := rand.New(rand.NewPCG(seed, crc64.Checksum([]byte(t.Name()), crc64.MakeTable(crc64.ISO))))
		var bodies []obj
		for tries := 0; len(bodies) < n; tries++ {
			if tries > 100*n {
				t.Fatal("the generator does not suit the corpus")
			}
			if body := generate(&gen{Rand: random, corpus: c, anchor: random.IntN(len(c.samples))}); body != nil {
				bodies = append(bodies, withoutFaultySkipping(c, body))
			}
		}
		tally := c.Compare(t, bodies...)
		t.Logf("TEST_SEED=%d: of %d searches, %d match something, %d fail on both sides and %d by a fault of the server's",
			seed, n, tally.Matching, tally.Refused, tally.Undecided)
		if sent, matching = sent+n, matching+tally.Matching; 3*tally.Matching < n {
			t.Errorf("too few searches match; the last error was: %s", cmp.Or(tally.LastError, "none"))
		}
	})
	if sent > 0 && 2*matching <= sent {
		t.Errorf("only %d of %d searches match", matching, sent)
	}
}

// searchTally counts the server's responses.
type searchTally struct {
	Matching, Refused, Undecided int
	LastError                    string
}

// serverFaults are errors that the server gives for valid requests, if they hold some text. It has no verdict on those.
var serverFaults = []struct{ text, cause string }{
	// Some sorts by fields that not all documents have.
	{`"sort"`, "unsupported_operation_exception"},
	{`"sort"`, "null_pointer_exception"},
	// It replaces match_all by a range of the first sort field.
	{`"sort"`, "[_index] does not support range queries"},
	// A fuzzy word's boost is negative if it is more edits away than it is long.
	{`_boolean"`, "boost must be a positive float"},
}

func isServerFault(request []byte, refusal string) bool {
	for _, f := range serverFaults {
		if bytes.Contains(request, []byte(f.text)) && strings.Contains(refusal, f.cause) {
			return true
		}
	}
	return false
}

// Compare fails the test unless both sides give the same response to each body, or both an error.
// It reports the shortest few of the requests that differ.
func (c *corpus) Compare(t *testing.T, bodies ...obj) (tally searchTally) {
	t.Helper()
	type failure struct{ request, problem string }
	var failures []failure
	for i, want := range c.AskServer(t, bodies...) {
		request, problem := encodeJSON(t, bodies[i]), ""
		got, err := c.AskOurs(t, request)
		switch refusal := serverError(want); {
		case refusal != "" && err != nil:
			tally.Refused, tally.LastError = tally.Refused+1, refusal
		case isServerFault(request, refusal):
			tally.Undecided++
		case refusal != "":
			problem = "only the server fails: " + refusal
		case err != nil:
			problem = "only ours fails: " + err.Error()
		default:
			d := differ{difference{Request: bodies[i], GotResponse: got, WantResponse: want, Corpus: c}, bytes.Contains(request, []byte(`"_score"`))}
			if !d.sameObject(got, c.recounted(t, bodies[i], got, want)) {
				problem = d.String()
			}
		}
		if hasMatch(want) {
			tally.Matching++
		}
		if problem != "" {
			failures = append(failures, failure{string(request), problem})
		}
	}
	slices.SortStableFunc(failures, func(a, b failure) int { return len(a.request) - len(b.request) })
	for _, f := range failures[:min(len(failures), 3)] {
		t.Errorf("%d of %d differ, such as\n%s\n%s", len(failures), len(bodies), f.request, f.problem)
	}
	return tally
}

// recounted returns the server's response, with a total that it has really counted if its own is below ours.
// It takes the total of a lone exists query from statistics that miss texts without a word, although those are hits.
func (c *corpus) recounted(t *testing.T, body, got, want obj) obj {
	if asFloat(dig(got, "hits", "total", "value")) > asFloat(dig(want, "hits", "total", "value")) && body["min_score"] == nil {
		counting := maps.Clone(body)
		counting["min_score"] = 0
		if total := dig(c.AskServer(t, counting)[0], "hits", "total"); total != nil {
			want["hits"].(obj)["total"] = total
		}
	}
	return want
}

// AskServer returns the server's response to each body, which may be an error.
func (c *corpus) AskServer(t *testing.T, bodies ...obj) (responses []obj) {
	t.Helper()
	for chunk := range slices.Chunk(bodies, 50) {
		var lines []byte
		for _, body := range chunk {
			lines = fmt.Appendf(lines, "{}\n%s\n", encodeJSON(t, body))
		}
		// A pre-filter would reorder the shards by their values, and with them the hits that tie.
		status, reply := c.Server.Try(t, "POST", "/"+c.IndexName+"/_msearch?pre_filter_shard_size=1024", lines)
		switch {
		case status == 200:
			for _, response := range decodeJSON(t, reply).(obj)["responses"].([]any) {
				delete(response.(obj), "status")
				responses = append(responses, response.(obj))
			}
		case len(chunk) == 1:
			responses = append(responses, decodeJSON(t, reply).(obj))
		default: // one body that does not parse fails them all
			half := len(chunk) / 2
			responses = slices.Concat(responses, c.AskServer(t, chunk[:half]...), c.AskServer(t, chunk[half:]...))
		}
	}
	return responses
}

// AskOurs returns our response to a body.
func (c *corpus) AskOurs(t *testing.T, body []byte) (obj, error) {
	t.Helper()
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("%s\npanic: %v\n%s", body, cause, debug.Stack())
		}
	}()
	request, err := search.Parse(body)
	if err != nil {
		return nil, err
	}
	response, err := c.Searcher.Search(t.Context(), request)
	if err != nil {
		return nil, err
	}
	return decodeJSON(t, response.AppendJSON(nil)).(obj), nil
}

// serverError describes why a search has failed, on all shards or on some.
func serverError(response obj) string {
	for _, cause := range []any{dig(response, "error", "root_cause"), response["error"], dig(response, "_shards", "failures")} {
		if list, isList := cause.([]any); cause != nil && (!isList || len(list) > 0) {
			return fmt.Sprintf("%.400s", fmt.Sprint(cause))
		}
	}
	return ""
}

func hasMatch(response obj) bool {
	hits, _ := dig(response, "hits", "hits").([]any)
	return len(hits) > 0 || asFloat(dig(response, "hits", "total", "value")) > 0 || strings.Contains(fmt.Sprint(response["suggest"]), "score:")
}

// dig follows keys and indexes into decoded JSON, and returns nil if there is nothing there.
func dig(value any, path ...string) any {
	for _, step := range path {
		members, _ := value.(obj)
		elements, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(elements) {
			value = elements[i]
		} else {
			value = members[step]
		}
	}
	return value
}
