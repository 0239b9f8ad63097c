package ccr_test

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
)

func settings(pairs ...string) string {
	flat := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		if flat["cluster.remote."+pairs[i]] = pairs[i+1]; pairs[i+1] == "" {
			flat["cluster.remote."+pairs[i]] = nil
		}
	}
	body, _ := json.Marshal(map[string]any{"persistent": flat})
	return string(body)
}

func TestAFollowerLogsInOverTLSAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery-staple"
	certified := httptest.NewUnstartedServer(nil) // only for its certificate
	certified.StartTLS()
	defer certified.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}))
	far := start(t, server.Options{TLS: certified.TLS, Users: []server.User{{Name: "admin", Password: "the-admins-password"}, {Name: "reader", Password: secret, ReadOnly: true}}})
	send := func(user, password, method, path, body string) int {
		request, err := http.NewRequest(method, far.URL()+path, strings.NewReader(body))
		expect.Success(t, err)
		request.SetBasicAuth(user, password)
		request.Header.Set("Content-Type", "application/json")
		response, err := certified.Client().Do(request)
		expect.Success(t, err)
		expect.Success(t, response.Body.Close())
		return response.StatusCode
	}
	send("admin", "the-admins-password", "PUT", "/a/_doc/1", `{"n":1}`)
	for _, path := range []string{"/a/_ccr/pause_follow", "/a/_ccr/unfollow", "/a/_ccr/forget_follower", "/_ccr/auto_follow/x/pause"} {
		if status := send("reader", secret, "POST", path, ""); status != 403 {
			t.Errorf("%s: read-only credentials get %d", path, status)
		}
	}

	var log bytes.Buffer
	repos := t.TempDir()
	near := start(t, server.Options{RepoRoots: []string{repos}, Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	const follow = `{"remote_cluster":"far","leader_index":"a"}`
	near.Must("PUT", "/_cluster/settings", settings("far.seeds", far.URL()))
	want(t, near.Do("PUT", "/b/_ccr/follow", follow), 503, "error.reason", "~set [certificate_authorities]")
	near.Must("PUT", "/_cluster/settings", settings("far.certificate_authorities", authority))
	want(t, near.Do("PUT", "/b/_ccr/follow", follow), 403, "error.reason", "~wants other credentials")
	shown := near.Must("PUT", "/_cluster/settings", settings("far.username", "reader", "far.password", secret)).Body
	startFollowing(t, near, "")
	send("admin", "the-admins-password", "PUT", "/a/_doc/2", `{"n":2}`)
	awaitValue(t, near, "/b/_doc/2", "found", "true")
	want(t, near.Do("GET", "/_remote/info", ""), 200, "far.connected", "true", "far.cluster_credentials", "::es_redacted::")

	// The secret goes to no address for which it was not given.
	want(t, near.Do("PUT", "/_cluster/settings", settings("far.seeds", certified.URL)), 400, "error.reason", "~must give [cluster.remote.far.password] again")
	want(t, near.Do("PUT", "/_cluster/settings", settings("far.password", "::es_redacted::")), 400)

	near.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":`+strings.ReplaceAll(`"`+repos+`"`, `\`, `\\`)+`}}`)
	near.Must("PUT", "/_snapshot/r/s?wait_for_completion", `{"include_global_state":true}`)
	near.Must("POST", "/_snapshot/r/s/_restore?wait_for_completion", `{"include_global_state":true,"rename_pattern":"b","rename_replacement":"c"}`)
	want(t, near.Do("PUT", "/c/_doc/3", `{}`), 201) // a restored follower is a normal index
	want(t, near.Do("GET", "/_remote/info", ""), 200, "far.connected", "true")
	for _, path := range []string{"/_cluster/settings?include_defaults", "/_cluster/state", "/_remote/info", "/_nodes", "/_ccr/stats", "/b", "/_snapshot/r/s"} {
		shown += near.Must("GET", path, "").Body
	}
	expect.Success(t, near.Close())
	expect.Success(t, filepath.WalkDir(repos, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		shown += string(content)
		return err
	}))
	if strings.Contains(shown+log.String(), secret) {
		t.Error("the password is shown")
	}
}

func TestARemoteIsShardsmithAtOneOfItsAddresses(t *testing.T) {
	t.Parallel()
	far, near, first := pair(t)
	second := newCable(t, far)
	connect(near, first, second)
	far.Must("PUT", "/a/_doc/1", `{}`)
	startFollowing(t, near, "")
	want(t, near.Do("GET", "/_remote/info", ""), 200, "far.num_nodes_connected", "2", "far.seeds.1", second.Addr().String(), "far.skip_unavailable", "true")
	first.setCut(true)
	far.Must("PUT", "/a/_doc/2", `{}`)
	awaitSame(t, far, near)
	want(t, near.Do("GET", "/_remote/info", ""), 200, "far.connected", "true", "far.num_nodes_connected", "1")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"version":{"number":"8.19.0"},"tagline":"You Know, for Search"}`)
	}))
	defer other.Close()
	near.Must("PUT", "/_cluster/settings", settings("other.mode", "proxy", "other.proxy_address", other.Listener.Addr().String()))
	want(t, near.Do("PUT", "/c/_ccr/follow", `{"remote_cluster":"other","leader_index":"a"}`), 503, "error.reason", "~it is not shardsmith")
	want(t, near.Do("GET", "/_remote/info", ""), 200, "other.connected", "false", "other.error", "~it is not shardsmith")
	secure := httptest.NewTLSServer(http.NotFoundHandler())
	defer secure.Close()
	near.Must("PUT", "/_cluster/settings", settings("other.proxy_address", secure.Listener.Addr().String()))
	want(t, near.Do("GET", "/_remote/info", ""), 200, "other.error", "~needs https://")
	near.Must("PUT", "/_cluster/settings", settings("other.*", ""))
	want(t, near.Do("GET", "/_remote/info", ""), 200, "other", "")

	for reason, pairs := range map[string][]string{
		"has no credentials in it": {"x.seeds", "https://user:hidden@127.0.0.1:1"},
		"letters, digits":          {"x.y.seeds", "127.0.0.1:1"},
		"true or false":            {"x.skip_unavailable", "maybe"},
		"takes [proxy_address]":    {"x.proxy_address", "127.0.0.1:1"},
		"PEM":                      {"x.certificate_authorities", "ca.pem"},
		"needs a user name":        {"x.password", "hidden"},
		"not supported":            {"x.transport.compress", "true"},
	} {
		r := near.Do("PUT", "/_cluster/settings", settings(pairs...))
		if want(t, r, 400, "error.reason", "~"+reason); strings.Contains(r.Body, "hidden") {
			t.Errorf("%s shows a secret", r.Body)
		}
	}
}
