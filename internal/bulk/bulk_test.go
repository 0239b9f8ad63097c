package bulk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func senderTo(t testing.TB, url string) *Sender {
	client, err := cluster.New(cluster.Options{URL: url})
	expect.Success(t, err)
	t.Cleanup(client.Close)
	return &Sender{Client: client}
}

// standBefore returns a sender to a proxy that refuses large requests, and single actions with a 429.
func standBefore(t testing.TB, node *servertest.Node, limit int, refuses func() bool) *Sender {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if len(body) > limit {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		var items []string
		for lines := strings.SplitAfter(string(body), "\n"); len(lines) > 1; {
			n := 2
			if strings.HasPrefix(lines[0], `{"delete"`) {
				n = 1
			}
			item := `{"index":{"status":429,"error":{"type":"rejected_execution_exception","reason":"busy"}}}`
			if !refuses() {
				item = node.Must("POST", "/_bulk", strings.Join(lines[:n], "")).Get("items.0")
			}
			items, lines = append(items, item), lines[n:]
		}
		_, _ = fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
	}))
	t.Cleanup(proxy.Close)
	return senderTo(t, proxy.URL)
}

func index(id, source string) Action {
	return Action{Index: "x", ID: []byte(id), Source: []byte(source)}
}

func TestEachActionHasItsOutcome(t *testing.T) {
	node := servertest.New(t)
	node.Must("PUT", "/x", `{"mappings":{"properties":{"n":{"type":"long"}}}}`)
	node.Must("PUT", "/blocked", `{"settings":{"blocks.write":true}}`)
	node.Must("POST", "/_aliases", `{"actions":[{"add":{"indices":["x","blocked"],"alias":"both"}}]}`)
	versioned := func(version int64) Action {
		return Action{Index: "x", ID: []byte("v"), Routing: []byte(`"r"`), Versioning: External, Version: version, Source: []byte("{}")}
	}
	cases := []struct {
		Action
		want Result
	}{
		{index("a\n\"é", "{\r\n\"n\":1}"), Created}, {index("a\n\"é", "{}"), Replaced},
		{Action{Delete: true, Index: "x", ID: []byte("a\n\"é")}, Deleted}, {Action{Delete: true, Index: "x", ID: []byte("none")}, Absent},
		{versioned(1<<63 - 1), Created}, {versioned(3), Stale}, {versioned(-1), Rejected},
		{index("b", `{"n":"many"}`), Rejected}, {index("", "{}"), Rejected}, {index(strings.Repeat("i", 513), "{}"), Rejected},
		{index("\xff", "{}"), Rejected}, {index("c", ""), Rejected},
		{Action{Index: "blocked", ID: []byte("a"), Source: []byte("{}")}, Failed},
		{Action{Index: "both", ID: []byte("a"), Source: []byte("{}")}, Failed},
	}
	var b Batch
	for _, c := range cases {
		b.Add(c.Action)
	}
	expect.Success(t, senderTo(t, node.URL()).Send(t.Context(), &b))
	for i, c := range cases {
		if got := b.Outcome(i); got.Result != c.want || (got.Err != nil) != (c.want >= Rejected) || (got.Current == 1<<63-1) != (c.want == Stale) {
			t.Errorf("action %d: got %+v, want %v", i, got, c.want)
		}
	}
}

func TestRetriesKeepTheOrderOfAnID(t *testing.T) {
	node, round := servertest.New(t), 0
	node.Must("PUT", "/x", `{"settings":{"translog.durability":"async"}}`)
	var chance *rand.Rand
	refusals := 0
	sender := standBefore(t, node, 400, func() bool {
		refused := refusals < 3 && chance.IntN(4) == 0
		if refused {
			refusals++
		}
		return refused
	})
	example := rapid.SliceOfN(rapid.IntRange(0, 11), 1, 10)
	for seed := range 30 {
		chance, refusals, round = rand.New(rand.NewPCG(uint64(seed), 0)), 0, round+1
		var b Batch
		want := map[string]string{}
		for i, pick := range example.Example(seed) {
			a := index(fmt.Sprint(round, "-", pick%2), fmt.Sprintf(`{"n":%d}`, i))
			if a.Versioning, a.Version = Versioning(seed%3), 1; a.Versioning == External {
				a.Version = int64(i)
			}
			if a.Delete, want[string(a.ID)] = pick > 8, string(a.Source); a.Delete {
				want[string(a.ID)] = ""
			}
			b.Add(a)
		}
		expect.Success(t, sender.Send(t.Context(), &b))
		for id, source := range want {
			if got := node.Do("GET", "/x/_doc/"+id, "").Get("_source"); got != source {
				t.Errorf("seed %d: %s is %q, not %q", seed, id, got, source)
			}
		}
		for i := range b.items {
			if got := b.Outcome(i); got.Result == Pending || got.Err != nil {
				t.Errorf("seed %d: action %d ended as %+v", seed, i, got)
			}
		}
	}
}

func TestOnlyAnActionThatIsTooLargeAloneIsRejected(t *testing.T) {
	var b Batch
	for i := range 9 {
		b.Add(index(fmt.Sprint(i), fmt.Sprintf(`{"s":"%s"}`, strings.Repeat("x", 50+1000*(i%8/7)))))
	}
	expect.Success(t, standBefore(t, servertest.New(t), 300, func() bool { return false }).Send(t.Context(), &b))
	for i := range b.items {
		if got := b.Outcome(i); (got.Result == Rejected) != (i == 7) || (got.Result == Created) == (i == 7) {
			t.Errorf("action %d: %+v", i, got)
		}
	}
}

func TestFaultsOfAWholeRequest(t *testing.T) {
	var answers []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var status int
		_, _ = fmt.Sscan(answers[0], &status)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answers[0][3:])
		if len(answers) > 1 {
			answers = answers[1:]
		}
	}))
	defer server.Close()
	sender := senderTo(t, server.URL)
	var b Batch
	b.Add(index("a", "{}"))
	sender.Patience = time.Millisecond
	for answer, want := range map[string]string{"401": "Unauthorized", "429": "has taken no write", `200 {"items":[]}`: "0 items for 1", "200 <html>": "not what"} {
		answers = []string{answer}
		expect.Error(t, sender.Send(t.Context(), &b), want)
	}
	answers, sender.Patience = []string{"503", "429", `200 {"items":[{"index":{"status":201}}]}`}, 0
	if expect.Success(t, sender.Send(t.Context(), &b)); b.Outcome(0).Result != Created {
		t.Errorf("got %+v", b.Outcome(0))
	}
}

func FuzzReply(f *testing.F) {
	f.Add([]byte(`{"items":[{"index":{"status":409,"error":{"reason":"current version [3]"}}}]}`))
	f.Add([]byte(`{"items":{"a":[{"status":200}]}}`))
	client := senderTo(f, "127.0.0.1").Client // which sends nothing
	f.Fuzz(func(t *testing.T, reply []byte) {
		var b Batch
		b.Add(index("a", "{}"))
		again, err := b.readReply(client, bytes.Clone(reply), []int{0})
		if settled := b.Outcome(0).Result != Pending; settled != (err == nil) || (settled || again != nil) && !json.Valid(reply) {
			t.Errorf("got %+v, %v, %v", b.Outcome(0), again, err)
		}
	})
}
