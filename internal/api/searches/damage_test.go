package searches_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// saboteur stands before a remote, and changes a byte in one of the messages of a search, which it counts in both directions.
type saboteur struct {
	remote *servertest.Node

	mu          sync.Mutex
	message, at int
	flip        byte
}

func (s *saboteur) aim(message, at int, flip byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.message, s.at, s.flip = message, at, flip
}

func (s *saboteur) damage(body string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var e searching.Envelope
	if json.Unmarshal([]byte(body), &e) != nil || len(e.Message) == 0 {
		return body
	}
	if s.message--; s.message == -1 {
		e.Message[s.at%len(e.Message)] ^= s.flip
	}
	damaged, _ := json.Marshal(e)
	return string(damaged)
}

func (s *saboteur) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body json.RawMessage
	_ = json.NewDecoder(r.Body).Decode(&body) // a greeting has none
	request, _ := http.NewRequestWithContext(r.Context(), r.Method, s.remote.URL()+r.URL.Path, strings.NewReader(s.damage(string(body))))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer func() { _ = response.Body.Close() }()
	_ = json.NewDecoder(response.Body).Decode(&body)
	w.WriteHeader(response.StatusCode)
	_, _ = w.Write([]byte(s.damage(string(body))))
}

func FuzzStepsOfACrossClusterSearch(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	f.Add(uint8(0), uint16(0), byte(0))
	seeds := 100
	if os.Getenv("TEST_FULL") != "" {
		seeds = 10_000
	}
	for range seeds {
		f.Add(uint8(random.IntN(6)), uint16(random.Uint32()), byte(1<<random.IntN(8)))
	}
	roomy := server.Options{Limits: server.Limits{OpenContexts: 1 << 20}} // as the remote is not told of an answer that was lost
	leader, s := servertest.New(f), &saboteur{remote: filled(servertest.Start(f, roomy), 40)}
	proxy := httptest.NewServer(s)
	f.Cleanup(proxy.Close)
	filled(leader, 40).Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.remote.r":{"seeds":["`+proxy.URL+`"],"skip_unavailable":false}}}`)
	f.Fuzz(func(t *testing.T, message uint8, at uint16, flip byte) {
		s.aim(int(message), int(at), flip)
		r := user{t, leader.URL(), ""}.send("GET /a,r:a/_search?_source=false", `{"size":2,"sort":"n","highlight":{},"collapse":{"field":"n","inner_hits":{"name":"i"}},"aggs":{
			"h":{"histogram":{"field":"n","interval":20},"aggs":{"c":{"cardinality":{"field":"n"}},"t":{"top_hits":{"size":1}}}},
			"t":{"terms":{"field":"text.keyword","size":1}},"p":{"percentiles":{"field":"n"}}}}`)
		if !json.Valid([]byte(r.Body)) || r.Status != 200 && r.Get("error.type") == "" || flip == 0 && r.Status != 200 {
			t.Error(r.Status, r.Body)
		}
	})
}
