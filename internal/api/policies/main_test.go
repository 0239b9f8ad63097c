package policies_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/storetest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestMain(m *testing.M) {
	serveIfAsked()
	storetest.Main(m)
}

const day = 24 * time.Hour

// epoch is where every test's clock stands at first: a Monday, long after the real time at which clients create indices.
var epoch = time.Date(2100, 3, 1, 0, 0, 0, 0, time.UTC)

// client checks what a node answers.
type client struct {
	t  *testing.T
	do func(method, path, body string) servertest.Response
}

// differs returns the first of some values that a response lacks. Each is path=value, or path~part of it.
func differs(r servertest.Response, values []string) string {
	for _, pair := range values {
		at := strings.IndexAny(pair, "=~")
		got, want := r.Get(pair[:at]), pair[at+1:]
		if pair[:at] == "status" {
			got = fmt.Sprint(r.Status)
		}
		if got != want && (pair[at] == '=' || !strings.Contains(got, want)) {
			return fmt.Sprintf("not %s in %d %s", pair, r.Status, r.Body)
		}
	}
	return ""
}

// want sends a request such as "GET /". Unless the values have a status, it must succeed.
func (c client) want(request, body string, values ...string) servertest.Response {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := c.do(method, path, body)
	if problem := differs(r, values); problem != "" || r.Status/100 != 2 && !strings.Contains(fmt.Sprint(values), "status=") {
		c.t.Fatalf("%s %s: %d %s: %.100s", request, body, r.Status, r.Body, problem)
	}
	return r
}

func (c client) await(path string, values ...string) {
	c.t.Helper()
	eventually(c.t, func() string { return differs(c.do("GET", path, ""), values) })
}

// awaitStep waits for an index's explanation to have some values.
func (c client) awaitStep(index string, values ...string) {
	c.t.Helper()
	for i := range values {
		values[i] = "indices." + index + "." + values[i]
	}
	c.await("/"+index+"/_ilm/explain", values...)
}

func eventually(t *testing.T, problem func() string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if last := problem(); last == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(last)
		}
	}
}

// lone is a node with the repository "r", whose clock moves only when it is told to.
type lone struct {
	client
	node    *servertest.Node
	opts    server.Options
	elapsed atomic.Int64
}

const (
	quickPolls = `{"persistent":{"indices.lifecycle.poll_interval":"20ms"}}`
	repository = `{"type":"fs","settings":{"location":"r"}}`
)

func startLone(t *testing.T, data string) *lone {
	t.Parallel()
	n := &lone{opts: server.Options{Data: data, RepoRoots: []string{t.TempDir()}}}
	n.opts.Clock = func() time.Time { return epoch.Add(time.Duration(n.elapsed.Load())) }
	n.node = servertest.Start(t, n.opts)
	n.client = client{t, func(method, path, body string) servertest.Response { return n.node.Do(method, path, body) }}
	n.want("PUT /_cluster/settings", quickPolls)
	n.want("PUT /_snapshot/r", repository)
	return n
}

func (n *lone) setClock(elapsed time.Duration) { n.elapsed.Store(int64(elapsed)) }

// restart starts the node again at a later time.
func (n *lone) restart(elapsed time.Duration) {
	expect.Success(n.t, n.node.Close())
	n.setClock(elapsed)
	n.node = servertest.Start(n.t, n.opts)
}

// settle returns once every index has been looked at since the call. The last by name is then one that is deleted at once.
func (c client) settle() {
	c.t.Helper()
	c.want("PUT /_ilm/policy/at-once", `{"policy":{"phases":{"delete":{"actions":{"delete":{}}}}}}`)
	r := c.do("PUT", "/zz", `{"settings":{"lifecycle.name":"at-once","number_of_replicas":0}}`)
	if r.Status != 200 && r.Get("error.type") != "resource_already_exists_exception" { // if a node has died before it could answer
		c.t.Fatal(r.Body)
	}
	c.await("/zz", "status=404")
}

func millis(elapsed time.Duration) string { return fmt.Sprint(epoch.Add(elapsed).UnixMilli()) }
