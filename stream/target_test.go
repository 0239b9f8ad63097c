package stream

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// target is a cluster, and a name that no other test uses in it.
type target struct {
	t      testing.TB
	name   string
	client *cluster.Client
	store  *feed.Store
	opts   Options
}

func newNode(t testing.TB) *target { return newTarget(t, servertest.New(t).URL()) }

func newTarget(t testing.TB, url string) *target {
	client, err := cluster.New(Cluster{URL: url})
	expect.Success(t, err)
	t.Cleanup(client.Close)
	name := "t" + strings.ToLower(rand.Text()[:10])
	return &target{t, name, client, feed.New(client), Options{Cluster: Cluster{URL: url}, Index: name}}
}

func (x *target) do(method, path, body string) {
	x.t.Helper()
	var request any
	if body != "" {
		request = json.RawMessage(body)
	}
	expect.Success(x.t, x.client.Do(x.t.Context(), method, path, request, nil))
}

// documents returns the sorted lines "ID[@ROUTING] vVERSION SOURCE" of an index.
func (x *target) documents(index string) (lines []string) {
	var reply struct {
		Hits struct {
			Hits []struct {
				ID      string          `json:"_id"`
				Routing string          `json:"_routing"`
				Version int64           `json:"_version"`
				Source  json.RawMessage `json:"_source"`
			}
		}
	}
	_ = x.client.Do(x.t.Context(), "POST", "/"+index+"/_refresh", nil, nil) // a missing index has none
	_ = x.client.Get(x.t.Context(), "/"+index+"/_search?size=10000&version=true", &reply)
	for _, hit := range reply.Hits.Hits {
		lines = append(lines, fmt.Sprintf("%s v%d %s", strings.TrimSuffix(hit.ID+"@"+hit.Routing, "@"), hit.Version, hit.Source))
	}
	slices.Sort(lines)
	return lines
}

func (x *target) has(index string, want ...string) {
	x.t.Helper()
	if diff := cmp.Diff(want, x.documents(index)); diff != "" {
		x.t.Fatal(diff)
	}
}

func (x *target) keepLetters() { x.opts.DeadLetterFile = filepath.Join(x.t.TempDir(), "dead.ndjson") }

// hasLetters checks that each line of the dead-letter file has its text.
func (x *target) hasLetters(want ...string) {
	x.t.Helper()
	content, err := os.ReadFile(x.opts.DeadLetterFile)
	expect.Success(x.t, err)
	lines := slices.Collect(strings.Lines(string(content)))
	if !slices.EqualFunc(lines, want, strings.Contains) {
		x.t.Fatalf("got the letters\n%swant %q", content, want)
	}
}
