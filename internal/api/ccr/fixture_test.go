package ccr_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// cable is an address on loopback that leads to a node, wherever that has been started, unless it is cut.
type cable struct {
	net.Listener
	mu     sync.Mutex
	target string
	cut    bool
	// fuse, unless 0, is how many more bytes of answers pass before it is cut.
	fuse int
	open map[net.Conn]bool
}

func newCable(t testing.TB, to *servertest.Node) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.Success(t, err)
	c := &cable{Listener: listener, open: map[net.Conn]bool{}}
	c.plug(to)
	go func() {
		for in, err := c.Accept(); err == nil; in, err = c.Accept() {
			go c.carry(in)
		}
	}()
	t.Cleanup(func() { _ = c.Close(); c.setCut(true) })
	return c
}

// plug has the cable lead to a node, or to none.
func (c *cable) plug(to *servertest.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.target = ""; to != nil {
		_, c.target, _ = strings.Cut(to.URL(), "://")
	}
}

func (c *cable) setCut(cut bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn := range c.open {
		if cut {
			_ = conn.Close()
		}
	}
	c.cut, c.fuse = cut, 0
}

func (c *cable) cutAfter(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut, c.fuse = false, bytes
}

func (c *cable) isCut() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cut
}

func (c *cable) carry(in net.Conn) {
	defer func() {
		_ = in.Close()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.open, in)
	}()
	c.mu.Lock()
	target, cut := c.target, c.cut
	c.open[in] = true
	c.mu.Unlock()
	if cut || target == "" {
		return
	}
	out, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() { _, _ = io.Copy(out, in); _ = out.Close() }()
	_, _ = io.Copy(in, io.TeeReader(out, c))
}

// Write counts the bytes of an answer.
func (c *cable) Write(p []byte) (int, error) {
	c.mu.Lock()
	blows := c.fuse > 0 && c.fuse <= len(p)
	c.fuse = max(c.fuse-len(p), 0)
	c.cut = c.cut || blows
	c.mu.Unlock()
	if blows {
		c.setCut(true)
		return 0, net.ErrClosed
	}
	return len(p), nil
}

func start(t testing.TB, opts server.Options) *servertest.Node {
	if os.Getenv("TEST_LOG") != "" {
		opts.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
	}
	return servertest.Start(t, opts)
}

// connect defines the remote "far".
func connect(n *servertest.Node, cables ...*cable) {
	var seeds []string
	for _, c := range cables {
		seeds = append(seeds, c.Addr().String())
	}
	list, _ := json.Marshal(seeds)
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.remote.far.seeds":`+string(list)+`}}`)
}

// pair starts two lone nodes, of which near knows far.
func pair(t testing.TB) (far, near *servertest.Node, line *cable) {
	far, near = start(t, server.Options{}), start(t, server.Options{})
	line = newCable(t, far)
	connect(near, line)
	return far, near, line
}

// startFollowing has the index b follow far:a.
func startFollowing(t testing.TB, near *servertest.Node, more string) {
	t.Helper()
	r := near.Must("PUT", "/b/_ccr/follow?wait_for_active_shards=1&timeout=2m", `{"remote_cluster":"far","leader_index":"a","max_retry_delay":"20ms"`+more+`}`)
	want(t, r, 200, "follow_index_created", "true", "follow_index_shards_acked", "true", "index_following_started", "true")
}

// want checks a status, and pairs of a path and its value. A value that starts with ~ need only be a part.
func want(t testing.TB, r servertest.Response, status int, pairs ...string) {
	t.Helper()
	if r.Status != status {
		t.Fatalf("got %d, want %d: %s", r.Status, status, r.Body)
	}
	for i := 0; i < len(pairs); i += 2 {
		if !fits(r.Get(pairs[i]), pairs[i+1]) {
			t.Fatalf("%s is %q, want %q: %s", pairs[i], r.Get(pairs[i]), pairs[i+1], r.Body)
		}
	}
}

func fits(got, wanted string) bool {
	part, loose := strings.CutPrefix(wanted, "~")
	return got == wanted || loose && strings.Contains(got, part)
}

