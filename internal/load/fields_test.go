package load

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/proxytest"
	"github.com/shardsmith/shardsmith/server/servertest"
	"github.com/shardsmith/shardsmith/snapshot"
)

// clientOf returns one that meets the status which refuse returns, unless that is 0.
func clientOf(t *testing.T, node *servertest.Node, refuse func(*http.Request) int) *cluster.Client {
	behind, err := url.Parse(node.URL())
	expect.Success(t, err)
	forward := proxytest.To(behind)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := refuse(r); status != 0 {
			w.WriteHeader(status)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	client, err := cluster.New(cluster.Options{URL: proxy.URL})
	expect.Success(t, err)
	return client
}

func recordsOf(sources ...string) Records {
	return func(context.Context) iter.Seq2[snapshot.Record, error] {
		return func(yield func(snapshot.Record, error) bool) {
			for i := 0; i < len(sources) && yield(snapshot.Record{Source: []byte(sources[i])}, nil); i++ {
			}
		}
	}
}

func TestNewFieldsMeetAFaultOrALackOfRights(t *testing.T) {
	var updates atomic.Int64
	statusIf := func(holds bool, status int) int { return map[bool]int{true: status}[holds] }
	isUpdate := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/_mapping") }
	for name, c := range map[string]struct {
		refuse      func(*http.Request) int
		typed, note string
	}{
		"busy":           {func(r *http.Request) int { return statusIf(isUpdate(r) && updates.Add(1) < 3, 429) }, "double", "Trying again"},
		"only the alias": {func(r *http.Request) int { return statusIf(strings.HasPrefix(r.URL.Path, "/real"), 403) }, "double", ""},
		"no updates":     {func(r *http.Request) int { return statusIf(isUpdate(r), 403) }, "long", "cannot add them"},
	} {
		node, notes := servertest.New(t), ""
		node.Must("PUT", "/real", `{"aliases":{"x":{}}}`)
		got, err := Run(t.Context(), clientOf(t, node, c.refuse), recordsOf(`{"n":1}`, `{"n":1.5}`), Options{
			Options: snapshot.Options{Index: "x"}, Requests: 1, Note: func(note string) { notes += note },
		})
		if typed := node.Must("GET", "/real", "").Get("real.mappings.properties.n.type"); err != nil || got.Indexed != 2 || typed != c.typed || !strings.Contains(notes, c.note) {
			t.Errorf("%s: got %+v, %v, the type %s and the notes %q", name, got, err, typed, notes)
		}
	}
}

func TestASurveyEndsWhereTheLoadWill(t *testing.T) {
	records := recordsOf(`{"_index":"a","n":1}`, `bad`, `{"_index":"b","n":1}`)
	for _, again := range []Records{nil, records} {
		client := clientOf(t, servertest.New(t), func(*http.Request) int { return 0 })
		got, err := Run(t.Context(), client, records, Options{Again: again})
		if expect.Error(t, err, "more than 0 bad records"); fmt.Sprint(got.Indices) != "[{a true}]" || got.Indexed != 1 {
			t.Errorf("got %+v", got)
		}
	}
}
