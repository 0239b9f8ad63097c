// Package oracle gives tests the real servers and the real data that they compare against.
package oracle

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Server is a running OpenSearch or Elasticsearch, as a script in tools started it.
type Server struct {
	Product  string `json:"product"` // "opensearch" or "elasticsearch"
	Version  string `json:"version"`
	URL      string `json:"url"`
	RepoRoot string `json:"repo_root"` // its path.repo
	Home     string `json:"home"`      // Lucene's jars are in its lib folder
	JavaHome string `json:"java_home"`
}

// Servers returns the servers whose folders TEST_SERVERS lists, and fails the test if there are
// none. Tests that call it have the build tag "servers".
func Servers(t testing.TB) []Server {
	t.Helper()
	var servers []Server
	for _, dir := range filepath.SplitList(os.Getenv("TEST_SERVERS")) {
		var s Server
		data, err := os.ReadFile(filepath.Join(dir, "server.json"))
		if err == nil {
			err = json.Unmarshal(data, &s)
		}
		if err != nil {
			t.Fatalf("TEST_SERVERS: %v", err)
		}
		servers = append(servers, s)
	}
	if len(servers) == 0 {
		t.Fatal("TEST_SERVERS must list the folders of servers that tools/opensearch has started")
	}
	return servers
}

// Each runs test as a subtest for every server.
func Each(t *testing.T, test func(*testing.T, Server)) {
	t.Helper()
	for _, s := range Servers(t) {
		t.Run(s.Product+"-"+s.Version, func(t *testing.T) { test(t, s) })
	}
}

// client gives up on a server that never answers, so that the test can name the request.
var client = http.Client{Timeout: 5 * time.Minute}

// Try sends a request and returns the reply's status and body. A body that is not nil, a string
// or bytes is encoded as JSON.
func (s Server) Try(t testing.TB, method, path string, body any) (int, []byte) {
	t.Helper()
	var data []byte
	switch b := body.(type) {
	case nil:
	case string:
		data = []byte(b)
	case []byte:
		data = b
	default:
		var err error
		if data, err = json.Marshal(b); err != nil {
			t.Fatal(err)
		}
	}
	req, err := http.NewRequest(method, s.URL+path, bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, reply
}

// Do is like Try, but fails the test on an error status, and decodes the reply into out unless
// that is nil. Numbers decode exactly, as [json.Number].
func (s Server) Do(t testing.TB, method, path string, body, out any) {
	t.Helper()
	status, reply := s.Try(t, method, path, body)
	if status >= 300 {
		t.Fatalf("%s %s: %d %.2000s", method, path, status, reply)
	}
	if out != nil {
		decoder := json.NewDecoder(bytes.NewReader(reply))
		decoder.UseNumber()
		if err := decoder.Decode(out); err != nil {
			t.Fatalf("%s %s: %v", method, path, err)
		}
	}
}

// RepoDir returns a new folder under the server's path.repo that the server can read and write.
// It is removed when the test ends.
func (s Server) RepoDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(s.RepoRoot, "test-")
	if err == nil {
		err = os.Chmod(dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