// await waits until check finds nothing wrong.
func await(t testing.TB, check func() (wrong string)) {
	t.Helper()
	for start, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if wrong := check(); wrong == "" {
			return
		} else if time.Since(start) > 2*time.Minute {
			t.Fatalf("%.3000s", wrong)
		}
		time.Sleep(pause)
	}
}

func awaitValue(t testing.TB, n *servertest.Node, url, path, value string) {
	t.Helper()
	await(t, func() string {
		if r := n.Do("GET", url, ""); !fits(r.Get(path), value) {
			return fmt.Sprintf("%s of %s is not %q: %s", path, url, value, r.Body)
		}
		return ""
	})
}

type hit struct {
	ID      string          `json:"_id"`
	Routing string          `json:"_routing"`
	Version int64           `json:"_version"`
	SeqNo   int64           `json:"_seq_no"`
	Source  json.RawMessage `json:"_source"`
}

// contents returns the documents of an index, from a node's own copies if it has any, or else why it cannot.
func contents(n *servertest.Node, index string) (docs map[string]string, wrong string) {
	n.Do("POST", "/"+index+"/_refresh", "")
	r := n.Do("POST", "/"+index+"/_search?preference=_local", `{"size":10000,"version":true,"seq_no_primary_term":true}`)
	var found struct{ Hits struct{ Hits []hit } }
	if r.Status != 200 || json.Unmarshal([]byte(r.Body), &found) != nil {
		return nil, r.Body
	}
	docs = map[string]string{}
	for _, h := range found.Hits.Hits {
		docs[h.ID] += fmt.Sprintf("%q v%d #%d %s", h.Routing, h.Version, h.SeqNo, h.Source)
	}
	return docs, ""
}

// awaitSame waits until b has the documents, versions, sequence numbers and mapping of a.
func awaitSame(t testing.TB, far, near *servertest.Node) {
	t.Helper()
	await(t, func() string {
		leader, wrong := contents(far, "a")
		follower, alsoWrong := contents(near, "b")
		if wrong += alsoWrong; wrong == "" && !maps.Equal(leader, follower) {
			wrong = near.Do("GET", "/b/_ccr/stats", "").Body + cmp.Diff(leader, follower)
		}
		return wrong + cmp.Diff(far.Do("GET", "/a/_mapping", "").Get("a"), near.Do("GET", "/b/_mapping", "").Get("b"))
	})
}

// writes returns a bulk body that puts, updates and deletes some of 300 documents, and now and then has a new field.
func writes(r *rand.Rand, count int) string {
	var body strings.Builder
	for range count {
		switch id := r.IntN(300); r.IntN(8) {
		case 0:
			fmt.Fprintf(&body, "{\"delete\":{\"_id\":\"%d\"}}\n", id)
		case 1:
			fmt.Fprintf(&body, "{\"update\":{\"_id\":\"%d\"}}\n{\"doc\":{\"n\":%d},\"doc_as_upsert\":true}\n", id, r.IntN(1000))
		case 2:
			fmt.Fprintf(&body, "{\"index\":{\"_id\":\"r%d\",\"routing\":\"k%d\",\"version\":%d,\"version_type\":\"external\"}}\n{\"n\":1}\n", id, id, r.IntN(1000))
		default:
			fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%d\"}}\n{\"n\":%d,\"f%d\":true,\"text\":\"%x\"}\n", id, r.IntN(1000), r.IntN(1+r.IntN(6)), r.Uint64())
		}
	}
	return body.String()
}

// loseHistory has the leader forget its follower, and let go of all operations so far.
func loseHistory(far, near *servertest.Node) {
	uuid := near.Must("GET", "/b/_settings", "").Get("b.settings.index.uuid")
	far.Must("POST", "/a/_ccr/forget_follower", `{"follower_cluster":"near","follower_index":"b","follower_index_uuid":"`+uuid+`","leader_remote_cluster":"far"}`)
	far.Must("POST", "/a/_flush", "")
}

const firstShard = "indices.0.shards.0."
