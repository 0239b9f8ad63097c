package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

// serve runs the command on a free port. Its stop returns the log.
func serve(t *testing.T, args ...string) (url string, stop func() string) {
	t.Setenv("SHARDSMITH_LISTEN", "127.0.0.1:0")
	ctx, cancel := context.WithCancel(t.Context())
	out, stderr := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- Run(ctx, append([]string{"serve"}, args...), nil, io.Discard, stderr)
		_ = stderr.Close()
	}()
	var log strings.Builder
	lines := bufio.NewReader(io.TeeReader(out, &log))
	for url == "" {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			t.Fatal(log.String())
		}
		var entry struct{ URL string }
		_ = json.Unmarshal(line, &entry)
		url = entry.URL
	}
	read := make(chan struct{})
	go func() { _, _ = io.Copy(io.Discard, lines); close(read) }()
	t.Cleanup(func() { cancel(); <-read })
	return url, func() string {
		cancel()
		if <-read; <-status != success {
			t.Error(log.String())
		}
		return log.String()
	}
}

func ask(t *testing.T, method, url, authorization string, status int, mention string) {
	t.Helper()
	request, err := http.NewRequest(method, url, nil)
	expect.Success(t, err)
	if request.Close = true; authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := http.DefaultClient.Do(request)
	expect.Success(t, err)
	body, _ := io.ReadAll(response.Body)
	if _ = response.Body.Close(); response.StatusCode != status || !strings.Contains(string(body), mention) {
		t.Errorf("%s %s: got %s %s", method, url, response.Status, body)
	}
}

func TestBuildThenServeNeedNoFlag(t *testing.T) {
	places := example(t, "places.csv")
	t.Chdir(t.TempDir())
	if built := run(t, "", "build", places); !strings.Contains(built.stderr, "shardsmith serve\n") {
		t.Errorf("no next step in %q", built.stderr)
	}
	for range 2 {
		url, stop := serve(t)
		ask(t, "GET", url+"/places/_count", "", 200, `"count":500`)
		stop()
	}
	url, _ := serve(t, "--data", "other", "--no-repo")
	ask(t, "GET", url+"/places/_count", "", 404, "index_not_found")
	if promoted := run(t, "", "promote", "--to", url); promoted.status != success {
		t.Errorf("got %+v", promoted)
	}
	ask(t, "GET", url+"/places/_count", "", 200, `"count":500`)
}

func TestServeTakesSecretsFromFilesAndVariablesAndLogsNone(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "password", "hush1\n")
	t.Setenv("SHARDSMITH_READ_API_KEY", "hush2")
	t.Setenv("SHARDSMITH_ATTRIBUTE", "zone=a,rack=b")
	url, stop := serve(t, "--password-file", "password", "--log-level", "debug", "--max-body", "1KiB")
	ask(t, "GET", url, "ApiKey hush3", 401, "security_exception")
	ask(t, "PUT", url+"/books", "ApiKey hush2", 403, "read-only")
	ask(t, "GET", url+"/_nodes", "ApiKey hush2", 200, `"rack":"b"`)
	ask(t, "PUT", strings.Replace(url, "//", "//admin:hush1@", 1)+"/books", "", 200, "acknowledged")
	if log := stop(); strings.Contains(log, "hush") || !strings.Contains(log, `"api":"indices.create","status":403`) {
		t.Errorf("got %s", log)
	}
}

func TestServeRefusesWrongCalls(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SHARDSMITH_LISTEN", "127.0.0.1:0")
	write(t, "empty", "\n")
	for args, mention := range map[string]string{
		"--listen 0.0.0.0:0":    "--insecure-allow-anonymous",
		"--password-file empty": "empty is empty",
		"--password=":           "--password: it is empty",
		"--name a --peers a=127.0.0.1:1,a=127.0.0.1:5": `"a" twice`,
		"--api-key-file none":                          "none",

		"--name a --peers a=127.0.0.1:1 --peer-secret-file empty": "empty is empty",
		"--name a --peers a=127.0.0.1:1,b=127.0.0.1:x":            "not HOST:PORT",

		"--username me":      "has no password",
		"--tls-cert empty":   "go together",
		"--profile solr":     "opensearch",
		"--max-body 0":       "above 0",
		"--repo gs://bucket": "not supported",
	} {
		run(t, "", strings.Fields("serve "+args)...).mustFail(t, wrongCall, mention)
	}
	run(t, "", "serve", "--repo", "none").mustFail(t, failure, "none")
}
