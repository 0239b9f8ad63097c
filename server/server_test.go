package server_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestWrongOptionsAreRefused(t *testing.T) {
	for mention, opts := range map[string]server.Options{
		"profile":     {Profile: "solr"},
		"password":    {Users: []server.User{{Name: "a"}}},
		"empty":       {APIKeys: []server.APIKey{{Key: ":"}}},
		"Connections": {Limits: server.Limits{Connections: -1}},
		"1 GiB":       {Limits: server.Limits{BodyBytes: 2 << 30}},
		"port":        {Listen: "127.0.0.1"},
	} {
		_, err := server.Start(t.Context(), opts)
		if expect.Error(t, err, mention); !errors.Is(err, server.ErrOptions) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFolderServesOneNodeAtATime(t *testing.T) {
	opts := server.Options{Data: t.TempDir()}
	first := servertest.Start(t, opts)
	_, err := server.Start(t.Context(), opts)
	expect.Error(t, err, "lock")
	expect.Success(t, first.Close())
	<-first.Done()
	servertest.Start(t, opts).Must("GET", "/_metrics", "")
}

func TestTLSWithCredentials(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and of a client that trusts it
	defer donor.Close()
	n := servertest.Start(t, server.Options{TLS: donor.TLS, Users: []server.User{{Name: "me", Password: "secret"}}})
	for prefix, want := range map[string]int{"https://me:secret@": 200, "https://me:wrong@": 401, "https://": 401, "http://me:secret@": 400} {
		response, err := donor.Client().Get(strings.Replace(n.URL(), "https://", prefix, 1) + "/_metrics")
		expect.Success(t, err)
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s: got %s", prefix, response.Status)
		}
	}
}

func dial(t *testing.T, n *servertest.Node) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(n.URL(), "http://"))
	expect.Success(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	expect.Success(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

func expectHangUp(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection stays open")
	}
}

func TestConnectionsAreLimitedAndSilentOnesClosed(t *testing.T) {
	n := servertest.Start(t, server.Options{Limits: server.Limits{Connections: 1}})
	n.Must("GET", "/_metrics", "") // its connection stays
	expectHangUp(t, dial(t, n))
	if text := n.Must("GET", "/_metrics", "").Body; !strings.Contains(text, "shardsmith_http_refused_connections_total 1\n") {
		t.Errorf("got %s", text)
	}
	conn := dial(t, servertest.Start(t, server.Options{Limits: server.Limits{ClientTimeout: 50 * time.Millisecond}}))
	_, _ = io.WriteString(conn, "GET / HTT")
	expectHangUp(t, conn)
}

func TestTheLibraryImportsNoServer(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", "github.com/shardsmith/shardsmith").Output()
	expect.Success(t, err)
	for _, unwanted := range []string{"net/http\n", "prometheus", "internal/rest"} {
		if strings.Contains(string(imports), unwanted) {
			t.Errorf("the library imports %s", unwanted)
		}
	}
}

func TestProfiles(t *testing.T) {
	for profile, want := range map[string]string{"": "8.19.0 ", "opensearch": "2.19.0 opensearch", "elasticsearch-7.17.3": "7.17.3 "} {
		info := servertest.Start(t, server.Options{Profile: profile}).Must("GET", "/", "")
		if got := info.Get("version.number") + " " + info.Get("version.distribution"); got != want {
			t.Errorf("%q: got %s", profile, info.Body)
		}
	}
}

func TestMetrics(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/books/_doc/1?refresh", "{}")
	n.Do("GET", "/no/such/api", "")
	text := n.Must("GET", "/_metrics", "").Body
	parser := expfmt.NewTextParser(model.LegacyValidation)
	_, err := parser.TextToMetricFamilies(strings.NewReader(text))
	expect.Success(t, err)
	for _, line := range []string{
		`shardsmith_http_request_duration_seconds_count{api="index",status="201"} 1`,
		`shardsmith_http_request_duration_seconds_count{api="none",status="400"} 1`,
		`shardsmith_http_received_bytes_total 2`, `shardsmith_queue_running{queue="management"} 1`,
		`shardsmith_index_documents{index="books"} 1`, `shardsmith_index_indexed_total{index="books"} 1`,
	} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("no %s in\n%s", line, text)
		}
	}
}

// begin starts a request, and returns once the node asks for its body. The result sends that, and returns the status.
func begin(t *testing.T, n *servertest.Node, line, body string) (finish func() int) {
	conn := dial(t, n)
	_, _ = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", line, len(body))
	answers := bufio.NewReader(conn)
	status := func() int {
		response, err := http.ReadResponse(answers, nil)
		expect.Success(t, err)
		_ = response.Body.Close()
		return response.StatusCode
	}
	if got := status(); got != http.StatusContinue {
		t.Fatalf("got %d", got)
	}
	return func() int {
		_, _ = io.WriteString(conn, body)
		return status()
	}
}

func TestCloseLetsRequestsFinish(t *testing.T) {
	opts := server.Options{Data: t.TempDir(), Limits: server.Limits{ShutdownTimeout: time.Minute}}
	n := servertest.Start(t, opts)
	spare, finish := dial(t, n), begin(t, n, "PUT /books/_doc/1", `{"n":1}`)
	closed := make(chan error)
	go func() { closed <- n.Close() }()
	expectHangUp(t, spare)
	if got := finish(); got != http.StatusCreated {
		t.Errorf("got %d", got)
	}
	expect.Success(t, <-closed)
	servertest.Start(t, opts).Must("GET", "/books/_doc/1", "")
}

func TestCloseEndsRequestsThatDoNotFinish(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/books", `{"settings": {"refresh_interval": -1}}`)
	finish := begin(t, n, "PUT /books/_doc/1?refresh=wait_for", "{}")
	begin(t, n, "PUT /books/_doc/2", "{}") // its body never comes
	closed := make(chan error)
	go func() { closed <- n.Close() }()
	if got := finish(); got != http.StatusServiceUnavailable && got != http.StatusCreated {
		t.Errorf("got %d", got)
	}
	expect.Success(t, <-closed)
}
